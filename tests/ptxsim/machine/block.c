/* A resident block: its memory, its barrier, and the turns of its warps. */
#include "finding.h"
#include "instructions/opcode.h"

#include <stdlib.h>
#include <string.h>

block *block_create(launch *job) {
    const ptx_module *module = job->module;
    block *b = zeroed(1, sizeof *b);
    b->launch = job;
    b->shared = zeroed(job->shared_bytes, 1);
    b->shared_undefined = zeroed(job->shared_bytes, 1);
    b->shared_histories = zeroed(job->shared_bytes / 4 + 1, sizeof(history));
    b->local = zeroed(job->threads, module->local_bytes + 1);
    b->local_undefined = zeroed(job->threads, module->local_bytes + 1);
    b->warps = zeroed(job->warp_count, sizeof *b->warps);
    for (uint32_t i = 0; i < job->warp_count; i++) {
        warp *w = &b->warps[i];
        w->block = b;
        w->module = module;
        w->first_thread = i * WARP_SIZE;
        w->values = zeroed(module->register_count, sizeof(row));
        w->undefined = zeroed(module->register_count, sizeof(row));
        w->undefined_lanes = zeroed(module->register_count, sizeof(lane_set));
    }
    return b;
}

void block_destroy(block *b) {
    for (warp *w = b->warps; w < b->warps + b->launch->warp_count; w++) {
        free(w->values);
        free(w->undefined);
        free(w->undefined_lanes);
        free(w->copies);
    }
    ordering_forget_block(b);
    free(b->warps);
    free(b->shared);
    free(b->shared_undefined);
    free(b->shared_histories);
    free(b->local);
    free(b->local_undefined);
    free(b->mbarriers);
    free(b);
}

static void start_warp(warp *w) {
    const launch *job = w->block->launch;
    uint32_t threads = job->threads - w->first_thread;
    w->live = threads >= WARP_SIZE ? UINT32_MAX : (UINT32_C(1) << threads) - 1;
    w->synced_at = 0;
    w->copy_count = 0;
    memset(w->pair_synced_at, 0, sizeof w->pair_synced_at);
    if (w->any_undefined)
        memset(w->undefined_lanes, 0, job->module->register_count * sizeof(lane_set));
    w->any_undefined = false;
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++) {
        w->pc[lane] = job->kernel->entry;
        w->values[REGISTER_THREAD][lane] = w->first_thread + lane;
        w->values[REGISTER_LANE][lane] = lane;
        w->values[REGISTER_THREADS][lane] = job->threads;
        w->values[REGISTER_BLOCK][lane] = w->block->index;
        w->values[REGISTER_BLOCKS][lane] = job->blocks;
    }
}

void block_start(block *b, uint32_t index) {
    const launch *job = b->launch;
    b->index = index;
    b->serial = job->first_serial + index;
    b->now = b->barrier_at = b->proxy_fence_at = b->idle_polls = 0;
    b->mbarrier_count = 0;
    ordering_forget_block(b);
    memset(b->shared, RUBBISH, job->shared_bytes);
    memset(b->shared_undefined, 0xFF, job->shared_bytes);
    memset(b->local_undefined, 0, (size_t)job->threads * job->module->local_bytes);
    for (uint32_t i = 0; i < job->warp_count; i++) start_warp(&b->warps[i]);
}

uint32_t block_tick(block *b) {
    if (b->now == (1 << TIME_BITS) - 1)
        finding_raise(CUDA_ERROR_LAUNCH_TIMEOUT, "%s hangs, or synchronises over 2^%d times",
                      b->launch->kernel->name, TIME_BITS);
    return ++b->now;
}

static _Noreturn void report_deadlock(block *b) {
    warp *w = b->warps;
    while (!w->at_collective) w++;
    uint32_t lane = lowest_lane(w->at_collective);
    w->current = &w->module->code[w->pc[lane]];
    warp_fail(w, lane, CUDA_ERROR_LAUNCH_TIMEOUT,
              "hangs: it waits for lanes of its mask that never come");
}

bool block_take_turn(block *b) {
    for (;;) {
        lane_set live = 0, yielded = 0, stuck = 0;
        for (warp *w = b->warps; w < b->warps + b->launch->warp_count; w++) {
            warp_run(w);
            live |= w->live;
            yielded |= w->yielded;
            stuck |= w->at_collective;
        }
        if (!live || yielded) return live != 0;
        if (stuck) report_deadlock(b);
        collective_release_barrier(b);
        if (b->launch->idle_instructions > b->launch->settings.patience) return true;
    }
}
