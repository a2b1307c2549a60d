-- SIMD arithmetic on a CPU device: a pack is as many T as fill a register. Only built-in operators
-- have packs, so there is always an identity to pad with.
local neighbours = require("neighbours")
local operators = require("operators")
local sizes = require("sizes")
local text = require("text")
local types = require("types")

local pack = {}

local SIGNED = { [1] = "char", [2] = "short", [4] = "int", [8] = "long" }

local VECTORS = [[
  typedef ${vector} ak_vector;

  typedef ${mask} ak_mask;

  // Hides where a vector came from, at no cost, when LLVM would draw the wrong conclusion from that.
  #ifdef __AVX__
  #define ak_hide(vector) __asm__("" : "+v"(vector))
  #else
  #define ak_hide(vector)
  #endif

  #define AK_IDENTITY ((T){${identity}})

  #define AK_IDENTITIES ak_splat(ak_vector, (${V})(${identity}))

  #define AK_STARTS ak_splat(ak_vector, (${V})(${start}))

  AK_FUNCTION T ak_opening(ak_views *io) { return (T){${opening}}; }

  AK_FUNCTION bool ak_any_lane(ak_mask mask) {
      @if test
      // GCC would gather the flags one by one.
      #if defined __AVX__ && !defined __clang__
      typedef long long __attribute__((vector_size(sizeof mask))) words;
      return !__builtin_ia32_${test}((words)mask, (words)mask);
      #endif
      @end
      const union { char${lanes} flags; uint${word_bits}_t words[${words}]; } both = {
          __builtin_convertvector(mask, char${lanes})};
      return both.words[0] | both.words[${words} - 1];
  }

  AK_FUNCTION ak_vector ak_combine_vectors(ak_vector a, ak_vector b) {
      ${operator}
  }

  AK_FUNCTION ak_vector ak_multiply_vectors(ak_vector a, ak_vector b) {
      ${product}
  }

  // As ak_rebase, in every lane.
  AK_FUNCTION void ak_rebase_lanes(ak_vector *base, ak_vector *recent) {
      const ak_vector total = *base + *recent, left = *recent - (total - *base);
      *recent = ak_select(total + left == total, left, ak_splat(ak_vector, 0));
      *base = total;
  }
]]

local PLAIN = [[
  typedef ak_vector ak_pack;

  #define ak_combine_packs ak_combine_vectors

  AK_FUNCTION ak_pack ak_spread(T x) { return ak_splat(ak_vector, x); }

  AK_FUNCTION T ak_first_lane(ak_pack x) { return x[0]; }
]]

local SEGMENTED = [[
  typedef struct { ak_vector value; ak_mask head; } ak_pack;

  AK_FUNCTION ak_pack ak_combine_packs(ak_pack a, ak_pack b) {
      return (ak_pack){ak_select(b.head, b.value, ak_combine_vectors(a.value, b.value)), a.head | b.head};
  }

  AK_FUNCTION ak_pack ak_spread(T x) {
      return (ak_pack){ak_splat(ak_vector, x.value), ak_splat(ak_mask, x.head ? -1 : 0)};
  }

  AK_FUNCTION T ak_first_lane(ak_pack x) { return (T){x.value[0], x.head[0] != 0}; }
]]

local SCAN = [[
  // Shuffles are cheap within blocks of 128 bits, and so are moves of whole blocks. Left to merge
  // the two, LLVM goes by way of whichever register is at hand, and so waits for the carry.
  AK_FUNCTION ak_pack ak_block_ends(ak_pack x) {
      ak_pack ends = ak_last_of_blocks(x, x);
      ${hide}
      return ends;
  }

  // In each step the upper half of every run of lanes takes the last lane of the lower half.
  AK_FUNCTION ak_pack ak_scan_pack(ak_pack x) {
      const ak_pack identity = ak_spread(AK_IDENTITY);
      ${steps}
      return x;
  }
]]

local FOLD = [[
  // A vector whose lanes come to x.
  AK_FUNCTION ak_vector ak_alone(${V} x) {
      ak_vector lanes = AK_IDENTITIES;
      lanes[0] = x;
      return lanes;
  }

  // A vector whose lanes come to those of both, one after the other.
  AK_FUNCTION ak_vector ak_fold_two(ak_vector a, ak_vector b) {
      const ak_vector x = ${later};
      return ${later_in_order};
  }

  // The same of all three.
  AK_FUNCTION ak_vector ak_fold_in(ak_vector earlier, ak_vector a, ak_vector b) {
      const ak_vector later = ${second}, x = ${all};
      return ${all_in_order};
  }

  AK_FUNCTION ${V} ak_fold_lanes(ak_vector x) {
      const ak_vector none = AK_IDENTITIES;
      #pragma unroll
      for (int left = ${lanes}; left > 1; left /= 2) x = ${halved};
      return x[0];
  }
]]

---@param type Type
---@param lanes integer
---@return string name of the vector type
function pack.vector(type, lanes)
  if type.kind == "float" and not type.stored_only then return type.c .. lanes end
  return (type.signed and "" or "u") .. SIGNED[type.size] .. lanes
end

---The integer type of a comparison between vectors of `type`.
---@param type Type
---@return Type
function pack.flag(type) return types["i" .. 8 * type.size] end

---@param type Type
---@param lanes integer
---@param operator Operator?
---@return string? body of a function of the vectors a and b
local function vector_operator(type, lanes, operator)
  if not operator or type.kind == "complex" then return nil end
  local function as(other, vector)
    return ("as_%s(%s)"):format(pack.vector(other, lanes * type.size // other.size), vector)
  end
  return operator.vector(type, {
    c = "ak_vector",
    zero = "ak_splat(ak_vector, 0)",
    as = as,
    bits = function(vector) return as(types["u" .. 8 * type.size], vector) end,
    typed = function(vector) return as(type, vector) end,
    select = function(comparison, yes, no) return ("ak_select(%s, %s, %s)"):format(comparison, yes, no) end,
  })
end

---@param k Kit
---@return integer lanes 1 if this problem has no packs
function pack.lanes(k)
  local problem = k.problem
  -- Oclgrind takes the result of a shuffle of more than 4 lanes for uninitialised.
  local lanes = sizes.clamp(k.device.vector_bytes // problem.value.size, 1, k.device.interpreted and 4 or 16)
  -- A sweep has vectors only where a row fills one.
  if problem.layout == "columns" and (problem.narrow_width or 16) < 16 then lanes = math.min(lanes, 8) end
  if problem.is_staged then return 1 end
  if k.device.kind ~= "cpu" or problem.compacts or problem.keeps_ends or problem.value.number then return 1 end
  return vector_operator(problem.value, lanes, operators[problem.op.name]) and lanes or 1
end

---@param a string
---@param b string
---@param lanes integer
---@param source fun(lane: integer): integer counts the lanes of a, then those of b
---@return string
function pack.shuffle(a, b, lanes, source)
  return ("__builtin_shufflevector(%s, %s, %s)"):format(a, b, text.join(lanes, ", ", source))
end

---Defines a rearrangement of `x`; where `source` gives no lane, the lane comes from `filler`.
---@param k Kit
---@param name string
---@param source fun(lane: integer): integer|false
local function define_shuffle(k, name, source)
  local lanes = pack.lanes(k)
  local function shuffled(member)
    return pack.shuffle("x" .. member, "filler" .. member, lanes, function(at) return source(at) or lanes + at end)
  end
  k.define([[
    AK_FUNCTION ak_pack ${name}(ak_pack x, ak_pack filler) {
        return ${lanes};
    }
  ]], {
    name = name,
    lanes = k.problem.segmented and ("(ak_pack){%s,\n    %s}"):format(shuffled(".value"), shuffled(".head"))
        or shuffled(""),
  })
end

---For each step of a scan, a function that gives what the lanes of a pack are to be combined with.
---@param k Kit
---@return (fun(x: string, filler: string): string)[]
function pack.reaches(k)
  local list, block = {}, 16 // k.problem.value.size
  while 1 << #list < pack.lanes(k) do
    local half = 1 << #list
    local crosses = half >= block
    define_shuffle(k, "ak_reach_" .. half, function(lane)
      local upper = lane & -half
      return lane & half ~= 0 and (crosses and upper - block + lane % block or upper - 1)
    end)
    list[#list + 1] = function(x, filler)
      return ("ak_reach_%d(%s, %s)"):format(half, crosses and ("ak_block_ends(%s)"):format(x) or x, filler)
    end
  end
  return list
end

---An exact operator may keep a total in each lane. Any other combines only neighbours.
---@param k Kit
---@param lanes integer
local function define_fold(k, lanes)
  local function picked(a, b, indices) return pack.shuffle(a, b, lanes, function(lane) return indices[lane + 1] end) end
  local function combined(a, b, pairing)
    if not pairing then return ("ak_combine_vectors(%s, %s)"):format(a, b) end
    return ("ak_combine_vectors(\n    %s,\n    %s)"):format(picked(a, b, pairing.earlier), picked(a, b, pairing.later))
  end
  local value, stored = k.problem.value, neighbours.as_stored(lanes)
  local operator = operators[k.problem.op.name]
  local in_order = value.rounds and operator.rounds or operator.is_ordered
  -- Pairs are made within blocks of 128 bits, where that is cheap, and only their totals are put in order.
  local block = 16 // value.size
  local first = in_order and neighbours.pair(stored, stored, block)
  local all = first and neighbours.pair(stored, block >= 4 and first.order or stored, block)
  k.define(FOLD, {
    V = k.value, lanes = lanes,
    later = combined("a", "b", first), later_in_order = first and picked("x", "x", first.order) or "x",
    second = block >= 4 and combined("a", "b", first) or "ak_fold_two(a, b)",
    all = combined("earlier", "later", all), all_in_order = all and picked("x", "x", all.order) or "x",
    halved = combined("x", "none", neighbours.pair(stored, stored)),
  })
end

---Defines ak_pack and its arithmetic.
---@param k Kit
function pack.install(k)
  local lanes, value = pack.lanes(k), k.problem.value
  local operator = operators[k.problem.op.name]
  local identity = (operator.identity or operator.neutral)(value)
  k.define(VECTORS, {
    V = k.value, lanes = lanes, word_bits = math.min(8 * lanes, 64), words = (lanes + 7) // 8,
    vector = pack.vector(value, lanes),
    test = k.device.backend == "cc" and ({ [16] = "ptestz128", [32] = "ptestz256" })[lanes * value.size] or false,
    mask = pack.vector(pack.flag(value), lanes),
    identity = identity,
    opening = k.opening or identity,
    start = k.start or identity,
    operator = vector_operator(value, lanes, operator),
    product = vector_operator(value, lanes, operators.mul),
  })
  k.define(k.problem.segmented and SEGMENTED or PLAIN)
  define_shuffle(k, "ak_last_lanes", function() return lanes - 1 end)
  define_shuffle(k, "ak_shift_in", function(lane) return lane > 0 and lane - 1 end)
  local steps = {}
  for index, reach in ipairs(pack.reaches(k)) do
    steps[index] = ("x = ak_combine_packs(%s, x);"):format(reach("x", "identity"))
  end
  define_shuffle(k, "ak_last_of_blocks", function(lane) return math.min(lane | 16 // value.size - 1, lanes - 1) end)
  k.define(SCAN, { steps = steps,
    hide = k.problem.segmented and "ak_hide(ends.value);\nak_hide(ends.head);" or "ak_hide(ends);" })
  define_fold(k, lanes)
end

return pack
