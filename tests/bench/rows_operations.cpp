// Reduce, findall, and scans with operators of the user's own.
#include "peers.hpp"
#include "yardstick.hpp"

#include <algorithm>
#include <cstring>

namespace {

constexpr int64_t length = 1 << 26;

// Whole numbers around zero, whose float sums are exact.
template <class T> std::vector<T> small_numbers() {
    std::vector<T> values(length);
    for (size_t index = 0; index < values.size(); index++)
        values[index] = static_cast<T>(static_cast<int>(random_at(index) % 8) * 2 - 7);
    return values;
}

template <class T, ak_type type> void reduce(Bench &bench, const std::string &row) {
    auto values = small_numbers<T>();
    bench.buffer(DST, length * sizeof(T));
    ak_array src = bench.upload(SRC, type, {length}, values.data());
    ak_array dst = bench.view(SPARE, type, {});
    ak_options options = bench.options();
    Work run = [&] { bench.finish(ak_reduce(&dst, &src, AK_ADD, &options)); };
    run();
    T sum = 0;
    for (T value : values) sum += value;
    require(bench.download<T>(dst)[0] == sum, "akscan gave a wrong sum");

    auto results =
        race({{timed("akscan", run)}, fastest_read(bench, length * sizeof(T))}, bench.rounds);
    print_speed(row, results[0], results[1], 0.85);
}

void find_values(Bench &bench, const std::string &row) {
    auto values = small_numbers<int32_t>();
    ak_array src = bench.upload(SRC, AK_I32, {length}, values.data());
    ak_array dst = bench.view(DST, AK_I32, {length});
    values.erase(std::remove_if(values.begin(), values.end(), [](int32_t x) { return x <= 0; }),
                 values.end());

    int64_t found = 0;
    ak_array count = ak_scalar(AK_I64, &found);
    ak_options options = bench.options();
    options.map = "x > 0";
    options.store = "x";
    Peer ours{"akscan", [&] { bench.finish(ak_findall(&dst, &count, &src, &options)); }};
    std::vector<Side> sides;
    for (const Peer &peer : {ours, boost_copy_if(dst, src, &found)}) {
        bench.finish(ak_copy(&dst, &src));
        peer.run();
        auto kept = bench.download<int32_t>(dst);
        kept.resize(static_cast<size_t>(found));
        require(kept == values, peer.name + " kept the wrong elements");
        sides.push_back({timed(peer.name, peer.run)});
    }
    auto results = race(sides, bench.rounds);
    print_speed(row, results[0], results[1], 2);
}

void find_positions(Bench &bench, const std::string &row) {
    auto values = small_numbers<int32_t>();
    for (int32_t &value : values) value = std::max(value, 0);
    ak_array src = bench.upload(SRC, AK_I32, {length}, values.data());
    ak_array dst = bench.view(DST, AK_I32, {length});

    int64_t found = 0, expected = 0;
    ak_array count = ak_scalar(AK_I64, &found);
    ak_options options = bench.options();
    Work run = [&] { bench.finish(ak_findall(&dst, &count, &src, &options)); };
    std::vector<int32_t> positions(length);
    Work loop = [&] {
        size_t next = 0;
        for (size_t index = 0; index < values.size(); index++) {
            positions[next] = static_cast<int32_t>(index);
            next += values[index] != 0;
        }
        expected = static_cast<int64_t>(next);
    };
    run();
    loop();
    auto got = bench.download<int32_t>(dst);
    require(found == expected && std::equal(got.begin(), got.begin() + found, positions.begin()),
            "akscan found the wrong positions");
    auto results = race({{timed("akscan", run)}, {timed("branchless loop", loop)}}, bench.rounds);
    print_speed(row, results[0], results[1], 0);
}

struct Matrix {
    uint64_t at[4][4];
};

// Not inlined, so that the plain loop pays for the call too.
__attribute__((noinline)) void multiply(void *result, const void *a, const void *b, void *) {
    const auto *left = static_cast<const Matrix *>(a), *right = static_cast<const Matrix *>(b);
    Matrix product{};
    for (int row = 0; row < 4; row++)
        for (int inner = 0; inner < 4; inner++)
            for (int column = 0; column < 4; column++)
                product.at[row][column] += left->at[row][inner] * right->at[inner][column];
    *static_cast<Matrix *>(result) = product;
}

// Odd on the diagonal and even below it, so that no product collapses to zero.
std::vector<Matrix> invertible_matrices(size_t count) {
    std::vector<Matrix> matrices(count);
    uint64_t drawn = 0;
    for (Matrix &matrix : matrices)
        for (int row = 0; row < 4; row++)
            for (int column = 0; column < 4; column++)
                matrix.at[row][column] = random_at(drawn++) << (row > column) | (row == column);
    return matrices;
}

void callback(Bench &bench, const std::string &row, uint32_t traits, int64_t slices,
              double target) {
    constexpr int64_t count = 1 << 18;
    ak_type type = 0;
    ak_op op = 0;
    check(ak_type_define("matrix", "typedef struct { uint64_t at[4][4]; } matrix;", sizeof(Matrix),
                         alignof(Matrix), &type));
    check(ak_op_define_host(type, multiply, nullptr, traits, &op));
    std::vector<int64_t> shape = {slices, count / slices};
    ak_array src = bench.upload(SRC, type, shape, invertible_matrices(count).data());
    ak_array dst = bench.view(DST, type, shape), expected = bench.view(SPARE, type, shape);
    ak_options options = bench.options();
    options.axis_mask = AK_AXIS(1);

    Work run = [&] { bench.finish(ak_scan(&dst, &src, op, &options)); };
    Work loop = [&] {
        const auto *in = static_cast<const Matrix *>(src.data);
        auto *out = static_cast<Matrix *>(expected.data);
        for (int64_t first = 0; first < count; first += shape[1]) {
            out[first] = in[first];
            for (int64_t index = first + 1; index < first + shape[1]; index++)
                multiply(&out[index], &out[index - 1], &in[index], nullptr);
        }
    };
    run();
    loop();
    require(!std::memcmp(dst.data, expected.data, count * sizeof(Matrix)),
            "akscan gave wrong products");
    auto results = race({{timed("akscan", run)}, {timed("plain loop", loop)}}, bench.rounds);
    print_speed(row, results[0], results[1], target);
}

} // namespace

void add_operation_rows(Rows &rows) {
    rows.push_back({"reduce/i32", BOTH, reduce<int32_t, AK_I32>});
    rows.push_back({"reduce/f32", BOTH, reduce<float, AK_F32>});
    rows.push_back({"findall/values", OPENCL, find_values});
    rows.push_back({"findall/positions", BOTH, find_positions});
    rows.push_back({"callback/exact", HOST,
                    [](Bench &bench, auto &row) { callback(bench, row, AK_OP_EXACT, 1, 1); }});
    rows.push_back({"callback/inexact", HOST,
                    [](Bench &bench, auto &row) { callback(bench, row, 0, 1, 0.9); }});
    rows.push_back({"callback/inexact/64-slices", HOST,
                    [](Bench &bench, auto &row) { callback(bench, row, 0, 64, 1); }});
}
