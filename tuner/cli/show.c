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

static int run(const cli_arguments *arguments) {
    const char *const *option = arguments->option;
    ak_device *only = option[OPTION_DEVICE] ? problem_open_device(arguments) : NULL;
    json_auto_t *export = stored_read(true), *rows = json_array();
    if (!export) console_give_up("%s", tunedb_error());
    FOR_EACH_ITEM(stored, json_object_get(export, "devices")) {
        if (!option[OPTION_DEVICE] || stored_is_device(stored, only)) add_rows(stored, rows);
    }
    ak_device_close(only);

    char gains[SUMMARY_GAINS_SIZE];
    if (!json_array_size(rows)) fputs("Nothing is tuned yet; aktune tune does that.\n", stderr);
    if (option[OPTION_JSON]) {
        console_print_json(json_incref(rows));
    } else if (json_array_size(rows)) {
        summary_print(rows, NULL, 0);
        printf("\n%s\n", summary_gains(rows, gains));
    }
    return EXIT_DONE;
}

const cli_command command_show = {
    .name = "show",
    .summary = "List the stored choices.",
    .details = "A choice is stale if it was measured with another version's kernels. Auto uses it\n"
               "while it is legal, and the next aktune tune confirms or drops it first.",
    .example = "aktune show --device host",
    .options = TAKES(DEVICE),
    .run = run,
};
