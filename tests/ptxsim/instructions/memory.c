/* Loads, stores, atomics and fences. */
#include "opcode.h"

#include <string.h>

/* With the size a constant in each case, these compile to single moves. */
static inline uint64_t read_bytes(const uint8_t *bytes, uint32_t size) {
    uint64_t value = 0;
    switch (size) {
    case 1: memcpy(&value, bytes, 1); break;
    case 2: memcpy(&value, bytes, 2); break;
    case 4: memcpy(&value, bytes, 4); break;
    default: memcpy(&value, bytes, 8);
    }
    return value;
}

static inline void write_bytes(uint8_t *bytes, uint32_t size, uint64_t value) {
    switch (size) {
    case 1: memcpy(bytes, &value, 1); break;
    case 2: memcpy(bytes, &value, 2); break;
    case 4: memcpy(bytes, &value, 4); break;
    default: memcpy(bytes, &value, 8);
    }
}

/* Finds the bytes of a lane's access, and checks it against all that went before. */
static place visit_place(warp *w, const instruction *in, uint32_t lane, unsigned manner) {
    uint32_t size = in->type.bits / 8u * in->vector;
    place at = place_of(w, lane, in->space, in->sources[0], size, size);
    if (at.memory && (in->flags & FLAG_BLOCK_SCOPE))
        warp_fail(w, lane, CUDA_ERROR_NOT_SUPPORTED,
                  "uses block scope on global memory, which is not modelled");
    if ((in->flags & FLAG_READ_ONLY) && at.memory &&
        at.histories->write.serial >= w->block->launch->first_serial &&
        (at.histories->write.bytes >> at.address % 4 & 1))
        warp_fail(w, lane, CUDA_ERROR_LAUNCH_FAILED,
                  "reads through the read-only cache what this launch has written");
    races_visit(w, lane, &at, manner, w->first_thread + lane);
    return at;
}

static unsigned strength(const instruction *in) {
    return in->flags & FLAG_STRONG ? VISIT_STRONG : 0;
}

static void load(warp *w, const instruction *in, lane_set lanes) {
    uint32_t size = in->type.bits / 8u;
    request all = {0};
    FOR_LANES(lane, lanes) {
        place at = visit_place(w, in, lane, VISIT_READ | strength(in));
        request_add(&all, &at);
        if (at.memory) ordering_before_access(w->block, &at, !strength(in));
        if (at.memory && strength(in)) ordering_read(w->block, &at, in->flags);
        for (uint32_t i = 0; i < in->vector; i++) {
            uint64_t undefined = at.undefined ? read_bytes(at.undefined + i * size, size) : 0;
            warp_set(w, in->results[i], lane,
                     extended(read_bytes(at.bytes + i * size, size), in->type),
                     extended(undefined, in->type));
        }
    }
    if (strength(in))
        warp_yield(w, lanes, true);
    else
        count_request(&all);
}

/* Only the first byte must be defined: the others may be the padding of a struct. */
static void store_global(warp *w, const instruction *in, uint32_t lane, const place *at) {
    uint32_t size = in->type.bits / 8u;
    bool is_late = strength(in) && !(in->flags & FLAG_RELEASE);
    if (warp_undefined(w, in->sources[1], lane) & 0xFF)
        warp_fail(w, lane, CUDA_ERROR_LAUNCH_FAILED, "stores an uninitialised value");
    if (strength(in)) ordering_write(w->block, at, in->flags);
    if (!is_late) ordering_before_access(w->block, at, true);
    for (uint32_t i = 0; i < in->vector; i++) {
        uint64_t value = warp_source(w, in->sources[1 + i])[lane];
        if (is_late)
            ordering_delay_store(w->block, at, i * size, size, value); /* A vector may tear. */
        else
            write_bytes(at->bytes + i * size, size, value);
    }
    w->block->launch->idle_instructions = 0;
}

static void store(warp *w, const instruction *in, lane_set lanes) {
    uint32_t size = in->type.bits / 8u;
    request all = {0};
    FOR_LANES(lane, lanes) {
        place at = visit_place(w, in, lane, VISIT_WRITE | strength(in));
        request_add(&all, &at);
        if (at.memory) {
            store_global(w, in, lane, &at);
            continue;
        }
        if (!at.undefined) warp_fail(w, lane, CUDA_ERROR_ILLEGAL_ADDRESS, "writes to an argument");
        for (uint32_t i = 0; i < in->vector; i++) {
            write_bytes(at.bytes + i * size, size, warp_source(w, in->sources[1 + i])[lane]);
            write_bytes(at.undefined + i * size, size, warp_undefined(w, in->sources[1 + i], lane));
        }
    }
    if (!strength(in)) {
        count_request(&all);
        return;
    }
    w->block->launch->news++;
    warp_yield(w, lanes, false);
}

enum {
    ATOMIC_ADD,
    ATOMIC_EXCHANGE,
    ATOMIC_SWAP_IF,
    ATOMIC_INCREMENT,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_MIN,
    ATOMIC_MAX
};

static uint64_t updated(const warp *w, const instruction *in, uint32_t lane, uint64_t old) {
    uint64_t given = extended(warp_use(w, in->sources[1], lane), in->type);
    bool is_below = in->type.kind == KIND_SIGNED ? (int64_t)old < (int64_t)given : old < given;
    switch (in->opcode->variant) {
    case ATOMIC_ADD: return old + given;
    case ATOMIC_SWAP_IF: return old == given ? warp_use(w, in->sources[2], lane) : old;
    case ATOMIC_INCREMENT: return is_below ? old + 1 : 0;
    case ATOMIC_AND: return old & given;
    case ATOMIC_MIN: return is_below ? old : given;
    case ATOMIC_OR: return old | given;
    case ATOMIC_MAX: return is_below ? given : old;
    default: return given;
    }
}

static void atomic(warp *w, const instruction *in, lane_set lanes) {
    launch *job = w->block->launch;
    FOR_LANES(lane, lanes) {
        if (in->type.kind >= KIND_FLOAT)
            warp_fail(w, lane, CUDA_ERROR_NOT_SUPPORTED,
                      "uses a float atomic, which is not modelled");
        place at = visit_place(w, in, lane, VISIT_WRITE | VISIT_STRONG);
        if (at.undefined && read_bytes(at.undefined, at.size))
            warp_fail(w, lane, CUDA_ERROR_LAUNCH_FAILED, "updates an uninitialised value");
        if (at.memory) {
            ordering_before_access(w->block, &at, true);
            ordering_read(w->block, &at, in->flags);
            ordering_write(w->block, &at, in->flags);
        }
        uint64_t old = extended(read_bytes(at.bytes, at.size), in->type);
        uint64_t value = updated(w, in, lane, old);
        write_bytes(at.bytes, at.size, value);
        if (in->result_count) warp_set(w, in->results[0], lane, old, 0);
        if (value == old) continue;
        job->news++;
        job->idle_instructions = 0;
    }
    warp_yield(w, lanes, true);
}

static void fence(warp *w, const instruction *in, lane_set lanes) {
    (void)lanes;
    if (!(in->flags & FLAG_BLOCK_SCOPE)) ordering_fence(w->block);
}

/* A prefetch may name any address. */
static void prefetch(warp *w, const instruction *in, lane_set lanes) {
    (void)w, (void)in, (void)lanes;
}

const opcode memory_opcodes[] = {
    {"ld", .execute = load},
    {"ldu", .execute = load},
    {"st", .execute = store, .no_result = true},
    {"atom.add", .execute = atomic, .variant = ATOMIC_ADD, .steers = true},
    {"atom.exch", .execute = atomic, .variant = ATOMIC_EXCHANGE, .steers = true},
    {"atom.cas", .execute = atomic, .variant = ATOMIC_SWAP_IF, .steers = true},
    {"atom.inc", .execute = atomic, .variant = ATOMIC_INCREMENT, .steers = true},
    {"atom.or", .execute = atomic, .variant = ATOMIC_OR, .steers = true},
    {"atom.and", .execute = atomic, .variant = ATOMIC_AND, .steers = true},
    {"atom.min", .execute = atomic, .variant = ATOMIC_MIN, .steers = true},
    {"atom.max", .execute = atomic, .variant = ATOMIC_MAX, .steers = true},
    {"red.add", .execute = atomic, .variant = ATOMIC_ADD, .no_result = true, .steers = true},
    {"fence", .execute = fence},
    {"membar", .execute = fence},
    {"prefetch", .execute = prefetch, .no_result = true},
    {0},
};
