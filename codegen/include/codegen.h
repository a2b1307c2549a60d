/* Runs the templates in a restricted Lua state, and turns what they return into a recipe: plain
 * data that can be evaluated for any length long after the state is gone. */
#ifndef AKSCAN_CODEGEN_H
#define AKSCAN_CODEGEN_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "failure.h"

/* Numbered like the public ak_status. failure_text() says more. */
typedef enum {
    CODEGEN_OK = 0,
    CODEGEN_ARGUMENT = 1,    /* A template refused what is wrong anywhere, */
    CODEGEN_UNSUPPORTED = 2, /* or what it cannot do here. */
    CODEGEN_MISTAKE = 3,     /* A template is at fault; the message has its file and line. */
    CODEGEN_MEMORY = 4
} codegen_status;

/* ---- Asking the templates ----------------------------------------------- */

/* Calls the function `question` of templates/main.lua, which documents requests and answers. It
 * takes over `request`, where NULL means that memory ran out. `variants` is a folder of outside
 * variants, or empty. States are reused, so a template must keep nothing between questions. */
codegen_status codegen_ask(const char *variants, const char *question, json_t *request,
                           json_t **answer);

/* Changes with any built-in template. */
uint64_t codegen_templates_hash(void);

/* ---- Plain data, for any Lua state -------------------------------------- */

struct lua_State;

/* Pushes JSON as Lua values. May raise a Lua error. */
void codegen_push_json(struct lua_State *lua, const json_t *value);

/* The value on top of the stack as JSON, or NULL if it has no such form or memory runs out.
 * A table with no string key is an array, and userdata is null. Raises nothing. */
json_t *codegen_to_json(struct lua_State *lua, bool with_floats);

/* ---- Recipes ------------------------------------------------------------ */

/* What varies between runs lies in a *frame*: a block of the caller's, whose 64-bit integers and
 * pointers the request names to the templates by their byte offsets. */

enum { RECIPE_MAX_SIZES = 1024, RECIPE_MAX_ARGUMENTS = 192 };

typedef struct {
    enum {
        RECIPE_SIZE,   /* The size numbered `index`. */
        RECIPE_BUFFER, /* The pointer at `index` in the frame. */
        RECIPE_BYTES   /* `size` bytes from `offset` past where that pointer points. */
    } kind;
    int index, offset, size;
} recipe_argument;

typedef struct {
    const char *kernel;
    int groups; /* The number of a size; a launch of no groups is left out. */
    int threads;
    size_t shared_bytes;
    recipe_argument *arguments;
    size_t argument_count;
} recipe_launch;

typedef struct {
    const char *source;
    int scratch;         /* The number of its size. It may hold anything at the start of a run. */
    size_t signal_bytes; /* Must be zero, and are left so. */
    bool stamps_signals; /* Then they may instead be as another such run left them. */
    recipe_launch *launches;
    size_t launch_count;

    struct recipe_step *steps;
    size_t step_count;
} recipe;

/* Checks that the recipe stays within a frame of `frame_size` bytes and its own tables. Its
 * strings stay those of `text`. It needs freeing after a failure too. */
codegen_status recipe_read(json_t *text, size_t frame_size, recipe *self);
void recipe_free(recipe *self);

/* Computes every size. False if one overflows or divides by zero. */
bool recipe_evaluate(const recipe *self, const void *frame, int64_t sizes[RECIPE_MAX_SIZES]);

/* It never falls when the frame's length grows. 0 if the sizes cannot be computed. */
size_t recipe_scratch_bytes(const recipe *self, const void *frame);

#endif
