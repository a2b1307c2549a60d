// What a programmer would use in place of the library.
#ifndef AKSCAN_BENCH_PEERS_HPP
#define AKSCAN_BENCH_PEERS_HPP

#include "bench.hpp"

struct Peer {
    std::string name;
    Work run;
};

// Inclusive sums of dense vectors of AK_I32, AK_I64, AK_F32 or AK_F64.
std::vector<Peer> host_scans(const ak_array &dst, const ak_array &src);
Peer boost_scan(const ak_array &dst, const ak_array &src);

// Of AK_I32: the team's threads sum their parts, then scan them.
Peer two_pass_scan(const ak_array &dst, const ak_array &src);

// Keeps the positive elements of an AK_I32 vector.
Peer boost_copy_if(const ak_array &dst, const ak_array &src, int64_t *count);

// Sorts AK_U32 keys in place, and AK_U32 values with them if there are any.
Peer boost_sort(const ak_array &keys, const ak_array *values);

Peer empty_launch(ak_device *device);

// A script of this folder, in a process of its own, which does the timing.
Contestant python_peer(const std::string &name, const std::string &script,
                       const std::string &arguments);

// A function of numpy_peer.py.
Contestant numpy_peer(const std::string &function, const std::vector<int64_t> &arguments);

inline Contestant numpy_scan(std::vector<int64_t> shape, int axis) {
    shape.insert(shape.begin(), axis);
    return numpy_peer("cumsum", shape);
}

#endif
