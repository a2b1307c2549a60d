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
    CUdevice device;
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
    NEEDS_NO_CAPTURE /* The call spoils any capture in progress, unless the thread is relaxed. */
} needs;

/* Takes the lock, whatever it returns. `driver_leave` gives it back and returns its argument. */
CUresult driver_enter(needs level);
CUresult driver_leave(CUresult result);

CUcontext context_current(void);

/* -1 with no current context. */
CUdevice context_device(void);

/* Whether kernels of the current context may use that device's memory. */
bool context_reaches(CUdevice owner);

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

/* The same for a call that is harmless if the thread's capture mode is relaxed. */
bool stream_spoil_unless_relaxed(void);

/* If the stream is being captured, the memory becomes its graph's; else this says false. */
bool stream_give_to_graph(CUstream stream, CUdeviceptr memory);

/* Graphs share their memory with their executable forms. The last to let go frees it. */
void memory_hold(CUdeviceptr address, int more_holders);

/* ---- pending.c: launches that nobody has waited for, and so might still be running ---- */

typedef struct {
    unsigned long long stream; /* Its id. */
    long launch;               /* Counted over all streams. */
} moment;

moment stream_now(CUstream stream);

void pending_add(const void *module, moment when);
void pending_finish(moment up_to);
void pending_finish_all(void);
bool pending_in_stream(moment up_to);
bool pending_in_module(const void *module);

#endif
