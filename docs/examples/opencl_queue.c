/* Scans in a program that has its own OpenCL context, queues and buffers.
 *
 *     opencl_queue */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "example.h"

enum { COUNT = 100000 };

static void fill_with_ones(cl_command_queue queue, cl_mem buffer) {
    const int32_t one = 1;
    expect(
        !clEnqueueFillBuffer(queue, buffer, &one, sizeof one, 0, COUNT * sizeof one, 0, NULL, NULL),
        "cannot fill the buffer");
}

static void check_counts(cl_command_queue queue, cl_mem buffer) {
    static int32_t sums[COUNT];
    expect(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof sums, sums, 0, NULL, NULL),
           "cannot read the buffer");
    for (int k = 0; k < COUNT; k++) expect(sums[k] == k + 1, "wrong sum");
}

int main(void) {
    cl_platform_id platform;
    cl_device_id id;
    expect(!clGetPlatformIDs(1, &platform, NULL), "no OpenCL platform");
    expect(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL), "no OpenCL device");
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, id, 0, NULL);
    cl_command_queue second = clCreateCommandQueue(context, id, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, COUNT * sizeof(int32_t), NULL, NULL);
    expect(queue && second && buffer, "cannot set up OpenCL");

    // The scan takes its turn in the queue, between the fill and the read.
    ak_device *device;
    must(ak_device_adopt("opencl", queue, &device));
    ak_array v = ak_vector(device, AK_I32, buffer, COUNT);
    fill_with_ones(queue, buffer);
    must(ak_scan(&v, &v, AK_ADD, NULL));
    check_counts(queue, buffer);

    // A call may use another queue of the context if it brings its own workspace.
    ak_plan *plan;
    must(ak_plan_create(AK_SCAN, &v, &v, AK_ADD, NULL, &plan));
    ak_array workspace =
        room_for(device, ak_vector(NULL, AK_U8, NULL, (int64_t)ak_plan_workspace(plan)));
    fill_with_ones(second, buffer);
    must(ak_plan_run(plan, &v, &v, AK_WITH(.queue = second, .workspace = workspace)));
    check_counts(second, buffer);
    printf("counted to %d on two queues\n", COUNT);

    release(workspace);
    ak_plan_destroy(plan);
    ak_device_close(device);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(second);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
