/* The library as a guest in a CUDA program, on the simulator: contexts, streams, graphs, memory
 * of other kinds, and a driver that fails. Every test must leave no driver object behind. */
#include "akscan.h"
#include "ptxsim.h"

#include <cuda.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if (call) fail_msg("%s: %s", #call, ak_error());                                           \
    } while (0)
#define assert_cuda(call) assert_int_equal(call, CUDA_SUCCESS)

enum { LENGTH = 5000, BYTES = LENGTH * sizeof(int32_t) };

/* Small tiles, so that each of them takes many blocks. */
static const char *const algorithms[] = {"scan_prefixes block_size=32 items_per_thread=4",
                                         "decoupled_lookback block_size=32 items_per_thread=4",
                                         "single_pass block_size=32 items_per_thread=4"};
enum { ALGORITHM_COUNT = sizeof algorithms / sizeof *algorithms };

static ak_status new_vector(ak_device *device, ak_type type, size_t length, ak_array *vector) {
    void *data = NULL;
    ak_status status = ak_alloc(device, length * ak_type_size(type), &data);
    *vector = ak_vector(device, type, data, (int64_t)length);
    return status;
}

static ak_status fill(const ak_array *vector, int32_t value) {
    int32_t values[LENGTH];
    for (int i = 0; i < LENGTH; i++) values[i] = value;
    ak_array host = ak_vector(NULL, AK_I32, values, LENGTH);
    return ak_copy(vector, &host);
}

static void assert_multiples(const ak_array *vector, int32_t value) {
    int32_t values[LENGTH] = {0};
    ak_array host = ak_vector(NULL, AK_I32, values, LENGTH);
    assert_ok(ak_copy(&host, vector));
    for (int i = 0; i < LENGTH; i++) assert_int_equal(values[i], (i + 1) * value);
}

/* Stops at the first failure, and releases what it made. */
static ak_status scan_threes(ak_device *device, const char *algorithm) {
    ak_array vector;
    ak_status status = new_vector(device, AK_I32, LENGTH, &vector);
    if (!status) status = fill(&vector, 3);
    if (!status) status = ak_scan(&vector, &vector, AK_ADD, AK_WITH(.algorithm = algorithm));
    if (!status) assert_multiples(&vector, 3);
    ak_free(device, vector.data);
    return status;
}

static void assert_current_context(CUcontext expected) {
    CUcontext current;
    assert_cuda(cuCtxGetCurrent(&current));
    assert_ptr_equal(current, expected);
}

static int nothing_is_left(void **state) {
    (void)state;
    assert_current_context(NULL);
    assert_int_equal(ptxsim_live_objects(), 0);
    return 0;
}

/* A program's own context and stream, with the library working in them. */
typedef struct {
    CUcontext context;
    CUstream stream;
    ak_device *device;
} host_program;

static host_program start_program(void) {
    host_program program;
    assert_cuda(cuCtxCreate(&program.context, NULL, 0, 0));
    assert_cuda(cuStreamCreate(&program.stream, CU_STREAM_NON_BLOCKING));
    assert_ok(ak_device_adopt("cuda", program.stream, &program.device));
    return program;
}

static void end_program(host_program program) {
    ak_device_close(program.device);
    assert_cuda(cuStreamDestroy(program.stream));
    assert_cuda(cuCtxDestroy(program.context));
}

/* ---- Contexts and streams ----------------------------------------------- */

static void the_callers_context_stays_current(void **state) {
    (void)state;
    CUcontext own;
    ak_device *device;
    assert_cuda(cuCtxCreate(&own, NULL, 0, 0));
    assert_ok(ak_device_open("cuda:0", &device));
    assert_non_null(strstr(ak_device_get(device, "name"), "simulator"));
    assert_ok(scan_threes(device, algorithms[0]));
    assert_current_context(own);
    ak_device_close(device);
    assert_current_context(own);
    assert_cuda(cuCtxDestroy(own));
}

static void an_adopted_stream_brings_its_context(void **state) {
    (void)state;
    host_program program = start_program();
    assert_ptr_equal(ak_device_queue(program.device), program.stream);
    assert_cuda(cuCtxPopCurrent(NULL));
    assert_ok(scan_threes(program.device, algorithms[1]));
    assert_current_context(NULL);
    end_program(program);
}

static void the_default_stream_needs_a_current_context(void **state) {
    (void)state;
    CUcontext own;
    ak_device *device;
    assert_int_equal(ak_device_adopt("cuda", NULL, &device), AK_ERR_ARGUMENT);
    assert_non_null(strstr(ak_error(), "no current CUDA context"));
    assert_cuda(cuCtxCreate(&own, NULL, 0, 0));
    assert_ok(ak_device_adopt("cuda", NULL, &device));
    assert_ok(scan_threes(device, algorithms[2]));
    ak_device_close(device);
    assert_cuda(cuCtxDestroy(own));
}

static void *scan_on_thread(void *device) {
    for (int each = 0; each < ALGORITHM_COUNT; each++)
        assert_ok(scan_threes(device, algorithms[each]));
    return NULL;
}

static void threads_without_a_context_share_a_device(void **state) {
    (void)state;
    ak_device *device;
    pthread_t threads[4];
    assert_ok(ak_device_open("cuda", &device));
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, scan_on_thread, device), 0);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    ak_device_close(device);
}

/* ---- Graphs ------------------------------------------------------------- */

static CUgraphExec end_capture(CUstream stream) {
    CUgraph graph;
    CUgraphExec executable;
    assert_cuda(cuStreamEndCapture(stream, &graph));
    assert_cuda(cuGraphInstantiate(&executable, graph, 0));
    assert_cuda(cuGraphDestroy(graph));
    return executable;
}

static CUgraphExec capture(const ak_plan *plan, const ak_array *vector, const ak_options *options,
                           CUstream stream) {
    long launches = ptxsim_launches();
    assert_cuda(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(ak_plan_run(plan, vector, vector, options));
    assert_int_equal(ptxsim_launches(), launches);
    return end_capture(stream);
}

static void replay(host_program program, const char *algorithm, CUstream stream) {
    ak_array vector, workspace = ak_vector(program.device, AK_U8, NULL, 0);
    ak_plan *plan;
    assert_ok(new_vector(program.device, AK_I32, LENGTH, &vector));
    assert_ok(ak_plan_create(AK_SCAN, &vector, &vector, AK_ADD,
                             AK_WITH(.algorithm = algorithm, .workspace = workspace), &plan));
    assert_ok(new_vector(program.device, AK_U8, ak_plan_workspace(plan), &workspace));
    CUgraphExec graph =
        capture(plan, &vector, AK_WITH(.workspace = workspace, .queue = stream), stream);
    for (int32_t round = 1; round <= 3; round++) {
        assert_ok(fill(&vector, round));
        assert_cuda(cuGraphLaunch(graph, stream));
        assert_cuda(cuStreamSynchronize(stream));
        assert_multiples(&vector, round);
    }
    assert_cuda(cuGraphExecDestroy(graph));
    ak_plan_destroy(plan);
    ak_free(program.device, workspace.data);
    ak_free(program.device, vector.data);
}

static void a_captured_run_replays_on_new_data(void **state) {
    (void)state;
    host_program program = start_program();
    CUstream other;
    assert_cuda(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
    for (int each = 0; each < ALGORITHM_COUNT; each++) {
        replay(program, algorithms[each], program.stream);
        replay(program, algorithms[each], other);
    }
    assert_cuda(cuStreamDestroy(other));
    end_program(program);
}

static void scan_longer_vector(ak_device *device, const char *algorithm, size_t length) {
    ak_array longer;
    assert_ok(new_vector(device, AK_I32, length, &longer));
    assert_ok(ak_scan(&longer, &longer, AK_ADD, AK_WITH(.algorithm = algorithm)));
    ak_free(device, longer.data);
}

/* Between replays the device's workspace is used and replaced, and its plans are forgotten. */
static void a_call_captured_with_no_plan_or_workspace_outlasts_later_calls(void **state) {
    (void)state;
    for (int each = 0; each < 2 * ALGORITHM_COUNT; each++) {
        const char *algorithm = algorithms[each / 2];
        host_program program = start_program();
        ak_array vector;
        assert_ok(new_vector(program.device, AK_I32, LENGTH, &vector));
        if (each % 2) assert_ok(scan_threes(program.device, algorithm));
        assert_cuda(cuStreamBeginCapture(program.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
        assert_ok(ak_scan(&vector, &vector, AK_ADD, AK_WITH(.algorithm = algorithm)));
        CUgraphExec graph = end_capture(program.stream);
        for (int32_t round = 1; round <= 3; round++) {
            scan_longer_vector(program.device, algorithm, (size_t)LENGTH << round);
            assert_ok(ak_device_set(program.device, "threads", "1"));
            assert_ok(fill(&vector, round));
            assert_cuda(cuGraphLaunch(graph, program.stream));
            assert_multiples(&vector, round);
        }
        assert_cuda(cuGraphExecDestroy(graph));
        ak_free(program.device, vector.data);
        end_program(program);
    }
}

static void what_no_graph_can_hold_is_refused_and_the_capture_goes_on(void **state) {
    (void)state;
    host_program program = start_program();
    ak_array vector;
    int32_t total;
    ak_array on_host = ak_scalar(AK_I32, &total);
    const ak_options *options = AK_WITH(.algorithm = algorithms[2]);
    assert_ok(new_vector(program.device, AK_I32, LENGTH, &vector));
    assert_ok(scan_threes(program.device, algorithms[2]));
    assert_cuda(cuStreamBeginCapture(program.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_int_equal(ak_reduce(&on_host, &vector, AK_ADD, NULL), AK_ERR_UNSUPPORTED);
    assert_non_null(strstr(ak_error(), "give it on the device"));
    ptxsim_fail_after(0);
    assert_int_equal(ak_scan(&vector, &vector, AK_ADD, options), AK_ERR_MEMORY);
    assert_non_null(strstr(ak_error(), "give it a workspace"));
    assert_cuda(cuGraphExecDestroy(end_capture(program.stream)));
    ak_free(program.device, vector.data);
    end_program(program);
}

/* The cache is an empty folder, so that the kernel is compiled and then stored. */
static void a_cold_call_waits_for_nothing_and_spoils_no_capture(void **state) {
    (void)state;
    host_program program = start_program();
    char folder[] = "cold-XXXXXX", remove[32];
    CUstream other;
    ak_array vector;
    assert_ok(ak_device_set(program.device, "cache", mkdtemp(folder)));
    assert_ok(new_vector(program.device, AK_I32, LENGTH, &vector));
    assert_ok(fill(&vector, 2));
    assert_cuda(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
    assert_cuda(cuStreamBeginCapture(other, CU_STREAM_CAPTURE_MODE_GLOBAL));
    long waits = ptxsim_waits();
    ak_status status = ak_scan(&vector, &vector, AK_ADD, AK_WITH(.algorithm = algorithms[2]));
    snprintf(remove, sizeof remove, "rm -r %s", folder);
    assert_int_equal(system(remove), 0);
    assert_ok(status);
    assert_int_equal(ptxsim_waits(), waits);
    assert_multiples(&vector, 2);
    ak_free(program.device, vector.data);
    ak_device_close(program.device); /* Nor does unloading. */
    program.device = NULL;
    assert_cuda(cuGraphExecDestroy(end_capture(other)));
    assert_cuda(cuStreamDestroy(other));
    end_program(program);
}

/* The simulator reports a module that is unloaded before someone has waited for its launches. */
static void closing_waits_for_launches_in_streams_that_are_gone(void **state) {
    (void)state;
    host_program program = start_program();
    ak_array vector, workspace;
    assert_ok(new_vector(program.device, AK_I32, LENGTH, &vector));
    assert_ok(new_vector(program.device, AK_U8, 1 << 16, &workspace));
    for (int each = 0; each < ALGORITHM_COUNT; each++) {
        CUstream other;
        assert_cuda(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
        assert_ok(ak_scan(
            &vector, &vector, AK_ADD,
            AK_WITH(.algorithm = algorithms[each], .queue = other, .workspace = workspace)));
        assert_cuda(cuStreamDestroy(other));
    }
    ak_free(program.device, workspace.data);
    ak_free(program.device, vector.data);
    end_program(program);
    assert_string_equal(ptxsim_take_finding(), "");
}

/* ---- Launches ----------------------------------------------------------- */

static long launches_of(ak_array vector, int64_t length, const char *algorithm) {
    vector.shape[0] = length;
    long before = ptxsim_launches();
    assert_ok(ak_scan(&vector, &vector, AK_ADD, AK_WITH(.algorithm = algorithm)));
    return ptxsim_launches() - before;
}

static void one_pass_or_one_tile_takes_one_launch(void **state) {
    (void)state;
    ak_device *device;
    ak_array vector;
    assert_ok(ak_device_open("cuda", &device));
    assert_ok(new_vector(device, AK_I32, LENGTH, &vector));
    assert_int_equal(launches_of(vector, 1024, NULL), 1);
    assert_int_equal(launches_of(vector, LENGTH, algorithms[1]), 1);
    assert_int_equal(launches_of(vector, LENGTH, algorithms[2]), 1);
    ak_free(device, vector.data);
    ak_device_close(device);
}

/* ---- Memory ------------------------------------------------------------- */

static void a_warm_call_makes_only_the_driver_calls_that_it_needs(void **state) {
    (void)state;
    host_program program = start_program();
    ak_array from, to, workspace;
    CUstream other;
    assert_ok(new_vector(program.device, AK_I32, LENGTH, &from));
    assert_ok(new_vector(program.device, AK_I32, LENGTH, &to));
    assert_ok(new_vector(program.device, AK_U8, 1 << 16, &workspace));
    assert_ok(fill(&from, 1));
    assert_cuda(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
    long own = 0, foreign = 0;
    for (int round = 0; round < 2; round++) {
        long before = ptxsim_calls();
        assert_ok(ak_scan(&to, &from, AK_ADD, AK_WITH(.algorithm = algorithms[2])));
        own = ptxsim_calls() - before;
        assert_ok(
            ak_scan(&to, &from, AK_ADD,
                    AK_WITH(.algorithm = algorithms[2], .queue = other, .workspace = workspace)));
        foreign = ptxsim_calls() - before - own;
    }
    /* One for each array; and a look at the context before the capture's status and the launch. */
    assert_int_equal(own, 2 + 2 + 2);
    /* The workspace is one more array and is cleared, and an event marks the launch. */
    assert_int_equal(foreign, own + 1 + 2 + 2);
    assert_cuda(cuStreamSynchronize(other));
    assert_cuda(cuStreamDestroy(other));
    ak_free(program.device, workspace.data);
    ak_free(program.device, to.data);
    ak_free(program.device, from.data);
    end_program(program);
}

static void only_what_is_surely_wrong_is_refused(void **state) {
    (void)state;
    host_program program = start_program();
    const ak_options *options = AK_WITH(.algorithm = algorithms[0]);
    static int32_t on_host[LENGTH];
    ak_array vector = ak_vector(program.device, AK_I32, on_host, LENGTH);
    assert_int_equal(ak_scan(&vector, &vector, AK_ADD, options), AK_ERR_ARGUMENT);
    assert_non_null(strstr(ak_error(), "host memory"));

    CUdeviceptr whole, pooled;
    assert_cuda(cuMemAlloc(&whole, BYTES + 4));
    assert_cuda(cuMemAllocAsync(&pooled, BYTES, program.stream));
    vector.data = (void *)(whole + 8);
    assert_int_equal(ak_scan(&vector, &vector, AK_ADD, options), AK_ERR_ARGUMENT);
    for (int i = 0; i < 2; i++) {
        vector.data = (void *)(i ? pooled : whole + 4);
        assert_ok(fill(&vector, 2));
        assert_ok(ak_scan(&vector, &vector, AK_ADD, options));
        assert_multiples(&vector, 2);
    }
    assert_cuda(cuMemFree(whole));
    assert_cuda(cuMemFree(pooled));
    end_program(program);
}

/* The simulator's first two devices can be peers, and its third cannot. */
static void another_gpus_memory_is_refused_without_peer_access(void **state) {
    (void)state;
    setenv("PTXSIM_DEVICES", "3", 1);
    for (CUdevice owner = 1; owner <= 2; owner++) {
        CUcontext theirs;
        CUdeviceptr memory;
        assert_cuda(cuCtxCreate(&theirs, NULL, 0, owner));
        assert_cuda(cuMemAlloc(&memory, BYTES));
        host_program program = start_program();
        ak_array vector = ak_vector(program.device, AK_I32, (void *)memory, LENGTH);
        const ak_options *options = AK_WITH(.algorithm = algorithms[0]);
        assert_int_equal(ak_scan(&vector, &vector, AK_ADD, options), AK_ERR_ARGUMENT);
        assert_non_null(strstr(ak_error(), owner == 1 ? "cuda:1; use that device, enable peer"
                                                      : "cuda:2; use that device, or"));
        if (owner == 1) {
            assert_cuda(cuCtxEnablePeerAccess(theirs, 0));
            assert_ok(fill(&vector, 2));
            assert_ok(ak_scan(&vector, &vector, AK_ADD, options));
            assert_multiples(&vector, 2);
        }
        end_program(program);
        assert_cuda(cuMemFree(memory));
        assert_cuda(cuCtxDestroy(theirs));
    }
    unsetenv("PTXSIM_DEVICES");
}

/* ---- A driver that fails ------------------------------------------------ */

/* Returns whether the failure struck. */
static bool survives_failure(int site, const char *algorithm) {
    ak_device *device = NULL;
    ptxsim_fail_after(site);
    ak_status status = ak_device_open("cuda:0", &device);
    if (!status) status = scan_threes(device, algorithm);
    bool struck = ptxsim_fail_after(-1) < 0;
    if (status) {
        assert_true(struck);
        assert_int_equal(status, AK_ERR_MEMORY);
    }
    if (device) assert_ok(scan_threes(device, algorithm));
    ak_device_close(device);
    nothing_is_left(NULL);
    return struck;
}

static void every_allocation_on_the_device_may_fail(void **state) {
    (void)state;
    for (int each = 0; each < ALGORITHM_COUNT; each++) {
        int site = 0;
        while (survives_failure(site, algorithms[each])) site++;
        assert_true(site >= 5); /* Context, stream, vector, module, workspace. */
    }
}

static void large_scratch_lasts_for_its_call_or_plan_and_nothing_waits(void **state) {
    (void)state;
    host_program program = start_program();
    const ak_options *wasteful = AK_WITH(.algorithm = "wasteful");
    ak_array v;
    ak_plan *plan;
    assert_ok(ak_device_set(program.device, "variants", VARIANTS));
    assert_ok(new_vector(program.device, AK_I32, LENGTH, &v));
    assert_ok(scan_threes(program.device, "wasteful"));
    int without = ptxsim_live_objects();

    assert_ok(fill(&v, 2));
    long waits = ptxsim_waits();
    assert_ok(ak_scan(&v, &v, AK_ADD, wasteful));
    assert_int_equal(ptxsim_live_objects(), without);
    assert_ok(ak_plan_create(AK_SCAN, &v, &v, AK_ADD, wasteful, &plan));
    assert_int_equal(ptxsim_live_objects(), without + 1);
    ak_plan_destroy(plan);
    assert_int_equal(ptxsim_live_objects(), without);
    assert_int_equal(ptxsim_waits(), waits);
    assert_multiples(&v, 2);

    /* As on a GPU that has no memory pools. */
    ptxsim_fail_after(0);
    assert_ok(ak_scan(&v, &v, AK_ADD, wasteful));
    assert_true(ptxsim_fail_after(-1) < 0);
    assert_int_equal(ptxsim_live_objects(), without);
    ak_free(program.device, v.data);
    end_program(program);
}

/* No two axes merge, so each of the 17 inputs takes a buffer, an offset and six strides. */
static void a_kernel_takes_more_than_128_arguments(void **state) {
    (void)state;
    enum { RANK = 6, EXTRAS = 16, SLICES = 1 << (RANK - 1) };
    ak_device *device;
    ak_array vector, extras[EXTRAS];
    ak_op step;
    assert_ok(ak_device_open("cuda:0", &device));
    assert_ok(new_vector(device, AK_I32, LENGTH, &vector));
    assert_ok(fill(&vector, 1));
    ak_array src = ak_dense(device, AK_I32, vector.data, RANK, (int64_t[]){3, 3, 3, 3, 3, 6});
    for (int axis = 0; axis < RANK; axis++) src.shape[axis] = 2;
    src.strides[RANK - 1] *= 2;
    for (int k = 0; k < EXTRAS; k++) extras[k] = src;
    ak_array totals;
    assert_ok(new_vector(device, AK_I32, SLICES, &totals));
    ak_array carry = ak_dense(device, AK_I32, totals.data, RANK - 1, src.shape);
    assert_ok(
        ak_step_define("carry += x + x1 + x2 + x3 + x4 + x5 + x6 + x7 + x8 + x9 + x10 + x11 + "
                       "x12 + x13 + x14 + x15 + x16;",
                       NULL, &step));
    assert_ok(
        ak_loop(NULL, &src, step,
                AK_WITH(.axis_mask = AK_AXIS(RANK - 1), .extra = extras, .extra_count = EXTRAS,
                        .init = ak_scalar(AK_I32, &(int32_t){0}), .carry_out = carry)));
    int32_t values[SLICES];
    ak_array host = ak_vector(NULL, AK_I32, values, SLICES);
    assert_ok(ak_copy(&host, &totals));
    for (int i = 0; i < SLICES; i++) assert_int_equal(values[i], 2 * (1 + EXTRAS));
    ak_free(device, totals.data);
    ak_free(device, vector.data);
    ak_device_close(device);
}

static void a_faulting_kernel_is_reported_and_the_device_closes(void **state) {
    (void)state;
    ak_device *device;
    ak_array vector;
    assert_ok(ak_device_open("cuda:0", &device));
    assert_ok(new_vector(device, AK_I32, LENGTH, &vector));
    ak_free(device, vector.data);
    assert_ok(ak_scan(&vector, &vector, AK_ADD, AK_WITH(.algorithm = algorithms[1])));
    assert_int_equal(ak_sync(device), AK_ERR_DEVICE);
    assert_non_null(strstr(ak_error(), "CUDA_ERROR_ILLEGAL_ADDRESS"));
    ak_device_close(device);
    assert_non_null(strstr(ptxsim_take_finding(), "out of bounds"));
}

int main(void) {
#define TEST(name) cmocka_unit_test_teardown(name, nothing_is_left)
    const struct CMUnitTest tests[] = {
        TEST(the_callers_context_stays_current),
        TEST(an_adopted_stream_brings_its_context),
        TEST(the_default_stream_needs_a_current_context),
        TEST(threads_without_a_context_share_a_device),
        TEST(a_captured_run_replays_on_new_data),
        TEST(a_call_captured_with_no_plan_or_workspace_outlasts_later_calls),
        TEST(what_no_graph_can_hold_is_refused_and_the_capture_goes_on),
        TEST(a_cold_call_waits_for_nothing_and_spoils_no_capture),
        TEST(closing_waits_for_launches_in_streams_that_are_gone),
        TEST(one_pass_or_one_tile_takes_one_launch),
        TEST(a_warm_call_makes_only_the_driver_calls_that_it_needs),
        TEST(only_what_is_surely_wrong_is_refused),
        TEST(another_gpus_memory_is_refused_without_peer_access),
        TEST(every_allocation_on_the_device_may_fail),
        TEST(large_scratch_lasts_for_its_call_or_plan_and_nothing_waits),
        TEST(a_kernel_takes_more_than_128_arguments),
        TEST(a_faulting_kernel_is_reported_and_the_device_closes),
    };
    return cuInit(0) ? EXIT_FAILURE : cmocka_run_group_tests(tests, NULL, NULL);
}
