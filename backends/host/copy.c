/* A copy and a read on the pool's threads. */
#include "kernels.h"
#include "pool.h"

#include <stdatomic.h>
#include <string.h>

enum { PIECE_BYTES = 256 << 10 };

typedef struct {
    char *to; /* NULL for a read. */
    const char *from;
    size_t bytes;
    const host_isa *streamer; /* Or NULL. */
    atomic_size_t next;
    atomic_bool has_zero;
} transfer;

static void move_pieces(void *context, bool is_caller) {
    (void)is_caller;
    transfer *shared = context;
    for (size_t first; (first = atomic_fetch_add(&shared->next, PIECE_BYTES)) < shared->bytes;) {
        size_t bytes = shared->bytes - first < PIECE_BYTES ? shared->bytes - first : PIECE_BYTES;
        if (shared->streamer)
            shared->streamer->moves->stream(shared->to + first, shared->from + first, bytes);
        else if (shared->to)
            memcpy(shared->to + first, shared->from + first, bytes);
        else if (memchr(shared->from + first, 0, bytes))
            shared->has_zero = true;
    }
    host_stream_fence();
}

static void run(transfer *shared, int threads) {
    pool_run(pool_threads_that_pay(threads, (double)shared->bytes / (2 * PIECE_BYTES)), move_pieces,
             shared);
}

void host_copy(void *to, const void *from, size_t bytes, int threads, bool streaming) {
    transfer shared = {.to = to, .from = from, .bytes = bytes};
    if (streaming) host_isa_choose(&shared.streamer);
    run(&shared, threads);
}

bool host_read(const void *from, size_t bytes, int threads) {
    transfer shared = {.from = from, .bytes = bytes};
    run(&shared, threads);
    return shared.has_zero;
}
