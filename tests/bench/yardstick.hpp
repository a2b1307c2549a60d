// The limits that memory sets, measured by code that shares nothing with the library.
#ifndef AKSCAN_BENCH_YARDSTICK_HPP
#define AKSCAN_BENCH_YARDSTICK_HPP

#include "bench.hpp"

// Ways to copy from SRC to DST, and to read SRC, on every processor.
Side fastest_copy(Bench &bench, size_t bytes);
Side fastest_read(Bench &bench, size_t bytes);

// For arrays so short that waking threads would show: a copy by one, or by all, already awake.
Side cached_copy(Bench &bench, size_t bytes);

// Runs `work` on one thread for each processor, pinned to it, and waits for them all.
void on_every_processor(const std::function<void(size_t index, size_t count)> &work);

#endif
