/* What threads do together: shuffles, votes and barriers. Only the barriers order memory. */
#include "opcode.h"

/* ---- Within a warp ------------------------------------------------------ */

static lane_set members(const warp *w, const instruction *in, uint32_t lane) {
    return (lane_set)warp_use(w, in->sources[in->source_count - 1], lane);
}

/* Returns the lanes whose partners are all here or have ended, and holds back the rest. */
static lane_set gather(warp *w, const instruction *in, lane_set lanes) {
    lane_set complete = 0;
    FOR_LANES(lane, lanes) {
        lane_set mask = members(w, in, lane);
        if (!(mask >> lane & 1))
            warp_fail(w, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION, "is not in its own mask %08x", mask);
        if (!(mask & w->live & ~lanes)) complete |= UINT32_C(1) << lane;
    }
    FOR_LANES(lane, lanes & ~complete) w->pc[lane]--;
    w->at_collective |= lanes & ~complete;
    return complete;
}

enum { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX };

/* The lane to read from, or -1 if that lies outside the lane's segment of the warp. */
static int shuffle_source(int mode, int lane, int amount, int control) {
    int segment = control >> 8 & 31;
    int bound = (lane & segment) | (control & 31 & ~segment);
    int source;
    switch (mode) {
    case SHUFFLE_UP: return lane - amount >= bound ? lane - amount : -1;
    case SHUFFLE_DOWN: source = lane + amount; break;
    case SHUFFLE_BUTTERFLY: source = lane ^ amount; break;
    default: source = (lane & segment) | (amount & ~segment);
    }
    return source <= bound ? source : -1;
}

static void shuffle(warp *w, const instruction *in, lane_set lanes) {
    row values, undefined;
    lanes = gather(w, in, lanes);
    FOR_LANES(lane, lanes) {
        values[lane] = warp_source(w, in->sources[0])[lane];
        undefined[lane] = warp_undefined(w, in->sources[0], lane);
    }
    FOR_LANES(lane, lanes) {
        int found = shuffle_source(in->opcode->variant, (int)lane,
                                   (int)(warp_use(w, in->sources[1], lane) & 31),
                                   (int)warp_use(w, in->sources[2], lane));
        uint32_t source = found < 0 ? lane : (uint32_t)found;
        if ((lanes & members(w, in, lane)) >> source & 1)
            warp_set(w, in->results[0], lane, values[source], undefined[source]);
        else
            warp_set(w, in->results[0], lane, RUBBISH, UINT64_MAX);
        if (in->result_count > 1) warp_set(w, in->results[1], lane, found >= 0, 0);
    }
}

enum { VOTE_ALL, VOTE_ANY, VOTE_BALLOT, VOTE_COUNT };

static uint64_t outcome(int vote_kind, uint32_t ayes, uint32_t voters) {
    return vote_kind == VOTE_ALL ? ayes == voters : vote_kind == VOTE_ANY ? ayes != 0 : ayes;
}

static void vote(warp *w, const instruction *in, lane_set lanes) {
    lane_set ayes = 0;
    lanes = gather(w, in, lanes);
    FOR_LANES(lane, lanes) ayes |= (lane_set)warp_use(w, in->sources[0], lane) << lane;
    FOR_LANES(lane, lanes) {
        lane_set voters = lanes & members(w, in, lane);
        warp_set(w, in->results[0], lane, outcome(in->opcode->variant, ayes & voters, voters), 0);
    }
}

static void synchronise_warp(warp *w, const instruction *in, lane_set lanes) {
    lanes = gather(w, in, lanes);
    uint32_t now = block_tick(w->block);
    FOR_LANES(lane, lanes) {
        lane_set partners = members(w, in, lane);
        if (!(w->live & ~partners))
            w->synced_at = now;
        else
            FOR_LANES(other, partners) w->pair_synced_at[lane][other] = now;
    }
}

/* ---- Within a block ----------------------------------------------------- */

static void arrive_at_barrier(warp *w, const instruction *in, lane_set lanes) {
    uint32_t lane = lowest_lane(lanes);
    if (in->source_count != 1 + in->result_count || warp_use(w, in->sources[0], lane) != 0)
        warp_fail(w, lane, CUDA_ERROR_NOT_SUPPORTED, "uses a named barrier, which is not modelled");
    if (w->at_barrier && w->pc[lowest_lane(w->at_barrier)] != w->pc[lane])
        warp_fail(w, lane, CUDA_ERROR_LAUNCH_FAILED,
                  "diverges: lanes of its warp wait at another barrier");
    w->at_barrier |= lanes;
}

static const instruction *barrier_of(const warp *w) {
    return &w->module->code[w->pc[lowest_lane(w->at_barrier)] - 1];
}

/* What one thread has waited for, all have after the barrier. */
static void share_mbarrier_phases(block *b) {
    for (mbarrier *m = b->mbarriers; m < b->mbarriers + b->mbarrier_count; m++)
        for (uint32_t thread = 0; thread < b->launch->threads; thread++)
            if (m->seen_by_all < m->seen[thread]) m->seen_by_all = m->seen[thread];
}

void collective_release_barrier(block *b) {
    warp *end = b->warps + b->launch->warp_count;
    uint32_t ayes = 0, voters = 0;
    for (warp *w = b->warps; w < end; w++) {
        if (!w->at_barrier || !barrier_of(w)->result_count) continue;
        FOR_LANES(lane, w->at_barrier) {
            ayes += (uint32_t)warp_use(w, barrier_of(w)->sources[1], lane);
            voters++;
        }
    }
    for (warp *w = b->warps; w < end; w++) {
        const instruction *in = w->at_barrier ? barrier_of(w) : NULL;
        if (in && in->result_count)
            FOR_LANES(lane, w->at_barrier)
                warp_set(w, in->results[0], lane, outcome(in->opcode->variant, ayes, voters), 0);
        w->at_barrier = 0;
    }
    share_mbarrier_phases(b);
    b->barrier_at = block_tick(b);
}

#define VOTING .takes_negation = true, .steers = true

const opcode collective_opcodes[] = {
    {"shfl.sync.up", .execute = shuffle, .variant = SHUFFLE_UP, .steers = true},
    {"shfl.sync.down", .execute = shuffle, .variant = SHUFFLE_DOWN, .steers = true},
    {"shfl.sync.bfly", .execute = shuffle, .variant = SHUFFLE_BUTTERFLY, .steers = true},
    {"shfl.sync.idx", .execute = shuffle, .variant = SHUFFLE_INDEX, .steers = true},
    {"vote.sync.all", .execute = vote, .variant = VOTE_ALL, VOTING},
    {"vote.sync.any", .execute = vote, .variant = VOTE_ANY, VOTING},
    {"vote.sync.ballot", .execute = vote, .variant = VOTE_BALLOT, VOTING},
    {"bar.warp.sync", .execute = synchronise_warp, .no_result = true, .steers = true},
    {"bar.sync", .execute = arrive_at_barrier, .no_result = true, .steers = true},
    {"barrier.sync", .execute = arrive_at_barrier, .no_result = true, .steers = true},
    {"bar.red.and", .execute = arrive_at_barrier, .variant = VOTE_ALL, VOTING},
    {"bar.red.or", .execute = arrive_at_barrier, .variant = VOTE_ANY, VOTING},
    {"bar.red.popc", .execute = arrive_at_barrier, .variant = VOTE_COUNT, VOTING},
    {0},
};
