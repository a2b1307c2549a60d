/* An entry is a checksum and a binary. It appears by rename and is checked on reading, because a
 * driver may abort on a damaged binary. */
#include "plan.h"

#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KEY_DIGITS = 32 };
#define SUFFIX ".akbin"

static bool entry_path(char path[PATH_MAX], const char *folder, XXH128_hash_t key,
                       const char *tail) {
    return snprintf(path, PATH_MAX, "%s/%016llx%016llx" SUFFIX "%s", folder,
                    (unsigned long long)key.high64, (unsigned long long)key.low64, tail) < PATH_MAX;
}

/* Seeded by the key, so that an entry under another's name is damaged too. */
static uint64_t checksum(XXH128_hash_t key, const void *bytes, size_t size) {
    return XXH3_64bits_withSeed(bytes, size, key.low64);
}

static bool others_can_write(const struct stat *about) {
    return (about->st_uid && about->st_uid != geteuid()) || about->st_mode & (S_IWGRP | S_IWOTH);
}

bool disk_cache_is_shared(const char *folder) {
    struct stat about;
    return !stat(folder, &about) && others_can_write(&about);
}

void *disk_cache_read(const char *folder, XXH128_hash_t key, bool must_be_ours, size_t *size) {
    char path[PATH_MAX];
    int file = entry_path(path, folder, key, "") ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0) return NULL;

    struct stat about;
    uint64_t expected;
    void *bytes = NULL;
    if (fstat(file, &about) == 0 && about.st_size > (off_t)sizeof expected &&
        about.st_size <= DISK_CACHE_MAX_BYTES && !(must_be_ours && others_can_write(&about))) {
        *size = (size_t)about.st_size - sizeof expected;
        bytes = malloc(*size);
    }
    if (bytes && read(file, &expected, sizeof expected) == sizeof expected &&
        read(file, bytes, *size) == (ssize_t)*size && checksum(key, bytes, *size) == expected) {
        futimens(file, NULL); /* Marks it as used. */
    } else {
        free(bytes);
        bytes = NULL;
    }
    close(file);
    return bytes;
}

/* Ours alone, half-written ones included: the folder may hold the user's files too. */
static bool is_entry(const FTSENT *file) {
    return file->fts_info == FTS_F && strspn(file->fts_name, "0123456789abcdef") == KEY_DIGITS &&
           strncmp(file->fts_name + KEY_DIGITS, SUFFIX, strlen(SUFFIX)) == 0;
}

static time_t last_use(const FTSENT *file) {
    return file->fts_info == FTS_F ? file->fts_statp->st_mtime : 0;
}

static int newest_first(const FTSENT **a, const FTSENT **b) {
    return (last_use(*a) < last_use(*b)) - (last_use(*a) > last_use(*b));
}

static void trim(const char *folder) {
    char *const roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, newest_first);
    if (!walk) return;
    off_t kept = 0;
    for (FTSENT *file; (file = fts_read(walk));) {
        if (file->fts_level > 0) fts_set(walk, file, FTS_SKIP);
        if (is_entry(file) && (kept += file->fts_statp->st_size) > DISK_CACHE_MAX_BYTES)
            unlink(file->fts_path);
    }
    fts_close(walk);
}

static void make_parents(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
}

void disk_cache_write(const char *folder, XXH128_hash_t key, const void *bytes, size_t size) {
    char path[PATH_MAX], draft[PATH_MAX];
    if (!entry_path(path, folder, key, "") || !entry_path(draft, folder, key, ".XXXXXX")) return;
    make_parents(draft);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) return;

    uint64_t sum = checksum(key, bytes, size);
    bool whole =
        write(file, &sum, sizeof sum) == sizeof sum && write(file, bytes, size) == (ssize_t)size;
    if (close(file) || !whole || rename(draft, path)) unlink(draft);
    trim(folder);
}
