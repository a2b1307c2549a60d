/* Every combination of settings of every variant for one problem, numbered from 0. */
#ifndef AKTUNE_SPACE_H
#define AKTUNE_SPACE_H

#include <jansson.h>
#include <stdbool.h>

enum { SPACE_MOST_AXES = 32, SPACE_MOST_POINTS = 1 << 20, SPACE_TEXT_SIZE = 1000, NO_POINT = -1 };

/* One parameter. Integers are in rising order; words have none. */
typedef struct {
    const char *name;
    json_t *values;
    int count, stride;
    bool ordered, recompiles;
} space_axis;

typedef struct {
    const char *name, *hash;
    bool reproducible;
    bool is_borrowed; /* It is compiled by cc for a problem of the host's. */
    bool left_out;    /* For the owner to set: a search does not explore it. */
    bool doubted;     /* Likewise: it lost badly on a similar problem. */
    int first, count, default_point;
    int axis_count;
    space_axis axes[SPACE_MOST_AXES];
} space_variant;

typedef struct {
    json_t *description;
    space_variant *variants;
    int variant_count, point_count;
    int default_point; /* What an untuned Auto takes, if that is in the space. */
} search_space;

/* Of those `variants`, as workbench_variants gives them, that have no refusal; the owner may mark
 * some "borrowed". The settings of the defaults and of `incumbent`, which may be NULL, are added to
 * the values to try. Returns NULL, or the reason for a failure; either way the space needs
 * space_release. */
const char *space_init(search_space *space, json_t *variants, const char *incumbent);
void space_release(search_space *space);

const space_variant *space_variant_of(const search_space *space, int point);
int space_position(const space_variant *variant, const space_axis *axis, int point);

/* The point that differs only in having this position on the axis. */
int space_move(const space_variant *variant, const space_axis *axis, int point, int position);

/* A point as an algorithm string, and back; NO_POINT if there is none such. */
const char *space_describe(const search_space *space, int point, char text[SPACE_TEXT_SIZE]);
int space_find(const search_space *space, const char *algorithm);

/* Whether the algorithm string is of this variant. Letter case and underscores do not count. */
bool space_is_named(const char *algorithm, const char *variant);

/* One setting of an algorithm string, as a new integer or string; NULL if it has none such. */
json_t *space_setting(const char *algorithm, const char *name);

/* Where a value is among those of an axis, or -1. */
int space_index(json_t *values, json_t *value);

/* Adds a value to those of an axis, in its place, unless it is there. */
void space_add_value(json_t *values, json_t *value);

#endif
