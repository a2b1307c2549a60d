/* Draws a legal call at random, with its arrays and data. */
#ifndef DRAW_H
#define DRAW_H

#include "dice.h"
#include "oracle.h"

typedef struct {
    call call;
    enum { ROUTE_DIRECT, ROUTE_PLAN, ROUTE_PLAN_AND_WORKSPACE } route;
    dice kinds; /* Decides what shapes a kernel: types, layouts, options and settings. */
    dice sizes; /* Decides extents and data. */
    int round;
    shape shape;
    ak_array extra[2], columns[8], columns_out[8];
    char algorithm[160];
} drawing;

/* The rounds of one seed are the same kind of call at a few sizes, each several times over with
 * other data, segments and alignments, for which no kernel need be compiled. */
enum { DRAW_SIZES = 3, DRAW_REFILLS = 3, DRAW_ROUNDS = DRAW_SIZES * DRAW_REFILLS };

void draw_call(drawing *d, uint64_t seed, int round);

/* Names an algorithm and some of its settings, or leaves the call to Auto. */
void draw_algorithm(drawing *d, bool has_source);

#endif
