/* Takes settings from the environment and from ak_device_set, and keeps their values. */
#include "device.h"
#include "error.h"
#include "workload/record.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct setting_text {
    struct setting_text *next;
    char text[];
};

static ak_status refuse_path(const char *key, const char *path) {
    return error_set(AK_ERR_FILE, "%s=\"%s\" cannot be used: %s", key, path, strerror(errno));
}

static ak_status check_tunedb(const char *path) {
    const tunedb_device nobody = {"", "", "", "", 0};
    if (access(path, R_OK)) return refuse_path("tunedb", path);
    json_auto_t *rows = tunedb_lookup(path, &nobody, &(tunedb_problem){0});
    if (rows) return AK_OK;
    return error_set(AK_ERR_FILE, "%s", failure_text());
}

static bool is_usable_folder(const char *path, int permissions) {
    struct stat about;
    if (stat(path, &about) || access(path, permissions)) return false;
    errno = ENOTDIR;
    return S_ISDIR(about.st_mode);
}

static ak_status check_cache(const char *path) {
    if (mkdir(path, 0700) && errno != EEXIST) return refuse_path("cache", path);
    return is_usable_folder(path, R_OK | X_OK) ? AK_OK : refuse_path("cache", path);
}

static ak_status check_variants(const char *path) {
    if (is_usable_folder(path, R_OK))
        return access(path, X_OK) ? refuse_path("variants", path) : AK_OK;
    if (errno != ENOTDIR || access(path, F_OK)) return refuse_path("variants", path);
    return error_set(AK_ERR_FILE, "variants=\"%s\" is a file; give the folder that holds it", path);
}

/* Without its variable, a path lies at `tail` in an XDG folder, which has a default below HOME. */
static const struct {
    const char *key, *variable;
    ak_status (*check)(const char *path); /* Tries a path before ak_device_set takes it. */
    const char *xdg_variable, *xdg_default, *tail;
} known[SETTING_COUNT] = {
    [SETTING_TUNEDB] = {"tunedb", "AK_TUNEDB", check_tunedb, "XDG_DATA_HOME", "/.local/share",
                        "/akscan/tuning.db"},
    [SETTING_CACHE] = {"cache", "AK_CACHE", check_cache, "XDG_CACHE_HOME", "/.cache", "/akscan"},
    [SETTING_VARIANTS] = {.key = "variants", .variable = "AK_VARIANTS", .check = check_variants},
    [SETTING_THREADS] = {.key = "threads", .variable = "AK_THREADS"},
    [SETTING_RECORD] = {.key = "record", .variable = "AK_RECORD", .check = record_check},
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

/* SETTING_COUNT for an unknown key. */
static setting find_setting(const char *key) {
    setting which = 0;
    while (which < SETTING_COUNT && strcmp(known[which].key, key) != 0) which++;
    return which;
}

ak_status ak_device_set(ak_device *handle, const char *key, const char *value) {
    setting which = key ? find_setting(key) : SETTING_COUNT;
    if (which == SETTING_COUNT)
        return error_set(AK_ERR_ARGUMENT,
                         "key=\"%.80s\" is unknown; try tunedb, cache, variants, threads or record",
                         key ? key : "");
    if (!value) return error_set(AK_ERR_ARGUMENT, "the value of %s is NULL; \"\" means none", key);

    ak_device *device;
    ak_status status = device_resolve(handle, &device);
    if (!status && *value && known[which].check) status = known[which].check(value);
    if (!status) status = assign(&device->settings, which, key, value);
    if (status) return status;
    device->settings.generation++;
    cache_clear(&device->plans);
    return AK_OK;
}

const char *ak_device_get(ak_device *handle, const char *key) {
    ak_device *device = handle;
    if (!key || (!handle && device_resolve(NULL, &device))) return NULL;
    const backend_device *driver = device->driver;
    if (strcmp(key, "backend") == 0) return driver->backend->name;
    if (strcmp(key, "name") == 0) return driver->name;
    if (strcmp(key, "vendor") == 0) return driver->vendor;
    if (strcmp(key, "architecture") == 0) return driver->architecture;
    if (strcmp(key, "driver") == 0) return driver->driver;
    setting which = find_setting(key);
    return which < SETTING_COUNT ? device->settings.text[which] : NULL;
}
