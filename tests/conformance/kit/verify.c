/* Runs a call and judges it. */
#include "verify.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "customs.h"

call call_of(int32_t operation, const ak_array *dst, const ak_array *src, ak_op op,
             const ak_options *options) {
    call c = {operation, dst, src, op, options ? *options : *AK_WITH(.flags = 0)};
    bool whole = !c.options.axis_mask, callback_or_built_in = !c.options.map && !c.options.store;
    const custom *mine = custom_with_op(op);
    if (mine ? op == mine->text : op > AK_LAST) callback_or_built_in = false;
    /* The host's own algorithm runs no source text. */
    if (call_scans(&c) && !c.options.algorithm && (rig.backend != ON_HOST || callback_or_built_in))
        c.options.algorithm = whole ? rig.contender.whole : rig.contender.along_axes;
    return c;
}

static void print_array(const char *role, const ak_array *array) {
    if (!array || !array->type) return;
    (void)fprintf(stderr, "  %-9s %s %s at %p%+" PRId64 ",", role,
                  array->device ? "device" : "host", type_name(array->type), array->data,
                  array->offset);
    for (int axis = 0; axis < array->rank; axis++)
        (void)fprintf(stderr, " %" PRId64 " by %" PRId64 ",", array->shape[axis],
                      array->strides[axis]);
    (void)fprintf(stderr, " rank %d\n", array->rank);
}

static void print_text(const char *role, const char *text) {
    if (text) (void)fprintf(stderr, "  %-9s %s\n", role, text);
}

void call_print(const call *c) {
    static const char *const operations[] = {
        "",        "ak_scan",       "ak_reduce",        "ak_findall",
        "ak_loop", "ak_recurrence", "ak_reduce_by_key", "ak_sort"};
    static const char *const built_in[] = {"add", "mul", "min",       "max", "and",
                                           "or",  "xor", "logaddexp", "last"};
    const ak_options *o = &c->options;
    const custom *mine = custom_with_op(c->op);
    (void)fprintf(stderr, "%s, flags %#x, axis_mask %#x, acctype %s\n", operations[c->operation],
                  o->flags, o->axis_mask, type_name(o->acctype));
    if (mine) print_text(c->op == mine->text ? "op text" : "callback", mine->name);
    if (c->op >= AK_ADD && c->op <= AK_LAST) print_text("op", built_in[c->op - AK_ADD]);
    print_text("algorithm", o->algorithm);
    print_text("map", o->map);
    print_text("store", o->store);
    print_array("dst", c->dst);
    print_array("src", c->src);
    for (size_t k = 0; k < o->extra_count; k++) print_array("extra", &o->extra[k]);
    print_array("scale", &o->scale);
    print_array("init", &o->init);
    print_array("neutral", &o->neutral);
    print_array("heads", &o->heads);
    print_array("keys", &o->keys);
    print_array("offsets", &o->offsets);
    print_array("groups", &o->groups);
    print_array("carry_in", &o->carry_in);
    print_array("carry_out", &o->carry_out);
    print_array("indices", &o->indices);
    print_array("keys_out", &o->keys_out);
    for (size_t k = 0; k < o->column_count; k++) {
        print_array("column", &o->columns[k]);
        print_array("its out", &o->columns_out[k]);
    }
    print_array("workspace", &o->workspace);
}

ak_status call_run(const call *c) {
    if (rig.verbose) call_print(c);
    if (c->operation == AK_SCAN) return ak_scan(c->dst, c->src, c->op, &c->options);
    if (c->operation == AK_REDUCE) return ak_reduce(c->dst, c->src, c->op, &c->options);
    if (c->operation == AK_LOOP) return ak_loop(c->dst, c->src, c->op, &c->options);
    if (c->operation == AK_SORT) return ak_sort(c->dst, c->src, c->op, &c->options);
    ak_options options = c->options;
    if (c->operation == AK_RECURRENCE) {
        options.extra_count = 0;
        return ak_recurrence(c->dst, options.extra, c->src, &options);
    }
    options.carry_out = (ak_array){0};
    if (c->operation == AK_REDUCE_BY_KEY)
        return ak_reduce_by_key(c->dst, &c->options.carry_out, c->src, c->op, &options);
    return ak_findall(c->dst, &c->options.carry_out, c->src, &options);
}

ak_status call_plan(const call *c, ak_plan **plan) {
    if (rig.verbose) call_print(c);
    return ak_plan_create(c->operation, c->dst, c->src, c->op, &c->options, plan);
}

static void reject_if(const char *problem, const char *subject, const call *c) {
    if (!problem) return;
    call_print(c);
    rig_fail("%s: %s", subject, problem);
}

/* Only logaddexp rounds on the tests' data, and its errors add up along a slice. */
static double tolerance_for(const call *c, const ak_array *output) {
    if (c->op != AK_LOGADDEXP || type_kind_of(output->type) != KIND_FLOAT) return 0;
    if (ak_type_size(output->type) == 2) return 0x1p-7;
    return output->type == AK_F64 && oracle_running_type(c) == AK_F64 ? 1e-11 : 2e-4;
}

void verify_outcome(const call *c, ak_status status) {
    const ak_array *carry = &c->options.carry_out;
    reject_if(status || ak_sync(rig.device) ? ak_error() : NULL, "the call failed", c);
    oracle_run(c);
    if (c->dst) reject_if(array_difference(c->dst, tolerance_for(c, c->dst)), "dst", c);
    if (carry->type) reject_if(array_difference(carry, tolerance_for(c, carry)), "carry_out", c);
    if (c->options.indices.type) reject_if(array_difference(&c->options.indices, 0), "indices", c);
    if (c->options.keys_out.type)
        reject_if(array_difference(&c->options.keys_out, 0), "keys_out", c);
    for (size_t k = 0; k < c->options.column_count; k++)
        reject_if(array_difference(&c->options.columns_out[k], 0), "columns_out", c);
    const ak_array *workspace = &c->options.workspace;
    if (workspace->type) array_accept(workspace);
    reject_if(arrays_stray_write(), "a stray write", c);
}

const ak_array *verify(const call *c) {
    verify_outcome(c, call_run(c));
    return c->dst;
}

const ak_array *verify_scan(const ak_array *dst, const ak_array *src, ak_op op,
                            const ak_options *options) {
    call c = call_of(AK_SCAN, dst, src, op, options);
    return verify(&c);
}

const ak_array *scanned(ak_type type, const ak_array *src, ak_op op, const ak_options *options) {
    return verify_scan(array_new(type, shape_of(src)), src, op, options);
}

const ak_array *reduced(ak_type type, const ak_array *src, ak_op op, const ak_options *options) {
    shape slices = shape_of_slices(shape_of(src), options ? options->axis_mask : 0);
    call c = call_of(AK_REDUCE, array_new(type, slices), src, op, options);
    return verify(&c);
}

ak_array workspace_for(const ak_plan *plan, int shift) {
    size_t size = ak_plan_workspace(plan);
    ak_array *workspace = array_laid_out(AK_U8, SHAPE((int64_t)size), (layout){.shift = shift});
    if (size) memset(array_at(workspace, 0), 0xff, size);
    array_upload(workspace);
    return *workspace;
}

void verify_values(const ak_array *array, const long double *values, size_t count, const char *file,
                   int line) {
    _assert_int_equal((size_t)shape_size(shape_of(array)), count, file, line);
    for (size_t k = 0; k < count; k++) {
        element got = array_get(array, (int64_t)k), expected = element_of(array->type, values[k]);
        if (!elements_agree(got, expected, 0))
            rig_fail("%s:%d: element %zu is %s, not %s", file, line, k, element_show(got).text,
                     element_show(expected).text);
    }
}

void verify_refusal(ak_status status, ak_status expected, const char *words, const char *file,
                    int line) {
    if (status != expected || !strstr(ak_error(), words))
        rig_fail("%s:%d: expected status %d and \"%s\", but got %d: %s", file, line, expected,
                 words, status, status ? ak_error() : "no error");
    if (rig.verbose) (void)fprintf(stderr, "refused: %s\n", ak_error());
    const char *stray = arrays_stray_write();
    if (stray) rig_fail("%s:%d: the call was refused, yet %s", file, line, stray);
}
