/* The driver's objects and its one lock. Every handle is checked before it is followed. */
#ifndef PTXSIM_OBJECTS_H
#define PTXSIM_OBJECTS_H

#include "machine/machine.h"

typedef enum {
    OBJECT_CONTEXT,
    OBJECT_MEMORY,
    OBJECT_MODULE,
    OBJECT_STREAM,
    OBJECT_EVENT,
    OBJECT_GRAPH
} object_kind;

/* The first member of whatever a handle points to. */
typedef struct object {
    object_kind kind;
    CUcontext context;
    struct object *next;
} object;

/* Zeroed, and of the current context. NULL when a test has asked for this one to fail. */
void *object_create(object_kind kind_of_object, size_t size);
void object_destroy(void *handle);
bool object_is(const void *handle, object_kind kind_of_object);

/* What an entry point needs; each level includes those before it. */
typedef enum {
    NEEDS_DRIVER,
    NEEDS_CONTEXT,
    NEEDS_HEALTH,    /* No finding has poisoned the device. */
    NEEDS_NO_CAPTURE /* The call cannot be part of a graph, and spoils one being captured. */
} needs;

/* Takes the lock, whatever it returns. `driver_leave` gives it back and returns its argument. */
CUresult driver_enter(needs level);
CUresult driver_leave(CUresult result);

CUcontext context_current(void);

/* ---- Work on a stream --------------------------------------------------- */

typedef struct {
    enum { WORK_COPY, WORK_FILL, WORK_LAUNCH } kind;
    CUdeviceptr to, from;
    size_t bytes;
    unsigned char value;
    const void *module; /* The handle, which must still be good when a graph is replayed. */
    launch launch;      /* It owns its arguments. */
} work;

/* Does the work now, or keeps it if the stream is being captured. */
CUresult stream_submit(CUstream stream, work item);

/* For what no graph can hold: an error if the stream is bad or being captured. */
CUresult stream_require_idle(CUstream stream);

/* Spoils the captures in progress, and tells whether there were any. */
bool stream_spoil_captures(void);

#endif
