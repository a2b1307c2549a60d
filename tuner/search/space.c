/* Numbers the points of a search space. Within a variant, a point's digits are its positions on
 * the axes, so that a neighbour is one addition away. */
#include "space.h"

#include "tunedb.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool space_is_named(const char *algorithm, const char *variant) {
    for (algorithm += strspn(algorithm, " ");; algorithm++, variant++) {
        algorithm += strspn(algorithm, "_");
        variant += strspn(variant, "_");
        if (!*variant) return !*algorithm || strchr(" ,", *algorithm);
        if (tolower((unsigned char)*algorithm) != tolower((unsigned char)*variant)) return false;
    }
}

json_t *space_setting(const char *algorithm, const char *name) {
    size_t length = strlen(name);
    for (const char *gap = strchr(algorithm, ' '); gap; gap = strchr(gap + 1, ' ')) {
        if (strncmp(gap + 1, name, length) != 0 || gap[1 + length] != '=') continue;
        const char *value = gap + length + 2;
        char *end;
        long long number = strtoll(value, &end, 10);
        bool is_number = end > value && (!*end || *end == ' ');
        return is_number ? json_integer(number) : json_stringn(value, strcspn(value, " "));
    }
    return NULL;
}

int space_index(json_t *values, json_t *value) {
    for (size_t k = 0; k < json_array_size(values); k++)
        if (json_equal(json_array_get(values, k), value)) return (int)k;
    return -1;
}

void space_add_value(json_t *values, json_t *value) {
    if (space_index(values, value) >= 0) return;
    size_t place = json_array_size(values);
    while (place && json_is_integer(value) &&
           json_integer_value(json_array_get(values, place - 1)) > json_integer_value(value))
        place--;
    json_array_insert(values, place, value);
}

static void add_setting(json_t *values, const char *algorithm, const char *name) {
    json_auto_t *value = algorithm ? space_setting(algorithm, name) : NULL;
    if (value) space_add_value(values, value);
}

static void init_axis(space_axis *axis, json_t *param, const char *untuned, const char *incumbent) {
    json_t *given = json_object_get(param, "try"), *values = json_array();
    axis->name = member_text(param, "name");
    axis->recompiles = !json_is_false(json_object_get(param, "recompiles"));
    axis->values = values;
    json_object_set_new(param, "values", values);
    for (size_t k = 0; k < json_array_size(given); k++)
        space_add_value(values, json_array_get(given, k));
    add_setting(values, untuned, axis->name);
    add_setting(values, incumbent, axis->name);
    axis->count = (int)json_array_size(values);
    axis->ordered = json_is_integer(json_array_get(values, 0));
}

static const char *add_variant(search_space *space, json_t *description, const char *incumbent) {
    const char *untuned = json_string_value(json_object_get(description, "default"));
    json_t *params = json_object_get(description, "params");
    space_variant *variant = &space->variants[space->variant_count];
    *variant = (space_variant){
        .name = member_text(description, "name"),
        .hash = member_text(description, "hash"),
        .reproducible = member_flag(description, "reproducible"),
        .is_borrowed = member_flag(description, "borrowed"),
        .first = space->point_count,
        .count = 1,
    };
    if (json_array_size(params) > SPACE_MOST_AXES) return "a variant has more than 32 parameters";
    if (incumbent && !space_is_named(incumbent, variant->name)) incumbent = NULL;
    for (size_t k = 0; k < json_array_size(params); k++) {
        space_axis *axis = &variant->axes[variant->axis_count];
        init_axis(axis, json_array_get(params, k), untuned, incumbent);
        if (!axis->count) continue;
        if (axis->count > (SPACE_MOST_POINTS - space->point_count) / variant->count)
            return "the variants have more than 2^20 combinations of settings";
        axis->stride = variant->count;
        variant->count *= axis->count;
        variant->axis_count++;
    }
    space->variant_count++;
    space->point_count += variant->count;
    variant->default_point = untuned ? space_find(space, untuned) : NO_POINT;
    if (member_flag(description, "fallback")) space->default_point = variant->default_point;
    return NULL;
}

const char *space_init(search_space *space, json_t *variants, const char *incumbent) {
    *space = (search_space){
        .description = json_deep_copy(variants),
        .variants = calloc(json_array_size(variants) + 1, sizeof(space_variant)),
        .default_point = NO_POINT,
    };
    const char *failure = space->variants ? NULL : "out of memory";
    FOR_EACH_ITEM(description, space->description) {
        if (!failure && !json_is_string(json_object_get(description, "refusal")))
            failure = add_variant(space, description, incumbent);
    }
    return failure;
}

void space_release(search_space *space) {
    json_decref(space->description);
    free(space->variants);
}

const space_variant *space_variant_of(const search_space *space, int point) {
    const space_variant *variant = space->variants;
    while (point >= variant->first + variant->count) variant++;
    return variant;
}

int space_position(const space_variant *variant, const space_axis *axis, int point) {
    return (point - variant->first) / axis->stride % axis->count;
}

int space_move(const space_variant *variant, const space_axis *axis, int point, int position) {
    return point + (position - space_position(variant, axis, point)) * axis->stride;
}

const char *space_describe(const search_space *space, int point, char text[SPACE_TEXT_SIZE]) {
    const space_variant *variant = space_variant_of(space, point);
    snprintf(text, SPACE_TEXT_SIZE, "%s", variant->name);
    for (const space_axis *axis = variant->axes; axis < variant->axes + variant->axis_count;
         axis++) {
        json_t *value = json_array_get(axis->values, (size_t)space_position(variant, axis, point));
        size_t used = strlen(text), room = SPACE_TEXT_SIZE - used;
        if (json_is_integer(value))
            snprintf(text + used, room, " %s=%lld", axis->name, json_integer_value(value));
        else
            snprintf(text + used, room, " %s=%s", axis->name, json_string_value(value));
    }
    return text;
}

int space_find(const search_space *space, const char *algorithm) {
    const space_variant *variant = space->variants, *end = variant + space->variant_count;
    while (variant < end && !space_is_named(algorithm, variant->name)) variant++;
    if (variant == end) return NO_POINT;
    int point = variant->first;
    for (int k = 0; k < variant->axis_count; k++) {
        json_auto_t *value = space_setting(algorithm, variant->axes[k].name);
        int position = space_index(variant->axes[k].values, value);
        if (position < 0) return NO_POINT;
        point += position * variant->axes[k].stride;
    }
    return point;
}
