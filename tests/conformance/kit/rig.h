/* The device under test, how hard to test it, and how a test fails. */
#ifndef RIG_H
#define RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <akscan.h>
#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef enum {
    ON_HOST = 1,
    ON_OPENCL = 2,
    ON_CUDA = 4,
    ON_CC = 8,
    ON_DEVICES = ON_OPENCL | ON_CUDA
} backends;

/* The algorithms that stand in for Auto while a suite runs; NULL leaves the choice to Auto. */
typedef struct {
    backends runs_on;
    const char *whole, *along_axes;
    int64_t tile; /* In elements of four bytes. */
} contender;

/* The host's algorithm with tiles so small that short arrays are shared among threads. */
#define SMALL_PARTITIONS "partitioned tile_bytes=1024 thread_bytes=0"
enum { SMALL_PARTITION = 256 };

extern struct rig {
    const char *name;
    ak_device *device;
    backends backend;
    contender contender;
    bool small;     /* A simulator: keep arrays short, and leave bounds checks to it. */
    bool no_source; /* Use nothing that needs a compiler. */
    bool thorough, verbose;
    int lanes; /* In a sub-group of an OpenCL device that is known to have them; else 0. */
    uint64_t seed;
    int64_t calls;
    char replay[160]; /* Printed with a failure, if not empty. */
} rig;

ak_status rig_open(const char *name);

_Noreturn void rig_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Skips the running test where source text cannot be compiled. */
void rig_needs_source(void);

/* `full`, or `small` on a simulator. */
int64_t rig_size(int64_t full, int64_t small);

#define assert_ok(call) rig_assert_ok(call, #call, __FILE__, __LINE__)
void rig_assert_ok(ak_status status, const char *call, const char *file, int line);

#endif
