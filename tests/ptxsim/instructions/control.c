/* Branches, calls and the end of a thread. */
#include "opcode.h"

#include <string.h>

static void branch(warp *w, const instruction *in, lane_set lanes) {
    FOR_LANES(lane, lanes) w->pc[lane] = in->target;
}

static void call(warp *w, const instruction *in, lane_set lanes) {
    const ptx_function *callee = &w->module->functions[in->target];
    if (!callee->is_defined)
        warp_fail(w, 0, CUDA_ERROR_NOT_SUPPORTED, "calls %s, which is not modelled", callee->name);
    FOR_LANES(lane, lanes) {
        w->values[callee->return_register][lane] = w->pc[lane];
        w->pc[lane] = callee->entry;
    }
}

static void copy_parameter(warp *w, const instruction *in, lane_set lanes) {
    uint32_t size = (uint32_t)warp_use(w, in->sources[2], 0);
    FOR_LANES(lane, lanes) {
        place to = place_of(w, lane, SPACE_LOCAL, in->sources[0], size, 1);
        place from = place_of(w, lane, SPACE_LOCAL, in->sources[1], size, 1);
        memcpy(to.bytes, from.bytes, size);
        memcpy(to.undefined, from.undefined, size);
    }
}

static void end_threads(warp *w, const instruction *in, lane_set lanes) {
    (void)in;
    copy_check_finished(w, lanes);
    w->live &= ~lanes;
    w->at_collective = 0; /* They may have been waiting for these. */
}

static void return_from(warp *w, const instruction *in, lane_set lanes) {
    const ptx_function *function = &w->module->functions[in->target];
    if (function->is_kernel)
        end_threads(w, in, lanes);
    else
        FOR_LANES(lane, lanes) w->pc[lane] = (uint32_t)w->values[function->return_register][lane];
}

static void trap(warp *w, const instruction *in, lane_set lanes) {
    (void)in;
    warp_fail(w, lowest_lane(lanes), CUDA_ERROR_LAUNCH_FAILED, "traps");
}

static void sleep_briefly(warp *w, const instruction *in, lane_set lanes) {
    (void)in;
    warp_yield(w, lanes, false);
}

const opcode control_opcodes[] = {
    {"bra", .execute = branch, .steers = true},
    {"bra.uni", .execute = branch, .steers = true},
    {"call", .execute = call, .steers = true},
    {"call.uni", .execute = call, .steers = true},
    {"copy_parameter", .execute = copy_parameter},
    {"ret", .execute = return_from, .steers = true},
    {"exit", .execute = end_threads, .steers = true},
    {"trap", .execute = trap},
    {"nanosleep", .execute = sleep_briefly, .no_result = true, .steers = true},
    {0},
};
