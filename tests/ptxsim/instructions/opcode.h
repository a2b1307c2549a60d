/* What each instruction does. A family of them is one file that ends in a table. */
#ifndef PTXSIM_OPCODE_H
#define PTXSIM_OPCODE_H

#include "machine/machine.h"

/* How undefined bits pass from the operands of a computation to its result. */
typedef enum {
    SPREAD_EVERYWHERE,
    SPREAD_UPWARD,   /* Through carries. */
    SPREAD_IN_PLACE, /* xor, not */
    SPREAD_AND,      /* A defined zero wins. */
    SPREAD_OR,       /* A defined one wins. */
    SPREAD_AS_MOVED, /* They go where the first operand's bits go; the others steer. */
    SPREAD_AS_MERGED /* Likewise for the first two. */
} spread;

typedef struct {
    const uint64_t *a, *b, *c, *d;
    uint32_t first, end; /* The lanes to compute; idle ones among them hold anything. */
} lane_operands;

struct opcode {
    const char *name; /* NULL ends a table. */
    /* Either a function of each lane's own operands, or anything else. */
    void (*compute)(const instruction *in, const lane_operands *operands, uint64_t *results);
    void (*execute)(warp *w, const instruction *in, lane_set lanes);
    spread spread;
    int variant;
    bool no_result, takes_negation;
    bool steers; /* It may move lanes elsewhere, hold them, or yield. */
};

/* Defines a `compute` whose result is `expression`, of `in` and the operands a, b, c and d. */
#define LANEWISE(name, expression)                                                                 \
    static void name(const instruction *restrict in, const lane_operands *operands,                \
                     uint64_t *restrict results) {                                                 \
        const lane_operands o = *operands;                                                         \
        for (size_t lane = o.first; lane < o.end; lane++) {                                        \
            uint64_t a = o.a[lane], b = o.b[lane], c = o.c[lane], d = o.d[lane];                   \
            (void)in, (void)a, (void)b, (void)c, (void)d;                                          \
            results[lane] = (expression);                                                          \
        }                                                                                          \
    }

/* The outcomes of a comparison; the variant of a setp is those that make it true. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

extern const opcode integer_opcodes[], floating_opcodes[], move_opcodes[], control_opcodes[],
    collective_opcodes[], memory_opcodes[], copy_opcodes[];

/* NULL if that name is not modelled with the instruction's types and flags. */
const opcode *opcode_find(const char *name, const instruction *in);

void opcode_execute(warp *w, const instruction *in, lane_set lanes);

static inline bool opcode_steers(const instruction *in) {
    return in->opcode->steers || (in->flags & FLAG_STRONG);
}

/* ---- What the families share -------------------------------------------- */

/* Between the bits of a float of any width and its exact value. The second rounds, as all the
 * host's arithmetic does, in the mode that was last set. */
double float_value(uint64_t bits, ptx_type type, const instruction *in);
uint64_t float_bits(double value, const instruction *in);
void float_set_rounding(rounding mode);

/* Lets the threads through a barrier that all have reached. */
void collective_release_barrier(block *b);

/* A block's shared memory goes with it, so no copy may still be using it. */
void copy_check_finished(const warp *w, lane_set lanes);

#endif
