-- Expressions on the vectors of one instruction set and element type. A vector is made of 16-byte
-- lanes: moving elements is cheap inside a lane and dear between lanes.
local text = require("text")
local types = require("types")

---@class Vector: Simd
---@field isa Isa
---@field type Type
---@field word Type        its elements as the compiler sees them: a complex number is one or two u64
---@field unsigned string  that of its bits
---@field count integer    elements in a vector
---@field lane integer     elements in a lane
---@field pairs_off boolean    as host/shuffles.lua describes; narrower elements are too dear to pair off
---@field pairs_lanes boolean
---@field totals integer   that are scanned at once
---@field holes table      what the templates of one type may use
local Vector = {}
Vector.__index = Vector

---@param isa Isa
---@param type Type
---@return Vector
function Vector.new(isa, type)
  local word = type.part and types.u64 or type
  local self = setmetatable({
    isa = isa,
    type = type,
    word = word,
    c = "vector_" .. type.name,
    zero = "{0}",
    unsigned = "vector_u" .. word.size * 8,
    count = isa.bytes // type.size,
    lane = 16 // type.size,
    pairs_off = type.size >= 4,
    pairs_lanes = type.size == 4 and isa.lane_of_each ~= nil,
  }, Vector)
  self.totals = self.pairs_lanes and self.lane or self.count
  self.holes = { T = type.c, V = self.c, U = self.unsigned, type = type.name, real = (type.part or type).name,
    size = type.size, bytes = isa.bytes, count = self.count, side = self.lane, group = 4 * self.count,
    pairs_lanes = self.pairs_lanes, steps = math.floor(math.log(self.totals, 2)) }
  function self.as(other, value) return ("(vector_%s)(%s)"):format(other.name, value) end
  function self.bits(value) return ("(%s)(%s)"):format(self.unsigned, value) end
  function self.typed(value) return self.as(type, value) end
  function self.select(comparison, yes, no)
    local which = ({ [yes .. " < " .. no] = "min", [yes .. " > " .. no] = "max" })[comparison]
    local extreme = which and isa.extreme and isa.extreme(which, type, yes, no)
    return extreme and self.typed(extreme)
        or ("CHOOSE_%s(%s, %s, %s)"):format(type.name, self.bits(comparison), yes, no)
  end
  return self
end

---Takes elements out of two vectors laid end to end.
---@param a string
---@param b string
---@param indices integer[]
---@return string
function Vector:pick(a, b, indices)
  -- GCC takes three instructions to pick among integers where one would do among floats.
  local as = self.word.size >= 4 and "vector_f" .. 8 * self.word.size or self.unsigned
  local words = self.type.size // self.word.size
  local list = text.join(words * #indices, ", ", function(at) return indices[at // words + 1] * words + at % words end)
  return self.typed(("SHUFFLE(%s, (%s)(%s), (%s)(%s), %s)"):format(self.unsigned, as, a, as, b, list))
end

---Element i of the result is element pick(i) of `value`, or where that is nil, one of `fill`.
---@param value string
---@param fill string  its elements are equal within each lane
---@param pick fun(index: integer): integer?, integer?  the second result chooses among `fill`'s
---@return string
function Vector:shuffle(value, fill, pick)
  local indices = {}
  for index = 0, self.count - 1 do
    local own, filler = pick(index)
    indices[index + 1] = own and self.count + own or filler or index
  end
  return self:pick(fill, value, indices)
end

---Moves elements up by `distance` inside each lane, or with `crosses` along the whole vector.
---@param value string
---@param distance integer
---@param fill string
---@param crosses? boolean
---@return string
function Vector:shift(value, distance, fill, crosses)
  local run = crosses and self.count or self.lane
  local function pick(index)
    if index % run >= distance then return index - distance end
    return nil, index + run - distance
  end
  if not self.isa.zero_fill then return self:shuffle(value, fill, pick) end
  local mask = text.join(self.count, ", ", function(index) return pick(index) and 0 or -1 end)
  local shifted = self:shuffle(value, ("(%s){0}"):format(self.unsigned), pick)
  return self.typed(("%s | (%s & (%s){%s})"):format(self.bits(shifted), self.bits(fill), self.unsigned, mask))
end

---Declares the vector type; load_TYPE, store_TYPE and first_of_TYPE; splat_TYPE, which repeats the element at an
---address; and CHOOSE_TYPE, whose mask is unsigned and has all bits of an element or none.
---@return string
function Vector:declarations()
  local words = self.type.size // self.word.size
  return text.fill([[
    typedef ${word} ${V} __attribute__((vector_size(${bytes})));
    #define CHOOSE_${type}(mask, yes, no) (${V})(SELECT(mask, (${U})(yes), (${U})(no)))
    INLINE ${V} load_${type}(const void *from) {
        ${V} value;
        memcpy(&value, from, sizeof value);
        return value;
    }
    INLINE void store_${type}(void *to, ${V} value) { memcpy(to, &value, sizeof value); }
    INLINE ${T} first_of_${type}(${V} value) {
        const union { ${V} all; ${T} first; } both = {value};
        return both.first;
    }
    INLINE ${V} splat_${type}(const void *element) {
        ${word} x[${words}];
        memcpy(x, element, sizeof x);
        return (${V}){${copies}};
    }
  ]], self.holes, {
    word = self.word.c,
    words = words,
    copies = text.join(words * self.count, ", ", function(at) return ("x[%d]"):format(at % words) end),
  })
end

return Vector
