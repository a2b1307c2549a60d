/* An OpenCL buffer whose flags bar what kernels would do to it is refused before any write. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "counting.h"

#include <string.h>

enum { LENGTH = 1000, BYTES = 1 << 16 };

static counting plain;

/* A vector of ones, to be released by the caller. */
static ak_array flagged_buffer(cl_mem_flags flags) {
    cl_context context;
    ak_array view = plain.ones;
    clGetMemObjectInfo(view.data, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    view.data = clCreateBuffer(context, flags, BYTES, NULL, NULL);
    assert_ok(ak_copy(&view, &plain.ones));
    return view;
}

static ak_array part_of(ak_array view, cl_mem_flags flags) {
    const cl_buffer_region region = {0, BYTES / 2};
    view.data = clCreateSubBuffer(view.data, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    return view;
}

static ak_array first_of(ak_array view) {
    view.rank = 0;
    return view;
}

static void expect_refusal(ak_array dst, ak_array src, const ak_options *options, const char *name,
                           const char *flag) {
    int32_t after[LENGTH] = {0};
    ak_array fetched = ak_vector(NULL, AK_I32, after, LENGTH);
    assert_ok(ak_copy(&dst, &plain.ones));
    assert_int_equal(ak_scan(&dst, &src, AK_ADD, options), AK_ERR_ARGUMENT);
    assert_ptr_equal(strstr(ak_error(), name), ak_error());
    assert_non_null(strstr(ak_error(), flag));
    assert_ok(ak_copy(&fetched, &dst));
    for (int k = 0; k < LENGTH; k++) assert_int_equal(after[k], 1);
}

static void outputs_must_be_writable(void **state) {
    (void)state;
    const char *flag = "CL_MEM_READ_ONLY";
    ak_array barred = flagged_buffer(CL_MEM_READ_ONLY);
    ak_array workspace = ak_vector(barred.device, AK_U8, barred.data, BYTES);
    expect_refusal(barred, plain.ones, NULL, "dst", flag);
    expect_refusal(barred, barred, NULL, "dst", flag);
    expect_refusal(plain.counts, plain.ones, AK_WITH(.carry_out = first_of(barred)), "carry_out",
                   flag);
    expect_refusal(plain.counts, plain.ones, AK_WITH(.workspace = workspace), "workspace", flag);
    clReleaseMemObject(barred.data);
}

static void inputs_must_be_readable(void **state) {
    (void)state;
    const char *flag = "CL_MEM_WRITE_ONLY";
    ak_array barred = flagged_buffer(CL_MEM_WRITE_ONLY);
    ak_array workspace = ak_vector(barred.device, AK_U8, barred.data, BYTES);
    expect_refusal(plain.counts, barred, NULL, "src", flag);
    expect_refusal(barred, barred, NULL, "src", flag);
    expect_refusal(plain.counts, plain.ones, AK_WITH(.keys = barred), "keys", flag);
    expect_refusal(plain.counts, plain.ones, AK_WITH(.workspace = workspace), "workspace", flag);
    clReleaseMemObject(barred.data);
}

static void sub_buffers_have_their_own_flags_or_their_parents(void **state) {
    (void)state;
    for (int inherits = 0; inherits < 2; inherits++) {
        ak_array whole = flagged_buffer(inherits ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE);
        ak_array part = part_of(whole, inherits ? 0 : CL_MEM_READ_ONLY);
        expect_refusal(part, plain.ones, NULL, "dst", "CL_MEM_READ_ONLY");
        clReleaseMemObject(part.data);
        clReleaseMemObject(whole.data);
    }
}

static void a_read_only_src_scans_into_a_write_only_dst(void **state) {
    (void)state;
    counting c = {flagged_buffer(CL_MEM_READ_ONLY), flagged_buffer(CL_MEM_WRITE_ONLY)};
    assert_ok(ak_scan(&c.counts, &c.ones, AK_ADD, NULL));
    assert_true(counting_is_right(&c, 1));
    clReleaseMemObject(c.ones.data);
    clReleaseMemObject(c.counts.data);
}

int main(void) {
    ak_device *device;
    assert_ok(ak_device_open("opencl", &device));
    assert_ok(counting_open(&plain, device, LENGTH));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_must_be_writable),
        cmocka_unit_test(inputs_must_be_readable),
        cmocka_unit_test(sub_buffers_have_their_own_flags_or_their_parents),
        cmocka_unit_test(a_read_only_src_scans_into_a_write_only_dst),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    counting_close(&plain);
    ak_device_close(device);
    return failures;
}
