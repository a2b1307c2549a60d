/* Checks the order of a long vector of offsets, at the speed of memory. */
#include "kernels.h"
#include "pool.h"

#include <stdatomic.h>

enum { BATCH = 1 << 16 };

typedef struct {
    const void *entries;
    size_t size;
    atomic_bool is_in_doubt;
} inspection;

/* Where no entry has its top bit set, a step down sets that of the difference. This needs no
 * comparison, which SSE2 lacks for 8 bytes. */
#define DEFINE_RISES(bits)                                                                         \
    static bool rises_##bits(const uint##bits##_t *entries, int64_t first, int64_t end) {          \
        uint##bits##_t seen = entries[first];                                                      \
        for (int64_t at = first; at < end; at++)                                                   \
            seen |= entries[at + 1] | (entries[at + 1] - entries[at]);                             \
        return !(seen >> ((bits)-1));                                                              \
    }
DEFINE_RISES(32)
DEFINE_RISES(64)

/* Looks at the steps from each of these entries to the next. */
static void inspect(void *context, int64_t first, int64_t end) {
    inspection *self = context;
    if (!(self->size == 4 ? rises_32(self->entries, first, end)
                          : rises_64(self->entries, first, end)))
        self->is_in_doubt = true;
}

bool host_surely_rises(const void *entries, size_t size, int64_t count, int threads) {
    if (count < 2 || (size != 4 && size != 8)) return false;
    inspection self = {.entries = entries, .size = size};
    threads = pool_threads_that_pay(threads, (double)count / (2 * BATCH));
    pool_share(threads, count - 1, BATCH, inspect, &self);
    return !self.is_in_doubt;
}
