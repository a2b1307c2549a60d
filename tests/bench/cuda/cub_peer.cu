// CUB at its best: 32-bit offsets, and an operator of the element's own type, because the default
// one would widen 8- and 16-bit integers.
#include "cub_peer.hpp"

#include <cub/device/device_scan.cuh>
#include <cuda_fp16.h>

namespace {

struct Compose {
    template <class Word> __device__ Affine<Word> operator()(Affine<Word> a, Affine<Word> b) const {
        return {a.m * b.m, b.m * a.c + b.c};
    }
};

} // namespace

template <class T> const char *cub_scan(CubCall &call) {
    using Element = std::conditional_t<std::is_same_v<T, Half>, __half, T>;
    constexpr bool is_number = std::is_arithmetic_v<T> || std::is_same_v<T, Half>;
    std::conditional_t<is_number, cuda::std::plus<Element>, Compose> op;
    auto *src = static_cast<const Element *>(call.src);
    auto *dst = static_cast<Element *>(call.dst);
    auto stream = static_cast<cudaStream_t>(call.stream);

    // The runtime launches on its current device, whatever the stream's is.
    int device = 0;
    if (!call.scratch && cudaStreamGetDevice(stream, &device) == cudaSuccess) cudaSetDevice(device);

    cudaError_t error = cudaErrorNotSupported;
    if (!call.exclusive)
        error = cub::DeviceScan::InclusiveScan(call.scratch, call.scratch_bytes, src, dst, op,
                                               call.length, stream);
    else if constexpr (is_number && sizeof(T) >= 4)
        error = cub::DeviceScan::ExclusiveScan(call.scratch, call.scratch_bytes, src, dst, op, T{},
                                               call.length, stream);
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

template const char *cub_scan<int8_t>(CubCall &);
template const char *cub_scan<int16_t>(CubCall &);
template const char *cub_scan<int32_t>(CubCall &);
template const char *cub_scan<int64_t>(CubCall &);
template const char *cub_scan<Half>(CubCall &);
template const char *cub_scan<float>(CubCall &);
template const char *cub_scan<double>(CubCall &);
template const char *cub_scan<Affine<uint32_t>>(CubCall &);
template const char *cub_scan<Affine<uint64_t>>(CubCall &);
