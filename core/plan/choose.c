/* Auto's ladder: stored choices in order of fit, then the defaults. A named algorithm climbs the
 * same ladder for the settings that it leaves out. templates/stored.lua says which choices fit. */
#include "error.h"
#include "plan.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_RULED_OUT = 8 };

typedef struct {
    const call *call;
    const char *question;
    plan *result;
    plan_builder *build;
    ak_device *runner;
    bool spurns_compiler, tried_compiler; /* For kernels on host arrays. */
    json_t *problem, *facts;              /* Those of the runner, or of the target. */
    json_t *named;    /* What the templates say of the call's algorithm, if it has one. */
    json_t *unbeaten; /* A stored choice that says that aktune found nothing faster. */

    ak_status fatal;
    bool was_generated, block_is_too_large; /* How far the latest attempt got. */
    bool is_over;                           /* No more stored choices are to be tried. */
    int ruled_out;
    char notes[4096];
} ladder;

__attribute__((format(printf, 2, 3))) static void note(ladder *self, const char *format, ...) {
    size_t used = strlen(self->notes);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->notes + used, sizeof self->notes - used, format, arguments);
    va_end(arguments);
}

static ak_status ask(const ladder *self, const char *question, json_t *request, json_t **answer) {
    const char *variants = self->call->device->settings.text[SETTING_VARIANTS];
    return error_from(codegen_ask(variants, question, request, answer));
}

/* A Request of templates/main.lua. */
static json_t *request_of(const ladder *self, const ak_device *runner, json_t *facts,
                          json_t *stored) {
    const backend_device *driver = runner && runner != self->call->device ? runner->driver : NULL;
    const char *stand_in = !driver                          ? NULL
                           : driver->backend->is_in_process ? driver->driver
                                                            : driver->name;
    return json_pack("{sO sO sO? so so so}", "problem", self->problem, "device", facts, "stored",
                     stored, "algorithm", request_text(self->call->options->algorithm), "stand_in",
                     request_text(stand_in), "notes", request_text(self->notes));
}

static bool has_text(const call *subject) {
    return subject->options->map || subject->options->store || definition_is_text(subject->op);
}

/* The host's own algorithm knows no source text, and kernels cannot call a C function. */
static ak_status find_runner(ladder *self) {
    const call *subject = self->call;
    bool is_kernel = member_flag(self->named, "opencl") || member_flag(self->named, "cc");
    bool needs_kernels = self->named ? is_kernel : has_text(subject);

    self->runner = subject->device;
    if (call_has_callback(subject) &&
        (has_text(subject) || needs_kernels || !device_is_host(self->runner)))
        return error_set(AK_ERR_UNSUPPORTED,
                         "an operator from ak_op_define_host runs on host arrays only, with no "
                         "map, store or kernel algorithm; for those use ak_op_define");
    if (!device_is_host(self->runner)) return AK_OK;
    if (has_text(subject) && member_flag(self->named, "host"))
        return error_set(AK_ERR_UNSUPPORTED, "%s cannot run source text; leave algorithm NULL",
                         member_text(self->named, "name"));
    if (!needs_kernels) return AK_OK;
    self->tried_compiler =
        !self->spurns_compiler && (!self->named || member_flag(self->named, "cc"));
    return (self->tried_compiler ? device_host_compiler : device_host_opencl)(&self->runner);
}

static json_t *facts_of(const ak_device *runner) {
    return json_loads(runner->driver->facts, 0, NULL);
}

static ak_status begin(ladder *self, const char *target) {
    const char *algorithm = self->call->options->algorithm;
    ak_status status =
        target ? ask(self, "typical_device", tunedb_text(target), &self->facts) : AK_OK;
    if (!status && algorithm) status = ask(self, "describe", request_text(algorithm), &self->named);
    if (!status && !target) status = find_runner(self);
    if (status) return status;
    if (!target) self->facts = facts_of(self->runner);
    self->problem = request_problem(self->call);
    return self->facts && self->problem ? AK_OK : error_out_of_memory();
}

static ak_status attempt(ladder *self, ak_device *runner, json_t *facts, json_t *stored) {
    plan *result = self->result;
    result->runner = runner;
    ak_status status =
        ask(self, self->question, request_of(self, runner, facts, stored), &result->choice);
    self->was_generated = !status;
    self->block_is_too_large = false;
    return status || !self->build ? status
                                  : self->build(result, self->call, &self->block_is_too_large);
}

/* Nothing but the C compiler may stand in for the host here. */
static ak_status attempt_compiled(ladder *self, json_t *stored) {
    ak_device *compiler;
    ak_status status = device_host_compiler(&compiler);
    if (status) return status;
    json_auto_t *facts = facts_of(compiler);
    status = attempt(self, compiler, facts, stored);
    self->was_generated = false; /* None of the text is the caller's. */
    return status;
}

/* Returns true if no other is to be tried. */
static bool try_stored(ladder *self, json_t *stored) {
    if (member_flag(stored, "is_default")) return (self->unbeaten = json_incref(stored));
    json_auto_t *needs_compiler = NULL;
    self->was_generated = false;
    ak_status status = self->named ? AK_OK
                                   : ask(self, "vet", request_of(self, NULL, self->facts, stored),
                                         &needs_compiler);
    if (!status)
        status = json_is_true(needs_compiler) ? attempt_compiled(self, stored)
                                              : attempt(self, self->runner, self->facts, stored);
    if (status == AK_ERR_MEMORY) self->fatal = status;
    if (!status || self->fatal) return true;
    note(self, "\nRuled out \"%.200s\": %.300s", member_text(stored, "algorithm"), ak_error());
    /* Text that does not compile is more likely the caller's than this choice's. */
    return ++self->ruled_out == MAX_RULED_OUT || (self->was_generated && status == AK_ERR_COMPILE);
}

/* Takes `rows`, which may be NULL. */
static void try_rows(ladder *self, const tunedb_problem *key, json_t *rows) {
    json_auto_t *choices = NULL;
    ak_status status = AK_OK;
    if (json_array_size(rows))
        status = ask(self, "shortlist",
                     json_pack("{sO so sb so}", "rows", rows, "key", tunedb_problem_to_json(key),
                               "is_tuned_by_length", self->call->operation->is_tuned_by_length,
                               "algorithm", request_text(self->call->options->algorithm)),
                     &choices);
    json_decref(rows);
    if (status == AK_ERR_MEMORY) self->fatal = status;
    if (status) note(self, "\nThe tuning database was not used: %s", ak_error());
    FOR_EACH_ITEM(stored, choices) self->is_over = self->is_over || try_stored(self, stored);
    self->is_over |= self->fatal != AK_OK;
}

/* Returns whether the database could be read. */
static bool try_choices_of(ladder *self, ak_device *device, const char *path) {
    tunedb_device identity = device_identity(device);
    tunedb_problem key;
    request_tuning_key(self->call, &key);
    json_t *rows = tunedb_lookup(path, &identity, &key);
    bool is_usable = rows;
    if (!is_usable) note(self, "\nThe tuning database was not used: %s", failure_text());
    try_rows(self, &key, rows);
    if (!self->is_over) try_rows(self, &key, tunedb_lookup_shipped(&identity, &key));
    return is_usable;
}

/* The C compiler's settings for built-in operators are found in tuning the host. */
static void try_database(ladder *self) {
    const char *path = self->call->device->settings.text[SETTING_TUNEDB];
    bool is_usable = try_choices_of(self, self->runner, path);
    if (is_usable && !self->is_over && self->tried_compiler && !has_text(self->call))
        is_usable = try_choices_of(self, self->call->device, path);
    if (is_usable && !self->is_over && !self->ruled_out)
        note(self,
             *path ? "\nNothing fits in the tuning database, %s; aktune fills it"
                   : "\nNo tuning database is set%s",
             path);
}

/* A compiled kernel may allow fewer threads than its device does, and defaults follow the facts. If
 * it has other sub-groups than expected, a block too small to shuffle is the way out. */
static ak_status try_defaults(ladder *self) {
    json_t *facts = self->facts, *threads = json_object_get(facts, "max_threads");
    bool may_shrink = !member_flag(self->named, "block_size");
    for (;;) {
        ak_status status =
            attempt(self, self->runner, facts, self->ruled_out ? NULL : self->unbeaten);
        json_int_t fewer = json_integer_value(threads) / 2;
        if (!self->block_is_too_large || !may_shrink) return status;
        bool is_below_warp = fewer * 2 < json_integer_value(json_object_get(facts, "warp_size"));
        if (fewer < 32 && (is_below_warp || !json_object_get(facts, "shuffle"))) return status;
        json_integer_set(threads, fewer);
    }
}

static ak_status climb(ladder *self, const char *target) {
    ak_status status = begin(self, target);
    bool may_be_tuned = !target && !strcmp(self->question, "generate");
    if (!status && may_be_tuned && !member_flag(self->named, "complete")) {
        try_database(self);
        status = self->fatal;
    }
    if (!status && !self->result->choice) status = try_defaults(self);
    json_decref(self->problem);
    json_decref(self->facts);
    json_decref(self->named);
    json_decref(self->unbeaten);
    return status;
}

/* What the C compiler cannot do for host arrays, an OpenCL CPU device may. */
static ak_status climb_on_opencl(ladder *self) {
    char refusal[512];
    snprintf(refusal, sizeof refusal, "%s", ak_error());
    *self =
        (ladder){self->call, self->question, self->result, self->build, .spurns_compiler = true};
    note(self, "\nThe C compiler was ruled out: %s", refusal);
    ak_status status = climb(self, NULL);
    if (status != AK_ERR_UNSUPPORTED || self->runner) return status;
    return error_set(status, "%s. OpenCL would do too, but %s", refusal, ak_error());
}

ak_status choose(const call *subject, const char *question, const char *target, plan_builder *build,
                 plan *result) {
    ladder self = {.call = subject, .question = question, .result = result, .build = build};
    ak_status status = climb(&self, target);
    if (status == AK_ERR_UNSUPPORTED && self.tried_compiler) status = climb_on_opencl(&self);
    bool text_failed = status == AK_ERR_COMPILE && self.was_generated;
    return text_failed ? running_type_explain_compile_error(subject) : status;
}
