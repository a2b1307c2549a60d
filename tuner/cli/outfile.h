/* A file that appears whole or not at all. Each function is false after a message. */
#ifndef AKTUNE_OUTFILE_H
#define AKTUNE_OUTFILE_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    const char *path;
    char *target, *draft; /* NULL for a pipe or a device, which is written directly. */
} outfile;

/* One at a time. Unless it fails, end with one of the next two. */
bool outfile_open(outfile *file, const char *path);
bool outfile_commit(outfile *file);
void outfile_discard(outfile *file);

/* Whether the path, which may be NULL, ends like a well-known kind of file other than those in
 * `ours`, a list such as ".html.htm". Any other name suits every output. */
bool outfile_names_other_format(const char *path, const char *ours);

#endif
