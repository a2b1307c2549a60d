-- Expressions on the vectors of one instruction set and element type. A vector is made of 16-byte
-- lanes: moving elements is cheap inside a lane and dear between lanes.
local text = require("text")

---@class Vector: Simd
---@field isa Isa
---@field type Type
---@field unsigned string  that of its bits
---@field count integer    elements in a vector
---@field lane integer     elements in a lane
local Vector = {}
Vector.__index = Vector

---@param isa Isa
---@param type Type
---@return Vector
function Vector.new(isa, type)
  local self = setmetatable({
    isa = isa,
    type = type,
    c = "vector_" .. type.name,
    zero = "{0}",
    unsigned = "vector_u" .. type.size * 8,
    count = isa.bytes // type.size,
    lane = 16 // type.size,
  }, Vector)
  function self.as(other, value) return ("(vector_%s)(%s)"):format(other.name, value) end
  function self.bits(value) return ("(%s)(%s)"):format(self.unsigned, value) end
  function self.typed(value) return self.as(type, value) end
  function self.select(comparison, yes, no)
    local which = ({ [yes .. " < " .. no] = "min", [yes .. " > " .. no] = "max" })[comparison]
    if which and isa.extreme then
      local intrinsic, operand = isa.extreme(which, type)
      if intrinsic then
        return self.typed(("%s((%s)%s, (%s)%s)"):format(intrinsic, operand, yes, operand, no))
      end
    end
    return self:choose(self.bits(comparison), yes, no)
  end
  return self
end

---@param mask string  unsigned, with all bits of an element or none
---@param yes string
---@param no string
---@return string
function Vector:choose(mask, yes, no)
  return self.typed(("SELECT(%s, %s, %s)"):format(mask, self.bits(yes), self.bits(no)))
end

---@param limit integer
---@return integer[] distances of a scan's steps: 1, 2, 4, ... below the limit
function Vector.distances(limit)
  local distances = {}
  while 1 << #distances < limit do distances[#distances + 1] = 1 << #distances end
  return distances
end

---Takes elements out of two vectors laid end to end.
---@param a string
---@param b string
---@param indices integer[]
---@param as? string the vector type in which they are moved
---@return string
function Vector:pick(a, b, indices, as)
  local both = ("(%s)(%s), (%s)(%s)"):format(as or self.unsigned, a, as or self.unsigned, b)
  return self.typed(("SHUFFLE(%s, %s, %s)"):format(self.unsigned, both, table.concat(indices, ", ")))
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

---Moves elements up by `distance` inside each lane.
---@param value string
---@param distance integer
---@param fill string
---@return string
function Vector:shift(value, distance, fill)
  local function pick(index)
    if index % self.lane >= distance then return index - distance end
    return nil, index + self.lane - distance
  end
  if not self.isa.zero_fill then return self:shuffle(value, fill, pick) end
  local mask = text.join(self.count, ", ", function(index) return pick(index) and 0 or -1 end)
  local shifted = self:shuffle(value, ("(%s){0}"):format(self.unsigned), pick)
  return self.typed(("%s | (%s & (%s){%s})"):format(self.bits(shifted), self.bits(fill), self.unsigned, mask))
end

---Moves whole lanes up by `lanes`.
---@param value string
---@param lanes integer
---@param fill string
---@return string
function Vector:shift_lanes(value, lanes, fill)
  local distance = lanes * self.lane
  return self:shuffle(value, fill, function(index)
    if index >= distance then return index - distance end
    return nil, index + self.count - distance
  end)
end

---Exchanges neighbouring lanes.
---@param value string
---@return string
function Vector:swap_lanes(value)
  return self:shuffle(value, value, function(index) return index ~ self.lane end)
end

---Repeats the last element of each lane throughout it.
---@param value string
---@return string
function Vector:lane_ends(value)
  return self:shuffle(value, value, function(index) return index | (self.lane - 1) end)
end

---Repeats the last element throughout.
---@param value string
---@return string
function Vector:last(value)
  return self:shuffle(value, value, function() return self.count - 1 end)
end

---Declares the vector type, and load_TYPE, store_TYPE and splat_TYPE.
---@return string
function Vector:declarations()
  return text.fill([[
    typedef ${T} ${V} __attribute__((vector_size(${bytes})));
    INLINE ${V} load_${name}(const void *from) {
        ${V} value;
        memcpy(&value, from, sizeof value);
        return value;
    }
    INLINE void store_${name}(void *to, ${V} value) { memcpy(to, &value, sizeof value); }
    INLINE ${V} splat_${name}(${T} x) { return (${V}){${copies}}; }
  ]], {
    T = self.type.c,
    V = self.c,
    name = self.type.name,
    bytes = self.isa.bytes,
    copies = text.join(self.count, ", ", function() return "x" end),
  })
end

---@param isa Isa
---@return string
function Vector.macros(isa)
  return text.fill([[
    #define SELECT(mask, yes, no) (${select})
    #ifdef __clang__
    #define SHUFFLE(V, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
    #else
    #define SHUFFLE(V, a, b, ...) __builtin_shuffle(a, b, (V){__VA_ARGS__})
    #endif

    // The vector is in a register here, and in this order with others that are pinned.
    #define PIN(vector) ${pin}

    // Vectors take each stage together. A core cannot look far enough ahead to overlap them itself.
    #define EACH_VECTOR _Pragma("GCC unroll 4") for (int at = 0; at < count; at++)
    #define STAGE(vector, value) EACH_VECTOR { vector = value; PIN(vector); }
  ]], {
    select = isa.blend or "((mask) & (yes)) | (~(mask) & (no))",
    pin = isa.register and ('__asm__ volatile("" : "+%s"(vector))'):format(isa.register) or "(void)0",
  })
end

return Vector
