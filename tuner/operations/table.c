/* The build lists the files of this folder, so that none has to be named here. */
#include "table.h"

#include "operation_list.h"

#define DECLARE(name) extern const tuner_operation tuner_##name;
FOR_EACH_OPERATION(DECLARE)

const tuner_operation *tuner_operation_find(int32_t id) {
#define ADDRESS(name) &tuner_##name,
    static const tuner_operation *const table[] = {FOR_EACH_OPERATION(ADDRESS) NULL};
    const tuner_operation *const *row = table;
    while (*row && (*row)->id != id) row++;
    return *row;
}
