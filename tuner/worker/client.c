/* Turns the search's questions into requests to workers; serve.c answers them. */
#include "client.h"

#include "candidate.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { KERNEL_KEY_SIZE = 128 };

static int first_line(const char *text) {
    return (int)strcspn(text, "\n");
}

json_t *client_candidate(task_work *work, int point) {
    const search_space *space = &work->space;
    char text[SPACE_TEXT_SIZE];
    json_t *candidate = json_object_get(work->candidates, space_describe(space, point, text));
    if (candidate) return json_is_null(candidate) ? NULL : candidate;

    ak_status status;
    const space_variant *variant = space_variant_of(space, point);
    candidate = candidate_describe(variant->is_borrowed ? &work->compiled.call : &work->parsed.call,
                                   text, variant->hash, &status);
    /* A refusal is a variant's right, but a mistake in its file is news to its author. */
    if (status == AK_ERR_COMPILE && !work->told_of_mistake) {
        work->told_of_mistake = true;
        session_say(work->session, "%s: %s: %s", work->task->label, text, ak_error());
    }
    json_object_set_new(work->candidates, text, candidate ? candidate : json_null());
    return candidate;
}

void client_mark_tried(task_work *work, int point) {
    json_object_set_new(work->tried, member_text(client_candidate(work, point), "source_hash"),
                        json_true());
}

static const char *algorithm_of(task_work *work, int point) {
    return search_is_yardstick(point) ? NULL
                                      : member_text(client_candidate(work, point), "algorithm");
}

static const char *kernel_of(task_work *work, int point, char key[KERNEL_KEY_SIZE]) {
    snprintf(key, KERNEL_KEY_SIZE, "%s %s", work->task->device->id,
             member_text(client_candidate(work, point), "kernel"));
    return key;
}

/* ---- The database ------------------------------------------------------- */

void client_store(const task_work *work, const char *stage, const json_t *candidate,
                  const char *status, const char *reason, double seconds, int samples) {
    const tuning_task *task = work->task;
    json_auto_t *row = json_pack(
        "{ss ss ss sI ss ss* so* si}", "stage", stage, "algorithm",
        member_text(candidate, "algorithm"), "source_hash", member_text(candidate, "source_hash"),
        "bytes", (json_int_t)task->bytes, "status", status, "reason", reason, "seconds",
        seconds > 0 ? json_real(seconds) : NULL, "samples", samples);
    if (!tunedb_add_measurement(work->session->database, &task->device->run, &task->key, row))
        session_break(work->session, tunedb_error());
}

static void store_failure(task_work *work, int point, const char *status, const char *reason) {
    tuning_task *task = work->task;
    client_store(work, "search", client_candidate(work, point), status, reason, 0, 0);
    client_mark_tried(work, point);
    task->failed++;
    session_say(work->session, "%s %s: %s: %s: %.*s", task->device->id, task->label,
                algorithm_of(work, point), status, first_line(reason), reason);
    if (strcmp(status, "hang") != 0) return;
    const char *name = space_variant_of(&work->space, point)->name;
    json_int_t hangs = json_integer_value(json_object_get(task->device->hangs, name));
    json_object_set_new(task->device->hangs, name, json_integer(hangs + 1));
}

static void report(void *context, int point, bool final, double seconds, int samples) {
    task_work *work = context;
    if (seconds <= 0) {
        store_failure(work, point, "error", "the device's clock gave no positive time");
        return;
    }
    client_store(work, final ? "final" : "search", client_candidate(work, point), "ok", NULL,
                 seconds, samples);
    client_mark_tried(work, point);
    work->task->timed += !final;

    progress_bar *bar = &work->session->progress;
    int best = search_best(&work->search, NULL);
    snprintf(bar->best, sizeof bar->best, "%.1f GB/s %s",
             (double)work->task->bytes / work->search.points[best].score / 1e9,
             algorithm_of(work, best));
}

/* ---- Compiling ahead ---------------------------------------------------- */

/* Compiles kernels ahead of their measurement, on every core. The compilers are workers of their
 * own, since PoCL compiles one kernel at a time in a process, and they hand their results over
 * through the kernel caches. Their failures are ignored: the measuring worker meets them again. */

/* A timing on the same cores freezes the compilers, until the next offer or claim. */
static void set_paused(tuning_session *session, bool paused) {
    if (session->compilers_paused == paused) return;
    session->compilers_paused = paused;
    for (int k = 0; k < session->compiler_count; k++)
        process_signal(&session->compilers[k].process, paused ? SIGSTOP : SIGCONT);
}

/* Takes `reply`. A kernel that went wrong may have damaged the process. */
static void finish(session_compiler *compiler, json_t *reply) {
    if (!reply || json_object_get(reply, "reason")) process_kill(&compiler->process);
    compiler->kernel[0] = '\0';
    json_decref(reply);
}

static bool is_idle(const tuning_session *session, session_compiler *compiler) {
    json_t *reply;
    if (compiler->kernel[0] && (process_listen(&compiler->process, 0, -1, &reply) ||
                                measure_now() - compiler->since > session->settings.deadline))
        finish(compiler, reply);
    return !compiler->kernel[0];
}

/* Hands `request` to an idle compiler, unless some process has had this kernel. */
static void precompile_offer(tuning_session *session, const char *kernel, json_t *request) {
    set_paused(session, false);
    for (int k = 0; k < session->compiler_count && !json_object_get(session->kernels, kernel);
         k++) {
        session_compiler *compiler = &session->compilers[k];
        if (!is_idle(session, compiler) || !process_ask(&compiler->process, json_incref(request)))
            continue;
        snprintf(compiler->kernel, sizeof compiler->kernel, "%s", kernel);
        compiler->since = measure_now();
        json_object_set_new(session->kernels, kernel, json_true());
    }
}

/* Returns when no compiler is working on the kernel, which is then the caller's to compile. */
static void precompile_claim(tuning_session *session, const char *kernel) {
    set_paused(session, false);
    json_object_set_new(session->kernels, kernel, json_true());
    for (int k = 0; k < session->compiler_count; k++) {
        session_compiler *compiler = &session->compilers[k];
        if (!strcmp(compiler->kernel, kernel))
            finish(compiler,
                   session_await(session, &compiler->process, session->settings.deadline));
    }
}

/* ---- The worker --------------------------------------------------------- */

static json_t *call_request(const task_work *work, const char *what, const char *algorithm) {
    return json_pack("{ss ss sO sI ss*}", "do", what, "device", work->task->device->id, "call",
                     work->task->note, "seed", (json_int_t)work->session->settings.seed,
                     "algorithm", algorithm);
}

static bool is_ok(json_t *reply) {
    return member_is(reply, "status", "ok");
}

/* Takes the request. NULL if the session is over. A worker in which a kernel has misbehaved may
 * be damaged anywhere, so it is replaced. */
static json_t *ask(task_work *work, json_t *request, double seconds) {
    tuning_session *session = work->session;
    if (!process_ask(&session->worker, request)) {
        char reason[200];
        snprintf(reason, sizeof reason, "cannot start a worker: %s", strerror(errno));
        session_break(session, reason);
    }
    json_t *reply = session_await(session, &session->worker, seconds);
    const char *status = member_text(reply, "status");
    bool is_harmless = is_ok(reply) || !strcmp(status, "compile") || !strcmp(status, "refused") ||
                       member_flag(reply, "is_harmless");
    if (!is_harmless) {
        process_kill(&session->worker);
        session->loaded = NULL;
    }
    return reply;
}

/* Large arrays take time to fill and to check, whatever the candidate. */
static double deadline(const task_work *work) {
    return work->session->settings.deadline + floor((double)work->task->bytes / 50e6);
}

/* For requests whose failure is the problem's, and no candidate's. */
static bool prepare(task_work *work, const char *what) {
    busy_stop(&work->session->meter);
    json_auto_t *reply = ask(work, call_request(work, what, NULL), 60 + 4 * deadline(work));
    if (reply && !is_ok(reply)) task_abandon(work, member_text(reply, "reason"));
    return is_ok(reply);
}

static bool load(task_work *work) {
    if (work->session->loaded == work) return true;
    work->has_reference = false;
    work->session->loaded = prepare(work, "load") ? work : NULL;
    return work->session->loaded;
}

static sample_outcome ask_about(task_work *work, const char *what, int point, double *seconds) {
    json_t *request = json_pack("{ss ss*}", "do", what, "algorithm", algorithm_of(work, point));
    json_auto_t *reply = ask(work, request, deadline(work));
    sample_outcome outcome = !reply ? SAMPLE_STOPPED : is_ok(reply) ? SAMPLE_TAKEN : SAMPLE_FAILED;
    *seconds = member_number(reply, "seconds");
    if (outcome == SAMPLE_FAILED && !search_is_yardstick(point))
        store_failure(work, point, member_text(reply, "status"), member_text(reply, "reason"));
    return outcome;
}

static sample_outcome sample(void *context, int point, double *seconds) {
    task_work *work = context;
    if (session_is_over(work->session) || !load(work)) return SAMPLE_STOPPED;
    json_t *candidate = search_is_yardstick(point) ? NULL : client_candidate(work, point);
    if (candidate && !member_flag(candidate, "verified")) {
        if (!work->has_reference && !prepare(work, "solve")) return SAMPLE_STOPPED;
        work->has_reference = true;
        char kernel[KERNEL_KEY_SIZE];
        busy_stop(&work->session->meter);
        precompile_claim(work->session, kernel_of(work, point, kernel));
        sample_outcome outcome = ask_about(work, "verify", point, seconds);
        if (outcome != SAMPLE_TAKEN) return outcome;
        json_object_set_new(candidate, "verified", json_true());
    }
    if (work->task->device->is_cpu) {
        set_paused(work->session, true);
        busy_start(&work->session->meter, work->session->worker.pid);
    }
    return ask_about(work, point == READ_POINT ? "read" : "time", point, seconds);
}

/* A GPU's own clock takes no notice of the host's load. */
static bool was_busy(void *context) {
    task_work *work = context;
    return work->task->device->is_cpu && session_was_busy(work->session);
}

/* ---- The rest of the rig ------------------------------------------------ */

/* The host's own algorithms compile nothing. An OpenCL driver may have a cache of its own; the
 * others have only ours. */
static bool can_compile_ahead(const task_work *work, int point) {
    ak_device *device = work->task->device->handle;
    const char *cache = ak_device_get(device, "cache");
    if (!device && !space_variant_of(&work->space, point)->is_borrowed) return false;
    return !strcmp(ak_device_get(device, "backend"), "opencl") || (cache && *cache);
}

static void foresee(void *context, const int *points, int count) {
    task_work *work = context;
    for (int k = 0; k < count; k++) {
        if (!can_compile_ahead(work, points[k])) continue;
        busy_stop(&work->session->meter);
        char kernel[KERNEL_KEY_SIZE];
        json_auto_t *request = call_request(work, "compile", algorithm_of(work, points[k]));
        precompile_offer(work->session, kernel_of(work, points[k], kernel), request);
    }
}

static bool is_legal(void *context, int point) {
    task_work *work = context;
    json_t *candidate = client_candidate(work, point);
    bool obligatory = point == work->search.incumbent || point == work->space.default_point;
    return candidate &&
           (obligatory || !json_object_get(work->tried, member_text(candidate, "source_hash")));
}

static const char *run_of(void *context, int point) {
    return json_string_value(json_object_get(client_candidate(context, point), "source_hash"));
}

static double now(void *context) {
    (void)context;
    return measure_now();
}

search_rig client_rig(task_work *work) {
    return (search_rig){work, now, is_legal, run_of, foresee, sample, was_busy, report};
}
