-- How the vector kernels read and write four vectors: as they are, reversed, or converted in registers.
-- What a kernel cannot do here, the backend does for it in a buffer.
local text = require("text")
local types = require("types")

local access = {}

local HALVES = [[
  INLINE vector_f32 from_f16(const void *from) { return ${from_f16}; }

  INLINE vector_u16 to_f16(vector_f32 a, vector_f32 b) { return (vector_u16)${to_f16}; }

  INLINE vector_f32 from_bf16(const void *from) { return (vector_f32)${from_bf16}; }

  // Rounding must not turn a NaN into an infinity or a zero.
  INLINE void guard_nans(vector_f32 *y) {
      if (LIKELY(!${has_nan})) return;
      EACH(k, 4) {
          const vector_u32 bits = (vector_u32)y[k];
          y[k] = (vector_f32)SELECT((vector_u32)(y[k] != y[k]), (bits | 0x400000) & 0xffff0000, bits);
      }
  }

  // The halves of the words are taken apart first, so that twice as many are rounded at once.
  INLINE vector_u16 to_bf16(vector_f32 a, vector_f32 b) {
      const vector_u64 x = (vector_u64)SHUFFLE(vector_u16, (vector_u16)a, (vector_u16)a, ${apart});
      const vector_u64 y = (vector_u64)SHUFFLE(vector_u16, (vector_u16)b, (vector_u16)b, ${apart});
      const vector_u16 low = (vector_u16)SHUFFLE(vector_u64, x, y, ${lows});
      const vector_u16 high = (vector_u16)SHUFFLE(vector_u64, x, y, ${highs});
      const vector_u64 rounded = (vector_u64)(high - (vector_u16)((vector_i16)((low | (high & 1)) ^ 0x8000) > 0));
      return (vector_u16)SHUFFLE(vector_u64, rounded, rounded, ${in_order});
  }
]]

local FETCH_AND_PUT = [[
  INLINE void fetch_${name}(${V} *x, const host_span *span, host_source source, size_t at) {
      if (LIKELY(source.access == HOST_AS_IS) || ${only_as_is}) {
          EACH(k, 4) x[k] = ${as_is};
      } else switch (source.access) {
          ${reads}
          default: __builtin_unreachable();
      }
      EACH(k, 4) PIN(x[k]);
  }

  INLINE void put_${name}(outlet *out, ${V} *y, host_access access) {
      @if halves
      if (UNLIKELY(access == HOST_F16 || access == HOST_BF16)) {
          vector_u16 halves[2];
          if (access == HOST_BF16) guard_nans(y);
          if (access == HOST_F16) EACH(k, 2) halves[k] = to_f16(y[2 * k], y[2 * k + 1]);
          else EACH(k, 2) halves[k] = to_bf16(y[2 * k], y[2 * k + 1]);
          outlet_put(out, halves, 2);
          return;
      }
      @end
      @if to_f32
      if (access == HOST_F32) {
          vector_f32 narrowed[2];
          EACH(k, 2) {
              const ${V} a = y[2 * k], b = y[2 * k + 1];
              narrowed[k] = ${to_f32};
          }
          outlet_put(out, narrowed, 2);
          return;
      }
      @end
      @if reverses
      if (UNLIKELY(access == HOST_REVERSED)) EACH(k, 4) y[k] = reversed_${type}(y[k], y[k]);
      @end
      outlet_put(out, y, 4);
  }
]]

---The types that are usually summed in a wider one.
local NARROWER = { u32 = "bool u8 i8 u16 i16", u64 = "bool u8 i32 u32", f64 = "f32" }

---@param type Type as stored
---@param v Vector
---@return string address of the kth vector
local function address(type, v) return ("((const %s *)source.data + at + k * %d)"):format(type.c, v.count) end

---@param v Vector
---@param name string of the stored type
---@return string kth vector, converted
local function converted(v, name)
  local from = address(types[name], v)
  if types[name].stored_only then return ("from_%s(%s)"):format(name, from) end
  local wide = v.typed(v.type.size == 1 and "load_u8" .. from or v.isa.widen(types[name], v.type, from))
  local at_most_one = name == "bool" and v.isa.extreme("min", types.u8, wide, ("((%s){0} + 1)"):format(v.c))
  return at_most_one and v.typed(at_most_one) or wide
end

---@param v Vector
---@param pair Pair
---@return table<string, string> reads the kth vector for each access but HOST_AS_IS
local function reads_of(v, pair)
  local reads, name = {}, v.type.name
  if v.isa.is_legacy or not pair.has_identity then return reads end
  local as_is = ("load_%s%s"):format(name, address(v.type, v))
  if v.type.size >= 4 then
    local load = ("load_%s((const %s *)source.data + 1 - at - (k + 1) * %d)"):format(name, v.type.c, v.count)
    reads.REVERSED = ("reversed_%s(%s, (%s){0})"):format(name, load, v.c)
  end
  if pair.op == "add" and v.type.size >= 4 and not v.type.part then
    reads.SCALED = ("mul_%s(%s, splat_%s(span->factor))"):format(name, as_is, name)
    if pair.float_sum then reads.NAN_AS_ZERO = v.typed(v.bits(as_is) .. " & " .. v.bits(as_is .. " == " .. as_is)) end
  end
  local stored = name == "u8" and "bool" or name == "f32" and "f16 bf16"
      or (pair.op == "add" or pair.is_product) and NARROWER[name]
  for other in (v.isa.widen and stored or ""):gmatch("%S+") do reads[other:upper()] = converted(v, other) end
  return reads
end

---Defines the conversions of f16 and bf16.
---@param isa Isa one that can `widen`
---@return string
function access.halves(isa)
  local words = isa.bytes // 8
  local function list(count, index_of) return text.join(count, ", ", index_of) end
  return text.fill(HALVES, isa, {
    apart = list(4 * words, function(at) return at & ~7 | at % 4 * 2 | at // 4 % 2 end),
    lows = list(words, function(at) return (at & ~1) + at % 2 * words end),
    highs = list(words, function(at) return (at | 1) + at % 2 * words end),
    in_order = list(words, function(at) return 2 * at % words + 2 * at // words end),
  })
end

---Defines fetch_NAME and put_NAME, and reads_NAME, which has a bit for each access that the first has.
---@param v Vector
---@param pair Pair
---@return string
function access.functions(v, pair)
  local reads, cases, bits = reads_of(v, pair), {}, { "1 << HOST_AS_IS" }
  for way, value in text.sorted_pairs(reads) do
    cases[#cases + 1] = ("case HOST_%s:\n    EACH(k, 4) x[k] = %s;\n    break;"):format(way, value)
    bits[#bits + 1] = "1 << HOST_" .. way
  end
  return ("enum { reads_%s = %s };\n\n"):format(pair.name, table.concat(bits, " | ")) .. text.fill(FETCH_AND_PUT, {
    name = pair.name, type = v.type.name, V = v.c, reads = cases, only_as_is = tostring(#cases == 0),
    as_is = ("load_%s%s"):format(v.type.name, address(v.type, v)),
    halves = reads.F16 ~= nil, reverses = reads.REVERSED ~= nil,
    to_f32 = pair.is_product and v.isa.to_f32 or false,
  })
end

---Defines masks_SIZE, which widens bytes of 0 and 1 to elements of no bits and all bits.
---@param v Vector
---@return string
function access.masks(v)
  local body = [[
    uint8_t bytes __attribute__((vector_size(${count})));
    memcpy(&bytes, heads, sizeof bytes);
    return -__builtin_convertvector(bytes, ${unsigned});
  ]]
  if v.type.size > v.word.size then
    local words = text.join(2 * v.count, ", ", function(at) return ("heads[%d]"):format(at // 2) end)
    body = ("return -(${unsigned}){%s};"):format(words)
  elseif v.isa.widen and v.type.size > 1 then
    body = ("return -(${unsigned})%s;"):format(v.isa.widen(types.u8, v.word, "heads"))
  end
  return text.fill([[
    INLINE ${unsigned} masks_${type.size}(const uint8_t *heads) {
        ${body}
    }
  ]], v, { body = text.fill(body, v) })
end

return access
