/* Finds data races: two accesses to a byte, one of them a write and one of them weak, that no
 * barrier, wait, or release and acquire has put in order. */
#include "machine.h"

static bool ordered_in_block(const warp *w, uint32_t lane, visit earlier) {
    const block *b = w->block;
    uint32_t thread = w->first_thread + lane;
    if (earlier.agent == thread) return true;
    if (earlier.agent == AGENT_IN_FLIGHT) return false;
    if (earlier.agent >= AGENT_MBARRIER) {
        const mbarrier *m = &b->mbarriers[earlier.agent - AGENT_MBARRIER];
        return earlier.time < m->seen_by_all || earlier.time < m->seen[thread];
    }
    if (earlier.time < b->barrier_at) return true;
    uint32_t other_lane = (uint32_t)earlier.agent - w->first_thread;
    return other_lane < WARP_SIZE &&
           (earlier.time < w->synced_at || earlier.time < w->pair_synced_at[lane][other_lane]);
}

static inline bool ordered(const warp *w, uint32_t lane, const place *at, visit earlier) {
    const block *b = w->block;
    if (earlier.serial < b->launch->first_serial) return true;
    if (earlier.serial == b->serial) return ordered_in_block(w, lane, earlier);
    if (at->space == SPACE_SHARED) return true; /* It was left by the previous tenant. */
    return b->acquired && earlier.time < b->acquired[earlier.serial - b->launch->first_serial];
}

static _Noreturn void report(const warp *w, uint32_t lane, const place *at, visit earlier,
                             const char *what) {
    const char *where = at->space == SPACE_SHARED ? "shared" : "global";
    if (earlier.serial != w->block->serial)
        warp_fail(w, lane, CUDA_ERROR_LAUNCH_FAILED,
                  "races with a %s by block %u: no release and acquire orders them", what,
                  (unsigned)earlier.serial - w->block->launch->first_serial);
    if (earlier.agent >= AGENT_MBARRIER)
        warp_fail(w, lane, CUDA_ERROR_LAUNCH_FAILED,
                  "races with an asynchronous copy that it has not waited for");
    warp_fail(w, lane, CUDA_ERROR_LAUNCH_FAILED,
              "races with a %s of %s memory by thread %u: no barrier lies between them", what,
              where, (unsigned)earlier.agent);
}

static inline void check(const warp *w, uint32_t lane, const place *at, visit now, visit earlier,
                         const char *what) {
    if ((now.bytes & earlier.bytes) && !(now.strong && earlier.strong) &&
        !ordered(w, lane, at, earlier))
        report(w, lane, at, earlier, what);
}

static bool same_moment(visit a, visit b) {
    return a.serial == b.serial && a.agent == b.agent && a.time == b.time && a.strong == b.strong;
}

/* An agent that goes through a word byte by byte has visited all of it. */
static inline void note(visit *slot, visit now) {
    if (now.bytes != 0xF && same_moment(*slot, now)) now.bytes |= slot->bytes;
    *slot = now;
}

void races_visit(const warp *w, uint32_t lane, const place *at, unsigned manner, uint32_t agent) {
    if (!at->histories) return;
    visit now = {.serial = w->block->serial,
                 .time = w->block->now,
                 .agent = agent,
                 .bytes = at->size < 4 ? ((1u << at->size) - 1) << at->address % 4 : 0xF,
                 .strong = (manner & VISIT_STRONG) != 0};
    for (history *word = at->histories, *end = word + (at->size + 3) / 4; word < end; word++) {
        check(w, lane, at, now, word->write, "write");
        if (manner & VISIT_WRITE) {
            check(w, lane, at, now, word->reads[0], "read");
            check(w, lane, at, now, word->reads[1], "read");
            note(&word->write, now);
        } else {
            note(&word->reads[!ordered(w, lane, at, word->reads[0])], now);
        }
    }
}

void races_land(const warp *w, uint32_t lane, const place *at, bool wrote) {
    for (history *word = at->histories, *end = word + at->size / 4; word < end; word++) {
        visit *visits = wrote ? &word->write : word->reads;
        for (int i = 0; i < (wrote ? 1 : 2); i++) {
            if (visits[i].agent != AGENT_IN_FLIGHT) continue;
            visits[i].agent = w->first_thread + lane;
            visits[i].time = w->block->now;
        }
    }
}
