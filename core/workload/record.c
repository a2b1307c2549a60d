/* Keeps a note of each kind of call in a workload file, which many programs may share. */
#include "record.h"

#include "call/array.h"
#include "error.h"
#include "tunedb.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Kinds of call ------------------------------------------------------ */

/* Equal but for the values of strides, and for extents below the same power of two. `key` is the
 * name under which the two were found. */
static bool same_kind(const char *key, json_t *a, json_t *b) {
    if (!b || json_typeof(a) != json_typeof(b)) return false;
    if (json_array_size(a) != json_array_size(b) || json_object_size(a) != json_object_size(b))
        return false;
    if (!strcmp(key, "strides")) return true;
    if (json_is_integer(a) && !strcmp(key, "shape"))
        return array_size_class(json_integer_value(a)) == array_size_class(json_integer_value(b));
    if (!json_is_array(a) && !json_is_object(a)) return json_equal(a, b);
    for (size_t k = 0; k < json_array_size(a); k++)
        if (!same_kind(key, json_array_get(a, k), json_array_get(b, k))) return false;
    const char *name;
    json_t *member;
    json_object_foreach(a, name, member) {
        if (!same_kind(name, member, json_object_get(b, name))) return false;
    }
    return true;
}

static bool is_noted(json_t *calls, json_t *note) {
    for (size_t k = 0; k < json_array_size(calls); k++)
        if (same_kind("", note, json_array_get(calls, k))) return true;
    return false;
}

/* ---- The file ----------------------------------------------------------- */

/* A child would inherit the file's lock with its descriptor, so a fork waits until it is closed. */
static pthread_mutex_t file_is_open = PTHREAD_MUTEX_INITIALIZER;

static void hold_off_forks(void) {
    pthread_mutex_lock(&file_is_open);
}

static void allow_forks(void) {
    pthread_mutex_unlock(&file_is_open);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(hold_off_forks, allow_forks, allow_forks);
}

/* Returns a descriptor that holds the lock, or -1 with errno. Writers replace the file by renaming,
 * so a lock counts only while its file still has the name. */
static int lock_file(const char *path, struct stat *file) {
    for (;;) {
        struct stat named;
        int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
        if (descriptor < 0) return -1;
        bool locked = !flock(descriptor, LOCK_EX) && !fstat(descriptor, file);
        int cause = errno;
        if (locked && !stat(path, &named) && named.st_ino == file->st_ino) return descriptor;
        close(descriptor);
        errno = cause;
        if (!locked && cause != EINTR) return -1;
    }
}

/* NULL, with tunedb_error(), for a file that holds anything else. */
static json_t *read_workload(const char *path, const struct stat *file) {
    if (file->st_size) return tunedb_document_read(&tunedb_workload_format, path);
    json_t *workload = tunedb_document_new(&tunedb_workload_format);
    if (!json_object_set_new(workload, "calls", json_array())) return workload;
    json_decref(workload);
    return NULL;
}

/* Returns false with errno. Whoever reads, and whenever the program dies, the file is whole. */
static bool replace_file(const char *path, const struct stat *file, json_t *workload) {
    char target[PATH_MAX], temporary[PATH_MAX + 8];
    size_t size = json_dumpb(workload, NULL, 0, JSON_INDENT(1));
    errno = size ? EFBIG : ENOMEM;
    if (!size || size >= tunedb_workload_format.most_bytes || !realpath(path, target)) return false;
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", target);
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0) return false;
    FILE *stream = fdopen(descriptor, "w");
    bool ok = stream && !fchmod(descriptor, file->st_mode & 0777) &&
              !json_dumpf(workload, stream, JSON_INDENT(1)) && fputc('\n', stream) != EOF;
    ok = !(stream ? fclose(stream) : close(descriptor)) && ok && !rename(temporary, target);
    int cause = errno;
    if (!ok) unlink(temporary);
    errno = cause;
    return ok;
}

/* Returns NULL, or why the file cannot take notes. With no note, an empty file gets its heading. */
static const char *add_note(const char *path, json_t *note) {
    struct stat file;
    int descriptor = lock_file(path, &file);
    if (descriptor < 0) return strerror(errno);
    json_t *workload = S_ISREG(file.st_mode) ? read_workload(path, &file) : NULL;
    json_t *calls = json_object_get(workload, "calls");
    bool is_new =
        note && json_array_size(calls) < TUNEDB_WORKLOAD_MOST_CALLS && !is_noted(calls, note);
    const char *cause = NULL;
    if (!S_ISREG(file.st_mode))
        cause = "it is not a file";
    else if (!workload)
        cause = file.st_size ? tunedb_error() : "out of memory";
    else if (!json_is_array(calls))
        cause = "it lacks the array \"calls\"";
    else if (is_new && json_array_append(calls, note))
        cause = "out of memory";
    else if ((is_new || !file.st_size) && !replace_file(path, &file, workload))
        cause = strerror(errno);
    json_decref(workload);
    close(descriptor);
    return cause;
}

ak_status record_check(const char *path) {
    hold_off_forks();
    const char *cause = add_note(path, NULL);
    allow_forks();
    return cause ? error_set(AK_ERR_FILE, "calls cannot be recorded in %s: %s", path, cause)
                 : AK_OK;
}

void record_add(const char *path, json_t *note) {
    hold_off_forks();
    if (note) add_note(path, note);
    allow_forks();
    json_decref(note);
}
