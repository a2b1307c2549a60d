/* Decides what is tuned, on which devices and in what order. */
#include "schedule.h"

#include "cli/console.h"
#include "operations/operation.h"
#include "verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ---- Devices ------------------------------------------------------------ */

static void close_device(task_device *device) {
    ak_device_close(device->handle);
    ak_device_close(device->compiler);
    json_decref(device->lags);
    json_decref(device->hangs);
}

/* False after a message. */
static bool open_device(tuning_schedule *schedule, const char *id) {
    task_device *device = &schedule->devices[schedule->device_count];
    *device = (task_device){0};
    if (ak_device_open(id, &device->handle)) return !console_fail_library();
    device->lags = json_object();
    device->hangs = json_object();
    const char *colon = strchr(id, ':');
    snprintf(device->id, sizeof device->id, device->handle ? "%s:%ld" : "%s",
             ak_device_get(device->handle, "backend"), colon ? strtol(colon + 1, NULL, 10) : 0);
    device->is_cpu = !workbench_is_gpu(device->handle);
    const char *finding;
    if (!device->handle && workbench_probe("cc", &finding))
        ak_device_open("cc:0", &device->compiler);
    schedule->device_count++;
    return true;
}

static void keep_latest_device(tuning_schedule *schedule) {
    for (int k = 0; k < schedule->device_count - 1; k++) close_device(&schedule->devices[k]);
    schedule->devices[0] = schedule->devices[schedule->device_count - 1];
    schedule->device_count = 1;
}

static bool open_usual(tuning_schedule *schedule, const char *name) {
    if (!name) name = getenv("AK_DEVICE");
    bool all = name && !strcasecmp(name, "all");
    if (name && *name && !all) return open_device(schedule, name);

    /* The host is listed first and tuned last. A device that will not open is passed over, and so
     * is cc, to which the host's problems go if they have source text. */
    const char *id;
    for (int k = 1; k < SCHEDULE_MOST_DEVICES && (id = ak_device_list(k)); k++)
        if (strcmp(id, "cc:0") != 0 && open_device(schedule, id) && !all &&
            !schedule->devices[schedule->device_count - 1].is_cpu) {
            keep_latest_device(schedule);
            return true;
        }
    return open_device(schedule, "host");
}

void schedule_open_devices(tuning_schedule *schedule, const char *name) {
    if (!open_usual(schedule, name)) console_quit(EXIT_FAILED);
    schedule->usual_count = schedule->device_count;
}

static task_device *find_device(tuning_schedule *schedule, const char *id) {
    for (int k = 0; k < schedule->device_count; k++)
        if (!strcmp(schedule->devices[k].id, id)) return &schedule->devices[k];
    if (schedule->device_count == SCHEDULE_MOST_DEVICES)
        console_give_up("one run takes at most %d devices", SCHEDULE_MOST_DEVICES);
    if (!open_device(schedule, id)) console_quit(EXIT_FAILED);
    return &schedule->devices[schedule->device_count - 1];
}

/* ---- Tasks -------------------------------------------------------------- */

static bool same_key(const tunedb_problem *a, const tunedb_problem *b) {
    return !strcmp(a->operation, b->operation) && !strcmp(a->layout, b->layout) &&
           !strcmp(a->src, b->src) && !strcmp(a->acc, b->acc) && !strcmp(a->dst, b->dst) &&
           !strcmp(a->op, b->op) && !strcmp(a->features, b->features) &&
           !strcmp(a->form, b->form) && a->length_class == b->length_class &&
           a->slices_class == b->slices_class;
}

/* A search is shorter where nothing is compiled. */
static double cost_of(const task_device *device) {
    return device->handle || device->compiler ? 1 : 0.5;
}

/* Arrays on an OpenCL CPU device are rare beside the host's, where both are tuned unasked. */
static bool is_minor(const tuning_schedule *schedule, const task_device *device) {
    return device->handle && device->is_cpu && schedule->usual_count > 1;
}

/* The device's task with the call's key, which is added if there is none. */
static tuning_task *find_task(tuning_schedule *schedule, task_device *device, json_t *note,
                              const owned_call *parsed) {
    FOR_EACH_TASK(task, schedule)
        if (task->device == device && same_key(&task->key, &parsed->key)) return task;
    size_t size = (size_t)(schedule->task_count + 1) * sizeof(tuning_task);
    schedule->tasks = console_allocated(realloc(schedule->tasks, size));
    tuning_task *task = &schedule->tasks[schedule->task_count++];
    *task = (tuning_task){.device = device,
                          .note = workload_call_alone(note),
                          .key = parsed->key,
                          .bytes = owned_call_bytes(parsed, 0),
                          .next_visit = INFINITY};
    task->weight = cost_of(device) * (1 + fmin(3, (double)task->bytes / 0x1p27));
    workload_label(parsed, task->label);
    console_printable(task->label);
    return task;
}

static bool runs_on_cc(const task_device *device, const owned_call *parsed) {
    json_auto_t *choice = NULL;
    return !device->handle && !workbench_generate(&parsed->call, NULL, &choice) &&
           member_is(choice, "runner", "cc");
}

void schedule_add(tuning_schedule *schedule, json_t *note) {
    owned_call parsed;
    if (!workload_parse(note, NULL, &parsed)) console_give_up("%s", tunedb_error());
    for (int axis = 0; axis < parsed.src.rank; axis++)
        if (!parsed.src.shape[axis]) return;
    const char *id = member_text(note, "device");
    for (int k = 0; k < (*id ? 1 : schedule->usual_count); k++) {
        task_device *device = *id ? find_device(schedule, id) : &schedule->devices[k];
        if (runs_on_cc(device, &parsed)) device = find_device(schedule, "cc:0");
        find_task(schedule, device, note, &parsed)->calls += fmax(1, member_number(note, "count"));
    }
}

static int heavier_first(const void *a, const void *b) {
    double first = ((const tuning_task *)a)->weight, second = ((const tuning_task *)b)->weight;
    return (first < second) - (first > second);
}

/* Calls on a device are only queued, so a recording cannot time them. Their size tells enough. */
void schedule_follow_workload(tuning_schedule *schedule, double budget) {
    FOR_EACH_TASK(task, schedule) {
        double overhead = task->device->handle ? 1e-5 : 1e-7;
        double bytes_per_second = task->device->is_cpu ? 2e10 : 1e12;
        task->weight = task->calls * (overhead + (double)task->bytes / bytes_per_second);
        task->least_seconds = cost_of(task->device) * fmin(2, budget / 60);
    }
    qsort(schedule->tasks, (size_t)schedule->task_count, sizeof *schedule->tasks, heavier_first);
}

static void add_usual(tuning_schedule *schedule, const tuner_operation *operation,
                      const usual_problem *usual, const task_device *device, double budget) {
    static const double MINOR_WEIGHT = 0.1;
    int first = schedule->task_count;
    owned_call made;
    tuner_operation_describe(operation, usual, NULL, 0, &made);
    json_auto_t *note = workbench_to_json(&made.call);
    json_object_set_new(note, "device", json_string(device->id));
    schedule_add(schedule, note);
    for (tuning_task *task = schedule->tasks + first; task < schedule->tasks + schedule->task_count;
         task++) {
        task->least_seconds = cost_of(device) * usual->seconds * fmin(1, budget / 120);
        if (is_minor(schedule, device)) task->weight *= MINOR_WEIGHT;
    }
}

static void add_rank(tuning_schedule *schedule, usual_rank rank, bool of_minor_devices,
                     double budget) {
    const tuner_operation *operation;
    for (int32_t id = 1; (operation = tuner_operation_find(id)); id++)
        for (const usual_problem *usual = operation->usual; usual && usual->type; usual++)
            for (int k = 0; usual->rank == rank && k < schedule->usual_count; k++)
                if (is_minor(schedule, &schedule->devices[k]) == of_minor_devices)
                    add_usual(schedule, operation, usual, &schedule->devices[k], budget);
}

void schedule_add_usual(tuning_schedule *schedule, double budget) {
    for (int minor = 0; minor < 2; minor++)
        for (usual_rank rank = USUAL_HEADLINE; rank <= USUAL_RARE; rank++)
            add_rank(schedule, rank, minor, budget);
}

/* Another version may have had another key for the same call, so its tuning is filed anew. */
static void add_old_choices_of(tuning_schedule *schedule, tunedb *database, task_device *device,
                               json_t *problems) {
    FOR_EACH_ITEM(problem, problems) {
        json_t *tuning = json_object_get(problem, "tuning");
        json_t *note = json_object_get(tuning, "call");
        owned_call parsed;
        if (verdict_is_current(tuning) || !workload_parse(note, NULL, &parsed)) continue;
        if (!verdict_has_todays_kernels(tuning) && !tunedb_refile(database, note, &parsed.key))
            console_give_up("%s", tunedb_error());
        if (verdict_keeps_default(tuning)) continue;
        int asked_for = schedule->task_count;
        tuning_task *task = find_task(schedule, device, note, &parsed);
        task->has_old_choice = true;
        task->finished |= schedule->task_count > asked_for;
    }
}

/* Choices from another driver serve too, so they are taken as well. */
void schedule_add_old_choices(tuning_schedule *schedule, tunedb *database) {
    json_auto_t *export = tunedb_export(database, false);
    if (!export) console_give_up("%s", tunedb_error());
    for (int k = 0; k < schedule->device_count; k++) {
        tunedb_device identity = workbench_identity(schedule->devices[k].handle);
        FOR_EACH_ITEM(stored, json_object_get(export, "devices")) {
            if (member_is(stored, "backend", identity.backend) &&
                member_is(stored, "name", identity.name) &&
                identity.compute_units == (int)member_number(stored, "compute_units"))
                add_old_choices_of(schedule, database, &schedule->devices[k],
                                   json_object_get(stored, "problems"));
        }
    }
}

void schedule_release(tuning_schedule *schedule) {
    FOR_EACH_TASK(task, schedule) {
        task_release(task);
        json_decref(task->note);
    }
    free(schedule->tasks);
    for (int k = 0; k < schedule->device_count; k++) close_device(&schedule->devices[k]);
}
