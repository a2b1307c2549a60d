/* Finds a problem's limit among what is stored of it. */
#include "limit.h"

#include "member.h"
#include "operations/table.h"

limit_kind limit_kind_of(const char *operation) {
    const char *name;
    for (int32_t id = 1; (name = workbench_operation_name(id)); id++)
        if (!strcmp(name, operation)) return tuner_operation_find(id)->limit;
    return LIMIT_NONE;
}

const char *limit_name(limit_kind kind) {
    return kind == LIMIT_COPY ? "copy" : kind == LIMIT_READ ? "read" : NULL;
}

double limit_seconds(const json_t *problem) {
    const json_t *tuning = json_object_get(problem, "tuning");
    const json_t *rows = json_object_get(problem, "measurements");
    limit_kind kind = limit_kind_of(member_text(problem, "operation"));
    if (kind == LIMIT_COPY) return member_number(tuning, "copy_seconds");
    for (size_t k = 0; kind == LIMIT_READ && k < json_array_size(rows); k++) {
        const json_t *row = json_array_get(rows, k);
        if (!strcmp(member_text(row, "stage"), LIMIT_STAGE) &&
            !strcmp(member_text(row, "run"), member_text(tuning, "run")))
            return member_number(row, "seconds");
    }
    return 0;
}
