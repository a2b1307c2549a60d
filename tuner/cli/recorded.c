/* Reads --workload for the commands that take it. */
#include "console.h"
#include "problem.h"
#include "workload.h"

#include <strings.h>

static bool has_name(const char *id, const char *name) {
    ak_device *device = NULL;
    bool same = !ak_device_open(id, &device) && !strcmp(ak_device_get(device, "name"), name);
    ak_device_close(device);
    return same;
}

/* The backend's device of that name, else its first: the file may be from another machine. NULL if
 * it has none. */
static const char *find_device(const char *wanted, const char *name) {
    if (!strcasecmp(wanted, "host")) return "host"; /* Listing would load every driver. */
    const char *first = NULL, *id;
    size_t length = strlen(wanted);
    for (int k = 1; (id = ak_device_list(k)); k++) {
        if (strncasecmp(id, wanted, length) != 0 || (id[length] && id[length] != ':')) continue;
        if (!first)
            first = id;
        else if (*name && has_name(id, name) && !has_name(first, name))
            return id;
    }
    return first;
}

/* `found` remembers the answers. False if this machine has no such device. */
static bool place(json_t *note, json_t *found) {
    const char *wanted = member_text(note, "device"), *name = member_text(note, "device_name");
    if (!*wanted) return true;
    char key[256];
    snprintf(key, sizeof key, "%s %s", wanted, name);
    if (!json_object_get(found, key))
        json_object_set_new_nocheck(found, key, json_string(find_device(wanted, name)));
    return !json_object_set(note, "device", json_object_get(found, key));
}

static bool is_alone(const cli_arguments *arguments) {
    uint64_t others = TAKES_PROBLEM | TAKES(TYPES) | TAKES(OPS) | TAKES(SHAPES);
    for (int id = 0; id < OPTION_COUNT; id++)
        if (others >> id & 1 &&
            !options_at_most_one(arguments, TAKES(WORKLOAD) | UINT64_C(1) << id))
            return false;
    return true;
}

int recorded_list(const cli_arguments *arguments, json_t *notes) {
    if (!is_alone(arguments)) return EXIT_USAGE;
    const char *path = arguments->option[OPTION_WORKLOAD];
    json_t *calls = workload_read(path), *found = json_object();
    int status = calls ? EXIT_DONE : console_fail("%s", tunedb_error());
    for (size_t k = 0; !status && k < json_array_size(calls); k++) {
        json_t *note = json_array_get(calls, k);
        owned_call parsed;
        if (arguments->option[OPTION_DEVICE]) json_object_del(note, "device");
        if (member_is(note, "op", "callback"))
            console_fail("%s: passing over calls[%zu], whose operator is a C function", path, k);
        else if (!workload_parse(note, NULL, &parsed))
            status = console_fail("%s: calls[%zu]: %s", path, k, tunedb_error());
        else if (!place(note, found))
            console_fail("%s: passing over calls[%zu]: this machine has no device \"%.40s\"; "
                         "--device names another",
                         path, k, member_text(note, "device"));
        else if (json_array_append(notes, note))
            status = console_fail("out of memory");
    }
    json_decref(calls);
    json_decref(found);
    return status;
}

/* `single` has the note's device. With --json its `answer` gets the result. */
static int run_note(const cli_arguments *single, json_t *note, problem_action *action) {
    ak_device *device;
    owned_call parsed;
    int status = problem_open_device(single, &device);
    if (status) return status;
    if (workload_parse(note, device, &parsed)) {
        char label[WORKLOAD_LABEL_SIZE];
        const char *id = problem_device_id(single, device);
        json_t *count = json_object_get(note, "count");
        workload_label(&parsed, label);
        parsed.options.algorithm = single->option[OPTION_ALGORITHM];
        if (single->answer) {
            json_object_set_new(single->answer, "problem", tunedb_text(label));
            json_object_set_new(single->answer, "device", json_string(id));
            json_object_set(single->answer, "count", count ? count : json_null());
        } else {
            printf("== %s on %s", console_printable(label), id);
            long long calls = json_integer_value(count);
            if (count) printf(", %lld call%s", calls, calls == 1 ? "" : "s");
            putchar('\n');
        }
        status = action(single, device, &parsed);
    } else {
        status = console_fail("%s", tunedb_error());
    }
    ak_device_close(device);
    return status;
}

/* One call that fails does not stop the others. */
int recorded_run(const cli_arguments *arguments, problem_action *action) {
    if (!arguments->option[OPTION_WORKLOAD]) return problem_run(arguments, action);
    json_t *notes = json_array(), *answers = json_array(), *note;
    int status = recorded_list(arguments, notes), worst = EXIT_DONE;
    if (!status && !json_array_size(notes))
        status = console_fail("the workload has no call to run");
    for (size_t k = 0; !status && (note = json_array_get(notes, k)); k++) {
        cli_arguments single = *arguments;
        if (*member_text(note, "device"))
            single.option[OPTION_DEVICE] = member_text(note, "device");
        if (!arguments->option[OPTION_JSON]) {
            if (k) putchar('\n');
        } else if (json_array_append_new(answers, single.answer = json_object())) {
            status = console_fail("out of memory");
            break;
        }
        int outcome = run_note(&single, note, action);
        if (outcome == EXIT_USAGE) status = outcome;
        if (outcome) worst = outcome;
    }
    if (!status && arguments->option[OPTION_JSON])
        status = console_print_json(json_incref(answers));
    json_decref(notes);
    json_decref(answers);
    return status ? status : worst;
}
