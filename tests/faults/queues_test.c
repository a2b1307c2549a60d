/* A caller's OpenCL queues. One that the device cannot use is refused before anything is written,
 * which needs a platform with two devices; and one that is held up holds up no other. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "counting.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static void *reduce_to_host(void *arrays) {
    const counting *c = arrays;
    int32_t total = 0;
    ak_array result = ak_scalar(AK_I32, &total);
    return !ak_reduce(&result, &c->ones, AK_ADD, NULL) && total == c->ones.shape[0] ? arrays : NULL;
}

/* The event completes only after the second call has returned, so a wait under a lock never ends.
 */
static void a_call_that_waits_holds_up_no_other_queue(void **state) {
    (void)state;
    ak_device *device;
    cl_context context;
    cl_device_id id;
    counting waiting, going;
    assert_ok(ak_device_open("opencl", &device));
    cl_command_queue own = ak_device_queue(device);
    clGetCommandQueueInfo(own, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    clGetCommandQueueInfo(own, CL_QUEUE_DEVICE, sizeof id, &id, NULL);
    cl_command_queue other = clCreateCommandQueue(context, id, 0, NULL);
    ak_array workspace = ak_vector(device, AK_U8, NULL, 1 << 20);
    assert_ok(ak_alloc(device, 1 << 20, &workspace.data));
    assert_ok(counting_open(&waiting, device, 1000));
    assert_ok(counting_open(&going, device, 1000));
    assert_non_null(reduce_to_host(&waiting));

    pthread_t thread;
    void *reduced;
    cl_event gate = clCreateUserEvent(context, NULL);
    assert_int_equal(clEnqueueBarrierWithWaitList(own, 1, &gate, NULL), CL_SUCCESS);
    assert_int_equal(pthread_create(&thread, NULL, reduce_to_host, &waiting), 0);
    usleep(200000);
    alarm(60);
    assert_ok(ak_scan(&going.counts, &going.ones, AK_ADD,
                      AK_WITH(.queue = other, .workspace = workspace)));
    clFinish(other);
    alarm(0);
    clSetUserEventStatus(gate, CL_COMPLETE);
    pthread_join(thread, &reduced);
    assert_non_null(reduced);
    assert_true(counting_is_right(&going, 1));

    counting_close(&waiting);
    counting_close(&going);
    ak_free(device, workspace.data);
    clReleaseEvent(gate);
    clReleaseCommandQueue(other);
    ak_device_close(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_call_that_waits_holds_up_no_other_queue),
                                       cmocka_unit_test(foreign_and_unordered_queues_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
