/* Reads ak_options: which arrays a call has, and whether its operation has a use for each option.
 */
#include "call.h"
#include "error.h"

#include <string.h>

/* The struct as first released. Later fields are zero for callers that give a smaller size. */
enum { FIRST_SIZE = offsetof(ak_options, workspace) + sizeof(ak_array), MAX_SIZE = 1 << 16 };

static const struct {
    int role;
    size_t offset;
} array_fields[] = {
    {ROLE_HEADS, offsetof(ak_options, heads)},
    {ROLE_KEYS, offsetof(ak_options, keys)},
    {ROLE_OFFSETS, offsetof(ak_options, offsets)},
    {ROLE_CARRY_IN, offsetof(ak_options, carry_in)},
    {ROLE_CARRY_OUT, offsetof(ak_options, carry_out)},
    {ROLE_INIT, offsetof(ak_options, init)},
    {ROLE_NEUTRAL, offsetof(ak_options, neutral)},
    {ROLE_SCALE, offsetof(ak_options, scale)},
    {ROLE_WORKSPACE, offsetof(ak_options, workspace)},
};

#define ROLES_VALUES (ROLE_BIT(ROLE_INIT) | ROLE_BIT(ROLE_NEUTRAL) | ROLE_BIT(ROLE_SCALE))
#define ALL_FLAGS (AK_EXCLUSIVE | AK_REVERSE | AK_MAY_VARY)

/* What each operation has no use for. */
static const struct {
    role_set roles;
    uint32_t flags;
    bool axes, acctype, map_and_store;
} useless[] = {
    [AK_SCAN] = {0},
    [AK_REDUCE] = {.roles = ROLES_SEGMENTS, .flags = AK_EXCLUSIVE},
    [AK_FINDALL] = {.roles = ROLES_SEGMENTS | ROLES_VALUES | ROLE_BIT(ROLE_CARRY_IN),
                    .flags = ALL_FLAGS,
                    .axes = true,
                    .acctype = true},
    [AK_LOOP] = {.roles = ROLES_SEGMENTS | ROLE_BIT(ROLE_NEUTRAL) | ROLE_BIT(ROLE_SCALE),
                 .flags = AK_EXCLUSIVE | AK_MAY_VARY,
                 .acctype = true,
                 .map_and_store = true},
};

ak_status options_widen(const ak_options *given, ak_options *wide) {
    uint32_t size = given ? given->size : 0;
    if (given && (size < FIRST_SIZE || size > MAX_SIZE))
        return error_set(AK_ERR_ARGUMENT, "options.size=%u; set it to sizeof(ak_options), %zu",
                         size, sizeof(ak_options));
    for (size_t at = sizeof *wide; at < size; at++)
        if (((const unsigned char *)given)[at])
            return error_set(AK_ERR_ARGUMENT,
                             "options has a nonzero field at byte %zu, which this version of the "
                             "library does not know; use a newer one",
                             at);
    size_t known = size < sizeof *wide ? size : sizeof *wide;
    if (given) memcpy(wide, given, known);
    memset((char *)wide + known, 0, sizeof *wide - known);
    wide->size = sizeof *wide;
    return AK_OK;
}

static const char *useless_option(const call *self, int32_t operation) {
    const ak_options *options = self->options;
    uint32_t flags = options->flags & useless[operation].flags;
    role_set roles = self->given & useless[operation].roles;
    if (roles) return call_role_names[__builtin_ctz(roles)];
    if (flags & AK_EXCLUSIVE) return "AK_EXCLUSIVE";
    if (flags) return flags & AK_REVERSE ? "AK_REVERSE" : "AK_MAY_VARY";
    if (useless[operation].axes && options->axis_mask) return "axis_mask";
    if (useless[operation].acctype && options->acctype) return "acctype";
    if (useless[operation].map_and_store && options->map) return "map";
    return useless[operation].map_and_store && options->store ? "store" : NULL;
}

static ak_status check_text(const char *name, const char *text) {
    if (!text) return AK_OK;
    if (strnlen(text, DEFINITION_MAX_TEXT + 1) > DEFINITION_MAX_TEXT)
        return error_set(AK_ERR_ARGUMENT, "%s is longer than the limit of 1 MiB", name);
    if (text[strspn(text, " \t\r\n")]) return AK_OK;
    return error_set(AK_ERR_ARGUMENT, "%s is empty; leave it NULL for none", name);
}

static ak_status check_plain_options(const call *self, int32_t operation) {
    const ak_options *options = self->options;
    if (options->flags & ~(uint32_t)ALL_FLAGS)
        return error_set(AK_ERR_ARGUMENT,
                         "flags=%#x has unknown bits; use AK_EXCLUSIVE, AK_REVERSE and AK_MAY_VARY",
                         options->flags);
    if (options->axis_mask & AK_AXIS(-1))
        return error_set(AK_ERR_ARGUMENT, "axis_mask=%#x has a negative axis; axes count from 0",
                         options->axis_mask);
    const char *unused = useless_option(self, operation);
    if (unused)
        return error_set(AK_ERR_ARGUMENT, "ak_%s has no use for %s; leave it out",
                         request_operation_name(operation), unused);
    role_set segments = self->given & ROLES_SEGMENTS;
    if (segments & (segments - 1))
        return error_set(AK_ERR_ARGUMENT, "give at most one of heads, keys and offsets");
    if (segments & ~ROLE_BIT(ROLE_HEADS) && call_has(self, ROLE_CARRY_IN))
        return error_set(AK_ERR_ARGUMENT, "carry_in does not go with %s; use heads",
                         call_role_names[__builtin_ctz(segments)]);
    if (options->extra_count && !options->map && !options->store && operation != AK_LOOP)
        return error_set(AK_ERR_ARGUMENT, "extra has no use without a map or a store");
    const op_definition *op = definition_of_op(self->problem.op);
    if (options->context && !(op && op->form == OP_CALLBACK))
        return error_set(AK_ERR_ARGUMENT,
                         "context has no use without an operator from ak_op_define_host");
    if (options->queue && !call_has(self, ROLE_WORKSPACE))
        return error_set(AK_ERR_ARGUMENT, "queue needs a workspace: the device's own serves one "
                                          "queue; ak_plan_workspace tells the size");
    ak_status status = check_text("algorithm", options->algorithm);
    if (!status) status = check_text("map", options->map);
    return status ? status : check_text("store", options->store);
}

static ak_status take(call *self, int role, const char *name, const ak_array *view) {
    self->given |= ROLE_BIT(role);
    return array_check(view, name, &self->arrays[role]);
}

static ak_status take_option_arrays(call *self) {
    const ak_options *options = self->options;
    ak_status status = AK_OK;
    for (size_t i = 0; !status && i < sizeof array_fields / sizeof *array_fields; i++) {
        const ak_array *view = (const ak_array *)((const char *)options + array_fields[i].offset);
        int role = array_fields[i].role;
        /* One with data but no type is a mistake, which the check names. */
        if (view->type != AK_NONE || view->data)
            status = take(self, role, call_role_names[role], view);
    }
    if (status || !options->extra_count) return status;
    if (options->extra_count > GRID_MAX_EXTRAS || !options->extra)
        return error_set(AK_ERR_ARGUMENT,
                         "extra_count=%zu needs as many arrays in extra, at most %d",
                         options->extra_count, GRID_MAX_EXTRAS);
    for (int i = 0; !status && i < (int)options->extra_count; i++)
        status = take(self, ROLE_EXTRA + i, call_role_names[ROLE_EXTRA + i], &options->extra[i]);
    return status;
}

ak_status options_gather(call *self, const workbench_call *arguments) {
    int32_t operation = arguments->operation;
    if (operation < AK_SCAN || operation > AK_LOOP)
        return error_set(AK_ERR_ARGUMENT,
                         "operation=%d is unknown; give AK_SCAN, AK_REDUCE, AK_FINDALL or AK_LOOP",
                         operation);
    self->given = 0;
    static const ak_options defaults = {.size = sizeof defaults};
    self->options = arguments->options ? arguments->options : &defaults;
    self->problem = (call_problem){.operation = operation, .op = arguments->op};
    ak_status status = take(self, ROLE_SRC, "src", arguments->src);
    if (!status && (arguments->dst || operation != AK_LOOP))
        status = take(self, ROLE_DST, "dst", arguments->dst);
    if (!status && arguments->options) status = take_option_arrays(self);
    if (!status && arguments->options) status = check_plain_options(self, operation);
    if (status || operation != AK_FINDALL) return status;
    return take(self, ROLE_CARRY_OUT, "count", &self->options->carry_out);
}
