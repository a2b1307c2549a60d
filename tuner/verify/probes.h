/* Floats on which a careless grouping gives what a loop never would. */
#ifndef AKTUNE_PROBES_H
#define AKTUNE_PROBES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { PROBE_SUM, PROBE_PRODUCT, PROBE_RECURRENCE } probe_kind;

/* What the contract promises of floats. */
typedef enum {
    RULE_CAUSAL = 1,   /* An infinity or a NaN shows from its element on, as in any grouping. */
    RULE_MONOTONE = 2, /* A result moves only as its term does. */
    RULE_LOOP = 4,     /* Zeros, infinities, NaNs and the size of errors are a loop's. */
    RULE_GROWTH = 8,   /* On a CPU, a recurrence that grows has a loop's very results. */
    ALL_RULES = 15
} float_rule;

/* Where an element is. */
typedef struct {
    uint64_t random;
    int64_t step, length; /* In its slice, in scan order. */
    int64_t since;        /* From the slice's event, before which it is negative. */
    bool is_first;        /* Nothing is before it, not even an init or a carry. */
    int reach;            /* The types hold 2 to this power, and its inverse. */
    int level;            /* The running value's exponent, for the probes that steer it. */
} probe_place;

typedef struct {
    double x, factor; /* Only a recurrence has a factor. */
} probe_term;

typedef struct {
    const char *name;
    probe_kind kind;
    unsigned rules;
    probe_term (*at)(probe_place *place);
    double start; /* For an init or a carry. */
    enum {
        PROBE_NOT_FINITE = 1, /* Complex numbers have no rule for that. */
        PROBE_ONE_FACTOR = 2  /* So it serves factors that are broadcast. */
    } traits;
} probe;

extern const probe probes[]; /* Up to one with no name. */

#endif
