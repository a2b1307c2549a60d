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

static void release(const workspace *self, void *data) {
    if (data) self->driver->backend->free(self->driver, data);
}

void workspace_close(workspace *self) {
    release(self, self->scratch.data);
    release(self, self->signals.data);
    release(self, self->results.data);
    sem_destroy(&self->free_slots);
    pthread_mutex_destroy(&self->lock);
}

static ak_status grow(workspace *self, workspace_area *area, size_t bytes) {
    if (bytes <= area->bytes) return AK_OK;
    void *data;
    ak_status status = error_from_backend(self->driver->backend->alloc(self->driver, bytes, &data));
    if (status) return status;
    pthread_mutex_lock(&self->lock);
    if (bytes > area->bytes) { /* Another thread may have been quicker. */
        data = atomic_exchange(&area->data, data);
        area->bytes = bytes;
        if (area == &self->signals) workspace_distrust_signals(self);
    }
    pthread_mutex_unlock(&self->lock);
    release(self, data);
    return AK_OK;
}

ak_status workspace_reserve(workspace *self, size_t scratch_bytes, size_t signal_bytes,
                            bool has_results) {
    ak_status status = grow(self, &self->scratch, scratch_bytes);
    if (!status) status = grow(self, &self->signals, signal_bytes);
    if (!status && has_results)
        status = grow(self, &self->results, WORKSPACE_SLOTS * WORKSPACE_SLOT_BYTES);
    return status;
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
        if (status) return error_from_backend(status);
        self->signal_uses = 0;
    }
    self->signal_uses++;
    self->has_stamps = stamps_signals;
    return AK_OK;
}

void workspace_distrust_signals(workspace *self) {
    self->signal_uses = SIGNAL_LIFETIME;
}
