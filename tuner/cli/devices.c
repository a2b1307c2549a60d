/* aktune devices: the devices, their limits, and whether each is tuned. */
#include "command.h"

static bool is_tuned(ak_device *device, json_t *export) {
    FOR_EACH_ITEM(stored, json_object_get(export, "devices")) {
        if (stored_is_device(stored, device) &&
            json_array_size(json_object_get(stored, "problems")))
            return true;
    }
    return false;
}

static json_t *describe(const char *id, json_t *export) {
    ak_device *device = NULL;
    json_t *facts = NULL, *entry = NULL;
    if (ak_device_open(id, &device) || workbench_facts(device, &facts)) {
        console_fail("%s: %s", id, ak_error());
    } else {
        tunedb_device identity = workbench_identity(device);
        entry = json_pack("{ss so ss sb so so so}", "id", id, "name", tunedb_text(identity.name),
                          "backend", identity.backend, "tuned", is_tuned(device, export),
                          "architecture", tunedb_text(identity.architecture), "driver",
                          tunedb_text(identity.driver), "facts", facts);
    }
    ak_device_close(device);
    return entry;
}

static double fact(const json_t *entry, const char *key) {
    return member_number(json_object_get(entry, "facts"), key);
}

static void print_table(json_t *entries) {
    text_table table = {0};
    table_row(&table, "device\tname\tkind\t>units\t>block\t>shared KiB\t>largest MiB\ttuned");
    FOR_EACH_ITEM(entry, entries) {
        table_row(&table, "%s\t%s\t%s\t%.0f\t%.0f\t%.0f\t%.0f\t%s", member_text(entry, "id"),
                  member_text(entry, "name"), member_text(json_object_get(entry, "facts"), "kind"),
                  fact(entry, "compute_units"), fact(entry, "max_threads"),
                  fact(entry, "shared_bytes") / 0x1p10, fact(entry, "memory_bytes") / 0x1p20,
                  member_flag(entry, "tuned") ? "yes" : "no");
    }
    table_print(&table);
}

static int run(const cli_arguments *arguments) {
    json_auto_t *export = stored_read(false), *entries = json_array();
    if (!export) console_fail("%s", tunedb_error()); /* All are untuned, as for the library. */
    const char *id;
    bool all_listed = true;
    for (int k = 0; (id = ak_device_list(k)); k++)
        if (json_array_append_new(entries, describe(id, export))) all_listed = false;
    if (arguments->option[OPTION_JSON])
        console_print_json(json_incref(entries));
    else
        print_table(entries);
    return all_listed ? EXIT_DONE : EXIT_FAILED;
}

const cli_command command_devices = {
    .name = "devices",
    .summary = "List the devices, their limits, and whether each is tuned.",
    .details = "If one is missing, aktune doctor says why.",
    .example = "aktune devices --json",
    .run = run,
};
