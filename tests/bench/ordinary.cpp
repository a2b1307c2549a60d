// akbench_ordinary: calls on the host whose shapes are drawn from a seed, each beside its limit. A
// fixed list of shapes soon holds only those that somebody has already made fast.
#include "bench.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fnmatch.h>
#include <getopt.h>
#include <numeric>
#include <random>

namespace {

const char usage[] = R"(usage: akbench_ordinary [OPTION...] [PATTERN]

Times calls of about 32 MiB beside a plain integer scan, or reduction, of as many bytes.

  --seed N          of the shapes (default: 1)
  --draws N         of each kind of call (default: 2)
  --rounds N        samples of each contestant (default: 7)
  --algorithm TEXT  "NAME key=value ..." in place of Auto
  --tuned           hold each call to the target for a tuned one
)";

constexpr int64_t array_bytes = int64_t{32} << 20;

enum class Operation { scan, reduce, recurrence, map_scan, map_reduce, loop };
enum class Layout { rows, columns, middle, fortran, segments };

// An array of outer x length x inner, whose slices run along the middle.
struct Call {
    std::string name;
    Operation operation;
    Layout layout;
    bool is_double, is_whole;
    int64_t outer, length, inner, width;

    bool reduces() const {
        return operation == Operation::reduce || operation == Operation::map_reduce;
    }
    int64_t count() const {
        return outer * length * inner;
    }
};

Call draw(std::mt19937_64 &dice, const char *kind, Operation operation, Layout layout) {
    static const char *const layouts[] = {"rows", "columns", "middle", "fortran", "segments"};
    Call c{"", operation, layout, dice() % 2 == 0, false, 1, 1, 1, 0};
    c.width = std::llround(2 * std::pow(750, static_cast<double>(dice() % 1000) / 999));
    auto narrow = static_cast<int64_t>(2 + dice() % 4), way = static_cast<int64_t>(dice() % 3);
    int64_t many = array_bytes / (c.is_double ? 8 : 4) / c.width;
    std::string shape = std::to_string(many) + "x" + std::to_string(c.width);
    if (layout == Layout::middle) {
        c.outer = many / narrow, c.length = c.width, c.inner = narrow;
        shape = "Nx" + std::to_string(c.width) + "x" + std::to_string(narrow);
    } else if (layout == Layout::segments) {
        c.length = many * c.width;
    } else if (layout == Layout::columns || (layout == Layout::fortran && way == 0)) {
        c.length = many, c.inner = c.width;
    } else {
        c.outer = many, c.length = c.width;
        c.is_whole = layout == Layout::fortran && way == 2;
    }
    if (layout == Layout::fortran) shape += c.is_whole ? "/whole" : way ? "/axis1" : "/axis0";
    c.name = std::string(kind) + "/" + layouts[static_cast<int>(layout)] +
             (c.is_double ? "/f64/" : "/f32/") + shape;
    return c;
}

std::vector<Call> draw_all(uint64_t seed, int draws) {
    std::mt19937_64 dice(seed);
    std::vector<Call> calls;
    for (int round = 0; round < draws; round++) {
        for (Layout layout :
             {Layout::rows, Layout::columns, Layout::middle, Layout::fortran, Layout::segments}) {
            calls.push_back(draw(dice, "scan", Operation::scan, layout));
            calls.push_back(draw(dice, "reduce", Operation::reduce, layout));
            calls.push_back(draw(dice, "recurrence", Operation::recurrence, layout));
        }
        for (Layout layout : {Layout::rows, Layout::columns}) {
            bool reduces = dice() % 2;
            calls.push_back(draw(dice, reduces ? "map/reduce" : "map/scan",
                                 reduces ? Operation::map_reduce : Operation::map_scan, layout));
            calls.push_back(draw(dice, "loop", Operation::loop, layout));
        }
    }
    return calls;
}

void to_fortran_order(ak_array &array) {
    auto stride = static_cast<int64_t>(ak_type_size(array.type));
    for (int axis = 0; axis < array.rank; stride *= array.shape[axis++])
        array.strides[axis] = stride;
}

int64_t index_in(const ak_array &array, int64_t n, int64_t k, int64_t j) {
    return (n * array.strides[0] + k * array.strides[1] + j * array.strides[2]) /
           static_cast<int64_t>(ak_type_size(array.type));
}

// The arrays of one call. Terms and then factors lie in SRC. As in NumPy, the results along an axis
// have their source's order, and those of a whole array are row-major.
template <class Real> struct Arrays {
    const Call &c;
    Real *terms, *factors, *results;
    ak_array src, extra, dst;
    ak_options options;
    std::vector<int64_t> offsets{0};
    Real zero = 0;
    ak_op step = 0;

    Arrays(Bench &bench, const Call &call) : c(call), options(bench.options()) {
        ak_type type = c.is_double ? AK_F64 : AK_F32;
        std::vector<int64_t> shape{c.outer, c.length, c.inner};
        src = bench.view(SRC, type, shape);
        if (c.layout == Layout::fortran) to_fortran_order(src);
        extra = src;
        extra.offset = array_bytes + 4096 + 256;
        terms = static_cast<Real *>(src.data);
        factors = terms + extra.offset / sizeof(Real);
        for (int64_t k = 0; k < c.count(); k++) {
            uint64_t bits = random_at(static_cast<uint64_t>(k));
            terms[k] = static_cast<Real>(bits & 0xffffff) / 0x800000 - 1;
            factors[k] = static_cast<Real>(bits >> 40) / 0x1000000;
        }

        options.axis_mask = c.is_whole ? 0 : AK_AXIS(1);
        while (c.layout == Layout::segments && offsets.back() < c.length) {
            auto length = static_cast<int64_t>(random_at(offsets.size()) % (2 * c.width - 1)) + 1;
            offsets.push_back(std::min(offsets.back() + length, c.length));
        }
        auto segments = static_cast<int64_t>(offsets.size()) - 1;
        if (segments) options.offsets = ak_vector(nullptr, AK_I64, offsets.data(), segments + 1);
        if (c.reduces()) shape[1] = std::max<int64_t>(segments, 1);
        if (c.reduces() && c.is_whole) shape[0] = 1;
        dst = bench.view(DST, type, shape);
        if (c.layout == Layout::fortran && !c.is_whole) to_fortran_order(dst);
        results = static_cast<Real *>(dst.data);
        if (c.operation == Operation::map_scan || c.operation == Operation::map_reduce)
            options.map = "exp(x)";
        if (c.operation != Operation::loop) return;
        options.init = ak_scalar(type, &zero);
        check(ak_step_define("carry = fmax(carry * (T)0.5 + x, (T)0); y = carry;", nullptr, &step));
    }

    void run() const {
        check(c.operation == Operation::recurrence ? ak_recurrence(&dst, &extra, &src, &options)
              : c.operation == Operation::loop     ? ak_loop(&dst, &src, step, &options)
              : c.reduces()                        ? ak_reduce(&dst, &src, AK_ADD, &options)
                                                   : ak_scan(&dst, &src, AK_ADD, &options));
    }

    int64_t bytes_moved() const {
        int64_t stored = dst.shape[0] * dst.shape[1] * dst.shape[2];
        int64_t read = c.count() * (c.operation == Operation::recurrence ? 2 : 1);
        return (read + stored) * static_cast<int64_t>(sizeof(Real)) +
               8 * static_cast<int64_t>(offsets.size());
    }

    // Goes through memory in row-major order, with a state for each of the inner slices.
    void verify() const {
        struct State {
            double value, scale;
        };
        std::vector<State> states(static_cast<size_t>(c.inner));
        int64_t segment = 1;
        for (int64_t n = 0; n < c.outer; n++)
            for (int64_t k = 0; k < c.length; k++) {
                bool ends = c.layout == Layout::segments
                                ? k + 1 == offsets[static_cast<size_t>(segment)]
                                : k + 1 == c.length && (!c.is_whole || n + 1 == c.outer);
                for (int64_t j = 0; j < c.inner; j++) {
                    int64_t at = index_in(src, n, k, j);
                    State &s = states[static_cast<size_t>(j)];
                    double x = options.map ? std::exp(terms[at]) : terms[at];
                    double a = c.operation == Operation::recurrence ? factors[at] : step ? 0.5 : 1;
                    s = {a * s.value + x, a * s.scale + std::fabs(x)};
                    if (step) s.value = std::fmax(s.value, 0);
                    int64_t to = c.reduces() ? index_in(dst, c.is_whole ? 0 : n, segment - 1, j)
                                             : index_in(dst, n, k, j);
                    if ((ends || !c.reduces()) &&
                        !(std::fabs(results[to] - s.value) <= 1e-5 * s.scale))
                        require(false, "result " + std::to_string(to) + " is wrong");
                    if (ends) s = {};
                }
                segment += ends && c.layout == Layout::segments;
            }
    }
};

// Gives the call's speed as a share of its limit.
template <class Real> double measure(Bench &bench, const Call &c, double target) {
    Arrays<Real> arrays(bench, c);
    arrays.run();
    arrays.verify();
    int64_t length = arrays.bytes_moved() / (c.reduces() ? 4 : 8);
    ak_array src = bench.view(SRC, AK_I32, {length});
    ak_array dst = bench.view(DST, AK_I32, {c.reduces() ? 1 : length});
    Work limit = [&] { check((c.reduces() ? ak_reduce : ak_scan)(&dst, &src, AK_ADD, nullptr)); };
    auto results = race({{timed("akscan", [&] { arrays.run(); })},
                         {timed(c.reduces() ? "plain reduction" : "plain scan", limit)}},
                        bench.rounds);
    print_speed(c.name, results[0], results[1], target);
    return results[1].seconds / results[0].seconds;
}

} // namespace

int main(int count, char **arguments) {
    const option options[] = {
        {"seed", required_argument, nullptr, 's'},   {"draws", required_argument, nullptr, 'd'},
        {"rounds", required_argument, nullptr, 'r'}, {"algorithm", required_argument, nullptr, 'a'},
        {"tuned", no_argument, nullptr, 't'},        {}};
    int seed = 1, draws = 2, rounds = 7;
    const char *algorithm = nullptr;
    bool is_tuned = false;
    for (int key; (key = getopt_long(count, arguments, "", options, nullptr)) != -1;) {
        switch (key) {
        case 's': seed = std::atoi(optarg); break;
        case 'd': draws = std::atoi(optarg); break;
        case 'r': rounds = std::max(1, std::atoi(optarg)); break;
        case 'a': algorithm = optarg; break;
        case 't': is_tuned = true; break;
        default: std::fputs(usage, stderr); return 2;
        }
    }
    Bench bench("host", algorithm, rounds);
    for (Slot slot : {SRC, DST})
        std::fill_n(static_cast<char *>(bench.buffer(slot, 3 * array_bytes)), 3 * array_bytes, 0);
    print_heading("host, seed " + std::to_string(seed));
    std::vector<double> shares;
    bool all_right = true;
    for (const Call &c : draw_all(static_cast<uint64_t>(seed), draws)) {
        if (optind < count && fnmatch(arguments[optind], c.name.c_str(), FNM_LEADING_DIR)) continue;
        try {
            shares.push_back(
                (c.is_double ? measure<double> : measure<float>)(bench, c, is_tuned ? 0.6 : 0.4));
        } catch (const std::exception &failure) {
            std::printf("%-32s FAILED: %s\n", c.name.c_str(), failure.what());
            all_right = false;
        }
    }
    if (shares.empty()) return 1;
    std::sort(shares.begin(), shares.end());
    print_ratio("worst", "of its limit", shares.front(), {is_tuned ? 0.6 : 0.4}, "");
    print_ratio("median", "of its limit", shares[shares.size() / 2], {0.7}, "");
    return !all_right;
}
