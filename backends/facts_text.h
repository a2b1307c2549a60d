/* Writes out a device's facts. */
#ifndef AKSCAN_BACKENDS_FACTS_TEXT_H
#define AKSCAN_BACKENDS_FACTS_TEXT_H

#include <jansson.h>
#include <stdlib.h>

/* Takes over `facts` and gives text from malloc, or NULL if memory runs out. json_dumps will not
 * do: it overlooks a failure to grow its buffer within a key, and returns damaged text. */
static inline char *backend_facts_text(json_t *facts) {
    size_t size = json_dumpb(facts, NULL, 0, JSON_COMPACT);
    char *text = size ? calloc(size + 1, 1) : NULL;
    if (text && json_dumpb(facts, text, size, JSON_COMPACT) != size) {
        free(text);
        text = NULL;
    }
    json_decref(facts);
    return text;
}

#endif
