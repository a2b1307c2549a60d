// Runs one row: the library, CUB and the fastest copy, on the same stream. The data, and the result
// that it must give, are the tuner's.
#include "track.hpp"

#include <algorithm>
#include <cstdio>
#include <jansson.h>
#include <mutex>
#include <random>
#include <stdexcept>

#include "bridge.h"

namespace {

using Plan = std::shared_ptr<ak_plan>;

void check(ak_status status) {
    if (status) throw std::runtime_error(ak_error());
}

void demand(const char *failure, const std::string &who) {
    if (failure) throw std::runtime_error(who + ": " + failure);
}

Case open_case(const GpuRow &row, ak_device *device) {
    static std::mutex parsing; // The parser has one message for all threads.
    const std::lock_guard<std::mutex> alone(parsing);
    bridge_case *opened = nullptr;
    demand(bridge_open(('{' + row.call + '}').c_str(), device, &opened), row.name);
    return {opened, bridge_close};
}

int64_t fact(ak_device *device, const char *key) {
    json_t *facts = nullptr;
    check(workbench_facts(device, &facts));
    int64_t value = json_integer_value(json_object_get(facts, key));
    json_decref(facts);
    return value;
}

void *address(const ak_array *array) {
    return array && array->data ? static_cast<char *>(array->data) + array->offset : nullptr;
}

// The clock starts behind an untimed run, which keeps the device busy while the work is queued.
// Short work is repeated, and so includes its launches.
Contestant contestant(std::string name, ak_device *device, int repeats, const Work &work) {
    return {std::move(name), [=] {
                double seconds = 0;
                work();
                check(workbench_timer_start(device));
                for (int i = 0; i < repeats; i++) work();
                check(workbench_timer_stop(device, &seconds));
                return seconds / repeats;
            }};
}

Work cub_work(const GpuRow &row, const call_arguments &call) {
    ak_device *device = call.src->device;
    CubCall prepared{};
    prepared.dst = address(call.dst);
    prepared.src = address(call.src);
    prepared.count = address(&call.options->carry_out);
    prepared.column = address(call.options->columns);
    prepared.column_out = address(call.options->columns_out);
    prepared.length = static_cast<uint32_t>(call.src->shape[0]);
    prepared.exclusive = call.options->flags & AK_EXCLUSIVE;
    prepared.stream = ak_device_queue(device);
    demand(row.cub(prepared), "CUB");
    check(ak_alloc(device, prepared.scratch_bytes, &prepared.scratch));
    std::shared_ptr<void> scratch(prepared.scratch,
                                  [device](void *freed) { ak_free(device, freed); });
    return [cub = row.cub, prepared, scratch]() mutable { demand(cub(prepared), "CUB"); };
}

// Spoils the row's data.
void check_bits_repeat(const call_arguments &call, const Work &work) {
    std::vector<float> values(static_cast<size_t>(call.src->shape[0])), first;
    std::minstd_rand dice;
    for (float &value : values) value = std::uniform_real_distribution<float>(-1, 1)(dice);
    ak_array here = ak_vector(nullptr, AK_F32, values.data(), call.src->shape[0]);
    check(ak_copy(call.src, &here));
    for (int run = 0; run < 5; run++) {
        work();
        check(ak_copy(&here, call.dst));
        if (run == 0) first = values;
        if (values != first) throw std::runtime_error("two runs gave different bits");
    }
}

} // namespace

Track::Track(const char *device_name, std::vector<std::string> named_algorithms)
    : algorithms(std::move(named_algorithms)) {
    ak_device *opened = nullptr;
    check(ak_device_open(device_name, &opened));
    device.reset(opened);
}

std::string Track::description() const {
    return std::string(ak_device_get(device.get(), "name")) + ", " +
           ak_device_get(device.get(), "architecture") + ", " +
           ak_device_get(device.get(), "driver");
}

void Track::record(const GpuRow &row, const char *path) {
    demand(bridge_record(open_case(row, device.get()).get(), path), row.name);
}

Case Track::prepare(const GpuRow &row) const {
    Case subject = open_case(row, device.get());
    demand(bridge_fill(subject.get(), row.is_unaligned), row.name);
    return subject;
}

// The widest rows take 16 bytes an element on the device, as many for their images on the host,
// and as many again while they run.
size_t Track::most_prepared(int log_length) const {
    const int64_t memory =
        std::min(fact(nullptr, "memory_bytes") / 2, fact(device.get(), "memory_bytes"));
    return std::clamp<int64_t>(memory / (int64_t{32} << log_length), 1,
                               fact(nullptr, "compute_units"));
}

void Track::run(const GpuRow &row, const Case &subject, int rounds, bool with_cub) {
    test_case *data = bridge_data(subject.get());
    const call_arguments &call = *test_case_call(data);
    const int repeats = row.name.rfind("small/", 0) == 0 ? 100 : 1;
    auto verify = [data](const std::string &who, const Work &work) {
        if (test_case_reset(data)) work();
        demand(test_case_judge(data) == TEST_CASE_RIGHT ? nullptr : failure_text(), who);
    };

    std::vector<Side> sides(1);
    std::vector<Work> ours;
    for (const std::string &algorithm : algorithms) {
        ak_plan *created = nullptr;
        ak_status status = workbench_plan(
            test_case_call(data), algorithm.empty() ? nullptr : algorithm.c_str(), &created);
        if (status == AK_ERR_UNSUPPORTED && algorithms.size() > 1) {
            std::printf("%-32s refused: %s\n", row.name.c_str(), ak_error());
            continue;
        }
        check(status);
        Plan plan(created, ak_plan_destroy);
        std::string name = std::string(ak_plan_get(created, "algorithm")) + " (" +
                           ak_plan_get(created, "origin") + ")";
        ours.emplace_back([plan, data] { check(test_case_run(data, plan.get())); });
        verify(name, ours.back());
        sides.push_back({contestant(name, device.get(), repeats, ours.back())});
    }
    with_cub &= row.cub && std::string(ak_device_get(device.get(), "backend")) == "cuda";
    if (with_cub) {
        Work cub = cub_work(row, call);
        if (!row.cub_rounds_apart) verify("CUB", cub);
        sides.push_back({contestant("CUB", device.get(), repeats, cub)});
    }
    for (int way = 0; way < WORKBENCH_COPY_WAYS; way++)
        sides[0].push_back(contestant("copy", device.get(), repeats,
                                      [&subject, way] { check(bridge_copy(subject.get(), way)); }));

    std::vector<Result> results = race(sides, rounds);
    for (size_t k = 1; k <= ours.size(); k++) {
        print_speed(row.name, results[k], results[0], device ? row.copy_target : 0);
        if (with_cub) print_speed(row.name, results[k], results.back(), row.cub_target);
        std::printf("%-32s %s\n", "", results[k].name.c_str());
    }
    if (!row.must_repeat_bits || !algorithms[0].empty()) return;
    check_bits_repeat(call, ours[0]);
    std::printf("%-32s five runs of Auto gave the same bits\n", row.name.c_str());
}
