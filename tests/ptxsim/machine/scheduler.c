/* Chooses which blocks start and which of them runs next, and notices when none can finish.
 * It keeps the one promise that hardware makes: a block that has started runs again in the end. */
#include "finding.h"
#include "machine.h"

#include <stdlib.h>
#include <string.h>

/* Polls in a row without any news, after which a block counts as waiting, and as hung. */
enum { POLLS_WHEN_WAITING = 3, POLLS_WHEN_HUNG = 10000 };

typedef struct {
    launch *job;
    uint32_t *order; /* In which blocks start. */
    uint32_t started;
    block **residents; /* Oldest first. */
    uint32_t resident_count, turn;
    const block *victim; /* Of starvation. */
} scheduler;

uint32_t launch_random(launch *job, uint32_t bound) {
    job->random = job->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((job->random >> 32) * bound >> 32);
}

static uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* Registers can leave room for fewer blocks than a kernel expects, so now and then few fit. */
static uint32_t residency(launch *job) {
    const settings *device = &job->settings;
    uint32_t per_unit = (uint32_t)device->threads_per_unit / (job->warp_count * WARP_SIZE);
    per_unit = smaller(per_unit, (uint32_t)device->shared_per_unit / (job->shared_bytes | 1));
    per_unit = smaller(per_unit ? per_unit : 1, MAX_BLOCKS_PER_UNIT);
    uint32_t most = per_unit * (uint32_t)device->units;
    if (device->schedule == SCHEDULE_RANDOM) most = 1 + launch_random(job, most);
    return smaller(most, job->blocks);
}

static uint32_t *starting_order(launch *job) {
    uint32_t *order = zeroed(job->blocks, sizeof *order);
    schedule kind_of_schedule = job->settings.schedule;
    for (uint32_t i = 0; i < job->blocks; i++) {
        uint32_t other = kind_of_schedule == SCHEDULE_RANDOM ? launch_random(job, i + 1) : i;
        order[i] = order[other];
        order[other] = kind_of_schedule == SCHEDULE_REVERSED ? job->blocks - 1 - i : i;
    }
    return order;
}

static uint32_t idle_polls(const block *b) {
    return b->polled_at == b->launch->news ? b->idle_polls : 0;
}

/* The first block from `start` on, in steps of `step`, that has something to do; or -1. */
static int64_t first_busy(const scheduler *s, uint32_t start, uint32_t step) {
    for (uint32_t i = 0; i < s->resident_count; i++) {
        uint32_t index = (start + i * step) % s->resident_count;
        const block *b = s->residents[index];
        if (b != s->victim && idle_polls(b) < POLLS_WHEN_WAITING) return index;
    }
    return -1;
}

static void check_for_hang(const scheduler *s) {
    const launch *job = s->job;
    bool all_hung = true;
    for (uint32_t i = 0; i < s->resident_count; i++)
        all_hung &= idle_polls(s->residents[i]) > POLLS_WHEN_HUNG;
    if (all_hung)
        finding_raise(CUDA_ERROR_LAUNCH_TIMEOUT,
                      "%s hangs: all %u resident blocks wait, and %u have yet to start",
                      job->kernel->name, s->resident_count, job->blocks - s->started);
}

static uint32_t choose(scheduler *s) {
    uint32_t last = s->resident_count - 1;
    int64_t chosen;
    switch (s->job->settings.schedule) {
    case SCHEDULE_IN_ORDER: chosen = first_busy(s, s->turn, 1); break;
    case SCHEDULE_REVERSED: chosen = first_busy(s, last - s->turn % (last + 1), last); break;
    default: chosen = first_busy(s, launch_random(s->job, last + 1), 1);
    }
    s->turn++;
    if (chosen >= 0) return (uint32_t)chosen;

    /* Everyone waits, so whatever was held back has to happen now. */
    s->victim = NULL;
    ordering_deliver(s->job, true);
    check_for_hang(s);
    return s->turn % s->resident_count;
}

static void retire(scheduler *s, uint32_t index) {
    block *b = s->residents[index];
    uint32_t last = s->resident_count - 1;
    memmove(&s->residents[index], &s->residents[index + 1], (last - index) * sizeof b);
    s->job->idle_instructions = 0;
    if (s->started < s->job->blocks) {
        s->residents[last] = b;
        block_start(b, s->order[s->started++]);
    } else {
        s->resident_count--;
        block_destroy(b);
    }
}

static void run_blocks(void *state) {
    scheduler *s = state;
    launch *job = s->job;
    while (s->resident_count) {
        uint32_t index = choose(s);
        block *b = s->residents[index];
        if (!block_take_turn(b))
            retire(s, index);
        else if (job->settings.schedule == SCHEDULE_STARVING && !s->victim &&
                 launch_random(job, 3) == 0)
            s->victim = b;
        ordering_deliver(job, false);
        if (job->idle_instructions > job->settings.patience)
            finding_raise(CUDA_ERROR_LAUNCH_TIMEOUT, "%s hangs: it runs on without any effect",
                          job->kernel->name);
    }
}

static uint32_t take_serials(uint32_t count) {
    static uint32_t next = 1;
    if (count >= (1 << SERIAL_BITS) - next) {
        heap_clear_histories();
        next = 1;
    }
    next += count;
    return next - count;
}

void launch_run(launch *job) {
    job->settings = settings_read();
    job->warp_count = (job->threads + WARP_SIZE - 1) / WARP_SIZE;
    job->first_serial = take_serials(job->blocks);
    job->random = job->settings.seed * UINT64_C(0x9E3779B97F4A7C15) + job->first_serial;

    scheduler s = {.job = job, .order = starting_order(job), .resident_count = residency(job)};
    s.residents = zeroed(s.resident_count, sizeof *s.residents);
    for (; s.started < s.resident_count; s.started++) {
        s.residents[s.started] = block_create(job);
        block_start(s.residents[s.started], s.order[s.started]);
    }
    finding_catch(run_blocks, &s);
    ordering_forget_launch(job);
    for (uint32_t i = 0; i < s.resident_count; i++) block_destroy(s.residents[i]);
    free(s.residents);
    free(s.order);
}
