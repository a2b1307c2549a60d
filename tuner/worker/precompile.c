/* Keeps the session's compilers busy. */
#include "precompile.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static void set_paused(tuning_session *session, bool paused) {
    if (session->compilers_paused == paused) return;
    session->compilers_paused = paused;
    for (int k = 0; k < session->compiler_count; k++)
        process_signal(&session->compilers[k].process, paused ? SIGSTOP : SIGCONT);
}

void precompile_pause(tuning_session *session) {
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
    if (compiler->kernel[0] && (process_listen(&compiler->process, 0, -1, &reply) != PROCESS_BUSY ||
                                measure_now() - compiler->since > session->settings.deadline))
        finish(compiler, reply);
    return !compiler->kernel[0];
}

void precompile_offer(tuning_session *session, const char *kernel, json_t *request) {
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

void precompile_claim(tuning_session *session, const char *kernel) {
    set_paused(session, false);
    json_object_set_new(session->kernels, kernel, json_true());
    for (int k = 0; k < session->compiler_count; k++) {
        session_compiler *compiler = &session->compilers[k];
        if (!strcmp(compiler->kernel, kernel))
            finish(compiler,
                   session_await(session, &compiler->process, session->settings.deadline));
    }
}
