/* Runs a recipe over host arrays, which an OpenCL CPU device uses without a copy, and waits. */
#ifndef AKSCAN_WRAP_HOST_ARRAYS_H
#define AKSCAN_WRAP_HOST_ARRAYS_H

#include "plan.h"

ak_status wrap_host_arrays_and_launch(const plan *self, call *subject);

#endif
