/* The build lists the files of this folder, so that none has to be named here. */
#include "call/call.h"
#include "error.h"
#include "operation_list.h"

#define DECLARE(name) extern const operation operation_##name;
FOR_EACH_OPERATION(DECLARE)

#define ADDRESS(name) &operation_##name,
static const operation *const table[] = {FOR_EACH_OPERATION(ADDRESS)};

const operation *operation_find(int32_t id) {
    for (size_t k = 0; id > 0 && k < sizeof table / sizeof(table[0]); k++)
        if (table[k]->id == id) return table[k];
    return NULL;
}

ak_status operation_describe(call *self, const call_arguments *arguments) {
    const operation *kind = operation_find(arguments->operation);
    if (kind) return call_describe(self, kind, arguments);
    return error_set(AK_ERR_ARGUMENT, "operation=%d is unknown; give one such as AK_SCAN",
                     arguments->operation);
}
