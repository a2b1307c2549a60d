/* One interface over the host, OpenCL and CUDA: facts, memory, compile, launch, time.
 * The host compiles nothing; it runs whole jobs with kernels that were made at build time. "cc" is
 * the host again, with kernels from the system's C compiler. */
#ifndef AKSCAN_BACKEND_H
#define AKSCAN_BACKEND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "failure.h"

/* Numbered like the public ak_status. failure_text() says more. */
typedef enum {
    BACKEND_OK = 0,
    BACKEND_ARGUMENT = 1,
    BACKEND_UNSUPPORTED = 2,
    BACKEND_COMPILE = 3,
    BACKEND_MEMORY = 4,
    BACKEND_DEVICE = 5
} backend_status;

/* ---- Devices ------------------------------------------------------------ */

typedef struct backend backend;
typedef struct backend_program backend_program;
typedef struct backend_kernel backend_kernel;

/* The part of an open device that every backend has; each puts its own state after it. */
typedef struct backend_device {
    const backend *backend;
    void *queue; /* The cl_command_queue or CUstream. */
    char name[128], vendor[64], architecture[64], driver[128];
    int compute_units;
    bool is_gpu;
    char *facts; /* A JSON object for the templates; templates/facts.lua lists the keys. */
} backend_device;

/* Where a buffer lies. Buffers of different `space` share no byte. */
typedef struct {
    const void *space;
    uint64_t address;    /* Of `data` within the space; its low bits tell the true alignment. */
    uint64_t begin, end; /* The addresses that may be reached from `data`; all, if unknown. */
    /* The name of the driver's flag that bars kernels from reading, or from writing; or NULL. */
    const char *bars_reading, *bars_writing;
} backend_place;

typedef struct {
    void *data;
    int64_t offset;
    bool on_host;
} backend_memory;

typedef struct {
    const void *value;
    size_t size;
} backend_argument;

typedef struct {
    void *bytes; /* From malloc. */
    size_t size;
} backend_binary;

typedef struct {
    int64_t groups; /* At least one. */
    int threads;
    const backend_argument *arguments;
    size_t argument_count;
    bool is_captured; /* Then its program is kept until the device closes. */
    int host_threads; /* For cc: the most that may share the groups, or 0 for all. */
} backend_launch;

/* Any thread may call these, but launches on one device, and a timing, must not overlap.
 * A `queue` is the device's own or another of its context. Entries marked "or NULL" are absent
 * where they have no meaning, and the host has none from `compile` to `launch`. */
struct backend {
    const char *name;
    /* It works on host memory and has finished on return. Launches may overlap, and a child of fork
     * can go on using it. */
    bool is_in_process;

    /* Loads the driver. With no device, failure_text() gives the reason and the remedy. */
    int (*count)(void);
    backend_status (*open)(int index, backend_device **device);
    backend_status (*adopt)(void *queue, backend_device **device); /* Or NULL. */
    void (*close)(backend_device *device);
    backend_status (*sync)(backend_device *device, void *queue);

    backend_status (*alloc)(backend_device *device, size_t bytes, void **data); /* bytes > 0 */
    void (*free)(backend_device *device, void *data); /* May follow queued work. */
    /* Presents host memory as a buffer, to be freed like any other. Or NULL. */
    backend_status (*wrap)(backend_device *device, void *memory, size_t bytes, void **data);
    backend_status (*locate)(backend_device *device, void *data, backend_place *place);
    /* Queued if both sides are on the device; otherwise finished on return. */
    backend_status (*copy)(backend_device *device, void *queue, backend_memory to,
                           backend_memory from, size_t bytes);
    backend_status (*zero)(backend_device *device, void *queue, backend_memory to, size_t bytes);

    /* Whether work on the queue is being captured in a graph; and memory that serves the queue's
     * work between the two calls, neither of which waits. A graph owns what is allocated in it.
     * All three, or NULL. */
    backend_status (*is_capturing)(backend_device *device, void *queue, bool *is_capturing);
    backend_status (*queue_alloc)(backend_device *device, void *queue, size_t bytes, void **data);
    backend_status (*queue_free)(backend_device *device, void *queue, void *data);

    /* `binary` comes empty, and needs freeing after a failure too. If it `is_wanted`, it gets what
     * `load` takes back under the same device and facts; that may be nothing. */
    backend_status (*compile)(backend_device *device, const char *source, bool is_wanted,
                              backend_binary *binary, backend_program **program);
    backend_status (*load)(backend_device *device, backend_binary binary,
                           backend_program **program);
    void (*program_free)(backend_program *program); /* May follow queued work. */
    /* BACKEND_UNSUPPORTED if the compiled kernel cannot have so many threads, or `shared_bytes` of
     * dynamic shared memory. Several may exist for one name; each is freed before its program. */
    backend_status (*kernel)(backend_device *device, backend_program *program, const char *name,
                             int threads, size_t shared_bytes, backend_kernel **kernel);
    void (*kernel_free)(backend_kernel *kernel);
    backend_status (*launch)(backend_device *device, backend_kernel *kernel, void *queue,
                             const backend_launch *launch);

    /* Times the work put on the device's own queue between the two; `stop` waits for it. */
    backend_status (*timer_start)(backend_device *device);
    backend_status (*timer_stop)(backend_device *device, double *seconds);
};

extern const backend backend_host, backend_cc, backend_opencl, backend_cuda;

/* ---- Scratch ------------------------------------------------------------ */

/* The most that a device keeps between calls, besides what plans have reserved. */
enum { BACKEND_KEPT_BYTES = 64 << 20 };

/* Plans share their scratch with those of the same class. */
enum { BACKEND_SIZE_CLASSES = 64 };

static inline int backend_size_class(size_t bytes) {
    return BACKEND_SIZE_CLASSES - 1 - __builtin_clzll(bytes | 1);
}

/* The host's, for runs that bring no workspace. What is borrowed has no alignment, and is NULL if
 * memory is short; NULL may be returned. */
void *host_borrow(size_t bytes);
void host_return(void *scratch);

/* Until the release, so much can be borrowed without allocating. NULL may be released. */
typedef struct host_reservation host_reservation;
backend_status host_reserve(size_t bytes, host_reservation **result);
void host_release(host_reservation *kept);

/* ---- CUDA without a device ---------------------------------------------- */

/* Compiles for an architecture such as "sm_90"; `report`, from malloc, has each kernel's registers,
 * spills and shared memory. */
backend_status cuda_resources(const char *architecture, const char *source, char **report);

/* Loads NVRTC and names its version and file; NULL, with failure_text(), if there is none. */
const char *cuda_compiler(void);

/* ---- The arrays of one call --------------------------------------------- */

enum { GRID_MAX_RANK = 9, GRID_MAX_LISTED = 8 };

typedef enum {
    ROLE_DST,
    ROLE_SRC,
    ROLE_HEADS,
    ROLE_KEYS,
    ROLE_OFFSETS,
    ROLE_CARRY_IN,
    ROLE_CARRY_OUT, /* Also the count of the results, where that varies. */
    ROLE_INIT,
    ROLE_NEUTRAL,
    ROLE_SCALE,
    ROLE_INDICES,
    ROLE_KEYS_OUT,
    ROLE_GROUPS,
    ROLE_EXTRA, /* Also the factors of a recurrence. */
    ROLE_EXTRA_OUT = ROLE_EXTRA + 2 * GRID_MAX_LISTED,
    ROLE_COLUMNS = ROLE_EXTRA_OUT + GRID_MAX_LISTED,
    ROLE_COLUMNS_OUT = ROLE_COLUMNS + GRID_MAX_LISTED,
    ROLE_COUNT = ROLE_COLUMNS_OUT + GRID_MAX_LISTED
} grid_role;

typedef uint64_t role_set;
#define ROLE_BIT(role) ((role_set)1 << (role))
#define ROLES_EXTRA_OUT (ROLE_BIT(ROLE_COLUMNS) - ROLE_BIT(ROLE_EXTRA_OUT))
#define ROLES_SEGMENTS (ROLE_BIT(ROLE_HEADS) | ROLE_BIT(ROLE_KEYS) | ROLE_BIT(ROLE_OFFSETS))

static inline int first_role(role_set roles) {
    return __builtin_ctzll(roles);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `role` is declared here.
#define FOR_EACH_ROLE(role, set)                                                                   \
    for (int64_t role##_bits = (int64_t)(set); role##_bits; role##_bits = 0)                       \
        for (int role; role##_bits && (role = first_role((role_set)role##_bits), true);            \
             role##_bits &= role##_bits - 1)
// NOLINTEND(bugprone-macro-parentheses)

/* Offsets and strides are in bytes. An "index" view has no data: its address is its value.
 * Views with one element a slice have the outer strides only.
 * One with an element a segment has that number of them in place of the positions.
 * Vectors of a length of their own have strides[0] only. Scalars have none. */
typedef struct {
    void *data;
    int64_t offset;
    int64_t strides[GRID_MAX_RANK];
} grid_view;

/* A call as slices x length, with every axis merged that can be. The first `outer_rank` extents
 * count the slices and the next `inner_rank` (at least one) the positions, both row-major.
 * Positions are logical: a reverse scan begins at length - 1. Only given views are filled in. */
typedef struct {
    int64_t slices, length;
    int64_t offset_count; /* Entries in the offsets vector; or one more than there are groups. */
    int64_t capacity;     /* Elements in the shortest output that is a vector of its own. */
    int64_t extents[GRID_MAX_RANK];
    grid_view views[ROLE_COUNT];
    int32_t outer_rank, inner_rank;
} grid;

/* ---- The host's own algorithms ------------------------------------------ */

/* Types and operators go by their names in the templates ("i32", "index", "add"). A custom type
 * is "custom"; it only meets a callback and is never converted. */
typedef struct {
    const char *types[ROLE_COUNT]; /* NULL for a view that is not given. */
    uint16_t sizes[ROLE_COUNT];
    role_set outputs, per_element, per_slice;
    const char *acc;
    size_t acc_size;
    const char *op; /* NULL for a callback, or if there is no operator. */
    void (*combine)(void *result, const void *a, const void *b, void *context);
    void *context;
    bool is_float; /* The running type is real or complex. */
    bool exact, exclusive, reverse, skips_nan;
    const char *algorithm; /* Checked and complete: "partitioned key=value ...". */
} host_problem;

typedef struct {
    backend_status (*create)(const host_problem *problem, void **plan);
    void (*destroy)(void *plan);

    /* The scratch that this call needs, at any alignment. It does for a shorter one too. */
    size_t (*workspace)(const void *plan, const grid *call);

    /* Runs a checked call on at most `threads` threads (0: all that the process may use). Threads
     * may share a plan. With a NULL `workspace` the run borrows scratch.
     * A `context` that is not NULL replaces the callback's. */
    backend_status (*run)(const void *plan, const grid *call, int threads, void *workspace,
                          void *context);
} host_algorithm;

extern const host_algorithm host_scan, host_reduce, host_findall, host_recurrence,
    host_reduce_by_key, host_sort, host_grouped;

/* True only if dense integers of `size` bytes are not negative and never fall. False proves
 * nothing. */
bool host_surely_rises(const void *entries, size_t size, int64_t count, int threads);

/* Whether a group number of `size` bytes, read as unsigned, is `limit` or more. */
bool host_groups_reach(const grid *call, size_t size, uint64_t limit, int threads);

/* A copy on the same threads: the yardstick for a scan's speed. */
void host_copy(void *to, const void *from, size_t bytes, int threads, bool streaming);

/* Likewise for a reduction's: it looks for a zero byte, so with none it reads all. */
bool host_read(const void *from, size_t bytes, int threads);

#endif
