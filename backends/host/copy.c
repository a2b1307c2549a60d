/* A copy and a read on the pool's threads. */
#include "kernels.h"
#include "pool.h"

#include <stdatomic.h>
#include <string.h>

enum { PIECE_BYTES = 256 << 10 };

typedef struct {
    char *to; /* NULL for a read. */
    const char *from;
    const host_isa *streamer; /* Or NULL. */
    atomic_bool has_zero;
} transfer;

static void move_piece(void *context, int64_t first, int64_t end) {
    transfer *shared = context;
    size_t bytes = (size_t)(end - first);
    if (shared->streamer)
        shared->streamer->moves->stream(shared->to + first, shared->from + first, bytes);
    else if (shared->to)
        memcpy(shared->to + first, shared->from + first, bytes);
    else if (memchr(shared->from + first, 0, bytes))
        shared->has_zero = true;
}

static bool run(transfer *shared, size_t bytes, int threads) {
    threads = pool_threads_that_pay(threads, (double)bytes / (2 * PIECE_BYTES));
    pool_share(threads, (int64_t)bytes, PIECE_BYTES, move_piece, shared);
    return shared->has_zero;
}

void host_copy(void *to, const void *from, size_t bytes, int threads, bool streaming) {
    transfer shared = {.to = to, .from = from};
    if (streaming) host_isa_choose(&shared.streamer);
    run(&shared, bytes, threads);
}

bool host_read(const void *from, size_t bytes, int threads) {
    return run(&(transfer){.from = from}, bytes, threads);
}
