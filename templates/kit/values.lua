-- What values are: the types, conversions between them, T and ak_combine.
local bodies = require("kit.bodies")
local conversions = require("conversions")
local operators = require("operators")
local paired = require("kit.paired")
local quote = require("kit.linker").quote
local refuse = require("refuse")
local types = require("types")

local values = {}

---The type that source text sees an element as.
---@param type Type
---@return Type
function values.seen(type) return type.stored_only and types.f32 or type.name == "index" and types.i64 or type end

---@param k Kit
local function define_conversions(k)
  function k.convert(from, to, value)
    if to.number and from ~= to then return paired.seed(to, k.convert(from, to.number, value)) end
    if from.number and from ~= to then return k.convert(from.number, to, paired.number(from, value)) end
    if from.kind == "custom" then return value end
    local body = conversions.body(from, to, k.convert)
    if not body then return from.c == to.c and value or ("(%s)(%s)"):format(to.c, value) end
    k.define([[
      AK_FUNCTION ${to.c} ak_${to.name}_of_${from.name}(${from.c} x) {
          ${body}
      }
    ]], { from = from, to = to, body = body })
    return ("ak_%s_of_%s(%s)"):format(to.name, from.name, value)
  end

  for _, type in ipairs { types.c64, types.c128 } do
    k.define([[
      typedef struct { ${part.c} re, im; } ${c};
      AK_FUNCTION ${c} ak_make_${name}(${part.c} re, ${part.c} im) {
          const ${c} z = {re, im};
          return z;
      }
    ]], type)
  end
end

---@param k Kit
local function declare_types(k)
  local used, declared = { k.problem.number }, {}
  for index, view in ipairs(k.problem.views) do used[index + 1] = view.type end
  for _, type in ipairs(used) do
    if (type.part or type) == types.f64 and not k.device.fp64 then
      refuse.unsupported("this device has no double precision, which %s needs", type.name)
    end
    if type.source and not declared[type.source] then k.emit(quote("type " .. type.name, type.source)) end
    local identity = type.source and table.concat({ type.name, type.size, type.alignment }, " ")
    if identity and not declared[identity] then
      declared[type.source], declared[identity] = true, true
      k.emit(k.fill([[
        typedef ${name} ${c};
        enum { ak_${name}_fits = sizeof(${c}) == ${size} && __alignof__(${c}) == ${alignment} };
        typedef char ak_size_or_alignment_differs_${name}[ak_${name}_fits ? 1 : -1];
      ]], type))
    end
  end
end

---Emits all that users' text may refer to.
---@param k Kit gains convert, value and operator
function values.install(k)
  local problem = k.problem
  local op = problem.op
  k.value = (problem.segmented or problem.value.number) and "ak_value" or "T"
  k.operator = problem.segmented and "ak_operator" or "ak_combine"
  define_conversions(k)
  declare_types(k)
  if problem.value.number then paired.install(k) end
  k.emit(("typedef %s T;"):format(problem.number.c))
  k.define("typedef ${c} ak_value;", problem.value)
  if (op.helpers or "") ~= "" then k.emit(quote("helpers", op.helpers)) end
end

---@param k Kit
function values.define_operator(k)
  local op, value = k.problem.op, k.problem.number
  local built_in = [[
    AK_FUNCTION ${c} ${name}(${c} a, ${c} b) {
        ${body}
    }
  ]]
  if k.problem.view.scale then
    k.define(built_in, { c = value.c, name = "ak_multiply", body = operators.mul.scalar(value) })
  end
  if k.problem.value.number then return end
  if not op.body then
    k.define(built_in, { c = k.value, name = k.operator, body = operators[op.name].scalar(value) })
  else
    bodies.emit(k, "operator", value, k.operator .. "(T a, T b)", op.body)
  end
end

---Comes after the last of the users' text, to which T is the running type.
---@param k Kit
function values.finish(k)
  if not k.problem.segmented then
    if k.problem.value.number then k.emit("// From here on, T has more than the number.\n#define T ak_value") end
    return
  end
  -- Segments lift the operator to pairs, in which a head cuts off all that came before it.
  k.emit(k.fill([[
    // From here on, T is a value with a flag that tells whether a segment begins within it.
    typedef struct {
        ak_value value;
        ${flag.c} head;
    } ak_segment;
    #define T ak_segment
  ]], k.problem))
  k.define([[
    AK_FUNCTION T ak_combine(T a, T b) {
        @if counts
        if (!b.head) b.value = ak_operator(a.value, b.value);
        b.head += a.head;
        @else
        if (!b.head) {
            b.value = ak_operator(a.value, b.value);
            b.head = a.head;
        }
        @end
        return b;
    }
  ]], { counts = k.problem.counts_heads == true })
end

return values
