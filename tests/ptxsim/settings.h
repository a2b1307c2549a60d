/* The simulated device, and the choices that the environment makes. */
#ifndef PTXSIM_SETTINGS_H
#define PTXSIM_SETTINGS_H

#include <stdint.h>

typedef enum { SCHEDULE_IN_ORDER, SCHEDULE_REVERSED, SCHEDULE_RANDOM, SCHEDULE_STARVING } schedule;

enum { MAX_THREADS = 1024, MAX_BLOCKS_PER_UNIT = 16, DEVICE_MEMORY_BYTES = 1 << 30 };

typedef struct {
    int architecture; /* PTXSIM_ARCH, such as 90. */
    int devices;      /* PTXSIM_DEVICES */
    int units, threads_per_unit, shared_per_unit, shared_per_block;
    schedule schedule; /* PTXSIM_SCHEDULER */
    uint64_t seed;     /* PTXSIM_SEED */
    uint64_t patience; /* PTXSIM_PATIENCE: instructions without an effect that make a hang. */
} settings;

/* Reads the environment anew, so a test may change the schedule between launches. */
settings settings_read(void);

#endif
