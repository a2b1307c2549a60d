/* Times as the database keeps them: 2030-01-31T12:00:00.000000Z, so that later sorts later. */
#ifndef AKSCAN_TUNEDB_TIMESTAMP_H
#define AKSCAN_TUNEDB_TIMESTAMP_H

#include <jansson.h>
#include <stdbool.h>

enum { TIMESTAMP_SIZE = 32 };

void timestamp_now(char text[TIMESTAMP_SIZE]);

/* Rewrites the row's time in that form, from any of RFC 3339's. An absent one is left absent. */
bool timestamp_normalise(json_t *row, const char *key);

#endif
