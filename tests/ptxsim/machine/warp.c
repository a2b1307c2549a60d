/* Runs a warp. Each lane has its own position; those furthest behind go first, which brings
 * lanes together again after a branch. */
#include "finding.h"
#include "instructions/opcode.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { TURN_INSTRUCTIONS = 4096 };

void warp_fail(const warp *w, uint32_t lane, CUresult error, const char *format, ...) {
    char problem[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    const char *text = w->current->text;
    finding_raise(error, "in %s, thread %u of block %u %s\n    at %.*s",
                  w->block->launch->kernel->name, w->first_thread + lane, w->block->index, problem,
                  (int)strcspn(text, ";"), text);
}

void warp_yield(warp *w, lane_set lanes, bool is_poll) {
    block *b = w->block;
    w->yielded |= lanes;
    if (!is_poll) return;
    b->idle_polls = b->polled_at == b->launch->news ? b->idle_polls + 1 : 0;
    b->polled_at = b->launch->news;
}

typedef struct {
    lane_set lanes;
    uint32_t pc;
    uint32_t meeting; /* The next position at which other lanes stand. */
} group;

/* Lanes that have yielded let the others run, so that a lane can wait for one of its own warp. */
static group next_group(warp *w) {
    lane_set movable = w->live & ~w->at_barrier & ~w->yielded;
    group g = {.pc = UINT32_MAX, .meeting = UINT32_MAX};
    FOR_LANES(lane, movable & ~w->at_collective)
        if (w->pc[lane] < g.pc) g.pc = w->pc[lane];
    FOR_LANES(lane, movable) {
        if (w->pc[lane] == g.pc) g.lanes |= UINT32_C(1) << lane;
        if (w->pc[lane] > g.pc && w->pc[lane] < g.meeting) g.meeting = w->pc[lane];
    }
    w->at_collective &= ~g.lanes;
    return g;
}

static lane_set guarded_lanes(const warp *w, const instruction *in, lane_set lanes) {
    if (!in->guarded) return lanes;
    lane_set enabled = 0;
    FOR_LANES(lane, lanes) enabled |= (lane_set)warp_use(w, in->guard, lane) << lane;
    return enabled;
}

/* Runs a group up to an instruction that may part it, or up to other lanes; returns how far. */
static uint32_t run_group(warp *w, group g) {
    for (uint32_t count = 1;; count++) {
        const instruction *in = w->current = &w->module->code[g.pc++];
        lane_set enabled = guarded_lanes(w, in, g.lanes);
        bool steers = enabled && opcode_steers(in);
        if (steers || g.pc == g.meeting)
            FOR_LANES(lane, g.lanes) w->pc[lane] = g.pc;
        if (enabled) opcode_execute(w, in, enabled);
        if (steers || g.pc == g.meeting) return count;
    }
}

void warp_run(warp *w) {
    uint32_t count = 0;
    w->yielded = 0;
    for (group g = next_group(w); g.lanes; g = next_group(w)) {
        count += run_group(w, g);
        if (count > TURN_INSTRUCTIONS) w->yielded |= g.lanes & w->live & ~w->at_barrier;
    }
    w->block->launch->idle_instructions += count;
    count_instructions(count);
}
