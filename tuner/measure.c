/* Times calls. A short one is timed in a batch, after a call that warms the caches and wakes the
 * threads: alone, it would measure the clock and whatever ran before it. */
#include "measure.h"

#include <math.h>
#include <string.h>

static const double BATCH_SECONDS = 5e-4, LONG_CALL = 4e-3;
enum { LARGEST_BATCH = 10000, LARGEST_RESTORED_BATCH = 32 };

typedef struct {
    ak_device *device;
    test_case *subject;
    const ak_plan *plan;
    measure_copier *copier;
} timed_call;

static size_t source_size(const measure_copier *copier) {
    if (copier->only_reads) return (size_t)(copier->bytes > 4 ? copier->bytes : 4);
    return (size_t)(copier->bytes / 2 > 0 ? copier->bytes / 2 : 1);
}

static bool is_host_memory(ak_device *device) {
    return !device || !strcmp(ak_device_get(device, "backend"), "cc");
}

/* On a device with a driver, a read is the cheapest of reductions. */
static ak_status run_read(measure_copier *reader) {
    void *from = cold_buffers_take(&reader->from_ring, &reader->from);
    if (!reader->to) {
        workbench_read(reader->way, from, source_size(reader));
        return AK_OK;
    }
    ak_array words = ak_vector(reader->device, AK_U32, from, (int64_t)source_size(reader) / 4);
    ak_array total = ak_dense(reader->device, AK_U32, reader->to, 0, NULL);
    return ak_reduce(&total, &words, AK_XOR, NULL);
}

static ak_status run(const timed_call *call) {
    measure_copier *copier = call->copier;
    if (!copier) return test_case_run(call->subject, call->plan);
    if (copier->only_reads) return run_read(copier);
    return workbench_copy(
        call->device, copier->way, cold_buffers_take(&copier->to_ring, &copier->to),
        cold_buffers_take(&copier->from_ring, &copier->from), source_size(copier));
}

static ak_status time_runs(const timed_call *call, int count, double *seconds) {
    ak_status status = ak_sync(call->device);
    if (!status) status = workbench_timer_start(call->device);
    for (int k = 0; !status && k < count; k++) status = run(call);
    if (!status) status = workbench_timer_stop(call->device, seconds);
    if (!status) *seconds /= count;
    return status;
}

static ak_status time_batch(const timed_call *call, int count, double *seconds) {
    if (!call->subject || !test_case_is_spent_by_a_run(call->subject))
        return time_runs(call, count, seconds);
    count = count < LARGEST_RESTORED_BATCH ? count : LARGEST_RESTORED_BATCH;
    ak_status status = AK_OK;
    *seconds = 0;
    for (int k = 0; !status && k < count; k++) {
        double one = 0;
        status = test_case_reset(call->subject) ? time_runs(call, 1, &one) : AK_ERR_DEVICE;
        *seconds += one / count;
    }
    return status;
}

static ak_status sample(const timed_call *call, double *last, double *seconds) {
    ak_status status = time_batch(call, 1, seconds);
    if (!status && *last <= 0) *last = *seconds;
    if (!status && fmin(*last, *seconds) < LONG_CALL) {
        double count = ceil(BATCH_SECONDS / fmin(*last, *seconds));
        status = time_batch(call, (int)fmin(count, LARGEST_BATCH), seconds);
    }
    if (!status) *last = *seconds;
    return status;
}

ak_status measure_plan(test_case *subject, const ak_plan *plan, double *last, double *seconds) {
    timed_call call = {test_case_call(subject)->src->device, subject, plan, NULL};
    ak_status status = test_case_make_spares(subject);
    return status ? status : sample(&call, last, seconds);
}

/* Pages that were never written are all one page, and copy too fast. No byte is zero, since a
 * read on the host would stop there. */
static ak_status fill_source(const measure_copier *copier) {
    enum { PIECE = 1 << 22 };
    static unsigned char noise[PIECE];
    for (uint32_t k = 0; k < PIECE; k++) noise[k] = (unsigned char)(k * k * 2654435761U >> 24 | 1);
    ak_status status = AK_OK;
    int64_t size = (int64_t)source_size(copier);
    ak_array source = ak_vector(copier->device, AK_U8, copier->from, size);
    for (int64_t done = 0; !status && done < size; done += PIECE)
        status = test_case_transfer(&source, done, size - done < PIECE ? size - done : PIECE, noise,
                                    true);
    return status;
}

static ak_status make_buffers(measure_copier *copier) {
    ak_device *device = copier->device;
    int64_t size = (int64_t)source_size(copier);
    ak_status status = ak_alloc(device, (size_t)size, &copier->from);
    if (!status) status = fill_source(copier);
    if (!status)
        status = cold_buffers_fill(&copier->from_ring, device, copier->from, size, copier->bytes);
    if (status || (copier->only_reads && is_host_memory(device))) return status;
    status = ak_alloc(device, copier->only_reads ? sizeof(uint32_t) : (size_t)size, &copier->to);
    if (status || copier->only_reads) return status;
    return cold_buffers_fill(&copier->to_ring, device, copier->from, size, copier->bytes);
}

static ak_status prepare(measure_copier *copier, const timed_call *call) {
    enum { ROUNDS = 3 };
    ak_status status = make_buffers(copier);
    int ways = !copier->only_reads ? WORKBENCH_COPY_WAYS : copier->to ? 1 : 2;
    double fastest = INFINITY, seconds = 0;
    int best = copier->way;
    for (int k = 0; !status && !copier->knows_way && k < ROUNDS * ways; k++) {
        copier->way = k % ways;
        status = sample(call, &copier->last, &seconds);
        if (seconds < fastest) best = copier->way;
        fastest = fmin(fastest, seconds);
    }
    copier->way = best;
    copier->knows_way = !status;
    if (status) measure_copier_release(copier);
    return status;
}

ak_status measure_copy(measure_copier *copier, double *seconds) {
    timed_call call = {.device = copier->device, .copier = copier};
    ak_status status = copier->from ? AK_OK : prepare(copier, &call);
    return status ? status : sample(&call, &copier->last, seconds);
}

void measure_copier_release(measure_copier *copier) {
    cold_buffers_release(&copier->to_ring, copier->device);
    cold_buffers_release(&copier->from_ring, copier->device);
    ak_free(copier->device, copier->to);
    ak_free(copier->device, copier->from);
    copier->to = copier->from = NULL;
}
