/* Merges notes into a file that many programs may share, under a lock, and replaces it whole. */
#include "call/array.h"
#include "record.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Kinds of call ------------------------------------------------------ */

/* Equal but for counts and the values of strides, and for extents below the same power of two.
 * `key` is the name under which the two were found. */
static bool same_kind(const char *key, json_t *a, json_t *b) {
    if (!b || json_typeof(a) != json_typeof(b)) return false;
    if (json_array_size(a) != json_array_size(b) || json_object_size(a) != json_object_size(b))
        return false;
    if (!strcmp(key, "strides") || !strcmp(key, "count")) return true;
    if (json_is_integer(a) && (!strcmp(key, "shape") || !strcmp(key, "group_count")))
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

static json_int_t integer_at(const json_t *list, size_t index) {
    return json_integer_value(json_array_get(list, index));
}

/* Whether a step along the first axis is shorter in memory than one along the second. */
static bool lies_within(const json_t *array, size_t first, size_t second) {
    const json_t *strides = json_object_get(array, "strides");
    if (!strides) return first > second;
    return fabs((double)integer_at(strides, first)) < fabs((double)integer_at(strides, second));
}

/* Kernels are made for the exact narrow extents of a slice's axes, and of those within them. */
static bool is_exact(const json_t *array, const json_t *axes, size_t axis) {
    for (size_t k = 0; k < json_array_size(axes); k++)
        if (!lies_within(array, (size_t)integer_at(axes, k), axis)) return true;
    return false;
}

/* For two notes of the same kind: whether their arrays of this name have their axes in the same
 * order, and the same narrow extents. */
static bool same_layout(const char *name, const json_t *note, const json_t *other) {
    const json_t *a = json_object_get(note, name), *b = json_object_get(other, name);
    const json_t *shape = json_object_get(a, "shape"), *axes = json_object_get(note, "axes");
    size_t rank = json_array_size(shape);
    if (rank < 2 || rank != json_array_size(json_object_get(json_object_get(note, "src"), "shape")))
        return true;
    for (size_t axis = 0; axis < rank; axis++) {
        json_int_t extent = integer_at(shape, axis);
        if (extent <= ARRAY_NARROW_EXTENT && is_exact(a, axes, axis) &&
            extent != integer_at(json_object_get(b, "shape"), axis))
            return false;
        for (size_t earlier = 0; earlier < axis; earlier++)
            if (lies_within(a, axis, earlier) != lies_within(b, axis, earlier)) return false;
    }
    return true;
}

/* Returns whether the calls have changed. */
static bool merge(json_t *calls, json_t *note) {
    json_int_t more = json_integer_value(json_object_get(note, "count")), sum;
    for (size_t k = 0; k < json_array_size(calls); k++) {
        json_t *known = json_array_get(calls, k), *count = json_object_get(known, "count");
        if (!same_kind("", note, known) || !same_layout("src", note, known) ||
            !same_layout("dst", note, known))
            continue;
        return more && !__builtin_add_overflow(json_integer_value(count), more, &sum) &&
               !json_integer_set(count, sum);
    }
    return json_array_size(calls) < TUNEDB_WORKLOAD_MOST_CALLS &&
           !json_array_append_new(calls, json_deep_copy(note));
}

/* ---- The file ----------------------------------------------------------- */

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

/* NULL, with failure_text(), for a file that holds anything else. */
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

const char *workload_file_add(const char *path, json_t *notes) {
    struct stat file;
    int descriptor = lock_file(path, &file);
    if (descriptor < 0) return strerror(errno);
    json_t *workload = S_ISREG(file.st_mode) ? read_workload(path, &file) : NULL;
    json_t *calls = json_object_get(workload, "calls");
    bool has_changed = !file.st_size;
    for (size_t k = 0; json_is_array(calls) && k < json_array_size(notes); k++)
        has_changed |= merge(calls, json_array_get(notes, k));
    json_integer_set(json_object_get(workload, "version"), tunedb_workload_format.version);
    const char *cause = NULL;
    if (!S_ISREG(file.st_mode))
        cause = "it is not a file";
    else if (!workload)
        cause = file.st_size ? failure_text() : "out of memory";
    else if (!json_is_array(calls))
        cause = "it lacks the array \"calls\"";
    else if (has_changed && !replace_file(path, &file, workload))
        cause = strerror(errno);
    json_decref(workload);
    close(descriptor);
    return cause;
}
