/* Decides what is tuned, on which devices, in what order and for how long. */
#include "schedule.h"

#include "cli/console.h"
#include "member.h"
#include "operations/table.h"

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

static bool open_device(tuning_schedule *schedule, const char *id) {
    task_device *device = &schedule->devices[schedule->device_count];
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
    schedule->device_count++;
    return true;
}

static void keep_first_gpu(tuning_schedule *schedule) {
    int gpu = 0;
    while (gpu < schedule->device_count && schedule->devices[gpu].is_cpu) gpu++;
    if (gpu == schedule->device_count) return;
    for (int k = 0; k < schedule->device_count; k++)
        if (k != gpu) close_device(&schedule->devices[k]);
    schedule->devices[0] = schedule->devices[gpu];
    schedule->device_count = 1;
}

bool schedule_open_devices(tuning_schedule *schedule, const char *name) {
    if (!name) name = getenv("AK_DEVICE");
    bool all = name && !strcasecmp(name, "all");
    if (name && *name && !all) return open_device(schedule, name);

    /* The host is listed first and tuned last. A device that will not open is passed over. */
    const char *id;
    for (int k = 1; k < SCHEDULE_MOST_DEVICES && (id = ak_device_list(k)); k++)
        if (open_device(schedule, id) && !all &&
            !schedule->devices[schedule->device_count - 1].is_cpu)
            break;
    if (!open_device(schedule, "host")) return false;
    if (!all) keep_first_gpu(schedule);
    return true;
}

/* ---- Tasks -------------------------------------------------------------- */

static bool same_key(const tunedb_problem *a, const tunedb_problem *b) {
    return !strcmp(a->operation, b->operation) && !strcmp(a->layout, b->layout) &&
           !strcmp(a->src, b->src) && !strcmp(a->acc, b->acc) && !strcmp(a->dst, b->dst) &&
           !strcmp(a->op, b->op) && !strcmp(a->features, b->features) &&
           a->length_class == b->length_class && a->slices_class == b->slices_class;
}

bool schedule_add(tuning_schedule *schedule, json_t *note, double least_seconds) {
    owned_call parsed;
    if (!workload_parse(note, NULL, &parsed)) return !console_fail("%s", workload_error());
    for (int axis = 0; axis < parsed.src.rank; axis++)
        if (!parsed.src.shape[axis]) return true;
    for (int k = 0; k < schedule->task_count; k++)
        if (same_key(&schedule->tasks[k].key, &parsed.key)) return true;
    tuning_task *tasks = realloc(
        schedule->tasks, (size_t)(schedule->task_count + schedule->device_count) * sizeof *tasks);
    if (!tasks) return !console_fail("out of memory");
    schedule->tasks = tasks;

    for (int k = 0; k < schedule->device_count; k++) {
        double cost = schedule->devices[k].handle ? 1 : 0.5; /* The host has nothing to compile. */
        tuning_task *task = &tasks[schedule->task_count++];
        *task = (tuning_task){.device = &schedule->devices[k],
                              .note = json_incref(note),
                              .key = parsed.key,
                              .bytes = workload_bytes(&parsed),
                              .least_seconds = cost * least_seconds};
        task->weight = cost * (1 + fmin(3, (double)task->bytes / 0x1p27));
        workload_label(&parsed, task->label);
    }
    return true;
}

static json_t *note_of(const tuner_operation *operation, const usual_problem *usual) {
    owned_call made;
    owned_call_begin(&made, operation->id);
    made.call.op = usual->op;
    made.src = ak_dense(NULL, usual->type, NULL, usual->shape[1] ? 2 : 1, usual->shape);
    made.options.axis_mask = usual->shape[1] ? AK_AXIS(usual->axis) : 0;
    operation->add_outputs(&made, AK_NONE);
    return workbench_to_json(&made.call);
}

bool schedule_add_usual(tuning_schedule *schedule, double budget) {
    bool ok = true;
    const tuner_operation *operation;
    for (int32_t id = 1; (operation = tuner_operation_find(id)); id++)
        for (const usual_problem *usual = operation->usual; ok && usual && usual->type; usual++) {
            json_t *note = note_of(operation, usual);
            ok = schedule_add(schedule, note, usual->seconds * fmin(1, budget / 120));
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

static double share_of(const tuning_schedule *schedule, const tuning_task *task, double time_left) {
    double weights = 0;
    for (const tuning_task *later = task; later < schedule->tasks + schedule->task_count; later++)
        if (later->due) weights += later->weight;
    return fmin(time_left, fmax(task->least_seconds, time_left * task->weight / weights));
}

/* Gives each task that is due a turn. Returns whether any had one. */
static bool run_round(tuning_schedule *schedule, tuning_session *session) {
    bool any = false;
    for (int k = 0; k < schedule->task_count && !session_is_over(session); k++) {
        tuning_task *task = &schedule->tasks[k];
        double time_left = session_time_left(session);
        if (!task->due || (session->budget_binds && time_left < entry_cost(task))) continue;
        session->progress.fraction = (double)k / schedule->task_count;
        task_tune(session, task, measure_now() + share_of(schedule, task, time_left));
        any = session->budget_binds = true;
    }
    return any;
}

static bool begin_runs(tuning_schedule *schedule, tuning_session *session) {
    char version[40];
    snprintf(version, sizeof version, "%d.%d.%d", AK_VERSION / 10000, AK_VERSION / 100 % 100,
             AK_VERSION % 100);
    for (int k = 0; k < schedule->device_count; k++) {
        task_device *device = &schedule->devices[k];
        tunedb_device identity = workbench_identity(device->handle);
        if (!tunedb_begin_run(session->database, &identity, version, &device->run))
            return session_break(session, tunedb_error());
        progress_say(&session->progress, "Tuning %s (%s)", device->id, identity.name);
    }
    return true;
}

/* Problems that have no choice yet come first, so that a second run reaches what the first did not.
 * Time that is left over goes round again. */
void schedule_run(tuning_schedule *schedule, tuning_session *session) {
    if (!begin_runs(schedule, session)) return;
    tuning_task *end = schedule->tasks + schedule->task_count;
    for (tuning_task *task = schedule->tasks; task < end; task++)
        task->due = session->settings.fresh || !is_tuned(session, task);
    run_round(schedule, session);
    do {
        for (tuning_task *task = schedule->tasks; task < end; task++) task->due = !task->finished;
    } while (run_round(schedule, session));
}

void schedule_release(tuning_schedule *schedule) {
    for (int k = 0; k < schedule->task_count; k++) json_decref(schedule->tasks[k].note);
    free(schedule->tasks);
    for (int k = 0; k < schedule->device_count; k++) close_device(&schedule->devices[k]);
}
