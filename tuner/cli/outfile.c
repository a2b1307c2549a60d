/* A file that appears whole or not at all: it is written beside its place, and renamed. */
#include "console.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* These wait until the draft is renamed or removed, so that none is left behind. */
static const int held_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
enum { HELD_COUNT = sizeof held_signals / sizeof *held_signals };
static struct sigaction usual_actions[HELD_COUNT];
static volatile sig_atomic_t held_signal;

static void hold(int number) {
    if (number != SIGXFSZ) held_signal = number; /* That one also makes the write fail. */
}

static void hold_signals(void) {
    struct sigaction holding = {.sa_handler = hold, .sa_flags = SA_RESTART};
    for (int k = 0; k < HELD_COUNT; k++) sigaction(held_signals[k], &holding, &usual_actions[k]);
}

static void release_signals(void) {
    for (int k = 0; k < HELD_COUNT; k++) sigaction(held_signals[k], &usual_actions[k], NULL);
    if (held_signal) raise(held_signal);
    held_signal = 0;
}

static mode_t default_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* `old` is the file that will be replaced, if any: a link to it and its permissions are kept. */
static FILE *open_draft(const char *path, const struct stat *old, char target[PATH_MAX],
                        char draft[PATH_MAX]) {
    snprintf(target, PATH_MAX, "%s", path);
    if (old && (access(path, W_OK) != 0 || !realpath(path, target))) return NULL;
    const char *slash = strrchr(target, '/');
    snprintf(draft, PATH_MAX, "%.*s.aktune-XXXXXX", slash ? (int)(slash + 1 - target) : 0, target);
    int descriptor = mkstemp(draft);
    if (descriptor < 0) return NULL;
    fchmod(descriptor, old ? old->st_mode & 0777 : default_mode());
    FILE *stream = fdopen(descriptor, "wb");
    if (!stream) unlink(draft);
    return stream;
}

/* A pipe or a device is written directly. */
bool outfile_write(const char *path, const void *head, size_t head_size, const void *body,
                   size_t body_size) {
    struct stat old;
    char target[PATH_MAX], draft[PATH_MAX];
    bool exists = stat(path, &old) == 0, direct = exists && !S_ISREG(old.st_mode);
    FILE *stream = direct ? fopen(path, "wb") : NULL; /* A pipe may wait here for its reader. */
    hold_signals();
    if (!direct) stream = open_draft(path, exists ? &old : NULL, target, draft);
    bool ok = stream && fwrite(head, 1, head_size, stream) == head_size &&
              fwrite(body, 1, body_size, stream) == body_size && !fflush(stream) &&
              (direct || !fsync(fileno(stream)));
    if (stream && fclose(stream)) ok = false;
    ok = ok && (direct || !rename(draft, target));
    if (!ok) console_fail("cannot write %s: %s", path, strerror(errno));
    if (!ok && stream && !direct) unlink(draft);
    release_signals();
    return ok;
}

static bool lists(const char *endings, const char *ending) {
    size_t length = strlen(ending);
    for (; (endings = strcasestr(endings, ending)); endings++)
        if (!endings[length] || endings[length] == '.') return true;
    return false;
}

bool outfile_names_other_format(const char *path, const char *ours) {
    static const char known[] = ".csv.tsv.txt.json.jsonl.yaml.xml.html.htm.md.npy.npz.xls.xlsx.ods"
                                ".parquet.feather.arrow.h5.hdf5.mat.pt.pkl.pdf.png.svg.jpg.gz.zip";
    const char *ending = path ? strrchr(path, '.') : NULL;
    return ending && lists(known, ending) && !lists(ours, ending);
}
