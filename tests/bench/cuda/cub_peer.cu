// CUB at its best: 32-bit offsets, and an operator of the element's own type, because the default
// one would widen 8- and 16-bit integers. counts.py builds one function at a time, with -DONLY=...
#include "cub_peer.hpp"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cuda_fp16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace {

struct Compose {
    template <class Word> __device__ Affine<Word> operator()(Affine<Word> a, Affine<Word> b) const {
        return {a.m * b.m, b.m * a.c + b.c};
    }
};

struct Square {
    __device__ int32_t operator()(int32_t x) const {
        return x * x;
    }
};

// The runtime launches on its current device, whatever the stream's is.
cudaStream_t stream_of(const CubCall &call) {
    auto stream = static_cast<cudaStream_t>(call.stream);
    int device = 0;
    if (!call.scratch && cudaStreamGetDevice(stream, &device) == cudaSuccess) cudaSetDevice(device);
    return stream;
}

const char *reason(cudaError_t error) {
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

template <class T> using Native = std::conditional_t<std::is_same_v<T, Half>, __half, T>;

template <class T, class Result> const char *inclusive(CubCall &call) {
    constexpr bool is_number = std::is_arithmetic_v<T> || std::is_same_v<T, Half>;
    std::conditional_t<is_number, cuda::std::plus<Native<Result>>, Compose> op;
    return reason(cub::DeviceScan::InclusiveScan(
        call.scratch, call.scratch_bytes, static_cast<const Native<T> *>(call.src),
        static_cast<Native<Result> *>(call.dst), op, call.length, stream_of(call)));
}

template <class T> const char *squares(CubCall &call) {
    return reason(cub::DeviceScan::InclusiveSum(
        call.scratch, call.scratch_bytes,
        thrust::make_transform_iterator(static_cast<const T *>(call.src), Square{}),
        static_cast<T *>(call.dst), call.length, stream_of(call)));
}

template <class T> const char *sum(CubCall &call) {
    return reason(cub::DeviceReduce::Sum(call.scratch, call.scratch_bytes,
                                         static_cast<const T *>(call.src),
                                         static_cast<T *>(call.dst), call.length, stream_of(call)));
}

template <class T> const char *findall(CubCall &call) {
    return reason(cub::DeviceSelect::Flagged(
        call.scratch, call.scratch_bytes, thrust::counting_iterator<int64_t>(0),
        static_cast<const T *>(call.src), static_cast<int64_t *>(call.dst),
        static_cast<int64_t *>(call.count), call.length, stream_of(call)));
}

template <class T> const char *sort_keys(CubCall &call) {
    return reason(cub::DeviceRadixSort::SortKeys(
        call.scratch, call.scratch_bytes, static_cast<const T *>(call.src),
        static_cast<T *>(call.dst), call.length, 0, 8 * sizeof(T), stream_of(call)));
}

template <class T> const char *sort_pairs(CubCall &call) {
    return reason(cub::DeviceRadixSort::SortPairs(
        call.scratch, call.scratch_bytes, static_cast<const T *>(call.src),
        static_cast<T *>(call.dst), static_cast<const T *>(call.column),
        static_cast<T *>(call.column_out), call.length, 0, 8 * sizeof(T), stream_of(call)));
}

} // namespace

#ifdef ONLY
CubFunction *only = ONLY;
#else
template <class T, class Result> const char *cub_scan(CubCall &call) {
    if constexpr (std::is_arithmetic_v<T> && std::is_same_v<T, Result> && sizeof(T) >= 4)
        if (call.exclusive)
            return reason(cub::DeviceScan::ExclusiveScan(
                call.scratch, call.scratch_bytes, static_cast<const T *>(call.src),
                static_cast<T *>(call.dst), cuda::std::plus<T>{}, T{}, call.length,
                stream_of(call)));
    return inclusive<T, Result>(call);
}

template const char *cub_scan<int8_t>(CubCall &);
template const char *cub_scan<int16_t>(CubCall &);
template const char *cub_scan<int32_t>(CubCall &);
template const char *cub_scan<int64_t>(CubCall &);
template const char *cub_scan<Half>(CubCall &);
template const char *cub_scan<float>(CubCall &);
template const char *cub_scan<double>(CubCall &);
template const char *cub_scan<int32_t, int64_t>(CubCall &);
template const char *cub_scan<Affine<uint32_t>>(CubCall &);
template const char *cub_scan<Affine<uint64_t>>(CubCall &);

const char *cub_scan_squares(CubCall &call) {
    return squares<int32_t>(call);
}

const char *cub_sum(CubCall &call) {
    return sum<float>(call);
}

const char *cub_findall(CubCall &call) {
    return findall<uint8_t>(call);
}

const char *cub_sort(CubCall &call) {
    return call.column ? sort_pairs<uint32_t>(call) : sort_keys<uint32_t>(call);
}
#endif
