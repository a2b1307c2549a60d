/* Auto's ladder: stored choices in order of fit, then the defaults. A named algorithm climbs the
 * same ladder for the settings that it leaves out. */
#include "choose.h"

#include "error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RULED_OUT = 8, HUGE_BYTES_CLASS = 28, MANY_ELEMENTS_CLASS = 16 };
enum { FIRST_TO_TEST_FLOAT_RULES = 300, FIRST_TO_STORE_FORMS = 300 }; /* As AK_VERSION. */

typedef struct {
    const call *call;
    ak_device *runner;
    bool spurns_compiler, tried_compiler; /* For kernels on host arrays. */
    const char *variants;
    json_t *problem, *facts; /* Those of the runner, or of the target. */
    json_t *named;           /* What the templates say of the call's algorithm, if it has one. */
    tunedb_problem key;

    choice_user *use;
    void *context;
    choice *result;
    ak_status fatal;
    bool was_generated, block_is_too_large; /* How far the latest attempt got. */
    bool keeps_default;                     /* aktune found nothing faster. */
    int ruled_out;
    char source[512], notes[4096];
} ladder;

__attribute__((format(printf, 2, 3))) static void note(ladder *self, const char *format, ...) {
    size_t used = strlen(self->notes);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->notes + used, sizeof self->notes - used, format, arguments);
    va_end(arguments);
}

static ak_status ask(const ladder *self, const char *question, json_t *request, json_t **answer) {
    return error_from_codegen(codegen_ask(self->variants, question, request, answer));
}

/* `stored` gives the settings that the call does not name; without it they are the defaults. */
static json_t *request_of(const ladder *self, json_t *facts, const char *stored) {
    const char *named = self->call->options->algorithm;
    return json_pack("{sO sO so so}", "problem", self->problem, "device", facts, "algorithm",
                     named ? json_string_nocheck(named) : json_null(), "stored",
                     stored ? json_string_nocheck(stored) : json_null());
}

static bool has_text(const call *subject) {
    return subject->options->map || subject->options->store || definition_is_text(subject->op);
}

static bool has_callback(const call *subject) {
    return subject->op && subject->op->form == OP_CALLBACK;
}

/* The host's own algorithm knows no source text, and kernels cannot call a C function. */
static ak_status find_runner(ladder *self) {
    const call *subject = self->call;
    bool is_kernel = member_flag(self->named, "opencl") || member_flag(self->named, "cc");
    bool needs_kernels = self->named ? is_kernel : has_text(subject);

    self->runner = subject->device;
    if (has_callback(subject) &&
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

static ak_status begin(ladder *self, json_t *target) {
    const char *algorithm = self->call->options->algorithm;
    self->variants = self->call->device->settings.text[SETTING_VARIANTS];
    ak_status status =
        algorithm ? ask(self, "describe", json_string_nocheck(algorithm), &self->named) : AK_OK;
    if (!status && !target) status = find_runner(self);
    if (status) return status;
    self->facts = target ? json_copy(target) : facts_of(self->runner);
    self->problem = request_problem(self->call);
    return self->facts && self->problem ? AK_OK : error_out_of_memory();
}

static void end(ladder *self) {
    json_decref(self->problem);
    json_decref(self->facts);
    json_decref(self->named);
}

static ak_status attempt(ladder *self, ak_device *runner, json_t *facts, const char *stored) {
    choice *result = self->result;
    result->runner = runner;
    ak_status status = ask(self, "generate", request_of(self, facts, stored), &result->generated);
    self->was_generated = !status;
    self->block_is_too_large = false;
    if (!status && self->use)
        status = self->use(self->context, self->call, &self->block_is_too_large);
    if (status) {
        json_decref(result->generated);
        result->generated = NULL;
    }
    return status;
}

static bool is_same_kind(const tunedb_problem *a, const tunedb_problem *b) {
    return !strcmp(a->src, b->src) && !strcmp(a->acc, b->acc) && !strcmp(a->dst, b->dst) &&
           !strcmp(a->op, b->op) && !strcmp(a->features, b->features);
}

/* A float sum, product or recurrence must behave as a loop's does. aktune tests each candidate for
 * that, but no test can vouch for one that groups its operands differently on every run. */
static ak_status check_float_rules(const ladder *self, const tunedb_choice *stored,
                                   const json_t *variant) {
    const tunedb_problem *key = &self->key;
    type_kind kind = definition_of_type(self->call->problem.acc)->kind;
    bool recurs = !strcmp(key->operation, "recurrence");
    bool accumulates = !strcmp(key->op, "add") || !strcmp(key->op, "mul");
    if ((kind != KIND_FLOAT && kind != KIND_COMPLEX) || !(recurs || accumulates)) return AK_OK;
    if (!member_flag(variant, "reproducible") && !strcmp(key->operation, "scan"))
        return error_set(AK_ERR_UNSUPPORTED,
                         "its float sums and products can move against their terms; name it to "
                         "run it all the same");

    /* On a CPU, some built-in algorithms cannot follow a recurrence that grows. */
    bool needs_test = *member_text(variant, "hash") ||
                      (recurs && !device_is_host(self->runner) && !self->runner->driver->is_gpu);
    if (needs_test && stored->version < FIRST_TO_TEST_FLOAT_RULES)
        return error_set(AK_ERR_UNSUPPORTED,
                         "the aktune that verified it was older than 0.3.0, and did not test the "
                         "rules for floats; tune again");
    return AK_OK;
}

static ak_status check_fit_for_auto(const ladder *self, const tunedb_choice *stored,
                                    const json_t *variant) {
    const call_problem *problem = &self->call->problem;
    ak_status status = check_float_rules(self, stored, variant);
    if (status) return status;
    if (!member_flag(variant, "reproducible") && !problem->exact && !(problem->flags & AK_MAY_VARY))
        return error_set(AK_ERR_UNSUPPORTED, "its rounding may vary; AK_MAY_VARY would allow it");
    const char *hash = member_text(variant, "hash");
    if (*hash && strcmp(hash, stored->variant_hash) != 0)
        return error_set(AK_ERR_UNSUPPORTED, "its file has changed since aktune verified it");
    if (*hash && !is_same_kind(&self->key, &stored->problem))
        return error_set(AK_ERR_UNSUPPORTED, "aktune has not verified it for this kind of call");
    return AK_OK;
}

/* A choice for the host may be a generated kernel. That is worth compiling only for the kind of
 * call on which it won, and nothing but the C compiler may stand in for the host here. */
static ak_status attempt_compiled(ladder *self, const tunedb_choice *stored) {
    if (has_callback(self->call) || !is_same_kind(&self->key, &stored->problem))
        return error_set(AK_ERR_UNSUPPORTED,
                         "it must be compiled, and aktune has not timed it for this kind of call");
    ak_device *compiler;
    ak_status status = device_host_compiler(&compiler);
    if (status) return status;
    json_t *facts = facts_of(compiler);
    status = attempt(self, compiler, facts, stored->algorithm);
    json_decref(facts);
    self->was_generated = false; /* None of the text is the caller's. */
    return status;
}

static void credit(ladder *self, const tunedb_choice *stored) {
    static const char *const steps[] = {
        [TUNEDB_THIS_DRIVER] = "tuned on this device",
        [TUNEDB_OTHER_DRIVER] = "tuned on this device under another driver",
        [TUNEDB_SHIPPED_DEVICE] = "shipped for this device",
        [TUNEDB_SHIPPED_ARCHITECTURE] = "shipped for this architecture"};
    const tunedb_problem *was = &stored->problem;
    char slices[32] = "";
    if (was->slices_class)
        snprintf(slices, sizeof slices, "2^%d %s of ", was->slices_class, was->layout);
    snprintf(self->source, sizeof self->source, "%s, for %s %s%s%s at %s2^%d%s%s",
             steps[stored->step], was->acc, was->op, *was->features ? " " : "", was->features,
             slices, was->length_class, *was->form ? ", " : "", was->form);
    self->result->origin = stored->step <= TUNEDB_OTHER_DRIVER ? "tuned" : "shipped";
}

static bool is_past_every_cache(const tunedb_problem *problem) {
    int64_t elements_class = problem->length_class + problem->slices_class;
    return elements_class >= HUGE_BYTES_CLASS ||
           (int64_t)problem->width << elements_class >= (int64_t)1 << HUGE_BYTES_CLASS;
}

static bool has_many_elements(const tunedb_problem *problem) {
    return problem->length_class + problem->slices_class >= MANY_ELEMENTS_CLASS;
}

/* The best settings follow the size, until the arrays are so large that more is just more. */
static bool is_of_like_size(const operation *kind, const tunedb_problem *a,
                            const tunedb_problem *b) {
    bool like_length = abs(a->length_class - b->length_class) <= 1;
    bool like_slices = abs(a->slices_class - b->slices_class) <= 1 ||
                       (kind->is_tuned_by_length && has_many_elements(a) && has_many_elements(b));
    bool both_huge = is_past_every_cache(a) && is_past_every_cache(b);
    return (like_length && like_slices) || (both_huge && !a->slices_class && !b->slices_class) ||
           (both_huge && like_length);
}

/* Whether the problem is one cheap operator on one type, so that only the width tells it apart. */
static bool is_plain(const tunedb_problem *problem) {
    char op[sizeof problem->op + 2];
    snprintf(op, sizeof op, " %s ", problem->op);
    return strstr(" add mul min max and or xor ascending descending ", op) &&
           problem->acc[0] != 'c' && strcmp(problem->acc, "bool") != 0 &&
           !strcmp(problem->src, problem->acc) && !strcmp(problem->dst, problem->acc) &&
           (!*problem->features || !strcmp(problem->features, "exclusive"));
}

/* A measurement speaks only for problems that do much the same work. One from before forms were
 * stored may have been of any. */
static bool speaks_for(const tunedb_choice *stored, const ladder *self) {
    const tunedb_problem *measured = &stored->problem, *asked = &self->key;
    bool has_any_form = !*measured->form && stored->version < FIRST_TO_STORE_FORMS;
    return is_of_like_size(self->call->operation, measured, asked) &&
           (has_any_form || !strcmp(measured->form, asked->form)) &&
           (is_same_kind(measured, asked) ||
            (measured->width == asked->width && is_plain(measured) && is_plain(asked)));
}

static bool try_stored(void *context, const tunedb_choice *stored) {
    ladder *self = context;
    if (!speaks_for(stored, self)) return false;
    if (stored->is_default && !self->named) { /* That of today, and of this very call. */
        if (!self->ruled_out) credit(self, stored);
        return self->keeps_default = true;
    }
    json_t *variant = NULL;
    self->was_generated = false;
    ak_status status = ask(self, "describe", json_string_nocheck(stored->algorithm), &variant);
    bool is_other = self->named && !member_is(variant, "name", member_text(self->named, "name"));
    if (!status && !self->named) status = check_fit_for_auto(self, stored, variant);
    bool needs_compiler = device_is_host(self->runner) && member_flag(variant, "cc");
    if (!status && !is_other)
        status = needs_compiler ? attempt_compiled(self, stored)
                                : attempt(self, self->runner, self->facts, stored->algorithm);
    json_decref(variant);

    if (status == AK_ERR_MEMORY) self->fatal = status;
    if (self->fatal || is_other) return self->fatal;
    if (!status) {
        credit(self, stored);
        return true;
    }
    note(self, "\nRuled out \"%.200s\": %.300s", stored->algorithm, ak_error());
    /* Text that does not compile is more likely the caller's than this choice's. */
    return ++self->ruled_out == MAX_RULED_OUT || (self->was_generated && status == AK_ERR_COMPILE);
}

static bool try_choices_of(ladder *self, ak_device *device) {
    tunedb_device identity = device_identity(device);
    return tunedb_lookup(self->call->device->settings.text[SETTING_TUNEDB], &identity, &self->key,
                         try_stored, self);
}

/* The C compiler's settings for built-in operators are found in tuning the host. */
static void try_database(ladder *self) {
    const char *path = self->call->device->settings.text[SETTING_TUNEDB];
    request_tuning_key(self->call, &self->key);
    bool is_usable = try_choices_of(self, self->runner);
    if (is_usable && self->tried_compiler && !has_text(self->call) && !self->result->generated &&
        !self->fatal)
        is_usable = try_choices_of(self, self->call->device);
    if (!is_usable)
        note(self, "\nThe tuning database was not used: %s", tunedb_error());
    else if (!self->result->generated && !self->ruled_out && !self->keeps_default)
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
        ak_status status = attempt(self, self->runner, facts, NULL);
        json_int_t fewer = json_integer_value(threads) / 2;
        if (!self->block_is_too_large || !may_shrink) return status;
        bool is_below_warp = fewer * 2 < json_integer_value(json_object_get(facts, "warp_size"));
        if (fewer < 32 && (is_below_warp || !json_object_get(facts, "shuffle"))) return status;
        json_integer_set(threads, fewer);
    }
}

static ak_status explain(const ladder *self) {
    const json_t *generated = self->result->generated;
    const char *stored = member_text(generated, "stored"), *given = member_text(generated, "given");
    const char *defaults = member_text(generated, "defaults");
    size_t size;
    FILE *why = open_memstream(&self->result->why, &size);
    if (!why) return error_out_of_memory();
    fprintf(why, "%s is %s", member_text(generated, "name"),
            self->named                             ? "named by the call"
            : *self->source && !self->keeps_default ? "the best that was measured"
                                                    : "the default for this device and layout");
    if (*self->source && self->keeps_default)
        fprintf(why, "\nNothing has beaten it: %s", self->source);
    if (*given) fprintf(why, "\n%s: named by the call", given);
    if (*stored) fprintf(why, "\n%s: %s", stored, self->source);
    if (*defaults) fprintf(why, "\n%s: default", defaults);
    const ak_device *runner = self->result->runner;
    const backend_device *stand_in = runner && runner != self->call->device ? runner->driver : NULL;
    if (stand_in && stand_in->backend->is_in_process)
        fprintf(why, "\nIt runs on the host's threads as cc:0, compiled by %s", stand_in->driver);
    else if (stand_in)
        fprintf(why, "\nIt runs over the host's memory on OpenCL's %s", stand_in->name);
    fputs(self->notes, why);
    return ferror(why) | fclose(why) || !self->result->why ? error_out_of_memory() : AK_OK;
}

static ak_status climb(ladder *self, json_t *target) {
    choice *result = self->result;
    *result = (choice){.origin = "default"};
    ak_status status = begin(self, target);
    if (!status && !target && !member_flag(self->named, "complete")) {
        try_database(self);
        status = self->fatal;
    }
    if (!status && !result->generated) status = try_defaults(self);
    if (!status) status = explain(self);
    if (self->named) result->origin = "explicit";
    if (status) choice_free(result);
    end(self);
    return status;
}

/* What the C compiler cannot do for host arrays, an OpenCL CPU device may. */
static ak_status climb_on_opencl(ladder *self) {
    char refusal[512];
    snprintf(refusal, sizeof refusal, "%s", ak_error());
    *self = (ladder){.call = self->call,
                     .use = self->use,
                     .context = self->context,
                     .result = self->result,
                     .spurns_compiler = true};
    note(self, "\nThe C compiler was ruled out: %s", refusal);
    ak_status status = climb(self, NULL);
    if (status != AK_ERR_UNSUPPORTED || self->runner) return status;
    return error_set(status, "%s. OpenCL would do too, but %s", refusal, ak_error());
}

ak_status choose(const call *subject, json_t *target, choice_user *use, void *context,
                 choice *result) {
    ladder self = {.call = subject, .use = use, .context = context, .result = result};
    ak_status status = climb(&self, target);
    if (status == AK_ERR_UNSUPPORTED && self.tried_compiler) status = climb_on_opencl(&self);
    bool text_failed = status == AK_ERR_COMPILE && self.was_generated;
    return text_failed ? running_type_explain_compile_error(subject) : status;
}

void choice_free(choice *self) {
    json_decref(self->generated);
    free(self->why);
    *self = (choice){0};
}

ak_status choose_ask(const call *subject, const char *question, json_t **answer) {
    ladder self = {.call = subject};
    ak_status status = begin(&self, NULL);
    if (status == AK_ERR_UNSUPPORTED && self.tried_compiler) {
        end(&self);
        self = (ladder){.call = subject, .spurns_compiler = true};
        status = begin(&self, NULL);
    }
    if (!status) status = ask(&self, question, request_of(&self, self.facts, NULL), answer);
    end(&self);
    return status;
}
