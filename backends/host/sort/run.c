/* bucket_sort as a host algorithm: its plan, its scratch, and slices that fit a bucket. */
#include "host/pool.h"
#include "job.h"

#include <stdlib.h>
#include <string.h>

enum {
    FREE_BYTES = 1 << 20,   /* Scratch may be a copy of what moves, and a twentieth or this more. */
    SHORT_BUCKET = 1 << 14, /* For want of scratch, buckets shrink to this before threads go. */
    STACK_BYTES = 1 << 14,  /* Scratch up to this is not worth borrowing. */
    BATCH_LENGTH = 1 << 13  /* The elements of short slices that a thread takes at a time. */
};

static sort_key describe_key(const char *type, size_t size, bool descends) {
    uint64_t all = UINT64_MAX >> (64 - 8 * size), sign = all - all / 2;
    uint64_t ceiling = !strcmp(type, "f64")    ? 0x7ff0000000000000
                       : !strcmp(type, "f32")  ? 0x7f800000
                       : !strcmp(type, "f16")  ? 0x7c00
                       : !strcmp(type, "bf16") ? 0x7f80
                       : !strcmp(type, "bool") ? 1
                                               : all;
    return (sort_key){.size = size,
                      .is_float = strchr(type, 'f'),
                      .flip = (type[0] == 'i' ? sign : 0) ^ (descends ? all : 0),
                      .ceiling = ceiling};
}

static const sort_kernels *kernels_for(const host_isa *isa, size_t size, bool is_float) {
    return &isa->sorts[__builtin_ctzll(size) + (is_float ? 3 : 0)];
}

/* The indices are their own input, which stands for the positions. */
static void add_column(sort_job *plan, const host_problem *problem, grid_role input,
                       grid_role output) {
    bool is_position = input == ROLE_INDICES;
    bool is_index = is_position || !strcmp(problem->types[input], "index");
    plan->columns[plan->column_count++] =
        (sort_column){.size = problem->sizes[input],
                      .input = {.role = input, .is_index = is_index, .is_position = is_position},
                      .output.role = output};
    plan->row_bytes += problem->sizes[input];
}

static backend_status create(const host_problem *problem, void **result) {
    const host_isa *isa;
    backend_status status = host_isa_choose(&isa);
    if (status) return status;

    sort_job plan = {.stores_keys = problem->types[ROLE_DST],
                     .bucket_length = host_setting(problem, " bucket_length="),
                     .network_length = (size_t)host_setting(problem, " network_length="),
                     .thread_bytes = host_setting(problem, " thread_bytes=")};
    plan.key = describe_key(problem->types[ROLE_SRC], problem->sizes[ROLE_SRC],
                            !strcmp(problem->op, "descending"));
    plan.kernels = kernels_for(isa, plan.key.size, plan.key.is_float);
    plan.word_kernels = kernels_for(isa, sizeof(uint32_t), false);
    add_column(&plan, problem, ROLE_SRC, ROLE_DST);
    if (problem->types[ROLE_INDICES]) add_column(&plan, problem, ROLE_INDICES, ROLE_INDICES);
    for (int at = 0; at < GRID_MAX_LISTED && problem->types[ROLE_COLUMNS + at]; at++)
        add_column(&plan, problem, ROLE_COLUMNS + at, ROLE_COLUMNS_OUT + at);

    *result = malloc(sizeof plan);
    if (!*result) return failure_set(BACKEND_MEMORY, "out of memory for a host plan");
    memcpy(*result, &plan, sizeof plan);
    return BACKEND_OK;
}

/* ---- Scratch ------------------------------------------------------------ */

/* As every column's element is aligned within a line, only sizes that overflow need care. */
static size_t in_lines(int64_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 64) bytes = SIZE_MAX / 64;
    return (bytes + HOST_LINE_BYTES - 1) / HOST_LINE_BYTES * HOST_LINE_BYTES;
}

static void *carve(uintptr_t *next, size_t bytes) {
    *next += bytes;
    return (void *)(*next - bytes);
}

/* Cuts scratch up for the job's threads and bucket length, and gives the bytes that it takes. */
static size_t lay_out(sort_job *job, void *scratch) {
    int64_t length = job->call->length, room = host_min(length, job->bucket_length) + SORT_PADDING;
    bool splits = length > job->bucket_length;
    uintptr_t first = (uintptr_t)scratch + -(uintptr_t)scratch % HOST_LINE_BYTES, next = first;
    for (int at = 0; at < job->column_count; at++)
        job->columns[at].copy =
            carve(&next, in_lines(length, job->columns[at].size) * (splits ? 1 : job->threads));

    job->words_bytes = in_lines(room + 1, sizeof(uint32_t));
    size_t spare_bytes = job->words_bytes * (job->key.size > sizeof(uint32_t) ? 2 : 1);
    job->bench_bytes =
        2 * job->words_bytes + (size_t)host_max((int64_t)spare_bytes, SORT_BUFFER_BYTES);
    if (splits) {
        int most_buckets = 2 * sort_aim(length, job->bucket_length);
        size_t counts_bytes =
            in_lines(SORT_PARTS_A_THREAD * (int64_t)most_buckets, sizeof(int64_t));
        if (job->bench_bytes < counts_bytes) job->bench_bytes = counts_bytes;
        job->cells = carve(&next, sizeof(uint32_t) << SORT_CELL_BITS);
        job->starts = carve(&next, in_lines(most_buckets + 1, sizeof(int64_t)));
        job->pending = carve(&next, in_lines(length / job->bucket_length, sizeof(sort_span)));
        if (!job->stores_keys)
            job->columns[0].output.origin = (intptr_t)carve(&next, in_lines(length, job->key.size));
    }
    job->benches = carve(&next, job->bench_bytes * (size_t)job->threads);
    return next - first + HOST_LINE_BYTES - 1;
}

/* Copying all the columns would show in a short sort. */
static void outline(sort_job *job, const sort_job *plan, const grid *call, int threads) {
    memcpy(job, plan,
           offsetof(sort_job, columns) + (size_t)plan->column_count * sizeof(sort_column));
    job->call = call;
    job->threads =
        call->length <= job->bucket_length ? (int)host_min(threads, call->slices) : threads;
}

/* In units of the least that is shared among threads. */
static double work_of(const sort_job *plan, const grid *call) {
    return (double)in_lines(call->slices * call->length, plan->row_bytes) /
           (double)host_max(plan->thread_bytes, 1);
}

/* What all threads could use, within the allowance; but enough for one. */
static size_t workspace_bytes(const void *opaque, const grid *call) {
    const sort_job *plan = opaque;
    if (!call->slices || !call->length) return 0;
    sort_job job;
    outline(&job, plan, call, 1);
    size_t least = lay_out(&job, NULL);
    if (work_of(plan, call) < 1) return least;

    outline(&job, plan, call, POOL_MAX_THREADS);
    size_t most = lay_out(&job, NULL),
           moved = in_lines(call->slices * call->length, plan->row_bytes);
    size_t allowed = moved + (moved / 20 > FREE_BYTES ? moved / 20 : FREE_BYTES);
    if (!plan->stores_keys) allowed += in_lines(call->length, plan->key.size);
    return most < allowed ? most : allowed > least ? allowed : least;
}

static size_t fit(sort_job *job, const sort_job *plan, size_t allowed) {
    size_t bytes;
    while ((bytes = lay_out(job, NULL)) > allowed) {
        if (job->bucket_length >= 2 * SHORT_BUCKET && job->call->length > job->bucket_length)
            job->bucket_length /= 2;
        else
            outline(job, plan, job->call, job->threads - 1);
    }
    return bytes;
}

/* ---- Tiny slices -------------------------------------------------------- */

/* Each of a few elements goes straight to its place, at any strides, since words and a network
 * would take longer to set up than to run. */
static bool sort_are_tiny(const sort_job *job) {
    return job->call->length <= host_min(SORT_MOST_PLACED, (int64_t)job->network_length) &&
           job->call->inner_rank == 1;
}

INLINE void scatter(size_t size, sort_line to, sort_line from, const uint8_t *places) {
    for (int64_t index = 0; index < to.count; index++)
        memcpy(sort_on_line(to, places[index]), sort_on_line(from, index), size);
}

INLINE void scatter_positions(size_t size, sort_line to, const uint8_t *places) {
    for (int64_t index = 0; index < to.count; index++)
        sort_put_number(size, sort_on_line(to, places[index]), 0, (uint64_t)index);
}

static sort_line input_of(const grid *call, const sort_column *column, sort_span span, char *copy) {
    if (!column->input.is_index && !sort_is_in_place(column))
        return sort_first_line(call, &column->input, span);
    sort_load(call, &column->input, column->size, span, copy);
    return (sort_line){(intptr_t)copy, (int64_t)column->size, span.count};
}

/* `copies` has room for a slice of each column. */
static void sort_tiny_slice(const sort_job *job, char *const *copies, int64_t slice) {
    const grid *call = job->call;
    sort_span span = {slice, 0, call->length};
    uint8_t places[SORT_MOST_PLACED + HOST_LINE_BYTES / sizeof(uint32_t)];
    sort_line keys = input_of(call, job->columns, span, copies[0]);
    job->kernels->place(places, &job->key, sort_on_line(keys, 0), keys.stride, (size_t)span.count);
    for (int at = !job->stores_keys; at < job->column_count; at++) {
        const sort_column *column = &job->columns[at];
        sort_line to = sort_first_line(call, &column->output, span);
        if (column->input.is_position) {
            FOR_SIZE(scatter_positions, column->size, to, places);
            continue;
        }
        sort_line from = at ? input_of(call, column, span, copies[at]) : keys;
        FOR_SIZE(scatter, column->size, to, from, places);
    }
}

/* ---- Running ------------------------------------------------------------ */

typedef struct {
    const sort_job *job;
    _Atomic int64_t next;
} batches;

static void sort_short_slice(const sort_job *job, const sort_bench *bench, char *const *copies,
                             int64_t slice) {
    sort_span span = {slice, 0, job->call->length};
    const void *columns[SORT_MAX_COLUMNS];
    for (int at = 0; at < job->column_count; at++)
        columns[at] = sort_take_input(job->call, &job->columns[at], span, copies[at]);
    sort_bucket(job, bench, columns, span);
}

static void sort_short_slices(void *context, int seat) {
    batches *self = context;
    const sort_job *job = self->job;
    const grid *call = job->call;
    sort_bench bench = sort_bench_at(job, seat);
    char *copies[SORT_MAX_COLUMNS] = {0};
    for (int at = 0; at < job->column_count; at++)
        copies[at] =
            job->columns[at].copy + (size_t)seat * in_lines(call->length, job->columns[at].size);
    /* Slices may lie side by side, and threads should then share few cache lines. */
    int64_t batch = host_max(host_divide_up(BATCH_LENGTH, call->length),
                             host_min(2 * HOST_LINE_BYTES, call->slices / job->threads / 2));
    bool are_tiny = sort_are_tiny(job);
    for (int64_t first; (first = atomic_fetch_add(&self->next, batch)) < call->slices;)
        for (int64_t slice = first; slice < host_min(first + batch, call->slices); slice++) {
            if (are_tiny)
                sort_tiny_slice(job, copies, slice);
            else
                sort_short_slice(job, &bench, copies, slice);
        }
}

/* Strides at which each slice counts up from the same start. */
static void count_by(const grid *call, int64_t step, int64_t strides[GRID_MAX_RANK]) {
    for (int axis = call->outer_rank + call->inner_rank - 1; axis >= call->outer_rank; axis--) {
        strides[axis] = step;
        step *= call->extents[axis];
    }
}

static void locate(const grid *call, sort_view *view) {
    const grid_view *given = &call->views[view->role];
    view->origin = (view->is_index ? 0 : (intptr_t)given->data) + given->offset;
    view->strides = given->strides;
}

static backend_status run(const void *opaque, const grid *call, int threads, void *workspace,
                          void *context) {
    (void)context;
    const sort_job *plan = opaque;
    if (!call->slices || !call->length) return BACKEND_OK;
    sort_job job;
    outline(&job, plan, call, pool_threads_that_pay(threads, work_of(plan, call)));
    size_t bytes =
        job.threads > 1 ? fit(&job, plan, workspace_bytes(plan, call)) : lay_out(&job, NULL);
    char few[STACK_BYTES];
    if (!workspace && bytes <= sizeof few) workspace = few;
    void *borrowed = workspace ? NULL : host_borrow(bytes);
    if (!workspace && !borrowed)
        return failure_set(BACKEND_MEMORY, "the host cannot allocate %zu bytes of scratch", bytes);

    int64_t position_strides[GRID_MAX_RANK] = {0}, key_strides[GRID_MAX_RANK] = {0};
    count_by(call, 1, position_strides);
    count_by(call, (int64_t)plan->key.size, key_strides);
    job.columns[0].output.strides = key_strides;
    for (int at = 0; at < job.column_count; at++) {
        sort_column *column = &job.columns[at];
        column->input.strides = position_strides;
        if (!column->input.is_position) locate(call, &column->input);
        if (at || job.stores_keys) locate(call, &column->output);
    }
    lay_out(&job, workspace ? workspace : borrowed);

    if (call->length <= job.bucket_length)
        pool_run(job.threads, sort_short_slices, &(batches){.job = &job});
    else
        for (int64_t slice = 0; slice < call->slices; slice++) sort_long_slice(&job, slice);
    host_return(borrowed);
    return BACKEND_OK;
}

const host_algorithm host_sort = {create, free, workspace_bytes, run};
