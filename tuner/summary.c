/* Turns stored tunings into rates and ratios. */
#include "summary.h"

#include "verdict.h"

#include <string.h>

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
        if (member_is(row, "stage", LIMIT_STAGE) &&
            member_is(row, "run", member_text(tuning, "run")))
            return member_number(row, "seconds");
    }
    return 0;
}

static json_t *quotient(double dividend, double divisor) {
    return dividend > 0 && divisor > 0 ? json_real(dividend / divisor) : json_null();
}

static const char *outcome_of(json_t *tuning) {
    bool is_settled = member_number(tuning, "visits") > 0;
    if (verdict_keeps_default(tuning)) return is_settled ? "default" : "unsettled";
    return is_settled ? "faster" : "unconfirmed";
}

json_t *summary_row(const char *device, json_t *problem) {
    json_t *tuning = json_object_get(problem, "tuning");
    json_t *choices = json_object_get(tuning, "choices"), *winner = json_array_get(choices, 0);
    if (!winner) return NULL;
    double seconds = member_number(winner, "seconds");
    double gigabytes = member_number(tuning, "bytes") / 1e9;
    // clang-format off
    return json_pack("{so ss ss ss sf so so ss? so so sO? sO? ss ss sO}",
        "device", tunedb_text(device),
        "problem", member_text(tuning, "label"),
        "algorithm", member_text(winner, "algorithm"),
        "outcome", outcome_of(tuning),
        "seconds", seconds,
        "gbps", quotient(gigabytes, seconds),
        "copy_gbps", quotient(gigabytes, member_number(tuning, "copy_seconds")),
        "limit", limit_name(limit_kind_of(member_text(problem, "operation"))),
        "of_limit", quotient(limit_seconds(problem), seconds),
        "gain", quotient(member_number(tuning, "default_seconds"), seconds),
        "gain_low", json_object_get(tuning, "gain_low"),
        "gain_high", json_object_get(tuning, "gain_high"),
        "default_algorithm", member_text(tuning, "default_algorithm"),
        "tuned", member_text(tuning, "run"),
        "choices", choices);
    // clang-format on
}
