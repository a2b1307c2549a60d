/* A device's settings, which any thread may read or change at any time. */
#ifndef AKSCAN_SETTINGS_H
#define AKSCAN_SETTINGS_H

#include "akscan.h"

#include <stdatomic.h>

typedef enum {
    SETTING_TUNEDB,
    SETTING_CACHE,
    SETTING_VARIANTS,
    SETTING_THREADS,
    SETTING_RECORD,
    SETTING_COUNT
} setting;

typedef struct {
    /* Every value that a setting has had is kept until the end, so readers take no lock. */
    _Atomic(const char *) text[SETTING_COUNT];
    _Atomic(struct setting_text *) kept;
    atomic_int threads;     /* SETTING_THREADS as a number; 0 for no limit. */
    atomic_uint generation; /* Counts changes, so that older choices are not found. */
} device_settings;

/* `self` is zeroed memory. It needs freeing after a failure too. */
ak_status settings_read_environment(device_settings *self);
void settings_free(device_settings *self);

#endif
