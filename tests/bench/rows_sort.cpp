// Sorts, beside NumPy, PyTorch, Polars and Boost.Compute on the very same keys.
#include "peers.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>
#include <unistd.h>

namespace {

constexpr int64_t many = 1 << 24;

double uniform(uint64_t index) {
    return static_cast<double>((random_at(index) >> 11) + 1) * 0x1p-53;
}

double normal(uint64_t index) {
    return std::sqrt(-2 * std::log(uniform(index))) * std::cos(2 * M_PI * uniform(~index));
}

template <class T> struct Keys {
    ak_type type;
    const char *dtype;
    std::function<T(uint64_t index)> at;
    int64_t length = many, slices = 1;

    std::vector<T> generate() const {
        std::vector<T> keys(static_cast<size_t>(slices * length));
        for (size_t index = 0; index < keys.size(); index++) keys[index] = at(index);
        return keys;
    }

    Keys shaped(int64_t slice_count, int64_t slice_length) const {
        return {type, dtype, at, slice_length, slice_count};
    }
};

// A function of sort_peer.py, which reads the keys from an open file that it inherits.
template <class T>
Contestant peer(const std::string &name, const std::string &function, const Keys<T> &kind,
                const std::vector<T> &keys) {
    std::shared_ptr<FILE> file(std::tmpfile(),
                               [](FILE *opened) { return opened && fclose(opened); });
    require(file && std::fwrite(keys.data(), sizeof(T), keys.size(), file.get()) == keys.size() &&
                !std::fflush(file.get()),
            "cannot write the keys to a temporary file");
    Contestant script =
        python_peer(name, "sort_peer.py",
                    function + " /proc/self/fd/" + std::to_string(fileno(file.get())) + " " +
                        kind.dtype + " " + std::to_string(kind.length));
    return {name, [file, script] { return script.sample(); }};
}

// Each slice rises, and has the keys that it had: a sum of their hashes is the same.
template <class T>
void require_sorted(const std::vector<T> &got, const std::vector<T> &keys, int64_t length) {
    auto hash = [](T key) { return random_at(std::hash<T>()(key)); };
    uint64_t balance = 0;
    for (size_t at = 0; at < got.size(); at++) {
        bool begins = at % static_cast<size_t>(length) == 0;
        if (begins ? balance != 0 : got[at] < got[at - 1]) require(false, "a wrong order");
        balance += hash(got[at]) - hash(keys[at]);
    }
    require(!balance, "the sorted keys are not those that were given");
}

template <class T, class Position>
void require_stable(const std::vector<T> &got, const std::vector<Position> &positions,
                    const std::vector<T> &keys) {
    require_sorted(got, keys, static_cast<int64_t>(keys.size()));
    for (size_t at = 0; at < got.size(); at++)
        if (keys.at(static_cast<size_t>(positions[at])) != got[at] ||
            (at && got[at] == got[at - 1] && positions[at] <= positions[at - 1]))
            require(false, "wrong positions");
}

// In place, as NumPy's method is. The keys come back from `src` before each run, off the clock.
template <class T>
Contestant in_place(Bench &bench, const std::string &name, Slot slot, const Keys<T> &kind,
                    const std::vector<T> &keys) {
    ak_array src = bench.upload(slot, kind.type, {kind.slices, kind.length}, keys.data());
    ak_array dst = bench.view(DST, kind.type, {kind.slices, kind.length});
    ak_options options = bench.options();
    options.axis_mask = AK_AXIS(1);
    Contestant once = timed(
        name, [=, &bench] { bench.finish(ak_copy(&dst, &src)); },
        [=, &bench] { bench.finish(ak_sort(&dst, &dst, AK_ASCENDING, &options)); });
    once.sample();
    require_sorted(bench.download<T>(dst), keys, kind.length);
    size_t repeats = std::clamp<size_t>((1 << 22) / keys.size(), 1, 50);
    return {name, [=] {
                std::vector<double> times(repeats);
                std::generate(times.begin(), times.end(), once.sample);
                std::sort(times.begin(), times.end());
                return times[repeats / 2];
            }};
}

template <class T> Row beside_numpy(const std::string &name, const Keys<T> &kind, double target) {
    return {"sort/" + name, HOST, [=](Bench &bench, const std::string &row) {
                auto keys = kind.generate();
                auto results = race({{in_place(bench, "akscan", SRC, kind, keys)},
                                     {peer("NumPy", "numpy_sort", kind, keys)}},
                                    bench.rounds);
                print_speed(row, results[0], results[1], target);
            }};
}

// Sorted keys and 64-bit indices, as PyTorch gives. Polars gives 32-bit indices only.
template <class T> Row with_indices(const std::string &name, const Keys<T> &kind, double target) {
    return {"sort/indices/" + name, HOST, [=](Bench &bench, const std::string &row) {
                auto keys = kind.generate();
                ak_array src = bench.upload(SRC, kind.type, {kind.length}, keys.data()),
                         dst = bench.view(DST, kind.type, {kind.length});
                ak_options options = bench.options();
                options.indices = bench.view(SPARE, AK_I64, {kind.length});
                Work run = [&] { bench.finish(ak_sort(&dst, &src, AK_ASCENDING, &options)); };
                run();
                require_stable(bench.download<T>(dst), bench.download<int64_t>(options.indices),
                               keys);
                auto results = race({{timed("akscan", run)},
                                     {peer("PyTorch", "torch_indices", kind, keys)},
                                     {peer("Polars", "polars_indices", kind, keys)}},
                                    bench.rounds);
                print_speed(row, results[0], results[1], target);
                print_speed(row, results[0], results[2], target);
            }};
}

template <class T>
Row pattern(const std::string &name, const Keys<T> &random, decltype(Keys<T>::at) at) {
    return {"sort/patterns/" + name, BOTH, [=](Bench &bench, const std::string &row) {
                Keys<T> kind = random;
                kind.at = at;
                auto results = race({{in_place(bench, name, SRC, kind, kind.generate())},
                                     {in_place(bench, "random", SPARE, random, random.generate())}},
                                    bench.rounds);
                print_ratio(row, "time / random keys", results[0].seconds / results[1].seconds,
                            {bench.on_host() ? 1.5 : 0, true},
                            spell_seconds(results[0].seconds) + " against " +
                                spell_seconds(results[1].seconds));
            }};
}

// Both sort in place. The values are the positions, and lie after the keys.
Row beside_boost(const std::string &name, const Keys<uint32_t> &kind, bool has_values) {
    return {"sort/boost/" + name, OPENCL, [=](Bench &bench, const std::string &row) {
                auto keys = kind.generate(), both = keys;
                for (uint32_t at = 0; at < kind.length; at++) both.push_back(at);
                ak_array given = bench.upload(SRC, AK_U32, {2 * kind.length}, both.data()),
                         work = bench.view(DST, AK_U32, {2 * kind.length}),
                         dst = bench.view(DST, AK_U32, {kind.length}),
                         values = bench.view(DST, AK_U32, {kind.length}, 4 * kind.length);
                ak_options options = bench.options();
                if (has_values) {
                    options.columns = options.columns_out = &values;
                    options.column_count = 1;
                }
                Work restore = [&] { bench.finish(ak_copy(&work, &given)); };
                Contestant ours = timed("akscan", restore, [&] {
                    bench.finish(ak_sort(&dst, &dst, AK_ASCENDING, &options));
                });
                ours.sample();
                auto got = bench.download<uint32_t>(dst);
                if (has_values)
                    require_stable(got, bench.download<uint32_t>(values), keys);
                else
                    require_sorted(got, keys, kind.length);

                Peer boost = boost_sort(dst, has_values ? &values : nullptr);
                Contestant theirs = timed(boost.name, restore, boost.run);
                theirs.sample();
                auto results = race({{ours}, {theirs}}, bench.rounds);
                print_speed(row, results[0], results[1], 2);
            }};
}

template <class T> void add_patterns(Rows &rows, const std::string &type, const Keys<T> &random) {
    auto add = [&](const std::string &name, auto at) {
        rows.push_back(pattern(type + "/" + name, random,
                               [at](uint64_t index) { return static_cast<T>(at(index)); }));
    };
    add("sorted", [](uint64_t at) { return at; });
    add("reversed", [](uint64_t at) { return many - at; });
    add("equal", [](uint64_t) { return 7; });
    add("five-values", [](uint64_t at) { return random_at(at) % 5 * 1000003; });
    add("organ-pipe", [](uint64_t at) { return std::min(at, many - at); });
    add("zipf", [](uint64_t at) { return std::floor(std::exp(20 * uniform(at))); });
    // Frequent keys that are scattered over the whole range, as hashed words are.
    add("zipf-hashed", [](uint64_t at) {
        return random_at(static_cast<uint64_t>(std::exp(20 * uniform(at)))) >> 33;
    });
    add("lognormal", [](uint64_t at) { return std::min(2e9, 1000 * std::exp(2 * normal(at))); });
}

} // namespace

void add_sort_rows(Rows &rows) {
    const Keys<int16_t> i16{AK_I16, "i2", random_at};
    const Keys<int32_t> i32{AK_I32, "i4", random_at};
    const Keys<int64_t> i64{AK_I64, "i8", random_at};
    const Keys<uint32_t> u32{AK_U32, "u4", random_at};
    const Keys<float> f32{AK_F32, "f4", normal};
    const Keys<double> f64{AK_F64, "f8", normal};
    rows.push_back(beside_numpy("keys/i32", i32, 1.2));
    rows.push_back(beside_numpy("keys/f32", f32, 1.2));
    rows.push_back(beside_numpy("keys/i64", i64, 1.2));
    rows.push_back(beside_numpy("keys/f64", f64, 0));
    rows.push_back(beside_numpy("keys/i16", i16, 0));
    for (int64_t length : {4, 16, 256, 4096, 1 << 17}) {
        std::string name = "rows/" + std::to_string(length);
        rows.push_back(
            beside_numpy(name + "/f32", f32.shaped(many / length, length), length == 256));
        rows.push_back(beside_numpy(name + "/f64", f64.shaped(many / length, length), 0));
    }
    for (int bits : {10, 14, 16, 18, 20})
        rows.push_back(
            beside_numpy("sizes/2^" + std::to_string(bits), f32.shaped(1, 1 << bits), 0));
    rows.push_back(with_indices("i32", i32, 4));
    rows.push_back(with_indices("f32", f32, 4));
    rows.push_back(with_indices("i64", i64, 4));
    add_patterns(rows, "i32", i32);
    add_patterns(rows, "f64", f64);
    rows.push_back(beside_boost("alone", u32, false));
    rows.push_back(beside_boost("values", u32, true));
}
