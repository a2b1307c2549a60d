/* Reads the process's limits from /proc. Of its groups and their ancestors, the least counts. */
#include "pool.h"

#include <limits.h>
#include <math.h>
#include <mntent.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static bool lists_cpu(char *controllers) {
    return hasmntopt(&(struct mntent){.mnt_opts = controllers}, "cpu");
}

/* The `index`th word of a file's first line; 0 for one that is missing or no number, as "max". */
static double read_number(const char *folder, const char *name, int index) {
    char path[PATH_MAX], text[64] = "", *next = text;
    FILE *file =
        snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
    if (!file) return 0;
    if (!fgets(text, sizeof text, file)) *text = 0;
    fclose(file);
    long long number = 0;
    for (int word = 0; word <= index; word++) number = strtoll(next, &next, 10);
    return (double)number;
}

static double quota_of(const char *folder, bool is_v2) {
    double time = read_number(folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    double period = read_number(folder, is_v2 ? "cpu.max" : "cpu.cfs_period_us", is_v2);
    return time > 0 && period > 0 ? time / period : INT_MAX;
}

/* The group `root` is mounted at `mount`. In a container that is often the process's own. */
static double least_quota(const char *mount, const char *root, const char *group, bool is_v2) {
    size_t shared = strcmp(root, "/") ? strlen(root) : 0;
    if (strncmp(group, root, shared) != 0 || (group[shared] && group[shared] != '/'))
        return INT_MAX;
    char folder[PATH_MAX];
    if (snprintf(folder, PATH_MAX, "%s%s", mount, group + shared) >= PATH_MAX) return INT_MAX;
    double least = quota_of(folder, is_v2);
    for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
        *slash = 0;
        least = fmin(least, quota_of(folder, is_v2));
    }
    return least;
}

/* A line of mountinfo is "id parent device root mount options... - type source options". */
static double quota_of_group(const char *group, bool is_v2) {
    FILE *mounts = fopen("/proc/self/mountinfo", "re");
    if (!mounts) return INT_MAX;
    double least = INT_MAX;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, mounts) > 0;) {
        char root[1024], mount[1024], type[16], options[256];
        const char *dash = strstr(line, " - ");
        if (!dash || sscanf(line, "%*s %*s %*s %1023s %1023s", root, mount) != 2 ||
            sscanf(dash, " - %15s %*s %255s", type, options) != 2)
            continue;
        if (is_v2 ? !strcmp(type, "cgroup2") : !strcmp(type, "cgroup") && lists_cpu(options))
            least = fmin(least, least_quota(mount, root, group, is_v2));
    }
    free(line);
    fclose(mounts);
    return least;
}

/* A line is "id:controllers:group", with no controllers in version 2. */
static double read_quota(void) {
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups) return INT_MAX;
    double least = INT_MAX;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, groups) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (group && (!*controllers || lists_cpu(controllers)))
            least = fmin(least, quota_of_group(group, !*controllers));
    }
    free(line);
    fclose(groups);
    return least;
}

/* Threads that come together each read it, so there is no lock for a fork to copy. */
int quota_processors(void) {
    static atomic_int known;
    if (!known) known = (int)ceil(read_quota());
    return known;
}

/* The word of statm at `index` counts the pages that the limit is about. */
static double spare_under(int resource, int index) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY) return INFINITY;
    return (double)limit.rlim_cur -
           read_number("/proc/self", "statm", index) * (double)sysconf(_SC_PAGESIZE);
}

double quota_spare_bytes(void) {
    return fmin(spare_under(RLIMIT_AS, 0), spare_under(RLIMIT_DATA, 5));
}
