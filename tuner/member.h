/* Reads the members of JSON objects, for which a missing one is as good as an empty one. */
#ifndef AKTUNE_MEMBER_H
#define AKTUNE_MEMBER_H

#include <jansson.h>
#include <stdbool.h>
#include <string.h>

static inline const char *member_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline double member_number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static inline bool member_is(const json_t *object, const char *key, const char *text) {
    return !strcmp(member_text(object, key), text);
}

static inline bool member_flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

/* Whether the member, an array of strings, has this one. */
static inline bool member_lists(const json_t *object, const char *key, const char *word) {
    const json_t *list = json_object_get(object, key);
    for (size_t k = 0; k < json_array_size(list); k++)
        if (!strcmp(json_string_value(json_array_get(list, k)), word)) return true;
    return false;
}

#endif
