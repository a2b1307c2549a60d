/* The process's worker threads. */
#ifndef AKSCAN_HOST_POOL_H
#define AKSCAN_HOST_POOL_H

#include <stdbool.h>

enum { POOL_MAX_THREADS = 256 };

/* How many threads a call may use: `wanted`, or for 0 the processors in the caller's mask, within
 * the process's quota. */
int pool_thread_count(int wanted);

/* How many of those are worth waking, for so many times the least work that is worth two. */
int pool_threads_that_pay(int wanted, double work);

/* Runs `work` on the caller and on up to threads - 1 workers, and returns when all who began have
 * finished. Workers may come late or never, so `work` must share itself out as it goes. */
void pool_run(int threads, void (*work)(void *context, bool is_caller), void *context);

/* One turn of a polling loop. */
static inline void pool_pause(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

double pool_seconds(void);

#endif
