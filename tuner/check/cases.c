/* Calls of every kind, compared with the oracle between guard zones. A case on vectors compiles
 * once, for its greatest length, and runs that plan at lengths around its tile. */
#include "check.h"
#include "grid.h"
#include "oracle.h"
#include "space.h"
#include "specimen.h"

#include <inttypes.h>
#include <string.h>

enum { AFFINE = -1 };
enum {
    IN_PLACE = 1 << 0,
    UNALIGNED = 1 << 1,
    STRIDED = 1 << 2,
    INIT = 1 << 3,
    SCALE = 1 << 4,
    CARRIES = 1 << 5,
    HEADS = 1 << 6,
    KEYS = 1 << 7,
    OFFSETS = 1 << 8,
    WORKSPACE = 1 << 9,
    SMALL_TILES = 1 << 10, /* So small that there are tiles of tiles. */
    SHORT = 1 << 11
};

typedef struct {
    const char *name;
    int32_t operation;
    ak_type src, dst;
    ak_op op;
    uint32_t flags, features;
    int64_t rows, columns; /* Zero for a vector. */
    int axis;
} check_case;

// clang-format off
static const check_case cases[] = {
    {"i32 sum", AK_SCAN, AK_I32, AK_I32, AK_ADD, 0, 0, 0, 0, 0},
    {"i32 sum, short", AK_SCAN, AK_I32, AK_I32, AK_ADD, 0, SHORT, 0, 0, 0},
    {"f32 sum, exclusive, in place", AK_SCAN, AK_F32, AK_F32, AK_ADD, AK_EXCLUSIVE, IN_PLACE, 0, 0, 0},
    {"operand order", AK_SCAN, AK_U64, AK_U64, AFFINE, 0, WORKSPACE, 0, 0, 0},
    {"operand order, tiles of tiles", AK_SCAN, AK_U64, AK_U64, AFFINE, AK_REVERSE, INIT | SMALL_TILES, 0, 0, 0},
    {"i8 into i64, unaligned", AK_SCAN, AK_I8, AK_I64, AK_ADD, 0, UNALIGNED | INIT | WORKSPACE, 0, 0, 0},
    {"u8 xor, unaligned", AK_SCAN, AK_U8, AK_U8, AK_XOR, 0, UNALIGNED, 0, 0, 0},
    {"f16 sum, scaled", AK_SCAN, AK_F16, AK_F16, AK_ADD, 0, SCALE, 0, 0, 0},
    {"f64 max, strided, carries", AK_SCAN, AK_F64, AK_F64, AK_MAX, 0, STRIDED | CARRIES, 0, 0, 0},
    {"c64 product, keys", AK_SCAN, AK_C64, AK_C64, AK_MUL, AK_REVERSE, KEYS, 0, 0, 0},
    {"f32 logaddexp", AK_SCAN, AK_F32, AK_F32, AK_LOGADDEXP, 0, 0, 0, 0, 0},
    {"i32 sum, heads, exclusive", AK_SCAN, AK_I32, AK_I32, AK_ADD, AK_EXCLUSIVE, HEADS | INIT, 0, 0, 0},
    {"i16 min, offsets", AK_SCAN, AK_I16, AK_I16, AK_MIN, 0, OFFSETS, 0, 0, 0},
    {"long rows, operand order", AK_SCAN, AK_U64, AK_U64, AFFINE, 0, CARRIES | WORKSPACE, 3, 8193, 1},
    {"70000 short rows", AK_SCAN, AK_I32, AK_I32, AK_ADD, AK_EXCLUSIVE, IN_PLACE, 70000, 2, 1},
    {"rows with heads", AK_SCAN, AK_F32, AK_F32, AK_ADD, AK_REVERSE, HEADS | UNALIGNED, 37, 301, 1},
    {"columns", AK_SCAN, AK_F32, AK_F32, AK_ADD, 0, SCALE, 131, 259, 0},
    {"long columns, operand order", AK_SCAN, AK_U64, AK_U64, AFFINE, AK_REVERSE, INIT, 8193, 3, 0},
    {"reduce, operand order", AK_REDUCE, AK_U64, AK_U64, AFFINE, 0, INIT | WORKSPACE, 0, 0, 0},
    {"reduce columns", AK_REDUCE, AK_F32, AK_F32, AK_ADD, 0, 0, 131, 259, 0},
    {"findall", AK_FINDALL, AK_U8, AK_I64, AK_NONE, 0, WORKSPACE, 0, 0, 0},
    {"loop along rows, carries", AK_LOOP, AK_U64, AK_U64, AFFINE, 0, CARRIES | UNALIGNED, 67, 301, 1},
    {"loop along columns, in place", AK_LOOP, AK_U32, AK_U32, AFFINE, AK_REVERSE, INIT | IN_PLACE, 131, 259, 0},
};
// clang-format on

typedef struct {
    workbench_call call;
    ak_array dst, src;
    ak_options options;
} case_call;

/* ---- From a case to a call ---------------------------------------------- */

static ak_array input_like(const case_call *made, ak_type type) {
    return ak_dense(made->src.device, type, NULL, made->src.rank, made->src.shape);
}

static void add_features(const check_case *c, ak_array per_slice, case_call *made) {
    ak_options *options = &made->options;
    ak_device *device = made->src.device;
    if (c->features & IN_PLACE) made->call.dst = &made->src;
    if (c->features & INIT) options->init = ak_scalar(c->src, NULL);
    if (c->features & SCALE) options->scale = ak_scalar(c->src, NULL);
    if (c->features & CARRIES) options->carry_in = options->carry_out = per_slice;
    if (c->features & HEADS) options->heads = input_like(made, AK_U8);
    if (c->features & KEYS) options->keys = input_like(made, AK_I32);
    if (c->features & OFFSETS)
        options->offsets = ak_vector(device, AK_I64, NULL, made->src.shape[0] / 100 + 1);
    if (c->features & WORKSPACE) options->workspace = ak_vector(device, AK_U8, NULL, 1);
    if (c->features & STRIDED) {
        made->src.strides[0] *= -2;
        made->dst.strides[0] *= 3;
    }
    if (c->features & UNALIGNED) {
        made->src.offset = (int64_t)ak_type_size(c->src);
        made->dst.offset = 3 * (int64_t)ak_type_size(c->dst);
        if (options->workspace.type) options->workspace.offset = 4;
    }
}

static void describe(const check_case *c, ak_device *device, ak_op op, int64_t length,
                     case_call *made) {
    int64_t shape[] = {c->rows ? c->rows : length, c->columns};
    int rank = c->rows ? 2 : 1;
    *made = (case_call){
        .call = {c->operation, &made->dst, &made->src, op, &made->options},
        .src = ak_dense(device, c->src, NULL, rank, shape),
        .options = {.size = sizeof(ak_options),
                    .flags = c->flags,
                    .axis_mask = c->rows ? AK_AXIS(c->axis) : 0},
    };
    ak_array per_slice = ak_dense(device, c->dst, NULL, rank - 1, &shape[1 - c->axis]);
    made->dst = c->operation == AK_REDUCE ? per_slice : input_like(made, c->dst);
    if (c->operation == AK_FINDALL) made->options.carry_out = ak_vector(device, AK_I64, NULL, 1);
    add_features(c, per_slice, made);
}

/* ---- Lengths ------------------------------------------------------------ */

static int64_t greatest_length(const check_run *run, const check_case *c) {
    return c->features & SHORT ? 1000 : check_length(run);
}

static int64_t setting_of(const char *algorithm, const char *name) {
    json_t *value = space_setting(algorithm, name);
    int64_t number = json_integer_value(value);
    json_decref(value);
    return number;
}

/* Where the settings do not tell, a tile is most likely a power of two. */
static int64_t tile_of(const ak_plan *plan) {
    const char *algorithm = ak_plan_get(plan, "algorithm");
    int64_t tile = setting_of(algorithm, "block_size") * setting_of(algorithm, "items_per_thread");
    return tile > 1 && tile <= INT32_MAX ? tile : 1 << 15;
}

/* ---- Running ------------------------------------------------------------ */

static bool verify(check_run *run, const check_case *c, ak_op op, const ak_plan *plan,
                   int64_t length) {
    case_call made;
    describe(c, run->device, op, length, &made);
    specimen *subject = specimen_create(&made.call, run->seed + (uint64_t)length);
    bool right = subject && specimen_verify(subject, plan) == SPECIMEN_RIGHT;
    specimen_destroy(subject);
    if (right) return true;
    char detail[2048];
    snprintf(detail, sizeof detail, "at length %" PRId64 ": %s",
             grid_of(&made.src, made.options.axis_mask).positions.count, specimen_error());
    run->report(run, c->name, ak_plan_get(plan, "algorithm"), CHECK_FAILED, detail);
    return false;
}

static void verify_lengths(check_run *run, const check_case *c, ak_op op, const ak_plan *plan) {
    int64_t tile = tile_of(plan), greatest = greatest_length(run, c);
    const int64_t shorter[] = {
        0, 1, 2, 33, tile - 1, tile, tile + 1, 2 * tile + 1, tile * tile + 1};
    for (size_t k = 0; !c->rows && k < sizeof shorter / sizeof *shorter; k++)
        if (shorter[k] < greatest && !verify(run, c, op, plan, shorter[k])) return;
    if (verify(run, c, op, plan, greatest))
        run->report(run, c->name, ak_plan_get(plan, "algorithm"), CHECK_PASSED, "");
}

static ak_status make_plan(const check_run *run, const check_case *c, ak_op op,
                           const char *algorithm, ak_plan **plan) {
    case_call made;
    describe(c, run->device, op, greatest_length(run, c), &made);
    made.options.algorithm = algorithm;
    return ak_plan_create(c->operation, made.call.dst, &made.src, op, &made.options, plan);
}

/* A callback needs no compiler, but serves only the host's own algorithm. */
static ak_status operator_of(const check_run *run, const check_case *c, const char *algorithm,
                             ak_op *op) {
    *op = c->op;
    bool as_callback = !run->device && (!algorithm || space_is_named(algorithm, "partitioned"));
    if (c->operation == AK_LOOP) return oracle_affine_step(op);
    return c->op == AFFINE ? oracle_affine_op(as_callback, op) : AK_OK;
}

static void check_one(check_run *run, const char *algorithm, const void *context) {
    const check_case *c = context;
    ak_plan *plan = NULL;
    ak_op op;
    ak_status status = operator_of(run, c, algorithm, &op);
    if (!status && c->features & SMALL_TILES && !strchr(algorithm, '=')) {
        char small[256];
        snprintf(small, sizeof small, "%s block_size=32 items_per_thread=1", algorithm);
        if (make_plan(run, c, op, small, &plan)) plan = NULL; /* It need not have these settings. */
    }
    if (!status && !plan) status = make_plan(run, c, op, algorithm, &plan);
    if (status) {
        check_report_no_plan(run, c->name, algorithm, status);
        return;
    }
    verify_lengths(run, c, op, plan);
    ak_plan_destroy(plan);
}

void check_against_oracle(check_run *run) {
    for (const check_case *c = cases; c < cases + sizeof cases / sizeof *cases; c++) {
        /* A loop over host arrays is the OpenCL CPU device's to run. */
        if (c->operation == AK_LOOP && !run->device && !run->algorithm) continue;
        ak_op op;
        ak_status status = operator_of(run, c, NULL, &op);
        if (status) {
            check_report_no_plan(run, c->name, "", status);
            continue;
        }
        case_call made;
        describe(c, run->device, op, greatest_length(run, c), &made);
        check_each_algorithm(run, c->name, &made.call, check_one, c);
    }
}
