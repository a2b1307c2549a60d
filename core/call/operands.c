/* Where each operand lies among the arguments of a call. */
#include "operands.h"

#include "call.h"

_Static_assert((int)OPERAND_DST == ROLE_DST && (int)OPERAND_SRC == ROLE_SRC &&
                   (int)OPERAND_WORKSPACE == ROLE_COUNT,
               "roles are those of the backends");

#define FIELD(member) .name = #member, .field = offsetof(ak_options, member)
#define EXTRA(k)                                                                                   \
    {                                                                                              \
        .name = "extra[" #k "]", .field = offsetof(ak_options, extra), .list = "extra",            \
        .count_field = offsetof(ak_options, extra_count), .index = (k)                             \
    }

// clang-format off
const operand operands[OPERAND_COUNT] = {
    [ROLE_DST] = {.name = "dst", .is_output = true},
    [ROLE_SRC] = {.name = "src"},
    [ROLE_HEADS] = {FIELD(heads), .is_integer = true, .is_feature = true},
    [ROLE_KEYS] = {FIELD(keys), .is_integer = true, .is_feature = true},
    [ROLE_OFFSETS] = {FIELD(offsets), .is_integer = true, .is_feature = true},
    [ROLE_CARRY_IN] = {FIELD(carry_in)},
    [ROLE_CARRY_OUT] = {FIELD(carry_out), .is_output = true},
    [ROLE_INIT] = {FIELD(init)},
    [ROLE_NEUTRAL] = {FIELD(neutral)},
    [ROLE_SCALE] = {FIELD(scale), .is_feature = true},
    [ROLE_EXTRA] = EXTRA(0), EXTRA(1), EXTRA(2), EXTRA(3), EXTRA(4), EXTRA(5), EXTRA(6), EXTRA(7),
    [ROLE_WORKSPACE] = {FIELD(workspace), .is_output = true},
};
// clang-format on

const ak_array *operand_find(const call_arguments *arguments, int role) {
    const operand *wanted = &operands[role];
    const char *options = (const char *)arguments->options;
    if (!wanted->field) return role == ROLE_DST ? arguments->dst : arguments->src;
    if (!options) return NULL;
    if (wanted->list) {
        const ak_array *list = *(const ak_array *const *)(options + wanted->field);
        size_t count = *(const size_t *)(options + wanted->count_field);
        return list && wanted->index < count ? list + wanted->index : NULL;
    }
    /* One with data but no type is a mistake, which its check names. */
    const ak_array *view = (const ak_array *)(options + wanted->field);
    return view->type != AK_NONE || view->data ? view : NULL;
}
