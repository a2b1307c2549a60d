/* Makes plans, and keeps them for the calls that follow. */
#include "plan.h"

#include "error.h"
#include "workbench.h"

#include <stdlib.h>
#include <string.h>

static void drop_parts(plan *self) {
    for (size_t i = 0; self->kernels && self->kernels[i] && !fork_has_lost(self->program->backend);
         i++)
        self->program->backend->kernel_free(self->kernels[i]);
    free(self->kernels);
    if (self->program) cache_release(&self->program->item);
    recipe_free(&self->recipe);
    if (self->host) self->host->destroy(self->host_plan);
    json_decref(self->choice);
    *self = (plan){.item = {.holders = 1, .destroy = self->item.destroy}};
}

static void destroy(cache_item *item) {
    plan *self = (plan *)item;
    record_close(self->recorded);
    drop_parts(self);
    free(self);
}

static const char *host_type_name(ak_type id) {
    const type_definition *type = definition_of_type(id);
    return type->kind == KIND_CUSTOM ? "custom" : type->name;
}

static ak_status build_for_host(plan *self, const call *subject) {
    const call_problem *problem = &subject->problem;
    const op_definition *op = subject->op;
    const type_definition *acc = definition_of_type(problem->acc);
    host_problem job = {
        .outputs = subject->outputs,
        .per_element = subject->per_element,
        .per_slice = subject->per_slice,
        .acc = host_type_name(problem->acc),
        .acc_size = acc->size,
        .op = op && op->form != OP_CALLBACK ? op->name : NULL,
        .combine = op ? op->combine : NULL,
        .context = op ? op->context : NULL,
        .is_float = acc->kind == KIND_FLOAT || acc->kind == KIND_COMPLEX,
        .exact = problem->exact || problem->flags & AK_MAY_VARY,
        .exclusive = problem->flags & AK_EXCLUSIVE,
        .reverse = problem->flags & AK_REVERSE,
        .skips_nan = problem->flags & AK_SKIP_NAN,
        .algorithm = member_text(self->choice, "algorithm"),
    };
    FOR_EACH_ROLE(role, subject->given & ~ROLE_BIT(ROLE_WORKSPACE)) {
        job.types[role] = host_type_name(call_type(subject, role));
        job.sizes[role] = (uint16_t)subject->arrays[role].type->size;
    }
    const host_algorithm *algorithm =
        call_has(subject, ROLE_GROUPS) ? &host_grouped : subject->operation->host;
    backend_status status = algorithm->create(&job, &self->host_plan);
    if (!status) self->host = algorithm;
    return error_from(status);
}

static ak_status build_kernels(plan *self, const call *subject, bool *block_is_too_large) {
    json_t *text = json_object_get(self->choice, "recipe");
    ak_status status = error_from(recipe_read(text, sizeof(call_frame), &self->recipe));
    if (!status)
        status = program_obtain(self->runner, subject->device->settings.text[SETTING_CACHE],
                                self->recipe.source, &self->program);
    if (status) return status;

    backend_device *driver = self->runner->driver;
    self->kernels = calloc(self->recipe.launch_count + 1, sizeof *self->kernels);
    if (!self->kernels) return error_out_of_memory();
    for (size_t i = 0; !status && i < self->recipe.launch_count; i++) {
        const recipe_launch *launch = &self->recipe.launches[i];
        status = error_from(driver->backend->kernel(driver, self->program->compiled, launch->kernel,
                                                    launch->threads, launch->shared_bytes,
                                                    &self->kernels[i]));
        *block_is_too_large = status == AK_ERR_UNSUPPORTED;
    }
    return status;
}

static ak_status build(plan *self, const call *subject, bool *block_is_too_large) {
    ak_status status = device_is_host(self->runner)
                           ? build_for_host(self, subject)
                           : build_kernels(self, subject, block_is_too_large);
    if (status) drop_parts(self);
    return status;
}

XXH128_hash_t plan_key(const call *subject) {
    const ak_options *options = subject->options;
    const device_settings *settings = &subject->device->settings;
    const char *label = options->label && *settings->text[SETTING_RECORD] ? options->label : NULL;
    const char *const texts[] = {options->algorithm, options->map, options->store, label};
    uint64_t seed = settings->generation;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        if (texts[i]) seed = XXH3_64bits_withSeed(texts[i], strlen(texts[i]), seed * 4 + i);

    /* Only the types that are given, since more than 240 bytes take several times as long. */
    struct {
        call_problem problem;
        role_set roles;
        ak_type types[ROLE_COUNT];
    } key;
    key.problem = subject->problem;
    key.roles = subject->given & ~ROLE_BIT(ROLE_WORKSPACE);
    ak_type *end = key.types;
    FOR_EACH_ROLE(role, key.roles) *end++ = subject->arrays[role].view->type;
    return XXH3_128bits_withSeed(&key, (size_t)((char *)end - (char *)&key), seed);
}

ak_status plan_obtain(const call *subject, XXH128_hash_t key, const call_arguments *arguments,
                      plan **result) {
    ak_device *device = subject->device;
    if ((*result = (plan *)cache_find(&device->plans, key))) return AK_OK;

    plan *self = malloc(sizeof *self);
    if (!self) return error_out_of_memory();
    *self = (plan){.item = {.holders = 1, .destroy = destroy}};
    ak_status status = choose(subject, "generate", NULL, build, self);
    if (status) {
        destroy(&self->item);
        return status;
    }
    const char *record = device->settings.text[SETTING_RECORD];
    if (*record && subject->operation->id > 0)
        self->recorded =
            record_open(record, workbench_to_json(arguments), device_identity(self->runner));
    cache_insert(&device->plans, key, &self->item);
    *result = self;
    return AK_OK;
}
