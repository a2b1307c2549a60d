// A GPU, or the host, and the running of rows on it.
#ifndef AKSCAN_BENCH_CUDA_TRACK_HPP
#define AKSCAN_BENCH_CUDA_TRACK_HPP

#include "../race.hpp"
#include "akscan.h"
#include "rows.hpp"

#include <memory>

struct bridge_case;

// A row's arrays, and the result that they must give.
using Case = std::shared_ptr<bridge_case>;

class Track {
  public:
    // An empty algorithm is Auto.
    Track(const char *device_name, std::vector<std::string> named_algorithms);

    std::string description() const;

    // Adds the row's call to a file for `aktune --workload`; it touches no data.
    void record(const GpuRow &row, const char *path);

    // Most of a row's time goes to this, on one core. So several threads may call it, while nothing
    // is being timed: as many as there are cores, and memory for rows of 2^log_length elements.
    Case prepare(const GpuRow &row) const;
    size_t most_prepared(int log_length) const;

    // Checks each contestant's result, races them and prints the ratios. Throws on a failure.
    void run(const GpuRow &row, const Case &subject, int rounds, bool with_cub);

  private:
    std::unique_ptr<ak_device, decltype(&ak_device_close)> device{nullptr, ak_device_close};
    std::vector<std::string> algorithms;
};

#endif
