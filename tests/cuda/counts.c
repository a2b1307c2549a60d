/* Counts what untuned calls do on the simulator, and holds each to its budget.
 *
 * The simulated GPU has 3 multiprocessors where an H100 has 132, so each row has about a 44th of
 * the slices, or of the length, of the call that it stands for. */
#include "akscan.h"
#include "ptxsim.h"
#include "workbench.h"

#include <ctype.h>
#include <cuda.h>
#include <fnmatch.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: cuda_counts [--algorithm 'NAME SETTING=VALUE ...'] [ROW...]\n"
    "Prints Auto's counts on the simulator, and under them those of the algorithm.\n"
    "A ROW may have * and ?. Your own variants are found in $AK_VARIANTS.\n";

enum { UNITS = 3, MOST_ARRAYS = 5 };

typedef enum {
    SUM,
    SUM_BY_KEY,
    LOG_SUM,
    RANKED_MAXIMUM,
    RECURRENCE,
    ADJOINT,
    LOOP,
    TOTAL,
    SORT
} call_kind;

typedef struct {
    double passes, sectors, access_bytes, instructions;
} budget;

/* An H100 runs about 9 instructions for each byte that its memory moves. Where a row does not begin
 * and end on 16 bytes, some elements go singly, so the mean access is a little under 16. */
static const budget usual = {1.05, 1.3, 15, 9};

typedef struct {
    const char *name;
    call_kind kind;
    ak_type type;
    int64_t shape[3]; /* Scanned along the middle axis. */
    bool is_transposed;
    const budget *own; /* If the usual one is out of reach. */
} row;

// clang-format off
static const row rows[] = {
    {"sum/f32", SUM, AK_F32, .shape = {1, 1 << 20, 1}},
    {"sum/bf16", SUM, AK_BF16, .shape = {1, 1 << 21, 1}},
    {"sum/i8", SUM, AK_I8, .shape = {1, 1 << 21, 1}},
    {"sum/f32/keys", SUM_BY_KEY, AK_F32, .shape = {1, 1 << 19, 1}},
    {"recurrence/bf16/rows", RECURRENCE, AK_BF16, .shape = {64, 4096, 1}},
    {"recurrence/bf16/columns", RECURRENCE, AK_BF16, .shape = {2, 4096, 128}},
    {"recurrence/bf16/few_columns", RECURRENCE, AK_BF16, .shape = {1, 4096, 128}},
    {"recurrence/bf16/split_columns", RECURRENCE, AK_BF16, .shape = {1, 8192, 16}},
    {"recurrence/f32/vector", RECURRENCE, AK_F32, .shape = {1, 1 << 19, 1}},
    {"backward/bf16/rows", ADJOINT, AK_BF16, .shape = {64, 4096, 1}},
    {"backward/bf16/columns", ADJOINT, AK_BF16, .shape = {2, 4096, 128}},
    {"sum/bf16/columns", SUM, AK_BF16, .shape = {2, 4096, 128}},
    {"sum/f32/3_columns", SUM, AK_F32, .shape = {1, 1 << 17, 3}},
    {"sum/f32/long_rows", SUM, AK_F32, .shape = {2, 131072, 1}},
    {"sum/f32/rows_of_4096", SUM, AK_F32, .shape = {64, 4096, 1}},
    {"sum/f32/rows_of_197", SUM, AK_F32, .shape = {1024, 197, 1}},
    {"sum/f32/rows_of_33", SUM, AK_F32, .shape = {8192, 33, 1}},
    {"sum/f32/rows_of_7", SUM, AK_F32, .shape = {32768, 7, 1}},
    {"sum/f32/rows_of_50257", SUM, AK_F32, .shape = {24, 50257, 1}},
    {"sum/bf16/rows_of_50257", SUM, AK_BF16, .shape = {24, 50257, 1}},
    {"sum/f32/transposed", SUM, AK_F32, .shape = {256, 1024, 1}, .is_transposed = true},
    {"sum/bf16/transposed", SUM, AK_BF16, .shape = {256, 1024, 1}, .is_transposed = true},
    {"cummax/f32/indices", RANKED_MAXIMUM, AK_F32, .shape = {64, 4096, 1}},
    {"logcumsumexp/f32/rows", LOG_SUM, AK_F32, .shape = {64, 4096, 1}, .own = &(budget){1.05, 1.3, 15, 16}},
    {"loop/bf16/columns", LOOP, AK_BF16, .shape = {2, 512, 512}},
    {"loop/bf16/rows", LOOP, AK_BF16, .shape = {1024, 512, 1}},
    {"reduce/bf16/columns", TOTAL, AK_BF16, .shape = {2, 4096, 128}},
    {"sort/u32", SORT, AK_U32, .shape = {1, 1 << 17, 1}, .own = &(budget){4.7, 5.7, 3.9, 95}},
};
// clang-format on

static void must(ak_status status) {
    if (!status) return;
    fprintf(stderr, "%s\n", ak_error());
    exit(1);
}

typedef struct {
    ak_device *device;
    ak_array arrays[MOST_ARRAYS];
    int count;
    double bytes;
} row_arrays;

/* Floats lie between 0 and 1, as gates do, and integers are anything. */
static void fill(void *values, ak_type type, size_t count) {
    uint64_t state = 1;
    for (size_t at = 0, size = ak_type_size(type); at < count; at++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        uint64_t bits = state >> 32;
        float fraction = (float)bits * 0x1p-32f;
        if (type == AK_F32 || type == AK_BF16) memcpy(&bits, &fraction, sizeof fraction);
        if (type == AK_BF16) bits >>= 16;
        memcpy((char *)values + at * size, &bits, size);
    }
}

static ak_array *add_array(row_arrays *all, ak_type type, const int64_t *shape) {
    size_t count = (size_t)(shape[0] * shape[1] * shape[2]), bytes = count * ak_type_size(type);
    void *values = malloc(bytes), *data = NULL;
    if (!values) abort();
    fill(values, type, count);
    must(ak_alloc(all->device, bytes, &data));
    ak_array *array = &all->arrays[all->count++], host = ak_dense(NULL, type, values, 3, shape);
    *array = ak_dense(all->device, type, data, 3, shape);
    must(ak_copy(array, &host));
    free(values);
    all->bytes += (double)bytes;
    return array;
}

/* Plans a row's call, and leaves its arrays in `all`: dst, then src. */
static ak_status plan_row(const row *self, row_arrays *all, ak_options *options, ak_plan **plan) {
    static const float zero = 0;
    const int64_t *shape = self->shape, totals[] = {shape[0], 1, shape[2]};
    ak_array *dst = add_array(all, self->type, self->kind == TOTAL ? totals : shape);
    ak_array *src = add_array(all, self->type, shape);
    if (self->is_transposed) {
        src->strides[0] = src->strides[2];
        src->strides[1] = src->strides[2] * shape[0];
    }
    int32_t operation = AK_SCAN;
    ak_op op = AK_ADD;
    options->axis_mask = shape[0] * shape[2] > 1 ? AK_AXIS(1) : 0;
    switch (self->kind) {
    case SUM: break;
    case SUM_BY_KEY: options->keys = *add_array(all, AK_I32, shape); break;
    case LOG_SUM: op = AK_LOGADDEXP; break;
    case TOTAL: operation = AK_REDUCE; break;
    case SORT: operation = AK_SORT, op = AK_ASCENDING; break;
    case RANKED_MAXIMUM: op = AK_MAX, options->indices = *add_array(all, AK_I64, shape); break;
    case LOOP:
        operation = AK_LOOP, options->init = ak_scalar(AK_F32, &zero);
        must(ak_step_define("y = carry = carry * x + 1;", NULL, &op));
        break;
    case RECURRENCE:
    case ADJOINT:
        operation = AK_RECURRENCE, op = AK_NONE;
        options->extra = add_array(all, self->type, shape), options->extra_count = 1;
        if (self->kind == RECURRENCE) break;
        add_array(all, self->type, shape), options->extra_count = 2; /* The forward states. */
        options->extra_out = add_array(all, self->type, shape), options->extra_out_count = 1;
        options->flags = AK_REVERSE | AK_EXCLUSIVE;
        options->map = "b *= a;";
        options->store = "y1 = (x + y) * x2_next; return x + y;";
    }
    return ak_plan_create(operation, dst, src, op, options, plan);
}

/* The largest number that stands before `words` in the assembler's report. */
static long most_before(const char *report, const char *words) {
    long most = 0;
    for (const char *at = report; (at = strstr(at, words)); at++) {
        const char *digits = at;
        while (isdigit((unsigned char)digits[-1])) digits--;
        if (strtol(digits, NULL, 10) > most) most = strtol(digits, NULL, 10);
    }
    return most;
}

static bool holds(const char *what, bool truth) {
    if (!truth) printf("  over budget: %s\n", what);
    return truth;
}

/* Returns whether the call keeps its budget. */
static bool count_row(ak_device *device, const row *self, const char *algorithm) {
    row_arrays all = {.device = device};
    ak_options options = {.size = sizeof options, .algorithm = algorithm};
    ak_plan *plan = NULL;
    char *report = NULL;
    bool is_kept = false;
    if (plan_row(self, &all, &options, &plan)) {
        printf("| %s | %s\n", algorithm ? "" : self->name, ak_error());
        goto done;
    }
    must(ak_plan_run(plan, &all.arrays[0], &all.arrays[1], &options));
    ptxsim_take_counts();
    long calls = ptxsim_calls();
    must(ak_plan_run(plan, &all.arrays[0], &all.arrays[1], &options));
    calls = ptxsim_calls() - calls;
    ptxsim_counts work = ptxsim_take_counts();
    budget found = {(double)work.bytes / all.bytes, (double)work.sectors * 32 / all.bytes,
                    (double)work.bytes / (double)work.accesses,
                    (double)work.instructions / all.bytes};
    /* Its shared memory takes a turn in the time that a multiprocessor is brought 13 bytes. */
    double shared_load = (double)work.bank_turns * 13 / all.bytes;
    must(workbench_resources("cuda:sm_90", ak_plan_get(plan, "source"), &report));
    printf("| %s | %.2f | %.2f | %.1f | %.1f | %.2f | %ld | %.1f | %ld | %ld | %s |\n",
           algorithm ? "" : self->name, found.passes, found.sectors, found.access_bytes,
           found.instructions, shared_load, most_before(report, " registers"),
           (double)work.most_blocks / UNITS, work.launches, calls, ak_plan_get(plan, "algorithm"));
    if (algorithm) goto done;
    const budget *allowed = self->own ? self->own : &usual;
    is_kept = holds("passes", found.passes <= allowed->passes);
    is_kept &= holds("sectors", found.sectors <= allowed->sectors);
    is_kept &= holds("bytes an access", found.access_bytes >= allowed->access_bytes);
    is_kept &= holds("instructions", found.instructions <= allowed->instructions);
    is_kept &= holds("arrays outside registers", work.local_bytes == 0);
    is_kept &= holds("spills", most_before(report, " bytes spill") == 0);
    is_kept &= holds("blocks", work.most_blocks >= UNITS);
    if (self->kind == SORT) goto done;
    is_kept &= holds("shared memory", shared_load <= 1);
    is_kept &= holds("launches", work.launches == 1);
    is_kept &= holds("driver calls", calls <= 4 + all.count);
done:
    free(report);
    ak_plan_destroy(plan);
    for (int k = 0; k < all.count; k++) ak_free(device, all.arrays[k].data);
    return is_kept;
}

int main(int count, char **words) {
    static const struct option known[] = {{"algorithm", required_argument, NULL, 'a'}, {0}};
    const char *algorithm = NULL;
    for (int letter; (letter = getopt_long(count, words, "", known, NULL)) != -1;) {
        if (letter != 'a') return fputs(usage, stderr), 2;
        algorithm = optarg;
    }
    setenv("PTXSIM_SCHEDULER", "in_order", 1);
    setenv("AK_TUNEDB", "", 1);
    ak_device *device;
    must(ak_device_open("cuda:0", &device));
    CUcontext primary; /* Current, as it is in a program that uses CUDA itself. */
    if (cuDevicePrimaryCtxRetain(&primary, 0) || cuCtxPushCurrent(primary)) abort();
    puts("| Row | Passes | Sectors | Bytes an access | Instructions a byte | Shared memory | "
         "Registers | Blocks a multiprocessor | Launches | Driver calls | Algorithm |");
    puts("|---|---|---|---|---|---|---|---|---|---|---|");
    int counted = 0, failed = 0;
    for (const row *each = rows; each < rows + sizeof rows / sizeof *rows; each++) {
        bool is_wanted = optind == count;
        for (int k = optind; k < count; k++) is_wanted |= !fnmatch(words[k], each->name, 0);
        if (!is_wanted) continue;
        counted++;
        failed += !count_row(device, each, NULL);
        if (algorithm) count_row(device, each, algorithm);
        (void)fflush(stdout);
    }
    ak_device_close(device);
    if (!counted) fputs("no row has that name; run it with none to see them all\n", stderr);
    return !counted || failed;
}
