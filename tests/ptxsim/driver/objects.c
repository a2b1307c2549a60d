/* Keeps the list of live objects, and checks what every entry point needs. */
#include "objects.h"

#include "finding.h"
#include "ptxsim.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static _Atomic long calls;
static object *objects;
static int creations_before_failure = -1;

void *object_create(object_kind kind_of_object, size_t size) {
    if (creations_before_failure >= 0 && creations_before_failure-- == 0) return NULL;
    object *created = zeroed(1, size);
    *created = (object){kind_of_object, context_current(), context_device(), objects};
    return objects = created;
}

void object_destroy(void *handle) {
    object **link = &objects;
    while (*link != handle) link = &(*link)->next;
    *link = (*link)->next;
    free(handle);
}

bool object_is(const void *handle, object_kind kind_of_object) {
    for (const object *each = objects; each; each = each->next)
        if (each == handle) return each->kind == kind_of_object;
    return false;
}

CUresult driver_enter(needs level) {
    pthread_mutex_lock(&lock);
    calls++;
    if (!started) return CUDA_ERROR_NOT_INITIALIZED;
    if (level >= NEEDS_CONTEXT && !object_is(context_current(), OBJECT_CONTEXT))
        return CUDA_ERROR_INVALID_CONTEXT;
    if (level >= NEEDS_HEALTH && finding_pending()) return finding_pending();
    if (level >= NEEDS_NO_CAPTURE && stream_spoil_unless_relaxed())
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    return CUDA_SUCCESS;
}

CUresult driver_leave(CUresult result) {
    pthread_mutex_unlock(&lock);
    return result;
}

CUresult cuInit(unsigned flags) {
    settings_read();
    driver_enter(NEEDS_DRIVER);
    started = true;
    return driver_leave(flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS);
}

long ptxsim_calls(void) {
    return calls;
}

int ptxsim_live_objects(void) {
    int count = 0;
    driver_enter(NEEDS_DRIVER);
    for (const object *each = objects; each; each = each->next) count++;
    driver_leave(CUDA_SUCCESS);
    return count;
}

int ptxsim_fail_after(int creations) {
    driver_enter(NEEDS_DRIVER);
    int left = creations_before_failure;
    creations_before_failure = creations;
    driver_leave(CUDA_SUCCESS);
    return left;
}
