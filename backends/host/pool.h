/* The process's worker threads. */
#ifndef AKSCAN_HOST_POOL_H
#define AKSCAN_HOST_POOL_H

#include <stdbool.h>
#include <stdint.h>

enum { POOL_MAX_THREADS = 256, POOL_CALLERS_SEAT = 0 };

/* How many threads a call may use: `wanted`, or for 0 the processors in the caller's mask, within
 * the process's quota. */
int pool_thread_count(int wanted);

/* How many of those are worth waking, for so many times the least work that is worth two. */
int pool_threads_that_pay(int wanted, double work);

/* Runs `work` on the caller and on up to threads - 1 workers, and returns when all who began have
 * finished. Workers may come late or never, so `work` must share itself out as it goes. Each has a
 * seat of its own below `threads`. */
typedef void pool_work(void *context, int seat);
void pool_run(int threads, pool_work *work, void *context);

/* Has those threads take the numbers below `count`, a batch at a time, each from `first` to before
 * `end`. Streaming stores have landed on return. */
typedef void pool_batch(void *context, int64_t first, int64_t end);
void pool_share(int threads, int64_t count, int64_t batch, pool_batch *work, void *context);

/* One turn of a polling loop. */
static inline void pool_pause(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

double pool_seconds(void);

/* ---- quota.c: CPU time by the process's control groups, and memory by ulimit ---- */

/* In processors, rounded up; INT_MAX if there is no limit. It is read once. */
int quota_processors(void);

/* How much more it may map, under `ulimit -v` and `-d`; infinite if there is no limit. */
double quota_spare_bytes(void);

#endif
