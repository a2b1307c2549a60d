// The scans that people make every day: other types, axes, segments and views, and short arrays.
#include "peers.hpp"
#include "scans.hpp"
#include "yardstick.hpp"

namespace {

constexpr int64_t length = 1 << 24;

void add(Rows &rows, const std::string &name, const Scan &scan) {
    rows.push_back(scan_row("everyday/" + name, scan, 0.6, 0.6));
}

void add_types(Rows &rows) {
    const Named plus{"add", AK_ADD}, times{"mul", AK_MUL}, min{"min", AK_MIN}, max{"max", AK_MAX};
    const std::pair<Named, std::vector<Named>> types[] = {{{"bool", AK_BOOL}, {{"or", AK_OR}}},
                                                          {{"i8", AK_I8}, {plus}},
                                                          {{"i16", AK_I16}, {plus}},
                                                          {{"i32", AK_I32}, {max}},
                                                          {{"i64", AK_I64}, {times, min}},
                                                          {{"f16", AK_F16}, {plus, max}},
                                                          {{"bf16", AK_BF16}, {plus}},
                                                          {{"f32", AK_F32}, {times, min, max}},
                                                          {{"f64", AK_F64}, {max}},
                                                          {{"c64", AK_C64}, {plus, times}},
                                                          {{"c128", AK_C128}, {plus}}};
    for (const auto &[type, operators] : types) {
        // At least 64 MiB, or the copy would stay in the cache.
        int64_t count = std::max(length, 4 * length / static_cast<int64_t>(ak_type_size(type.id)));
        for (Named op : operators)
            add(rows, std::string(type.name) + "/" + op.name, {type.id, {count}, -1, op.id});
    }
}

void add_features(Rows &rows) {
    Scan rising{AK_F32, {length}, -1, AK_MAX};
    rising.rises = true;
    add(rows, "f32/max/rising", rising);
    add(rows, "widening/bool-i64", {AK_I64, {length}, -1, AK_ADD, 0, AK_BOOL});
    add(rows, "widening/u8-i32", {AK_I32, {length}, -1, AK_ADD, 0, AK_U8});
    add(rows, "widening/i32-i64", {AK_I64, {length}, -1, AK_ADD, 0, AK_I32});
    add(rows, "widening/f16-f32", {AK_F32, {length}, -1, AK_ADD, 0, AK_F16});
    add(rows, "widening/f32-f64", {AK_F64, {length}, -1, AK_ADD, 0, AK_F32});
    add(rows, "reverse/f32", {AK_F32, {length}, -1, AK_ADD, AK_REVERSE});
    add(rows, "reverse/i64", {AK_I64, {length}, -1, AK_ADD, AK_REVERSE});
    Scan scaled{AK_F32, {length}}, segmented = scaled;
    scaled.scaled = true;
    add(rows, "scaled", scaled);
    const std::pair<std::string, Cuts> kinds[] = {
        {"heads/", Cuts::HEADS}, {"keys/", Cuts::KEYS}, {"offsets/", Cuts::OFFSETS}};
    for (const auto &[name, cuts] : kinds)
        for (int spacing : {16, 1000}) {
            segmented.cuts = cuts;
            segmented.head_spacing = spacing;
            add(rows, name + std::to_string(spacing), segmented);
        }
}

void add_axes(Rows &rows) {
    for (int64_t width : {2, 3, 13, 100, 300, 700, 1000}) {
        std::string shape = "Nx" + std::to_string(width);
        add(rows, "columns/" + shape, {AK_F32, {length / width, width}, 0});
        add(rows, "rows/" + shape, {AK_F32, {length / width, width}, 1});
    }
    add(rows, "columns/3xN", {AK_F32, {3, length / 3}, 0});
    add(rows, "columns/f64/Nx5", {AK_F64, {length / 5, 5}, 0});
    add(rows, "columns/bf16/4096x8192", {AK_BF16, {4096, 8192}, 0});
    add(rows, "rows/bf16/4096x8192", {AK_BF16, {4096, 8192}, 1});
}

// The sums of an i32 view into a dense array, by a loop in row-major order.
std::vector<int32_t> sums_of_view(const std::vector<int32_t> &memory, const ak_array &view,
                                  uint32_t axis_mask, size_t count) {
    std::vector<int32_t> sums(count), running(axis_mask ? count : 1);
    std::array<int64_t, AK_MAX_RANK> index{};
    for (int32_t &sum : sums) {
        int64_t offset = 0, slice = 0;
        for (int axis = 0; axis < view.rank; axis++) {
            offset += index[axis] * view.strides[axis];
            if (axis_mask && !(axis_mask & AK_AXIS(axis)))
                slice = slice * view.shape[axis] + index[axis];
        }
        sum = running[slice] += memory[offset / sizeof sum];
        for (int axis = view.rank - 1; axis >= 0 && ++index[axis] == view.shape[axis]; axis--)
            index[axis] = 0;
    }
    return sums;
}

// Strides count elements.
Row view_row(const std::string &name, const std::vector<int64_t> &shape,
             const std::vector<int64_t> &strides, uint32_t axis_mask = 0) {
    return {"views/" + name, BOTH, [=](Bench &bench, const std::string &row) {
                int64_t count = 1, span = 1;
                for (size_t axis = 0; axis < shape.size(); axis++) {
                    count *= shape[axis];
                    span += (shape[axis] - 1) * strides[axis];
                }
                std::vector<int32_t> memory(span);
                for (size_t at = 0; at < memory.size(); at++)
                    memory[at] = static_cast<int32_t>(random_at(at) % 201) - 100;
                bench.upload(SRC, AK_I32, {span}, memory.data());
                ak_array dense = bench.view(SRC, AK_I32, shape), view = dense;
                ak_array dst = bench.view(DST, AK_I32, shape);
                for (int axis = 0; axis < view.rank; axis++) view.strides[axis] = 4 * strides[axis];
                ak_options whole = bench.options(), options = whole;
                options.axis_mask = axis_mask;
                Work ours = [&] { bench.finish(ak_scan(&dst, &view, AK_ADD, &options)); };
                Work plain = [&] { bench.finish(ak_scan(&dst, &dense, AK_ADD, &whole)); };
                plain();
                ours();
                require(bench.download<int32_t>(dst) ==
                            sums_of_view(memory, view, axis_mask, count),
                        "akscan gave a wrong result");
                auto times = race({{timed("view", ours)}, {timed("dense", plain)}}, bench.rounds);
                print_ratio(row, "time / dense", times[0].seconds / times[1].seconds, {3, true},
                            spell_seconds(times[0].seconds) + " against " +
                                spell_seconds(times[1].seconds));
            }};
}

void add_views(Rows &rows) {
    const std::vector<int64_t> eights(8, 8),
        dense = {1 << 21, 1 << 18, 1 << 15, 1 << 12, 512, 64, 8, 1};
    rows.push_back(view_row("crop/256x256x255", {256, 256, 255}, {65536, 256, 1}));
    rows.push_back(view_row("crop/4000x4000", {4000, 4000}, {4096, 1}));
    rows.push_back(view_row("every-other", {length}, {2}));
    rows.push_back(view_row("transposed", {4096, 4096}, {1, 4096}));
    rows.push_back(view_row("8^8/odd-axes", eights, dense, 0xaa));
    rows.push_back(view_row("8^8/even-axes", eights, dense, 0x55));
}

void in_cache(Bench &bench, const std::string &row, const Scan &scan) {
    ReadyScan ready = prepare_scan(bench, scan);
    Side copies = cached_copy(bench, ready.copy_bytes);
    auto results = race({{ready.contestant}, {copies[0]}, {copies[1]}}, bench.rounds);
    print_speed(row, results[0], results[results[1].seconds < results[2].seconds ? 1 : 2], 0.5);
    results[1].name = "copy on one thread";
    print_speed(row, results[0], results[1], 0);
}

void add_short_arrays(Rows &rows) {
    for (Named type : {Named{"i32", AK_I32}, {"f32", AK_F32}})
        for (Named op : {Named{"add", AK_ADD}, {"max", AK_MAX}})
            for (int power : {14, 16, 18}) {
                Scan scan{type.id, {1 << power}, -1, op.id};
                rows.push_back({std::string("cache/") + type.name + "/" + op.name + "/2^" +
                                    std::to_string(power),
                                BOTH,
                                [=](Bench &bench, auto &row) { in_cache(bench, row, scan); }});
            }
}

void logaddexp(Bench &bench, const std::string &row) {
    Scan scan{AK_F32, {4096, 4096}, 1, AK_LOGADDEXP};
    ReadyScan ready = prepare_scan(bench, scan);
    Contestant torch = numpy_peer("logcumsumexp", scan.shape);
    torch.name = "PyTorch";
    auto results = race({{ready.contestant}, {torch}}, std::min(bench.rounds, 3));
    print_speed(row, results[0], results[1], 12);
}

} // namespace

void add_everyday_rows(Rows &rows) {
    add_types(rows);
    add_features(rows);
    add_axes(rows);
    add_views(rows);
    add_short_arrays(rows);
    rows.push_back({"logaddexp", BOTH, logaddexp});
}
