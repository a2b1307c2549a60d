-- What keeps products and recurrences to a loop's results. A group multiplies its factors with each other, and those
-- products may leave the type's range where a loop's running value would not. Such a group goes in sequence.
local Vector = require("host.vector")
local fill = require("text").fill
local pairs_of = require("pairs")

local guards = {}

---The tests of a group, and its way in sequence, for the items of a product or a recurrence.
guards.OF_ITEMS = [[
  host_serial_kernel host_serial_${name};

  __attribute__((noinline)) static ${V} loop_${item}(${V} *values, const ${V} *factors, ${V} carry,
                                                     const uint8_t *heads, const void *init, bool exclusive,
                                                     bool opens) {
      ${T} state = first_of_${type}(carry);
      host_serial_${name}(&(host_span){
          .dst = values, .src.data = values, .beside.data = factors, .rows = ${group}, .width = 1, .carry = &state,
          .heads = heads, .init = init, .exclusive = exclusive, .opens = opens,
          .prefetch.dense.at = (uintptr_t)values});
      return splat_${type}(&state);
  }

  // Gives the carry after the group at `at`, and leaves its results in y.
  INLINE ${V} in_sequence_${item}(${V} *y, ${V} carry, const host_span *span, size_t at) {
      ${V} values[4], factors[4];
      fetch_${name}(values, span, span->src, at);
      @if is_recurrence
      fetch_${name}(factors, span, span->beside, at);
      @end
      carry = loop_${item}(values, factors, carry, span->heads ? span->heads + at : NULL, span->init, span->exclusive,
                           span->opens && !at);
      EACH(k, 4) y[k] = values[k];
      return carry;
  }

  @if is_product
  // Four f32 cannot leave the range of f64, so there it is enough to look at their products.
  INLINE uint64_t reach_${item}(const host_span *span) { return (span->src.access == HOST_F32 ? 4 : 1) * TAME_REACH; }

  INLINE ${U} exponents_${item}(const ${Item} *x, const host_span *span, ${V} identity) {
      if (span->src.access == HOST_F32)
          return exponents_from(pair_off_${item}(x, identity).totals.value, reach_${item}(span));
      ${U} all = {0};
      EACH(k, 4) all |= exponents_from(x[k].value, TAME_REACH);
      return all;
  }

  INLINE bool are_tame_${item}(const ${Item} *x, const host_span *span, ${V} identity) {
      @if not has_cuts
      if (LIKELY(are_within(exponents_${item}(x, span, identity), reach_${item}(span)))) return true;
      @end
      ${U} but_for_zeros = {0};
      EACH(k, 4) but_for_zeros |= exponents_from(x[k].value, TAME_REACH) & (${U})(x[k].value != 0);
      return are_within(but_for_zeros, TAME_REACH);
  }
  @else
  INLINE vector_${real} most_growth_${item}(const ${Item} *x) {
      return larger_${type}(larger_${type}(growth_${type}(x[0].factor), growth_${type}(x[1].factor)),
                            larger_${type}(growth_${type}(x[2].factor), growth_${type}(x[3].factor)));
  }
  @end
]]

local HELPERS = [[
  @if has_products
  // No product of a group's factors passes 2^512 or falls below 2^-512 if their exponents are within this reach.
  enum { TAME_REACH = 512 / (4 * ${count}) };

  // Counts exponents from -reach, which is a power of two. The bits of several such counts may be joined by "or".
  INLINE vector_u64 exponents_from(vector_f64 x, uint64_t reach) { return (vector_u64)x + ((reach - 1023) << 52); }

  INLINE bool are_within(vector_u64 exponents, uint64_t reach) {
      return is_zero((vector_u8)(exponents & (2048 - 2 * reach) << 52));
  }

  @end
  INLINE ${R} sizes_${type}(${V} x) {
      const ${R} parts = (${R})((${W})x & ~(${W})-(${R}){0});
      return parts${plus_other_part};
  }

  INLINE ${R} larger_${type}(${R} a, ${R} b) { return ${larger}; }

  // Above 1 where a factor would magnify the state, and with it the rounding that a loop may not even have.
  INLINE ${R} growth_${type}(${V} x) {
      @if is_complex
      const ${R} parts = (${R})x * (${R})x;
      return parts${plus_other_part};
      @else
      return sizes_${type}(x);
      @end
  }

  INLINE bool all_reach_${type}(${R} sizes, ${real_c} least) { return is_zero((vector_u8)~(sizes >= least)); }

  INLINE bool any_passes_one_${type}(${R} sizes) { return !is_zero((vector_u8)(sizes > 1)); }

  INLINE bool are_normal_${type}(${V} x) { return all_reach_${type}(sizes_${type}(x), ${least}); }

  // What underflowed factors lose of states up to the `peak` does not show in results of this size or more.
  INLINE ${real_c} unharmed_size_${type}(${R} peak) {
      ${real_c} most = peak[0];
      for (int lane = 1; lane < ${lanes}; lane++) most = peak[lane] > most ? peak[lane] : most;
      return most < INFINITY ? most * (${real_c})HOST_UNHARMED_SHARE : NAN;
  }

  INLINE bool are_unharmed_${type}(const ${V} *y, ${V} before) {
      ${R} peak = sizes_${type}(before);
      EACH(k, 4) peak = larger_${type}(sizes_${type}(y[k]), peak);
      const ${real_c} least = unharmed_size_${type}(peak);
      ${W} harmed = {0};
      EACH(k, 4) harmed |= (${W})~(sizes_${type}(y[k]) >= least);
      return is_zero((vector_u8)harmed);
  }
]]

---What the kernels of one type share.
---@param v Vector of a float or complex type
---@return string
function guards.helpers(v)
  local parts = Vector.new(v.isa, v.type.part or v.type)
  local swapped = parts:shuffle("parts", "parts", function(index) return index ~ 1 end)
  return fill(HELPERS, v.holes, {
    R = parts.c, W = parts.unsigned, real_c = parts.type.c, lanes = parts.count, has_products = v.type.name == "f64",
    is_complex = v.type.part ~= nil, plus_other_part = v.type.part ~= nil and " + " .. swapped,
    larger = parts.select("a > b", "a", "b"), least = pairs_of.least_normal(v.type),
  })
end

return guards
