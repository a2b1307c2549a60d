// Runs one row: the library, CUB and the fastest copy, on the same buffers and the same stream.
#include "track.hpp"

#include <algorithm>
#include <cstdio>
#include <jansson.h>
#include <stdexcept>

extern "C" {
#include "workbench.h"
#include "workload/record.h"
}

namespace {

void check(ak_status status) {
    if (status) throw std::runtime_error(ak_error());
}

} // namespace

Track::Track(const char *device_name, const char *named_algorithm) : algorithm(named_algorithm) {
    ak_device *opened = nullptr;
    check(ak_device_open(device_name, &opened));
    device.reset(opened);
    if (std::string(ak_device_get(opened, "backend")) != "cuda")
        throw std::runtime_error(std::string(device_name) + " is not a CUDA device");
}

std::string Track::description() const {
    return std::string(ak_device_get(device.get(), "name")) + ", " +
           ak_device_get(device.get(), "architecture") + ", " +
           ak_device_get(device.get(), "driver");
}

// ---- Data ------------------------------------------------------------------

void *Track::reserve(Buffer &buffer, size_t bytes) {
    if (bytes > buffer.bytes) {
        void *data = nullptr;
        buffer = {};
        check(ak_alloc(device.get(), bytes, &data));
        buffer = {Memory(data, [this](void *freed) { ak_free(device.get(), freed); }), bytes};
    }
    return buffer.memory.get();
}

void Track::transfer(void *to, bool to_device, void *from, size_t bytes) {
    auto length = static_cast<int64_t>(bytes);
    ak_array target = ak_vector(to_device ? device.get() : nullptr, AK_U8, to, length);
    ak_array source = ak_vector(to_device ? nullptr : device.get(), AK_U8, from, length);
    check(ak_copy(&target, &source));
}

Track::Call Track::describe(const GpuRow &row) {
    const int64_t shape[] = {row.lines, row.width};
    const int rank = row.axis < 0 ? 1 : 2;
    Call call{};
    call.src = call.dst = ak_dense(device.get(), row.element.type, nullptr, rank, shape + 2 - rank);
    call.options = ak_defaults();
    call.options.flags = row.flags;
    call.options.axis_mask = row.axis < 0 ? 0 : AK_AXIS(row.axis);
    call.options.algorithm = algorithm;
    if (row.cuts == Cuts::HEADS)
        call.options.heads = ak_vector(device.get(), AK_U8, nullptr, row.count());
    if (row.cuts == Cuts::KEYS)
        call.options.keys = ak_vector(device.get(), AK_I32, nullptr, row.count());
    if (row.cuts == Cuts::OFFSETS)
        call.options.offsets = ak_vector(device.get(), AK_I64, nullptr, row.count() / 1024);
    call.traffic = 2 * row.bytes();
    return call;
}

template <class T> void Track::upload_cuts(const std::vector<T> &values, ak_array &view) {
    size_t bytes = values.size() * sizeof(T);
    view = ak_vector(device.get(), view.type, reserve(cuts, bytes),
                     static_cast<int64_t>(values.size()));
    transfer(view.data, true, const_cast<T *>(values.data()), bytes);
}

void Track::upload(const GpuRow &row, Call &call) {
    if (row.cuts == Cuts::OFFSETS) {
        std::vector<int64_t> offsets{0};
        for (int64_t i = 1; i < row.count(); i++)
            if (begins_segment(i)) offsets.push_back(i);
        upload_cuts(offsets, call.options.offsets);
    } else if (row.cuts == Cuts::HEADS) {
        std::vector<uint8_t> heads(static_cast<size_t>(row.count()));
        for (int64_t i = 0; i < row.count(); i++) heads[i] = begins_segment(i);
        upload_cuts(heads, call.options.heads);
        call.traffic += heads.size();
    } else if (row.cuts == Cuts::KEYS) {
        std::vector<int32_t> keys(static_cast<size_t>(row.count()));
        for (int64_t i = 1; i < row.count(); i++) keys[i] = keys[i - 1] + begins_segment(i);
        upload_cuts(keys, call.options.keys);
        call.traffic += keys.size() * sizeof keys[0];
    }
    staging.resize(std::max(staging.size(), row.bytes()));
    row.element.fill(row, staging.data());
    call.dst.data = reserve(dst, call.traffic / 2);
    transfer(reserve(src, call.traffic / 2), true, staging.data(), row.bytes());
    call.src.data = row.in_place ? call.dst.data : src.memory.get();
}

void Track::record(const GpuRow &row, const char *path) {
    Call call = describe(row);
    call_arguments noted{AK_SCAN, &call.dst, &call.src, row.element.op, &call.options};
    tunedb_problem problem;
    check(workbench_problem(&noted, &problem));
    check(record_check(path));
    record_close(record_open(path, workbench_to_json(&noted), workbench_identity(device.get())));
}

// ---- Contestants -----------------------------------------------------------

// The clock starts behind a copy that restores the input of a scan in place, and that keeps the
// device busy while the work is queued. Short work is repeated, and so includes its launches.
Contestant Track::contestant(std::string name, const GpuRow &row, const Work &work) {
    int repeats = row.name.rfind("small/", 0) == 0 ? 100 : 1;
    return {std::move(name), [this, repeats, work, bytes = row.bytes()] {
                double seconds = 0;
                check(workbench_copy(device.get(), 0, dst.memory.get(), src.memory.get(), bytes));
                check(workbench_timer_start(device.get()));
                for (int i = 0; i < repeats; i++) work();
                check(workbench_timer_stop(device.get(), &seconds));
                return seconds / repeats;
            }};
}

void Track::verify(const std::string &name, const GpuRow &row, const Work &work) {
    check(workbench_copy(device.get(), 0, dst.memory.get(), src.memory.get(), row.bytes()));
    work();
    transfer(staging.data(), false, dst.memory.get(), row.bytes());
    int64_t wrong = row.element.first_wrong(row, staging.data());
    if (wrong >= 0) throw std::runtime_error(name + " is wrong at " + std::to_string(wrong));
}

Work Track::cub_work(const GpuRow &row, const Call &call) {
    CubCall prepared{call.dst.data,
                     call.src.data,
                     static_cast<uint32_t>(row.count()),
                     (row.flags & AK_EXCLUSIVE) != 0,
                     ak_device_queue(device.get()),
                     nullptr,
                     0};
    auto run = [scan = row.element.cub](CubCall &given) {
        if (const char *reason = scan(given))
            throw std::runtime_error(std::string("CUB: ") + reason);
    };
    run(prepared);
    prepared.scratch = reserve(cub_scratch, prepared.scratch_bytes + 1);
    return [run, prepared]() mutable { run(prepared); };
}

void Track::run(const GpuRow &row, int rounds, bool with_cub) {
    Call call = describe(row);
    upload(row, call);
    ak_plan *created = nullptr;
    check(ak_plan_create(AK_SCAN, &call.dst, &call.src, row.element.op, &call.options, &created));
    std::unique_ptr<ak_plan, decltype(&ak_plan_destroy)> plan(created, ak_plan_destroy);
    call.options.algorithm = nullptr;
    Work ours = [&] { check(ak_plan_run(plan.get(), &call.dst, &call.src, &call.options)); };
    verify("the scan", row, ours);

    std::vector<Side> sides{{contestant("akscan", row, ours)}, {}};
    for (int way = 0; way < WORKBENCH_COPY_WAYS; way++) {
        Work copy = [&, way] {
            check(workbench_copy(device.get(), way, dst.memory.get(), src.memory.get(),
                                 call.traffic / 2));
        };
        copy();
        sides[1].push_back(contestant("copy", row, copy));
    }
    if (with_cub && row.cub_target > 0) {
        Work cub = cub_work(row, call);
        verify("CUB", row, cub);
        sides.push_back({contestant("CUB", row, cub)});
    }

    std::vector<Result> results = race(sides, rounds);
    print_speed(row.name, results[0], results[1], row.copy_target);
    if (results.size() > 2) print_speed(row.name, results[0], results[2], row.cub_target);
    std::printf("%-32s %s (%s)\n", "", ak_plan_get(plan.get(), "algorithm"),
                ak_plan_get(plan.get(), "origin"));
}
