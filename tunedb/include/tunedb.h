/* The tuning database: measurements, and the choices derived from them. */
#ifndef AKSCAN_TUNEDB_H
#define AKSCAN_TUNEDB_H

#include <stdbool.h>
#include <stddef.h>

/* Describes this thread's latest failure in the database. */
const char *tunedb_error(void);

/* A device is its backend, name, compute units and driver. */
typedef struct {
    const char *backend, *name, *architecture, *driver;
    int compute_units;
} tunedb_device;

/* What a measurement is of. Custom types and operators go by a hash of their text. */
typedef struct {
    char operation[16]; /* scan, reduce, findall or loop */
    char src[48], acc[48], dst[48], op[48];
    char layout[16];    /* whole, rows (slices are contiguous) or columns (slices interleave) */
    char features[160]; /* Whatever else shapes the kernel: "exclusive,heads"; often empty. */
    int width;          /* Bytes in the running type. */
    int length_class, slices_class; /* Each count is at most 2 to this power. */
} tunedb_problem;

/* ---- Looking up: all that the library does ------------------------------ */

/* The steps of Auto's ladder, in order. */
typedef enum {
    TUNEDB_THIS_DRIVER,
    TUNEDB_OTHER_DRIVER,
    TUNEDB_SHIPPED_DEVICE,
    TUNEDB_SHIPPED_ARCHITECTURE
} tunedb_step;

/* One variant's best settings for one problem. Its text is user input: check before use. */
typedef struct {
    tunedb_step step;
    tunedb_problem problem; /* What it was measured on. */
    const char *algorithm;
    const char *variant_hash; /* Of an outside variant's file; empty for a built-in one. */
} tunedb_choice;

/* Returns true to stop. The choice lasts for the call. */
typedef bool tunedb_visitor(void *context, const tunedb_choice *choice);

/* Offers the choices for the same operation and layout, most fitting first: by step; then the same
 * types and operator, then the same width; then the same features; then the nearest size; and for
 * one problem the winner before the other variants' best. An empty `path` names no file.
 * Never writes, creates or waits long. Returns false if the file exists but could not be used;
 * shipped data is offered all the same. */
bool tunedb_lookup(const char *path, const tunedb_device *device, const tunedb_problem *problem,
                   tunedb_visitor *visit, void *context);

#endif
