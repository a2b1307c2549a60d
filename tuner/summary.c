/* Turns stored tunings into rates, ratios and tables. */
#include "summary.h"

#include "candidate.h"
#include "cli/console.h"
#include "cli/table.h"
#include "member.h"
#include "workload.h"

#include <string.h>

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

json_t *summary_row(const char *device, json_t *tuning) {
    json_t *choices = json_object_get(tuning, "choices"), *winner = json_array_get(choices, 0);
    if (!winner) return NULL;
    double seconds = member_number(winner, "seconds");
    double gigabytes = member_number(tuning, "bytes") / 1e9;
    return json_pack("{so ss ss sf so so so ss ss sO}", "device", tunedb_text(device), "problem",
                     member_text(tuning, "label"), "algorithm", member_text(winner, "algorithm"),
                     "seconds", seconds, "gbps", quotient(gigabytes, seconds), "copy_gbps",
                     quotient(gigabytes, member_number(tuning, "copy_seconds")), "gain",
                     quotient(member_number(tuning, "default_seconds"), seconds),
                     "default_algorithm", member_text(tuning, "default_algorithm"), "tuned",
                     member_text(tuning, "run"), "choices", choices);
}

/* Names come from devices and from imported files, and must not steer the terminal. */
static const char *printable(const char *text, char *buffer, size_t size) {
    snprintf(buffer, size, "%s", text);
    for (char *byte = buffer; *byte; byte++)
        if ((unsigned char)*byte < ' ' || *byte == '\x7F') *byte = '?';
    return buffer;
}

/* `speed` is the choice's, relative to the winner's. */
static void add_line(text_table *table, json_t *row, json_t *choice, const char *problem) {
    double speed = member_number(row, "seconds") / member_number(choice, "seconds");
    double gbps = speed * member_number(row, "gbps"), copy = member_number(row, "copy_gbps");
    double gain = speed * member_number(row, "gain");
    char share_text[32] = "-", gain_text[32] = "-", label[256], algorithm[1024];
    const char *key = json_object_get(choice, "abridged") ? "abridged" : "algorithm";
    if (copy > 0) snprintf(share_text, sizeof share_text, "%.0f%%", 100 * gbps / copy);
    if (gain > 0) snprintf(gain_text, sizeof gain_text, "%.2fx", gain);
    table_row(table, "%s\t%.1f\t%s\t%s\t%s%s", printable(problem, label, sizeof label), gbps,
              share_text, gain_text,
              printable(member_text(choice, key), algorithm, sizeof algorithm),
              json_is_true(json_object_get(row, "stale")) ? " (stale)" : "");
}

/* Auto passes over a winner whose rounding varies, unless the call allows that; then this serves.
 * NULL if the winner does, or no choice is reproducible. */
static json_t *stand_in_for_winner(json_t *choices) {
    for (size_t k = 0; k < json_array_size(choices); k++)
        if (json_is_true(json_object_get(json_array_get(choices, k), "reproducible")))
            return k ? json_array_get(choices, k) : NULL;
    return NULL;
}

void summary_abridge(json_t *tuning, ak_device *device) {
    json_t *choices = json_object_get(tuning, "choices");
    json_t *shown[] = {json_array_get(choices, 0), stand_in_for_winner(choices)};
    owned_call parsed;
    if (!workload_parse(json_object_get(tuning, "call"), device, &parsed)) return;
    for (int k = 0; k < 2 && shown[k]; k++)
        json_object_set_new(shown[k], "abridged",
                            candidate_abridge(&parsed.call, member_text(shown[k], "algorithm")));
}

static void add_lines(text_table *table, json_t *row) {
    json_t *choices = json_object_get(row, "choices"), *stand_in = stand_in_for_winner(choices);
    add_line(table, row, json_array_get(choices, 0), member_text(row, "problem"));
    if (stand_in) add_line(table, row, stand_in, "  reproducibly");
}

static bool same_device(json_t *rows, size_t first, size_t second) {
    return json_equal(json_object_get(json_array_get(rows, first), "device"),
                      json_object_get(json_array_get(rows, second), "device"));
}

int summary_print(json_t *rows) {
    int status = EXIT_DONE;
    for (size_t first = 0, k = 0; !status && first < json_array_size(rows); first = k) {
        char name[512];
        printf("%s%s\n", first ? "\n" : "",
               printable(member_text(json_array_get(rows, first), "device"), name, sizeof name));
        text_table table = {0};
        table_row(&table, "problem\t>GB/s\t>of copy\t>gain\twinner");
        while (same_device(rows, first, k)) add_lines(&table, json_array_get(rows, k++));
        status = table_print(&table, stdout);
    }
    return status;
}
