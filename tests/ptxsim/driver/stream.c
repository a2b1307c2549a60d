/* The driver API for streams and graphs. Work is done when it is submitted, unless its stream is
 * being captured; as on hardware, its faults are reported by the calls that follow. */
#include "finding.h"
#include "objects.h"
#include "ptxsim.h"

#include <stdlib.h>
#include <string.h>

/* A graph and its executable form are the same thing here. */
struct CUgraph_st {
    object base;
    work *items;
    CUdeviceptr *memory; /* Its own, which holds anything at the start of a run. */
    size_t count, memory_count;
};

struct CUstream_st {
    object base;
    unsigned long long id;
    CUgraph capture;
    int spoilings_before; /* As counted when the capture began. */
};

static int captures, spoilings;
static _Atomic long launches;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

long ptxsim_launches(void) {
    return launches;
}

static bool is_default(CUstream stream) {
    return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

static CUresult check_stream(CUstream stream) {
    if (is_default(stream))
        return stream_spoil_captures() ? CUDA_ERROR_STREAM_CAPTURE_IMPLICIT : CUDA_SUCCESS;
    return object_is(stream, OBJECT_STREAM) && stream->base.context == context_current()
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_HANDLE;
}

bool stream_spoil_captures(void) {
    spoilings += captures > 0;
    return captures > 0;
}

bool stream_spoil_unless_relaxed(void) {
    return thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED && stream_spoil_captures();
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    CUstreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return driver_leave(driver_enter(NEEDS_DRIVER));
}

moment stream_now(CUstream stream) {
    return (moment){is_default(stream) ? 0 : stream->id, launches};
}

bool stream_give_to_graph(CUstream stream, CUdeviceptr memory) {
    if (is_default(stream) || !stream->capture) return false;
    APPEND(stream->capture->memory, stream->capture->memory_count) = memory;
    return true;
}

CUresult stream_require_idle(CUstream stream) {
    CUresult result = check_stream(stream);
    if (result || is_default(stream) || !stream->capture) return result;
    stream_spoil_captures();
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

static void report_stale_graph(void *unused) {
    (void)unused;
    finding_raise(CUDA_ERROR_ILLEGAL_ADDRESS, "a graph uses memory or a module that is gone");
}

static void perform(const work *item) {
    if (item->kind == WORK_LAUNCH && object_is(item->module, OBJECT_MODULE)) {
        launch job = item->launch;
        launches++;
        count_launch(&job);
        launch_run(&job);
        return;
    }
    uint8_t *to = heap_bytes(item->to, item->bytes), *from = heap_bytes(item->from, item->bytes);
    if (!to || !from)
        finding_catch(report_stale_graph, NULL);
    else if (item->kind == WORK_COPY)
        memmove(to, from, item->bytes);
    else
        memset(to, item->value, item->bytes);
}

CUresult stream_submit(CUstream stream, work item) {
    CUresult result = check_stream(stream);
    if (!result && !is_default(stream) && stream->capture) {
        APPEND(stream->capture->items, stream->capture->count) = item;
        return CUDA_SUCCESS;
    }
    if (!result) perform(&item);
    if (!result && item.kind == WORK_LAUNCH) pending_add(item.module, stream_now(stream));
    free(item.launch.arguments);
    return result;
}

CUresult cuStreamCreate(CUstream *created, unsigned flags) {
    (void)flags;
    CUresult result = driver_enter(NEEDS_HEALTH);
    if (result) return driver_leave(result);
    *created = object_create(OBJECT_STREAM, sizeof **created);
    static unsigned long long streams;
    if (*created) (*created)->id = ++streams;
    return driver_leave(*created ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY);
}

CUresult cuStreamDestroy(CUstream stream) {
    CUresult result = driver_enter(NEEDS_DRIVER);
    if (!result && !object_is(stream, OBJECT_STREAM)) result = CUDA_ERROR_INVALID_HANDLE;
    if (!result) object_destroy(stream);
    return driver_leave(result);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
    CUresult result = driver_enter(is_default(stream) ? NEEDS_CONTEXT : NEEDS_DRIVER);
    if (!result && !is_default(stream) && !object_is(stream, OBJECT_STREAM))
        result = CUDA_ERROR_INVALID_HANDLE;
    if (!result) *context = is_default(stream) ? context_current() : stream->base.context;
    return driver_leave(result);
}

CUresult cuStreamGetId(CUstream stream, unsigned long long *id) {
    CUresult result = driver_enter(NEEDS_CONTEXT);
    if (!result) result = check_stream(stream);
    if (!result) *id = stream_now(stream).stream;
    return driver_leave(result);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    CUresult result = driver_enter(NEEDS_CONTEXT);
    if (!result && !is_default(stream)) result = check_stream(stream);
    bool is_active = !result && !is_default(stream) && stream->capture;
    *status = is_active ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return driver_leave(result);
}

/* After a fault nothing runs any more. */
CUresult cuStreamSynchronize(CUstream stream) {
    CUresult result = driver_enter(NEEDS_NO_CAPTURE);
    if (finding_pending()) pending_finish_all();
    if (!result) result = stream_require_idle(stream);
    if (!result) pending_finish(stream_now(stream));
    return driver_leave(result);
}

/* ---- Graphs ------------------------------------------------------------- */

static void destroy_graph(CUgraph graph) {
    for (size_t i = 0; i < graph->count; i++) free(graph->items[i].launch.arguments);
    for (size_t i = 0; i < graph->memory_count; i++) memory_hold(graph->memory[i], -1);
    free(graph->items);
    free(graph->memory);
    object_destroy(graph);
}

/* Every mode is taken as the strictest. */
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    (void)mode;
    CUresult result = driver_enter(NEEDS_HEALTH);
    if (!result && is_default(stream)) result = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (!result) result = stream_require_idle(stream);
    if (result) return driver_leave(result);
    stream->capture = object_create(OBJECT_GRAPH, sizeof *stream->capture);
    if (!stream->capture) return driver_leave(CUDA_ERROR_OUT_OF_MEMORY);
    stream->spoilings_before = spoilings;
    captures++;
    return driver_leave(CUDA_SUCCESS);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    CUresult result = driver_enter(NEEDS_DRIVER);
    if (!result && (!object_is(stream, OBJECT_STREAM) || !stream->capture))
        result = CUDA_ERROR_ILLEGAL_STATE;
    if (result) return driver_leave(result);
    *graph = stream->capture;
    stream->capture = NULL;
    captures--;
    if (spoilings == stream->spoilings_before) return driver_leave(CUDA_SUCCESS);
    destroy_graph(*graph);
    *graph = NULL;
    return driver_leave(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

static CUresult enter_with_graph(needs level, const void *graph) {
    CUresult result = driver_enter(level);
    return result || object_is(graph, OBJECT_GRAPH) ? result : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphInstantiate(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
    (void)flags;
    CUresult result = enter_with_graph(NEEDS_HEALTH, graph);
    if (result) return driver_leave(result);
    CUgraph copy = object_create(OBJECT_GRAPH, sizeof *copy);
    for (size_t i = 0; copy && i < graph->count; i++) {
        work item = graph->items[i];
        if (item.kind == WORK_LAUNCH) {
            size_t size = item.launch.kernel->argument_bytes;
            item.launch.arguments = memcpy(zeroed(size, 1), item.launch.arguments, size);
        }
        APPEND(copy->items, copy->count) = item;
    }
    for (size_t i = 0; copy && i < graph->memory_count; i++)
        memory_hold(APPEND(copy->memory, copy->memory_count) = graph->memory[i], 1);
    *executable = (CUgraphExec)copy;
    return driver_leave(copy ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY);
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    CUgraph graph = (CUgraph)executable;
    CUresult result = enter_with_graph(NEEDS_HEALTH, graph);
    if (!result) result = stream_require_idle(stream);
    for (size_t i = 0; !result && i < graph->memory_count; i++) {
        const allocation *memory = heap_find(graph->memory[i]);
        memset(memory->bytes, RUBBISH, memory->size);
    }
    for (size_t i = 0; !result && i < graph->count && !finding_pending(); i++)
        perform(&graph->items[i]);
    return driver_leave(result);
}

CUresult cuGraphDestroy(CUgraph graph) {
    CUresult result = enter_with_graph(NEEDS_DRIVER, graph);
    if (!result) destroy_graph(graph);
    return driver_leave(result);
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
    return cuGraphDestroy((CUgraph)executable);
}
