/* Decides what is tuned, on which devices, in what order and for how long. */
#include "agenda.h"

#include "cli/console.h"
#include "member.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ---- Devices ------------------------------------------------------------ */

static void close_device(task_device *device) {
    ak_device_close(device->handle);
    json_decref(device->lags);
    json_decref(device->hangs);
}

static bool open_device(tuning_agenda *agenda, const char *id) {
    task_device *device = &agenda->devices[agenda->device_count];
    *device = (task_device){.lags = json_object(), .hangs = json_object()};
    const char *variants = getenv("AK_VARIANTS");
    json_t *facts;
    /* Only ak_device_set refuses a folder of variants that cannot be used. */
    if (ak_device_open(id, &device->handle) ||
        (variants && *variants && ak_device_set(device->handle, "variants", variants)) ||
        workbench_facts(device->handle, &facts)) {
        console_fail_library();
        close_device(device);
        return false;
    }
    const char *colon = strchr(id, ':');
    snprintf(device->id, sizeof device->id, device->handle ? "%s:%ld" : "%s",
             ak_device_get(device->handle, "backend"), colon ? strtol(colon + 1, NULL, 10) : 0);
    device->is_cpu = strcmp(member_text(facts, "kind"), "gpu") != 0;
    json_decref(facts);
    agenda->device_count++;
    return true;
}

static void keep_first_gpu(tuning_agenda *agenda) {
    int gpu = 0;
    while (gpu < agenda->device_count && agenda->devices[gpu].is_cpu) gpu++;
    if (gpu == agenda->device_count) return;
    for (int k = 0; k < agenda->device_count; k++)
        if (k != gpu) close_device(&agenda->devices[k]);
    agenda->devices[0] = agenda->devices[gpu];
    agenda->device_count = 1;
}

bool agenda_open_devices(tuning_agenda *agenda, const char *name) {
    if (!name) name = getenv("AK_DEVICE");
    bool all = name && !strcasecmp(name, "all");
    if (name && *name && !all) return open_device(agenda, name);

    /* The host is listed first and tuned last. A device that will not open is passed over. */
    const char *id;
    for (int k = 1; k < AGENDA_MOST_DEVICES && (id = ak_device_list(k)); k++)
        if (open_device(agenda, id) && !all && !agenda->devices[agenda->device_count - 1].is_cpu)
            break;
    if (!open_device(agenda, "host")) return false;
    if (!all) keep_first_gpu(agenda);
    return true;
}

/* ---- Tasks -------------------------------------------------------------- */

static bool same_key(const tunedb_problem *a, const tunedb_problem *b) {
    return !strcmp(a->operation, b->operation) && !strcmp(a->layout, b->layout) &&
           !strcmp(a->src, b->src) && !strcmp(a->acc, b->acc) && !strcmp(a->dst, b->dst) &&
           !strcmp(a->op, b->op) && !strcmp(a->features, b->features) &&
           a->length_class == b->length_class && a->slices_class == b->slices_class;
}

bool agenda_add(tuning_agenda *agenda, json_t *note, double least_seconds) {
    workload_call parsed;
    if (!workload_parse(note, NULL, &parsed)) return !console_fail("%s", workload_error());
    for (int axis = 0; axis < parsed.src.rank; axis++)
        if (!parsed.src.shape[axis]) return true;
    for (int k = 0; k < agenda->task_count; k++)
        if (same_key(&agenda->tasks[k].key, &parsed.key)) return true;
    tuning_task *tasks =
        realloc(agenda->tasks, (size_t)(agenda->task_count + agenda->device_count) * sizeof *tasks);
    if (!tasks) return !console_fail("out of memory");
    agenda->tasks = tasks;

    for (int k = 0; k < agenda->device_count; k++) {
        double cost = agenda->devices[k].handle ? 1 : 0.5; /* The host has nothing to compile. */
        tuning_task *task = &tasks[agenda->task_count++];
        *task = (tuning_task){.device = &agenda->devices[k],
                              .note = json_incref(note),
                              .key = parsed.key,
                              .bytes = workload_bytes(&parsed),
                              .least_seconds = cost * least_seconds};
        task->weight = cost * (1 + fmin(3, (double)task->bytes / 0x1p27));
        workload_label(&parsed, task->label);
    }
    return true;
}

/* Auto goes by type before size, so a type that is tuned at all needs a large and a small size
 * together, and an axis its extreme shapes. Seconds are those of a two-minute budget. */
static const struct {
    const char *type, *op;
    int log_rows, log_columns, axis; /* With no rows, a vector. */
    double seconds;
} usual[] = {
    {"i32", "add", 0, 26, 0, 11}, {"f32", "add", 0, 26, 0, 9},  {"i32", "add", 0, 20, 0, 4},
    {"f32", "add", 0, 20, 0, 3},  {"i32", "add", 0, 16, 0, 3},  {"f32", "add", 0, 16, 0, 3},
    {"f32", "add", 12, 12, 1, 4}, {"f32", "add", 12, 12, 0, 4}, {"i64", "add", 0, 16, 0, 2},
    {"i64", "add", 0, 25, 0, 5},  {"f64", "add", 0, 16, 0, 2},  {"f64", "add", 0, 25, 0, 5},
    {"f32", "add", 18, 4, 1, 2},  {"f32", "add", 18, 4, 0, 2},  {"f32", "add", 4, 18, 1, 2},
    {"f32", "add", 4, 18, 0, 2},  {"i32", "add", 0, 10, 0, 1},  {"f32", "add", 0, 10, 0, 1},
    {"i32", "add", 0, 23, 0, 2},  {"f32", "add", 0, 23, 0, 2},  {"f32", "max", 0, 16, 0, 2},
    {"f32", "max", 0, 25, 0, 4},  {"i64", "add", 0, 20, 0, 2},  {"f64", "add", 0, 20, 0, 2},
    {"i32", "max", 0, 16, 0, 2},  {"i32", "max", 0, 25, 0, 4},  {"i8", "add", 0, 16, 0, 2},
    {"i8", "add", 0, 27, 0, 4},   {"i16", "add", 0, 16, 0, 2},  {"i16", "add", 0, 26, 0, 4},
};

bool agenda_add_usual(tuning_agenda *agenda, double budget) {
    bool ok = true;
    for (size_t k = 0; ok && k < sizeof usual / sizeof *usual; k++) {
        int rows = usual[k].log_rows;
        json_t *array = json_pack("{ss s[o*i]}", "type", usual[k].type, "shape",
                                  rows ? json_integer(1 << rows) : NULL, 1 << usual[k].log_columns);
        json_t *note =
            json_pack("{ss ss sO so so*}", "operation", "scan", "op", usual[k].op, "src", array,
                      "dst", array, "axes", rows ? json_pack("[i]", usual[k].axis) : NULL);
        ok = agenda_add(agenda, note, usual[k].seconds * fmin(1, budget / 120));
        json_decref(note);
    }
    return ok;
}

/* ---- Time --------------------------------------------------------------- */

/* Roughly what it takes to make a task's arrays and try one candidate. */
static double entry_cost(const tuning_task *task) {
    return 0.1 + (double)task->bytes / 200e6;
}

static bool is_tuned(tuning_session *session, const tuning_task *task) {
    json_t *history = tunedb_history(session->database, &task->device->run, &task->key);
    if (!history) session_break(session, tunedb_error());
    bool tuned = json_object_get(history, "tuning");
    json_decref(history);
    return tuned;
}

static double share_of(const tuning_agenda *agenda, const tuning_task *task, double time_left) {
    double weights = 0;
    for (const tuning_task *later = task; later < agenda->tasks + agenda->task_count; later++)
        if (later->due) weights += later->weight;
    return fmin(time_left, fmax(task->least_seconds, time_left * task->weight / weights));
}

/* Gives each task that is due a turn. Returns whether any had one. */
static bool run_round(tuning_agenda *agenda, tuning_session *session) {
    bool any = false;
    for (int k = 0; k < agenda->task_count && !session_is_over(session); k++) {
        tuning_task *task = &agenda->tasks[k];
        double time_left = session_time_left(session);
        if (!task->due || (session->budget_binds && time_left < entry_cost(task))) continue;
        session->progress.fraction = (double)k / agenda->task_count;
        task_tune(session, task, measure_now() + share_of(agenda, task, time_left));
        any = session->budget_binds = true;
    }
    return any;
}

static bool begin_runs(tuning_agenda *agenda, tuning_session *session) {
    char version[40];
    snprintf(version, sizeof version, "%d.%d.%d", AK_VERSION / 10000, AK_VERSION / 100 % 100,
             AK_VERSION % 100);
    for (int k = 0; k < agenda->device_count; k++) {
        task_device *device = &agenda->devices[k];
        tunedb_device identity = workbench_identity(device->handle);
        if (!tunedb_begin_run(session->database, &identity, version, &device->run))
            return session_break(session, tunedb_error());
        progress_say(&session->progress, "Tuning %s (%s)", device->id, identity.name);
    }
    return true;
}

/* Problems that have no choice yet come first, so that a second run reaches what the first did not.
 * Time that is left over goes round again. */
void agenda_run(tuning_agenda *agenda, tuning_session *session) {
    if (!begin_runs(agenda, session)) return;
    tuning_task *end = agenda->tasks + agenda->task_count;
    for (tuning_task *task = agenda->tasks; task < end; task++)
        task->due = session->settings.fresh || !is_tuned(session, task);
    run_round(agenda, session);
    do {
        for (tuning_task *task = agenda->tasks; task < end; task++) task->due = !task->finished;
    } while (run_round(agenda, session));
}

void agenda_release(tuning_agenda *agenda) {
    for (int k = 0; k < agenda->task_count; k++) json_decref(agenda->tasks[k].note);
    free(agenda->tasks);
    for (int k = 0; k < agenda->device_count; k++) close_device(&agenda->devices[k]);
}
