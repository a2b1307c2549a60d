/* The CUDA driver, loaded at first use. */
#ifndef AKSCAN_CUDA_DRIVER_H
#define AKSCAN_CUDA_DRIVER_H

#include "backend.h"
#include "declarations.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator, not an expression */
#define CUDA_DRIVER_POINTER(name, parameters) CUresult(*name) parameters;
typedef struct {
    CUDA_DRIVER_FUNCTIONS(CUDA_DRIVER_POINTER)
} cuda_functions;

/* Usable once cuda_driver_devices has returned more than zero. */
extern cuda_functions cuda;

/* Starts the driver and counts its devices. With none, backend_error() says why. */
int cuda_driver_devices(void);

/* The newest CUDA that the driver runs, such as 13000, without starting it; 0 if there is none. */
int cuda_driver_version(void);

/* BACKEND_OK, or a failure that names `call` and the driver's reason. */
backend_status cuda_check(CUresult result, const char *call);

#endif
