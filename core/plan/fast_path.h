/* Runs a call on plain host vectors without describing it, once one like it has passed its checks.
 */
#ifndef AKSCAN_FAST_PATH_H
#define AKSCAN_FAST_PATH_H

#include "device/cache.h"
#include "operands.h"

typedef enum {
    FAST_PATH_DONE,
    FAST_PATH_COLD, /* It would do, once the call's plan is filed under `key`. */
    FAST_PATH_UNFIT
} fast_path_outcome;

fast_path_outcome fast_path_try(const call_arguments *arguments, XXH128_hash_t *key);

#endif
