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

int command_devices(const cli_arguments *arguments) {
    json_auto_t *export = stored_read(false), *entries = json_array();
    if (!export) console_fail("%s", tunedb_error()); /* All are untuned, as for the library. */
    const char *id;
    bool all_listed = true;
    for (int k = 0; (id = ak_device_list(k)); k++)
        if (json_array_append_new(entries, describe(id, export))) all_listed = false;
    problem_answer(arguments, json_incref(entries));
    return all_listed ? EXIT_DONE : EXIT_FAILED;
}
