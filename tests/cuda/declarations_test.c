/* Our declarations of the driver and NVRTC agree with the toolkit's. Most of this test is that it
 * compiles; run with the toolkit's stub libcuda.so, it checks the symbols too. */
#include <cuda.h>
#include <nvrtc.h>

#include "cuda/declarations.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): declarators, not expressions */
#define SAME_TYPE(result, name, parameters)                                                        \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
/* NOLINTEND(bugprone-macro-parentheses) */
#define SAME_DRIVER_TYPE(name, parameters) SAME_TYPE(CUresult, name, parameters)
#define SAME_NVRTC_TYPE(name, parameters) SAME_TYPE(nvrtcResult, name, parameters)
#define SAME_VALUE(name, value) _Static_assert((name) == (value), #name);

CUDA_DRIVER_FUNCTIONS(SAME_DRIVER_TYPE)
CUDA_NVRTC_FUNCTIONS(SAME_NVRTC_TYPE)
CUDA_CONSTANTS(SAME_VALUE)

/* Without the toolkit we take these for int and unsigned long long. */
_Static_assert(sizeof(CUresult) == sizeof(int) && sizeof(nvrtcResult) == sizeof(int), "results");
_Static_assert(sizeof(CUdevice) == sizeof(int) && sizeof(CUdevice_attribute) == sizeof(int) &&
                   sizeof(CUfunction_attribute) == sizeof(int) &&
                   sizeof(CUpointer_attribute) == sizeof(int),
               "enumerations");
_Static_assert(__builtin_types_compatible_p(CUdeviceptr, unsigned long long), "addresses");

#define TEXT(name) #name
#define OURS_AND_CURRENT(name, parameters) {#name, TEXT(name)},

int main(int count, char **arguments) {
    /* cuda.h maps a name to its current version; drivers before 12.8 have only our timer's. */
    static const char *const symbols[][2] = {CUDA_DRIVER_FUNCTIONS(OURS_AND_CURRENT)};
    void *stub = count == 2 ? dlopen(arguments[1], RTLD_NOW) : NULL;
    int failures = 0;
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        const char *ours = symbols[i][0], *current = symbols[i][1];
        if (strcmp(ours, current) != 0 && strcmp(ours, "cuEventElapsedTime") != 0)
            failures += printf("%s has been replaced by %s\n", ours, current) > 0;
        if (!stub || !dlsym(stub, ours)) failures += printf("the stub lacks %s\n", ours) > 0;
    }
    return failures > 0;
}
