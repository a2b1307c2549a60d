/* Takes settings from the environment, and keeps their values. */
#include "settings.h"

#include "error.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct setting_text {
    struct setting_text *next;
    char text[];
};

/* Without its variable, a path lies at `tail` in an XDG folder, which has a default below HOME. */
static const struct {
    const char *key, *variable;
    const char *xdg_variable, *xdg_default, *tail;
} known[SETTING_COUNT] = {
    [SETTING_TUNEDB] = {"tunedb", "AK_TUNEDB", "XDG_DATA_HOME", "/.local/share",
                        "/akscan/tuning.db"},
    [SETTING_CACHE] = {"cache", "AK_CACHE", "XDG_CACHE_HOME", "/.cache", "/akscan"},
    [SETTING_VARIANTS] = {.key = "variants", .variable = "AK_VARIANTS"},
    [SETTING_THREADS] = {.key = "threads", .variable = "AK_THREADS"},
    [SETTING_RECORD] = {.key = "record", .variable = "AK_RECORD"},
};

static const char *keep_text(device_settings *self, const char *value) {
    struct setting_text *kept = self->kept;
    while (kept && strcmp(kept->text, value) != 0) kept = kept->next;
    if (kept) return kept->text;

    size_t size = strlen(value) + 1;
    if (!(kept = malloc(sizeof *kept + size))) return NULL;
    memcpy(kept->text, value, size);
    kept->next = self->kept;
    while (!atomic_compare_exchange_weak(&self->kept, &kept->next, kept)) continue;
    return kept->text;
}

static ak_status assign(device_settings *self, setting which, const char *name, const char *value) {
    char *end = NULL;
    long threads = which == SETTING_THREADS && *value ? strtol(value, &end, 10) : 0;
    if (end && (*end || threads < 1 || threads > INT_MAX))
        return error_set(AK_ERR_ARGUMENT, "%s=\"%.80s\" is not a positive whole number", name,
                         value);
    const char *kept = keep_text(self, value);
    if (!kept) return error_out_of_memory();
    if (which == SETTING_THREADS) self->threads = (int)threads;
    self->text[which] = kept;
    return AK_OK;
}

static void default_path(setting which, char path[PATH_MAX]) {
    *path = '\0';
    if (!known[which].tail) return;
    const char *xdg = getenv(known[which].xdg_variable), *home = getenv("HOME");
    if (xdg && *xdg == '/')
        snprintf(path, PATH_MAX, "%s%s", xdg, known[which].tail);
    else if (home && *home)
        snprintf(path, PATH_MAX, "%s%s%s", home, known[which].xdg_default, known[which].tail);
}

/* Paths are not checked here: a file that the environment names must never make a call fail. */
ak_status settings_read_environment(device_settings *self) {
    ak_status status = AK_OK;
    for (setting which = 0; !status && which < SETTING_COUNT; which++) {
        char path[PATH_MAX];
        const char *value = getenv(known[which].variable);
        if (!value) default_path(which, path);
        status = assign(self, which, known[which].variable, value ? value : path);
    }
    return status;
}

void settings_free(device_settings *self) {
    for (struct setting_text *kept = self->kept, *next; kept; kept = next) {
        next = kept->next;
        free(kept);
    }
}

setting settings_find(const char *key) {
    setting which = 0;
    while (which < SETTING_COUNT && strcmp(known[which].key, key) != 0) which++;
    return which;
}

ak_status settings_change(device_settings *self, setting which, const char *value) {
    ak_status status = assign(self, which, known[which].key, value);
    if (!status) self->generation++;
    return status;
}
