/* An application for the tests to record. It makes one call of each operation on the device that
 * $AK_DEVICE names, and prints each plan's origin. With an argument, it makes only sums of that
 * many elements and of a few more; with a second, they have that label, and a child makes them too.
 * With "backward", it plans only the backward pass of a recurrence.
 */
#include "akscan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LENGTH = 3000 };

static void check(ak_status status) {
    if (!status) return;
    fprintf(stderr, "%s\n", ak_error());
    exit(1);
}

static void plan(int32_t operation, const ak_array *dst, const ak_array *src, ak_op op,
                 const ak_options *options) {
    ak_plan *made;
    check(ak_plan_create(operation, dst, src, op, options, &made));
    puts(ak_plan_get(made, "origin"));
    ak_plan_destroy(made);
}

/* The neutral element is not all zeros, and the struct has padding. */
static void plan_affine_scan(ak_device *device) {
    typedef struct {
        uint32_t m;
        uint64_t c;
    } affine;
    ak_type type;
    ak_op compose;
    check(ak_type_define("affine", "typedef struct { uint32_t m; uint64_t c; } affine;",
                         sizeof(affine), _Alignof(affine), &type));
    check(ak_op_define("T r; r.m = a.m + b.m; r.c = (a.c << (b.m & 63) | a.c >> (-b.m & 63)) ^ b.c;"
                       "return r;",
                       NULL, AK_OP_EXACT, &compose));
    ak_array maps = ak_vector(device, type, NULL, LENGTH), out = maps;
    plan(AK_SCAN, &out, &maps, compose,
         AK_WITH(.flags = AK_EXCLUSIVE, .neutral = ak_scalar(type, &(affine){64, 0})));
}

static void plan_the_other_operations(ak_device *device) {
    const int32_t secret = 987654321;
    int64_t count;
    ak_array numbers = ak_vector(device, AK_I32, NULL, LENGTH), total = ak_scalar(AK_I64, &count);
    plan(AK_REDUCE, &total, &numbers, AK_MAX, AK_WITH(.init = ak_scalar(AK_I32, &secret)));

    ak_array positions = ak_vector(device, AK_I64, NULL, LENGTH);
    plan(AK_FINDALL, &positions, &numbers, AK_NONE,
         AK_WITH(.map = "x % 3 == 0", .carry_out = total));

    ak_op step;
    check(ak_step_define("carry = carry / 2 + x / 4; y = carry;", NULL, &step));
    ak_array rows = ak_dense(device, AK_I32, NULL, 2, (int64_t[]){50, 60}), out = rows;
    plan(AK_LOOP, &out, &rows, step,
         AK_WITH(.axis_mask = AK_AXIS(1), .init = ak_scalar(AK_I32, &secret)));
}

static void plan_backward_pass(void) {
    ak_array gradient = ak_dense(NULL, AK_F32, NULL, 2, (int64_t[]){20, 300});
    ak_array inputs[] = {gradient, gradient}, of_b = gradient, of_a = gradient;
    plan(AK_RECURRENCE, &of_b, &gradient, AK_NONE,
         AK_WITH(.flags = AK_EXCLUSIVE | AK_REVERSE, .axis_mask = AK_AXIS(1), .map = "b *= a;",
                 .store = "y1 = (x + y) * x2_next; return x + y;", .extra = inputs,
                 .extra_count = 2, .extra_out = &of_a, .extra_out_count = 1));
}

static void sum_on_the_host(int64_t length, const char *label) {
    int32_t *numbers = calloc((size_t)length, sizeof *numbers);
    ak_array vector = ak_vector(NULL, AK_I32, numbers, length);
    check(ak_scan(&vector, &vector, AK_ADD, label ? AK_WITH(.label = label) : NULL));
    free(numbers);
}

int main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "backward")) {
        plan_backward_pass();
        return 0;
    }
    if (argc > 1) {
        for (int more = 0; more < 3; more++) {
            if (more == 2 && argv[2] && fork()) wait(NULL);
            sum_on_the_host(strtoll(argv[1], NULL, 10) + more, argv[2]);
        }
        return 0;
    }
    ak_device *device;
    check(ak_device_open(NULL, &device));
    plan_affine_scan(device);
    plan_the_other_operations(device);
    ak_device_close(device);
    return 0;
}
