/* Turns the search's questions into requests to workers; serve.c answers them. */
#include "client.h"

#include "candidate.h"
#include "session.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { KERNEL_KEY_SIZE = 128 };

static int first_line(const char *text) {
    return (int)strcspn(text, "\n");
}

json_t *client_candidate(client_state *client, int point) {
    const search_space *space = client->search->space;
    char text[SPACE_TEXT_SIZE];
    json_t *candidate = json_object_get(client->candidates, space_describe(space, point, text));
    if (candidate) return json_is_null(candidate) ? NULL : candidate;

    ak_status status;
    const space_variant *variant = space_variant_of(space, point);
    candidate = candidate_describe(variant->is_borrowed ? client->compiled_call : client->call,
                                   text, variant->hash, &status);
    /* A refusal is a variant's right, but a mistake in its file is news to its author. */
    if (status == AK_ERR_COMPILE && !client->told_of_mistake) {
        client->told_of_mistake = true;
        session_say(client->session, "%s: %s: %s", client->task->label, text, ak_error());
    }
    if (!json_object_set_new(client->candidates, text, candidate ? candidate : json_null()))
        return candidate;
    session_break(client->session, "out of memory");
    return NULL;
}

void client_mark_tried(client_state *client, int point) {
    json_object_set_new(client->tried, member_text(client_candidate(client, point), "source_hash"),
                        json_true());
}

static const char *algorithm_of(client_state *client, int point) {
    return search_is_yardstick(point) ? NULL
                                      : member_text(client_candidate(client, point), "algorithm");
}

static const char *kernel_of(client_state *client, int point, char key[KERNEL_KEY_SIZE]) {
    snprintf(key, KERNEL_KEY_SIZE, "%s %s", client->task->device->id,
             member_text(client_candidate(client, point), "kernel"));
    return key;
}

/* ---- The database ------------------------------------------------------- */

static void store(client_state *client, int point, bool final, const char *status,
                  const char *reason, double seconds, int samples) {
    tuning_task *task = client->task;
    json_t *candidate = client_candidate(client, point);
    json_t *row = json_pack("{ss sO sO sI ss ss* so* si}", "stage", final ? "final" : "search",
                            "algorithm", json_object_get(candidate, "algorithm"), "source_hash",
                            json_object_get(candidate, "source_hash"), "bytes",
                            (json_int_t)task->bytes, "status", status, "reason", reason, "seconds",
                            seconds > 0 ? json_real(seconds) : NULL, "samples", samples);
    if (!tunedb_add_measurement(client->session->database, &task->device->run, &task->key, row))
        session_break(client->session, tunedb_error());
    json_decref(row);
    client_mark_tried(client, point);
}

static void store_failure(client_state *client, int point, const char *status, const char *reason) {
    tuning_task *task = client->task;
    store(client, point, false, status, reason, 0, 0);
    task->failed++;
    session_say(client->session, "%s %s: %s: %s: %.*s", task->device->id, task->label,
                algorithm_of(client, point), status, first_line(reason), reason);
    if (strcmp(status, "hang") != 0) return;
    const char *name = space_variant_of(client->search->space, point)->name;
    json_int_t hangs = json_integer_value(json_object_get(task->device->hangs, name));
    json_object_set_new(task->device->hangs, name, json_integer(hangs + 1));
}

static void report(void *context, int point, bool final, double seconds, int samples) {
    client_state *client = context;
    if (seconds <= 0) {
        store_failure(client, point, "error", "the device's clock gave no positive time");
        return;
    }
    store(client, point, final, "ok", NULL, seconds, samples);
    client->task->timed += !final;

    progress_bar *bar = &client->session->progress;
    int best = search_best(client->search, NULL);
    snprintf(bar->best, sizeof bar->best, "%.1f GB/s %s",
             (double)client->task->bytes / client->search->points[best].score / 1e9,
             algorithm_of(client, best));
}

/* ---- Compiling ahead ---------------------------------------------------- */

/* Compiles kernels ahead of their measurement, on every core. The compilers are workers of their
 * own, since PoCL compiles one kernel at a time in a process, and they hand their results over
 * through the kernel caches. Their failures are ignored: the measuring worker meets them again. */

static void set_paused(tuning_session *session, bool paused) {
    if (session->compilers_paused == paused) return;
    session->compilers_paused = paused;
    for (int k = 0; k < session->compiler_count; k++)
        process_signal(&session->compilers[k].process, paused ? SIGSTOP : SIGCONT);
}

/* Freezes the compilers, for a timing on the same cores, until the next offer or claim. */
static void precompile_pause(tuning_session *session) {
    set_paused(session, true);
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

/* Hands `request` to an idle compiler, unless some process has had this kernel. Takes `request`. */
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
        break;
    }
    json_decref(request);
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

static json_t *call_request(const client_state *client, const char *what, const char *algorithm) {
    return json_pack("{ss ss sO sI ss*}", "do", what, "device", client->task->device->id, "call",
                     client->task->note, "seed", (json_int_t)client->session->settings.seed,
                     "algorithm", algorithm);
}

static bool is_ok(json_t *reply) {
    return member_is(reply, "status", "ok");
}

/* Takes the request. NULL if the session is over. A worker in which a kernel has misbehaved may
 * be damaged anywhere, so it is replaced. */
static json_t *ask(client_state *client, json_t *request, double seconds) {
    tuning_session *session = client->session;
    if (!process_ask(&session->worker, request)) {
        char reason[200];
        snprintf(reason, sizeof reason, "cannot start a worker: %s", strerror(errno));
        session_break(session, reason);
        return NULL;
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
static double deadline(const client_state *client) {
    return client->session->settings.deadline + floor((double)client->task->bytes / 50e6);
}

/* For requests whose failure is the problem's, and no candidate's. */
static bool prepare(client_state *client, const char *what) {
    busy_stop(&client->session->meter);
    json_t *reply = ask(client, call_request(client, what, NULL), 60 + 4 * deadline(client));
    bool ok = is_ok(reply);
    if (reply && !ok) {
        client->abandoned = true;
        session_say(client->session, "%s %s cannot be tuned: %s", client->task->device->id,
                    client->task->label, member_text(reply, "reason"));
    }
    json_decref(reply);
    return ok;
}

static bool load(client_state *client) {
    if (client->session->loaded == client) return true;
    client->has_reference = false;
    client->session->loaded = prepare(client, "load") ? client : NULL;
    return client->session->loaded;
}

static sample_outcome ask_about(client_state *client, const char *what, int point,
                                double *seconds) {
    json_t *request = json_pack("{ss ss*}", "do", what, "algorithm", algorithm_of(client, point));
    json_t *reply = ask(client, request, deadline(client));
    sample_outcome outcome = !reply ? SAMPLE_STOPPED : is_ok(reply) ? SAMPLE_TAKEN : SAMPLE_FAILED;
    *seconds = json_number_value(json_object_get(reply, "seconds"));
    if (outcome == SAMPLE_FAILED && !search_is_yardstick(point))
        store_failure(client, point, member_text(reply, "status"), member_text(reply, "reason"));
    json_decref(reply);
    return outcome;
}

static sample_outcome sample(void *context, int point, double *seconds) {
    client_state *client = context;
    if (session_is_over(client->session) || !load(client)) return SAMPLE_STOPPED;
    const char *algorithm = algorithm_of(client, point);
    if (algorithm && !json_object_get(client->verified, algorithm)) {
        if (!client->has_reference && !prepare(client, "solve")) return SAMPLE_STOPPED;
        client->has_reference = true;
        char kernel[KERNEL_KEY_SIZE];
        busy_stop(&client->session->meter);
        precompile_claim(client->session, kernel_of(client, point, kernel));
        sample_outcome outcome = ask_about(client, "verify", point, seconds);
        if (outcome != SAMPLE_TAKEN) return outcome;
        json_object_set_new(client->verified, algorithm, json_true());
    }
    if (client->task->device->is_cpu) {
        precompile_pause(client->session);
        busy_start(&client->session->meter, client->session->worker.pid);
    }
    return ask_about(client, point == READ_POINT ? "read" : "time", point, seconds);
}

/* A GPU's own clock takes no notice of the host's load. */
static bool was_busy(void *context) {
    client_state *client = context;
    return client->task->device->is_cpu && session_was_busy(client->session);
}

/* ---- The rest of the rig ------------------------------------------------ */

/* The host's own algorithms compile nothing. An OpenCL driver may have a cache of its own; the
 * others have only ours. */
static bool can_compile_ahead(const client_state *client, int point) {
    ak_device *device = client->task->device->handle;
    const char *cache = ak_device_get(device, "cache");
    if (!device && !space_variant_of(client->search->space, point)->is_borrowed) return false;
    return !strcmp(ak_device_get(device, "backend"), "opencl") || (cache && *cache);
}

static void foresee(void *context, const int *points, int count) {
    client_state *client = context;
    for (int k = 0; k < count; k++) {
        if (!can_compile_ahead(client, points[k])) continue;
        busy_stop(&client->session->meter);
        char kernel[KERNEL_KEY_SIZE];
        precompile_offer(client->session, kernel_of(client, points[k], kernel),
                         call_request(client, "compile", algorithm_of(client, points[k])));
    }
}

static bool is_legal(void *context, int point) {
    client_state *client = context;
    json_t *candidate = client_candidate(client, point);
    bool obligatory =
        point == client->search->incumbent || point == client->search->space->default_point;
    return candidate &&
           (obligatory || !json_object_get(client->tried, member_text(candidate, "source_hash")));
}

static const char *run_of(void *context, int point) {
    return json_string_value(json_object_get(client_candidate(context, point), "source_hash"));
}

static double now(void *context) {
    (void)context;
    return measure_now();
}

search_rig client_rig(client_state *client) {
    return (search_rig){client, now, is_legal, run_of, foresee, sample, was_busy, report};
}
