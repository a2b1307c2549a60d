/* Draws an algorithm and settings for a call. The library may refuse them. */
#include <stdio.h>
#include <string.h>

#include "draw.h"

typedef struct {
    const char *name;
    const char *values[8]; /* Up to the first NULL. */
} setting;

static const setting block_size = {"block_size", {"1", "2", "4", "8", "16", "32", "64", "256"}},
                     items = {"items_per_thread", {"1", "2", "3", "4", "7", "8", "16", "33"}},
                     streaming = {"streaming", {"0", "1"}}, vectors = {"vectors", {"1", "2", "4"}},
                     exact_shape = {"exact_shape", {"0", "1"}},
                     block_scan = {"block_scan",
                                   {"hillis_steele", "blelloch", "sklansky", "raking"}},
                     staging = {"staging", {"registers", "shared"}},
                     strategy = {"strategy", {"thread", "block", "sweep", "split"}},
                     cuda_block_size = {"block_size", {"4", "32", "32", "64", "64", "128", "256"}},
                     tile_size = {"block_size", {"4", "32", "64", "96", "128", "224", "256"}},
                     cuda_block_scan = {"block_scan",
                                        {"hillis_steele", "blelloch", "sklansky", "raking",
                                         "warp_shuffle"}},
                     cuda_staging = {"staging", {"registers", "shared", "async", "bulk"}},
                     slice_staging = {"staging", {"registers", "registers", "shared", "bulk"}},
                     cuda_strategy = {"strategy", {"thread", "warp", "block", "sweep", "split"}},
                     patience = {"patience", {"1", "100"}}, stages = {"stages", {"1", "1", "2"}},
                     first_delay = {"first_delay", {"0", "500"}},
                     poll_delay = {"poll_delay", {"0", "200"}};

static const setting tile_bytes = {"tile_bytes", {"1", "100", "1024", "4096", "50000"}},
                     thread_bytes = {"thread_bytes", {"0", "0", "10000"}},
                     stream_bytes = {"stream_bytes", {"0", "100000000"}};

enum { WHOLE = 1, AXES = 2 };

static const struct algorithm {
    const char *name;
    backends runs_on;
    int32_t operation;
    int layouts;
    const setting *settings[6];
} algorithms[] = {
    {"partitioned", ON_HOST, AK_SCAN, WHOLE | AXES, {&tile_bytes, &thread_bytes, &stream_bytes}},
    {"partitioned", ON_HOST, AK_REDUCE, WHOLE | AXES, {&tile_bytes, &thread_bytes, &stream_bytes}},
    {"partitioned", ON_HOST, AK_FINDALL, WHOLE, {&tile_bytes, &thread_bytes, &stream_bytes}},
    {"scan_prefixes", ON_OPENCL, AK_SCAN, WHOLE, {&block_size, &items, &block_scan, &staging}},
    {"single_pass", ON_OPENCL | ON_CC, AK_SCAN, WHOLE, {&items, &streaming}},
    {"slice_scan", ON_CC, AK_SCAN, AXES, {&strategy, &items, &streaming}},
    {"block_reduce", ON_CC, AK_REDUCE, WHOLE | AXES, {&strategy, &items}},
    {"scan_scatter", ON_CC, AK_FINDALL, WHOLE, {&items}},
    {"carry_loop", ON_CC, AK_LOOP, WHOLE | AXES, {&items, &streaming, &vectors, &exact_shape}},
    {"lockstep", ON_CC, AK_SCAN, AXES, {&items, &streaming, &vectors, &exact_shape}},
    {"lockstep", ON_CC, AK_REDUCE, AXES, {&items, &vectors, &exact_shape}},
    {"single_pass", ON_OPENCL, AK_SCAN, WHOLE, {&block_size, &items, &staging, &patience}},
    {"slice_scan",
     ON_OPENCL,
     AK_SCAN,
     AXES,
     {&strategy, &block_size, &items, &block_scan, &streaming}},
    {"block_reduce",
     ON_OPENCL,
     AK_REDUCE,
     WHOLE | AXES,
     {&strategy, &block_size, &items, &block_scan}},
    {"scan_scatter", ON_DEVICES, AK_FINDALL, WHOLE, {&block_size, &items}},
    {"carry_loop", ON_DEVICES, AK_LOOP, WHOLE | AXES, {&block_size, &items}},
    {"scan_prefixes",
     ON_CUDA,
     AK_SCAN,
     WHOLE,
     {&tile_size, &items, &cuda_block_scan, &cuda_staging}},
    {"single_pass",
     ON_CUDA,
     AK_SCAN,
     WHOLE,
     {&tile_size, &items, &cuda_block_scan, &cuda_staging, &stages}},
    {"decoupled_lookback",
     ON_CUDA,
     AK_SCAN,
     WHOLE,
     {&tile_size, &items, &cuda_block_scan, &cuda_staging, &first_delay, &poll_delay}},
    {"slice_scan",
     ON_CUDA,
     AK_SCAN,
     AXES,
     {&cuda_strategy, &cuda_block_size, &items, &cuda_block_scan, &slice_staging}},
    {"block_reduce",
     ON_CUDA,
     AK_REDUCE,
     WHOLE | AXES,
     {&cuda_strategy, &cuda_block_size, &items, &cuda_block_scan, &slice_staging}},
};

static void draw_setting(drawing *d, const setting *s) {
    const char *value = NULL;
    while (!value) value = DICE_PICK(&d->kinds, s->values);
    size_t used = strlen(d->algorithm);
    (void)snprintf(d->algorithm + used, sizeof d->algorithm - used, " %s=%s", s->name, value);
}

void draw_algorithm(drawing *d, bool has_source) {
    if (dice_one_in(&d->kinds, 4)) return;
    backends backend = rig.backend == ON_HOST && has_source ? ON_CC : rig.backend;
    int32_t operation = call_scans(&d->call) ? AK_SCAN : d->call.operation;
    const struct algorithm *a;
    do a = &DICE_PICK(&d->kinds, algorithms);
    while (!(a->runs_on & backend) || a->operation != operation ||
           !(a->layouts & (d->call.options.axis_mask ? AXES : WHOLE)));

    (void)snprintf(d->algorithm, sizeof d->algorithm, "%s", a->name);
    for (size_t k = 0; k < COUNT(a->settings) && a->settings[k]; k++)
        if (!dice_one_in(&d->kinds, 6)) draw_setting(d, a->settings[k]);
    d->call.options.algorithm = d->algorithm;
}
