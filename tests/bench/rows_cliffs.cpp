// Neighbours of the tuned cases, each as a share of the copy, to show any that falls far behind.
#include "scans.hpp"

namespace {

constexpr int64_t array_bytes = 1 << 27;

void add(Rows &rows, const std::string &name, const Scan &scan) {
    rows.push_back(scan_row("cliffs/" + name, scan, 0, 0));
}

bool applies(ak_op op, ak_type type) {
    if (type >= AK_C64) return op == AK_ADD || op == AK_MUL;
    return type >= AK_F32 ? op <= AK_MAX || op == AK_LOGADDEXP : op != AK_LOGADDEXP;
}

void add_operators(Rows &rows) {
    const Named types[] = {{"bool", AK_BOOL}, {"i8", AK_I8},   {"u8", AK_U8},     {"i16", AK_I16},
                           {"u16", AK_U16},   {"i32", AK_I32}, {"u32", AK_U32},   {"i64", AK_I64},
                           {"u64", AK_U64},   {"f16", AK_F16}, {"bf16", AK_BF16}, {"f32", AK_F32},
                           {"f64", AK_F64},   {"c64", AK_C64}, {"c128", AK_C128}};
    const Named operators[] = {
        {"add", AK_ADD}, {"mul", AK_MUL}, {"min", AK_MIN}, {"max", AK_MAX},
        {"and", AK_AND}, {"or", AK_OR},   {"xor", AK_XOR}, {"logaddexp", AK_LOGADDEXP}};
    for (Named type : types)
        for (Named op : operators) {
            if (!applies(op.id, type.id)) continue;
            // A longer logaddexp in f32 stops growing, if it is taken one element at a time.
            int64_t length = op.id == AK_LOGADDEXP
                                 ? 1 << 20
                                 : array_bytes / static_cast<int64_t>(ak_type_size(type.id));
            add(rows, std::string("types/") + type.name + "/" + op.name,
                {type.id, {length}, -1, op.id});
        }
}

void add_shapes(Rows &rows) {
    constexpr int64_t count = array_bytes / 4;
    for (int64_t extent : {2, 8, 17, 64, 100, 1000})
        for (int axis : {1, 0}) {
            std::string side = std::to_string(extent), along = "/axis" + std::to_string(axis);
            add(rows, ("shapes/" + side).append("xN").append(along),
                {AK_F32, {extent, count / extent}, axis});
            add(rows, ("shapes/Nx" + side).append(along), {AK_F32, {count / extent, extent}, axis});
        }
}

void add_features(Rows &rows) {
    const std::pair<const char *, std::vector<int64_t>> shapes[] = {
        {"square", {4096, 8192}}, {"2xN", {2, 1 << 24}}, {"Nx2", {1 << 24, 2}}};
    for (const auto &[name, shape] : shapes)
        for (int axis : {1, 0}) {
            std::string row = std::string("features/") + name + "/axis" + std::to_string(axis);
            Scan exclusive{AK_F32, shape, axis}, reverse = exclusive, in_place = exclusive,
                                                 heads = exclusive;
            exclusive.flags = AK_EXCLUSIVE;
            reverse.flags = AK_REVERSE;
            in_place.in_place = true;
            heads.head_spacing = 100;
            add(rows, row + "/exclusive", exclusive);
            add(rows, row + "/reverse", reverse);
            add(rows, row + "/in-place", in_place);
            add(rows, row + "/heads", heads);
        }
}

void add_placements(Rows &rows) {
    for (Named type : {Named{"i32", AK_I32}, {"f32", AK_F32}}) {
        std::string name = type.name;
        add(rows, "lengths/" + name + "/2^25-1", {type.id, {(1 << 25) - 1}});
        add(rows, "lengths/" + name + "/2^25+1", {type.id, {(1 << 25) + 1}});
        add(rows, "lengths/" + name + "/30000001", {type.id, {30000001}});
        for (int offset : {1, 4}) {
            Scan scan{type.id, {1 << 25}};
            scan.offset = offset;
            add(rows, "offsets/" + name + "/+" + std::to_string(offset), scan);
        }
    }
    add(rows, "lengths/u8/2^30", {AK_U8, {1 << 30}});
}

} // namespace

void add_cliff_rows(Rows &rows) {
    add_operators(rows);
    add_shapes(rows);
    add_features(rows);
    add_placements(rows);
}
