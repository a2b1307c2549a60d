/* Finds and loads NVRTC. A process may use two releases of it, since 13 has dropped some GPUs. */
#ifndef AKSCAN_CUDA_NVRTC_H
#define AKSCAN_CUDA_NVRTC_H

#include "declarations.h"
#include "symbols.h"

#include <limits.h>

enum { NVRTC_MAX_ARCHITECTURES = 64 };

typedef struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator, not an expression */
#define NVRTC_POINTER(name, parameters) nvrtcResult(*name) parameters;
    CUDA_NVRTC_FUNCTIONS(NVRTC_POINTER)
    int version; /* 1300 for 13.0; 0 if it is not there. */
    int architectures[NVRTC_MAX_ARCHITECTURES], architecture_count; /* Rising. */
    char description[PATH_MAX + 32];
} nvrtc_library;

/* The newest that the driver can use and that knows an architecture such as 90, else any. NULL,
 * with backend_error(), if there is none. */
const nvrtc_library *nvrtc_for(int architecture);

#endif
