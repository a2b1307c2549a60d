/* Tells whether other work takes the processors that the tuner measures on. */
#ifndef AKTUNE_BUSY_H
#define AKTUNE_BUSY_H

#include <stdbool.h>
#include <sys/types.h>

/* Zero it. Times are in seconds, summed over the processors. */
typedef struct {
    pid_t worker; /* Nonzero while it runs. */
    double capacity, foreign;
    double started, accounted_at_start;
    int processors;
} busy_meter;

/* The meter should run only while nothing of ours does but this process and the worker. Either of
 * these does nothing the second time. */
void busy_start(busy_meter *meter, pid_t worker);
void busy_stop(busy_meter *meter);

/* Stops the meter, and judges the time that it has run since it was last asked. */
bool busy_judge(busy_meter *meter);

#endif
