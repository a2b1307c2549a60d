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
    shape shape;
    ak_array extra[2];
    char algorithm[160];
} drawing;

void draw_call(drawing *d, uint64_t seed, int size_number);

/* Names an algorithm and some of its settings, or leaves the call to Auto. */
void draw_algorithm(drawing *d, bool has_source);

#endif
