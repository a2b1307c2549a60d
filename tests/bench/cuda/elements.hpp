// The element types of the GPU benchmark: random inputs, and the serial scan's arithmetic.
#ifndef AKSCAN_BENCH_ELEMENTS_HPP
#define AKSCAN_BENCH_ELEMENTS_HPP

#include "../bench.hpp"
#include "cub_peer.hpp"

#include <type_traits>

// Numbers are differences of random heights along the scan, so every run of them has a small sum:
// floats are exact however they are grouped, and one comparison serves every algorithm.
template <class T> struct Element {
    using Running = int64_t;

    static Running input(int64_t index, int64_t step) {
        return height(index) - height(index - step);
    }
    static Running combine(Running a, Running b) {
        return a + b;
    }
    static T stored(Running value) {
        if constexpr (std::is_same_v<T, Half>) {
            if (value == 0) return {0};
            auto size = static_cast<unsigned>(value < 0 ? -value : value);
            int top = 31 - __builtin_clz(size);
            return {static_cast<uint16_t>((value < 0) << 15 | (top + 15) << 10 |
                                          (size << (10 - top) & 0x3FF))};
        } else {
            return static_cast<T>(value);
        }
    }

  private:
    static Running height(int64_t index) {
        constexpr int bits = std::is_integral_v<T> ? 62 : std::is_same_v<T, Half> ? 10 : 16;
        return static_cast<Running>(random_at(static_cast<uint64_t>(index)) >> (64 - bits));
    }
};

// Odd multipliers never collapse to zero, which would hide a wrong order.
template <class Word> struct Element<Affine<Word>> {
    using Running = Affine<Word>;

    static Running input(int64_t index, int64_t) {
        uint64_t bits = random_at(static_cast<uint64_t>(index));
        return {static_cast<Word>(bits | 1), static_cast<Word>(bits >> 29)};
    }
    static Running combine(Running a, Running b) {
        return {a.m * b.m, b.m * a.c + b.c};
    }
    static Running stored(Running value) {
        return value;
    }
};

#endif
