/* Floats on which a careless grouping gives what a loop never would. */
#ifndef FLOAT_PATTERNS_H
#define FLOAT_PATTERNS_H

#include "dice.h"

/* Where an element is. */
typedef struct {
    dice *dice;
    bool is_double;
    bool is_first;  /* Nothing is before it, not even an init or a carry. */
    int64_t step;   /* From its segment's start. */
    int64_t since;  /* From the pattern's event, before which it is negative. */
    int64_t rarity; /* One in so many elements is a special one. */
    int level;      /* The running value's exponent, for the patterns that steer it. */
} place;

typedef struct {
    long double x, factor; /* Only a recurrence has a factor. */
} term;

typedef struct {
    const char *name;
    term (*at)(place *p);
    long double start; /* For an init or a carry. */
    enum {
        STAYS_FINITE = 1, /* So it serves complex numbers, which have no rule for infinities. */
        CONTINUES = 2,    /* It may go on from its own last result. */
        DRIFTS = 4,       /* Its factors are so near 1 that a tree rounds them with a bias. */
        IS_UNSTABLE = 8,  /* A loop is exact, and any rounding grows without bound. */
        FOLLOWS_SIGN = 16 /* An infinite factor makes of a state what its sign says. */
    } traits;
} pattern;

/* Each list ends with one that has no name. */
extern const pattern sum_patterns[], product_patterns[], recurrence_patterns[];

#endif
