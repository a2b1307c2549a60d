/* Finds the system's C compiler and runs it, with no shell, in a private folder. */
#include "cc.h"
#include "host/kernels.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORDS = 96, MAX_COMMAND = PATH_MAX };

/* Text means what it does in OpenCL C and CUDA, where char is signed and nothing is fused. */
#define OPTIONS                                                                                    \
    "-std=gnu11 -O2 -ftree-vectorize -ffp-contract=off -fno-math-errno -fno-trapping-math "        \
    "-fno-strict-aliasing -fwrapv -fsigned-char -fgnu89-inline -Wno-psabi "                        \
    "-Werror=implicit-function-declaration -pipe -shared -fPIC -fvisibility=hidden"

#define AVX2 "-mavx2 -mf16c"
#define AVX512 "-mavx512bw -mavx512dq -mavx512vl -mf16c -mprefer-vector-width=512"
#define MORE " -mfma -mbmi -mbmi2"

static const char *command(void) {
    const char *given = getenv("CC");
    if (given) given += strspn(given, " \t");
    return given && *given ? given : "cc";
}

static bool is_program(const char *path) {
    struct stat about;
    return !stat(path, &about) && S_ISREG(about.st_mode) && !access(path, X_OK);
}

backend_status cc_find(char file[PATH_MAX]) {
    const char *name = command(), *rest = getenv("PATH");
    if (!rest) rest = "/bin:/usr/bin";
    int length = (int)strcspn(name, " \t");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", length, name);
    bool is_found = strchr(path, '/') && is_program(path);
    for (bool searches = !strchr(path, '/'); searches && !is_found && *rest;) {
        int folder = (int)strcspn(rest, ":");
        snprintf(path, sizeof path, "%.*s/%.*s", folder, rest, length, name);
        is_found = is_program(path);
        rest += folder + (rest[folder] == ':');
    }
    if (is_found && strlen(name) < MAX_COMMAND && realpath(path, file)) return BACKEND_OK;
    return backend_fail(BACKEND_UNSUPPORTED,
                        "there is no C compiler \"%.*s\"; install gcc or clang, or set CC to one",
                        length < 200 ? length : 200, name);
}

/* Spelt out, since an object from -march=native may not run where a shared cache takes it. */
const char *cc_processor_options(void) {
    const host_isa *isa;
    if (host_isa_choose(&isa) || isa->vector_bytes == 16) return "";
    bool has_more = false;
#ifdef __x86_64__
    has_more = __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#endif
    if (isa->vector_bytes == 32) return has_more ? AVX2 MORE : AVX2;
    return has_more ? AVX512 MORE : AVX512;
}

typedef struct {
    char folder[PATH_MAX - 16], source[PATH_MAX], object[PATH_MAX], log[PATH_MAX];
} workshop;

static bool write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    if (!file) return false;
    bool is_written = fputs(text, file) >= 0;
    return !fclose(file) && is_written;
}

/* Bytes from malloc, with a zero after them; or NULL. */
static void *read_file(const char *path, size_t *size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return NULL;
    struct stat about;
    void *bytes = fstat(file, &about) ? NULL : calloc((*size = (size_t)about.st_size) + 1, 1);
    if (bytes && read(file, bytes, *size) != (ssize_t)*size) {
        free(bytes);
        bytes = NULL;
    }
    close(file);
    return bytes;
}

/* The caller's blocked signals are not the compiler's. Gives an errno. */
static int spawn(const workshop *place, char **words, pid_t *child) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    bool is_ready = !posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0) &&
                    !posix_spawn_file_actions_addopen(&files, 1, place->log,
                                                      O_WRONLY | O_CREAT | O_TRUNC, 0600) &&
                    !posix_spawn_file_actions_adddup2(&files, 1, 2);
    int error =
        is_ready ? posix_spawnp(child, *words, &files, &attributes, words, environ) : ENOMEM;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

/* BACKEND_COMPILE leaves the reason in the log. */
static backend_status build(workshop *place, const char *source) {
    char line[MAX_COMMAND + 512], *words[MAX_WORDS + 5], *rest = line;
    int count = 0;
    snprintf(line, sizeof line, "%s " OPTIONS " %s", command(), cc_processor_options());
    while (count < MAX_WORDS && (words[count] = strtok_r(rest, " \t", &rest))) count++;
    if (count == MAX_WORDS) return backend_fail(BACKEND_UNSUPPORTED, "CC has too many words");
    char *const last[] = {place->source, "-o", place->object, "-lm", NULL};
    memcpy(words + count, last, sizeof last);

    if (!write_file(place->source, source))
        return backend_fail(BACKEND_UNSUPPORTED, "cannot write %s: %m", place->source);
    pid_t child;
    int error = spawn(place, words, &child), outcome = 0;
    if (error)
        return backend_fail(error == ENOMEM ? BACKEND_MEMORY : BACKEND_UNSUPPORTED,
                            "cannot start %s: %s", *words, strerror(error));
    /* A program that reaps its children for itself leaves us no outcome, only the object. */
    while (waitpid(child, &outcome, 0) < 0 && errno == EINTR) continue;
    return outcome || access(place->object, R_OK) ? BACKEND_COMPILE : BACKEND_OK;
}

static backend_status blame(workshop *place) {
    size_t size;
    char *log = read_file(place->log, &size);
    if (!log) return backend_fail(BACKEND_MEMORY, "out of memory for the compiler's log");
    bool works = build(place, "int akscan_nothing;\n") == BACKEND_OK;
    backend_status status = backend_fail(works ? BACKEND_COMPILE : BACKEND_UNSUPPORTED,
                                         works ? "the C compiler, %s, says:\n%s"
                                               : "the C compiler, %s, does not work: %.300s",
                                         command(), log);
    free(log);
    return status;
}

backend_status cc_run_compiler(const char *source, void **bytes, size_t *size) {
    workshop place;
    const char *parent = getenv("TMPDIR");
    if (!parent || *parent != '/') parent = "/tmp";
    snprintf(place.folder, sizeof place.folder, "%s/akscan-XXXXXX", parent);
    if (!mkdtemp(place.folder))
        return backend_fail(BACKEND_UNSUPPORTED,
                            "the C compiler has no room in %s (%m); set TMPDIR to another folder",
                            parent);
    snprintf(place.source, sizeof place.source, "%s/akscan.c", place.folder);
    snprintf(place.object, sizeof place.object, "%s/akscan.so", place.folder);
    snprintf(place.log, sizeof place.log, "%s/log", place.folder);

    backend_status status = build(&place, source);
    if (status == BACKEND_COMPILE) status = blame(&place);
    if (!status && !(*bytes = read_file(place.object, size)))
        status = backend_fail(BACKEND_MEMORY, "out of memory for a compiled kernel");
    unlink(place.source);
    unlink(place.object);
    unlink(place.log);
    rmdir(place.folder);
    return status;
}
