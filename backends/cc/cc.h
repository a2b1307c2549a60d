/* The host with kernels from the system's C compiler. */
#ifndef AKSCAN_CC_H
#define AKSCAN_CC_H

#include "failure.h"

#include <limits.h>

/* ---- compiler.c ---- */

/* $CC, else cc. */
const char *cc_command(void);

/* Finds the command's program in $PATH, else where the system keeps its own. */
backend_status cc_find(char file[PATH_MAX]);

/* The compiler's options for this processor, separated by spaces. */
const char *cc_processor_options(void);

/* Whether those give an instruction for fma. */
bool cc_processor_fuses(void);

/* Makes a shared object, as bytes from malloc. BACKEND_UNSUPPORTED if the source is not at fault.
 */
backend_status cc_run_compiler(const char *source, void **bytes, size_t *size);

/* ---- rounding.c ---- */

/* Goes before every source, so that it is compiled in the same way. */
extern const char cc_rounding_probe[];

backend_status cc_check_rounding(void *library);

/* ---- program.c ---- */

backend_status cc_compile(backend_device *device, const char *source, backend_program **program);
backend_status cc_save(backend_program *program, void **bytes, size_t *size);
backend_status cc_load(backend_device *device, const void *bytes, size_t size,
                       backend_program **program);
void cc_program_free(backend_program *program);
backend_status cc_kernel(backend_program *program, const char *name, int threads,
                         size_t shared_bytes, backend_kernel **kernel);
void cc_kernel_free(backend_kernel *kernel);
backend_status cc_launch(backend_kernel *kernel, void *queue, const backend_launch *launch);

#endif
