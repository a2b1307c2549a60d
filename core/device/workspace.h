/* The memory that a device keeps for calls that bring no workspace. They all go to its one in-order
 * queue, so they can share it as long as each enqueues its launches under the lock. Nothing waits
 * for the device under that lock, and so nothing is allocated, freed or read back there. */
#ifndef AKSCAN_WORKSPACE_H
#define AKSCAN_WORKSPACE_H

#include "akscan.h"
#include "backend.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

/* A slot has room for all results that a call can send to host scalars. */
enum { WORKSPACE_SLOTS = 32, WORKSPACE_SLOT_BYTES = 10240 };

typedef struct {
    void *_Atomic data;
    atomic_size_t bytes;
    int holders; /* Of a large area, under the lock. */
} workspace_area;

typedef struct {
    backend_device *driver;
    pthread_mutex_t lock;
    workspace_area scratch, signals, results;   /* These only grow. */
    workspace_area large[BACKEND_SIZE_CLASSES]; /* Scratch that lasts only while it is held. */
    uint32_t signal_uses;                       /* Runs since the signals were zeroed. */
    bool has_stamps;                            /* One of those has not left them zero. */

    /* A result is read back after the lock is let go, so it waits in a slot of its call's own. */
    sem_t free_slots;
    atomic_uint_least32_t taken_slots;
} workspace;

void workspace_open(workspace *self, backend_device *driver);
void workspace_close(workspace *self);

ak_status workspace_reserve(workspace *self, size_t signal_bytes, bool has_results);

/* Gives an area that has so much scratch until it is let go, or NULL after a failure. A run may get
 * one of any size, but a plan, which holds it for long, only one that is about right. */
ak_status workspace_hold(workspace *self, size_t bytes, bool is_for_plan, workspace_area **held);

/* The work that uses it may still be queued. Accepts NULL. */
void workspace_let_go(workspace *self, workspace_area *held);

/* With all slots taken this waits, but only for work that is ahead in the queue anyway. */
int workspace_take_slot(workspace *self);
void workspace_return_slot(workspace *self, int slot);

/* Under the lock: makes the signals fit for one more run. */
ak_status workspace_ready_signals(workspace *self, bool stamps_signals);

/* Under the lock: a run that was cut short may have left them in any state. */
void workspace_distrust_signals(workspace *self);

#endif
