/* The words of the command line as values. A wrong one gets a message that says what was given and
 * what would do; `option` is the name to blame, without dashes. Functions that return the value
 * then end aktune, and the others are false. */
#ifndef AKTUNE_PARSE_H
#define AKTUNE_PARSE_H

#include "console.h"

typedef struct {
    int32_t rank;
    int64_t extents[AK_MAX_RANK];
} array_shape;

/* Ends aktune after one of those was false. */
static inline void parse_insist(bool is_parsed) {
    if (!is_parsed) console_quit(EXIT_USAGE);
}

/* The words between commas, as an array of strings. */
json_t *parse_list(const char *text);

/* Which of `count` names it is, in any letter case or by another library's name. */
int parse_choice(const char *option, const char *text, const char *const *names, int count);

/* `otherwise` if the text is NULL. */
ak_type parse_type(const char *option, const char *text, ak_type otherwise);
ak_op parse_op(const char *option, const char *text);

/* From an array of at most AK_MAX_RANK integers. */
array_shape parse_extents(const json_t *extents);

/* Extents such as "1000", "1.5M", "64Ki", "1e6" or "2^26", joined by "x", if they fit. */
bool parse_shape(const char *option, const char *text, array_shape *shape);

/* The axis_mask for --axis, which may be NULL, on an array of this rank. */
bool parse_axis(const char *text, int32_t rank, uint32_t *mask);

/* ---- Numbers, as elements of a built-in type ---------------------------- */

/* Floats round; bool and integers refuse a fraction or an overflow; complex numbers are written
 * as 1+2j. False after a message that blames `option`. */
bool number_read(const char *option, const char *text, ak_type type, void *to);

#endif
