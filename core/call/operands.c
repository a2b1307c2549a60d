/* Where each operand lies among the arguments of a call. */
#include "operands.h"

#include "call.h"

_Static_assert((int)OPERAND_DST == ROLE_DST && (int)OPERAND_SRC == ROLE_SRC &&
                   (int)OPERAND_INDICES == ROLE_INDICES && (int)OPERAND_EXTRA == ROLE_EXTRA &&
                   (int)OPERAND_COLUMNS == ROLE_COLUMNS &&
                   (int)OPERAND_COLUMNS_OUT == ROLE_COLUMNS_OUT &&
                   (int)OPERAND_WORKSPACE == ROLE_COUNT,
               "roles are those of the backends");

#define NAMED(member) .name = #member, .field = offsetof(ak_options, member)
#define FIELD(member, its_shape) NAMED(member), .shape = OPERAND_##its_shape
#define LISTED(k, member, count, limit, ...)                                                       \
    {                                                                                              \
        .name = #member "[" #k "]", .field = offsetof(ak_options, member), .list = #member,        \
        .count_field = offsetof(ak_options, count), .index = (k), .most = (limit), __VA_ARGS__     \
    }
#define EIGHT(each, ...)                                                                           \
    each(0, __VA_ARGS__), each(1, __VA_ARGS__), each(2, __VA_ARGS__), each(3, __VA_ARGS__),        \
        each(4, __VA_ARGS__), each(5, __VA_ARGS__), each(6, __VA_ARGS__), each(7, __VA_ARGS__)
#define EXTRA(k) LISTED(k, extra, extra_count, 16, .shape = OPERAND_PER_ELEMENT_OR_SCALAR)

// clang-format off
const operand operands[OPERAND_COUNT] = {
    [ROLE_DST] = {.name = "dst", .is_output = true},
    [ROLE_SRC] = {.name = "src", .shape = OPERAND_PER_ELEMENT},
    [ROLE_HEADS] = {FIELD(heads, PER_ELEMENT), .is_integer = true, .is_feature = true},
    [ROLE_KEYS] = {FIELD(keys, PER_ELEMENT), .is_feature = true},
    [ROLE_OFFSETS] = {FIELD(offsets, VECTOR), .is_integer = true, .is_feature = true},
    [ROLE_CARRY_IN] = {FIELD(carry_in, PER_SLICE)},
    [ROLE_CARRY_OUT] = {FIELD(carry_out, PER_SLICE), .is_output = true},
    [ROLE_INIT] = {FIELD(init, SCALAR)},
    [ROLE_NEUTRAL] = {FIELD(neutral, SCALAR)},
    [ROLE_SCALE] = {FIELD(scale, SCALAR), .is_feature = true},
    [ROLE_INDICES] = {NAMED(indices), .is_output = true, .is_integer = true, .is_feature = true},
    [ROLE_KEYS_OUT] = {NAMED(keys_out), .is_output = true},
    [ROLE_GROUPS] = {FIELD(groups, PER_ELEMENT), .is_feature = true},
    [ROLE_EXTRA] = EXTRA(0), EXTRA(1), EXTRA(2), EXTRA(3), EXTRA(4), EXTRA(5), EXTRA(6), EXTRA(7),
        EXTRA(8), EXTRA(9), EXTRA(10), EXTRA(11), EXTRA(12), EXTRA(13), EXTRA(14), EXTRA(15),
    [ROLE_EXTRA_OUT] = EIGHT(LISTED, extra_out, extra_out_count, 8, .is_output = true),
    [ROLE_COLUMNS] = EIGHT(LISTED, columns, column_count, 8, .shape = OPERAND_PER_ELEMENT,
                           .is_feature = true),
    [ROLE_COLUMNS_OUT] = EIGHT(LISTED, columns_out, column_count, 8, .is_output = true),
    [ROLE_WORKSPACE] = {FIELD(workspace, VECTOR), .is_output = true},
};
// clang-format on

const call_flag call_flags[] = {
    {AK_EXCLUSIVE, "AK_EXCLUSIVE", "exclusive", true},
    {AK_REVERSE, "AK_REVERSE", "reverse", true},
    {AK_MAY_VARY, "AK_MAY_VARY", "may_vary", false},
    {AK_SKIP_NAN, "AK_SKIP_NAN", "skip_nan", true},
    {AK_UNSTABLE, "AK_UNSTABLE", "unstable", false},
    {AK_INTEGER_MAP, "AK_INTEGER_MAP", NULL, false},
    {AK_INTEGER_STORE, "AK_INTEGER_STORE", NULL, false},
    {0},
};
