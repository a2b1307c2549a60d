/* A program may end with scans still queued, even while the driver compiles them. The test is this
 * process's exit status. */
#include "akscan.h"

#include <stdio.h>
#include <time.h>

int main(void) {
    enum { COUNT = 1 << 20 };
    ak_device *device = NULL;
    void *memory = NULL;
    ak_status status = ak_device_open("opencl", &device);
    if (!status) status = ak_alloc(device, COUNT * sizeof(float), &memory);
    ak_array v = ak_vector(device, AK_F32, memory, COUNT);

    /* PoCL makes machine code at a kernel's first launch, and registers exit handlers meanwhile. */
    if (!status) status = ak_scan(&v, &v, AK_ADD, NULL);
    if (!status) status = ak_sync(device);
    if (!status) status = ak_scan(&v, &v, AK_MAX, NULL);
    if (status) (void)fprintf(stderr, "%s\n", ak_error());
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    return status != AK_OK;
}
