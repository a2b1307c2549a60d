// CUB's DeviceScan, behind a function that needs no CUDA header.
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
    uint32_t length;
    bool exclusive;
    void *stream;
    void *scratch; // With none, the call only sets scratch_bytes.
    size_t scratch_bytes;
};

// Adds numbers and composes maps. Returns NULL, or CUDA's reason for failing.
template <class T> const char *cub_scan(CubCall &call);

#endif
