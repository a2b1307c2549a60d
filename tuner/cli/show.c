/* aktune show: the stored choices, and which of them are stale. */
#include "candidate.h"
#include "command.h"
#include "summary.h"
#include "verdict.h"

#include <string.h>

/* Opens the device of this machine that a stored one is, and returns its id; or NULL. */
static const char *open_stored(json_t *stored, ak_device **device) {
    const char *backend = member_text(stored, "backend"), *id;
    /* The host is first in the list, and the rest would load every driver. */
    for (int k = 0; (id = !strcmp(backend, "host") ? (k ? NULL : "host") : ak_device_list(k));
         k++) {
        if (strncmp(id, backend, strlen(backend)) != 0 || ak_device_open(id, device)) continue;
        if (stored_is_device(stored, *device)) return id;
        ak_device_close(*device);
    }
    *device = NULL;
    return NULL;
}

/* Whether the winner was measured with other templates than today's, or as another file of the
 * user's. `*variants` is fetched at first need. */
static bool is_stale(ak_device *device, json_t *tuning, json_t **variants) {
    json_t *winner = verdict_winner(tuning);
    const char *hash = member_text(winner, "variant_hash");
    if (!verdict_has_todays_kernels(tuning)) return true;
    if (!*hash) return false;
    ak_array any = ak_vector(device, AK_I32, NULL, 1);
    if (!*variants)
        workbench_variants(&(call_arguments){AK_SCAN, &any, &any, AK_ADD, NULL}, variants);
    return !member_is(candidate_find_variant(*variants, member_text(winner, "algorithm")), "hash",
                      hash);
}

static void add_rows(json_t *stored, json_t *rows) {
    ak_device *device;
    const char *id = open_stored(stored, &device);
    char title[512];
    snprintf(title, sizeof title, "%s (%s, %.0f compute units, driver %s)%s",
             id ? id : member_text(stored, "backend"), member_text(stored, "name"),
             member_number(stored, "compute_units"), member_text(stored, "driver"),
             id ? "" : ", not on this machine");
    json_auto_t *variants = NULL;
    FOR_EACH_ITEM(problem, json_object_get(stored, "problems")) {
        json_t *tuning = json_object_get(problem, "tuning"), *row = summary_row(title, problem);
        if (!row) continue;
        json_object_set_new(row, "id", id ? json_string(id) : json_null());
        json_object_set_new(row, "stale",
                            id ? json_boolean(is_stale(device, tuning, &variants)) : json_null());
        json_array_append_new(rows, row);
    }
    ak_device_close(device);
}

int command_show(const cli_arguments *arguments) {
    ak_device *only = given(arguments, "device") ? problem_open_device(arguments) : NULL;
    json_auto_t *export = stored_read(true), *rows = json_array();
    if (!export) console_give_up("%s", tunedb_error());
    FOR_EACH_ITEM(stored, json_object_get(export, "devices")) {
        if (!given(arguments, "device") || stored_is_device(stored, only)) add_rows(stored, rows);
    }
    ak_device_close(only);

    if (!json_array_size(rows)) fputs("Nothing is tuned yet; aktune tune does that.\n", stderr);
    if (given(arguments, "json")) {
        console_print_json(json_incref(rows));
    } else if (json_array_size(rows)) {
        script_call("report.choices", "print", "[O[]]", rows);
        json_auto_t *gains = script_call("report.choices", "gains", "[O]", rows);
        printf("\n%s\n", json_string_value(gains));
    }
    return EXIT_DONE;
}
