// What the GPU benchmark measures: one scan a row, with its targets.
#ifndef AKSCAN_BENCH_CUDA_ROWS_HPP
#define AKSCAN_BENCH_CUDA_ROWS_HPP

#include "akscan.h"
#include "cub_peer.hpp"

#include <string>
#include <vector>

enum class Cuts { NONE, HEADS, KEYS, OFFSETS };

struct GpuRow;

// The parts of a row that depend on its element type.
struct ElementKind {
    ak_type type;
    ak_op op;
    void (*fill)(const GpuRow &row, void *src);
    int64_t (*first_wrong)(const GpuRow &row, const void *dst); // -1 if all are right.
    const char *(*cub)(CubCall &call);
};

struct GpuRow {
    std::string name;
    ElementKind element;
    int64_t lines, width;           // The shape; a whole array is one line.
    double copy_target, cub_target; // CUB runs only where it has one.
    int axis = -1;
    uint32_t flags = 0;
    bool in_place = false;
    Cuts cuts = Cuts::NONE;

    int64_t count() const {
        return lines * width;
    }
    size_t bytes() const {
        return static_cast<size_t>(count()) * ak_type_size(element.type);
    }
};

// About one position in 1024 does.
bool begins_segment(int64_t position);

// The large rows have 2^log_length elements.
std::vector<GpuRow> gpu_rows(int log_length);

#endif
