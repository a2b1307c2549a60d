/* A stored tuning as `tune`, `show` and `report` present it. */
#ifndef AKTUNE_SUMMARY_H
#define AKTUNE_SUMMARY_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* From a "tuning" of the export format:
 *   {"device", "problem", "algorithm", "seconds", "gbps", "copy_gbps", "gain", "default_algorithm",
 *    "tuned", "choices"}
 * What was not measured is null. NULL if the tuning has no choice, or memory runs out. */
json_t *summary_row(const char *device, json_t *tuning);

/* A table of such rows under the name of each device. Returns an exit status. */
int summary_print(json_t *rows);

/* The database that the environment names, whole, in the export format. NULL after a message. */
json_t *summary_read_database(bool with_measurements);

/* Has `write` put that in a file, whole or not at all, or with no path on standard output. `write`
 * is false if it ran out of memory. Returns an exit status. */
int summary_publish(const char *path, bool with_measurements,
                    bool (*write)(FILE *stream, json_t *export));

/* For a problem of the export format, even one that has no tuning. Returns `label`. */
const char *summary_label(json_t *problem, char *label, size_t size);

double summary_number(json_t *object, const char *key);

#endif
