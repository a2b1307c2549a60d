// A scan with built-in types, set up on a device and checked against a serial loop.
#ifndef AKSCAN_BENCH_SCANS_HPP
#define AKSCAN_BENCH_SCANS_HPP

#include "bench.hpp"

enum class Cuts { HEADS, KEYS, OFFSETS };

struct Scan {
    ak_type type = AK_I32;
    std::vector<int64_t> shape = {1 << 26}; // One or two extents.
    int axis = -1;                          // Of two.
    ak_op op = AK_ADD;
    uint32_t flags = 0;
    ak_type from = 0; // The source's type, if that is narrower.
    bool in_place = false, scaled = false;
    bool rises = false;   // Floats drift upward, so that a max keeps changing.
    int head_spacing = 0; // The mean length of a segment; 0 for none.
    Cuts cuts = Cuts::HEADS;
    int64_t offset = 0; // Of both arrays, in elements.
};

struct ReadyScan {
    ak_array dst, src;
    Contestant contestant;
    size_t copy_bytes; // A copy of so many moves what the scan moves.
};

// Fills SRC, and runs the scan once.
ReadyScan prepare_scan(Bench &bench, const Scan &scan);

// Throws unless DST holds that scan of SRC.
void verify_scan(Bench &bench, const Scan &scan, const ReadyScan &ready, const std::string &who);

// The usual row: a scan against the copy, with a target for each kind of device.
Row scan_row(const std::string &name, const Scan &scan, double on_host, double on_opencl);

struct Named {
    const char *name;
    int32_t id;
};

#endif
