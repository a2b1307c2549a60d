/* Finding a program as a shell would. */
#include "search_path.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_program(const char *path) {
    struct stat about;
    return !stat(path, &about) && S_ISREG(about.st_mode) && !access(path, X_OK);
}

bool search_path(const char *folders, const char *name, char found[PATH_MAX]) {
    if (strchr(name, '/')) return snprintf(found, PATH_MAX, "%s", name) > 0 && is_program(found);
    for (const char *rest = folders; rest && *rest;) {
        int length = (int)strcspn(rest, ":");
        snprintf(found, PATH_MAX, "%.*s/%s", length, rest, name);
        if (is_program(found)) return true;
        rest += length + (rest[length] == ':');
    }
    return false;
}
