/* What only CUDA has: scans in a stream that the library did not make, and replayed from a graph.
 * This file plays the user's program, so it calls the driver itself. */
#include "worker/process.h"

#include <dlfcn.h>

enum { LENGTH = 70001, ROUNDS = 3, STREAM_NON_BLOCKING = 1, CAPTURE_MODE_GLOBAL = 0 };

/* Each takes handles, or places for them, and returns 0 or an error. */
#define FOR_EACH_FUNCTION(FUNCTION)                                                                \
    FUNCTION(context_of, "cuStreamGetCtx", void *stream, void **context)                           \
    FUNCTION(push_context, "cuCtxPushCurrent_v2", void *context)                                   \
    FUNCTION(pop_context, "cuCtxPopCurrent_v2", void **context)                                    \
    FUNCTION(create_stream, "cuStreamCreate", void **stream, unsigned flags)                       \
    FUNCTION(destroy_stream, "cuStreamDestroy_v2", void *stream)                                   \
    FUNCTION(begin_capture, "cuStreamBeginCapture_v2", void *stream, int mode)                     \
    FUNCTION(end_capture, "cuStreamEndCapture", void *stream, void **graph)                        \
    FUNCTION(instantiate, "cuGraphInstantiateWithFlags", void **made, void *graph, uint64_t flags) \
    FUNCTION(launch, "cuGraphLaunch", void *executable, void *stream)                              \
    FUNCTION(destroy_graph, "cuGraphDestroy", void *graph)                                         \
    FUNCTION(destroy_executable, "cuGraphExecDestroy", void *executable)

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared here.
#define DECLARE(name, symbol, ...) int (*name)(__VA_ARGS__);
typedef struct {
    FOR_EACH_FUNCTION(DECLARE)
} driver_functions;
static driver_functions driver;

static bool find_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
#define AND_FIND(name, symbol, ...) &&(driver.name = dlsym(library, symbol))
    return library FOR_EACH_FUNCTION(AND_FIND);
}

typedef struct {
    ak_array workspace;      /* Only a case that captures a graph has one. */
    ak_array array, on_host; /* The first is of the adopted device. */
} stream_case;

/* The steps below are false with failure_text(). */
static bool driver_succeeds(int error, const char *step) {
    return !error || failure_describe("%s failed with CUDA error %d", step, error);
}

static uint32_t input_at(uint32_t position, uint32_t round) {
    return position * 2654435761u + round;
}

/* Each round has other data, so that a status left by the last one gives a wrong sum. */
static bool run_round(const stream_case *c, const ak_plan *plan, void *graph, uint32_t round) {
    uint32_t *values = c->on_host.data, sum = 0;
    for (uint32_t i = 0; i < LENGTH; i++) values[i] = input_at(i, round);
    if (!test_case_succeeds(ak_copy(&c->array, &c->on_host))) return false;
    bool has_run =
        graph ? driver_succeeds(driver.launch(graph, ak_device_queue(c->array.device)), "replay")
              : test_case_succeeds(ak_plan_run(plan, &c->array, &c->array, NULL));
    if (!has_run || !test_case_succeeds(ak_copy(&c->on_host, &c->array))) return false;
    for (uint32_t i = 0; i < LENGTH; i++) {
        sum += input_at(i, round);
        if (values[i] != sum) return failure_describe("the result is wrong");
    }
    return true;
}

static bool capture(stream_case *c, const ak_plan *plan, void **executable) {
    void *stream = ak_device_queue(c->array.device), *graph = NULL;
    ak_array *workspace = &c->workspace;
    workspace->shape[0] = (int64_t)ak_plan_workspace(plan);
    if (!test_case_succeeds(
            ak_alloc(c->array.device, ak_plan_workspace(plan) + 1, &workspace->data)) ||
        !driver_succeeds(driver.begin_capture(stream, CAPTURE_MODE_GLOBAL), "starting a capture"))
        return false;
    ak_status status = ak_plan_run(plan, &c->array, &c->array, AK_WITH(.workspace = *workspace));
    int error = driver.end_capture(stream, &graph);
    bool ok = test_case_succeeds(status) && driver_succeeds(error, "the capture") &&
              driver_succeeds(driver.instantiate(executable, graph, 0), "instantiating");
    if (graph) driver.destroy_graph(graph);
    return ok;
}

static json_t *run_rounds(stream_case *c, const ak_plan *plan) {
    void *graph = NULL;
    bool ok = !c->workspace.type || capture(c, plan, &graph);
    for (uint32_t round = 0; ok && round < ROUNDS; round++) ok = run_round(c, plan, graph, round);
    if (graph) driver.destroy_executable(graph);
    ak_free(c->array.device, c->workspace.data);
    return serve_verdict(plan, ok ? TEST_CASE_RIGHT : TEST_CASE_FAILED);
}

static json_t *check_in_stream(void *stream, const char *algorithm, bool captures) {
    static uint32_t values[LENGTH];
    ak_device *device;
    ak_plan *plan = NULL;
    if (!test_case_succeeds(ak_device_adopt("cuda", stream, &device)))
        return serve_verdict(NULL, TEST_CASE_FAILED);
    stream_case c = {captures ? ak_vector(device, AK_U8, NULL, 0) : (ak_array){0},
                     ak_vector(device, AK_U32, NULL, LENGTH),
                     ak_vector(NULL, AK_U32, values, LENGTH)};
    ak_status status = ak_alloc(device, sizeof values, &c.array.data);
    if (!status)
        status = ak_plan_create(AK_SCAN, &c.array, &c.array, AK_ADD,
                                AK_WITH(.workspace = c.workspace, .algorithm = algorithm), &plan);
    json_t *reply = status ? serve_refusal(status) : run_rounds(&c, plan);
    ak_plan_destroy(plan);
    ak_free(device, c.array.data);
    ak_device_close(device);
    return reply;
}

json_t *check_cuda_stream(ak_device *device, const char *algorithm, bool captures) {
    void *context = NULL, *stream = NULL;
    bool ok = (find_driver() || failure_describe("the CUDA driver has no graphs")) &&
              driver_succeeds(driver.context_of(ak_device_queue(device), &context),
                              "finding the context") &&
              driver_succeeds(driver.push_context(context), "entering the context");
    if (!ok) return serve_verdict(NULL, TEST_CASE_FAILED);
    ok = driver_succeeds(driver.create_stream(&stream, STREAM_NON_BLOCKING), "making a stream");
    json_t *reply =
        ok ? check_in_stream(stream, algorithm, captures) : serve_verdict(NULL, TEST_CASE_FAILED);
    if (stream) driver.destroy_stream(stream);
    driver.pop_context(&context);
    return reply;
}
