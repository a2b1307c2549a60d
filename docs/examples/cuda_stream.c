/* Scans in a program that has its own CUDA context, stream and memory. With the runtime API it is
 * the same: a cudaStream_t is a CUstream, and cudaMalloc's pointers are device addresses.
 *
 *     cuda_stream */
#include <cuda.h>

#include "example.h"

enum { COUNT = 100000 };

static void cuda(CUresult result) {
    const char *text = "a CUDA call failed";
    if (result) cuGetErrorString(result, &text);
    expect(!result, text);
}

int main(void) {
    static int32_t numbers[COUNT];
    for (int k = 0; k < COUNT; k++) numbers[k] = 1;

    CUdevice gpu;
    CUcontext context;
    CUstream stream;
    CUdeviceptr memory;
    cuda(cuInit(0));
    cuda(cuDeviceGet(&gpu, 0));
    cuda(cuDevicePrimaryCtxRetain(&context, gpu));
    cuda(cuCtxPushCurrent(context));
    cuda(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    cuda(cuMemAlloc(&memory, sizeof numbers));

    // The scan takes its turn in the stream, between the two copies.
    ak_device *device;
    must(ak_device_adopt("cuda", stream, &device));
    ak_array v = ak_vector(device, AK_I32, (void *)memory, COUNT);
    cuda(cuMemcpyHtoDAsync(memory, numbers, sizeof numbers, stream));
    must(ak_scan(&v, &v, AK_ADD, NULL));
    cuda(cuMemcpyDtoHAsync(numbers, memory, sizeof numbers, stream));
    cuda(cuStreamSynchronize(stream));

    for (int k = 0; k < COUNT; k++) expect(numbers[k] == k + 1, "wrong sum");
    printf("counted to %d\n", COUNT);
    ak_device_close(device);
    cuda(cuMemFree(memory));
    cuda(cuStreamDestroy(stream));
    cuda(cuCtxPopCurrent(&context));
    cuda(cuDevicePrimaryCtxRelease(gpu));
}
