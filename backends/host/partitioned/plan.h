/* What is decided about a problem before its arrays are seen. */
#ifndef AKSCAN_HOST_PLAN_H
#define AKSCAN_HOST_PLAN_H

#include "sink.h"

/* Data passes through buffers of this size, which stay in the first-level cache. */
enum { HOST_BLOCK_BYTES = 8192, HOST_MOST_PICKED = HOST_BLOCK_BYTES / sizeof(int64_t) };

/* How the elements of a view become those that kernels work on, or for an output the reverse. */
typedef struct {
    bool given, is_index, per_element, per_slice;
    size_t size, staged_size;
    host_convert *convert; /* Or NULL. */
    const host_type *type; /* As stored; NULL for a custom one. */
    host_access access;    /* By which the kernels take dense elements where they lie. */
} host_format;

typedef struct host_strategy host_strategy;

/* What a running value has beside its number. */
typedef enum { PAIRED_NOT, PAIRED_POSITION, PAIRED_FACTOR } host_pairing;

typedef struct {
    const host_sink *sink;
    const host_strategy *strategy;
    const host_isa *isa;
    role_set given;
    host_format formats[ROLE_COUNT];
    size_t size, beside_size; /* Of a running value's number, and of what is beside it. */
    size_t real_size;         /* Of each real number in it, if it is a float or complex. */
    host_pairing pairing;

    const host_vector_kernels *vector; /* Or NULL. */
    const host_loop_kernels *loops;    /* Likewise. */
    host_serial_kernel *serial;
    host_grouped_kernel *grouped;
    host_callback callback;
    host_adjust *scale, *skip; /* The second is NULL unless NaNs are to be replaced. */
    host_mark *mark;
    host_rebase *rebase;            /* NULL but for float and complex sums. */
    const void *neutral, *identity; /* NULL for a callback. */
    const void *one;                /* For a recurrence. */
    int decisive; /* The bool that nothing can change, for any and all; else -1. */

    bool exclusive, reverse, segmented;
    bool exact; /* Grouping changes no bit. */
    bool has_identity;
    bool multiplies; /* Floats, in a product or a recurrence. */
    bool is_product;
    bool reorders; /* The order of operands changes no value. */
    bool costly;   /* The operator, not memory, sets the pace. */
    bool plain;    /* A scan that needs nothing of the job but one vector kernel. */

    host_span span; /* What all of its spans have in common; quicker to copy than to clear one. */
    int64_t group_length; /* The elements that a vector kernel takes at a time; else 1. */

    /* The settings, in elements. */
    int64_t block_length, tile_length, thread_length, stream_length;
} host_plan;

/* The plan is from malloc. With no operator, a scan is a recurrence. */
backend_status host_plan_create(const host_sink *sink, const host_problem *problem, void **plan);

/* A sum's identity is -0, unless the thread rounds downward: there +0 + -0 is -0, and +0 serves. */
static inline const void *host_identity(const host_plan *plan) {
    volatile float zero = 0;
    return plan->rebase && __builtin_signbit(zero - zero) ? plan->neutral : plan->identity;
}

#endif
