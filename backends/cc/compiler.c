/* Finds the system's C compiler, runs it with no shell, and says whose fault a failure is. */
#include "cc.h"
#include "host/kernels.h"
#include "search_path.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORDS = 96, MAX_COMMAND = PATH_MAX, ATTEMPTS = 3 };

/* Text means what it does in OpenCL C and CUDA, where char is signed and nothing is fused or
 * regrouped. -fno-fast-math comes first, since it resets the options that follow it. Without
 * -fno-builtin, a loop over lanes that only copies becomes a memcpy, in pieces of half a vector. */
#define OPTIONS                                                                                    \
    "-std=gnu11 -O2 -ftree-vectorize -fopenmp-simd -fno-fast-math -ffp-contract=off "              \
    "-fno-math-errno -fno-trapping-math -fno-strict-aliasing -fwrapv -fsigned-char "               \
    "-fgnu89-inline -Wno-psabi -Werror=implicit-function-declaration "                             \
    "-fno-builtin -pipe -shared -fPIC -fvisibility=hidden"

#define AVX2 "-mavx2 -mf16c"
#define AVX512 "-mavx512bw -mavx512dq -mavx512vl -mf16c -mprefer-vector-width=512"
#define MORE " -mfma -mbmi -mbmi2"

const char *cc_command(void) {
    const char *given = getenv("CC");
    if (given) given += strspn(given, " \t");
    return given && *given ? given : "cc";
}

backend_status cc_find(char file[PATH_MAX]) {
    const char *command = cc_command();
    char name[MAX_COMMAND];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(command, " \t"), command);
    if (strlen(command) < MAX_COMMAND &&
        (search_path(getenv("PATH"), name, file) || search_path(SYSTEM_SEARCH_PATH, name, file)))
        return BACKEND_OK;
    return failure_set(BACKEND_UNSUPPORTED,
                       "there is no C compiler \"%.200s\"; install gcc or clang, or set CC to one",
                       name);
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

bool cc_processor_fuses(void) {
#ifdef __aarch64__
    return true;
#else
    return strstr(cc_processor_options(), "-mfma");
#endif
}

typedef struct {
    workshop place;
    char program[PATH_MAX], source[PATH_MAX], object[PATH_MAX];
    char *log; /* Of the latest failure, as is the outcome. */
    int outcome;
} compilation;

static bool write_source(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    if (!file) return false;
    bool is_written = fputs(cc_rounding_probe, file) >= 0 && fputs(text, file) >= 0;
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

/* Whether the compiler ran to its end and points at a line, as in "map:1:5: error". */
static bool faults_source(const compilation *self) {
    if (WIFSIGNALED(self->outcome)) return false;
    for (const char *colon = self->log; (colon = strchr(colon, ':')); colon++) {
        size_t digits = strspn(colon + 1, "0123456789");
        if (digits && !strncmp(colon + 1 + digits, ": ", 2)) return true;
    }
    return false;
}

/* The outcome may be unknown, so success takes an object too. */
static backend_status attempt(compilation *self, char *const *words) {
    unlink(self->object);
    backend_status status = workshop_run(&self->place, words, &self->outcome);
    if (status || (!self->outcome && !access(self->object, R_OK))) return status;
    free(self->log);
    if ((self->log = read_file(self->place.log, &(size_t){0}))) return BACKEND_COMPILE;
    return failure_set(BACKEND_MEMORY, "cannot read the compiler's log: %m");
}

/* BACKEND_COMPILE sets no message. A signal to our process group, such as Ctrl-C's, ends the
 * compiler even where we handle it; so a failure that the source does not explain is tried again.
 */
static backend_status build(compilation *self, const char *source) {
    char line[MAX_COMMAND + 512], *words[MAX_WORDS + 5], *rest = line;
    int count = 0;
    snprintf(line, sizeof line, "%s " OPTIONS " %s", cc_command(), cc_processor_options());
    while (count < MAX_WORDS && (words[count] = strtok_r(rest, " \t", &rest))) count++;
    if (count == MAX_WORDS) return failure_set(BACKEND_UNSUPPORTED, "CC has too many words");
    char *const last[] = {self->source, "-o", self->object, "-lm", NULL};
    memcpy(words + count, last, sizeof last);
    words[0] = self->program;

    if (!write_source(self->source, source))
        return failure_set(BACKEND_UNSUPPORTED, "cannot write %s: %m", self->source);
    for (int attempts = 1;; attempts++) {
        backend_status status = attempt(self, words);
        if (status != BACKEND_COMPILE || faults_source(self) || attempts == ATTEMPTS) return status;
    }
}

static backend_status blame_compiler(const compilation *self) {
    if (WIFSIGNALED(self->outcome))
        return failure_set(BACKEND_UNSUPPORTED, "the C compiler, %s, died of signal %d (%s)",
                           cc_command(), WTERMSIG(self->outcome),
                           strsignal(WTERMSIG(self->outcome)));
    if (*self->log)
        return failure_set(BACKEND_UNSUPPORTED, "the C compiler, %s, does not work: %.300s",
                           cc_command(), self->log);
    return failure_set(BACKEND_UNSUPPORTED, "the C compiler, %s, %s, and gave no reason",
                       cc_command(), self->outcome ? "failed" : "made nothing");
}

/* The source is at fault only if the compiler says so, and works without it. */
static backend_status blame(compilation *self) {
    if (!faults_source(self)) return blame_compiler(self);
    char *complaint = self->log;
    self->log = NULL;
    backend_status status = build(self, "");
    if (status == BACKEND_COMPILE)
        status = blame_compiler(self);
    else if (!status)
        status =
            failure_set(BACKEND_COMPILE, "the C compiler, %s, says:\n%s", cc_command(), complaint);
    free(complaint);
    return status;
}

backend_status cc_run_compiler(const char *source, backend_binary *object) {
    compilation self = {0};
    backend_status status = cc_find(self.program);
    if (!status) status = workshop_open(&self.place);
    if (status) return status;
    snprintf(self.source, sizeof self.source, "%s/akscan.c", self.place.folder);
    snprintf(self.object, sizeof self.object, "%s/akscan.so", self.place.folder);

    status = build(&self, source);
    if (status == BACKEND_COMPILE) status = blame(&self);
    if (!status && !(object->bytes = read_file(self.object, &object->size)))
        status = failure_set(BACKEND_MEMORY, "cannot read a compiled kernel: %m");
    free(self.log);
    workshop_close(&self.place);
    return status;
}
