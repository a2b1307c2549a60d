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

/* Times that anyone has waited for a stream, an event or a context. */
long ptxsim_waits(void);

#endif
