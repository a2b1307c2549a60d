/* The kernels that templates/host generates at build time, and the choice among them. */
#ifndef AKSCAN_HOST_KERNELS_H
#define AKSCAN_HOST_KERNELS_H

#include "backend.h"

enum {
    HOST_LINE_BYTES = 64,
    HOST_STREAM_ALIGNMENT = 4,
    HOST_PREFETCH_BYTES = 3072,
    HOST_WIDE_ROW_BYTES =
        256, /* A sweep takes narrower rows column by column, and never streams. */
    HOST_MAX_ELEMENT_BYTES = 1024,
    HOST_SETTLE_STEPS = 256,
    HOST_NOWHERE = -2 /* As in templates/pairs.lua. */
};

/* Small terms added to a large float would be rounded away. So a float sum is kept in two parts, a
 * base and the sum of the recent terms. Settling, every HOST_SETTLE_STEPS additions or so, moves
 * the recent part into the base and leaves what did not fit. That is Kahan's summation, done
 * seldom. */
typedef void host_settle(void *bases, void *recents, size_t bytes);

typedef struct {
    void (*combine)(void *result, const void *a, const void *b, void *context);
    void *context;
    size_t size;
} host_callback;

/* Dense rows of running-type elements. Each column is a sequence of its own. */
typedef struct {
    void *dst; /* May be src; NULL to fold only. */
    const void *src;
    size_t rows, width;
    void *carry; /* A row: the running values before the first row, and after the last. */
    /* Or NULL: a row of sums' bases, of which `carry` then has the recent parts; or the other
     * halves of running values that are pairs, which are positions or products of factors. */
    void *base;
    const void *identity; /* Changes no bit of the other operand. */
    const uint8_t *heads; /* 0 or 1 for each element; or NULL. */
    const void *init;     /* What a head restarts from; or NULL. */
    const host_callback *callback;
    uintptr_t ahead; /* An address from which to prefetch, at the pace of the work. */
    uintptr_t next;  /* Or 0: the same for the last HOST_PREFETCH_BYTES of a longer span. */
    bool exclusive, streaming;
    bool may_regroup; /* A fold need not go strictly row by row. */

    /* For pairs. Elements have their other halves `beside` them; without, a row's position is that
     * of the first plus so many steps. A scan stores positions in `indices`. */
    const void *beside;
    uintptr_t beside_ahead;
    int64_t position, step, init_position;
    int64_t *indices;
} host_span;

typedef void host_kernel(const host_span *span);

/* Does any span, one element at a time, leaving out the columns before `first`. */
typedef void host_serial_kernel(const host_span *span, size_t first);

typedef struct {
    const char *type, *op;
    bool commutes;
    bool exact;       /* Operands may be taken in any order. */
    size_t sum_bytes; /* For a float or complex sum, the size of one real number; else 0. */
    const void *neutral, *identity;
    host_serial_kernel *serial;
} host_serial_kernels;

/* Those for one column take no base: they keep their own while they run. */
typedef struct {
    const char *type, *op;
    host_kernel *scan; /* One column. */
    host_kernel *fold; /* One column, no dst. */
    /* Both in one loop, over equally many rows, which may be the same ones. */
    void (*fused)(const host_span *scan, const host_span *fold);
    host_kernel *segmented; /* One column with heads. */
    host_kernel *sweep;     /* Any columns. */
} host_vector_kernels;

typedef void host_convert(void *restrict to, const void *restrict from, size_t count);

typedef struct {
    const char *from, *to;
    host_convert *convert; /* NULL if the bits stay as they are. */
} host_conversion;

/* Stores what becomes of each element, given one more number; `to` may be `from`. */
typedef void host_adjust(void *to, const void *from, size_t count, const void *number);

/* Sets each head to whether a key differs from the one before it. */
typedef void host_mark(uint8_t *restrict heads, const void *keys, const void *before, size_t count);

typedef struct {
    const char *name;
    size_t size;
    host_convert *reverse;
    host_adjust *scale; /* Multiplies by it. NULL for a type that is only stored. */
    host_adjust *skip;  /* Puts it in place of a NaN. NULL for those, and for integers. */
    host_mark *mark;    /* NULL for a type that cannot be a key. */
} host_type;

/* Lists the positions, from `first`, of the flags that are 1, with room for `count`; gives how
 * many. It prefetches `pace` bytes a flag from `ahead`. */
typedef size_t host_compact(int64_t *positions, const uint8_t *flags, size_t count, int64_t first,
                            uintptr_t ahead, size_t pace);

/* Every table ends with a row of zeros. */
typedef struct {
    const char *name;
    int vector_bytes;
    const host_vector_kernels *kernels;
    host_settle *settle_f32, *settle_f64;
    const host_conversion *conversions;
    const host_type *types;
    host_compact *compact;
    /* A copy past the caches, at any alignment. Other threads see it after host_stream_fence. */
    host_convert *stream;
} host_isa;

extern const host_serial_kernels host_serial_table[];

host_serial_kernel host_callback_kernel;

/* The widest instruction set that the processor has, or the one that $AK_ISA names. */
backend_status host_isa_choose(const host_isa **isa);

static inline int64_t host_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t host_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t host_divide_up(int64_t a, int64_t b) {
    return a / b + (a % b != 0);
}

static inline void host_stream_fence(void) {
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}

#endif
