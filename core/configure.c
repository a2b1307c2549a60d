/* ak_device_set and ak_device_get. A path is tried before it is taken. */
#include "device/device.h"
#include "error.h"
#include "workload/record.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static ak_status refuse_path(const char *key, const char *path) {
    return error_set(AK_ERR_FILE, "%s=\"%s\" cannot be used: %s", key, path, strerror(errno));
}

static bool stop_at_once(void *context, const tunedb_choice *choice) {
    (void)context, (void)choice;
    return true;
}

static ak_status check_tunedb(const char *path) {
    const tunedb_device nobody = {"", "", "", "", 0};
    if (access(path, R_OK)) return refuse_path("tunedb", path);
    if (tunedb_lookup(path, &nobody, &(tunedb_problem){0}, stop_at_once, NULL)) return AK_OK;
    return error_set(AK_ERR_FILE, "%s", tunedb_error());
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

static ak_status (*const checks[SETTING_COUNT])(const char *path) = {
    [SETTING_TUNEDB] = check_tunedb,
    [SETTING_CACHE] = check_cache,
    [SETTING_VARIANTS] = check_variants,
    [SETTING_RECORD] = record_check,
};

ak_status ak_device_set(ak_device *handle, const char *key, const char *value) {
    setting which = key ? settings_find(key) : SETTING_COUNT;
    if (which == SETTING_COUNT)
        return error_set(AK_ERR_ARGUMENT,
                         "key=\"%.80s\" is unknown; try tunedb, cache, variants, threads or record",
                         key ? key : "");
    if (!value) return error_set(AK_ERR_ARGUMENT, "the value of %s is NULL; \"\" means none", key);

    ak_device *device;
    ak_status status = device_resolve(handle, &device);
    if (!status && *value && checks[which]) status = checks[which](value);
    if (!status) status = settings_change(&device->settings, which, value);
    if (status) return status;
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
    setting which = settings_find(key);
    return which < SETTING_COUNT ? device->settings.text[which] : NULL;
}
