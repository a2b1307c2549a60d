/* What a test can ask of the simulator beyond the driver API. docs/cuda.md lists its settings. */
#ifndef PTXSIM_H
#define PTXSIM_H

/* The exit status of a process that ends with a finding that nobody took. */
enum { PTXSIM_EXIT_FINDING = 86 };

/* Returns the first finding since the last call, or "", and makes the device usable again. */
const char *ptxsim_take_finding(void);

/* Contexts, allocations, modules, streams, events and graphs that have not been released. */
int ptxsim_live_objects(void);

/* Lets so many driver objects be created, then fails one for lack of memory; -1 never does.
 * Returns what was left of the previous countdown, which is negative if it ran out. */
int ptxsim_fail_after(int creations);

/* Calls of the driver so far. */
long ptxsim_calls(void);

/* Kernels that have run so far. */
long ptxsim_launches(void);

typedef struct {
    long launches, most_blocks;
    long instructions; /* Of PTX. Each counts for all 32 lanes of its warp, active or not. */
    /* Of global memory, by threads; a bulk copy counts as accesses of 16 bytes. Atomics and the
     * accesses through which blocks wait for each other are left out. */
    long accesses, bytes;
    long sectors;     /* The pieces of 32 bytes that each request touches, added up. */
    long bank_turns;  /* Of shared memory. A request without conflicts takes one for 128 bytes. */
    long local_bytes; /* Read or written in a thread's own arrays that are not in registers. */
} ptxsim_counts;

/* The work of all kernels since the last call. Under one scheduler it is the same on every run. */
ptxsim_counts ptxsim_take_counts(void);

/* Times that anyone has waited for a stream, an event or a context. */
long ptxsim_waits(void);

#endif
