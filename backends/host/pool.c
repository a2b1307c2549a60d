/* Workers start at first need and each watch a mailbox. A caller posts its task to the idle ones
 * and takes back what was not picked up, so callers never queue behind each other. */
#include "pool.h"

#include "kernels.h"

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* Long enough to bridge the gap between calls in a loop: waking a sleeper costs about this much. */
static const double spin_seconds = 100e-6;

/* Of the memory that a cap leaves, the workers' stacks may take this much. */
static const double share_for_stacks = 1.0 / 8;

typedef struct {
    pool_work *work;
    void *context;
    fenv_t rounding; /* The caller's, or the bits would depend on who computed them. */
    int joined;
    atomic_int seated, finished;
} task;

typedef struct {
    _Alignas(64) task *_Atomic mailbox; /* NULL when idle, a posted task, &busy or &quit. */
    atomic_int callers_processor;       /* At the latest post. */
    atomic_bool sleeping;
    sem_t wake;
    pthread_t thread;
} worker;

static task busy, quit;
static worker workers[POOL_MAX_THREADS - 1];
static atomic_int started;
static atomic_flag starting = ATOMIC_FLAG_INIT;

double pool_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int pool_thread_count(int wanted) {
    cpu_set_t mask;
    if (wanted <= 0) {
        wanted = sched_getaffinity(0, sizeof mask, &mask) ? (int)sysconf(_SC_NPROCESSORS_ONLN)
                                                          : CPU_COUNT(&mask);
        if (wanted > quota_processors()) wanted = quota_processors();
    }
    return wanted < 1 ? 1 : wanted > POOL_MAX_THREADS ? POOL_MAX_THREADS : wanted;
}

/* The caller wakes them one by one. So P threads take a time of work / P and another in proportion
 * to P, and the sum is least where P goes with the root of the work. */
int pool_threads_that_pay(int wanted, double work) {
    return work < 1 ? 1 : (int)fmin(pool_thread_count(wanted), 2 * sqrt(work));
}

/* Polls until `arrived` holds, or says that it is time to sleep. It never yields, which on a busy
 * machine would cost a whole time slice. */
static bool spin_until(bool (*arrived)(void *subject), void *subject) {
    double deadline = 0;
    for (unsigned turn = 1; !arrived(subject); turn++) {
        pool_pause();
        if (turn % 128) continue;
        double now = pool_seconds();
        if (turn == 128) deadline = now + spin_seconds;
        if (now > deadline) return false;
    }
    return true;
}

static bool has_mail(void *self) {
    return atomic_load(&((worker *)self)->mailbox);
}

static bool is_finished(void *mine) {
    return atomic_load(&((task *)mine)->finished) == ((task *)mine)->joined;
}

static bool crowds_caller(worker *self) {
    return sched_getcpu() == atomic_load_explicit(&self->callers_processor, memory_order_relaxed);
}

/* The kernel may wake a thread on the waker's processor, and leave the two there together. */
static void step_aside(void) {
    cpu_set_t allowed, others;
    int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed)) return;
    others = allowed;
    CPU_CLR(here, &others);
    if (CPU_COUNT(&others) && !sched_setaffinity(0, sizeof others, &others))
        sched_setaffinity(0, sizeof allowed, &allowed);
}

/* The sleeper sets its flag and then reads the mailbox; a poster does the reverse. Both are
 * sequentially consistent, so one sees the other. A spare wake-up only costs another spin. */
static task *await_task(worker *self) {
    for (;;) {
        /* Polling on the caller's own processor would only keep it from calling. */
        if (crowds_caller(self) || !spin_until(has_mail, self)) {
            atomic_store(&self->sleeping, true);
            if (!has_mail(self)) sem_wait(&self->wake);
            atomic_store(&self->sleeping, false);
        }
        if (crowds_caller(self)) step_aside();
        task *posted = atomic_load(&self->mailbox);
        if (posted && atomic_compare_exchange_strong(&self->mailbox, &posted, &busy)) return posted;
    }
}

static bool post(worker *to, task *posted) {
    task *idle = NULL;
    if (!atomic_compare_exchange_strong(&to->mailbox, &idle, posted)) return false;
    atomic_store_explicit(&to->callers_processor, sched_getcpu(), memory_order_relaxed);
    if (atomic_load(&to->sleeping) && atomic_exchange(&to->sleeping, false)) sem_post(&to->wake);
    return true;
}

static void *serve(void *argument) {
    worker *self = argument;
    for (task *taken; (taken = await_task(self)) != &quit;) {
        fesetenv(&taken->rounding);
        taken->work(taken->context, ++taken->seated);
        /* Idle first, so that the caller's next task finds us; `taken` dies with the count. */
        atomic_store(&self->mailbox, NULL);
        atomic_fetch_add(&taken->finished, 1);
    }
    return NULL;
}

/* A child has none of its parent's threads, and starts its own. */
static void forget_workers(void) {
    atomic_store(&started, 0);
    atomic_flag_clear(&starting);
}

/* Reading the limits is slow, so a refusal stands for a second. */
static int affordable(int count) {
    static double refused_until;
    int running = atomic_load(&started);
    if (pool_seconds() < refused_until) return running;
    pthread_attr_t defaults;
    size_t stack_bytes = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &stack_bytes);
    pthread_attr_destroy(&defaults);
    double most = share_for_stacks * (running + quota_spare_bytes() / (double)stack_bytes);
    if (most >= count) return count;
    refused_until = pool_seconds() + 1;
    return (int)most;
}

/* Whoever finds another thread at this, or cannot start one, makes do with fewer. */
static void start_workers(int count) {
    static bool fork_is_handled;
    if (atomic_flag_test_and_set(&starting)) return;
    if (!fork_is_handled) fork_is_handled = !pthread_atfork(NULL, NULL, forget_workers);
    count = affordable(count);

    /* The program's signals stay with its own threads, but for those that a callback may cause. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (size_t index = 0; index < sizeof faults / sizeof *faults; index++)
        sigdelset(&blocked, faults[index]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    while (fork_is_handled && atomic_load(&started) < count) {
        worker *fresh = &workers[atomic_load(&started)];
        atomic_store(&fresh->mailbox, NULL);
        atomic_store(&fresh->sleeping, false);
        if (sem_init(&fresh->wake, 0, 0) || pthread_create(&fresh->thread, NULL, serve, fresh))
            break;
        pthread_setname_np(fresh->thread, "akscan");
        atomic_fetch_add(&started, 1);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    atomic_flag_clear(&starting);
}

/* No worker may outlive the library's code. */
__attribute__((destructor)) static void stop_workers(void) {
    for (int index = 0; index < atomic_load(&started); index++)
        if (post(&workers[index], &quit)) pthread_join(workers[index].thread, NULL);
}

void pool_run(int threads, pool_work *work, void *context) {
    if (threads <= 1) {
        work(context, POOL_CALLERS_SEAT);
        return;
    }
    if (atomic_load(&started) < threads - 1) start_workers(threads - 1);

    task mine = {.work = work, .context = context};
    fegetenv(&mine.rounding);
    worker *invited[POOL_MAX_THREADS];
    int count = 0, available = atomic_load(&started);
    for (int index = 0; index < available && count < threads - 1; index++)
        if (post(&workers[index], &mine)) invited[count++] = &workers[index];

    work(context, POOL_CALLERS_SEAT);

    for (int index = 0; index < count; index++) {
        task *unread = &mine;
        mine.joined += !atomic_compare_exchange_strong(&invited[index]->mailbox, &unread, NULL);
    }
    if (spin_until(is_finished, &mine)) return;
    while (!is_finished(&mine)) nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
}

typedef struct {
    int64_t count, batch;
    pool_batch *work;
    void *context;
    _Atomic int64_t next;
} batches;

static void take_batches(void *context, int seat) {
    (void)seat;
    batches *self = context;
    for (int64_t first; (first = atomic_fetch_add(&self->next, self->batch)) < self->count;)
        self->work(self->context, first, host_min(first + self->batch, self->count));
    host_stream_fence();
}

void pool_share(int threads, int64_t count, int64_t batch, pool_batch *work, void *context) {
    pool_run(threads, take_batches, &(batches){count, batch, work, context, 0});
}
