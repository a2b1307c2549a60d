-- The sort's loops over keys of one size and kind, for the compiler to vectorise. backends/host/sort/kernels.h says
-- what each does. KEY and RANK are unsigned types.
return [[
  // Floats rank by their signed magnitude, which makes one number of both zeros.
  INLINE ${RANK} rank_${name}(${RANK} bits, sort_key key) {
      const ${RANK} flip = (${RANK})key.flip, ceiling = (${RANK})key.ceiling, magnitude = bits & (${SIGN} - 1);
      if (!${is_float}) return (sizeof(${KEY}) == 1 && bits > ceiling ? ceiling : bits) ^ flip;
      // Masks in place of choices, which would keep GCC from vectorising the loops around them.
      const ${RANK} negative = -(bits / ${SIGN}), is_nan = -((ceiling - magnitude) >> (8 * sizeof bits - 1));
      return (${KEY})(((${SIGN} + (magnitude ^ negative) - negative) ^ flip) | is_nan);
  }

  static sort_range measure_${name}(const sort_key *key, const void *keys, size_t count) {
      ${RANK} low = (${RANK})-1, high = 0, is_lossy = 0;
      for (size_t index = 0; index < count; index++) {
          const ${RANK} bits = ((const ${KEY} *)keys)[index], rank = rank_${name}(bits, *key);
          low = rank < low ? rank : low;
          high = rank > high ? rank : high;
          is_lossy |= ${is_float} ? bits == ${SIGN} : sizeof(${KEY}) == 1 && bits > (${RANK})key->ceiling;
      }
      return (sort_range){low, high, is_lossy || (${is_float} && high == (${KEY})-1)};
  }

  // Most keys that are out of order show it at once, so the stretches begin short.
  static bool are_in_order_${name}(const sort_key *key, const void *given, size_t count) {
      const ${KEY} *keys = given;
      for (size_t first = 1, end = 5; first < count; first = end, end += end < 1024 ? 3 * end : 1024) {
          const size_t last = end < count ? end : count;
          ${RANK} falls = 0;
          for (size_t index = first; index < last; index++)
              falls |= rank_${name}(keys[index], *key) < rank_${name}(keys[index - 1], *key);
          if (falls) return false;
      }
      return true;
  }

  static void insert_${name}(uint32_t *restrict words, const sort_key *key, const void *keys, size_t count,
                             uint32_t mask) {
      ${RANK} ranks[SORT_MOST_INSERTED];
      for (size_t index = 0, at; index < count; index++) {
          const uint32_t word = words[index];
          const ${RANK} rank = rank_${name}(((const ${KEY} *)keys)[word & mask], *key);
          for (at = index; at && ranks[at - 1] > rank; at--) ranks[at] = ranks[at - 1], words[at] = words[at - 1];
          ranks[at] = rank, words[at] = word;
      }
  }

  // A key's place is the number of keys that go before it. Counting them takes no branch. Ranks are compared as signed
  // numbers, which every instruction set can.
  static void place_${name}(uint8_t *places, const sort_key *key, const char *keys, int64_t stride, size_t count) {
      typedef ${SIGNED_RANK} several __attribute__((vector_size(sizeof(vector_u32))));
      enum { WIDTH = sizeof(several) / sizeof(${RANK}) };
      ${SIGNED_RANK} ranks[SORT_MOST_PLACED + WIDTH];
      for (size_t index = 0; index < count; index++) {
          const ${RANK} rank = rank_${name}(*(const ${KEY} *)(keys + (int64_t)index * stride), *key);
          ranks[index] = (${SIGNED_RANK})(rank ^ ~((${RANK})-1 / 2));
      }
      memset(ranks + count, 0, sizeof(several));
      for (size_t first = 0; first < count; first += WIDTH) {
          several own, before = {0}, positions;
          for (int lane = 0; lane < WIDTH; lane++) positions[lane] = lane;
          positions += (${SIGNED_RANK})first;
          memcpy(&own, ranks + first, sizeof own);
          for (size_t other = 0; other < count; other++, positions -= 1)
              before -= (own > ranks[other]) | ((own == ranks[other]) & (positions > 0));
          for (int lane = 0; lane < WIDTH; lane++) places[first + lane] = (uint8_t)before[lane];
      }
  }

  static void project_${name}(uint32_t *restrict words, const sort_key *key, const void *given, size_t count,
                              const sort_ruler *ruler) {
      const ${KEY} *keys = given;
      const ${RANK} low = (${RANK})ruler->low, high = (${RANK})ruler->high, farthest = (${RANK})-1 / 2;
      if (ruler->is_logarithmic) {
          for (size_t index = 0; index < count; index++) {
              const ${RANK} rank = rank_${name}(keys[index], *key), distance = rank < low ? low - rank : rank - low;
              const uint32_t logarithm = ak_f32_bits((float)(distance < farthest ? distance : farthest));
              words[index] = (1U << 31) + (rank < low ? -logarithm : logarithm);
          }
      } else if (${is_float} && ruler->gap_high) {
          const ${RANK} gap_low = (${RANK})ruler->gap_low, gap = (${RANK})ruler->gap_high - gap_low;
          for (size_t index = 0; index < count; index++) {
              const ${RANK} rank = rank_${name}(keys[index], *key), skipped = rank < gap_low ? 0 : rank - gap_low;
              words[index] = (uint32_t)((rank - low - (skipped < gap ? skipped : gap)) >> ruler->right);
          }
      } else {
          for (size_t index = 0; index < count; index++) {
              ${RANK} rank = rank_${name}(keys[index], *key);
              rank = rank < low ? low : rank;
              rank = rank > high ? high : rank;
              words[index] = (uint32_t)((rank - low) >> ruler->right) << ruler->left;
          }
      }
  }

  static void restore_${name}(void *restrict keys, const sort_key *key, const uint32_t *words, size_t count,
                              uint64_t low) {
      const ${RANK} sign = ${SIGN}, flip = (${RANK})key->flip;
      for (size_t index = 0; index < count; index++) {
          const ${RANK} rank = ((${RANK})low + words[index]) ^ flip;
          ((${KEY} *)keys)[index] = (${KEY})(!${is_float} ? rank : rank & sign ? rank - sign : sign | (sign - rank));
      }
  }
]]
