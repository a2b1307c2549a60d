/* Turns a device's limits into facts for the templates, with or without the device. */
#include "device.h"

#include <stdio.h>
#include <string.h>

#define KIB(count) ((count) << 10)
#define MIB(count) ((count) << 20)
#define GIB(count) ((size_t)(count) << 30)

/* Only for targets named without a device; a real one is always asked. */
static const cuda_limits typical[] = {
    {75, 40, 1024, KIB(64), 1024, KIB(64), MIB(4), GIB(16)},        /* T4 */
    {80, 108, 2048, KIB(164), 1024, KIB(163), MIB(40), GIB(80)},    /* A100 */
    {86, 84, 1536, KIB(100), 1024, KIB(99), MIB(6), GIB(48)},       /* A40 */
    {89, 142, 1536, KIB(100), 1024, KIB(99), MIB(96), GIB(48)},     /* L40 */
    {90, 132, 2048, KIB(228), 1024, KIB(227), MIB(50), GIB(80)},    /* H100 */
    {100, 148, 2048, KIB(228), 1024, KIB(227), MIB(126), GIB(180)}, /* B200 */
    {120, 170, 1536, KIB(100), 1024, KIB(99), MIB(96), GIB(32)},    /* RTX 5090 */
};

static const char *from_architecture(const cuda_limits *limits, int first) {
    return limits->architecture >= first ? "true" : "false";
}

backend_status cuda_facts(const cuda_limits *limits, char **facts) {
    int length = asprintf(
        facts,
        "{\"backend\": \"cuda\", \"kind\": \"gpu\", \"compute_units\": %d, \"max_threads\": %d, "
        "\"shared_bytes\": %d, \"cache_bytes\": %d, \"memory_bytes\": %zu, \"warp_size\": 32, "
        "\"vector_bytes\": 16, \"fp64\": true, \"forward_progress\": true, "
        "\"acquire_release\": true, \"async_copy\": %s, "
        "\"bulk_copy\": %s, \"threads_per_unit\": %d, \"shared_per_unit\": %d}",
        limits->compute_units, limits->max_threads, limits->shared_bytes, limits->cache_bytes,
        limits->memory_bytes, from_architecture(limits, 80), from_architecture(limits, 90),
        limits->threads_per_unit, limits->shared_per_unit);
    if (length >= 0) return BACKEND_OK;
    *facts = NULL;
    return backend_fail(BACKEND_MEMORY, "out of memory for the facts of a CUDA device");
}

backend_status cuda_target_facts(const char *architecture, char **facts) {
    char known[128] = "";
    for (size_t i = 0; i < sizeof typical / sizeof *typical; i++) {
        char name[16];
        snprintf(name, sizeof name, "sm_%d", typical[i].architecture);
        if (strcmp(name, architecture) == 0) return cuda_facts(&typical[i], facts);
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", name);
    }
    return backend_fail(BACKEND_ARGUMENT, "\"%.64s\" is not a known CUDA target; try %s",
                        architecture, known);
}
