/* Turns the search's questions into requests to workers; worker.c answers them. */
#include "trial.h"

#include "ahead.h"
#include "candidate.h"
#include "member.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { KERNEL_KEY_SIZE = 128 };

static int first_line(const char *text) {
    return (int)strcspn(text, "\n");
}

json_t *trial_candidate(trial_state *trial, int point) {
    const search_space *space = trial->search->space;
    char text[SPACE_TEXT_SIZE];
    json_t *candidate = json_object_get(trial->candidates, space_describe(space, point, text));
    if (candidate) return json_is_null(candidate) ? NULL : candidate;

    ak_status status;
    candidate =
        candidate_describe(trial->call, text, space_variant_of(space, point)->hash, &status);
    /* A refusal is a variant's right, but a mistake in its file is news to its author. */
    if (status == AK_ERR_COMPILE && !trial->told_of_mistake) {
        trial->told_of_mistake = true;
        progress_say(&trial->session->progress, "%s: %s: %s", trial->task->label, text, ak_error());
    }
    if (!json_object_set_new(trial->candidates, text, candidate ? candidate : json_null()))
        return candidate;
    session_break(trial->session, "out of memory");
    return NULL;
}

void trial_mark_tried(trial_state *trial, int point) {
    json_object_set_new(trial->tried, member_text(trial_candidate(trial, point), "source_hash"),
                        json_true());
}

static const char *algorithm_of(trial_state *trial, int point) {
    return point == COPY_POINT ? NULL : member_text(trial_candidate(trial, point), "algorithm");
}

static const char *kernel_of(trial_state *trial, int point, char key[KERNEL_KEY_SIZE]) {
    snprintf(key, KERNEL_KEY_SIZE, "%s %s", trial->task->device->id,
             member_text(trial_candidate(trial, point), "kernel"));
    return key;
}

/* ---- The database ------------------------------------------------------- */

static void store(trial_state *trial, int point, bool final, const char *status, const char *reason,
                  double seconds, int samples) {
    tuning_task *task = trial->task;
    json_t *candidate = trial_candidate(trial, point);
    json_t *row = json_pack("{ss sO sO sI ss ss* so* si}", "stage", final ? "final" : "search",
                            "algorithm", json_object_get(candidate, "algorithm"), "source_hash",
                            json_object_get(candidate, "source_hash"), "bytes",
                            (json_int_t)task->bytes, "status", status, "reason", reason, "seconds",
                            seconds > 0 ? json_real(seconds) : NULL, "samples", samples);
    if (!tunedb_add_measurement(trial->session->database, &task->device->run, &task->key, row))
        session_break(trial->session, tunedb_error());
    json_decref(row);
    trial_mark_tried(trial, point);
    trial->session->budget_binds |= point == trial->search->space->default_point;
}

static void store_failure(trial_state *trial, int point, const char *status, const char *reason) {
    tuning_task *task = trial->task;
    store(trial, point, false, status, reason, 0, 0);
    task->failed++;
    progress_say(&trial->session->progress, "%s %s: %s: %s: %.*s", task->device->id, task->label,
                 algorithm_of(trial, point), status, first_line(reason), reason);
    if (strcmp(status, "hang") != 0) return;
    const char *name = space_variant_of(trial->search->space, point)->name;
    json_int_t hangs = json_integer_value(json_object_get(task->device->hangs, name));
    json_object_set_new(task->device->hangs, name, json_integer(hangs + 1));
}

static void report(void *context, int point, bool final, double seconds, int samples) {
    trial_state *trial = context;
    if (seconds <= 0) {
        store_failure(trial, point, "error", "the device's clock gave no positive time");
        return;
    }
    store(trial, point, final, "ok", NULL, seconds, samples);
    trial->task->timed += !final;

    progress_bar *bar = &trial->session->progress;
    int best = search_best(trial->search, NULL);
    snprintf(bar->best, sizeof bar->best, "%.1f GB/s %s",
             (double)trial->task->bytes / trial->search->points[best].score / 1e9,
             algorithm_of(trial, best));
}

/* ---- The worker --------------------------------------------------------- */

static json_t *call_request(const trial_state *trial, const char *what, const char *algorithm) {
    return json_pack("{ss ss sO sI ss*}", "do", what, "device", trial->task->device->id, "call",
                     trial->task->note, "seed", (json_int_t)trial->session->settings.seed,
                     "algorithm", algorithm);
}

static bool is_ok(json_t *reply) {
    return !strcmp(member_text(reply, "status"), "ok");
}

/* Takes the request. NULL if the session is over. A worker in which a kernel has misbehaved may
 * be damaged anywhere, so it is replaced. */
static json_t *ask(trial_state *trial, json_t *request, double seconds) {
    tuning_session *session = trial->session;
    if (!child_ask(&session->worker, request)) {
        char reason[200];
        snprintf(reason, sizeof reason, "cannot start a worker: %s", strerror(errno));
        session_break(session, reason);
        return NULL;
    }
    json_t *reply = session_await(session, &session->worker, seconds);
    const char *status = member_text(reply, "status");
    if (!is_ok(reply) && strcmp(status, "compile") != 0 && strcmp(status, "refused") != 0) {
        child_kill(&session->worker);
        json_object_clear(trial->verified);
        trial->loaded = false;
    }
    return reply;
}

/* Large arrays take time to fill and to check, whatever the candidate. */
static double deadline(const trial_state *trial) {
    return trial->session->settings.deadline + floor((double)trial->task->bytes / 50e6);
}

static bool load(trial_state *trial) {
    if (trial->loaded) return true;
    json_t *reply = ask(trial, call_request(trial, "load", NULL), 60 + 4 * deadline(trial));
    trial->loaded = is_ok(reply);
    if (reply && !trial->loaded) {
        trial->abandoned = true;
        progress_say(&trial->session->progress, "%s %s cannot be tuned: %s",
                     trial->task->device->id, trial->task->label, member_text(reply, "reason"));
    }
    json_decref(reply);
    return trial->loaded;
}

static sample_outcome ask_about(trial_state *trial, const char *what, int point, double *seconds) {
    json_t *request = json_pack("{ss ss*}", "do", what, "algorithm", algorithm_of(trial, point));
    json_t *reply = ask(trial, request, deadline(trial));
    sample_outcome outcome = !reply ? SAMPLE_STOPPED : is_ok(reply) ? SAMPLE_TAKEN : SAMPLE_FAILED;
    *seconds = json_number_value(json_object_get(reply, "seconds"));
    if (outcome == SAMPLE_FAILED && point != COPY_POINT)
        store_failure(trial, point, member_text(reply, "status"), member_text(reply, "reason"));
    json_decref(reply);
    return outcome;
}

static sample_outcome sample(void *context, int point, double *seconds) {
    trial_state *trial = context;
    if (session_is_over(trial->session) || !load(trial)) return SAMPLE_STOPPED;
    const char *algorithm = algorithm_of(trial, point);
    if (algorithm && !json_object_get(trial->verified, algorithm)) {
        char kernel[KERNEL_KEY_SIZE];
        ahead_claim(trial->session, kernel_of(trial, point, kernel));
        sample_outcome outcome = ask_about(trial, "verify", point, seconds);
        if (outcome != SAMPLE_TAKEN) return outcome;
        json_object_set_new(trial->verified, algorithm, json_true());
    }
    if (trial->task->device->is_cpu) ahead_pause(trial->session);
    return ask_about(trial, "time", point, seconds);
}

/* ---- The rest of the rig ------------------------------------------------ */

/* The host compiles nothing. An OpenCL driver may have a cache of its own; NVRTC has only ours. */
static bool can_compile_ahead(ak_device *device) {
    const char *backend = ak_device_get(device, "backend"), *cache = ak_device_get(device, "cache");
    return !strcmp(backend, "opencl") || (!strcmp(backend, "cuda") && cache && *cache);
}

static void foresee(void *context, const int *points, int count) {
    trial_state *trial = context;
    if (!can_compile_ahead(trial->task->device->handle)) return;
    for (int k = 0; k < count; k++) {
        char kernel[KERNEL_KEY_SIZE];
        ahead_offer(trial->session, kernel_of(trial, points[k], kernel),
                    call_request(trial, "compile", algorithm_of(trial, points[k])));
    }
}

static bool is_legal(void *context, int point) {
    trial_state *trial = context;
    json_t *candidate = trial_candidate(trial, point);
    bool obligatory =
        point == trial->search->incumbent || point == trial->search->space->default_point;
    return candidate &&
           (obligatory || !json_object_get(trial->tried, member_text(candidate, "source_hash")));
}

static double now(void *context) {
    (void)context;
    return measure_now();
}

search_rig trial_rig(trial_state *trial) {
    return (search_rig){trial, now, is_legal, foresee, sample, report};
}
