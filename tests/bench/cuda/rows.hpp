// What the GPU benchmark measures: one call a row, with its targets.
#ifndef AKSCAN_BENCH_CUDA_ROWS_HPP
#define AKSCAN_BENCH_CUDA_ROWS_HPP

#include "cub_peer.hpp"

#include <string>
#include <vector>

struct GpuRow {
    std::string name;
    std::string call; // The members of its object in a workload file.
    double copy_target = 0, cub_target = 0;
    CubFunction *cub = nullptr;
    bool is_unaligned = false;     // src begins one element past a boundary.
    bool cub_rounds_apart = false; // So its result cannot be compared.
    bool must_repeat_bits = false; // Of an f32 sum, on data that rounds.
};

// The large rows have 2^log_length elements.
std::vector<GpuRow> gpu_rows(int log_length);

#endif
