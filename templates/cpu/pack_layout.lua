-- Where the lanes of a pack lie in memory: side by side as a vector, or to be reached one by one.
local pack = require("cpu.pack")
local views = require("kit.views")

local layout = {}

local EACH_LANE = [[
  ${unroll}
  for (int j = 0; j < ${lanes}; j++) {
      ${statement}
  }
]]

---The kit as it would be for plain numbers under a built-in operator, where running values are more than numbers.
---@param k Kit
---@param operator string
---@return Kit
function layout.of_numbers(k, operator)
  local problem = { value = k.problem.number, op = { name = operator }, map = false }
  setmetatable(problem, { __index = k.problem })
  return setmetatable({ problem = problem, value = k.problem.number.c }, { __index = k })
end

---The vector at an address that is aligned only for its elements, to read or assign. PoCL would
---split a vloadN into pieces.
---@param k Kit
---@param type Type
---@param address string
---@param space? string its qualifier, unless it is private
---@return string
function layout.at(k, type, address, space)
  local vector = pack.vector(type, pack.lanes(k))
  k.define("typedef ${vector} __attribute__((aligned(${size}), may_alias)) ak_loose_${vector};",
    { vector = vector }, type)
  return ("(*(%sak_loose_%s *)(%s))"):format(space and space .. " " or "", vector, address)
end

---@param k Kit
---@param vector string
---@param to Type
---@return string
function layout.cast(k, vector, to)
  return ("__builtin_convertvector(%s, %s)"):format(vector, pack.vector(to, pack.lanes(k)))
end

---@param k Kit
---@param view View
---@param first? string the pack's first element, if not k
---@return string? address of the lowest lane, if the lanes are a vector in memory; in a view that has lines, they are
---one only where ak_NAME_adjoins
function layout.address_of(k, view, first)
  local kind = view.type.kind
  if kind == "complex" or kind == "custom" then return nil end
  if not (view.dense_along or views.has_lines(k, view)) or views.form(view) ~= "memory" then return nil end
  local to_lowest = k.problem.reverse and " + " .. pack.lanes(k) - 1 or ""
  return ("ak_%s_at(io, %s%s)"):format(view.name, first or "k", to_lowest)
end

---@param k Kit
---@param type Type
---@param vector string
---@return string vector turned from the order of memory to that of the scan, or back
function layout.ordered(k, type, vector)
  if not k.problem.reverse then return vector end
  local lanes, name = pack.lanes(k), pack.vector(type, pack.lanes(k))
  k.define("AK_FUNCTION ${name} ak_reverse_${name}(${name} x) { return ${reversed}; }",
    { name = name, reversed = pack.shuffle("x", "x", lanes, function(lane) return lanes - 1 - lane end) })
  return ("ak_reverse_%s(%s)"):format(name, vector)
end

---@param k Kit
---@param statement string
---@param is_text? boolean whether it runs a user's text, and lanes share nothing
---@return string
function layout.each_lane(k, statement, is_text)
  -- Written out, divisions and searches would take a minute to compile, and gain nothing.
  local is_short = k.problem.inner_rank <= 1 and not k.problem.view.offsets
  local is_plain_text = is_text and k.problem.inner_rank <= 1 and k.device.backend == "cc"
  local in_simd = is_plain_text and k.dialect.in_simd(pack.lanes(k))
  return k.fill(EACH_LANE,
    { lanes = pack.lanes(k), statement = statement, unroll = in_simd or is_short and "#pragma unroll" })
end

---Statements that return a vector of `type`, whose lane j is `value`.
---@param k Kit
---@param type Type
---@param value string
---@param is_text? boolean as for each_lane
---@return string
function layout.gather(k, type, value, is_text)
  local bytes = pack.lanes(k) * type.size
  return k.fill([[
    ${c} gathered[${lanes}];
    ${each}
    ${name} whole = ${vector};
    ${hide}
    return whole;
  ]], { name = pack.vector(type, pack.lanes(k)),
    hide = bytes >= 16 and bytes <= k.device.vector_bytes and "ak_hide(whole); // Or LLVM makes it in odd pieces.",
    c = type.c, lanes = pack.lanes(k), vector = layout.at(k, type, "gathered"),
    each = layout.each_lane(k, ("gathered[j] = %s;"):format(value), is_text) })
end

return layout
