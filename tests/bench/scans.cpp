// Data and the serial loop for every built-in type. Floats get small whole numbers, whose sums and
// products are exact in any grouping.
#include "scans.hpp"

#include "yardstick.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <type_traits>

namespace {

// A 16-bit float with so many bits of fraction; the data has no subnormals and no infinities.
template <int fraction_bits> struct Half {
    static constexpr int bias = (1 << (14 - fraction_bits)) - 1;
    uint16_t bits = 0;

    Half() = default;
    explicit Half(double unit) : bits((unit < 0 ? 0x8000 : 0) | bias << fraction_bits) {}
    explicit operator double() const {
        int exponent = (bits & 0x7fff) >> fraction_bits;
        int digits = (bits & ((1 << fraction_bits) - 1)) | 1 << fraction_bits;
        if (!exponent) return 0;
        return std::ldexp(bits & 0x8000 ? -digits : digits, exponent - bias - fraction_bits);
    }
};

template <class T> struct Traits {
    using Wide = std::conditional_t<std::is_integral_v<T>, T, double>;
    static constexpr double rounding = 0;
};
template <int fraction_bits> struct Traits<Half<fraction_bits>> {
    using Wide = double;
    static constexpr double rounding = 1.0 / (1 << fraction_bits);
};
template <class Part> struct Traits<std::complex<Part>> {
    using Wide = std::complex<double>;
    static constexpr double rounding = 0;
};

template <class Visitor> void visit(const Scan &scan, Visitor visitor) {
    switch (scan.from) {
    case AK_BOOL: return visitor(uint8_t{}, int64_t{});
    case AK_U8: return visitor(uint8_t{}, int32_t{});
    case AK_I32: return visitor(int32_t{}, int64_t{});
    case AK_F16: return visitor(Half<10>{}, float{});
    case AK_F32: return visitor(float{}, double{});
    default: break;
    }
    auto both = [&](auto value) { visitor(value, value); };
    switch (scan.type) {
    case AK_I8: return both(int8_t{});
    case AK_I16: return both(int16_t{});
    case AK_I32: return both(int32_t{});
    case AK_I64: return both(int64_t{});
    case AK_U16: return both(uint16_t{});
    case AK_U32: return both(uint32_t{});
    case AK_U64: return both(uint64_t{});
    case AK_F16: return both(Half<10>{});
    case AK_BF16: return both(Half<7>{});
    case AK_F32: return both(float{});
    case AK_F64: return both(double{});
    case AK_C64: return both(std::complex<float>{});
    case AK_C128: return both(std::complex<double>{});
    default: return both(uint8_t{});
    }
}

ak_type source_type(const Scan &scan) {
    return scan.from ? scan.from : scan.type;
}

template <class T> T element(const Scan &scan, size_t index) {
    uint64_t bits = random_at(index);
    if constexpr (std::is_floating_point_v<T>)
        if (scan.rises) return static_cast<T>(index + bits % 64);
    if constexpr (std::is_integral_v<T>)
        return static_cast<T>(source_type(scan) == AK_BOOL ? bits & 1 : bits | (scan.op == AK_MUL));
    else
        return T((bits & 1 ? 1.0F : -1.0F) * (scan.op == AK_MUL || bits & 2 ? 1.0F : 2.0F));
}

bool is_head(const Scan &scan, size_t index) {
    return scan.head_spacing && random_at(~index) % static_cast<uint64_t>(scan.head_spacing) == 0;
}

template <class Wide> Wide combine(ak_op op, Wide a, Wide b) {
    if constexpr (std::is_arithmetic_v<Wide>) {
        if (op == AK_MIN) return std::min(a, b);
        if (op == AK_MAX) return std::max(a, b);
    }
    if constexpr (std::is_integral_v<Wide>) {
        auto x = static_cast<uint64_t>(static_cast<std::make_unsigned_t<Wide>>(a));
        auto y = static_cast<uint64_t>(static_cast<std::make_unsigned_t<Wide>>(b));
        if (op == AK_ADD || op == AK_MUL) return static_cast<Wide>(op == AK_ADD ? x + y : x * y);
        return static_cast<Wide>(op == AK_AND ? x & y : op == AK_OR ? x | y : x ^ y);
    } else {
        if constexpr (std::is_floating_point_v<Wide>)
            if (op == AK_LOGADDEXP) return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
        return op == AK_ADD ? a + b : a * b;
    }
}

constexpr int factor = 3;

template <class S, class T> bool is_right(const Scan &scan, const std::vector<T> &result) {
    using Wide = typename Traits<T>::Wide;
    ak_op op = scan.type == AK_BOOL && scan.op == AK_ADD ? AK_OR : scan.op;
    double tolerance = op == AK_LOGADDEXP ? 0.05 : Traits<T>::rounding;
    size_t count = result.size(), columns = static_cast<size_t>(scan.shape.back());
    std::vector<Wide> running(scan.axis == 0 ? columns : 1);
    for (size_t step = 0, column = 0; step < count;
         step++, column = column + 1 < columns ? column + 1 : 0) {
        size_t index = scan.flags & AK_REVERSE ? count - 1 - step : step;
        auto x = static_cast<Wide>(element<S>(scan, index));
        if (scan.scaled) x = combine(AK_MUL, x, static_cast<Wide>(factor));
        bool begins = (scan.axis == 0 ? step < columns : column == 0) || is_head(scan, index);

        Wide &value = running[scan.axis == 0 ? column : 0];
        Wide before = begins ? Wide{} : value;
        value = begins ? x : combine(op, value, x);
        Wide expected = scan.flags & AK_EXCLUSIVE ? before : value;
        auto got = static_cast<Wide>(result[index]);
        if (got == expected) continue;
        if constexpr (std::is_floating_point_v<Wide>)
            if (std::abs(got - expected) <= tolerance * std::abs(expected)) continue;
        return false;
    }
    return true;
}

template <class T, class Make> std::vector<T> generate(size_t count, Make make) {
    std::vector<T> values(count);
    for (size_t index = 0; index < count; index++) values[index] = make(index);
    return values;
}

ak_options options_of(Bench &bench, const Scan &scan, size_t count) {
    ak_options options = bench.options();
    options.flags = scan.flags;
    options.axis_mask = scan.axis < 0 ? 0 : AK_AXIS(scan.axis);
    if (scan.scaled) options.scale = ak_scalar(AK_I32, &factor);
    if (!scan.head_spacing) return options;
    if (scan.cuts == Cuts::HEADS) {
        auto heads = generate<uint8_t>(count, [&](size_t index) { return is_head(scan, index); });
        options.heads = bench.upload(SPARE, AK_U8, scan.shape, heads.data());
    } else if (scan.cuts == Cuts::KEYS) {
        int32_t key = 0;
        auto keys = generate<int32_t>(count, [&](size_t at) { return key += is_head(scan, at); });
        options.keys = bench.upload(SPARE, AK_I32, scan.shape, keys.data());
    } else {
        std::vector<int64_t> offsets;
        for (size_t index = 0; index < count; index++)
            if (is_head(scan, index)) offsets.push_back(static_cast<int64_t>(index));
        options.offsets =
            bench.upload(SPARE, AK_I64, {static_cast<int64_t>(offsets.size())}, offsets.data());
    }
    return options;
}

size_t bytes_of_cuts(const Scan &scan, size_t count) {
    if (!scan.head_spacing) return 0;
    if (scan.cuts == Cuts::OFFSETS) return count / scan.head_spacing * sizeof(int64_t);
    return count * (scan.cuts == Cuts::KEYS ? sizeof(int32_t) : 1);
}

} // namespace

ReadyScan prepare_scan(Bench &bench, const Scan &scan) {
    size_t count = 1, size = ak_type_size(scan.type);
    for (int64_t extent : scan.shape) count *= static_cast<size_t>(extent);
    ak_type src_type = source_type(scan);
    int64_t offset = scan.offset * static_cast<int64_t>(size);

    ReadyScan ready{};
    ready.copy_bytes = (count * (ak_type_size(src_type) + size) + bytes_of_cuts(scan, count)) / 2;
    for (Slot slot : {SRC, DST}) bench.buffer(slot, ready.copy_bytes);
    ready.dst = bench.view(DST, scan.type, scan.shape, offset);
    visit(scan, [&](auto source, auto) {
        using S = decltype(source);
        auto values = generate<S>(count, [&](size_t index) { return element<S>(scan, index); });
        ready.src = bench.upload(SRC, src_type, scan.shape, values.data(), offset);
    });

    ak_array dst = ready.dst, src = ready.src, input = scan.in_place ? dst : src;
    bool plain =
        !bench.algorithm && !scan.flags && scan.axis < 0 && !scan.scaled && !scan.head_spacing;
    Work run = [&bench, dst, input, op = scan.op, plain, options = options_of(bench, scan, count)] {
        bench.finish(ak_scan(&dst, &input, op, plain ? nullptr : &options));
    };
    Work restore = [&bench, dst, src] { bench.finish(ak_copy(&dst, &src)); };
    ready.contestant = scan.in_place ? timed("akscan", restore, run) : timed("akscan", run);
    if (scan.in_place) restore();
    run();
    verify_scan(bench, scan, ready, "akscan");
    return ready;
}

void verify_scan(Bench &bench, const Scan &scan, const ReadyScan &ready, const std::string &who) {
    visit(scan, [&](auto source, auto result) {
        using T = decltype(result);
        require(is_right<decltype(source), T>(scan, bench.download<T>(ready.dst)),
                who + " gave a wrong result");
    });
}

Row scan_row(const std::string &name, const Scan &scan, double on_host, double on_opencl) {
    return {name, BOTH, [=](Bench &bench, const std::string &row) {
                ReadyScan ready = prepare_scan(bench, scan);
                auto results =
                    race({{ready.contestant}, fastest_copy(bench, ready.copy_bytes)}, bench.rounds);
                print_speed(row, results[0], results[1], bench.on_host() ? on_host : on_opencl);
            }};
}
