// What a call costs besides its pass over memory: latency, scratch, and sharing a core.
#include "peers.hpp"
#include "scans.hpp"
#include "yardstick.hpp"

#include <filesystem>
#include <map>
#include <sched.h>

namespace {

void tiny_call(Bench &bench, const std::string &row) {
    ReadyScan ready = prepare_scan(bench, {AK_F32, {16}});
    auto results = race({{ready.contestant}, {numpy_scan({16}, 0)}}, 5);
    print_speed(row, results[0], results[1], 4);
}

void one_launch(Bench &bench, const std::string &row) {
    ReadyScan ready = prepare_scan(bench, {AK_I32, {1 << 10}});
    Peer empty = empty_launch(bench.device);
    empty.run();
    auto results = race({{ready.contestant}, {timed(empty.name, empty.run)}}, 5 * bench.rounds);
    print_ratio(row, "time / empty launch", results[0].seconds / results[1].seconds, {1.2, true},
                spell_seconds(results[0].seconds) + " against " +
                    spell_seconds(results[1].seconds));
}

void scratch(Bench &bench, const std::string &row, const Scan &scan) {
    auto rank = static_cast<int32_t>(scan.shape.size());
    ak_array array = ak_dense(bench.device, scan.type, nullptr, rank, scan.shape.data());
    ak_options options = bench.options();
    options.axis_mask = scan.axis < 0 ? 0 : AK_AXIS(scan.axis);
    ak_plan *plan = nullptr;
    check(ak_plan_create(AK_SCAN, &array, &array, AK_ADD, &options, &plan));
    size_t needed = ak_plan_workspace(plan);
    ak_plan_destroy(plan);

    double allowed = static_cast<double>(array.shape[0] * array.strides[0]) / 100 + (1 << 20);
    print_ratio(row, "scratch / (1% + 1 MiB)", static_cast<double>(needed) / allowed, {1, true},
                std::to_string(needed) + " bytes");
}

void sort_scratch(Bench &bench, const std::string &row, ak_type type, bool has_indices) {
    constexpr int64_t length = 1 << 24;
    ak_array keys = ak_vector(bench.device, type, nullptr, length);
    ak_options options = bench.options();
    if (has_indices) options.indices = ak_vector(bench.device, AK_I64, nullptr, length);
    ak_plan *plan = nullptr;
    check(ak_plan_create(AK_SORT, &keys, &keys, AK_ASCENDING, &options, &plan));
    size_t needed = ak_plan_workspace(plan),
           moved = length * (ak_type_size(type) + 8 * has_indices);
    ak_plan_destroy(plan);
    print_ratio(row, "scratch / what moves",
                static_cast<double>(needed) / static_cast<double>(moved), {1.05, true},
                std::to_string(needed) + " bytes");
}

// While it lives, every thread of the process shares one processor.
class OneCore {
  public:
    OneCore() {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(sched_getcpu(), &one);
        for (const auto &task : std::filesystem::directory_iterator("/proc/self/task")) {
            pid_t thread = std::stoi(task.path().filename());
            sched_getaffinity(thread, sizeof one, &masks[thread]);
            sched_setaffinity(thread, sizeof one, &one);
        }
    }
    OneCore(const OneCore &) = delete;
    OneCore &operator=(const OneCore &) = delete;
    ~OneCore() {
        for (const auto &[thread, mask] : masks) sched_setaffinity(thread, sizeof mask, &mask);
    }

  private:
    std::map<pid_t, cpu_set_t> masks;
};

// The host is told to keep its threads, which it would otherwise drop to fit the mask.
void shared_core(Bench &bench, const std::string &row, bool in_place) {
    Scan scan{AK_I32};
    scan.in_place = in_place;
    const char *setting = ak_device_get(nullptr, "threads");
    std::string threads_before = setting ? setting : "";
    check(ak_device_set(nullptr, "threads", "2"));
    ReadyScan ready = prepare_scan(bench, scan);

    Contestant two_passes{"two passes", [&] {
                              double seconds = 0;
                              bench.with_memory(ready.copy_bytes, [&](char *dst, const char *src) {
                                  int64_t length = scan.shape[0];
                                  seconds = seconds_of(
                                      two_pass_scan(ak_vector(nullptr, AK_I32, dst, length),
                                                    ak_vector(nullptr, AK_I32, src, length))
                                          .run);
                              });
                              return seconds;
                          }};
    bench.finish(ak_copy(&ready.dst, &ready.src));
    two_passes.sample();
    verify_scan(bench, scan, ready, two_passes.name);

    OneCore crowded;
    auto results = race({{two_passes}, {ready.contestant}}, bench.rounds);
    verify_scan(bench, scan, ready, "akscan on one core");
    check(ak_device_set(nullptr, "threads", threads_before.c_str()));
    print_speed(row, results[1], results[0], 1);
}

} // namespace

void add_overhead_rows(Rows &rows) {
    rows.push_back({"latency/16", HOST, tiny_call});
    rows.push_back({"latency/2^10", OPENCL, one_launch});
    const std::pair<const char *, Scan> sized[] = {
        {"scratch/i32/2^26", {AK_I32}},
        {"scratch/i8/2^30+1", {AK_I8, {(1 << 30) + 1}}},
        {"scratch/4096x4096/axis0", {AK_F32, {4096, 4096}, 0}},
        {"scratch/2^24x3/axis0", {AK_F32, {1 << 24, 3}, 0}},
    };
    for (const auto &named : sized)
        rows.push_back({named.first, BOTH, [scan = named.second](Bench &bench, auto &row) {
                            scratch(bench, row, scan);
                        }});
    rows.push_back({"scratch/sort/i32", BOTH,
                    [](Bench &bench, auto &row) { sort_scratch(bench, row, AK_I32, false); }});
    rows.push_back({"scratch/sort/f64/indices", BOTH,
                    [](Bench &bench, auto &row) { sort_scratch(bench, row, AK_F64, true); }});
    for (bool in_place : {false, true})
        rows.push_back({in_place ? "one-core/in-place" : "one-core/out-of-place", BOTH,
                        [=](Bench &bench, auto &row) { shared_core(bench, row, in_place); }});
}
