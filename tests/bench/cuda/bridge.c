#include "bridge.h"

#include "measure.h"
#include "verify/oracle.h"
#include "workload.h"
#include "workload/record.h"

#include <stdlib.h>

struct bridge_case {
    json_t *note;
    owned_call parsed;
    test_case *data;
    measure_copier copier;
};

const char *bridge_open(const char *call, ak_device *device, bridge_case **result) {
    bridge_case *self = *result = calloc(1, sizeof *self);
    if (!self) return "out of memory";
    self->note = json_loads(call, 0, NULL);
    self->copier = (measure_copier){.device = device, .knows_way = true};
    return workload_parse(self->note, device, &self->parsed) ? NULL : failure_text();
}

void bridge_close(bridge_case *self) {
    measure_copier_release(&self->copier);
    test_case_destroy(self->data);
    json_decref(self->note);
    free(self);
}

const char *bridge_record(bridge_case *self, const char *path) {
    if (record_check(path)) return ak_error();
    record_close(
        record_open(path, json_deep_copy(self->note), workbench_identity(self->copier.device)));
    return NULL;
}

const char *bridge_fill(bridge_case *self, bool is_unaligned) {
    owned_call *call = &self->parsed;
    call->src.offset = is_unaligned ? (int64_t)ak_type_size(call->src.type) : 0;
    if (!(self->data = test_case_create(&call->call, 1))) return failure_text();
    test_case_solve(self->data);
    if (oracle_knows(&call->call)) return NULL;
    ak_plan *plan;
    call->options.axis_mask = AK_AXIS(0);
    call->options.algorithm = call->call.operation == AK_SCAN ? "slice_scan strategy=block" : NULL;
    if (ak_plan_create(call->call.operation, call->call.dst, &call->src, call->call.op,
                       &call->options, &plan))
        return ak_error();
    test_case_verdict verdict = test_case_verify(self->data, plan);
    ak_plan_destroy(plan);
    return verdict ? failure_text() : NULL;
}

test_case *bridge_data(const bridge_case *self) {
    return self->data;
}

ak_status bridge_copy(bridge_case *self, int way) {
    measure_copier *copier = &self->copier;
    if (!copier->to) {
        copier->bytes = test_case_bytes_moved(self->data);
        ak_status status = measure_copy(copier, &(double){0});
        if (status) return status;
    }
    return workbench_copy(copier->device, way, copier->to, copier->from, (size_t)copier->bytes / 2);
}
