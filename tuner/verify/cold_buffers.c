/* Makes the spare copies of a buffer, and hands them out. */
#include "test_case.h"
#include "workbench.h"

#include <math.h>

/* In sizes of the cache: what one round moves, and the most that a buffer's spares may take, which
 * matters for a view with wide gaps. */
enum { ROUND = 4, MOST_MEMORY = 16 };

ak_status cold_buffers_fill(cold_buffers *ring, ak_device *device, void *data, int64_t size,
                            int64_t moved) {
    json_auto_t *facts = NULL;
    ak_status status = workbench_facts(device, &facts);
    bool is_gpu = member_is(facts, "kind", "gpu");
    double cache = is_gpu ? member_number(facts, "cache_bytes") : 0;
    /* OpenCL drivers may tell the first level's size, 16 KiB on AMD, whose last has up to 256 MiB.
     */
    if (is_gpu && member_is(facts, "backend", "opencl"))
        cache = fmax(cache, fmin(0x1p28, member_number(facts, "memory_bytes") / 32));
    double wanted = fmin(ceil(ROUND * cache / fmax((double)moved, 1)) - 1,
                         fmin(MOST_MEMORY * cache / (double)size, COLD_BUFFERS_MOST_SPARES));
    ak_array from = ak_vector(device, AK_U8, data, size), to = from;
    while (!status && ring->count + 1 <= wanted) {
        status = ak_alloc(device, (size_t)size, &to.data);
        if (status) break;
        ring->spares[ring->count++] = to.data;
        status = ak_copy(&to, &from);
    }
    return status;
}

void cold_buffers_release(cold_buffers *ring, ak_device *device) {
    while (ring->count) ak_free(device, ring->spares[--ring->count]);
}

void *cold_buffers_take(cold_buffers *ring, void **data) {
    if (!ring->count) return *data;
    void **oldest = &ring->spares[ring->turn++ % ring->count], *taken = *oldest;
    *oldest = *data;
    return *data = taken;
}
