/* ak_findall: the positions, or the values, of the elements that pass a test. */
#include "call/options.h"
#include "call/running_type.h"
#include "error.h"
#include "plan/perform.h"

#include <inttypes.h>

static ak_status settle_types(call *self) {
    if (self->problem.op != AK_NONE)
        return error_set(AK_ERR_ARGUMENT, "op=%d has no use in AK_FINDALL; give AK_NONE",
                         self->problem.op);
    self->problem.acc = AK_I64;
    self->problem.exact = true;
    ak_status status = running_type_check_testable(self);
    return status ? status : running_type_check_same(self, ROLE_BIT(ROLE_CARRY_OUT), AK_I64);
}

static ak_status check_positions_fit(const call *self) {
    if (self->options->store) return AK_OK;
    const type_definition *type = self->arrays[ROLE_DST].type;
    int64_t last = self->frame.grid.length - 1;
    int bits = 8 * (int)type->size - !type->is_unsigned;
    if (type->kind == KIND_INTEGER && (bits >= 63 || last >> bits <= 0)) return AK_OK;
    return error_set(AK_ERR_ARGUMENT,
                     "dst is %s, which cannot hold the positions up to %" PRId64 "; try AK_I64",
                     type->name, last);
}

const operation operation_findall = {
    .id = AK_FINDALL,
    .name = "findall",
    .operands =
        {
            [ROLE_DST] = {.shape = OPERAND_VECTOR, .is_required = true},
            [ROLE_SRC] = {.shape = OPERAND_PER_ELEMENT, .is_required = true},
            [ROLE_CARRY_OUT] = {.shape = OPERAND_PER_SLICE, .is_required = true, .name = "count"},
            [ROLE_EXTRA] = {.shape = OPERAND_PER_ELEMENT_OR_SCALAR},
        },
    .options = TAKES_MAP | TAKES_STORE,
    .settle_types = settle_types,
    .check = check_positions_fit,
    .host = &host_findall,
};

/* Everywhere past here the count is the call's carry_out, as it is for plans. */
ak_status ak_findall(const ak_array *dst, const ak_array *count, const ak_array *src,
                     const ak_options *options) {
    ak_options counting;
    ak_status status = options_widen(options, &counting);
    if (status) return status;
    if (!count) return error_set(AK_ERR_ARGUMENT, "count is NULL; give one AK_I64");
    if (counting.carry_out.type != AK_NONE)
        return error_set(AK_ERR_ARGUMENT, "ak_findall has no use for carry_out; leave it out");
    counting.carry_out = *count;
    return perform(&operation_findall, dst, src, AK_NONE, &counting);
}
