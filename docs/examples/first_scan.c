/* An exclusive running sum on a device.
 *
 *     first_scan [DEVICE] */
#include <string.h>

#include "example.h"

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : NULL;
    int32_t numbers[] = {1, 2, 3, 4, 5};
    ak_device *device;
    void *memory;
    must(ak_device_open(name, &device)); // "cuda", "opencl:0", "host", or NULL for the best
    must(ak_alloc(device, sizeof numbers, &memory));
    ak_array here = ak_vector(NULL, AK_I32, numbers, 5);
    ak_array there = ak_vector(device, AK_I32, memory, 5);
    must(ak_copy(&there, &here));
    must(ak_scan(&there, &there, AK_ADD, AK_WITH(.flags = AK_EXCLUSIVE)));
    must(ak_copy(&here, &there)); // 0 1 3 6 10

    printf("exclusive on %s:", ak_device_get(device, "name"));
    for (int k = 0; k < 5; k++) printf(" %d", numbers[k]);
    puts("");
    expect(!memcmp(numbers, (int32_t[]){0, 1, 3, 6, 10}, sizeof numbers), "wrong sums");
    ak_free(device, memory);
    ak_device_close(device);
}
