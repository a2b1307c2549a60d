/* Asynchronous copies between global and shared memory, and the mbarriers that they report to.
 *
 * The bytes move at once, but the access is recorded as the copy's own, so that whoever touches
 * them without having waited is in a race. */
#include "finding.h"
#include "opcode.h"

#include <string.h>

static uint32_t number(const warp *w, const instruction *in, int source, uint32_t lane) {
    return (uint32_t)warp_use(w, in->sources[source], lane);
}

static void copy_into_shared(warp *w, uint32_t lane, const place *to, const place *from,
                             uint32_t agent) {
    races_visit(w, lane, from, VISIT_READ, w->first_thread + lane);
    races_visit(w, lane, to, VISIT_WRITE, agent);
    memcpy(to->bytes, from->bytes, to->size);
    memset(to->undefined, 0, to->size);
}

static void remember(warp *w, uint32_t lane, const place *shared, bool bulk) {
    APPEND(w->copies, w->copy_count) =
        (pending_copy){lane, (uint32_t)shared->address, shared->size, 0, bulk};
}

/* ---- Copies that are awaited in groups ---------------------------------- */

static void copy_async(warp *w, const instruction *in, lane_set lanes) {
    request reads = {0}, writes = {0};
    FOR_LANES(lane, lanes) {
        if (in->source_count > 3 && in->sources[3].bits != 64)
            warp_fail(w, lane, CUDA_ERROR_NOT_SUPPORTED, "fills with zeros, which is not modelled");
        uint32_t size = number(w, in, 2, lane);
        place to = place_of(w, lane, SPACE_SHARED, in->sources[0], size, size);
        place from = place_of(w, lane, SPACE_GLOBAL, in->sources[1], size, size);
        copy_into_shared(w, lane, &to, &from, AGENT_IN_FLIGHT);
        remember(w, lane, &to, false);
        request_add(&reads, &from);
        request_add(&writes, &to);
    }
    count_request(&reads);
    count_request(&writes);
}

/* The variant of a commit or a wait tells whether it is for bulk copies. */
static bool concerns(const instruction *in, lane_set lanes, const pending_copy *copy) {
    return (lanes >> copy->lane & 1) && copy->bulk == (bool)in->opcode->variant;
}

static void commit(warp *w, const instruction *in, lane_set lanes) {
    for (size_t i = 0; i < w->copy_count; i++)
        w->copies[i].age += concerns(in, lanes, &w->copies[i]);
}

/* wait_group N leaves the N latest groups, and whatever is uncommitted, in flight. */
static void wait_for_copies(warp *w, const instruction *in, lane_set lanes) {
    size_t kept = 0;
    for (size_t i = 0; i < w->copy_count; i++) {
        pending_copy copy = w->copies[i];
        if (concerns(in, lanes, &copy) &&
            (in->source_count == 0 || copy.age > number(w, in, 0, copy.lane))) {
            place at = place_at(w, copy.lane, SPACE_SHARED, copy.offset, copy.size, 1);
            races_land(w, copy.lane, &at, !copy.bulk);
        } else {
            w->copies[kept++] = copy;
        }
    }
    w->copy_count = kept;
}

void copy_check_finished(const warp *w, lane_set lanes) {
    for (size_t i = 0; i < w->copy_count; i++)
        if (lanes >> w->copies[i].lane & 1)
            warp_fail(w, w->copies[i].lane, CUDA_ERROR_LAUNCH_FAILED,
                      "ends with an asynchronous copy that it has not waited for");
}

/* ---- mbarriers ---------------------------------------------------------- */

static mbarrier *mbarrier_at(const block *b, uint64_t address) {
    for (size_t i = 0; i < b->mbarrier_count; i++)
        if (b->mbarriers[i].offset == address) return &b->mbarriers[i];
    return NULL;
}

static void make_mbarrier(warp *w, const instruction *in, lane_set lanes) {
    block *b = w->block;
    FOR_LANES(lane, lanes) {
        place at = place_of(w, lane, in->space, in->sources[0], 8, 8);
        races_visit(w, lane, &at, VISIT_WRITE, w->first_thread + lane);
        mbarrier *m = mbarrier_at(b, at.address);
        if (!m && b->mbarrier_count == MAX_MBARRIERS)
            warp_fail(w, lane, CUDA_ERROR_NOT_SUPPORTED, "makes more mbarriers than are modelled");
        if (m && m->arrivals)
            warp_fail(w, lane, CUDA_ERROR_LAUNCH_FAILED, "initialises an mbarrier that is in use");
        uint32_t seen_by_all = m ? m->seen_by_all : 0;
        if (!m) m = &APPEND(b->mbarriers, b->mbarrier_count);
        uint32_t arrivals = number(w, in, 1, lane);
        *m = (mbarrier){(uint32_t)at.address, arrivals, arrivals, .made_at = b->now,
                        .seen_by_all = seen_by_all};
    }
}

static mbarrier *use_mbarrier(warp *w, const instruction *in, int source, uint32_t lane) {
    place at = place_of(w, lane, in->space, in->sources[source], 8, 8);
    races_visit(w, lane, &at, VISIT_READ, w->first_thread + lane);
    mbarrier *m = mbarrier_at(w->block, at.address);
    if (!m || !m->arrivals)
        warp_fail(w, lane, CUDA_ERROR_LAUNCH_FAILED, "uses an uninitialised mbarrier");
    return m;
}

/* Its slot stays, because the copies that reported to it are known by that. */
static void invalidate(warp *w, const instruction *in, lane_set lanes) {
    FOR_LANES(lane, lanes) {
        use_mbarrier(w, in, 0, lane)->arrivals = 0;
        place at = place_of(w, lane, in->space, in->sources[0], 8, 8);
        races_visit(w, lane, &at, VISIT_WRITE, w->first_thread + lane);
    }
}

static void complete_phase_if_due(block *b, mbarrier *m) {
    if (m->pending || m->pending_bytes) return;
    m->pending = m->arrivals;
    m->phase++;
    m->completed_at = block_tick(b);
    b->launch->news++;
}

static void arrive(warp *w, const instruction *in, lane_set lanes) {
    FOR_LANES(lane, lanes) {
        mbarrier *m = use_mbarrier(w, in, 0, lane);
        if (m->pending == 0)
            warp_fail(w, lane, CUDA_ERROR_LAUNCH_FAILED, "arrives at an mbarrier once too often");
        m->pending_bytes += number(w, in, 1, lane);
        m->pending--;
        warp_set(w, in->results[0], lane, m->phase, 0);
        complete_phase_if_due(w->block, m);
    }
}

static void try_wait(warp *w, const instruction *in, lane_set lanes) {
    lane_set waiting = 0;
    FOR_LANES(lane, lanes) {
        mbarrier *m = use_mbarrier(w, in, 0, lane);
        bool is_over = (m->phase ^ number(w, in, 1, lane)) & 1;
        if (is_over) m->seen[w->first_thread + lane] = m->completed_at;
        waiting |= (lane_set)!is_over << lane;
        warp_set(w, in->results[0], lane, is_over, 0);
    }
    if (waiting) warp_yield(w, waiting, true);
}

/* ---- Bulk copies -------------------------------------------------------- */

static void fence_proxy(warp *w, const instruction *in, lane_set lanes) {
    (void)in, (void)lanes;
    w->block->proxy_fence_at = block_tick(w->block);
}

static void require_proxy_fence(const warp *w, uint32_t lane, uint32_t written_at) {
    if (written_at >= w->block->proxy_fence_at)
        warp_fail(w, lane, CUDA_ERROR_LAUNCH_FAILED,
                  "starts a bulk copy with no proxy fence after a write to shared memory it uses");
}

static uint32_t bulk_size(const warp *w, const instruction *in, int source, uint32_t lane) {
    uint32_t size = number(w, in, source, lane);
    if (size % 16)
        warp_fail(w, lane, CUDA_ERROR_MISALIGNED_ADDRESS, "is misaligned: it takes %u bytes", size);
    return size;
}

/* The copy engine sees what threads wrote to shared memory only after a proxy fence. */
static void bulk_places(warp *w, const instruction *in, uint32_t lane, place *to, place *from) {
    uint32_t size = bulk_size(w, in, 2, lane);
    *to = place_of(w, lane, in->space, in->sources[0], size, 16);
    *from = place_of(w, lane, in->source_space, in->sources[1], size, 16);
    count_bulk_copy(to->memory ? to : from);
    const history *words = (to->memory ? from : to)->histories;
    for (uint32_t i = 0; i < size / 4; i++)
        if (words[i].write.serial == w->block->serial && words[i].write.agent < AGENT_MBARRIER)
            require_proxy_fence(w, lane, words[i].write.time);
}

static void copy_bulk_in(warp *w, const instruction *in, lane_set lanes) {
    FOR_LANES(lane, lanes) {
        place to, from;
        bulk_places(w, in, lane, &to, &from);
        mbarrier *m = use_mbarrier(w, in, 3, lane);
        require_proxy_fence(w, lane, m->made_at);
        copy_into_shared(w, lane, &to, &from, AGENT_MBARRIER + (uint32_t)(m - w->block->mbarriers));
        m->pending_bytes -= to.size;
        complete_phase_if_due(w->block, m);
    }
}

static void copy_bulk_out(warp *w, const instruction *in, lane_set lanes) {
    FOR_LANES(lane, lanes) {
        place to, from;
        bulk_places(w, in, lane, &to, &from);
        if (from.size && from.undefined[0])
            warp_fail(w, lane, CUDA_ERROR_LAUNCH_FAILED, "stores an uninitialised value");
        races_visit(w, lane, &from, VISIT_READ, AGENT_IN_FLIGHT);
        races_visit(w, lane, &to, VISIT_WRITE, w->first_thread + lane);
        memcpy(to.bytes, from.bytes, to.size);
        remember(w, lane, &from, true);
        w->block->launch->idle_instructions = 0;
    }
}

static void prefetch_bulk(warp *w, const instruction *in, lane_set lanes) {
    FOR_LANES(lane, lanes)
        place_of(w, lane, SPACE_GLOBAL, in->sources[0], bulk_size(w, in, 1, lane), 16);
}

const opcode copy_opcodes[] = {
    {"cp.async", .execute = copy_async, .no_result = true},
    {"cp.async.commit_group", .execute = commit},
    {"cp.async.wait_group", .execute = wait_for_copies, .no_result = true},
    {"cp.async.wait_all", .execute = wait_for_copies},
    {"cp.async.bulk.mbarrier::complete_tx::bytes", .execute = copy_bulk_in, .no_result = true},
    {"cp.async.bulk.bulk_group", .execute = copy_bulk_out, .no_result = true},
    {"cp.async.bulk.commit_group", .execute = commit, .variant = true},
    {"cp.async.bulk.wait_group", .execute = wait_for_copies, .variant = true, .no_result = true},
    {"cp.async.bulk.wait_group.read", .execute = wait_for_copies, .variant = true,
     .no_result = true},
    {"cp.async.bulk.prefetch", .execute = prefetch_bulk, .no_result = true},
    {"mbarrier.inval", .execute = invalidate, .no_result = true},
    {"mbarrier.init", .execute = make_mbarrier, .no_result = true},
    {"mbarrier.arrive.expect_tx", .execute = arrive},
    {"mbarrier.try_wait.parity", .execute = try_wait, .steers = true},
    {"fence.proxy.async", .execute = fence_proxy},
    {"fence.mbarrier_init.cluster", .execute = fence_proxy},
    {0},
};
