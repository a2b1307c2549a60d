/* One sample of the time that a call takes, or that the fastest copy or read of its bytes does. */
#ifndef AKTUNE_MEASURE_H
#define AKTUNE_MEASURE_H

#include "verify/test_case.h"

/* Keep `*last`, at first 0, from one sample of a plan to the next: it sizes the batch. */
ak_status measure_plan(test_case *subject, const ak_plan *plan, double *last, double *seconds);

/* Set `device`, `bytes`, read plus written, and `only_reads`; and zero the rest. */
typedef struct {
    ak_device *device;
    int64_t bytes;
    bool only_reads;
    void *to, *from;
    cold_buffers to_ring, from_ring;
    int way;
    bool knows_way;
    double last;
} measure_copier;

/* The first sample allocates, and finds the fastest way unless that is known. */
ak_status measure_copy(measure_copier *copier, double *seconds);
void measure_copier_release(measure_copier *copier);

#endif
