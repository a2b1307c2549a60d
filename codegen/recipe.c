/* Reads a recipe, checking every index in it, and evaluates its sizes. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

/* In the order of their names in read_step. */
typedef enum { CONSTANT, SYMBOL, ADD, SUBTRACT, MULTIPLY, DIVIDE, MINIMUM, MAXIMUM } step_kind;

/* `left` is a constant's value, a symbol's offset in the frame, or like `right` an earlier step. */
struct recipe_step {
    step_kind kind;
    int64_t left, right;
};

static bool is_below(int64_t index, size_t limit) {
    return index >= 0 && (uint64_t)index < limit;
}

static bool is_in_frame(int64_t offset, size_t frame_size) {
    return is_below(offset, frame_size) && offset % 8 == 0;
}

static bool read_step(json_t *text, size_t number, size_t frame_size, struct recipe_step *step) {
    static const char *const names[] = {"constant", "symbol", "+", "-", "*", "//", "min", "max"};
    const char *name;
    json_int_t left, right;
    if (json_unpack(text, "[sII]", &name, &left, &right)) return false;
    *step = (struct recipe_step){CONSTANT, left, right};
    while (strcmp(name, names[step->kind]) != 0)
        if (step->kind++ == MAXIMUM) return false;
    if (step->kind == SYMBOL) return is_in_frame(left, frame_size);
    return step->kind == CONSTANT || (is_below(left, number) && is_below(right, number));
}

static bool read_argument(json_t *text, const recipe *self, size_t frame_size,
                          recipe_argument *argument) {
    const char *kind;
    if (json_unpack(text, "[siii]", &kind, &argument->index, &argument->offset, &argument->size))
        return false;
    if (strcmp(kind, "size") == 0) {
        argument->kind = RECIPE_SIZE;
        return is_below(argument->index, self->step_count);
    }
    argument->kind = strcmp(kind, "buffer") == 0 ? RECIPE_BUFFER : RECIPE_BYTES;
    return is_in_frame(argument->index, frame_size) && argument->offset >= 0 && argument->size >= 0;
}

static codegen_status read_launch(json_t *text, const recipe *self, size_t frame_size,
                                  recipe_launch *launch) {
    json_t *arguments = json_object_get(text, "arguments");
    launch->kernel = json_string_value(json_object_get(text, "kernel"));
    launch->groups = (int)json_integer_value(json_object_get(text, "groups"));
    launch->threads = (int)json_integer_value(json_object_get(text, "threads"));
    launch->shared_bytes = (size_t)json_integer_value(json_object_get(text, "shared_bytes"));
    launch->argument_count = json_array_size(arguments);
    if (!launch->kernel || !is_below(launch->groups, self->step_count) || launch->threads < 1)
        return failure_set(CODEGEN_MISTAKE, "a launch of the recipe is malformed");
    if (launch->argument_count > RECIPE_MAX_ARGUMENTS)
        return failure_set(CODEGEN_UNSUPPORTED, "%s has %zu arguments; the limit is %d",
                           launch->kernel, launch->argument_count, RECIPE_MAX_ARGUMENTS);

    launch->arguments = calloc(launch->argument_count + 1, sizeof *launch->arguments);
    if (!launch->arguments) return failure_set(CODEGEN_MEMORY, "out of memory");
    for (size_t i = 0; i < launch->argument_count; i++)
        if (!read_argument(json_array_get(arguments, i), self, frame_size, &launch->arguments[i]))
            return failure_set(CODEGEN_MISTAKE, "argument %zu of %s is malformed", i,
                               launch->kernel);
    return CODEGEN_OK;
}

codegen_status recipe_read(json_t *text, size_t frame_size, recipe *self) {
    json_t *steps = json_object_get(text, "sizes");
    json_t *launches = json_object_get(text, "launches");
    *self = (recipe){.source = json_string_value(json_object_get(text, "source"))};
    self->scratch = (int)json_integer_value(json_object_get(text, "scratch"));
    self->signal_bytes = (size_t)json_integer_value(json_object_get(text, "signal_bytes"));
    self->stamps_signals = json_is_true(json_object_get(text, "stamps_signals"));
    self->step_count = json_array_size(steps);
    if (!self->source) return failure_set(CODEGEN_MISTAKE, "the recipe has no source");
    if (!is_below(self->scratch, self->step_count))
        return failure_set(CODEGEN_MISTAKE, "the recipe has no size for its scratch");
    if (self->step_count > RECIPE_MAX_SIZES)
        return failure_set(CODEGEN_UNSUPPORTED, "the recipe computes %zu sizes; the limit is %d",
                           self->step_count, RECIPE_MAX_SIZES);

    self->steps = calloc(self->step_count + 1, sizeof *self->steps);
    self->launches = calloc(json_array_size(launches) + 1, sizeof *self->launches);
    if (!self->steps || !self->launches) return failure_set(CODEGEN_MEMORY, "out of memory");
    self->launch_count = json_array_size(launches);
    for (size_t i = 0; i < self->step_count; i++)
        if (!read_step(json_array_get(steps, i), i, frame_size, &self->steps[i]))
            return failure_set(CODEGEN_MISTAKE, "size %zu of the recipe is malformed", i);
    codegen_status status = CODEGEN_OK;
    for (size_t i = 0; !status && i < self->launch_count; i++)
        status = read_launch(json_array_get(launches, i), self, frame_size, &self->launches[i]);
    return status;
}

void recipe_free(recipe *self) {
    for (size_t i = 0; i < self->launch_count; i++) free(self->launches[i].arguments);
    free(self->launches);
    free(self->steps);
}

static bool apply(step_kind kind, int64_t left, int64_t right, int64_t *result) {
    switch (kind) {
    case ADD: return !__builtin_add_overflow(left, right, result);
    case SUBTRACT: return !__builtin_sub_overflow(left, right, result);
    case MULTIPLY: return !__builtin_mul_overflow(left, right, result);
    case MINIMUM: *result = left < right ? left : right; return true;
    case MAXIMUM: *result = left > right ? left : right; return true;
    default: /* Rounds down, as Lua does. */
        if (right <= 0) return false;
        *result = left / right - (left % right < 0);
        return true;
    }
}

bool recipe_evaluate(const recipe *self, const void *frame, int64_t sizes[RECIPE_MAX_SIZES]) {
    for (size_t i = 0; i < self->step_count; i++) {
        const struct recipe_step *step = &self->steps[i];
        if (step->kind == CONSTANT)
            sizes[i] = step->left;
        else if (step->kind == SYMBOL)
            memcpy(&sizes[i], (const char *)frame + step->left, sizeof *sizes);
        else if (!apply(step->kind, sizes[step->left], sizes[step->right], &sizes[i]))
            return false;
    }
    return true;
}

size_t recipe_scratch_bytes(const recipe *self, const void *frame) {
    int64_t sizes[RECIPE_MAX_SIZES];
    return recipe_evaluate(self, frame, sizes) ? (size_t)sizes[self->scratch] : 0;
}
