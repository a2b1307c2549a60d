/* Finding a program as a shell would. */
#ifndef AKSCAN_BACKENDS_SEARCH_PATH_H
#define AKSCAN_BACKENDS_SEARCH_PATH_H

#include <limits.h>
#include <stdbool.h>

#define SYSTEM_SEARCH_PATH "/usr/bin:/bin"

/* `folders` is like $PATH, or NULL. It has no say for a name with a slash. */
bool search_path(const char *folders, const char *name, char found[PATH_MAX]);

#endif
