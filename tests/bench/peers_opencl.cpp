// Boost.Compute and an empty kernel, on the library's own queue and buffers.
#include "peers.hpp"

#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/sort_by_key.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>
#include <boost/compute/lambda.hpp>

namespace compute = boost::compute;

static compute::command_queue queue_of(ak_device *device) {
    return compute::command_queue(static_cast<cl_command_queue>(ak_device_queue(device)));
}

template <class T> static compute::buffer_iterator<T> at(const ak_array &array, int64_t index) {
    compute::buffer buffer(static_cast<cl_mem>(array.data));
    return compute::make_buffer_iterator<T>(buffer, static_cast<size_t>(index));
}

template <class T> static Peer scan_of(const ak_array &dst, const ak_array &src) {
    return {"Boost.Compute", [=, queue = queue_of(src.device)]() mutable {
                compute::inclusive_scan(at<T>(src, 0), at<T>(src, src.shape[0]), at<T>(dst, 0),
                                        queue);
                queue.finish();
            }};
}

Peer boost_scan(const ak_array &dst, const ak_array &src) {
    switch (src.type) {
    case AK_I32: return scan_of<cl_uint>(dst, src);
    case AK_I64: return scan_of<cl_ulong>(dst, src);
    case AK_F32: return scan_of<cl_float>(dst, src);
    default: return scan_of<cl_double>(dst, src);
    }
}

Peer boost_copy_if(const ak_array &dst, const ak_array &src, int64_t *count) {
    return {"Boost.Compute", [=, queue = queue_of(src.device)]() mutable {
                auto begin = at<cl_int>(dst, 0);
                *count = compute::copy_if(at<cl_int>(src, 0), at<cl_int>(src, src.shape[0]), begin,
                                          compute::_1 > 0, queue) -
                         begin;
                queue.finish();
            }};
}

Peer boost_sort(const ak_array &keys, const ak_array *values) {
    auto begin = at<cl_uint>(keys, 0), end = at<cl_uint>(keys, keys.shape[0]);
    auto moved = values ? at<cl_uint>(*values, values->offset / 4) : end;
    return {"Boost.Compute", [=, queue = queue_of(keys.device)]() mutable {
                if (values)
                    compute::sort_by_key(begin, end, moved, queue);
                else
                    compute::sort(begin, end, queue);
                queue.finish();
            }};
}

Peer empty_launch(ak_device *device) {
    compute::command_queue queue = queue_of(device);
    auto program =
        compute::program::build_with_source("kernel void nothing(void) {}", queue.get_context());
    return {"empty launch", [queue, kernel = program.create_kernel("nothing")]() mutable {
                queue.enqueue_1d_range_kernel(kernel, 0, 1, 1);
                queue.finish();
            }};
}
