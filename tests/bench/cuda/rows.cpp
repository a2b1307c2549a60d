// The rows of the GPU benchmark.
#include "rows.hpp"

namespace {

std::string quoted(const std::string &text) {
    return '"' + text + '"';
}

std::string member(const std::string &key, const std::string &value) {
    return ", " + quoted(key) + ": " + value;
}

std::string array(const std::string &key, const std::string &type, const std::string &shape,
                  const std::string &strides = "") {
    return member(key, R"({"type": )" + (type[0] == '{' ? type : quoted(type)) +
                           member("shape", '[' + shape + ']') +
                           (strides.empty() ? "" : member("strides", '[' + strides + ']')) + '}');
}

std::string operation(const std::string &name, const std::string &op = quoted("add")) {
    return R"("operation": )" + quoted(name) + (op.empty() ? "" : member("op", op));
}

std::string sum(const std::string &type, const std::string &shape) {
    return operation("scan") + array("src", type, shape) + array("dst", type, shape);
}

std::string extent(int log) {
    return std::to_string(int64_t{1} << log);
}

std::string power(int log) {
    return "2^" + std::to_string(log);
}

void add_sums(std::vector<GpuRow> &rows, const std::string &type, CubFunction *cub,
              const std::string &length) {
    std::string call = sum(type, length);
    rows.push_back({"sum/" + type, call, 0.93, 1.05, cub});
    rows.back().must_repeat_bits = type == "f32";
    rows.push_back({"exclusive/" + type, call + member("exclusive", "true"), 0.84, 0.95, cub});
    rows.push_back({"in-place/" + type, call + member("in_place", "true"), 0.84, 0.95, cub});
    if (type[0] == 'f')
        rows.push_back({"may-vary/" + type, call + member("may_vary", "true"), 0.93, 1.05, cub});
}

GpuRow affine(int bytes, CubFunction *cub, const std::string &length) {
    std::string word = "uint" + std::to_string(4 * bytes) + "_t", name = "affine_" + word;
    std::string type =
        R"({"name": )" + quoted(name) +
        member("source", quoted("typedef struct { " + word + " m, c; } " + name + ";")) +
        member("size", std::to_string(bytes)) + member("alignment", std::to_string(bytes / 2)) +
        "}";
    std::string op =
        R"({"body": "T r; r.m = a.m * b.m; r.c = b.m * a.c + b.c; return r;", "exact": true})";
    return {"struct/" + std::to_string(bytes),
            operation("scan", op) + array("src", type, length) + array("dst", type, length), 0, 1.3,
            cub};
}

void add_axes(std::vector<GpuRow> &rows, int log_length) {
    for (int log_lines : {1, log_length / 4, log_length / 2, log_length * 3 / 4, log_length - 1}) {
        int log_width = log_length - log_lines;
        for (std::string axis : {"0", "1"})
            rows.push_back({"axis-" + axis + "/" + power(log_lines) + "x" + power(log_width),
                            sum("f32", extent(log_lines) + ", " + extent(log_width)) +
                                member("axes", "[" + axis + "]"),
                            0.80});
    }
}

// The source is a transposed view, and the result is dense in its own order or in the source's.
void add_transposed(std::vector<GpuRow> &rows, int log_length) {
    const int log_lines = log_length / 2;
    const std::string shape = extent(log_lines) + ", " + extent(log_length - log_lines),
                      strides = "4, " + extent(log_lines + 2);
    for (std::string axis : {"0", "1"}) {
        const std::string scan = operation("scan") + member("axes", "[" + axis + "]") +
                                 array("src", "f32", shape, strides);
        rows.push_back({"transposed/source-" + axis, scan + array("dst", "f32", shape), 0.80});
        rows.push_back(
            {"transposed/both-" + axis, scan + array("dst", "f32", shape, strides), 0.80});
    }
}

std::string listed(const std::string &key, const std::string &type, const std::string &shape,
                   int count = 1) {
    std::string one = array("", type, shape).substr(member("", "").size()), all = one;
    while (--count) all += ", " + one;
    return member(key, "[" + all + "]");
}

GpuRow recurrence(const std::string &name, const std::string &shape, const std::string &axis,
                  const std::string &type = "f32") {
    return {"recurrence/" + name,
            operation("recurrence", "") + array("src", type, shape) + array("dst", type, shape) +
                listed("extra", type, shape) + member("axes", "[" + axis + "]"),
            0.80};
}

void add_groups(std::vector<GpuRow> &rows, int log_length) {
    const std::string length = extent(log_length), count = array("carry_out", "i64", "1");
    const std::string values = array("src", "f32", length), results = array("dst", "f32", length);
    const std::string square = extent(log_length / 2) + ", " + extent(log_length - log_length / 2);
    const int64_t segments = int64_t{1} << (log_length - 4);
    rows.push_back(recurrence("one", length, "0"));
    rows.push_back(recurrence("rows", square, "1"));
    rows.push_back(recurrence("columns", square, "0"));
    // A batch of sequences with their features last, as models have them: 8 x 4096 x 1536.
    const int log_steps = (log_length - 3) / 2;
    const std::string batch =
        "8, " + extent(log_steps) + ", " + std::to_string(3 << (log_steps - 3));
    rows.push_back(recurrence("bf16-rows", square, "1", "bf16"));
    rows.push_back(recurrence("bf16-batch", batch, "1", "bf16"));
    rows.push_back({"groups/keys",
                    operation("reduce_by_key") + values + results + count +
                        array("keys", "i32", length) + array("keys_out", "i32", length),
                    0.80});
    rows.push_back({"groups/offsets",
                    operation("reduce") + values + array("dst", "f32", std::to_string(segments)) +
                        array("offsets", "i32", std::to_string(segments + 1)),
                    0.80});
    rows.push_back({"groups/filter",
                    operation("findall", "") + array("src", "bool", length) + count +
                        listed("columns", "f32", length, 3) +
                        listed("columns_out", "f32", length, 3),
                    0.80});
    rows.push_back(
        {"groups/fill",
         operation("scan", quoted("last")) + values + results + member("skip_nan", "true"), 0.80});
    rows.push_back({"groups/argmax",
                    operation("reduce", quoted("max")) + values + array("indices", "i64", "1"),
                    0.80});
    rows.push_back({"groups/any",
                    operation("reduce", quoted("or")) + array("src", "bool", length) +
                        array("dst", "bool", "1"),
                    0.80});
}

std::string sort(const std::string &type, const std::string &shape) {
    return operation("sort", quoted("ascending")) + array("src", type, shape) +
           array("dst", type, shape);
}

void add_sorts(std::vector<GpuRow> &rows, int log_length) {
    const std::string length = extent(log_length), keys = sort("u32", length);
    rows.push_back({"sort/keys", keys, 0, 0.9, cub_sort});
    rows.push_back({"sort/values",
                    keys + listed("columns", "u32", length) + listed("columns_out", "u32", length),
                    0, 0.9, cub_sort});
    rows.push_back(
        {"sort/rows", sort("f32", extent(log_length - 8) + ", 256") + member("axes", "[1]")});
}

} // namespace

std::vector<GpuRow> gpu_rows(int log_length) {
    const std::string length = extent(log_length), i32 = sum("i32", length);
    std::vector<GpuRow> rows;
    add_sums(rows, "i32", cub_scan<int32_t>, length);
    add_sums(rows, "f32", cub_scan<float>, length);
    add_sums(rows, "i64", cub_scan<int64_t>, length);
    add_sums(rows, "f64", cub_scan<double>, length);
    rows.push_back({"sum/i8", sum("i8", length), 0.85, 1.1, cub_scan<int8_t>});
    rows.push_back({"sum/i16", sum("i16", length), 0.85, 1.1, cub_scan<int16_t>});
    rows.push_back({"sum/f16", sum("f16", length), 0.85, 1.1, cub_scan<Half>});
    rows.back().cub_rounds_apart = true; // It adds in f16.
    rows.push_back({"sum/bf16", sum("bf16", length), 0.85});
    rows.push_back(affine(8, cub_scan<Affine<uint32_t>>, length));
    rows.push_back(affine(16, cub_scan<Affine<uint64_t>>, extent(log_length - 1)));
    for (int log = 10; log <= 20 && log <= log_length; log += 2)
        rows.push_back({"small/" + power(log), sum("i32", extent(log)), 0, 1, cub_scan<int32_t>});
    add_axes(rows, log_length);
    add_transposed(rows, log_length);
    rows.push_back({"segments/heads", i32 + array("heads", "u8", length), 0.80});
    rows.push_back({"segments/keys", i32 + array("keys", "i32", length), 0.80});
    rows.push_back(
        {"segments/offsets", i32 + array("offsets", "i64", extent(log_length - 10)), 0.80});
    rows.push_back({"other/unaligned", i32, 0.80, 1, cub_scan<int32_t>, true});
    rows.push_back({"other/widening",
                    operation("scan") + array("src", "i32", length) + array("dst", "i64", length),
                    0.80, 1, cub_scan<int32_t, int64_t>});
    rows.push_back({"other/map", i32 + member("map", quoted("x * x")), 0.80, 1, cub_scan_squares});
    rows.push_back({"other/reduce",
                    operation("reduce") + array("src", "f32", length) + array("dst", "f32", "1"),
                    0.80, 1, cub_sum});
    rows.push_back({"other/findall",
                    operation("findall", "") + array("src", "u8", length) +
                        array("dst", "i64", length) + array("carry_out", "i64", "1"),
                    0.80, 1, cub_findall});
    add_groups(rows, log_length - 1);
    add_sorts(rows, log_length - 2);
    return rows;
}
