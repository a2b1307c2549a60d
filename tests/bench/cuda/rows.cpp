// The rows of the GPU benchmark, and the serial scan that checks them.
#include "rows.hpp"

#include "elements.hpp"

#include <cstring>
#include <stdexcept>

bool begins_segment(int64_t position) {
    return random_at(~static_cast<uint64_t>(position)) % 1024 == 0;
}

namespace {

int64_t step_of(const GpuRow &row) {
    return row.axis == 0 ? row.width : 1;
}

template <class T> void fill(const GpuRow &row, void *src) {
    for (int64_t i = 0, count = row.count(), step = step_of(row); i < count; i++)
        static_cast<T *>(src)[i] = Element<T>::stored(Element<T>::input(i, step));
}

template <class T> int64_t first_wrong(const GpuRow &row, const void *dst) {
    using Running = typename Element<T>::Running;
    const int64_t step = step_of(row);
    std::vector<Running> carries(static_cast<size_t>(step));
    for (int64_t line = 0, i = 0; line < row.lines; line++) {
        for (int64_t column = 0; column < row.width; column++, i++) {
            Running &carry = carries[row.axis == 0 ? column : 0];
            bool begins = (row.axis == 0 ? line : column) == 0 ||
                          (row.cuts != Cuts::NONE && begins_segment(i));
            Running before = begins ? Running{} : carry, x = Element<T>::input(i, step);
            carry = begins ? x : Element<T>::combine(before, x);
            T expected = Element<T>::stored(row.flags & AK_EXCLUSIVE ? before : carry);
            // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the very bits are wanted
            if (std::memcmp(&expected, static_cast<const T *>(dst) + i, sizeof(T)) != 0) return i;
        }
    }
    return -1;
}

template <class T> ElementKind kind_of(ak_type type, ak_op op = AK_ADD) {
    return {type, op, fill<T>, first_wrong<T>, cub_scan<T>};
}

template <class Word> ElementKind affine_kind() {
    std::string word = "uint" + std::to_string(8 * sizeof(Word)) + "_t", name = "affine_" + word;
    std::string source = "typedef struct { " + word + " m, c; } " + name + ";";
    ak_type type;
    ak_op op;
    if (ak_type_define(name.c_str(), source.c_str(), 2 * sizeof(Word), sizeof(Word), &type) ||
        ak_op_define("T r; r.m = a.m * b.m; r.c = b.m * a.c + b.c; return r;", nullptr, AK_OP_EXACT,
                     &op))
        throw std::runtime_error(ak_error());
    return kind_of<Affine<Word>>(type, op);
}

std::string power(int log) {
    return "2^" + std::to_string(log);
}

void add_sums(std::vector<GpuRow> &rows, const std::string &type, ElementKind kind,
              int64_t length) {
    GpuRow inclusive{"sum/" + type, kind, 1, length, 0.93, 1.05};
    GpuRow exclusive{"exclusive/" + type, kind, 1, length, 0.84, 0.95};
    GpuRow in_place{"in-place/" + type, kind, 1, length, 0.84, 0.95};
    exclusive.flags = AK_EXCLUSIVE;
    in_place.in_place = true;
    rows.insert(rows.end(), {inclusive, exclusive, in_place});
    if (kind.type != AK_F32 && kind.type != AK_F64) return;
    inclusive.name = "may-vary/" + type;
    inclusive.flags = AK_MAY_VARY;
    rows.push_back(inclusive);
}

void add_axes(std::vector<GpuRow> &rows, int log_length) {
    for (int log_lines : {1, log_length / 4, log_length / 2, log_length * 3 / 4, log_length - 1}) {
        int log_width = log_length - log_lines;
        for (int axis : {0, 1})
            rows.push_back(
                {"axis-" + std::to_string(axis) + "/" + power(log_lines) + "x" + power(log_width),
                 kind_of<float>(AK_F32), int64_t{1} << log_lines, int64_t{1} << log_width, 0.80, 0,
                 axis});
    }
}

} // namespace

std::vector<GpuRow> gpu_rows(int log_length) {
    const int64_t length = int64_t{1} << log_length;
    const ElementKind i32 = kind_of<int32_t>(AK_I32);
    std::vector<GpuRow> rows;
    add_sums(rows, "i32", i32, length);
    add_sums(rows, "f32", kind_of<float>(AK_F32), length);
    add_sums(rows, "i64", kind_of<int64_t>(AK_I64), length);
    add_sums(rows, "f64", kind_of<double>(AK_F64), length);
    rows.push_back({"sum/i8", kind_of<int8_t>(AK_I8), 1, length, 0.85, 1.3});
    rows.push_back({"sum/i16", kind_of<int16_t>(AK_I16), 1, length, 0.85, 1.3});
    rows.push_back({"sum/f16", kind_of<Half>(AK_F16), 1, length, 0.85, 1.3});
    rows.push_back({"struct/8", affine_kind<uint32_t>(), 1, length, 0, 1.3});
    rows.push_back({"struct/16", affine_kind<uint64_t>(), 1, length / 2, 0, 1.3});
    for (int log = 10; log <= 20 && log <= log_length; log += 2)
        rows.push_back({"small/" + power(log), i32, 1, int64_t{1} << log, 0, 1});
    add_axes(rows, log_length);
    for (auto [name, cuts] :
         {std::pair{"heads", Cuts::HEADS}, {"keys", Cuts::KEYS}, {"offsets", Cuts::OFFSETS}}) {
        rows.push_back({std::string("segments/") + name, i32, 1, length, 0.80, 0});
        rows.back().cuts = cuts;
    }
    return rows;
}
