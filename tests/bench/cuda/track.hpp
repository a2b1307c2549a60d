// A CUDA device with the buffers that every contestant uses, and the running of one row on it.
#ifndef AKSCAN_BENCH_CUDA_TRACK_HPP
#define AKSCAN_BENCH_CUDA_TRACK_HPP

#include "../race.hpp"
#include "rows.hpp"

#include <memory>

class Track {
  public:
    Track(const char *device_name, const char *named_algorithm);

    std::string description() const;

    // Adds the row's call to a file for `aktune --workload`; it touches no data.
    void record(const GpuRow &row, const char *path);

    // Checks each contestant's result, races them and prints the ratios. Throws on a failure.
    void run(const GpuRow &row, int rounds, bool with_cub);

  private:
    using Memory = std::unique_ptr<void, std::function<void(void *)>>;

    struct Buffer {
        Memory memory;
        size_t bytes = 0;
    };

    struct Call {
        ak_array dst, src;
        ak_options options;
        size_t traffic; // Bytes read and written.
    };

    void *reserve(Buffer &buffer, size_t bytes);
    void transfer(void *to, bool to_device, void *from, size_t bytes);
    Call describe(const GpuRow &row);
    template <class T> void upload_cuts(const std::vector<T> &values, ak_array &view);
    void upload(const GpuRow &row, Call &call);
    Contestant contestant(std::string name, const GpuRow &row, const Work &work);
    void verify(const std::string &name, const GpuRow &row, const Work &work);
    Work cub_work(const GpuRow &row, const Call &call);

    std::unique_ptr<ak_device, decltype(&ak_device_close)> device{nullptr, ak_device_close};
    const char *algorithm;
    Buffer src, dst, cuts, cub_scratch;
    std::vector<char> staging;
};

#endif
