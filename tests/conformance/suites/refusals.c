/* Calls that must be refused, with a message that names the argument, and with nothing written. */
#include <stdlib.h>
#include <string.h>

#include "suites.h"

#define assert_wrong(call, words) assert_refused(call, AK_ERR_ARGUMENT, words)
#define assert_unsupported(call, words) assert_refused(call, AK_ERR_UNSUPPORTED, words)

static ak_array *ones(ak_type type) {
    return array_filled(type, SHAPE(8), 1);
}

static ak_status sum_with(const ak_options *options) {
    return ak_scan(ones(AK_I32), ones(AK_I32), AK_ADD, options);
}

static ak_status sum_into(const ak_array *dst) {
    return ak_scan(dst, ones(AK_I32), AK_ADD, NULL);
}

static ak_status sum_by(const char *algorithm) {
    return sum_with(AK_WITH(.algorithm = algorithm));
}

static ak_array part_of(const ak_array *vector, int64_t first, int64_t length) {
    ak_array part = *vector;
    part.offset += first * part.strides[0];
    part.shape[0] = length;
    return part;
}

/* ---- Arrays ------------------------------------------------------------- */

TEST(missing_and_malformed_arrays) {
    assert_wrong(sum_into(NULL), "dst");
    assert_wrong(ak_scan(ones(AK_I32), NULL, AK_ADD, NULL), "src");
    ak_array good = *ones(AK_I32), bad[] = {good, good, good, good, good, good, good, good};
    bad[0].type = 99;
    bad[1].type = AK_ADD;
    bad[2].rank = AK_MAX_RANK + 1;
    bad[3].rank = -1;
    bad[4].shape[0] = -8;
    bad[5].reserved = 1;
    bad[6].data = NULL;
    bad[7] = ak_vector(rig.device, AK_I32, good.data, -1);
    for (size_t k = 0; k < COUNT(bad); k++) {
        assert_wrong(sum_into(&bad[k]), "dst");
        assert_wrong(ak_scan(ones(AK_I32), &bad[k], AK_ADD, NULL), "src");
    }
    ak_array index = ak_vector(rig.device, AK_INDEX, NULL, 8);
    assert_wrong(sum_into(&index), "dst");
}

TEST(shapes_that_differ) {
    assert_wrong(sum_into(array_new(AK_I32, SHAPE(9))), "dst");
    assert_wrong(sum_into(array_new(AK_I32, SHAPE(2, 4))), "dst");
    ak_array shorter = *array_new(AK_I32, SHAPE(7));
    assert_wrong(sum_with(AK_WITH(.heads = shorter)), "heads");
    assert_wrong(sum_with(AK_WITH(.keys = shorter)), "keys");
    assert_wrong(sum_with(AK_WITH(.map = "x + x1", .extra = &shorter, .extra_count = 1)), "extra");
    assert_wrong(sum_with(AK_WITH(.carry_in = shorter)), "carry_in");
    assert_wrong(sum_with(AK_WITH(.carry_out = shorter)), "carry_out");
    assert_wrong(sum_with(AK_WITH(.init = shorter)), "init");
    assert_wrong(sum_with(AK_WITH(.scale = shorter)), "scale");
    assert_wrong(sum_with(AK_WITH(.offsets = *array_new(AK_I32, SHAPE(2, 2)))), "offsets");
}

TEST(devices_that_differ) {
    if (!rig.device) skip(); /* There is no second device to mix in. */
    ak_array *on_host = array_laid_out(AK_I32, SHAPE(8), (layout){.on_host = true});
    assert_wrong(sum_into(on_host), "device");
    assert_wrong(sum_with(AK_WITH(.heads = *on_host)), "device");
}

TEST(views_that_leave_their_buffer) {
    if (!(rig.backend & ON_DEVICES)) skip(); /* Nothing tells the size of host memory. */
    ak_array after = *ones(AK_I32), before = after;
    after.offset = 2 * after.offset + 4;
    before.strides[0] = -400;
    assert_wrong(sum_into(&after), "dst");
    assert_wrong(ak_scan(ones(AK_I32), &before, AK_ADD, NULL), "src");
}

TEST(misaligned_views) {
    ak_array start = part_of(array_new(AK_I32, SHAPE(16)), 0, 8), step = start;
    start.offset += 2;
    step.strides[0] = 6;
    assert_wrong(sum_into(&start), "align");
    assert_wrong(sum_into(&step), "align");
}

TEST(sizes_that_overflow) {
    ak_array far = *ones(AK_I32), many = *array_new(AK_I32, SHAPE(1, 1, 1));
    far.strides[0] = INT64_MAX / 16 * 4;
    assert_wrong(sum_into(&far), "dst");
    for (int axis = 0; axis < 3; axis++)
        many.shape[axis] = INT64_C(1) << 22, many.strides[axis] = 0;
    assert_wrong(ak_reduce(&SCALAR(AK_I32, 0), &many, AK_ADD, NULL), "src");
    assert_int_equal(ak_dense(NULL, AK_I32, &far, 3, many.shape).type, -1);
}

TEST(outputs_that_overlap) {
    ak_array *room = array_filled(AK_I32, SHAPE(16), 1);
    ak_array x = part_of(room, 0, 8), shifted = part_of(room, 1, 8), retyped = x, folded = x;
    ak_array flipped = part_of(room, 7, 8), inside = part_of(room, 3, 0), bytes = *room;
    retyped.type = AK_F32;
    flipped.strides[0] = -4;
    folded.strides[0] = 0;
    inside.rank = 0;
    inside.strides[0] = 0;
    bytes.type = AK_U8;
    bytes.strides[0] = 1;
    assert_wrong(ak_scan(&shifted, &x, AK_ADD, NULL), "overlap");
    assert_wrong(ak_scan(&flipped, &x, AK_ADD, NULL), "overlap");
    assert_wrong(ak_scan(&retyped, &x, AK_ADD, NULL), "overlap");
    assert_wrong(sum_into(&folded), "dst");
    assert_wrong(ak_scan(&x, ones(AK_I32), AK_ADD, AK_WITH(.heads = x)), "heads");
    assert_wrong(ak_scan(&x, ones(AK_I32), AK_ADD, AK_WITH(.keys = x)), "keys");
    assert_wrong(ak_scan(&x, ones(AK_I32), AK_ADD, AK_WITH(.offsets = x)), "offsets");
    assert_wrong(ak_scan(&x, ones(AK_I32), AK_ADD, AK_WITH(.carry_out = inside)), "carry_out");
    assert_wrong(ak_scan(ones(AK_I32), &x, AK_ADD, AK_WITH(.carry_out = inside)), "carry_out");
    assert_wrong(ak_scan(&x, ones(AK_I32), AK_ADD, AK_WITH(.workspace = bytes)), "workspace");
    assert_wrong(
        ak_scan(&x, ones(AK_I32), AK_ADD, AK_WITH(.map = "x1", .extra = &x, .extra_count = 1)),
        "extra");
    assert_wrong(ak_reduce(&inside, &x, AK_ADD, NULL), "overlap");
    assert_wrong(ak_findall(&x, &SCALAR(AK_I64, 0), &x, NULL), "overlap");
}

/* ---- Types and operators ------------------------------------------------ */

TEST(operators_that_do_not_suit_the_type) {
    assert_wrong(ak_scan(ones(AK_I32), ones(AK_I32), AK_I32, NULL), "op");
    assert_wrong(ak_scan(ones(AK_I32), ones(AK_I32), 123456, NULL), "op");
    assert_wrong(ak_scan(ones(AK_I32), ones(AK_I32), body_step(STEP_SUM), NULL), "step");
    assert_wrong(ak_scan(ones(AK_I32), ones(AK_I32), AK_LOGADDEXP, NULL), "logaddexp");
    assert_wrong(ak_scan(ones(AK_F32), ones(AK_F32), AK_XOR, NULL), "xor");
    assert_wrong(ak_scan(ones(AK_C64), ones(AK_C64), AK_MAX, NULL), "max");
    assert_wrong(ak_scan(ones(AK_F64), ones(AK_C64), AK_ADD, NULL), "dst");
    assert_wrong(ak_scan(ones(AK_U64), ones(AK_I8), AK_MIN, NULL), "u64");
    assert_wrong(ak_scan(ones(AK_I64), ones(AK_I64), custom_get(CUSTOM_PACKED)->callback,
                         AK_WITH(.acctype = AK_I64)),
                 "u32");
}

TEST(running_types_that_cannot_hold_the_elements) {
    ak_array *structs = array_new(custom_get(CUSTOM_AFFINE)->type, SHAPE(8));
    assert_wrong(ak_scan(ones(AK_F32), ones(AK_F32), AK_ADD, AK_WITH(.acctype = AK_I64)),
                 "acctype");
    assert_wrong(ak_scan(ones(AK_C64), ones(AK_C64), AK_ADD, AK_WITH(.acctype = AK_F64)),
                 "acctype");
    assert_wrong(
        ak_scan(structs, structs, custom_get(CUSTOM_AFFINE)->text, AK_WITH(.acctype = AK_U64)),
        "acctype");
    assert_wrong(sum_with(AK_WITH(.acctype = 99)), "acctype");
    assert_wrong(sum_with(AK_WITH(.carry_in = SCALAR(AK_I64, 0))), "carry_in");
    assert_wrong(sum_with(AK_WITH(.carry_out = SCALAR(AK_I16, 0))), "carry_out");
    assert_wrong(sum_with(AK_WITH(.neutral = SCALAR(AK_F32, 0))), "neutral");
}

TEST(custom_types_that_do_not_join) {
    const custom *f = custom_get(CUSTOM_AFFINE);
    ak_array *x = array_new(f->type, SHAPE(8)), made = {0};
    assert_wrong(ak_scan(array_new(custom_get(CUSTOM_MATRIX)->type, SHAPE(8)), x, f->text, NULL),
                 "matrix");
    assert_wrong(ak_scan(x, x, f->op, AK_WITH(.scale = SCALAR(AK_I32, 2))), "scale");
    assert_wrong(ak_scan(x, x, AK_ADD, NULL), "affine");
    assert_wrong(ak_scan(ones(AK_I32), x, f->text, NULL), "dst");
    assert_wrong(ak_scan(x, ones(AK_I32), f->text, NULL), "src");
    assert_wrong(ak_scan(x, ones(AK_I32), f->text, AK_WITH(.map = "x", .store = "y")), "acctype");
    assert_wrong(ak_scan_new(&made, ones(AK_I32), AK_ADD, AK_WITH(.map = "x")), "acctype");
    assert_wrong(ak_scan_new(&made, ones(AK_I32), AK_ADD, AK_WITH(.store = "y")), "acctype");
    assert_null(made.data);
}

TEST(calls_that_could_need_a_neutral_element) {
    ak_op op = custom_get(CUSTOM_PACKED)->op;
    ak_array *x = ones(AK_U32), *none = array_new(AK_U32, SHAPE(0)), carry = SCALAR(AK_U32, 1);
    assert_wrong(ak_scan(x, x, op, AK_WITH(.flags = AK_EXCLUSIVE)), "neutral");
    assert_wrong(ak_scan(none, none, op, AK_WITH(.flags = AK_EXCLUSIVE)), "neutral");
    assert_wrong(
        ak_scan(x, x, op, AK_WITH(.flags = AK_EXCLUSIVE, .carry_in = carry, .heads = *ones(AK_U8))),
        "neutral");
    assert_wrong(ak_scan(none, none, op, AK_WITH(.carry_out = carry)), "neutral");
    assert_wrong(ak_reduce(&carry, none, op, NULL), "neutral");
    verify_scan(x, x, op, AK_WITH(.flags = AK_EXCLUSIVE, .carry_in = carry));
}

TEST(callbacks_off_the_host) {
    if (!rig.device) skip();
    assert_unsupported(
        ak_scan(ones(AK_U32), ones(AK_U32), custom_get(CUSTOM_PACKED)->callback, NULL), "host");
}

TEST(definitions_past_the_limits) {
    ak_type type = AK_NONE;
    ak_op op = AK_NONE;
    assert_wrong(ak_type_define("vast", "typedef struct { char a[1025]; } vast;", 1025, 1, &type),
                 "1025");
    assert_wrong(ak_type_define("odd", "typedef struct { char a[6]; } odd;", 6, 3, &type),
                 "alignment");
    assert_wrong(ak_type_define("two words", "typedef int two;", 4, 4, &type), "two words");
    assert_wrong(ak_type_define("ak_mine", "typedef int ak_mine;", 4, 4, &type), "ak_mine");
    assert_wrong(ak_op_define(NULL, NULL, 0, &op), "body");
    assert_wrong(ak_op_define("a", NULL, 1 << 9, &op), "traits");
    assert_wrong(ak_op_define_host(AK_I32, NULL, NULL, 0, &op), "combine");

    static char text[(1 << 20) + 2];
    memset(text, 'a', sizeof text - 1);
    assert_wrong(ak_op_define(text, NULL, 0, &op), "MiB");
    assert_wrong(sum_with(AK_WITH(.map = text)), "MiB");
    assert_true(type == AK_NONE && op == AK_NONE);
}

/* ---- Options ------------------------------------------------------------ */

TEST(options_from_another_version) {
    assert_wrong(sum_with(&(ak_options){0}), "size");
    assert_wrong(sum_with(AK_WITH(.flags = 1 << 20)), "flags");
    struct {
        ak_options known;
        uint64_t later;
    } grown = {.known.size = sizeof grown, .later = 1};
    assert_wrong(sum_with(&grown.known), "option");
    grown.later = 0;
    ak_array *x = ones(AK_I32);
    call c = call_of(AK_SCAN, x, x, AK_ADD, NULL);
    verify_outcome(&c, ak_scan(x, x, AK_ADD, &grown.known));
}

TEST(options_that_do_not_go_together) {
    ak_array marks = *ones(AK_I32), carry = SCALAR(AK_I32, 0), many[17];
    for (size_t k = 0; k < COUNT(many); k++) many[k] = marks;
    assert_wrong(sum_with(AK_WITH(.axis_mask = AK_AXIS(-1))), "axis");
    assert_wrong(sum_with(AK_WITH(.heads = marks, .keys = marks)), "keys");
    assert_wrong(sum_with(AK_WITH(.heads = marks, .offsets = marks)), "offsets");
    assert_wrong(sum_with(AK_WITH(.keys = marks, .carry_in = carry)), "carry_in");
    assert_wrong(sum_with(AK_WITH(.offsets = marks, .carry_in = carry)), "carry_in");
    assert_wrong(sum_with(AK_WITH(.heads = *ones(AK_F32))), "heads");
    assert_wrong(sum_with(AK_WITH(.offsets = *ones(AK_F64))), "offsets");
    assert_wrong(sum_with(AK_WITH(.extra = many, .extra_count = 1)), "extra");
    assert_wrong(sum_with(AK_WITH(.map = "x", .extra = many, .extra_count = 17)), "extra");
    assert_wrong(sum_with(AK_WITH(.map = "x", .extra_count = 1)), "extra");
    assert_wrong(sum_with(AK_WITH(.queue = many)), "queue");
    assert_wrong(sum_with(AK_WITH(.workspace = marks)), "workspace");
}

static void assert_offsets_refused(const ak_array *offsets, const char *words) {
    ak_array *x = ones(AK_F32), *totals = array_new(AK_F32, SHAPE(offsets->shape[0] - 1));
    const ak_options *options = AK_WITH(.offsets = *offsets);
    assert_wrong(ak_scan(ones(AK_F32), x, AK_ADD, options), words);
    assert_wrong(ak_reduce(totals, x, AK_ADD, options), words);
    assert_wrong(ak_recurrence(ones(AK_F32), x, x, options), words);
}

TEST(offsets_that_fall_or_leave_the_slice) {
    if (rig.backend & ON_DEVICES) skip(); /* Reading them would mean waiting for the device. */
    static const ak_type types[] = {AK_I8, AK_U8, AK_I16, AK_U16, AK_I32, AK_U32, AK_I64, AK_U64};
    for (size_t k = 0; k < COUNT(types); k++) {
        assert_offsets_refused(VECTOR(types[k], 0, 5, 2, 8), "offsets[2]=2 follows 5");
        assert_offsets_refused(VECTOR(types[k], 0, 4, 100), "offsets[2]=100");
        assert_offsets_refused(VECTOR(types[k], 9), "offsets[0]=9");
        if (k % 2 == 0) assert_offsets_refused(VECTOR(types[k], -1, 0, 8), "offsets[0]=-1");
    }
    assert_offsets_refused(VECTOR(AK_U32, 0, UINT32_MAX, 1), "offsets[1]=4294967295");
    assert_offsets_refused(VECTOR(AK_U64, 0, 0x1p63, 1), "offsets[1]=9223372036854775808");
    assert_offsets_refused(VECTOR(AK_BOOL, 1, 0), "offsets[1]=0");
    ak_array positions = ak_vector(NULL, AK_INDEX, NULL, 10);
    assert_offsets_refused(&positions, "offsets[9]=9");

    ak_array *rows = array_filled(AK_I32, SHAPE(4, 3), 1), *late = VECTOR(AK_I32, 0, 4);
    assert_wrong(ak_scan(rows, rows, AK_ADD, AK_WITH(.offsets = *late, .axis_mask = AK_AXIS(1))),
                 "the length of a slice, 3");
}

/* Threads share so many, in batches. */
TEST(one_bad_offset_among_many_even_in_a_plans_run) {
    if (rig.backend & ON_DEVICES) skip();
    enum { MANY = (1 << 18) + 3 };
    static const int64_t places[] = {1, (1 << 16) - 1, 1 << 16, (1 << 16) + 1, MANY - 1};
    for (int way = 0; way < 3; way++) {
        ak_array *offsets =
            array_laid_out(way ? AK_I64 : AK_I32, SHAPE(MANY), (layout){.gap = way / 2});
        ak_array *x = ones(AK_I32), *y = array_new(AK_I32, SHAPE(8));
        const ak_options *options = AK_WITH(.offsets = *offsets);
        ak_plan *plan;
        assert_ok(ak_plan_create(AK_SCAN, y, x, AK_ADD, options, &plan));
        for (size_t k = 0; k < COUNT(places); k++) {
            for (int64_t at = 0; at < MANY; at++)
                array_set(offsets, at, element_of(offsets->type, at == places[k] ? 3 : 4));
            array_upload(offsets);
            assert_wrong(ak_plan_run(plan, y, x, options), "=3 follows 4");
        }
        ak_plan_destroy(plan);
    }
}

TEST(options_that_an_operation_has_no_use_for) {
    ak_array *x = ones(AK_I32), *y = ones(AK_I32), one = SCALAR(AK_I64, 0),
             other = SCALAR(AK_I64, 0);
    ak_op step = body_step(STEP_SUM);
    assert_wrong(ak_reduce(&one, x, AK_ADD, AK_WITH(.flags = AK_EXCLUSIVE)), "EXCLUSIVE");
    assert_wrong(ak_reduce(&one, x, AK_ADD, AK_WITH(.heads = *y)), "heads");
    assert_wrong(ak_reduce(y, x, AK_ADD, NULL), "dst");

    assert_wrong(ak_findall(y, &one, x, AK_WITH(.init = other)), "init");
    assert_wrong(ak_findall(y, &one, x, AK_WITH(.axis_mask = AK_AXIS(0))), "axis_mask");
    assert_wrong(ak_findall(y, &one, x, AK_WITH(.flags = AK_REVERSE)), "findall");
    assert_wrong(ak_findall(y, &SCALAR(AK_I32, 0), x, NULL), "count");
    assert_wrong(ak_findall(y, NULL, x, NULL), "count");
    assert_wrong(ak_findall(ones(AK_F32), &one, x, NULL), "dst");
    assert_wrong(ak_findall(array_new(AK_I32, SHAPE(2, 4)), &one, x, NULL), "dst");
    assert_wrong(ak_findall(ones(AK_I8), &one, array_new(AK_I32, SHAPE(129)), NULL), "dst");

    assert_wrong(ak_loop(y, x, step, NULL), "init");
    assert_wrong(ak_loop(y, x, step, AK_WITH(.init = one, .carry_in = other)), "carry_in");
    assert_wrong(ak_loop(y, x, step, AK_WITH(.init = one, .heads = *x)), "heads");
    assert_wrong(ak_loop(y, x, step, AK_WITH(.init = one, .flags = AK_EXCLUSIVE)), "EXCLUSIVE");
    assert_wrong(ak_loop(y, x, AK_ADD, AK_WITH(.init = one)), "step");
}

TEST(algorithms_are_obeyed_or_refused) {
    assert_wrong(sum_by("bubble_scan"), "bubble_scan");
    if (rig.no_source) return;
    assert_unsupported(sum_by("block_reduce"), "block_reduce");
    assert_unsupported(sum_by("slice_scan"), "slice_scan");
    assert_wrong(sum_by("scan_prefixes colour=red"), "colour");
    assert_wrong(sum_by("scan_prefixes block_size=400"), "400");
    assert_wrong(sum_by("scan_prefixes block_size=2048"), "2048");
    assert_wrong(sum_by("scan_prefixes block_size=0"), "block_size");
    assert_wrong(sum_by("scan_prefixes block_size=many"), "block_size");
    assert_wrong(sum_by("scan_prefixes items_per_thread=0"), "items_per_thread");
    assert_wrong(sum_by("scan_prefixes block_scan=bogus"), "bogus");
    if (rig.backend != ON_CUDA)
        assert_unsupported(sum_by("decoupled_lookback"), "decoupled_lookback");
    if (rig.backend != ON_HOST) assert_unsupported(sum_by("partitioned"), "partitioned");
    if (rig.backend & ON_DEVICES)
        assert_unsupported(sum_by("scan_prefixes items_per_thread=100000000"), "items_per_thread");
    ak_array *x = array_filled(AK_I32, SHAPE(4, 4), 1);
    assert_unsupported(
        ak_scan(x, x, AK_ADD, AK_WITH(.axis_mask = AK_AXIS(1), .algorithm = "single_pass")),
        "single_pass");
}

TEST(devices_and_copies) {
    ak_device *device = NULL;
    assert_int_not_equal(ak_device_open("abacus:0", &device), AK_OK);
    assert_non_null(strstr(ak_error(), "abacus"));
    assert_wrong(ak_device_set(rig.device, "colour", "red"), "colour");
    assert_wrong(ak_device_set(rig.device, "threads", "several"), "several");
    assert_null(ak_device_get(rig.device, "colour"));
    assert_wrong(ak_copy(ones(AK_I32), ones(AK_U32)), "u32");
    assert_wrong(ak_copy(ones(AK_I32), array_new(AK_I32, SHAPE(9))), "shape");
    assert_wrong(ak_copy(ones(AK_I32), array_laid_out(AK_I32, SHAPE(8), (layout){.gap = 1})),
                 "src");
}

static const struct CMUnitTest tests[] = {
    LISTED(missing_and_malformed_arrays),
    LISTED(shapes_that_differ),
    LISTED(devices_that_differ),
    LISTED(views_that_leave_their_buffer),
    LISTED(misaligned_views),
    LISTED(sizes_that_overflow),
    LISTED(outputs_that_overlap),
    LISTED(operators_that_do_not_suit_the_type),
    LISTED(running_types_that_cannot_hold_the_elements),
    LISTED(custom_types_that_do_not_join),
    LISTED(calls_that_could_need_a_neutral_element),
    LISTED(callbacks_off_the_host),
    LISTED(definitions_past_the_limits),
    LISTED(options_from_another_version),
    LISTED(options_that_do_not_go_together),
    LISTED(offsets_that_fall_or_leave_the_slice),
    LISTED(one_bad_offset_among_many_even_in_a_plans_run),
    LISTED(options_that_an_operation_has_no_use_for),
    LISTED(algorithms_are_obeyed_or_refused),
    LISTED(devices_and_copies),
};

const suite refusals_suite = {"refusals", UNDER_AUTO, tests, COUNT(tests)};
