// The scans that have targets: against the copy, against peers, and against each other.
#include "peers.hpp"
#include "scans.hpp"
#include "yardstick.hpp"

namespace {

Side checked_peers(Bench &bench, const Scan &scan, const ReadyScan &ready) {
    auto peers = bench.on_host() ? host_scans(ready.dst, ready.src)
                                 : std::vector<Peer>{boost_scan(ready.dst, ready.src)};
    Side side;
    for (const Peer &peer : peers) {
        bench.finish(ak_copy(&ready.dst, &ready.src));
        peer.run();
        verify_scan(bench, scan, ready, peer.name);
        side.push_back(timed(peer.name, peer.run));
    }
    return side;
}

void whole_array(Bench &bench, const std::string &row, ak_type type) {
    Scan scan{type};
    ReadyScan ready = prepare_scan(bench, scan);
    auto results = race({{ready.contestant},
                         fastest_copy(bench, ready.copy_bytes),
                         checked_peers(bench, scan, ready)},
                        bench.rounds);
    bool narrow = ak_type_size(type) == 4;
    print_speed(row, results[0], results[1], bench.on_host() ? 0.90 : narrow ? 0.85 : 0.80);
    print_speed(row, results[0], results[2], !narrow ? 0 : bench.on_host() ? 2 : 3);
}

void against_peers(Bench &bench, const std::string &row, ak_type type, int power) {
    Scan scan{type, {int64_t{1} << power}};
    ReadyScan ready = prepare_scan(bench, scan);
    auto results = race({{ready.contestant}, checked_peers(bench, scan, ready)}, bench.rounds);
    print_speed(row, results[0], results[1], power < 16 ? 1.2 : 2);
}

void against_inclusive(Bench &bench, const std::string &row, const Scan &scan) {
    ReadyScan inclusive = prepare_scan(bench, {scan.type}), ready = prepare_scan(bench, scan);
    inclusive.contestant.name = "inclusive";
    auto results = race({{ready.contestant}, {inclusive.contestant}}, bench.rounds);
    print_speed(row, results[0], results[1], 0.9);
}

void against_numpy(Bench &bench, const std::string &row, int axis) {
    Scan scan{AK_F32, {4096, 4096}, axis};
    ReadyScan ready = prepare_scan(bench, scan);
    auto results = race({{ready.contestant}, {numpy_scan(scan.shape, axis)}}, 3);
    print_speed(row, results[0], results[1], 0);
}

void add_types(Rows &rows) {
    for (Named type : {Named{"i32", AK_I32}, {"f32", AK_F32}, {"i64", AK_I64}, {"f64", AK_F64}})
        rows.push_back({std::string("scan/") + type.name, BOTH,
                        [=](Bench &bench, auto &row) { whole_array(bench, row, type.id); }});
    for (Named type : {Named{"i32", AK_I32}, {"f32", AK_F32}}) {
        std::string name = type.name;
        Scan exclusive{type.id}, in_place{type.id};
        exclusive.flags = AK_EXCLUSIVE;
        in_place.in_place = true;
        rows.push_back({"exclusive/" + name, BOTH, [=](Bench &bench, auto &row) {
                            against_inclusive(bench, row, exclusive);
                        }});
        rows.push_back({"in-place/" + name, BOTH,
                        [=](Bench &bench, auto &row) { against_inclusive(bench, row, in_place); }});
        for (int power : {10, 16, 18, 20, 22, 24})
            rows.push_back(
                {"sizes/" + name + "/2^" + std::to_string(power), HOST,
                 [=](Bench &bench, auto &row) { against_peers(bench, row, type.id, power); }});
    }
}

void add_axes(Rows &rows) {
    for (int axis : {1, 0}) {
        std::string along = "/axis" + std::to_string(axis);
        rows.push_back(scan_row("axes/4096x4096" + along, {AK_F32, {4096, 4096}, axis}, 0.85,
                                axis ? 0.80 : 0.65));
        rows.push_back({"numpy/4096x4096" + along, HOST,
                        [=](Bench &bench, auto &row) { against_numpy(bench, row, axis); }});
    }
}

} // namespace

void add_scan_rows(Rows &rows) {
    add_types(rows);
    add_axes(rows);
}
