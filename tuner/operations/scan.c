/* How aktune checks and tunes ak_scan. */
#include "operation.h"
#include "verify/oracle.h"
#include "verify/test_data.h"

// clang-format off
static const check_case cases[] = {
    {.name = "i32 sum", .type = AK_I32, .op = AK_ADD},
    {.name = "i32 sum, short", .type = AK_I32, .op = AK_ADD, .features = SHORT},
    {.name = "f32 sum, exclusive, in place",
     .type = AK_F32, .op = AK_ADD, .flags = AK_EXCLUSIVE, .features = IN_PLACE},
    {.name = "operand order", .type = AK_U64, .op = AFFINE, .features = WITH_WORKSPACE},
    {.name = "operand order, tiles of tiles",
     .type = AK_U64, .op = AFFINE, .flags = AK_REVERSE, .features = WITH_INIT | SMALL_TILES},
    {.name = "i8 into i64, unaligned", .type = AK_I8, .dst_type = AK_I64,
     .op = AK_ADD, .features = UNALIGNED | WITH_INIT | WITH_WORKSPACE},
    {.name = "u8 xor, unaligned", .type = AK_U8, .op = AK_XOR, .features = UNALIGNED},
    {.name = "f16 sum, scaled", .type = AK_F16, .op = AK_ADD, .features = WITH_SCALE},
    {.name = "f64 max, strided, carries",
     .type = AK_F64, .op = AK_MAX, .features = STRIDED | WITH_CARRIES},
    {.name = "c64 product, keys",
     .type = AK_C64, .op = AK_MUL, .flags = AK_REVERSE, .features = WITH_KEYS},
    {.name = "f32 logaddexp", .type = AK_F32, .op = AK_LOGADDEXP},
    {.name = "i32 sum, heads, exclusive",
     .type = AK_I32, .op = AK_ADD, .flags = AK_EXCLUSIVE, .features = WITH_HEADS | WITH_INIT},
    {.name = "i16 min, offsets", .type = AK_I16, .op = AK_MIN, .features = WITH_OFFSETS},
    {.name = "long rows, operand order", .type = AK_U64, .op = AFFINE,
     .features = WITH_CARRIES | WITH_WORKSPACE, .shape = {3, 8193}, .axis = 1},
    {.name = "70000 short rows", .type = AK_I32, .op = AK_ADD,
     .flags = AK_EXCLUSIVE, .features = IN_PLACE, .shape = {70000, 2}, .axis = 1},
    {.name = "rows with heads", .type = AK_F32, .op = AK_ADD,
     .flags = AK_REVERSE, .features = WITH_HEADS | UNALIGNED, .shape = {37, 301}, .axis = 1},
    {.name = "columns",
     .type = AK_F32, .op = AK_ADD, .features = WITH_SCALE, .shape = {131, 259}, .axis = 0},
    {.name = "long columns, operand order", .type = AK_U64, .op = AFFINE,
     .flags = AK_REVERSE, .features = WITH_INIT, .shape = {8193, 3}, .axis = 0},
    {0},
};
// clang-format on

static const usual_problem usual[] = {
    {USUAL_HEADLINE, AK_I32, AK_ADD, {1 << 26}, .seconds = 5},
    {USUAL_HEADLINE, AK_F32, AK_ADD, {1 << 26}, .seconds = 4},
    {USUAL_COMMON, AK_I32, AK_ADD, {1 << 20}, .seconds = 2},
    {USUAL_COMMON, AK_F32, AK_ADD, {1 << 20}, .seconds = 2},
    {USUAL_COMMON, AK_I32, AK_ADD, {1 << 16}, .seconds = 2},
    {USUAL_COMMON, AK_F32, AK_ADD, {1 << 16}, .seconds = 2},
    {USUAL_COMMON, AK_F32, AK_ADD, {1 << 12, 1 << 12}, .axis = 1, .seconds = 3},
    {USUAL_COMMON, AK_F32, AK_ADD, {1 << 12, 1 << 12}, .axis = 0, .seconds = 3},
    {USUAL_RARE, AK_I32, AK_ADD, {1 << 23}, .seconds = 2},
    {USUAL_RARE, AK_F32, AK_ADD, {1 << 23}, .seconds = 2},
    {USUAL_RARE, AK_I64, AK_ADD, {1 << 25}, .seconds = 4},
    {USUAL_RARE, AK_I64, AK_ADD, {1 << 20}, .seconds = 2},
    {USUAL_RARE, AK_F64, AK_ADD, {1 << 25}, .seconds = 4},
    {USUAL_RARE, AK_F64, AK_ADD, {1 << 20}, .seconds = 2},
    {USUAL_RARE, AK_F32, AK_ADD, {1 << 18, 1 << 4}, .axis = 1, .seconds = 2},
    {USUAL_RARE, AK_F32, AK_ADD, {1 << 18, 1 << 4}, .axis = 0, .seconds = 2},
    {USUAL_RARE, AK_F32, AK_ADD, {1 << 4, 1 << 18}, .axis = 1, .seconds = 2},
    {USUAL_RARE, AK_F32, AK_ADD, {1 << 4, 1 << 18}, .axis = 0, .seconds = 2},
    {USUAL_RARE, AK_I32, AK_ADD, {1 << 13}, .seconds = 1},
    {USUAL_RARE, AK_F32, AK_ADD, {1 << 13}, .seconds = 1},
    {USUAL_RARE, AK_I64, AK_ADD, {1 << 16}, .seconds = 2},
    {USUAL_RARE, AK_F64, AK_ADD, {1 << 16}, .seconds = 2},
    {USUAL_RARE, AK_F32, AK_MAX, {1 << 26}, .seconds = 4},
    {USUAL_RARE, AK_I8, AK_ADD, {1 << 28}, .seconds = 5},
    {USUAL_RARE, AK_I16, AK_ADD, {1 << 27}, .seconds = 5},
    {0},
};

const tuner_operation tuner_scan = {
    .id = AK_SCAN,
    .add_outputs = owned_call_add_dst,
    .fill = test_data_fill,
    .solve = oracle_combine,
    .agrees = oracle_agrees,
    .serial_algorithm = "slice_scan strategy=thread",
    .cases = cases,
    .usual = usual,
};
