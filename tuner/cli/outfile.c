/* A file that appears whole or not at all: it is written beside its place, and renamed. */
#include "console.h"

#include <errno.h>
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

static void finish(outfile *file) {
    free(file->draft);
    free(file->target);
    *file = (outfile){0};
    for (int k = 0; k < HELD_COUNT; k++) sigaction(held_signals[k], &usual_actions[k], NULL);
    if (held_signal) raise(held_signal);
    held_signal = 0;
}

static bool give_up(outfile *file) {
    console_fail("cannot write %s: %s", file->path, strerror(errno));
    outfile_discard(file);
    return false;
}

static mode_t default_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* `old` is the file that will be replaced, if any: a link to it and its permissions are kept. */
static FILE *open_draft(outfile *file, const struct stat *old) {
    if (old && access(file->path, W_OK) != 0) return NULL;
    file->target = old ? realpath(file->path, NULL) : strdup(file->path);
    if (!file->target) return NULL;
    const char *slash = strrchr(file->target, '/');
    int folder_length = slash ? (int)(slash + 1 - file->target) : 0;
    char *draft;
    if (asprintf(&draft, "%.*s.aktune-XXXXXX", folder_length, file->target) < 0) return NULL;
    int descriptor = mkstemp(draft);
    if (descriptor < 0) {
        free(draft);
        return NULL;
    }
    file->draft = draft;
    fchmod(descriptor, old ? old->st_mode & 0777 : default_mode());
    FILE *stream = fdopen(descriptor, "wb");
    if (!stream) close(descriptor);
    return stream;
}

bool outfile_open(outfile *file, const char *path) {
    *file = (outfile){.path = path};
    struct stat old;
    bool exists = stat(path, &old) == 0, direct = exists && !S_ISREG(old.st_mode);
    if (direct) file->stream = fopen(path, "wb"); /* A pipe may wait here for its reader. */
    hold_signals();
    if (!direct) file->stream = open_draft(file, exists ? &old : NULL);
    return file->stream || give_up(file);
}

bool outfile_commit(outfile *file) {
    if (fflush(file->stream) != 0 || ferror(file->stream)) return give_up(file);
    if (file->draft && fsync(fileno(file->stream)) != 0) return give_up(file);
    int closed = fclose(file->stream);
    file->stream = NULL;
    if (closed != 0 || (file->draft && rename(file->draft, file->target) != 0))
        return give_up(file);
    finish(file);
    return true;
}

void outfile_discard(outfile *file) {
    if (file->stream) fclose(file->stream);
    if (file->draft) unlink(file->draft);
    finish(file);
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
