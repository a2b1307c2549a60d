// CUB's algorithms, behind functions that need no CUDA header.
#ifndef AKSCAN_BENCH_CUB_PEER_HPP
#define AKSCAN_BENCH_CUB_PEER_HPP

#include <cstddef>
#include <cstdint>

// The map x -> m * x + c.
template <class Word> struct Affine { Word m, c; };

struct Half {
    uint16_t bits;
};

struct CubCall {
    void *dst;
    const void *src;
    void *count;        // Of the results, where that varies.
    const void *column; // Values that follow a sort's keys, or NULL.
    void *column_out;
    uint32_t length;
    bool exclusive;
    void *stream;
    void *scratch; // With none, the call only sets scratch_bytes.
    size_t scratch_bytes;
};

// Each returns NULL, or CUDA's reason for failing.
using CubFunction = const char *(CubCall &call);

// Adds numbers and composes maps.
template <class T, class Result = T> const char *cub_scan(CubCall &call);
CubFunction cub_scan_squares, cub_sum, cub_findall, cub_sort;

#endif
