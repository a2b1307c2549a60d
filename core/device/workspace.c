/* Grows a device's own workspace, and hands out its parts. */
#include "workspace.h"

#include "error.h"

/* Signals are stamped with a count of runs. This is long before it would come round again. */
enum { SIGNAL_LIFETIME = 1 << 24 };

void workspace_open(workspace *self, backend_device *driver) {
    self->driver = driver;
    pthread_mutex_init(&self->lock, NULL);
    sem_init(&self->free_slots, 0, WORKSPACE_SLOTS);
}

static bool is_large(const workspace *self, const workspace_area *area) {
    return area != &self->scratch && area != &self->signals && area != &self->results;
}

/* Large areas may come and go with each call. Where the driver can do that in the queue's order,
 * the call need not wait for it. */
static ak_status allocate(const workspace *self, bool in_queue, size_t bytes, void **data) {
    backend_device *device = self->driver;
    if (in_queue && device->backend->queue_alloc &&
        !device->backend->queue_alloc(device, device->queue, bytes, data))
        return AK_OK;
    return error_from(device->backend->alloc(device, bytes, data));
}

static void release(const workspace *self, bool in_queue, void *data) {
    backend_device *device = self->driver;
    if (!data || (in_queue && device->backend->queue_free &&
                  !device->backend->queue_free(device, device->queue, data)))
        return;
    device->backend->free(device, data);
}

void workspace_close(workspace *self) {
    release(self, false, self->scratch.data);
    release(self, false, self->signals.data);
    release(self, false, self->results.data);
    for (int at = 0; at < BACKEND_SIZE_CLASSES; at++) release(self, false, self->large[at].data);
    sem_destroy(&self->free_slots);
    pthread_mutex_destroy(&self->lock);
}

static ak_status grow(workspace *self, workspace_area *area, size_t bytes) {
    if (bytes <= area->bytes) return AK_OK;
    void *data;
    ak_status status = allocate(self, is_large(self, area), bytes, &data);
    if (status) return status;
    pthread_mutex_lock(&self->lock);
    if (bytes > area->bytes) { /* Another thread may have been quicker. */
        data = atomic_exchange(&area->data, data);
        area->bytes = bytes;
        if (area == &self->signals) workspace_distrust_signals(self);
    }
    pthread_mutex_unlock(&self->lock);
    release(self, is_large(self, area), data);
    return AK_OK;
}

ak_status workspace_reserve(workspace *self, size_t signal_bytes, bool has_results) {
    ak_status status = grow(self, &self->signals, signal_bytes);
    if (!status && has_results)
        status = grow(self, &self->results, WORKSPACE_SLOTS * WORKSPACE_SLOT_BYTES);
    return status;
}

/* Under the lock. A plan's run on shorter vectors must find the plan's area. */
static workspace_area *area_for(workspace *self, size_t bytes, bool is_for_plan) {
    int own_class = backend_size_class(bytes);
    for (int at = own_class; !is_for_plan && at < BACKEND_SIZE_CLASSES; at++)
        if (bytes <= self->large[at].bytes) return &self->large[at];
    return bytes <= BACKEND_KEPT_BYTES ? &self->scratch : &self->large[own_class];
}

ak_status workspace_hold(workspace *self, size_t bytes, bool is_for_plan, workspace_area **held) {
    *held = &self->scratch;
    if (bytes <= self->scratch.bytes) return AK_OK;
    pthread_mutex_lock(&self->lock);
    *held = area_for(self, bytes, is_for_plan);
    (*held)->holders += is_large(self, *held);
    pthread_mutex_unlock(&self->lock);
    ak_status status = grow(self, *held, bytes);
    if (status) {
        workspace_let_go(self, *held);
        *held = NULL;
    }
    return status;
}

/* Freeing would spoil a capture of the queue. The area then waits for its next holder. */
void workspace_let_go(workspace *self, workspace_area *held) {
    if (!held || !is_large(self, held)) return;
    backend_device *device = self->driver;
    bool is_captured = false;
    if (device->backend->is_capturing)
        device->backend->is_capturing(device, device->queue, &is_captured);
    void *data = NULL;
    pthread_mutex_lock(&self->lock);
    if (!--held->holders && !is_captured) {
        held->bytes = 0;
        data = atomic_exchange(&held->data, NULL);
    }
    pthread_mutex_unlock(&self->lock);
    release(self, true, data);
}

int workspace_take_slot(workspace *self) {
    while (sem_wait(&self->free_slots)) continue;
    int slot = 0;
    while (atomic_fetch_or(&self->taken_slots, UINT32_C(1) << slot) >> slot & 1)
        slot = (slot + 1) % WORKSPACE_SLOTS;
    return slot;
}

void workspace_return_slot(workspace *self, int slot) {
    atomic_fetch_and(&self->taken_slots, ~(UINT32_C(1) << slot));
    sem_post(&self->free_slots);
}

ak_status workspace_ready_signals(workspace *self, bool stamps_signals) {
    if (self->signal_uses == SIGNAL_LIFETIME || (self->has_stamps && !stamps_signals)) {
        backend_device *driver = self->driver;
        backend_memory signals = {.data = self->signals.data};
        backend_status status =
            driver->backend->zero(driver, driver->queue, signals, self->signals.bytes);
        if (status) return error_from(status);
        self->signal_uses = 0;
    }
    self->signal_uses++;
    self->has_stamps = stamps_signals;
    return AK_OK;
}

void workspace_distrust_signals(workspace *self) {
    self->signal_uses = SIGNAL_LIFETIME;
}
