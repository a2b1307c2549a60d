/* Scratch areas between runs. Plans have theirs kept; of the others a shelf keeps a few, and the
 * rest go back to the system. There is no lock, so a child of fork can use all this too. */
#include "device.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SHELF_PLACES = 64, MOST_SPARE_BYTES = 1 << 20 };

typedef struct {
    size_t size;
    char bytes[];
} scratch_area;

static scratch_area *_Atomic shelf[SHELF_PLACES];
static atomic_size_t shelved_bytes;

/* Plans of like size share an area, so a small plan never keeps that of a large one. */
struct host_reservation {
    scratch_area *_Atomic area; /* NULL while it is in use. */
    atomic_int plans;
};

static host_reservation reservations[BACKEND_SIZE_CLASSES];
static atomic_int all_plans;

/* With room to spare, so that slowly growing arrays seldom allocate. */
static size_t padded(size_t size) {
    return size + (size < MOST_SPARE_BYTES ? size : MOST_SPARE_BYTES) + 4096;
}

/* free alone may keep tens of megabytes for each thread. */
static void discard(scratch_area *area) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)area->bytes % page;
    if (area->size > MOST_SPARE_BYTES)
        madvise(area->bytes + skipped, (area->size - skipped) / page * page, MADV_DONTNEED);
    free(area);
}

static scratch_area *unshelve(void) {
    scratch_area *area = NULL;
    for (int place = 0; !area && place < SHELF_PLACES; place++)
        if (shelf[place]) area = atomic_exchange(&shelf[place], NULL);
    if (area) shelved_bytes -= area->size;
    return area;
}

static void shelve(scratch_area *area) {
    if (!area) return;
    bool has_room = atomic_fetch_add(&shelved_bytes, area->size) + area->size <= BACKEND_KEPT_BYTES;
    for (int place = 0; has_room && area && place < SHELF_PLACES; place++)
        area = atomic_exchange(&shelf[place], area);
    if (!area) return;
    shelved_bytes -= area->size;
    discard(area);
}

static void clear_shelf(void) {
    for (scratch_area *area; (area = unshelve());) discard(area);
}

/* Of two areas a reservation keeps the larger, which serves all its plans. */
static void put_back(scratch_area *area) {
    size_t size = area->size;
    host_reservation *kept = &reservations[backend_size_class(size)];
    if (kept->plans) {
        area = atomic_exchange(&kept->area, area);
        if (area && area->size > size) area = atomic_exchange(&kept->area, area);
        if (!kept->plans) shelve(atomic_exchange(&kept->area, NULL)); /* The last has just gone. */
    }
    shelve(area);
}

/* From the reservations up to `last_class`, else the shelf, else the system. */
static scratch_area *take(size_t size, int last_class) {
    for (int at = backend_size_class(size); at <= last_class; at++) {
        scratch_area *_Atomic *place = &reservations[at].area;
        scratch_area *area = *place ? atomic_exchange(place, NULL) : NULL;
        if (area && area->size >= size) return area;
        if (area) put_back(area);
    }
    scratch_area *area = unshelve();
    if (area && area->size >= size) return area;
    if (area) discard(area);

    void *memory;
    if (host_alloc(NULL, sizeof *area + padded(size), &memory)) {
        clear_shelf();
        if (host_alloc(NULL, sizeof *area + padded(size), &memory)) return NULL;
    }
    area = memory;
    area->size = padded(size);
    return area;
}

void *host_borrow(size_t bytes) {
    scratch_area *area = take(bytes, all_plans ? BACKEND_SIZE_CLASSES - 1 : -1);
    return area ? area->bytes : NULL;
}

void host_return(void *scratch) {
    if (scratch) put_back((void *)((char *)scratch - offsetof(scratch_area, bytes)));
}

backend_status host_reserve(size_t bytes, host_reservation **result) {
    *result = NULL;
    if (!bytes) return BACKEND_OK;
    scratch_area *area = take(bytes, backend_size_class(padded(bytes)));
    if (!area)
        return failure_set(BACKEND_MEMORY, "the host cannot allocate %zu bytes of scratch", bytes);
    *result = &reservations[backend_size_class(area->size)];
    (*result)->plans++;
    all_plans++;
    put_back(area);
    return BACKEND_OK;
}

void host_release(host_reservation *kept) {
    if (!kept) return;
    all_plans--;
    if (!--kept->plans) shelve(atomic_exchange(&kept->area, NULL));
}

__attribute__((destructor)) static void free_all(void) {
    for (int at = 0; at < BACKEND_SIZE_CLASSES; at++)
        free(atomic_exchange(&reservations[at].area, NULL));
    clear_shelf();
}
