/* The memory model between blocks.
 *
 * Weak accesses are ordered by vector clocks, one for each block rather than each thread:
 *   acquired  what it may rely on;
 *   observed  what its relaxed reads have seen, which a fence turns into `acquired`;
 *   fenced    what it knew at its last fence, which its relaxed writes pass on.
 * Relaxed stores need no order, so they really arrive late and out of order. */
#include "finding.h"
#include "machine.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DELAYED = 64 };

static void join(const launch *job, vector_clock *into, const uint32_t *from) {
    if (!from) return;
    if (!*into) *into = zeroed(job->blocks, sizeof **into);
    for (uint32_t i = 0; i < job->blocks; i++)
        if ((*into)[i] < from[i]) (*into)[i] = from[i];
}

/* ---- Late stores -------------------------------------------------------- */

static bool overlaps(const delayed_store *store, const uint8_t *bytes, uint32_t size) {
    return store->bytes < bytes + size && bytes < store->bytes + store->size;
}

/* Delivers one store, after any older ones to the same bytes. */
static void deliver(launch *job, size_t index) {
    delayed_store store = job->delayed[index];
    size_t kept = 0;
    for (size_t i = 0; i < job->delayed_count; i++) {
        const delayed_store *each = &job->delayed[i];
        if (i <= index && overlaps(each, store.bytes, store.size)) {
            memcpy(each->bytes, &each->value, each->size);
            each->memory->delayed_stores--;
        } else {
            job->delayed[kept++] = *each;
        }
    }
    job->delayed_count = kept;
    job->news++;
}

/* Delivers the stores of one block, or of any with serial 0, to one place, or to any with NULL. */
static void deliver_matching(launch *job, uint32_t serial, const place *at) {
    for (size_t i = job->delayed_count; i-- > 0;) {
        if (i >= job->delayed_count) continue;
        const delayed_store *store = &job->delayed[i];
        if ((!serial || store->serial == serial) && (!at || overlaps(store, at->bytes, at->size)))
            deliver(job, i);
    }
}

void ordering_deliver(launch *job, bool all) {
    if (all) deliver_matching(job, 0, NULL);
    while (job->delayed_count && launch_random(job, (uint32_t)job->delayed_count + 2) > 1)
        deliver(job, launch_random(job, (uint32_t)job->delayed_count));
}

void ordering_delay_store(block *b, const place *at, uint32_t offset, uint32_t size,
                          uint64_t value) {
    launch *job = b->launch;
    if (job->delayed_count == MAX_DELAYED) deliver(job, launch_random(job, MAX_DELAYED));
    APPEND(job->delayed, job->delayed_count) =
        (delayed_store){at->memory, at->bytes + offset, value, size, b->serial};
    at->memory->delayed_stores++;
}

void ordering_before_access(const block *b, const place *at, bool sees_others) {
    if (at->memory && at->memory->delayed_stores)
        deliver_matching(b->launch, sees_others ? 0 : b->serial, at);
}

/* ---- Release and acquire ------------------------------------------------ */

static void release_into(block *b, vector_clock *clock) {
    deliver_matching(b->launch, b->serial, NULL);
    if (!*clock) *clock = zeroed(b->launch->blocks, sizeof **clock);
    join(b->launch, clock, b->acquired);
    (*clock)[b->index] = block_tick(b);
}

void ordering_fence(block *b) {
    join(b->launch, &b->acquired, b->observed);
    release_into(b, &b->fenced);
}

static release_point *find_release(const launch *job, uint64_t address) {
    for (size_t i = job->release_count; i-- > 0;)
        if (job->releases[i].address == address) return &job->releases[i];
    return NULL;
}

void ordering_read(block *b, const place *at, unsigned flags) {
    const release_point *point = find_release(b->launch, at->address);
    if (point) join(b->launch, flags & FLAG_ACQUIRE ? &b->acquired : &b->observed, point->clock);
}

void ordering_write(block *b, const place *at, unsigned flags) {
    launch *job = b->launch;
    if (!(flags & FLAG_RELEASE) && !b->fenced) return;
    release_point *point = find_release(job, at->address);
    if (!point) {
        point = &APPEND(job->releases, job->release_count);
        *point = (release_point){.address = at->address};
    }
    if (flags & FLAG_RELEASE)
        release_into(b, &point->clock);
    else
        join(job, &point->clock, b->fenced);
}

void ordering_forget_block(block *b) {
    free(b->acquired);
    free(b->observed);
    free(b->fenced);
    b->acquired = b->observed = b->fenced = NULL;
}

void ordering_forget_launch(launch *job) {
    ordering_deliver(job, true);
    for (size_t i = 0; i < job->release_count; i++) free(job->releases[i].clock);
    free(job->releases);
    free(job->delayed);
}
