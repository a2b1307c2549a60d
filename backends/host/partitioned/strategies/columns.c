/* As `across`, for dense arrays of one type, which need no staging. One loop takes a tile's rows in
 * memory's order, whatever their width: the last vector of a row runs on into the next, and those
 * results are overwritten. They gather in a small buffer, which is emptied a little at a time, so
 * that memory is read and written at once. */
#include "../strategy.h"

#include <string.h>

enum { BATCH_BYTES = 1024, LEAD_BYTES = 2048, SPARE_BYTES = HOST_LANES_VECTOR_BYTES };

typedef struct {
    _Alignas(HOST_LINE_BYTES) char bytes[HOST_BLOCK_BYTES + 2 * HOST_LINE_BYTES];
} row_buffer;

/* The rows of one block, or of two of equal height that advance together. */
typedef struct {
    const host_job *job;
    host_columns call;
    char *to;    /* Where the buffer's first result belongs. */
    size_t held; /* Bytes of results that wait there for the rest of their cache line. */
    row_buffer results;
} walk;

/* The kernel works on whole vectors of running values. */
static void *padded(const host_job *job, void *row, size_t bytes) {
    if (row) running_pad(job, ROLE_SRC, (char *)row + bytes, -bytes % SPARE_BYTES);
    return row;
}

static host_columns_part open_part(const host_job *job, const host_block *block,
                                   host_running *running) {
    size_t bytes = (size_t)block->width * job->plan->size;
    block_rebase_if_due(job, block, running);
    if (!running->present) running_fill(job, block->width, running, job->identity);
    return (host_columns_part){
        .src = stage_address(job, ROLE_SRC, block),
        .beside = job->plan->pairing ? stage_address(job, ROLE_EXTRA, block) : NULL,
        .carry = padded(job, running->values, bytes),
        .base = padded(job, running_base(job, running), bytes),
        .far = padded(job, running_far(job, running), bytes),
    };
}

static void store_results(walk *self, bool is_last) {
    const host_job *job = self->job;
    const host_columns *call = &self->call;
    size_t bytes = self->held + call->rows * call->bytes;
    bool goes_on = job->streaming && !is_last && call->pitch == call->bytes;
    self->held =
        goes_on ? (size_t)host_min((intptr_t)(self->to + bytes) % HOST_LINE_BYTES, (int64_t)bytes)
                : 0;
    bytes -= self->held;
    if (job->streaming)
        job->plan->isa->moves->stream(self->to, self->results.bytes, bytes);
    else
        memcpy(self->to, self->results.bytes, bytes);
    if (self->held) memmove(self->results.bytes, self->results.bytes + bytes, HOST_LINE_BYTES);
    self->to += bytes + call->pitch - call->bytes;
}

/* Runs a batch, in which `call` may differ from the walk's own. */
static void run_batch(walk *self, host_columns *call, bool is_last) {
    call->results = self->results.bytes + self->held;
    self->job->plan->loops->columns(call);
    if (call->scanned.src) store_results(self, is_last);
    size_t taken = call->rows * call->pitch;
    const char **sources[] = {&self->call.scanned.src, &self->call.scanned.beside,
                              &self->call.folded.src, &self->call.folded.beside};
    for (size_t which = 0; which < sizeof sources / sizeof *sources; which++)
        if (*sources[which]) *sources[which] += taken;
}

/* What lies past a block may be another thread's to write, or nobody's, so its last rows are read
 * from a copy. So is a first row, whose factors have nothing to act on. */
__attribute__((noinline)) static void run_copied(walk *self, bool opens, bool is_last) {
    static const row_buffer zeros;
    row_buffer copies[4];
    host_columns call = self->call;
    size_t bytes = call.rows * call.bytes;
    const char **sources[] = {&call.scanned.src, &call.folded.src, &call.scanned.beside,
                              &call.folded.beside};
    for (size_t which = 0; which < (call.factor ? 2U : 4U); which++) {
        if (!*sources[which]) continue;
        running_pad(self->job, which < 2 ? ROLE_SRC : ROLE_EXTRA, copies[which].bytes + bytes,
                    SPARE_BYTES);
        *sources[which] = memcpy(copies[which].bytes, *sources[which], bytes);
    }
    if (opens) {
        for (size_t at = 0; call.factor && at < bytes + SPARE_BYTES; at += self->job->plan->size)
            memcpy(copies[3].bytes + at, call.factor, self->job->plan->size);
        if (call.factor) call.folded.beside = copies[3].bytes;
        call.factor = NULL;
        call.scanned.beside = zeros.bytes;
    }
    run_batch(self, &call, is_last);
}

/* Whole rows ahead, and towards the end from where the next block begins. */
static void aim(walk *self, size_t left, const host_prefetch *next) {
    host_columns *call = &self->call;
    const host_columns_part *read = call->folded.src ? &call->folded : &call->scanned;
    size_t lead =
        call->pitch == call->bytes ? LEAD_BYTES : (LEAD_BYTES / call->bytes + 1) * call->pitch;
    bool turns = left <= lead && next->dense.at && call->pitch == call->bytes;
    call->ahead[0] = (turns ? next->dense.at - left : (uintptr_t)read->src) + lead;
    call->ahead[1] = call->factor
                         ? call->ahead[0]
                         : call->ahead[0] + ((uintptr_t)read->beside - (uintptr_t)read->src);
}

/* Scans `block` unless `running` is NULL, and folds `folded`, of the same shape, unless that is. */
static void walk_rows(const host_job *job, const host_block *block, host_running *running,
                      const host_block *folded, host_running *total,
                      const host_prefetch *prefetch) {
    const host_plan *plan = job->plan;
    bool opens = running && plan->pairing && !running->present;
    walk self;
    self.job = job;
    self.to = running ? stage_address(job, ROLE_DST, block) : NULL;
    self.held = 0;
    host_columns *call = &self.call;
    *call = (host_columns){.bytes = (size_t)block->width * plan->size,
                           .pitch = (size_t)job->run * plan->size,
                           .factor = job_only_factor(job),
                           .exclusive = plan->exclusive};
    if (running) call->scanned = open_part(job, block, running);
    if (folded) call->folded = open_part(job, folded, total);
    if (call->factor) call->scanned.beside = call->folded.beside = NULL;

    size_t batch = call->pitch == call->bytes ? (BATCH_BYTES - 1) / call->bytes + 1 : 1;
    size_t spare = -call->bytes % SPARE_BYTES, copied = (spare + call->bytes - 1) / call->bytes;
    if (spare && call->pitch != call->bytes && call->scanned.src == self.to)
        copied = (size_t)block->rows; /* In place, another strip's results follow each row. */
    for (size_t left = (size_t)block->rows; left; left -= call->rows, opens = false) {
        bool is_copied = opens || left <= copied;
        call->rows = opens || (is_copied && call->pitch != call->bytes) ? 1
                     : is_copied                                        ? left
                                 : (size_t)host_min((int64_t)batch, (int64_t)(left - copied));
        aim(&self, left * call->pitch, prefetch);
        if (is_copied)
            run_copied(&self, opens, call->rows == left);
        else
            run_batch(&self, call, call->rows == left);
    }
}

static void scan(const host_job *job, const host_block *block, host_running *running,
                 const host_prefetch *prefetch) {
    walk_rows(job, block, running, NULL, NULL, prefetch);
}

static void fold(const host_job *job, const host_block *block, host_running *total,
                 const host_prefetch *prefetch) {
    walk_rows(job, block, NULL, block, total, prefetch);
}

static void scan_and_fold(const host_job *job, const host_block *scanned, host_running *running,
                          const host_block *folded, host_running *total,
                          const host_prefetch *prefetch) {
    bool are_alike = scanned->rows == folded->rows;
    if (!are_alike) fold(job, folded, total, prefetch);
    walk_rows(job, scanned, running, are_alike ? folded : NULL, total, prefetch);
}

static bool applies(const host_job *job) {
    return job->run > 1;
}

static void cut(host_job *job) {
    const host_plan *plan = job->plan;
    across_cut_strips(job, !plan->is_product, HOST_TILE_STEPS);
    job->block_rows = job->rebases ? HOST_REBASE_STEPS : job->tile_rows;
    job->sink.fold = fold;
    if (!job->sink.scan) return;
    job->sink.scan = scan;
    job->sink.scan_and_fold = scan_and_fold;
}

const host_strategy strategy_columns = {"columns", applies, cut, schedule_run};
