// Source text on host arrays: beside the built-in scan, and beside the same call on OpenCL.
#include "bench.hpp"

#include <cstdlib>
#include <filesystem>
#include <sys/wait.h>
#include <unistd.h>

namespace {

constexpr int64_t side = 4096, length = side * side;

using Call = std::function<ak_status(const ak_array &dst, const ak_array &src)>;

// Whole numbers, so that two devices must agree to the bit.
Work prepare(Bench &bench, const Call &call, const std::vector<int64_t> &shape) {
    std::vector<int32_t> values(length);
    for (size_t index = 0; index < values.size(); index++)
        values[index] = static_cast<int32_t>(random_at(index) % 2001) - 1000;
    ak_array src = bench.upload(SRC, AK_I32, shape, values.data());
    ak_array dst = bench.upload(DST, AK_I32, shape, values.data());
    return [&bench, call, dst, src] { bench.finish(call(dst, src)); };
}

Row beside_opencl(const std::string &name, const std::vector<int64_t> &shape, const Call &call) {
    return {"text/" + name, HOST, [=](Bench &host, const std::string &row) {
                Bench opencl("opencl", nullptr, host.rounds);
                Work ours = prepare(host, call, shape), theirs = prepare(opencl, call, shape);
                ours();
                theirs();
                require(host.download<int32_t>(host.view(DST, AK_I32, shape)) ==
                            opencl.download<int32_t>(opencl.view(DST, AK_I32, shape)),
                        "the compiler and OpenCL disagree");
                auto results = race({{timed("cc", ours)}, {timed("OpenCL", theirs)}}, host.rounds);
                print_speed(row, results[0], results[1], 0.9);
            }};
}

Call mapped(const char *map, uint32_t axis_mask = 0) {
    return [=](const ak_array &dst, const ak_array &src) {
        ak_options options = ak_defaults();
        options.map = map;
        options.axis_mask = axis_mask;
        return ak_scan(&dst, &src, AK_ADD, &options);
    };
}

ak_status best_run(const ak_array &dst, const ak_array &src) {
    ak_options options = ak_defaults();
    ak_op join = AK_NONE;
    check(ak_type_define("run", "typedef struct { int sum, best; } run;", 8, 4, &options.acctype));
    check(ak_op_define("T r = {a.sum + b.sum, max(a.best + b.sum, b.best)}; return r;", nullptr,
                       AK_OP_EXACT, &join));
    options.map = "T r = {x, x}; return r;";
    options.store = "y.best";
    return ak_scan(&dst, &src, join, &options);
}

ak_status count_positive(const ak_array &dst, const ak_array &src) {
    ak_options options = ak_defaults();
    options.map = "x > 0";
    ak_array total = ak_dense(dst.device, AK_I32, dst.data, 0, nullptr);
    return ak_reduce(&total, &src, AK_ADD, &options);
}

ak_status keep_positive(const ak_array &dst, const ak_array &src) {
    int64_t found = 0;
    ak_array count = ak_scalar(AK_I64, &found);
    ak_options options = ak_defaults();
    options.map = "x > 0";
    options.store = "x";
    return ak_findall(&dst, &count, &src, &options);
}

Call clamped_sum(int axis) {
    return [axis](const ak_array &dst, const ak_array &src) {
        const int32_t zero = 0;
        ak_op step = AK_NONE;
        check(ak_step_define("y = carry = clamp(carry + x, 0, 5000);", nullptr, &step));
        ak_options options = ak_defaults();
        options.axis_mask = AK_AXIS(axis);
        options.init = ak_scalar(AK_I32, &zero);
        return ak_loop(&dst, &src, step, &options);
    };
}

void cheap_map(Bench &bench, const std::string &row) {
    Work plain = prepare(bench, mapped(nullptr), {length});
    Work squares = prepare(bench, mapped("x * x"), {length});
    auto results =
        race({{timed("map", squares)}, {timed("the built-in scan", plain)}}, bench.rounds);
    print_speed(row, results[0], results[1], 0.7);
}

// A child makes the first call, so that this process finds its kernel only on the disk.
void first_calls(Bench &, const std::string &row) {
    std::string folder = std::filesystem::temp_directory_path() / "akbench-XXXXXX";
    std::string usual = ak_device_get(nullptr, "cache");
    require(mkdtemp(folder.data()), "there is no room for a cache");
    check(ak_device_set(nullptr, "cache", folder.c_str()));
    ak_array absent = ak_vector(nullptr, AK_I32, nullptr, length);
    Work plan = [&] {
        ak_options options = ak_defaults();
        options.map = "x * 17";
        ak_plan *made = nullptr;
        check(ak_plan_create(AK_SCAN, &absent, &absent, AK_ADD, &options, &made));
        ak_plan_destroy(made);
    };
    double cold = seconds_of([&] {
        pid_t child = fork();
        if (!child) plan(), _exit(0);
        waitpid(child, nullptr, 0);
    });
    double cached = seconds_of(plan);
    print_ratio(row, "seconds to compile", cold, {1, true}, "");
    print_ratio(row, "milliseconds from the cache", 1e3 * cached, {20, true}, "");
    check(ak_device_set(nullptr, "cache", usual.c_str()));
    std::filesystem::remove_all(folder);
}

} // namespace

void add_text_rows(Rows &rows) {
    rows.push_back({"text/first-call", HOST, first_calls});
    rows.push_back({"text/cheap-map", HOST, cheap_map});
    rows.push_back(beside_opencl("map", {length}, mapped("x * x")));
    rows.push_back(beside_opencl("map/rows", {side, side}, mapped("x * x", AK_AXIS(1))));
    rows.push_back(beside_opencl("map/columns", {side, side}, mapped("x * x", AK_AXIS(0))));
    rows.push_back(beside_opencl("map/Nx4", {length / 4, 4}, mapped("x * x", AK_AXIS(0))));
    rows.push_back(beside_opencl("struct", {length}, best_run));
    rows.push_back(beside_opencl("reduce", {length}, count_positive));
    rows.push_back(beside_opencl("findall", {length}, keep_positive));
    rows.push_back(beside_opencl("loop/rows", {side, side}, clamped_sum(1)));
    rows.push_back(beside_opencl("loop/columns", {side, side}, clamped_sum(0)));
}
