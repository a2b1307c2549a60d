/* A queue that an OpenCL device cannot use is refused before anything is written. It needs a
 * platform with two devices. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "counting.h"

#include <stdlib.h>
#include <string.h>

static void expect_refusal(const counting *c, cl_command_queue queue, const char *cause) {
    ak_array workspace = ak_vector(c->ones.device, AK_U8, NULL, 1 << 20);
    assert_non_null(queue);
    assert_ok(ak_alloc(workspace.device, 1 << 20, &workspace.data));
    const ak_options *options = AK_WITH(.queue = queue, .workspace = workspace);
    assert_int_equal(ak_scan(&c->counts, &c->ones, AK_ADD, options), AK_ERR_ARGUMENT);
    assert_non_null(strstr(ak_error(), cause));
    ak_free(workspace.device, workspace.data);
    clReleaseCommandQueue(queue);
}

static void foreign_and_unordered_queues_are_refused(void **state) {
    (void)state;
    ak_device *first, *device;
    cl_device_id ids[2];
    cl_platform_id platform;
    cl_uint count = 0;
    assert_ok(ak_device_open("opencl", &first));
    clGetCommandQueueInfo(ak_device_queue(first), CL_QUEUE_DEVICE, sizeof *ids, ids, NULL);
    clGetDeviceInfo(ids[0], CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, ids, &count);
    if (count < 2) {
        print_message("the first OpenCL platform has only one device\n");
        exit(77);
    }

    cl_context context = clCreateContext(NULL, 2, ids, NULL, NULL, NULL);
    cl_command_queue own = clCreateCommandQueue(context, ids[1], 0, NULL);
    counting c;
    assert_ok(ak_device_adopt("opencl", own, &device));
    assert_ok(counting_open(&c, device, 1000));
    assert_ok(ak_scan(&c.counts, &c.ones, AK_ADD, NULL));
    assert_true(counting_is_right(&c, 1));

    cl_command_queue_properties unordered = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    expect_refusal(&c, clCreateCommandQueue(context, ids[0], 0, NULL), "another device");
    expect_refusal(&c, clCreateCommandQueue(context, ids[1], unordered, NULL), "out of order");
    clRetainCommandQueue(ak_device_queue(first));
    expect_refusal(&c, ak_device_queue(first), "another context");

    counting_close(&c);
    ak_device_close(device);
    ak_device_close(first);
    clReleaseCommandQueue(own);
    clReleaseContext(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(foreign_and_unordered_queues_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
