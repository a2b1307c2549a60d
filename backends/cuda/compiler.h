/* NVRTC, loaded at the first compilation. */
#ifndef AKSCAN_CUDA_COMPILER_H
#define AKSCAN_CUDA_COMPILER_H

#include "backend.h"

/* Bytes from malloc, followed by a zero that `size` does not count. */
typedef struct {
    char *bytes;
    size_t size;
} cuda_image;

/* Of the NVRTC that serves an architecture: 1300 for 13.0, or 0 if there is none. */
int cuda_compiler_version(int architecture);

/* Compiles for an architecture such as 90. `cubin` may be NULL, and is left empty if NVRTC is
 * older than the architecture. On failure both are empty. */
backend_status cuda_compile(int architecture, const char *source, cuda_image *cubin,
                            cuda_image *ptx);

#endif
