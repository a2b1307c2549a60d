/* aktune doctor: what was found, and for what is missing, why and the remedy. */
#include "command.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static json_t *findings;

/* `status` is "ok", "missing" or "broken". */
__attribute__((format(printf, 3, 4))) static void note(const char *part, const char *status,
                                                       const char *format, ...) {
    char text[2 * PATH_MAX];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    json_array_append_new(findings, json_pack("{ss ss so}", "part", part, "status", status,
                                              "finding", tunedb_text(text)));
}

static const char *setting(const char *variable) {
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

/* Whether files can be made in the folder, once it has been made itself. If not, errno says why. */
static bool can_write_in(const char *folder) {
    char path[PATH_MAX], *nearest = path;
    snprintf(path, sizeof path, "%s", folder);
    struct stat facts;
    while (stat(nearest, &facts) != 0) {
        if (errno != ENOENT || !strcmp(nearest, ".")) return false;
        nearest = dirname(nearest);
    }
    errno = ENOTDIR;
    return S_ISDIR(facts.st_mode) && access(nearest, W_OK | X_OK) == 0;
}

static bool examine_part(const char *part, const char *title) {
    const char *finding;
    bool found = workbench_probe(part, &finding);
    note(part, found ? "ok" : "missing", "%s: %s", title, finding);
    return found;
}

static void examine_devices(void) {
    const char *id;
    for (int k = 0; (id = ak_device_list(k)); k++) {
        ak_device *device;
        if (ak_device_open(id, &device)) {
            note(id, "broken", "%s", ak_error());
            continue;
        }
        const char *driver = ak_device_get(device, "driver");
        note(id, "ok", "%s, driver %s", ak_device_get(device, "name"), driver);
        ak_device_close(device);
    }
}

/* PoCL hides its device if it cannot write a cache, and aborts if it cannot run a linker. */
static void examine_pocl(bool has_opencl) {
    const char *folder = setting("POCL_CACHE_DIR");
    char cache[PATH_MAX];
    if (!folder) folder = setting("XDG_CACHE_HOME");
    if (!folder && setting("HOME")) {
        snprintf(cache, sizeof cache, "%s/.cache", setting("HOME"));
        folder = cache;
    }
    if (!has_opencl && folder && !can_write_in(folder))
        note("pocl", "broken",
             "PoCL shows no device when it cannot write in %s (%s); set POCL_CACHE_DIR to a "
             "folder of yours",
             folder, strerror(errno));
    if (has_opencl && !workbench_is_on_path("ld"))
        note("pocl", "missing", "there is no ld on PATH, and PoCL needs one; install binutils");
}

static void examine_source_text(void) {
    ak_array array = ak_vector(NULL, AK_I32, NULL, 1);
    ak_plan *plan;
    if (ak_plan_create(AK_SCAN, &array, &array, AK_ADD, AK_WITH(.map = "x"), &plan)) {
        note("text", "missing", "source text on host arrays: %s", ak_error());
        return;
    }
    const char *runs = strstr(ak_plan_get(plan, "why"), "It runs ") + strlen("It ");
    note("text", "ok", "source text on host arrays %.*s", (int)strcspn(runs, "\n"), runs);
    ak_plan_destroy(plan);
}

static void examine_cache(void) {
    const char *folder = ak_device_get(NULL, "cache");
    if (!folder || !*folder)
        note("cache", "missing",
             "none, so every process compiles its kernels; set AK_CACHE to a folder, or set HOME");
    else if (workbench_cache_is_shared(folder))
        note("cache", "broken",
             "another user can write in %s, so kernels for the CPU are not kept there; use chmod "
             "go-w, or set AK_CACHE to a folder of yours",
             folder);
    else if (can_write_in(folder))
        note("cache", "ok", "%s", folder);
    else
        note("cache", "broken", "cannot write in %s (%s); set AK_CACHE to another folder", folder,
             strerror(errno));
}

static void examine_database(void) {
    const char *path = stored_path();
    if (!*path) {
        note("database", "missing",
             "none, so Auto takes defaults; set AK_TUNEDB to a file, or set HOME");
        return;
    }
    json_auto_t *export = stored_read(false);
    json_t *devices = json_object_get(export, "devices");
    size_t problems = 0;
    for (size_t k = 0; k < json_array_size(devices); k++)
        problems += json_array_size(json_object_get(json_array_get(devices, k), "problems"));
    if (!export)
        note("database", "broken", "%s", tunedb_error());
    else if (problems)
        note("database", "ok", "%s: %zu tuned problems", path, problems);
    else
        note("database", "missing", "%s holds no tuning yet; run aktune", path);
}

static void examine_variants(void) {
    const char *folder = setting("AK_VARIANTS");
    if (!folder) return;
    ak_array array = ak_vector(NULL, AK_I32, NULL, 1);
    call_arguments call = {AK_SCAN, &array, &array, AK_ADD, NULL};
    json_auto_t *variants = NULL;
    if (ak_device_set(NULL, "variants", folder) || workbench_variants(&call, &variants))
        note("variants", "broken", "%s", ak_error());
    else
        note("variants", "ok", "%s", folder);
}

int command_doctor(const cli_arguments *arguments) {
    findings = json_array();
    bool has_opencl = examine_part("opencl", "OpenCL ICD loader and platforms");
    examine_pocl(has_opencl);
    examine_part("cc", "C compiler");
    examine_source_text();
    examine_part("cuda", "CUDA driver");
    examine_part("nvrtc", "NVRTC");
    examine_devices();
    examine_cache();
    examine_database();
    examine_variants();
    problem_answer(arguments, findings);
    return EXIT_DONE;
}
