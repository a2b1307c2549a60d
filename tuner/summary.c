/* Turns stored tunings into rates, ratios and tables. */
#include "summary.h"

#include "cli/console.h"
#include "operations/operation.h"
#include "verdict.h"

#include <math.h>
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

const char *summary_label(json_t *problem, char *label, size_t size) {
    json_t *tuning = json_object_get(problem, "tuning");
    if (tuning)
        snprintf(label, size, "%s", member_text(tuning, "label"));
    else
        snprintf(label, size, "%s %s %s 2^%.0f %s", member_text(problem, "operation"),
                 member_text(problem, "src"), member_text(problem, "op"),
                 member_number(problem, "length_class"), member_text(problem, "layout"));
    return label;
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

const char *summary_gains(json_t *rows, char text[SUMMARY_GAINS_SIZE]) {
    size_t count = json_array_size(rows);
    int faster = 0, at_limit = 0;
    double logarithms = 0, most = 0;
    FOR_EACH_ITEM(row, rows) {
        const char *outcome = member_text(row, "outcome");
        double gain = member_number(row, "gain");
        at_limit += !strcmp(outcome, "default") && member_number(row, "of_limit") >= LIMIT_REACHED;
        if (strcmp(outcome, "faster") != 0 || gain <= 0) continue;
        faster++;
        logarithms += log(gain);
        most = fmax(most, gain);
    }
    int used =
        snprintf(text, SUMMARY_GAINS_SIZE, "%d of %zu problem%s %s faster than untuned", faster,
                 count, count == 1 ? "" : "s", faster == 1 || count == 1 ? "is" : "are");
    if (faster)
        used += snprintf(text + used, SUMMARY_GAINS_SIZE - (size_t)used,
                         faster == 1 ? ", by %.2fx" : ", by %.2fx on average and by up to %.2fx",
                         exp(logarithms / faster), most);
    snprintf(text + used, SUMMARY_GAINS_SIZE - (size_t)used,
             at_limit ? "; %d ran at the limit already." : ".", at_limit);
    return text;
}

/* Copies an algorithm string, less the settings that it shares with a default of the same variant.
 */
static char *abridge(const char *algorithm, const char *untuned, char *text, size_t size) {
    char name[SPACE_TEXT_SIZE], padded[SPACE_TEXT_SIZE + 2], word[SPACE_TEXT_SIZE + 2];
    int length = (int)strcspn(algorithm, " ");
    snprintf(name, sizeof name, "%.*s", length, algorithm);
    snprintf(padded, sizeof padded, "%s ", space_is_named(untuned, name) ? untuned : "");
    snprintf(text, size, "%s", name);
    for (const char *rest = algorithm + length; *rest; rest += length) {
        length = 1 + (int)strcspn(rest + 1, " ");
        snprintf(word, sizeof word, "%.*s ", length, rest);
        if (!strstr(padded, word))
            snprintf(text + strlen(text), size - strlen(text), "%.*s", length, rest);
    }
    return console_printable(text);
}

static void describe_gain(json_t *row, double gain, bool is_winner, char *text, size_t size) {
    if (gain <= 0)
        snprintf(text, size, "-");
    else if (is_winner && member_number(row, "gain_low") > 0)
        snprintf(text, size, "%.2fx (%.2f-%.2f)", gain, member_number(row, "gain_low"),
                 member_number(row, "gain_high"));
    else
        snprintf(text, size, "%.2fx", gain);
}

static void add_line(text_table *table, json_t *row, json_t *choice, const char *problem) {
    double speed = member_number(row, "seconds") / member_number(choice, "seconds");
    double gbps = speed * member_number(row, "gbps"),
           of_limit = speed * member_number(row, "of_limit");
    const char *algorithm = member_text(choice, "algorithm"),
               *outcome = member_text(row, "outcome");
    const char *untuned = member_text(row, "default_algorithm");
    bool is_winner = choice == json_array_get(json_object_get(row, "choices"), 0);
    bool is_default = !strcmp(algorithm, untuned);
    char share[32] = "-", gain[128], label[WORKLOAD_LABEL_SIZE], settings[1024];
    if (of_limit > 0)
        snprintf(share, sizeof share, "%.0f%% of %s", 100 * of_limit, member_text(row, "limit"));
    describe_gain(row, is_default ? 0 : speed * member_number(row, "gain"), is_winner, gain,
                  sizeof gain);
    snprintf(label, sizeof label, "%s", problem);
    table_row(table, "%s\t%.1f\t%s\t%s\t%s%s%s%s", console_printable(label), gbps, share, gain,
              !is_default                     ? ""
              : !strcmp(outcome, "unsettled") ? "the default, so far: "
                                              : "the default stays: ",
              abridge(algorithm, untuned, settings, sizeof settings),
              is_winner && !strcmp(outcome, "unconfirmed") ? " (unconfirmed)" : "",
              is_winner && member_flag(row, "stale") ? " (stale)" : "");
}

/* Auto passes over a winner whose rounding varies, unless the call allows that; then this serves.
 * NULL if the winner does, or no choice is reproducible. */
static json_t *stand_in_for_winner(json_t *choices) {
    for (size_t k = 0; k < json_array_size(choices); k++)
        if (member_flag(json_array_get(choices, k), "reproducible"))
            return k ? json_array_get(choices, k) : NULL;
    return NULL;
}

static void add_lines(text_table *table, json_t *row, const char *const *also, int also_count) {
    json_t *choices = json_object_get(row, "choices"), *stand_in = stand_in_for_winner(choices);
    json_t *winner = json_array_get(choices, 0);
    add_line(table, row, winner, member_text(row, "problem"));
    if (stand_in) add_line(table, row, stand_in, "  reproducibly");
    for (int k = 0; k < also_count; k++) {
        json_t *asked = also[k] ? verdict_find(choices, also[k]) : NULL;
        if (asked && asked != winner && asked != stand_in) add_line(table, row, asked, "  lost");
    }
}

void summary_print(json_t *rows, const char *const *also, int also_count) {
    for (size_t first = 0, k = 0; first < json_array_size(rows); first = k) {
        const char *device = member_text(json_array_get(rows, first), "device");
        char name[512];
        snprintf(name, sizeof name, "%s", device);
        printf("%s%s\n", first ? "\n" : "", console_printable(name));
        text_table table = {0};
        table_row(&table, "problem\t>GB/s\t>of the limit\tgain (range)\tchoice");
        while (k < json_array_size(rows) && member_is(json_array_get(rows, k), "device", device))
            add_lines(&table, json_array_get(rows, k++), also, also_count);
        table_print(&table);
    }
}
