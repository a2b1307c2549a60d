/* Finds the kernels for a problem and turns its settings into element counts. */
#include "strategy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROLES_STAGED                                                                               \
    (ROLE_BIT(ROLE_DST) | ROLE_BIT(ROLE_SRC) | ROLE_BIT(ROLE_HEADS) | ROLE_BIT(ROLE_KEYS) |        \
     ROLE_BIT(ROLE_INDICES) | ROLE_BIT(ROLE_EXTRA))

/* A costly operation takes about as long as scanning so many bytes with a cheap one. */
enum { COSTLY_BYTES = 64 };

static bool is(const char *name, const char *other) {
    return !strcmp(name, other);
}

static const void *find_row(const void *table, size_t row_size, const char *first,
                            const char *second) {
    for (const char *const *key = table; *key; key += row_size / sizeof *key)
        if (is(key[0], first) && is(key[1], second)) return key;
    return NULL;
}

/* The row with this host_key, or NULL. */
#define FIND(table, first, second) find_row(table, sizeof *(table), first, second)

static const host_type *find_type(const host_isa *isa, const char *name) {
    const host_type *type = isa->moves->types;
    while (type->name && !is(type->name, name)) type++;
    return type;
}

static const char *staged_type(const host_plan *plan, const host_problem *problem, grid_role role) {
    const char *stored = problem->types[role];
    if (role == ROLE_HEADS || (role == ROLE_SRC && plan->sink == &sink_matches)) return "bool";
    if (role == ROLE_KEYS && strstr(stored, "f16")) return "f32";
    if (role == ROLE_KEYS && !is(stored, "index")) return stored;
    if (role == ROLE_KEYS || role == ROLE_OFFSETS || role == ROLE_INDICES || role == ROLE_GROUPS ||
        (role == ROLE_CARRY_OUT && plan->sink->counts))
        return "i64";
    return problem->acc;
}

static backend_status choose_format(host_plan *plan, const host_problem *problem, grid_role role) {
    host_format *format = &plan->formats[role];
    const char *stored = problem->types[role], *staged = staged_type(plan, problem, role);
    *format = (host_format){.given = true,
                            .is_index = is(stored, "index"),
                            .per_element = problem->per_element >> role & 1,
                            .per_slice = problem->per_slice >> role & 1};
    plan->given |= ROLE_BIT(role);
    format->size = format->staged_size = problem->sizes[role];
    if (is(stored, "custom") || role == ROLE_KEYS_OUT || role >= ROLE_COLUMNS) return BACKEND_OK;
    if (format->is_index) stored = "i64";
    format->staged_size = find_type(plan->isa, staged)->size;
    format->type = find_type(plan->isa, stored);
    if (role == ROLE_KEYS) plan->mark = find_type(plan->isa, staged)->mark;

    bool is_output = problem->outputs & ROLE_BIT(role);
    const char *from = is_output ? staged : stored, *to = is_output ? stored : staged;
    /* Only what comes from outside needs cleaning, as a bool does. */
    if (is_output && is(from, to) && !problem->combine) return BACKEND_OK;
    const host_conversion *row = FIND(plan->isa->moves->conversions, from, to);
    if (!row) return failure_set(BACKEND_UNSUPPORTED, "the host cannot convert %s to %s", from, to);
    format->convert = row->convert;
    return BACKEND_OK;
}

/* Its name among the kernels, as templates/host/type_op_pairs.lua has it. */
static void name_operator(host_plan *plan, const host_problem *problem, char name[32]) {
    const char *op = problem->op ? problem->op : "recurrence";
    snprintf(name, 32, "nan%s", op);
    bool skips_itself = problem->skips_nan && FIND(host_serial_table, problem->acc, name);
    if (problem->skips_nan && !skips_itself) plan->skip = find_type(plan->isa, problem->acc)->skip;
    plan->pairing = problem->types[ROLE_INDICES] ? PAIRED_POSITION
                    : problem->op                ? PAIRED_NOT
                                                 : PAIRED_FACTOR;
    plan->beside_size = plan->pairing == PAIRED_POSITION ? sizeof(int64_t)
                        : plan->pairing                  ? plan->size
                                                         : 0;
    snprintf(name, 32, "%s%s%s", plan->pairing == PAIRED_POSITION ? "arg" : "",
             skips_itself ? "nan" : "", op);
}

static backend_status choose_kernels(host_plan *plan, const host_problem *problem) {
    plan->size = problem->acc_size;
    plan->scale = find_type(plan->isa, problem->acc)->scale;
    if (problem->combine) {
        plan->callback = (host_callback){problem->combine, problem->context, problem->acc_size};
        plan->serial = host_callback_kernel;
        plan->exact = problem->exact;
        plan->costly = true;
        return BACKEND_OK;
    }
    char op[32];
    name_operator(plan, problem, op);
    plan->costly = is(op, "logaddexp");
    bool is_any = is(op, "or") || is(op, "max") || is(op, "add");
    bool is_all = is(op, "and") || is(op, "min") || is(op, "mul");
    if (is(problem->acc, "bool") && (is_any || is_all)) plan->decisive = is_any;
    for (const host_isa *isa = plan->isa; isa; isa = isa->narrower) {
        if (!plan->vector) plan->vector = FIND(isa->kernels, problem->acc, op);
        if (!plan->loops) plan->loops = FIND(isa->loops, problem->acc, op);
    }
    const host_serial_kernels *row = FIND(host_serial_table, problem->acc, op);
    if (!row)
        return failure_set(BACKEND_UNSUPPORTED, "the host has no %s for %s", op, problem->acc);
    const host_serial_kernels *product = FIND(host_serial_table, problem->acc, "mul");
    plan->one = product->neutral;
    plan->has_identity = plan->vector ? plan->vector->pass != NULL : plan->pairing != PAIRED_NOT;
    if (plan->vector) plan->group_length = plan->vector->group_length;
    plan->serial = row->serial;
    plan->grouped = row->grouped;
    plan->neutral = row->neutral;
    plan->identity = row->identity;
    plan->reorders = row->exact;
    /* Even a float min is not exact here: grouping shows in the bits of a NaN. */
    plan->exact = !problem->is_float;
    plan->real_size = row->real_bytes;
    plan->is_product = problem->is_float && is(op, "mul");
    plan->multiplies = plan->is_product || is(op, "recurrence");
    if (problem->is_float && is(op, "add"))
        plan->rebase =
            row->real_bytes == sizeof(float) ? plan->isa->rebase_f32 : plan->isa->rebase_f64;
    return BACKEND_OK;
}

/* The kernels can do one thing to an element on its way; more takes a buffer. */
static host_access access_of(const host_plan *plan, grid_role role) {
    const host_format *format = &plan->formats[role];
    bool scales = role == ROLE_SRC && plan->formats[ROLE_SCALE].given;
    bool skips = role == ROLE_SRC && plan->skip;
    int tasks = scales + skips + (format->convert != NULL);
    if (!tasks) return HOST_AS_IS;
    if (tasks > 1 || !plan->vector) return HOST_STAGED;

    host_access access = scales ? HOST_SCALED : skips ? HOST_NAN_AS_ZERO : format->type->access;
    if (role == ROLE_DST && access > (plan->is_product ? HOST_F32 : HOST_BF16)) return HOST_STAGED;
    return plan->vector->accesses >> access & 1 ? access : HOST_STAGED;
}

/* Reads a setting in bytes as a count of elements, at least one. */
static int64_t read_length(const host_problem *problem, const char *key, size_t element_bytes) {
    return host_max(host_setting(problem, key) / (int64_t)element_bytes, 1);
}

static void choose_lengths(host_plan *plan, const host_problem *problem) {
    const host_format *src = &plan->formats[ROLE_SRC], *dst = &plan->formats[ROLE_DST];
    size_t widest =
        plan->sink->picks && plan->size < sizeof(int64_t) ? sizeof(int64_t) : plan->size;
    FOR_EACH_ROLE(role, plan->given & ROLES_STAGED) {
        const host_format *format = &plan->formats[role];
        if (format->size > widest) widest = format->size;
        if (format->staged_size > widest) widest = format->staged_size;
    }
    plan->block_length = (int64_t)(HOST_BLOCK_BYTES / widest);

    size_t weight = src->size > src->staged_size ? src->size : src->staged_size;
    weight += plan->formats[ROLE_EXTRA].size;
    /* What must fit the cache is the source as it is stored, so a narrow one has longer tiles. */
    size_t tile_weight = src->size < src->staged_size ? weight - src->staged_size / 2 : weight;
    if (plan->costly && weight < COSTLY_BYTES) weight = tile_weight = COSTLY_BYTES;
    plan->tile_length = read_length(problem, " tile_bytes=", tile_weight);
    if (plan->rebase || plan->multiplies) {
        int64_t groups = host_divide_up(plan->tile_length, plan->group_length);
        if (plan->rebase) groups = host_min(groups, HOST_TILE_STEPS);
        plan->tile_length = groups * plan->group_length;
    }
    plan->thread_length = read_length(problem, " thread_bytes=", weight);
    plan->stream_length = read_length(problem, " stream_bytes=", dst->size ? dst->size : 1);
}

static backend_status choose_strategy(host_plan *plan, const char *algorithm) {
    static const host_strategy *const table[] = {
        &strategy_along, &strategy_across,     &strategy_columns, &strategy_packed,
        &strategy_lanes, &strategy_transposed, &strategy_groups};
    for (size_t row = 0; row < sizeof table / sizeof table[0]; row++) {
        char setting[32];
        snprintf(setting, sizeof setting, " strategy=%s ", table[row]->name);
        if (strstr(algorithm, setting)) plan->strategy = table[row];
    }
    bool needs_loops = plan->strategy == &strategy_lanes || plan->strategy == &strategy_columns;
    if (plan->strategy && (plan->loops || !needs_loops)) return BACKEND_OK;
    return failure_set(BACKEND_UNSUPPORTED, "the host has no strategy for \"%s\"", algorithm);
}

static bool is_plain(const host_plan *plan) {
    FOR_EACH_ROLE(role, plan->given) {
        const host_format *format = &plan->formats[role];
        bool allowed = role == ROLE_DST || role == ROLE_SRC || role == ROLE_INIT;
        if (!allowed || format->convert || format->is_index) return false;
    }
    return plan->sink->stores_each && plan->vector && plan->has_identity && !plan->pairing &&
           !plan->reverse && !plan->skip;
}

/* Multiplied with each other, f32 factors near 1 round with a bias, and soon leave the range. */
static host_problem widened(const host_problem *given) {
    host_problem problem = *given;
    if (problem.op && is(problem.op, "mul") && is(problem.acc, "f32")) {
        problem.acc = "f64";
        problem.acc_size = sizeof(double);
    }
    return problem;
}

backend_status host_plan_create(const host_sink *sink, const host_problem *given, void **result) {
    const host_problem wide = widened(given), *problem = &wide;
    host_plan plan = {
        .sink = sink,
        .decisive = -1,
        .group_length = 1,
        .span = {.width = 1, .exclusive = problem->exclusive, .step = problem->reverse ? -1 : 1},
        .exact = true,
        .exclusive = problem->exclusive,
        .reverse = problem->reverse,
    };
    backend_status status = host_isa_choose(&plan.isa);
    if (!status && sink != &sink_matches) status = choose_kernels(&plan, problem);
    for (grid_role role = ROLE_DST; !status && role < ROLE_COUNT; role++)
        if (problem->types[role]) status = choose_format(&plan, problem, role);
    if (!status) status = choose_strategy(&plan, problem->algorithm);
    if (status) return status;
    choose_lengths(&plan, problem);
    FOR_EACH_ROLE(role, plan.given & ROLES_STAGED) {
        plan.formats[role].access = access_of(&plan, role);
    }
    plan.segmented = plan.given & ROLES_SEGMENTS;
    plan.plain = is_plain(&plan);

    *result = malloc(sizeof plan);
    if (!*result) return failure_set(BACKEND_MEMORY, "out of memory for a host plan");
    memcpy(*result, &plan, sizeof plan);
    return BACKEND_OK;
}
