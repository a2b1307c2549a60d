/* Chooses, once, the instruction set whose kernels this process runs. */
#include "kernels.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const host_isa *chosen;
static char refusal[160];

/* Lists what the processor can run, widest last. */
static int list_usable(const host_isa *usable[3]) {
    int count = 0;
#if defined(__x86_64__)
    __builtin_cpu_init();
    usable[count++] = &host_isa_sse2;
#ifdef HAS_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        usable[count++] = &host_isa_avx2;
#endif
#ifdef HAS_AVX512
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        usable[count++] = &host_isa_avx512;
#endif
#elif defined(__aarch64__)
    usable[count++] = &host_isa_neon;
#else
    usable[count++] = &host_isa_baseline;
#endif
    return count;
}

static void choose(void) {
    const host_isa *usable[3];
    int count = list_usable(usable);
    const char *wanted = getenv("AK_ISA");
    if (!wanted || !*wanted) wanted = usable[count - 1]->name;
    if (!strcasecmp(wanted, "baseline")) wanted = usable[0]->name;

    int used =
        snprintf(refusal, sizeof refusal,
                 "AK_ISA=%.32s is not an instruction set of this processor and build; try", wanted);
    for (int index = 0; index < count; index++) {
        if (!strcasecmp(wanted, usable[index]->name)) chosen = usable[index];
        used += snprintf(refusal + used, sizeof refusal - (size_t)used, "%s %s", index ? " or" : "",
                         usable[index]->name);
    }
}

backend_status host_isa_choose(const host_isa **isa) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    *isa = chosen;
    return chosen ? BACKEND_OK : failure_set(BACKEND_UNSUPPORTED, "%s", refusal);
}
