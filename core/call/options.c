/* Widens a caller's options, and holds them against what their operation takes. */
#include "call.h"
#include "error.h"

#include <string.h>

/* The struct as first released. Later fields are zero for callers that give a smaller size. */
enum { FIRST_SIZE = offsetof(ak_options, workspace) + sizeof(ak_array), MAX_SIZE = 1 << 16 };
enum { MAX_LABEL = 128 };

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

static const char *useless_option(const call *self) {
    const ak_options *options = self->options;
    role_set roles = self->given & ~(self->operation->roles | ROLES_ALWAYS);
    if (roles) return operands[first_role(roles)].name;
    uint32_t flags = options->flags & ~self->operation->flags, takes = self->operation->options;
    if (takes & TAKES_MAP && takes & TAKES_ACCTYPE) flags &= ~(uint32_t)AK_INTEGER_MAP;
    if (takes & TAKES_STORE) flags &= ~(uint32_t)AK_INTEGER_STORE;
    for (const call_flag *flag = call_flags; flag->bit; flag++)
        if (flags & flag->bit) return flag->name;
    if (options->group_count && !call_has(self, ROLE_GROUPS)) return "group_count";
    if (options->axis_mask && !(takes & TAKES_AXES)) return "axis_mask";
    if (options->acctype && !(takes & TAKES_ACCTYPE)) return "acctype";
    if (options->map && !(takes & TAKES_MAP)) return "map";
    return options->store && !(takes & TAKES_STORE) ? "store" : NULL;
}

static ak_status check_text(const char *name, const char *text) {
    if (!text) return AK_OK;
    if (strnlen(text, DEFINITION_MAX_TEXT + 1) > DEFINITION_MAX_TEXT)
        return error_set(AK_ERR_ARGUMENT, "%s is longer than the limit of 1 MiB", name);
    if (text[strspn(text, " \t\r\n")]) return AK_OK;
    return error_set(AK_ERR_ARGUMENT, "%s is empty; leave it NULL for none", name);
}

static ak_status check_plain_options(const call *self) {
    const ak_options *options = self->options;
    uint32_t unknown = options->flags;
    for (const call_flag *flag = call_flags; flag->bit; flag++) unknown &= ~flag->bit;
    if (unknown)
        return error_set(AK_ERR_ARGUMENT,
                         "flags=%#x has unknown bits; use those such as AK_EXCLUSIVE",
                         options->flags);
    if (options->axis_mask & AK_AXIS(-1))
        return error_set(AK_ERR_ARGUMENT, "axis_mask=%#x has a negative axis; axes count from 0",
                         options->axis_mask);
    const char *unused = useless_option(self);
    if (unused)
        return error_set(AK_ERR_ARGUMENT, "ak_%s has no use for %s; leave it out",
                         self->operation->name, unused);
    role_set segments = self->given & ROLES_SEGMENTS;
    if (segments & (segments - 1))
        return error_set(AK_ERR_ARGUMENT, "give at most one of heads, keys and offsets");
    if (segments & ~ROLE_BIT(ROLE_HEADS) && call_has(self, ROLE_CARRY_IN))
        return error_set(AK_ERR_ARGUMENT, "carry_in does not go with %s; use heads",
                         operands[first_role(segments)].name);
    role_set rivals = self->given & (ROLES_SEGMENTS | ROLES_CARRIES | ROLE_BIT(ROLE_INDICES));
    if (rivals && call_has(self, ROLE_GROUPS))
        return error_set(AK_ERR_ARGUMENT, "groups do not go with %s",
                         operands[first_role(rivals)].name);
    if (options->group_count < 0 || options->group_count > INT64_C(1) << 40)
        return error_set(AK_ERR_ARGUMENT, "group_count=%lld; it must be from 0 to 2^40",
                         (long long)options->group_count);
    if (options->extra_count > !!self->operation->role_names[ROLE_EXTRA] && !options->map &&
        !options->store && self->operation->options & TAKES_MAP)
        return error_set(AK_ERR_ARGUMENT, "extra has no use without a map or a store");
    if (options->context && !call_has_callback(self))
        return error_set(AK_ERR_ARGUMENT,
                         "context has no use without an operator from ak_op_define_host");
    if (options->queue && !call_has(self, ROLE_WORKSPACE))
        return error_set(AK_ERR_ARGUMENT, "queue needs a workspace: the device's own serves one "
                                          "queue; ak_plan_workspace tells the size");
    if (options->label && strnlen(options->label, MAX_LABEL + 1) > MAX_LABEL)
        return error_set(AK_ERR_ARGUMENT, "label is longer than the limit of %d bytes", MAX_LABEL);
    ak_status status = check_text("algorithm", options->algorithm);
    if (!status) status = check_text("map", options->map);
    return status ? status : check_text("store", options->store);
}

static ak_status take(call *self, int role, const ak_array *view) {
    const char *name = self->operation->role_names[role];
    self->given |= ROLE_BIT(role);
    if (operands[role].is_output) self->outputs |= ROLE_BIT(role);
    return array_check(view, name ? name : operands[role].name, &self->arrays[role]);
}

/* `members` is NULL if there are none. `first` is the role of the first. */
static ak_status take_list(call *self, int first, const ak_array *members) {
    const operand *list = &operands[first];
    size_t count = *(const size_t *)((const char *)self->options + list->count_field);
    if (count > (members ? list->most : 0))
        return error_set(AK_ERR_ARGUMENT, "%s_count=%zu needs as many arrays in %s, at most %zu",
                         list->list, count, list->list, list->most);
    ak_status status = AK_OK;
    for (int k = 0; !status && k < (int)count; k++) status = take(self, first + k, members + k);
    return status;
}

ak_status options_gather(call *self, const operation *kind, const call_arguments *arguments) {
    static const ak_options defaults = {.size = sizeof defaults};
    self->operation = kind;
    self->options = arguments->options ? arguments->options : &defaults;
    self->op = definition_of_op(arguments->op);
    self->given = self->outputs = 0;
    self->problem = (call_problem){.operation = (int8_t)kind->id, .op = arguments->op};
    ak_status status = take(self, ROLE_SRC, arguments->src);
    for (int role = ROLE_DST; !status && role < OPERAND_COUNT; role++) {
        const ak_array *view = operand_find(arguments, role);
        if (operands[role].list) {
            status = take_list(self, role, view);
            role += (int)operands[role].most - 1;
        } else if (role != ROLE_SRC && (view || kind->required & ROLE_BIT(role))) {
            status = take(self, role, view);
        }
    }
    return status || !arguments->options ? status : check_plain_options(self);
}
