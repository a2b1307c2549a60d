/* The kernels that templates/host generates at build time, and the choice among them. */
#ifndef AKSCAN_HOST_KERNELS_H
#define AKSCAN_HOST_KERNELS_H

#include "backend.h"

#include <stdlib.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline, unused))

enum {
    HOST_LINE_BYTES = 64,
    HOST_PREFETCH_BYTES = 3072,
    HOST_GROUP_BYTES = 256, /* The most in a group, the four vectors that a kernel takes at once. */
    HOST_MAX_ELEMENT_BYTES = 1024,
    HOST_REBASE_STEPS = 256,
    HOST_TILE_STEPS = 1024,   /* The longest chain of additions in a tile of a float sum. */
    HOST_PARTIAL_REACH = 256, /* The most that a partial product's exponent may be from zero. */
    HOST_NOWHERE = -2         /* As in templates/pairs.lua. */
};

/* A product of factors that underflows loses at most 2^-126 of a state. That cannot show in a
 * result of at least this share of the state, however many such losses a tile has. */
#define HOST_UNHARMED_SHARE 0x1p-80

/* Small terms added to a large float would be rounded away. So a float sum is kept in two parts, a
 * base and the sum of the recent terms. Rebasing, every HOST_REBASE_STEPS additions or so, moves
 * the recent part into the base and leaves what did not fit. That is Kahan's summation, done
 * seldom. */
typedef void host_rebase(void *bases, void *recents, size_t bytes);

typedef struct {
    void (*combine)(void *result, const void *a, const void *b, void *context);
    void *context;
    size_t size;
} host_callback;

/* What a vector kernel does in its registers to the elements that it reads or writes. */
typedef enum {
    HOST_AS_IS,
    HOST_REVERSED, /* They follow each other downward from the first. */
    HOST_SCALED,
    HOST_NAN_AS_ZERO,
    /* They are stored as another type. The first two can be written, and by a product the third. */
    HOST_F16,
    HOST_BF16,
    HOST_F32,
    HOST_BOOL,
    HOST_U8,
    HOST_I8,
    HOST_U16,
    HOST_I16,
    HOST_U32,
    HOST_I32,
    HOST_STAGED /* Something else, which the backend must do in a buffer. */
} host_access;

typedef struct {
    const void *data;
    host_access access;
} host_source;

/* Memory to prefetch at the pace of the work: so many bytes from `at` on, or if they are negative,
 * downward. In place of the last HOST_PREFETCH_BYTES it takes those from `next`, unless that is 0.
 */
typedef struct {
    uintptr_t at, next;
    int64_t bytes;
} host_reach;

typedef struct {
    host_reach dense; /* No more bytes than the running values have. */
    host_reach other; /* Any number. */
} host_prefetch;

/* Dense rows of running-type elements. Each column is a sequence of its own. */
typedef struct {
    void *dst; /* May be src; NULL to fold only. */
    host_access dst_access;
    host_source src;
    size_t rows, width;
    void *carry; /* A row: the running values before the first row, and after the last. */
    /* Each a row or NULL. The results of a float sum are far + (base + carry), and those of a
     * product base * carry; when that carry nears the end of its range, it takes in the base, which
     * becomes 1. Of pairs, `base` has the other halves: positions, or products of factors. */
    void *base, *far;
    /* Where a tile's factors are folded apart from what precedes them, this is set if one of their
     * products may have left its range. Without it, a product is folded by a scan with no dst. */
    bool *is_lost;
    const void *identity; /* Changes no bit of the other operand. */
    const uint8_t *heads; /* 0 or 1 for each element; or NULL. */
    const void *init;     /* What a head restarts from; or NULL. */
    const host_callback *callback;
    const void *factor; /* For HOST_SCALED. */
    host_prefetch prefetch;
    bool exclusive, streaming;
    bool opens;       /* Nothing is before the first row of one column, for a factor to act on. */
    bool may_regroup; /* A sweep need not go strictly row by row. */

    /* For pairs. Elements have their other halves `beside` them; without, a row's position is that
     * of the first plus so many steps. A scan stores positions in `indices`. */
    host_source beside;
    int64_t position, step, init_position;
    int64_t *indices;
} host_span;

/* What a row of a table of kernels begins with: the names of a type and an operator, or of the
 * types that it converts from and to. Every table ends with a row of zeros. */
typedef const char *host_key[2];

/* Gives the elements that it did. It may leave the last few, less than a group. */
typedef size_t host_kernel(const host_span *span);

/* Does a whole span, one element at a time. It neither converts nor streams. */
typedef void host_serial_kernel(const host_span *span);

/* The same for one column of elements in groups. `carry` is a table that begins as zeros, with room
 * for two running values a group, or for a float sum three. */
typedef void host_grouped_kernel(const host_span *span, const int64_t *groups, host_rebase *rebase);

typedef struct {
    host_key key;
    bool exact;        /* Operands may be taken in any order. */
    size_t real_bytes; /* In a float or complex type, the size of one real number; else 0. */
    const void *neutral, *identity;
    host_serial_kernel *serial;
    host_grouped_kernel *grouped; /* NULL if it ranks. */
} host_serial_kernels;

typedef struct {
    host_key key;
    int group_length;
    unsigned accesses; /* A bit for each that they have. */
    /* Any columns, never reversed. Down the columns, it leaves the rows from which a vector would
     * pass the end. Only by rows may it convert, stream, or work in place. */
    host_kernel *sweep;
    /* A scan and a fold of one column each, in one loop. They have equally many rows, which may be
     * the same ones. Either may be NULL. A complex product has neither this kernel nor the next. */
    size_t (*pass)(const host_span *scan, const host_span *fold);
    host_kernel *segmented; /* One column with heads, and no base. */
} host_vector_kernels;

enum {
    HOST_MOST_LANES = 8,
    HOST_LANES_VECTOR_BYTES = 32, /* At most. */
    HOST_LANE_STEPS = 256,        /* The most in one call. */
    HOST_LANE_PREFETCH_BYTES = 384,
    HOST_LANES_RESULT_BYTES =
        HOST_MOST_LANES * HOST_LINE_BYTES + HOST_LANE_STEPS * HOST_LANES_VECTOR_BYTES
};

/* Steps in which each lane of a vector takes the next element of a stretch of its own. */
typedef struct {
    const char *src[HOST_MOST_LANES], *beside[HOST_MOST_LANES];
    const void *factor;    /* Or NULL: a recurrence's only one, in place of those `beside`. */
    const uint64_t *heads; /* For each step, a byte for each lane. */
    size_t steps;          /* Whole cache lines of elements. */
    /* A vector for each step; or if it `stores_each`, HOST_LANE_STEPS elements for each lane, with
     * a cache line before them that the kernel leaves alone. */
    char *results;
    /* So many vectors of running values take turns, the next being `column`. */
    size_t width, column;
    void *carries, *bases; /* The second may be NULL. */
    const void *identity, *init;
    bool exclusive, stores_each;
} host_lanes;

typedef struct {
    const char *src, *beside; /* The first is NULL if there is no such part. */
    void *carry, *base, *far; /* As in host_span, but aligned and of whole vectors. */
} host_columns_part;

/* Rows to scan, and as many to fold. Each is read, and its results are written, in whole vectors.
 */
typedef struct {
    host_columns_part scanned, folded;
    char *results;
    size_t rows, bytes, pitch; /* The bytes of a row, and from one of src's to the next. */
    uintptr_t ahead[2];        /* What to prefetch at the same pace. */
    const void *factor;        /* As in host_lanes. */
    bool exclusive;
} host_columns;

/* Plain loops, in each lane of a vector, for the common types and operators. */
typedef struct {
    host_key key;
    int count; /* Of lanes. */
    void (*stretches)(host_lanes *call);
    void (*columns)(const host_columns *call);
} host_loop_kernels;

/* A group that spans two rows is slow, so it must be one of several. */
static inline bool host_sweeps_by_rows(size_t width, size_t group_length) {
    return width % group_length == 0 || width >= 5 * group_length;
}

typedef void host_convert(void *restrict to, const void *restrict from, size_t count);

typedef struct {
    host_key key;
    host_convert *convert; /* NULL if the bits stay as they are. */
} host_conversion;

/* Stores what becomes of each element, given one more number; `to` may be `from`. */
typedef void host_adjust(void *to, const void *from, size_t count, const void *number);

/* Sets each head to whether a key differs from the one before it. */
typedef void host_mark(uint8_t *restrict heads, const void *keys, const void *before, size_t count);

/* Makes columns of the rows at `from`. A pitch is the bytes from one row to the next. */
typedef void host_transpose(char *restrict to, int64_t to_pitch, const char *restrict from,
                            int64_t from_pitch, int64_t rows, int64_t columns);

typedef struct {
    const char *name;
    size_t size;
    host_access access;                /* By which a vector kernel converts it, if any does. */
    host_convert *reverse, *alternate; /* The second takes every other element. */
    host_transpose *transpose;
    host_adjust *scale; /* Multiplies by it. NULL for a type that is only stored. */
    host_adjust *skip;  /* Puts it in place of a NaN. NULL for those, and for integers. */
    host_mark *mark;    /* NULL for a type that cannot be a key. */
} host_type;

/* Lists the positions, from `first`, of the flags that are 1, with room for `count`; gives how
 * many. It prefetches `pace` bytes a flag from `ahead`. */
typedef size_t host_compact(int64_t *positions, const uint8_t *flags, size_t count, int64_t first,
                            uintptr_t ahead, size_t pace);

typedef struct {
    const host_conversion *conversions;
    const host_type *types;
    host_compact *compact;
    /* A copy past the caches, at any alignment. Other threads see it after host_stream_fence. */
    host_convert *stream;
} host_moves;

typedef struct host_isa {
    const char *name;
    int vector_bytes;
    const host_vector_kernels *kernels;
    const host_loop_kernels *loops;
    const struct host_isa *narrower; /* Or NULL: it has the kernels that this one lacks. */
    host_rebase *rebase_f32, *rebase_f64;
    const host_moves *moves;
    const struct sort_kernels *sorts;
} host_isa;

extern const host_isa host_isa_baseline, host_isa_sse2, host_isa_avx2, host_isa_avx512,
    host_isa_neon;
extern const host_serial_kernels host_serial_table[];

host_serial_kernel host_callback_kernel;

/* The widest instruction set that the processor has, or the one that $AK_ISA names. */
backend_status host_isa_choose(const host_isa **isa);

/* The number after `key`, such as " tile_bytes=", in a problem's algorithm, which is complete. */
static inline int64_t host_setting(const host_problem *problem, const char *key) {
    return strtoll(strstr(problem->algorithm, key) + strlen(key), NULL, 10);
}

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
