/* A shelf of scratch areas. It has no lock, so a child of fork can use it too. */
#include "device.h"
#include "failure.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { SHELF_PLACES = 64, MOST_SPARE_BYTES = 1 << 20 };

typedef struct {
    size_t size;
    char bytes[];
} scratch_area;

static scratch_area *_Atomic shelf[SHELF_PLACES];

void *host_borrow(size_t size) {
    scratch_area *area = NULL;
    for (int place = 0; !area && place < SHELF_PLACES; place++)
        area = atomic_exchange(&shelf[place], NULL);
    if (area && area->size >= size) return area->bytes;
    free(area);

    /* With room to spare, so that slowly growing arrays seldom allocate. */
    size += (size < MOST_SPARE_BYTES ? size : MOST_SPARE_BYTES) + 4096;
    void *memory;
    if (host_alloc(NULL, sizeof *area + size, &memory)) return NULL;
    area = memory;
    area->size = size;
    return area->bytes;
}

void host_return(void *scratch) {
    scratch_area *area = scratch ? (void *)((char *)scratch - offsetof(scratch_area, bytes)) : NULL;
    for (int place = 0; area && place < SHELF_PLACES; place++)
        area = atomic_exchange(&shelf[place], area);
    free(area);
}

backend_status host_reserve(size_t bytes) {
    if (!bytes) return BACKEND_OK;
    void *area = host_borrow(bytes);
    if (!area)
        return backend_fail(BACKEND_MEMORY, "the host cannot allocate %zu bytes of scratch", bytes);
    host_return(area);
    return BACKEND_OK;
}

__attribute__((destructor)) static void clear_shelf(void) {
    for (int place = 0; place < SHELF_PLACES; place++) free(atomic_exchange(&shelf[place], NULL));
}
