/* Watches what the static library asks of the system, through the linker's --wrap, and can make its
 * allocations fail. Drivers' own allocations are not seen. */
#ifndef SPY_H
#define SPY_H

#include <stdatomic.h>
#include <stdbool.h>

extern struct spy {
    atomic_long allocations; /* Of memory, threads and OpenCL objects; Lua's and Jansson's too. */
    atomic_long lua_calls, sql_calls;
    atomic_long live_opencl_objects;

    /* If set, it is asked before each allocation, with the count of those before it. */
    bool (*should_fail)(long number);
} spy;

/* Counts an allocation, and tells whether to fail it. */
bool spy_denies(void);

#endif
