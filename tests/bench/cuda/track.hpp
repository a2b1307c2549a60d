// A GPU, and the running of one row on it.
#ifndef AKSCAN_BENCH_CUDA_TRACK_HPP
#define AKSCAN_BENCH_CUDA_TRACK_HPP

#include "../race.hpp"
#include "akscan.h"
#include "rows.hpp"

#include <memory>

class Track {
  public:
    // An empty algorithm is Auto.
    Track(const char *device_name, std::vector<std::string> named_algorithms);

    std::string description() const;

    // Adds the row's call to a file for `aktune --workload`; it touches no data.
    void record(const GpuRow &row, const char *path);

    // Checks each contestant's result, races them and prints the ratios. Throws on a failure.
    void run(const GpuRow &row, int rounds, bool with_cub);

  private:
    std::unique_ptr<ak_device, decltype(&ak_device_close)> device{nullptr, ak_device_close};
    std::vector<std::string> algorithms;
};

#endif
