// akbench_builds: two builds of the library in one process, taking turns on the same arrays.
#include "bench.hpp"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fnmatch.h>

namespace {

const char usage[] = "usage: akbench_builds BEFORE.so AFTER.so DEVICE [PATTERN [ROUNDS]]\n";

[[noreturn]] void stop(const char *reason) {
    std::fprintf(stderr, "akbench_builds: %s\n", reason);
    std::exit(1);
}

struct Build {
    void *library;
    ak_device *device = nullptr;
    decltype(&ak_scan) scan, reduce;
    decltype(&ak_recurrence) recurrence;
    decltype(&ak_sync) sync;

    explicit Build(const char *path) : library(dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
        if (!library) stop(dlerror());
        scan = find<decltype(ak_scan)>("ak_scan");
        reduce = find<decltype(ak_reduce)>("ak_reduce");
        recurrence = find<decltype(ak_recurrence)>("ak_recurrence");
        sync = find<decltype(ak_sync)>("ak_sync");
    }

    template <class Function> Function *find(const char *name) const {
        void *address = dlsym(library, name);
        if (!address) stop(dlerror());
        return reinterpret_cast<Function *>(address);
    }

    void check(ak_status status) const {
        if (status) stop(find<decltype(ak_error)>("ak_error")());
    }
};

#define CALL(build, function, ...) (build).find<decltype(function)>(#function)(__VA_ARGS__)

struct Case {
    const char *name;
    ak_type type;
    std::vector<int64_t> shape;
    uint32_t axis_mask = 0, flags = 0;
    bool reduces = false;
    ak_op op = AK_ADD;            // 0 for a recurrence, whose terms and factors are drawn alike.
    double middle = 0, reach = 1; // Of the floats.
};

const Case cases[] = {
    {"sum/i32/2^26", AK_I32, {1 << 26}},
    {"sum/f32/2^26", AK_F32, {1 << 26}},
    {"sum/i64/2^26", AK_I64, {1 << 26}},
    {"sum/f64/2^26", AK_F64, {1 << 26}},
    {"size/f32/2^20", AK_F32, {1 << 20}},
    {"size/f32/2^16", AK_F32, {1 << 16}},
    {"size/f32/2^13", AK_F32, {1 << 13}},
    {"size/f32/16", AK_F32, {16}},
    {"exclusive/i32/2^26", AK_I32, {1 << 26}, 0, AK_EXCLUSIVE},
    {"exclusive/f32/2^26", AK_F32, {1 << 26}, 0, AK_EXCLUSIVE},
    {"max/i32/2^26", AK_I32, {1 << 26}, 0, 0, false, AK_MAX},
    {"max/i32/2^14", AK_I32, {1 << 14}, 0, 0, false, AK_MAX},
    {"max/f32/2^14", AK_F32, {1 << 14}, 0, 0, false, AK_MAX},
    {"reverse/f32/2^26", AK_F32, {1 << 26}, 0, AK_REVERSE},
    {"rows/2^20x60", AK_F32, {1 << 20, 60}, AK_AXIS(1)},
    {"rows/4096x4096", AK_F32, {4096, 4096}, AK_AXIS(1)},
    {"columns/4096x4096", AK_F32, {4096, 4096}, AK_AXIS(0)},
    {"columns/2^24x2", AK_F32, {1 << 24, 2}, AK_AXIS(0)},
    {"columns/2^24x3", AK_F32, {1 << 24, 3}, AK_AXIS(0)},
    {"columns/2^22x13", AK_F32, {1 << 22, 13}, AK_AXIS(0)},
    {"columns/2^20x48", AK_F32, {1 << 20, 48}, AK_AXIS(0)},
    {"reduce/f32/2^26", AK_F32, {1 << 26}, 0, 0, true},
    {"reduce/f32/2^16", AK_F32, {1 << 16}, 0, 0, true},
    {"reduce/2^24x3", AK_F32, {1 << 24, 3}, AK_AXIS(0), 0, true},
    {"logaddexp/f32/2^22", AK_F32, {1 << 22}, 0, 0, false, AK_LOGADDEXP},
    {"product/f32/2^26", AK_F32, {1 << 26}, 0, 0, false, AK_MUL, 1, 1e-4},
    {"product/probabilities/2^26", AK_F32, {1 << 26}, 0, 0, false, AK_MUL, 0.5, 0.5},
    {"product/2^22x13", AK_F32, {1 << 22, 13}, AK_AXIS(0), 0, false, AK_MUL, 1, 1e-4},
    {"recurrence/2^24", AK_F32, {1 << 24}, 0, 0, false, 0, 0.5, 0.5},
    {"recurrence/slow-decay/2^24", AK_F32, {1 << 24}, 0, 0, false, 0, 0.9999, 1e-5},
    {"recurrence/fast-decay/2^24", AK_F32, {1 << 24}, 0, 0, false, 0, 0.005, 0.005},
    {"recurrence/growing/2^24", AK_F32, {1 << 24}, 0, 0, false, 0, 1, 1e-4},
    {"recurrence/4096x4096", AK_F32, {4096, 4096}, AK_AXIS(1), 0, false, 0, 0.5, 0.5},
    {"recurrence/2^22x3", AK_F32, {1 << 22, 3}, AK_AXIS(0), 0, false, 0, 0.5, 0.5},
};

constexpr size_t most_bytes = size_t{8} << 26;

size_t count_of(const Case &c) {
    return static_cast<size_t>(c.shape[0] * (c.shape.size() > 1 ? c.shape[1] : 1));
}

// Random bits for integers.
void fill(const Build &build, const Case &c, const ak_array &src, size_t count) {
    auto real_at = [&c](size_t k) {
        return c.middle +
               c.reach * static_cast<double>(static_cast<int64_t>(random_at(k))) * 0x1p-63;
    };
    std::vector<uint64_t> words(count);
    for (size_t k = 0; k < count; k++) {
        words[k] = random_at(k);
        double real = real_at(k);
        if (src.type == AK_F64) std::memcpy(&words[k], &real, sizeof real);
    }
    std::vector<float> singles(src.type == AK_F32 ? count : 0);
    for (size_t k = 0; k < singles.size(); k++) singles[k] = static_cast<float>(real_at(k));
    ak_array here = src;
    here.device = nullptr;
    here.offset = 0;
    here.data = singles.empty() ? static_cast<void *>(words.data()) : singles.data();
    build.check(CALL(build, ak_copy, &src, &here));
}

Contestant contestant(const char *name, const Build &build, const Case &c, ak_array dst,
                      ak_array src) {
    dst.device = src.device = build.device;
    ak_options options = ak_defaults();
    options.axis_mask = c.axis_mask;
    options.flags = c.flags;
    ak_array factors = src;
    factors.offset = most_bytes / 2;
    if (!c.op) fill(build, c, factors, count_of(c));
    Work run = [=, &build, &c] {
        const ak_options *given = c.axis_mask || c.flags ? &options : nullptr;
        build.check(c.op ? (c.reduces ? build.reduce : build.scan)(&dst, &src, c.op, given)
                         : build.recurrence(&dst, &factors, &src, given));
        build.check(build.sync(build.device));
    };
    run();
    return timed(name, run);
}

// Changing a setting makes a device forget its plans.
Contestant planner(const char *name, const Build &build) {
    Work run = [&build] {
        ak_array v = CALL(build, ak_vector, build.device, AK_F32, nullptr, 1 << 20);
        ak_plan *plan;
        build.check(CALL(build, ak_device_set, build.device, "variants", ""));
        build.check(CALL(build, ak_plan_create, AK_SCAN, &v, &v, AK_ADD, nullptr, &plan));
        CALL(build, ak_plan_destroy, plan);
    };
    run();
    return timed(name, run);
}

} // namespace

int main(int count, char **arguments) {
    if (count < 4 || count > 6) {
        std::fputs(usage, stderr);
        return 2;
    }
    Build before(arguments[1]), after(arguments[2]);
    before.check(CALL(before, ak_device_open, arguments[3], &before.device));
    if (before.device)
        after.check(CALL(after, ak_device_adopt,
                         CALL(before, ak_device_get, before.device, "backend"),
                         CALL(before, ak_device_queue, before.device), &after.device));
    void *to, *from;
    before.check(CALL(before, ak_alloc, before.device, most_bytes, &to));
    before.check(CALL(before, ak_alloc, before.device, most_bytes, &from));
    int rounds = count > 5 ? std::max(1, std::atoi(arguments[5])) : 21;

    print_heading(arguments[3]);
    for (const Case &c : cases) {
        if (count > 4 && fnmatch(arguments[4], c.name, 0)) continue;
        auto rank = static_cast<int32_t>(c.shape.size());
        ak_array src = CALL(before, ak_dense, before.device, c.type, from, rank, c.shape.data());
        ak_array dst = CALL(before, ak_dense, before.device, c.type, to, rank - c.reduces,
                            c.shape.data() + c.reduces);
        fill(before, c, src, count_of(c));
        auto results = race({{contestant("after", after, c, dst, src)},
                             {contestant("before", before, c, dst, src)}},
                            rounds);
        print_speed(c.name, results[0], results[1], 0);
    }
    if (count > 4 && fnmatch(arguments[4], "plan", 0)) return 0;
    auto results = race({{planner("after", after)}, {planner("before", before)}}, rounds);
    print_speed("plan", results[0], results[1], 0);
}
