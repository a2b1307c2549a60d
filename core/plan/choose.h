/* Chooses the algorithm and settings for a call: the named ones, or Auto's. */
#ifndef AKSCAN_CHOOSE_H
#define AKSCAN_CHOOSE_H

#include "call/call.h"
#include "codegen.h"

typedef struct {
    json_t *generated; /* An answer from `generate` in templates/main.lua. */
    ak_device *runner; /* The call's device, or the host's stand-in; NULL for a target. */
    const char *origin;
    char *why;
} choice;

/* Makes something of the `generated` and `runner` of the choice under way. If it fails, the next is
 * tried. It sets `block_is_too_large` if a compiled kernel cannot have the threads or the shared
 * memory. */
typedef ak_status choice_user(void *context, const call *subject, bool *block_is_too_large);

/* `target` is NULL, or the facts of a device that is not there; nothing is tuned for that.
 * `use` may be NULL. */
ak_status choose(const call *self, json_t *target, choice_user *use, void *context, choice *result);

void choice_free(choice *self);

/* Asks the templates a question about the call and the device that would run it. */
ak_status choose_ask(const call *self, const char *question, json_t **answer);

/* ---- request.c: a call as the templates and the tuning database see it ---- */

/* The problem as templates/problem.lua reads it; NULL if memory runs out. */
json_t *request_problem(const call *self);

void request_tuning_key(const call *self, tunedb_problem *key);

#endif
