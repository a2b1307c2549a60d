-- What a sort compares. Under a built-in order a key is an unsigned integer that rises in that order, so
-- that one text serves every type and both directions. Under a user's order it is the value itself.
local bodies = require("kit.bodies")
local linker = require("kit.linker")
local operands = require("kit.operands")
local sizes = require("sizes")
local types = require("types")
local views = require("kit.views")

local keys = {}

local INFINITIES = { f16 = 0x7c00, bf16 = 0x7f80, f32 = 0x7f800000, f64 = 0x7ff << 52 }

local OF_FLOAT = [[
  // Both zeros fall in the middle of the range, and every NaN at its top.
  const union { ${c} real; ak_key bits; } both = {value};
  const ak_key size = both.bits & (${sign} - 1);
  const ak_key key = both.bits ${comes_first} ${sign} ? ${sign} - size : ${sign} + size;
  return size > ${infinity} ? (ak_key)-1 : key;
]]

local PACKED_ENTRIES = [[
  // A key above the place that it had in its tile, so that equal keys keep their order.
  typedef ${c} ak_entry;
  #define ak_entry_of(key, origin) ((ak_entry)(key) << 16 | (ak_entry)(origin))
  #define ak_origin(entry) ((int)((entry) & 0xffff))
  #define ak_is_less(a, b) ((a) < (b))
  #define ak_precedes(a, b) ((a) < (b))
]]

local PAIRED_ENTRIES = [[
  // A key and the place that it had in its tile.
  typedef struct { ak_key key; uint16_t origin; } ak_entry;

  AK_FUNCTION ak_entry ak_entry_of(ak_key key, int origin) {
      const ak_entry entry = {key, (uint16_t)origin};
      return entry;
  }

  #define ak_origin(entry) ((entry).origin)
  #define ak_is_less(a, b) ak_less((a).key, (b).key)

  // Of equal keys, the one that was first stays first.
  AK_FUNCTION bool ak_precedes(ak_entry a, ak_entry b) {
      const bool was_first = a.origin < b.origin;
      return ak_less(was_first ? b.key : a.key, was_first ? a.key : b.key) != was_first;
  }
]]

---@param problem Problem
---@return Type # of the values that are put in order
local function ordered(problem) return (problem.map or problem.op.body) and problem.value or problem.src end

---@param problem Problem
---@return Type
function keys.type(problem)
  local type = ordered(problem)
  -- A sort's settings are also listed for other operations, whose types may be wider than any integer.
  return not problem.op.body and types["u" .. 8 * type.size] or type
end

---@param problem Problem
---@return Type # of ak_entry, which is what a tile is sorted as
function keys.entry(problem)
  local key = keys.type(problem)
  if not problem.op.body and key.size <= 4 then return key.size <= 2 and types.u32 or types.u64 end
  local alignment = math.max(key.alignment, 2)
  return { name = "entry", c = "ak_entry", kind = "custom", alignment = alignment,
    size = sizes.cdiv(key.size + 2, alignment) * alignment }
end

---Whether an element alone gives its key, wherever it has been moved to.
---@param problem Problem
---@return boolean
function keys.follow_elements(problem)
  if not problem.map then return true end
  for _, view in ipairs(problem.views) do
    if view.per_element and operands.name(view) and view.name ~= "src" then return false end
  end
  return not linker.code(problem.map):find("%f[%w_]i%f[^%w_]")
end

---An expression for the key of element `at` of the views `io`.
---@param k Kit
---@param at string
---@param element? string the element itself, if it is at hand
---@return string
function keys.of(k, at, element)
  local problem = k.problem
  element = element or views.element(problem.view.src, at)
  local value = k.convert(problem.src, ordered(problem), element)
  if problem.map then
    local _, arguments = operands.list(k, at, { [problem.view.src] = element })
    value = ("ak_map(%s)"):format(table.concat(arguments, ", "))
  end
  return problem.op.body and value or ("ak_encode(%s)"):format(value)
end

---@param k Kit
local function define_encoding(k)
  local type, descends = ordered(k.problem), k.problem.op.name == "descending"
  local sign = 1 << (8 * type.size - 1)
  local function literal(bits) return ("0x%xu%s"):format(bits, type.size == 8 and "l" or "") end
  local flipped = (type.signed and sign or 0) ~ (descends and 2 * sign - 1 or 0)
  local body = ("return (ak_key)value ^ %s;"):format(literal(flipped))
  if type.kind == "bool" then body = descends and "return value == 0;" or "return value != 0;" end
  if type.kind == "float" then
    body = k.fill(OF_FLOAT, { c = type.c, sign = literal(sign), infinity = literal(INFINITIES[type.name]),
      comes_first = descends and "<" or ">=" })
  end
  k.define([[
    AK_FUNCTION ak_key ak_encode(${c} value) {
        ${body}
    }

    #define ak_less(a, b) ((a) < (b))
  ]], { c = type.c, body = body })
end

---Emits the user's map and order, and defines ak_key, ak_less and ak_entry.
---@param k Kit
function keys.install(k)
  local problem, entry = k.problem, keys.entry(k.problem)
  if problem.map then
    local declarations = operands.list(k, "k")
    bodies.emit(k, "map", problem.value, ("ak_map(%s)"):format(table.concat(declarations, ", ")), problem.map)
  end
  k.define("typedef ${c} ak_key;", keys.type(problem))
  if problem.op.body then
    bodies.emit(k, "order", types.bool, "ak_less(T a, T b)", problem.op.body)
  else
    define_encoding(k)
  end
  k.define(entry.kind == "custom" and PAIRED_ENTRIES or PACKED_ENTRIES, entry)
end

return keys
