/* The state of a running kernel: a launch, its resident blocks, and their warps.
 *
 * A warp runs one instruction at a time for all the lanes that stand at it. That is only for speed:
 * races are judged by what the program has ordered, never by the order in which things ran. */
#ifndef PTXSIM_MACHINE_H
#define PTXSIM_MACHINE_H

#include "heap.h"
#include "ptx/ptx.h"
#include "settings.h"

#include <cuda.h>

enum { RUBBISH = 0xA5, MAX_MBARRIERS = 16 };

typedef uint32_t lane_set;

static inline uint32_t lowest_lane(lane_set lanes) {
    return (uint32_t)__builtin_ctz(lanes);
}

#define FOR_LANES(lane, lanes)                                                                     \
    for (lane_set lane##_rest = (lanes), lane;                                                     \
         lane##_rest && ((lane) = lowest_lane(lane##_rest), 1); lane##_rest &= lane##_rest - 1)

/* ---- Who touched memory ------------------------------------------------- */

/* An agent is a thread, a bulk copy that reports to an mbarrier, or a copy that nobody awaited. */
enum { AGENT_MBARRIER = MAX_THREADS, AGENT_IN_FLIGHT = AGENT_MBARRIER + MAX_MBARRIERS };
enum { SERIAL_BITS = 24, TIME_BITS = 24 };

typedef struct {
    uint64_t serial : SERIAL_BITS; /* Of the block. Serials go on rising from launch to launch. */
    uint64_t time : TIME_BITS;     /* On that block's clock. */
    uint64_t agent : 11;
    uint64_t bytes : 4; /* Which of the word's. */
    uint64_t strong : 1;
} visit;

/* Of a four-byte word. Two unordered reads are enough: any writer differs from one of them. */
struct history {
    visit write, reads[2];
};

/* For each block of the launch, the time up to which its accesses are visible; NULL for none. */
typedef uint32_t *vector_clock;

/* ---- Warps, blocks and the launch --------------------------------------- */

typedef struct {
    uint32_t lane, offset, size;
    uint32_t age; /* Commits since it was issued. */
    bool bulk;    /* A bulk copy out of shared memory; else a cp.async into it. */
} pending_copy;

typedef struct {
    uint32_t offset, arrivals, pending, phase;
    int64_t pending_bytes;
    uint32_t made_at, completed_at;
    uint32_t seen_by_all, seen[MAX_THREADS]; /* The completed_at that a thread has waited for. */
} mbarrier;

typedef struct block block;
typedef struct launch launch;

typedef struct warp {
    block *block;
    const ptx_module *module;
    const instruction *current;
    uint32_t first_thread;
    uint32_t pc[WARP_SIZE];
    lane_set live, at_barrier, at_collective, yielded;

    row *values;
    /* Bits that come from uninitialised memory. They count only in a register's undefined_lanes. */
    row *undefined;
    lane_set *undefined_lanes;
    bool any_undefined;

    uint32_t synced_at;                            /* All lanes at once. */
    uint32_t pair_synced_at[WARP_SIZE][WARP_SIZE]; /* Under smaller masks. */
    pending_copy *copies;
    size_t copy_count;
} warp;

struct block {
    launch *launch;
    uint32_t index, serial;
    warp *warps;
    uint8_t *shared, *shared_undefined, *local, *local_undefined;
    history *shared_histories;

    uint32_t now; /* Ticks at each synchronisation. */
    uint32_t barrier_at, proxy_fence_at;
    mbarrier *mbarriers;
    size_t mbarrier_count;
    vector_clock acquired, observed, fenced; /* ordering.c explains them. */

    uint64_t polled_at;  /* The launch's `news` when it last polled. */
    uint32_t idle_polls; /* Since then. */
};

typedef struct {
    allocation *memory;
    uint8_t *bytes;
    uint64_t value;
    uint32_t size, serial;
} delayed_store;

typedef struct {
    uint64_t address;
    vector_clock clock;
} release_point;

struct launch {
    const ptx_module *module;
    const ptx_function *kernel;
    uint8_t *arguments;
    uint32_t blocks, threads, shared_bytes;

    /* The rest is filled in as it runs. */
    settings settings;
    uint64_t random;
    uint32_t warp_count, first_serial;
    uint64_t news;              /* Counts the events that a waiting block could notice. */
    uint64_t idle_instructions; /* Since the last effect on global memory. */
    delayed_store *delayed;
    release_point *releases;
    size_t delayed_count, release_count;
};

/* ---- scheduler.c ---- */

/* Runs the launch to its end, or to a finding. */
void launch_run(launch *job);
uint32_t launch_random(launch *job, uint32_t bound);

/* ---- block.c ---- */

block *block_create(launch *job);
void block_start(block *b, uint32_t index);
bool block_take_turn(block *b); /* Returns false once it has finished. */
void block_destroy(block *b);
uint32_t block_tick(block *b); /* Returns a time after everything so far. */

/* ---- warp.c ---- */

/* Runs until the lanes are all held up, or some yield, or a while has passed. */
void warp_run(warp *w);

/* Ends the warp's turn. A poll may be one round of waiting for another thread. */
void warp_yield(warp *w, lane_set lanes, bool is_poll);

_Noreturn void warp_fail(const warp *w, uint32_t lane, CUresult error, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

static inline const uint64_t *warp_source(const warp *w, operand source) {
    return source.constant ? w->module->constants[source.index] : w->values[source.index];
}

static inline uint64_t low_bits(uint64_t value, unsigned bits) {
    return value & (UINT64_MAX >> (64 - bits));
}

/* Widens a value of that type to 64 bits. */
static inline uint64_t extended(uint64_t value, ptx_type type) {
    uint64_t sign = (uint64_t)(type.kind == KIND_SIGNED) << (type.bits - 1);
    return (low_bits(value, type.bits) ^ sign) - sign;
}

static inline uint64_t warp_undefined(const warp *w, operand source, uint32_t lane) {
    if (source.constant || !(w->undefined_lanes[source.index] >> lane & 1)) return 0;
    return low_bits(w->undefined[source.index][lane], source.bits);
}

static inline void warp_set(warp *w, operand result, uint32_t lane, uint64_t value,
                            uint64_t undefined) {
    w->values[result.index][lane] = value;
    w->undefined_lanes[result.index] &= ~(UINT32_C(1) << lane);
    if (!undefined) return;
    w->undefined[result.index][lane] = undefined;
    w->undefined_lanes[result.index] |= UINT32_C(1) << lane;
    w->any_undefined = true;
}

/* A value that steers the program, and so must be defined. */
static inline uint64_t warp_use(const warp *w, operand source, uint32_t lane) {
    if (w->any_undefined && warp_undefined(w, source, lane))
        warp_fail(w, lane, CUDA_ERROR_LAUNCH_FAILED, "uses an uninitialised value");
    return low_bits(warp_source(w, source)[lane] ^ source.negated, source.bits);
}

/* ---- places.c ---- */

/* A generic address is a global one, or that of another space plus its window. */
static inline uint64_t space_window(space where) {
    return where > SPACE_GLOBAL ? (uint64_t)where << 44 : 0;
}

typedef struct {
    space space;
    uint64_t address; /* Within the space. */
    uint32_t size;
    uint8_t *bytes;
    uint8_t *undefined; /* NULL where every byte is defined. */
    history *histories; /* Of the first word; NULL for a thread's own memory. */
    allocation *memory; /* If global. */
} place;

/* Both check bounds and alignment. */
place place_at(const warp *w, uint32_t lane, space where, uint64_t address, uint32_t size,
               uint32_t alignment);
place place_of(const warp *w, uint32_t lane, space where, operand address, uint32_t size,
               uint32_t alignment);

/* ---- counts.c ---- */

/* The accesses of a warp's lanes in one instruction. */
typedef struct {
    space space;
    uint32_t size, count;
    uint64_t addresses[WARP_SIZE];
} request;

static inline void request_add(request *all, const place *at) {
    all->space = at->space;
    all->size = at->size;
    all->addresses[all->count++] = at->address;
}

void count_launch(const launch *job);
void count_instructions(uint32_t count);
void count_request(const request *all);
void count_bulk_copy(const place *global);

/* ---- races.c ---- */

typedef enum { VISIT_READ = 0, VISIT_WRITE = 1, VISIT_STRONG = 2 } visit_manner;

/* Checks a lane's access against those before it, then records it as the agent's. */
void races_visit(const warp *w, uint32_t lane, const place *at, unsigned manner, uint32_t agent);

/* Makes the accesses of a finished copy the lane's own, as of now. */
void races_land(const warp *w, uint32_t lane, const place *at, bool wrote);

/* ---- ordering.c ---- */

void ordering_fence(block *b);
void ordering_before_access(const block *b, const place *at, bool sees_others);
void ordering_read(block *b, const place *at, unsigned flags);
void ordering_write(block *b, const place *at, unsigned flags);
void ordering_delay_store(block *b, const place *at, uint32_t offset, uint32_t size,
                          uint64_t value);
void ordering_deliver(launch *job, bool all); /* Else a random few. */
void ordering_forget_block(block *b);
void ordering_forget_launch(launch *job);

#endif
