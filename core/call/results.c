/* What an operation demands of its outputs, beyond their shapes. */
#include "call.h"
#include "error.h"

#include <inttypes.h>

ak_status results_check_dst(const call *self) {
    role_set others = ROLE_BIT(ROLE_INDICES) | ROLE_BIT(ROLE_KEYS_OUT) | ROLE_BIT(ROLE_COLUMNS_OUT);
    if (call_has(self, ROLE_DST)) return AK_OK;
    if (!(self->given & others)) return error_set(AK_ERR_ARGUMENT, "dst is NULL; give an array");
    return self->options->store ? error_set(AK_ERR_ARGUMENT, "store has no use without dst")
                                : AK_OK;
}

ak_status results_check_positions(const call *self, int role, bool is_signed) {
    const checked_array *array = &self->arrays[role];
    const type_definition *type = array->type;
    int64_t last = self->frame.grid.length - 1;
    int bits = 8 * (int)type->size - !type->is_unsigned;
    if (type->kind == KIND_INTEGER && !(is_signed && type->is_unsigned) &&
        (bits >= 63 || last >> bits <= 0))
        return AK_OK;
    return error_set(AK_ERR_ARGUMENT,
                     "%s is %s, which cannot hold the positions %sup to %" PRId64 "; try AK_I64",
                     array->name, type->name, is_signed ? "from -1 " : "", last);
}
