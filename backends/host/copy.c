/* A copy on the pool's threads. */
#include "kernels.h"
#include "pool.h"

#include <stdatomic.h>
#include <string.h>

enum { PIECE_BYTES = 256 << 10 };

typedef struct {
    char *to;
    const char *from;
    size_t bytes;
    const host_isa *streamer; /* Or NULL. */
    atomic_size_t next;
} copy;

static void copy_pieces(void *context, bool is_caller) {
    (void)is_caller;
    copy *shared = context;
    for (size_t first; (first = atomic_fetch_add(&shared->next, PIECE_BYTES)) < shared->bytes;) {
        size_t bytes = shared->bytes - first < PIECE_BYTES ? shared->bytes - first : PIECE_BYTES;
        if (shared->streamer)
            shared->streamer->moves->stream(shared->to + first, shared->from + first, bytes);
        else
            memcpy(shared->to + first, shared->from + first, bytes);
    }
    host_stream_fence();
}

void host_copy(void *to, const void *from, size_t bytes, int threads, bool streaming) {
    copy shared = {.to = to, .from = from, .bytes = bytes};
    if (streaming) host_isa_choose(&shared.streamer);
    pool_run(pool_threads_that_pay(threads, (double)bytes / (2 * PIECE_BYTES)), copy_pieces,
             &shared);
}
