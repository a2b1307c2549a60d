// Recurrences, groups, filters, missing values and tests, on data like users'.
#include "peers.hpp"
#include "yardstick.hpp"

#include <cmath>

namespace {

constexpr int64_t length = 1 << 24;

double uniform(uint64_t index) {
    return static_cast<double>(random_at(index) >> 11) * 0x1p-53;
}

template <class T, class Make> std::vector<T> generate(Make make) {
    std::vector<T> values(length);
    for (size_t index = 0; index < values.size(); index++)
        values[index] = static_cast<T>(make(index));
    return values;
}

// Beside an elementwise sum on every processor, which moves the same bytes.
Row recurrence(const std::string &name, const std::vector<int64_t> &shape, int axis, double least,
               double most) {
    return {"recurrence/" + name, BOTH, [=](Bench &bench, const std::string &row) {
                auto factors = generate<float>(
                    [=](size_t at) { return least + (most - least) * uniform(~at); });
                auto terms = generate<float>([](size_t at) { return 2 * uniform(at) - 1; });
                ak_array b = bench.upload(SRC, AK_F32, shape, terms.data());
                ak_array a = bench.upload(SPARE, AK_F32, shape, factors.data()),
                         dst = bench.view(DST, AK_F32, shape);
                ak_options options = bench.options();
                options.axis_mask = AK_AXIS(axis);
                Work run = [&] { bench.finish(ak_recurrence(&dst, &a, &b, &options)); };
                run();
                auto got = bench.download<float>(dst);
                auto step = static_cast<size_t>(b.strides[axis] / 4),
                     extent = static_cast<size_t>(shape[axis]);
                for (size_t at = 0; at < got.size(); at++) {
                    float before = at / step % extent ? got[at - step] : 0;
                    if (std::abs(factors[at] * before + terms[at] - got[at]) > 1e-3F)
                        require(false, "a wrong recurrence");
                }

                Bench host("host", nullptr, 1);
                const auto *x =
                    static_cast<float *>(host.upload(SRC, AK_F32, shape, terms.data()).data);
                const auto *y =
                    static_cast<float *>(host.upload(SPARE, AK_F32, shape, factors.data()).data);
                auto *sums = static_cast<float *>(host.buffer(DST, length * sizeof(float)));
                Work add = [=] {
                    on_every_processor([=](size_t index, size_t count) {
                        for (size_t at = length * index / count; at < length * (index + 1) / count;
                             at++)
                            sums[at] = x[at] + y[at];
                    });
                };
                auto results = race({{timed("akscan", run)}, {timed("a + b", add)}}, bench.rounds);
                print_speed(row, results[0], results[1], 0.8);
            }};
}

// By keys, or by the offsets of the same runs.
Row group_sums(const std::string &kind, int64_t run, double target) {
    return {"groups/" + kind + "/" + std::to_string(run), BOTH,
            [=](Bench &bench, const std::string &row) {
                std::vector<int64_t> offsets;
                std::vector<double> expected;
                auto values = generate<double>(uniform);
                auto keys = generate<int64_t>([&](size_t at) {
                    if (!at || uniform(~at) * static_cast<double>(run) < 1) {
                        offsets.push_back(static_cast<int64_t>(at));
                        expected.push_back(0);
                    }
                    expected.back() += values[at];
                    return 7 * expected.size();
                });
                offsets.push_back(length);
                auto runs = static_cast<int64_t>(expected.size());
                int64_t found = runs;
                bench.buffer(DST, 2 * length * sizeof(double));
                ak_options options = bench.options();
                ak_array src = bench.upload(SRC, AK_F64, {length}, values.data()),
                         count = ak_scalar(AK_I64, &found);
                ak_array distinct = bench.view(DST, AK_I64, {runs}, 8 * runs),
                         dst = bench.view(DST, AK_F64, {runs});
                if (kind == "keys") {
                    options.keys = bench.upload(SPARE, AK_I64, {length}, keys.data());
                    options.keys_out = distinct;
                } else {
                    options.offsets = bench.upload(SPARE, AK_I64, {runs + 1}, offsets.data());
                }
                Work work = [&] {
                    bench.finish(options.keys.type
                                     ? ak_reduce_by_key(&dst, &count, &src, AK_ADD, &options)
                                     : ak_reduce(&dst, &src, AK_ADD, &options));
                };
                work();
                auto got = bench.download<double>(dst);
                require(found == runs && std::equal(got.begin(), got.end(), expected.begin(),
                                                    [](double a, double b) {
                                                        return std::abs(a - b) <= 1e-9 * b;
                                                    }),
                        "akscan gave wrong sums");
                Side peer = {numpy_peer("sums_by_key", {length, run})};
                if (!options.keys.type) peer = fastest_read(bench, length * sizeof(double));
                auto results = race({{timed("akscan", work)}, peer}, bench.rounds);
                print_speed(row, results[0], results[1], target);
            }};
}

void filter(Bench &bench, const std::string &row) {
    auto mask = generate<uint8_t>([](size_t at) { return uniform(at) < 0.5; });
    auto numbers = generate<int64_t>(random_at);
    ak_array src = bench.upload(SPARE, AK_BOOL, {length}, mask.data()), columns[3], kept[3];
    const ak_type types[] = {AK_I64, AK_F64, AK_F32};
    for (int k = 2; k >= 0; k--) {
        columns[k] = bench.upload(SRC, types[k], {length}, numbers.data(), 8 * length * k);
        kept[k] = bench.view(DST, types[k], {length}, 8 * length * k);
    }
    int64_t found = 0;
    ak_array count = ak_scalar(AK_I64, &found);
    ak_options options = bench.options();
    options.columns = columns;
    options.columns_out = kept;
    options.column_count = 3;
    Work run = [&] { bench.finish(ak_findall(nullptr, &count, &src, &options)); };
    run();
    auto got = bench.download<int64_t>(kept[1]);
    size_t rank = 0;
    for (size_t at = 0; at < mask.size(); at++)
        if (mask[at] && got[rank++] != numbers[at])
            require(false, "akscan kept the wrong elements");
    auto results = race({{timed("akscan", run)}, {numpy_peer("select", {length})}}, bench.rounds);
    print_speed(row, results[0], results[1], 4);
}

void any(Bench &bench, const std::string &row) {
    constexpr int64_t many = 1 << 28;
    std::vector<uint8_t> flags(many);
    ak_array none = bench.upload(SRC, AK_BOOL, {many}, flags.data());
    flags[1000] = 1;
    ak_array early = bench.upload(DST, AK_BOOL, {many}, flags.data());
    ak_options options = bench.options();
    auto ask = [&](const ak_array &src, uint8_t expected) {
        return [&bench, &options, src, expected] {
            uint8_t answer = 2;
            ak_array dst = ak_scalar(AK_BOOL, &answer);
            bench.finish(ak_reduce(&dst, &src, AK_OR, &options));
            if (answer != expected) require(false, "akscan gave a wrong answer");
        };
    };
    auto results =
        race({{timed("early", ask(early, 1))}, {timed("all false", ask(none, 0))}}, bench.rounds);
    print_speed(row, results[0], results[1], 50);
}

// A tenth of the values are missing.
Row with_gaps(const std::string &name, ak_op op, bool has_indices) {
    return {
        "missing/" + name, BOTH, [=](Bench &bench, const std::string &row) {
            auto values =
                generate<float>([](size_t at) { return uniform(~at) < 0.1 ? NAN : uniform(at); });
            for (Slot slot : {SRC, DST}) bench.buffer(slot, 2 * length * sizeof(float));
            ak_array src = bench.upload(SRC, AK_F32, {length}, values.data()),
                     dst = bench.view(DST, AK_F32, {length});
            ak_options options = bench.options();
            options.flags = AK_SKIP_NAN;
            if (has_indices) options.indices = bench.view(SPARE, AK_I32, {length});
            Work run = [&] { bench.finish(ak_scan(&dst, &src, op, &options)); };
            run();
            double expected = 0;
            for (float x : values)
                if (x == x)
                    expected = op == AK_ADD   ? expected + x
                               : op == AK_MAX ? std::fmax(expected, x)
                                              : x;
            require(std::abs(bench.download<float>(dst).back() - expected) <= 1e-4 * expected,
                    "a wrong result");
            size_t bytes = length * sizeof(float) * (has_indices ? 3 : 2) / 2;
            auto results = race({{timed("akscan", run)}, fastest_copy(bench, bytes)}, bench.rounds);
            print_speed(row, results[0], results[1], has_indices ? 0 : 0.6);
        }};
}

} // namespace

void add_group_rows(Rows &rows) {
    rows.push_back(recurrence("8x4096x512", {8, 4096, 512}, 1, 0.8, 1));
    rows.push_back(recurrence("rows", {4096, 4096}, 1, 0.8, 1));
    rows.push_back(recurrence("one", {length}, 0, 0.8, 1));
    rows.push_back(recurrence("one/slow-decay", {length}, 0, 0.9999, 0.9999));
    rows.push_back(recurrence("one/fast-decay", {length}, 0, 0, 0.01));
    for (const char *kind : {"keys", "offsets"})
        for (int64_t run : {2, 16, 1 << 22})
            rows.push_back(group_sums(kind, run, *kind == 'k' && run == 16 ? 3 : 0));
    rows.push_back({"filter", BOTH, filter});
    rows.push_back({"any", BOTH, any});
    rows.push_back(with_gaps("sum", AK_ADD, false));
    rows.push_back(with_gaps("max", AK_MAX, false));
    rows.push_back(with_gaps("fill", AK_LAST, false));
    rows.push_back(with_gaps("max/indices", AK_MAX, true));
}
