/* Finds the kernels for a problem and turns its settings into element counts. */
#include "plan.h"

#include "failure.h"

#include <stdlib.h>
#include <string.h>

/* A costly operation takes about as long as scanning so many bytes with a cheap one. */
enum { COSTLY_BYTES = 64 };

static bool is(const char *name, const char *other) {
    return !strcmp(name, other);
}

static const host_type *find_type(const host_isa *isa, const char *name) {
    const host_type *type = isa->types;
    while (type->name && !is(type->name, name)) type++;
    return type;
}

static const char *staged_type(const host_plan *plan, const host_problem *problem, grid_role role) {
    if (plan->operation == HOST_FINDALL) return role == ROLE_SRC ? "bool" : "i64";
    if (role == ROLE_HEADS) return "bool";
    if (role == ROLE_KEYS && !is(problem->types[role], "index")) return problem->types[role];
    if (role == ROLE_KEYS || role == ROLE_OFFSETS) return "i64";
    return problem->acc;
}

static backend_status settle_format(host_plan *plan, const host_problem *problem, grid_role role) {
    host_format *format = &plan->formats[role];
    const char *stored = problem->types[role], *staged = staged_type(plan, problem, role);
    *format = (host_format){.given = true,
                            .is_index = is(stored, "index"),
                            .per_element = problem->per_element >> role & 1,
                            .per_slice = problem->per_slice >> role & 1};
    if (is(stored, "custom") && is(staged, "custom")) {
        format->size = format->staged_size = problem->acc_size;
        return BACKEND_OK;
    }
    if (format->is_index) stored = "i64";
    format->size = find_type(plan->isa, stored)->size;
    format->staged_size = find_type(plan->isa, staged)->size;
    format->reverse = find_type(plan->isa, stored)->reverse;
    if (role == ROLE_KEYS) plan->mark = find_type(plan->isa, staged)->mark;

    bool is_output = role == ROLE_DST || role == ROLE_CARRY_OUT;
    const char *from = is_output ? staged : stored, *to = is_output ? stored : staged;
    /* Only what comes from outside needs cleaning, as a bool does. */
    if (is_output && is(from, to) && problem->op) return BACKEND_OK;
    for (const host_conversion *row = plan->isa->conversions; row->from; row++)
        if (is(row->from, from) && is(row->to, to)) {
            format->convert = row->convert;
            return BACKEND_OK;
        }
    return backend_fail(BACKEND_UNSUPPORTED, "the host cannot convert %s to %s", from, to);
}

static backend_status settle_operator(host_plan *plan, const host_problem *problem) {
    plan->size = problem->acc_size;
    plan->scale = find_type(plan->isa, problem->acc)->scale;
    if (!problem->op) {
        plan->callback = (host_callback){problem->combine, problem->context, problem->acc_size};
        plan->serial = host_callback_kernel;
        plan->exact = problem->exact;
        plan->costly = true;
        return BACKEND_OK;
    }
    plan->costly = is(problem->op, "logaddexp");
    for (const host_vector_kernels *row = plan->isa->kernels; row->type; row++)
        if (is(row->type, problem->acc) && is(row->op, problem->op)) plan->vector = row;
    const host_serial_kernels *row = host_serial_table;
    while (row->type && !(is(row->type, problem->acc) && is(row->op, problem->op))) row++;
    if (!row->type)
        return backend_fail(BACKEND_UNSUPPORTED, "the host has no %s for %s", problem->op,
                            problem->acc);
    plan->serial = row->serial;
    plan->neutral = row->neutral;
    plan->identity = row->identity;
    plan->reorders = row->exact;
    /* Even a float min is not exact here: grouping shows in the bits of a NaN. */
    plan->exact = !problem->is_float;
    if (row->sum_bytes)
        plan->settle =
            row->sum_bytes == sizeof(float) ? plan->isa->settle_f32 : plan->isa->settle_f64;
    return BACKEND_OK;
}

/* Reads a setting in bytes as a count of elements, at least one. */
static backend_status read_setting(const char *algorithm, const char *key, size_t element_bytes,
                                   int64_t *length) {
    const char *found = strstr(algorithm, key);
    if (!found) return backend_fail(BACKEND_ARGUMENT, "\"%s\" lacks%s", algorithm, key);
    *length = strtoll(found + strlen(key), NULL, 10) / (int64_t)element_bytes;
    if (*length < 1) *length = 1;
    return BACKEND_OK;
}

static backend_status settle_lengths(host_plan *plan, const char *algorithm) {
    const host_format *src = &plan->formats[ROLE_SRC], *dst = &plan->formats[ROLE_DST];
    size_t widest = plan->size;
    for (grid_role role = ROLE_DST; role <= ROLE_KEYS; role++) {
        const host_format *format = &plan->formats[role];
        if (format->size > widest) widest = format->size;
        if (format->staged_size > widest) widest = format->staged_size;
    }
    plan->block_length = (int64_t)(HOST_BLOCK_BYTES / widest);

    size_t weight = src->size > src->staged_size ? src->size : src->staged_size;
    if (plan->costly && weight < COSTLY_BYTES) weight = COSTLY_BYTES;
    backend_status status = read_setting(algorithm, " tile_bytes=", weight, &plan->tile_length);
    if (!status) status = read_setting(algorithm, " thread_bytes=", weight, &plan->thread_length);
    if (!status)
        status = read_setting(algorithm, " stream_bytes=", dst->size ? dst->size : 1,
                              &plan->stream_length);
    return status;
}

static bool is_plain(const host_plan *plan) {
    for (grid_role role = ROLE_DST; role < ROLE_EXTRA; role++) {
        const host_format *format = &plan->formats[role];
        bool allowed = role == ROLE_DST || role == ROLE_SRC || role == ROLE_INIT;
        if (format->given && (!allowed || format->convert || format->is_index)) return false;
    }
    return plan->operation == HOST_SCAN && plan->vector && !plan->reverse;
}

backend_status host_plan_create(host_operation operation, const host_problem *problem,
                                void **result) {
    host_plan plan = {
        .operation = operation,
        .size = sizeof(int64_t), /* A findall's running value is its count. */
        .exact = true,
        .exclusive = problem->exclusive,
        .reverse = problem->reverse,
        .segmented =
            problem->types[ROLE_HEADS] || problem->types[ROLE_KEYS] || problem->types[ROLE_OFFSETS],
    };
    backend_status status = host_isa_choose(&plan.isa);
    if (!status && operation != HOST_FINDALL) status = settle_operator(&plan, problem);
    for (grid_role role = ROLE_DST; !status && role < ROLE_EXTRA; role++)
        if (problem->types[role]) status = settle_format(&plan, problem, role);
    if (!status) status = settle_lengths(&plan, problem->algorithm);
    if (status) return status;
    plan.plain = is_plain(&plan);

    *result = malloc(sizeof plan);
    if (!*result) return backend_fail(BACKEND_MEMORY, "out of memory for a host plan");
    memcpy(*result, &plan, sizeof plan);
    return BACKEND_OK;
}
