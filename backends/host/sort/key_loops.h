/* Loops over keys of one size, for the compiler to vectorise. kernel_bodies.h includes this once
 * for each, with KEY and RANK as unsigned types and SIZED(name) to tell the copies apart. */

#define SIGN ((RANK)1 << (8 * sizeof(KEY) - 1))

/* Floats rank by their signed magnitude, which makes one number of both zeros. */
INLINE RANK SIZED(rank)(RANK bits, sort_key key, bool is_float) {
    RANK flip = (RANK)key.flip, ceiling = (RANK)key.ceiling, magnitude = bits & (SIGN - 1);
    if (!is_float) return (sizeof(KEY) == 1 && bits > ceiling ? ceiling : bits) ^ flip;
    /* Masks in place of choices, which would keep GCC from vectorising the loops around them. */
    RANK negative = -(bits / SIGN), is_nan = -((ceiling - magnitude) >> (8 * sizeof(RANK) - 1));
    return (KEY)(((SIGN + (magnitude ^ negative) - negative) ^ flip) | is_nan);
}

INLINE sort_range SIZED(measure)(sort_key key, bool is_float, const KEY *keys, size_t count) {
    RANK low = (RANK)-1, high = 0, is_lossy = 0;
    for (size_t index = 0; index < count; index++) {
        RANK bits = keys[index], rank = SIZED(rank)(bits, key, is_float);
        low = rank < low ? rank : low;
        high = rank > high ? rank : high;
        is_lossy |= is_float ? bits == SIGN : sizeof(KEY) == 1 && bits > (RANK)key.ceiling;
    }
    return (sort_range){low, high, is_lossy || (is_float && high == (KEY)-1)};
}

/* Most keys that are out of order show it at once, so the stretches begin short. */
INLINE bool SIZED(are_in_order)(sort_key key, bool is_float, const KEY *keys, size_t count) {
    for (size_t first = 1, end = 5; first < count;
         first = end, end += end < 1024 ? 3 * end : 1024) {
        size_t last = end < count ? end : count;
        RANK falls = 0;
        for (size_t index = first; index < last; index++)
            falls |= SIZED(rank)(keys[index], key, is_float) <
                     SIZED(rank)(keys[index - 1], key, is_float);
        if (falls) return false;
    }
    return true;
}

INLINE void SIZED(insert)(sort_key key, bool is_float, uint32_t *words, const KEY *keys,
                          size_t count, uint32_t mask) {
    RANK ranks[SORT_MOST_INSERTED];
    for (size_t index = 0, at; index < count; index++) {
        uint32_t word = words[index];
        RANK rank = SIZED(rank)(keys[word & mask], key, is_float);
        for (at = index; at && ranks[at - 1] > rank; at--)
            ranks[at] = ranks[at - 1], words[at] = words[at - 1];
        ranks[at] = rank, words[at] = word;
    }
}

/* A key's place is the number of keys that go before it. Counting them takes no branch. Ranks are
 * compared as signed numbers, which every instruction set can. */
INLINE void SIZED(place)(sort_key key, bool is_float, uint8_t *places, const char *keys,
                         int64_t stride, size_t count) {
    typedef SIGNED_RANK several __attribute__((vector_size(sizeof(vector))));
    enum { WIDTH = sizeof(several) / sizeof(RANK) };
    SIGNED_RANK ranks[SORT_MOST_PLACED + WIDTH];
    for (size_t index = 0; index < count; index++) {
        RANK rank = SIZED(rank)(*(const KEY *)(keys + (int64_t)index * stride), key, is_float);
        ranks[index] = (SIGNED_RANK)(rank ^ ~((RANK)-1 / 2));
    }
    memset(ranks + count, 0, sizeof(several));
    for (size_t first = 0; first < count; first += WIDTH) {
        several own, before = {0}, positions;
        for (int lane = 0; lane < WIDTH; lane++) positions[lane] = lane;
        positions += (SIGNED_RANK)first;
        memcpy(&own, ranks + first, sizeof own);
        for (size_t other = 0; other < count; other++, positions -= 1)
            before -= (own > ranks[other]) | ((own == ranks[other]) & (positions > 0));
        for (int lane = 0; lane < WIDTH; lane++) places[first + lane] = (uint8_t)before[lane];
    }
}

INLINE void SIZED(project)(sort_key key, bool is_float, uint32_t *restrict words, const KEY *keys,
                           size_t count, sort_ruler ruler) {
    const RANK low = (RANK)ruler.low, high = (RANK)ruler.high, farthest = (RANK)-1 / 2;
    if (ruler.is_logarithmic) {
        for (size_t index = 0; index < count; index++) {
            RANK rank = SIZED(rank)(keys[index], key, is_float);
            RANK distance = rank < low ? low - rank : rank - low;
            float real = (float)(distance < farthest ? distance : farthest);
            uint32_t logarithm;
            memcpy(&logarithm, &real, sizeof real);
            words[index] = (1U << 31) + (rank < low ? -logarithm : logarithm);
        }
        return;
    }
    if (is_float && ruler.gap_high) {
        const RANK gap_low = (RANK)ruler.gap_low, gap = (RANK)ruler.gap_high - gap_low;
        for (size_t index = 0; index < count; index++) {
            RANK rank = SIZED(rank)(keys[index], key, is_float);
            RANK skipped = rank < gap_low ? 0 : rank - gap_low;
            words[index] =
                (uint32_t)((rank - low - (skipped < gap ? skipped : gap)) >> ruler.right);
        }
        return;
    }
    for (size_t index = 0; index < count; index++) {
        RANK rank = SIZED(rank)(keys[index], key, is_float);
        rank = rank < low ? low : rank;
        rank = rank > high ? high : rank;
        words[index] = (uint32_t)((rank - low) >> ruler.right) << ruler.left;
    }
}

INLINE void SIZED(restore)(sort_key key, bool is_float, KEY *restrict keys, const uint32_t *words,
                           size_t count, uint64_t low) {
    for (size_t index = 0; index < count; index++) {
        RANK rank = ((RANK)low + words[index]) ^ (RANK)key.flip;
        keys[index] = (KEY)(!is_float ? rank : rank & SIGN ? rank - SIGN : SIGN | (SIGN - rank));
    }
}

#undef SIGN
#undef KEY
#undef RANK
#undef SIGNED_RANK
#undef SIZED
