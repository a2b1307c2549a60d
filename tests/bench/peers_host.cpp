// A plain loop, an OpenMP SIMD scan, oneTBB, two passes and NumPy.
#include "peers.hpp"
#include "yardstick.hpp"

#include <cstdio>
#include <numeric>
#include <tbb/blocked_range.h>
#include <tbb/parallel_scan.h>

namespace {

template <class T>
__attribute__((noinline)) T plain_loop(T *dst, const T *src, size_t count, T sum) {
    for (size_t index = 0; index < count; index++) dst[index] = sum += src[index];
    return sum;
}

template <class T>
__attribute__((noinline)) void simd_loop(T *dst, const T *src, size_t count, T start) {
    T sum = start;
#pragma omp simd reduction(inscan, + : sum)
    for (size_t index = 0; index < count; index++) {
        sum += src[index];
#pragma omp scan inclusive(sum)
        dst[index] = sum;
    }
}

template <class T> void tbb_scan(T *dst, const T *src, size_t count) {
    tbb::parallel_scan(
        tbb::blocked_range<size_t>(0, count, 1 << 13), T{},
        [=](const tbb::blocked_range<size_t> &range, T sum, bool is_final) {
            const T *from = src + range.begin();
            return is_final ? plain_loop(dst + range.begin(), from, range.size(), sum)
                            : std::reduce(from, from + range.size(), sum);
        },
        std::plus<T>());
}

template <class T> std::vector<Peer> scans_of(const ak_array &to, const ak_array &from) {
    auto *dst = static_cast<T *>(to.data);
    const auto *src = static_cast<const T *>(from.data);
    auto count = static_cast<size_t>(from.shape[0]);
    return {{"plain loop", [=] { plain_loop(dst, src, count, T{}); }},
            {"omp simd", [=] { simd_loop(dst, src, count, T{}); }},
            {"oneTBB", [=] { tbb_scan(dst, src, count); }}};
}

} // namespace

// Unsigned sums have the same bits, and may wrap.
std::vector<Peer> host_scans(const ak_array &dst, const ak_array &src) {
    switch (src.type) {
    case AK_I32: return scans_of<uint32_t>(dst, src);
    case AK_I64: return scans_of<uint64_t>(dst, src);
    case AK_F32: return scans_of<float>(dst, src);
    default: return scans_of<double>(dst, src);
    }
}

Peer two_pass_scan(const ak_array &to, const ak_array &from) {
    auto *dst = static_cast<uint32_t *>(to.data);
    const auto *src = static_cast<const uint32_t *>(from.data);
    auto length = static_cast<size_t>(from.shape[0]);
    return {"two passes", [=] {
                std::vector<uint32_t> totals(CPU_SETSIZE);
                on_every_processor([&](size_t index, size_t count) {
                    totals[index] = std::reduce(src + length * index / count,
                                                src + length * (index + 1) / count);
                });
                on_every_processor([&](size_t index, size_t count) {
                    size_t begin = length * index / count, end = length * (index + 1) / count;
                    simd_loop(dst + begin, src + begin, end - begin,
                              std::reduce(totals.data(), totals.data() + index));
                });
            }};
}

Contestant python_peer(const std::string &name, const std::string &script,
                       const std::string &arguments) {
    std::string command = "'" PYTHON "' '" SCRIPTS "/" + script + "' " + arguments;
    return {name, [command] {
                FILE *output = popen(command.c_str(), "r");
                require(output, "cannot run " + command);
                char text[64] = "";
                bool answered = std::fgets(text, sizeof text, output);
                require(pclose(output) == 0 && answered, command + " failed");
                return std::stod(text);
            }};
}

Contestant numpy_peer(const std::string &function, const std::vector<int64_t> &arguments) {
    std::string words = function;
    for (int64_t argument : arguments) words += " " + std::to_string(argument);
    return python_peer("NumPy", "numpy_peer.py", words);
}
