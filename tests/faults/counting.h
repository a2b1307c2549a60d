/* The simplest scan whose every element can be checked: ones, summed into 1, 2, 3, ... None of this
 * allocates on its own or uses cmocka, so any thread, and a starved process, may call it. */
#ifndef COUNTING_H
#define COUNTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <akscan.h>
#include <cmocka.h>

enum { COUNTING_MOST = 1 << 18 };

typedef struct {
    ak_array ones, counts; /* Vectors of i32. */
} counting;

ak_status counting_open(counting *c, ak_device *device, int64_t length);
void counting_close(counting *c);

/* Whether `counts` holds first, first + 1, ... Afterwards it holds ones, so no result is stale. */
bool counting_is_right(const counting *c, int32_t first);

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if (call) fail_msg("%s: %s", #call, ak_error());                                           \
    } while (0)

#endif
