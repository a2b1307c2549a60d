/* Float sums, products and recurrences behave as a loop's do: they move only as their terms do,
 * their zeros, infinities and NaNs are a loop's, and so is the size of their errors. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "float_patterns.h"
#include "float_rules.h"
#include "suites.h"

typedef enum { SUM, PRODUCT, RECURRENCE } kind;

static const pattern *const patterns_of[] = {sum_patterns, product_patterns, recurrence_patterns};

/* A kind of call, for which a device compiles once. */
typedef struct {
    arrangement arrangement;
    int64_t length;
    enum { FROM_NOTHING, FROM_INIT, FROM_CARRY } start;
    bool is_mapped, is_costly; /* A costly map's values are kept between two passes on cc. */
    const char *algorithm;
    bool has_blocks; /* Its algorithm scans in blocks of threads even on a CPU. */

    kind kind;
    ak_type type;
    bool reduces, has_one_factor;
    bool is_literal; /* The pattern's event is at the first element. */
} trial;

static dice data;

static bool is_double(ak_type type) {
    return type == AK_F64 || type == AK_C128;
}

static bool is_complex(ak_type type) {
    return type_kind_of(type) == KIND_COMPLEX;
}

/* ---- Making a call ------------------------------------------------------ */

/* A complex one is turned by quarters, which changes no magnitude and rounds nothing. */
static element element_for(ak_type type, long double value) {
    if (!is_complex(type)) return element_of(type, value);
    if (dice_one_in(&data, 2)) value = -value;
    return dice_one_in(&data, 2) ? element_of_complex(type, 0, value) : element_of(type, value);
}

static void fill_slice(const trial *t, const pattern *p, const call *c, int64_t slice) {
    static const int64_t rarities[] = {1, 7, 60, 900};
    place here = {.dice = &data, .is_double = is_double(t->type)};
    int64_t event = 0, room = t->arrangement.segment_length;
    for (int64_t step = 0; step < t->length; step++, here.step++) {
        bool begins = !step || arrangement_restarts(&t->arrangement, t->length, slice, step);
        if (begins) {
            here.step = here.level = 0;
            do here.rarity = DICE_PICK(&data, rarities);
            while (here.rarity > 1 + t->length / 10);
            event = t->is_literal ? 0 : dice_between(&data, 0, (room ? room : t->length) / 2);
        }
        here.is_first = begins && !c->options.init.type && (step || !c->options.carry_in.type);
        here.since = here.step - event;
        term next = p->at(&here);
        int64_t index = arrangement_visit(&t->arrangement, t->length, slice, step);
        array_set(c->src, index, element_for(t->type, c->options.map ? -next.x : next.x));
        if (t->kind == RECURRENCE)
            array_set(c->options.extra, index, element_for(t->type, next.factor));
    }
}

static void fill(const trial *t, const pattern *p, const call *c) {
    for (int64_t slice = 0; slice < t->arrangement.slices; slice++) fill_slice(t, p, c, slice);
    array_upload(c->src);
    if (t->kind == RECURRENCE) array_upload(c->options.extra);
}

static call call_for(const trial *t, const pattern *p) {
    const arrangement *a = &t->arrangement;
    call c =
        call_of(AK_SCAN, array_new(t->type, arrangement_shape(a, t->length)),
                arrangement_array(a, t->type, t->length), t->kind == SUM ? AK_ADD : AK_MUL, NULL);
    ak_options *o = &c.options;
    *o = arrangement_options(a, t->length);
    o->algorithm = t->algorithm;
    if (t->is_mapped && t->kind != RECURRENCE) o->map = t->is_costly ? "-x * exp2(0.f)" : "-x";
    if (t->kind == RECURRENCE) {
        c.operation = AK_RECURRENCE;
        c.op = AK_NONE;
        o->flags &= ~(uint32_t)AK_EXCLUSIVE;
        o->extra = t->has_one_factor ? array_holding(element_of(t->type, 0))
                                     : arrangement_array(a, t->type, t->length);
        o->extra_count = 1;
    }
    ak_type running = oracle_running_type(&c);
    shape slices = shape_of_slices(shape_of(c.src), o->axis_mask);
    if (t->start == FROM_INIT) o->init = SCALAR(running, p->start);
    if (t->start == FROM_CARRY) {
        o->carry_in = *array_filled(running, slices, p->start);
        o->carry_out = *array_new(running, slices);
    }
    if (t->reduces) {
        c.operation = a->cut == BY_KEYS ? AK_REDUCE_BY_KEY : AK_REDUCE;
        if (a->cut == BY_KEYS)
            o->carry_out = *array_new(AK_I64, SHAPE(1));
        else
            c.dst = array_new(t->type, slices);
    }
    return c;
}

/* ---- Judging it --------------------------------------------------------- */

static void reject_if(const char *problem, const char *how, const pattern *p, const call *c) {
    if (!problem) return;
    call_print(c);
    rig_fail("\"%s\"%s: %s", p->name, how, problem);
}

/* The most that a result may be off, as a share of the same call's result on magnitudes. */
static long double bound_for(const trial *t, const pattern *p) {
    if (p->traits & IS_UNSTABLE) return 0;
    if (t->kind == SUM) return is_double(t->type) ? 2e-13L : 1e-4L;
    if (p->traits & DRIFTS && !t->reduces) return t->kind == PRODUCT ? 1e-4L : 5e-4L;
    return 1;
}

static void run_and_judge(const trial *t, const pattern *p, const call *c) {
    fill(t, p, c);
    reject_if(call_run(c) ? ak_error() : NULL, " failed", p, c);
    array_accept(c->dst);
    if (c->options.carry_out.type) array_accept(&c->options.carry_out);
    reject_if(float_rules_breach(c, &t->arrangement, bound_for(t, p)), "", p, c);
}

static void check_same_bits_in_place(const pattern *p, const call *c, const char *how) {
    call in_place = *c;
    in_place.dst = c->src;
    assert_ok(call_run(&in_place));
    assert_ok(ak_copy(c->dst, c->src));
    array_upload(c->src);
    reject_if(array_difference(c->dst, 0), how, p, c);
}

static void check_same_bits(const pattern *p, const call *c) {
    check_same_bits_in_place(p, c, " in place");
    if (rig.backend != ON_HOST || c->options.map) return;
    static const char *const counts[] = {"1", "3", "8"};
    const char *setting = ak_device_get(rig.device, "threads");
    char before[32], how[32];
    (void)snprintf(before, sizeof before, "%s", setting ? setting : "");
    for (size_t k = 0; k < COUNT(counts); k++) {
        (void)snprintf(how, sizeof how, " with %s threads", counts[k]);
        assert_ok(ak_device_set(rig.device, "threads", counts[k]));
        check_same_bits_in_place(p, c, how);
    }
    assert_ok(ak_device_set(rig.device, "threads", before));
}

/* Only there does Auto give each tile to one thread. */
static bool runs_on_a_cpu(void) {
    if (rig.backend != ON_OPENCL) return rig.backend != ON_CUDA;
    ak_plan *plan;
    ak_array absent = ak_vector(rig.device, AK_F32, NULL, 140001);
    assert_ok(ak_plan_create(AK_SCAN, &absent, &absent, AK_ADD, NULL, &plan));
    bool is_cpu = strstr(ak_plan_get(plan, "algorithm"), "block_size=1 ");
    ak_plan_destroy(plan);
    return is_cpu;
}

static bool suits(const trial *t, const pattern *p) {
    if (is_complex(t->type)) return p->traits & STAYS_FINITE;
    if (!(p->traits & (IS_UNSTABLE | FOLLOWS_SIGN))) return true;
    return !t->has_blocks && t->type != AK_BF16 /* which rounds the terms */ && runs_on_a_cpu();
}

static void check_pattern(const trial *t, const pattern *p) {
    call c = call_for(t, p);
    run_and_judge(t, p, &c);
    if (!t->reduces && !t->arrangement.gap) check_same_bits(p, &c);
    if (t->start == FROM_CARRY && p->traits & CONTINUES) {
        c.options.carry_in = c.options.carry_out;
        c.options.carry_out = *array_like(&c.options.carry_in);
        run_and_judge(t, p, &c);
    }
    arrays_release(NULL);
}

/* Past one of the host's tiles, or for many slices past the rows after which sums rebase. */
static int64_t usual_length(int64_t slices) {
    if (slices > 3) return slices > 100 ? 270 : 530;
    return rig_size(rig.thorough && slices == 1 ? 33001 : 17001, 1100);
}

static void check(trial t, kind of, ak_type type) {
    if (t.is_mapped && rig.no_source) return;
    t.kind = of;
    t.type = type;
    if (!t.length) t.length = usual_length(t.arrangement.slices);
    data.state = rig.seed + (uint64_t)(t.length * 1000 + t.arrangement.slices * 20 + type);
    for (const pattern *p = patterns_of[of]; p->name; p++)
        if (suits(&t, p)) check_pattern(&t, p);
}

/* ---- The smallest inputs that show each fault --------------------------- */

static void check_literally(trial t, kind of, const char *name) {
    const pattern *p = patterns_of[of];
    while (strcmp(p->name, name) != 0) p++;
    t.arrangement = arrangements[0];
    t.kind = of;
    if (!t.type) t.type = AK_F32;
    t.is_literal = true;
    data.state = rig.seed;
    check_pattern(&t, p);
}

TEST(a_sum_of_tenths_never_falls) {
    check_literally((trial){.length = 32}, SUM, "three tenths");
    check_literally((trial){.length = 32, .type = AK_F64}, SUM, "three tenths");
}

TEST(a_weight_of_zero_is_never_drawn) {
    check_literally((trial){.length = rig_size(128000, 1100)}, SUM, "masked weights");
}

TEST(a_product_of_factors_up_to_one_never_rises) {
    check_literally((trial){.length = rig_size(128000, 1100)}, PRODUCT, "at most one");
}

TEST(a_million_factors_near_one_do_not_drift) {
    if (rig.small) skip(); /* Too long for a simulator. */
    check_literally((trial){.length = 1000000}, PRODUCT, "near one");
    check_literally((trial){.length = 1000000}, RECURRENCE, "factors near one");
}

TEST(partial_products_may_leave_the_range) {
    check_literally((trial){.length = 64}, PRODUCT, "counting from zero");
    check_literally((trial){.length = 64}, PRODUCT, "up and far down");
    check_literally((trial){.length = rig_size(100001, 1100)}, PRODUCT, "infinity and halves");
}

TEST(an_infinite_state_stays_infinite) {
    trial t = {.length = rig_size(100001, 1100), .has_one_factor = true};
    check_literally(t, RECURRENCE, "infinite state");
}

TEST(a_nan_factor_makes_a_zero_state_nan) {
    check_literally((trial){.length = 3}, RECURRENCE, "NaN factor on zero");
}

TEST(a_growing_recurrence_keeps_its_balance_on_a_cpu) {
    if (!runs_on_a_cpu()) skip();
    trial t = {.length = 5000, .start = FROM_INIT, .has_one_factor = true};
    check_literally(t, RECURRENCE, "growing");
}

/* ---- Every layout and option -------------------------------------------- */

/* What the shared arrangements lack. Unless the run is thorough, the first few stand for all. */
static const trial options[] = {
    {.arrangement = {.slices = 1, .flags = AK_REVERSE}, .start = FROM_CARRY},
    {.arrangement = {.slices = 70, .cut = BY_KEYS, .segment_length = 61},
     .length = 100,
     .start = FROM_INIT},
    {.arrangement = {.slices = 3, .flags = AK_EXCLUSIVE}, .start = FROM_CARRY, .is_mapped = true},
    {.arrangement = {.slices = 1}, .start = FROM_CARRY},
    {.arrangement = {.slices = 1}, .start = FROM_INIT},
    {.arrangement = {.slices = 1, .flags = AK_EXCLUSIVE}, .start = FROM_INIT},
    {.arrangement = {.slices = 1, .flags = AK_EXCLUSIVE, .cut = BY_HEADS}, .start = FROM_CARRY},
    {.arrangement = {.slices = 1, .flags = AK_REVERSE, .cut = BY_HEADS, .segment_length = 11}},
    {.arrangement = {.slices = 1, .flags = AK_REVERSE, .cut = BY_KEYS, .segment_length = 5003}},
    {.arrangement = {.slices = 1, .cut = BY_OFFSETS, .segment_length = 301}, .start = FROM_INIT},
    {.arrangement = {.slices = 1}, .is_mapped = true},
    {.arrangement = {.slices = 2, .flags = AK_REVERSE, .cut = BY_OFFSETS}},
    {.arrangement = {.slices = 2}, .start = FROM_CARRY},
    {.arrangement = {.slices = 900}, .length = 3},
    {.arrangement = {.slices = 900}, .length = 8, .start = FROM_INIT},
    {.arrangement = {.slices = 300, .flags = AK_EXCLUSIVE}, .length = 13, .start = FROM_CARRY},
    {.arrangement = {.slices = 300, .flags = AK_REVERSE}, .length = 64},
    {.arrangement = {.slices = 4, .are_columns = true}, .length = 9001, .start = FROM_CARRY},
    {.arrangement = {.slices = 37, .are_columns = true}, .start = FROM_CARRY},
    {.arrangement = {.slices = 19, .are_columns = true, .cut = BY_KEYS}, .start = FROM_INIT},
};

static void check_layouts(kind of) {
    for (size_t k = 0; k < arrangement_count(); k++)
        check((trial){.arrangement = arrangements[k]}, of, AK_F32);
    for (size_t k = 0; k < (rig.thorough ? COUNT(options) : rig.small ? 2 : 3); k++)
        check(options[k], of, AK_F32);
}

/* Around the ends of vectors and tiles, and long enough for threads and for a slice's parts. */
static void check_lengths(kind of) {
    static const int64_t lengths[] = {2, 7, 16, 33, 64, 65, 255, 513, 4096, 8193, 16384};
    for (size_t k = 0; rig.thorough && k < COUNT(lengths); k++)
        check((trial){.arrangement = arrangements[0], .length = lengths[k], .start = FROM_CARRY},
              of, AK_F32);
    if (rig.small) skip(); /* The rest is too long for a simulator. */
    check((trial){.arrangement = arrangements[0], .length = 140001}, of, AK_F32);
    check((trial){.arrangement = arrangements[1], .length = 70001}, of, AK_F32);
}

static void check_types(kind of, ak_type first, ak_type second) {
    const trial trials[] = {{.arrangement = arrangements[0]}, options[0],
                            {.arrangement = arrangements[1]}, {.arrangement = arrangements[3]},
                            {.arrangement = arrangements[5]}, options[1]};
    for (size_t k = 0; k < (rig.thorough ? COUNT(trials) : 1); k++) {
        trial t = trials[k];
        if (!t.length && t.arrangement.slices < 3) t.length = rig_size(9001, 1100);
        check(t, of, first);
        if (rig.thorough && k < 3) check(t, of, second);
    }
}

/* ---- Every algorithm ---------------------------------------------------- */

enum { ON_CPUS = ON_OPENCL | ON_CC, WHOLE = 0, COLUMNS = 1, WIDE = 4, ROWS = 6 };

/* Tiles are small, so that short arrays reach every level. decoupled_lookback is not here, since
 * it may move against a term. */
static const struct {
    int runs_on;
    const char *algorithm;
    int arrangement;
    bool has_blocks;
} algorithms[] = {
    {ON_HOST, SMALL_PARTITIONS, WHOLE, false},
    {ON_HOST, SMALL_PARTITIONS " stream_bytes=0", WHOLE, false},
    {ON_HOST, SMALL_PARTITIONS, COLUMNS, false},
    {ON_HOST, SMALL_PARTITIONS " stream_bytes=0", WIDE, false},
    {ON_HOST, SMALL_PARTITIONS, ROWS, false},
    {ON_HOST, SMALL_PARTITIONS " strategy=across", COLUMNS, false},
    {ON_HOST, SMALL_PARTITIONS " strategy=across", ROWS, false},
    {ON_HOST, "partitioned tile_bytes=49152 thread_bytes=0", WHOLE, false},
    {ON_HOST, "partitioned tile_bytes=524288", WHOLE, false},
    {ON_CPUS, "single_pass block_size=1 items_per_thread=96 streaming=1", WHOLE, false},
    {ON_CPUS, "slice_scan strategy=split", ROWS, false},
    {ON_CPUS, "slice_scan strategy=split streaming=1", COLUMNS, false},
    {ON_CPUS, "slice_scan strategy=thread streaming=1", ROWS, false},
    {ON_CC, "lockstep", ROWS, false},
    {ON_CC, "lockstep", WIDE, false},
    {ON_OPENCL, "single_pass block_size=8 items_per_thread=2 patience=1", WHOLE, true},
    {ON_DEVICES, "scan_prefixes block_size=8 items_per_thread=3 block_scan=raking", WHOLE, true},
    {ON_DEVICES, "slice_scan strategy=block block_size=8 items_per_thread=2", ROWS, true},
    {ON_DEVICES, "scan_prefixes block_size=16 items_per_thread=1 block_scan=hillis_steele", WHOLE,
     true},
    {ON_DEVICES,
     "scan_prefixes block_size=16 items_per_thread=4 block_scan=blelloch staging=shared", WHOLE,
     true},
    {ON_DEVICES, "scan_prefixes block_size=64 items_per_thread=1 block_scan=sklansky", WHOLE, true},
    {ON_CUDA, "single_pass block_size=32 items_per_thread=1", WHOLE, true},
    {ON_CUDA, "single_pass block_size=64 items_per_thread=4 staging=async stages=2", WHOLE, true},
    {ON_CUDA, "slice_scan strategy=warp items_per_thread=2", ROWS, true},
    {ON_CUDA, "slice_scan strategy=thread", ROWS, true},
    {ON_CUDA, "slice_scan strategy=split block_size=32 items_per_thread=2", ROWS, true},
    {ON_CUDA, "slice_scan strategy=split block_size=64 items_per_thread=2", COLUMNS, true},
};

/* Unless the run is thorough, products and recurrences take turns. */
static void check_algorithms(kind of) {
    for (size_t k = 0; k < COUNT(algorithms); k++) {
        if (!(algorithms[k].runs_on & rig.backend)) continue;
        if (!rig.thorough && of != SUM && k % 2 == (of == RECURRENCE)) continue;
        /* A recurrence's pairs are made as they are read, so no plain copy can stage them. */
        trial t = {.arrangement = arrangements[algorithms[k].arrangement],
                   .algorithm = algorithms[k].algorithm,
                   .has_blocks = algorithms[k].has_blocks};
        t.start = k % 3 ? FROM_NOTHING : FROM_CARRY;
        if (t.has_blocks) t.length = rig_size(9001, 1100);
        check(t, of, AK_F32);
        if (rig.thorough && k % 2) check(t, of, AK_F64);
    }
}

/* ---- The tests of each kind --------------------------------------------- */

#define TESTS_OF(plural, of)                                                                       \
    TEST(plural##_keep_the_rules_in_every_layout) {                                                \
        check_layouts(of);                                                                         \
    }                                                                                              \
    TEST(plural##_keep_the_rules_at_every_length) {                                                \
        check_lengths(of);                                                                         \
    }                                                                                              \
    TEST(plural##_keep_the_rules_under_every_algorithm) {                                          \
        check_algorithms(of);                                                                      \
    }                                                                                              \
    TEST(plural##_of_doubles_and_halves_keep_the_rules) {                                          \
        check_types(of, AK_F64, (of) == SUM ? AK_F16 : AK_BF16);                                   \
    }                                                                                              \
    TEST(plural##_of_complex_numbers_keep_the_rules) {                                             \
        check_types(of, AK_C64, AK_C128);                                                          \
    }

TESTS_OF(sums, SUM)
TESTS_OF(products, PRODUCT)
TESTS_OF(recurrences, RECURRENCE)

TEST(sums_of_a_costly_map_keep_the_rules) {
    if (rig.backend != ON_CC) skip();
    trial t = {.arrangement = arrangements[WHOLE], .is_mapped = true, .is_costly = true};
    t.length = 70001;
    check(t, SUM, AK_F32);
    t.arrangement = arrangements[COLUMNS];
    t.algorithm = "slice_scan strategy=split";
    check(t, SUM, AK_F32);
}

TEST(reduced_products_have_a_loops_zeros_and_infinities) {
    for (size_t k = 0; k < (rig.thorough ? ARRANGEMENTS : 2); k++) {
        if (!arrangement_can_reduce(&arrangements[k])) continue;
        trial t = {.arrangement = arrangements[k], .reduces = true};
        check(t, PRODUCT, AK_F32);
        if (rig.thorough && k < 2) check(t, PRODUCT, AK_F64);
    }
    if (!rig.thorough) return;
    check(
        (trial){.arrangement = {.slices = 300}, .length = 70, .start = FROM_INIT, .reduces = true},
        PRODUCT, AK_F32);
    check((trial){.arrangement = arrangements[0], .reduces = true}, PRODUCT, AK_C64);
}

TEST(products_by_key_have_a_loops_zeros_and_infinities) {
    static const int64_t run_lengths[] = {0, 70, 1000};
    for (size_t k = 0; k < COUNT(run_lengths); k++) {
        trial t = {.arrangement = {.slices = 1, .cut = BY_KEYS, .segment_length = run_lengths[k]},
                   .reduces = true};
        check(t, PRODUCT, AK_F32);
        if (rig.thorough) check(t, PRODUCT, AK_F64);
    }
}

#define LISTED_OF(plural)                                                                          \
    LISTED(plural##_keep_the_rules_in_every_layout),                                               \
        LISTED(plural##_keep_the_rules_at_every_length),                                           \
        LISTED(plural##_keep_the_rules_under_every_algorithm),                                     \
        LISTED(plural##_of_doubles_and_halves_keep_the_rules),                                     \
        LISTED(plural##_of_complex_numbers_keep_the_rules)

static const struct CMUnitTest tests[] = {
    LISTED(a_sum_of_tenths_never_falls),
    LISTED(a_weight_of_zero_is_never_drawn),
    LISTED(a_product_of_factors_up_to_one_never_rises),
    LISTED(a_million_factors_near_one_do_not_drift),
    LISTED(partial_products_may_leave_the_range),
    LISTED(an_infinite_state_stays_infinite),
    LISTED(a_nan_factor_makes_a_zero_state_nan),
    LISTED(a_growing_recurrence_keeps_its_balance_on_a_cpu),
    LISTED_OF(sums),
    LISTED_OF(products),
    LISTED_OF(recurrences),
    LISTED(sums_of_a_costly_map_keep_the_rules),
    LISTED(reduced_products_have_a_loops_zeros_and_infinities),
    LISTED(products_by_key_have_a_loops_zeros_and_infinities),
};

const suite floats_suite = {"floats", UNDER_AUTO, tests, COUNT(tests)};
