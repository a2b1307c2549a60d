// A device under test, its memory, and the rows that run on it.
#ifndef AKSCAN_BENCH_BENCH_HPP
#define AKSCAN_BENCH_BENCH_HPP

#include "akscan.h"
#include "race.hpp"

#include <array>
#include <cstdint>
#include <string>
#include <vector>

// Both throw: the first with ak_error().
void check(ak_status status);
void require(bool condition, const std::string &failure);

// Rows share these buffers, and so do a scan and its yardstick: pages of another size would make
// the two incomparable.
enum Slot { SRC, DST, SPARE, SLOT_COUNT };

class Bench {
  public:
    Bench(const std::string &device_name, const char *named_algorithm, int round_count);
    Bench(const Bench &) = delete;
    Bench &operator=(const Bench &) = delete;
    ~Bench();

    bool on_host() const {
        return device == nullptr;
    }

    // A larger request than any before replaces the buffer.
    void *buffer(Slot slot, size_t bytes);

    // Dense views of a buffer, `offset` bytes in.
    ak_array view(Slot slot, ak_type type, const std::vector<int64_t> &shape, int64_t offset = 0);
    ak_array upload(Slot slot, ak_type type, const std::vector<int64_t> &shape, const void *values,
                    int64_t offset = 0);

    template <class T> std::vector<T> download(const ak_array &array) {
        size_t count = 1;
        for (int axis = 0; axis < array.rank; axis++)
            count *= static_cast<size_t>(array.shape[axis]);
        std::vector<T> values(count);
        ak_array to = ak_dense(nullptr, array.type, values.data(), array.rank, array.shape);
        check(ak_copy(&to, &array));
        return values;
    }

    // Lends `use` the memory behind SRC and DST, which on a CPU device is the host's own.
    void with_memory(size_t bytes, const std::function<void(char *dst, const char *src)> &use);

    ak_options options() const;

    // Checks a call's status and waits for its work.
    void finish(ak_status status) const {
        if (status) check(status);
        if (device) check(ak_sync(device));
    }

    ak_device *device = nullptr;
    const char *algorithm;
    int rounds;

  private:
    std::array<void *, SLOT_COUNT> buffers{};
    std::array<size_t, SLOT_COUNT> sizes{};
};

enum Devices { HOST = 1, OPENCL = 2, BOTH = HOST | OPENCL };

struct Row {
    std::string name;
    Devices devices;
    std::function<void(Bench &bench, const std::string &name)> run;
};

using Rows = std::vector<Row>;

void add_scan_rows(Rows &rows);
void add_everyday_rows(Rows &rows);
void add_operation_rows(Rows &rows);
void add_overhead_rows(Rows &rows);
void add_group_rows(Rows &rows);
void add_sort_rows(Rows &rows);
void add_text_rows(Rows &rows);
void add_cliff_rows(Rows &rows);

// Random bits that depend only on the index.
inline uint64_t random_at(uint64_t index) {
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    return bits ^ bits >> 32;
}

#endif
