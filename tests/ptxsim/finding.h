/* A finding is a fault of the program under test, or something that the simulator does not model.
 * It ends the work in hand, poisons the device as on hardware, and fails the process. */
#ifndef PTXSIM_FINDING_H
#define PTXSIM_FINDING_H

#include <cuda.h>
#include <stddef.h>

/* Calls `work`, and returns the error of the finding that ended it, if one did. */
CUresult finding_catch(void (*work)(void *), void *argument);

_Noreturn void finding_raise(CUresult error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The error of the finding that poisons the device, or CUDA_SUCCESS. */
CUresult finding_pending(void);

/* Zeroed memory, and room for one more element in a list of `count`. Without memory they abort. */
void *zeroed(size_t count, size_t size);
void *grown(void *list, size_t count, size_t size);

/* Adds an element to a list and is that element, to be assigned. */
#define APPEND(list, count) (*((list) = grown((list), (count), sizeof *(list)), &(list)[(count)++]))

#endif
