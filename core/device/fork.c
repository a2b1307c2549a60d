/* Keeps track of which drivers have been started, and in which process. */
#include "device.h"
#include "error.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    atomic_int starts; /* Those under way, and those that found devices. */
    atomic_bool has_devices;
    bool is_lost;
} driver_state;

static driver_state opencl, cuda;

static void lose_started_drivers(void) {
    opencl.is_lost = opencl.starts > 0;
    cuda.is_lost = cuda.starts > 0;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, lose_started_drivers);
}

static driver_state *state_of(const backend *driver) {
    return driver == &backend_cuda ? &cuda : &opencl;
}

bool fork_has_lost(const backend *driver) {
    return !driver->is_in_process && state_of(driver)->is_lost;
}

ak_status fork_check(const backend *driver) {
    if (!fork_has_lost(driver)) return AK_OK;
    return error_set(AK_ERR_UNSUPPORTED,
                     "%s was in use before this process was forked, and does not survive a fork; "
                     "fork before its first use, or start the process with exec (in Python, with "
                     "the \"spawn\" method)",
                     driver->name);
}

int fork_start_driver(const backend *driver) {
    if (driver->is_in_process) return driver->count();
    driver_state *state = state_of(driver);
    if (state->is_lost) return 0;
    state->starts++;
    int count = driver->count();
    if (!count || atomic_exchange(&state->has_devices, true)) state->starts--;
    return count;
}
