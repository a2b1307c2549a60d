/* Looks for NVRTC where the loader, the toolkit, conda and pip put it. */
#include "nvrtc.h"

#include "driver.h"
#include "failure.h"

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* Each is below the folder that the variable names. */
static const struct {
    const char *variable, *pattern;
} places[] = {
    {"CUDA_HOME", "/lib{64,}"},
    {"CUDA_PATH", "/lib{64,}"},
    {"CONDA_PREFIX", "/lib{,/python*/site-packages/nvidia/*/lib}"},
    {"VIRTUAL_ENV", "/lib/python*/site-packages/nvidia/*/lib"},
    {"HOME", "/.local/lib/python*/site-packages/nvidia/*/lib"},
};

/* NVRTC opens this companion by its bare name, which fails when their folder is not on the
 * loader's path, unless it is loaded already. */
static void preload_builtins(const char *nvrtc_file, int major, int minor) {
    const char *slash = strrchr(nvrtc_file, '/');
    if (!slash) return;
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - nvrtc_file),
             nvrtc_file, major, minor);
    dlopen(file, RTLD_NOW | RTLD_LOCAL);
}

static bool load_file(nvrtc_library *self, const char *file) {
#define SYMBOL(name, parameters) {#name, (void *)&self->name},
    const cuda_symbol symbols[] = {CUDA_NVRTC_FUNCTIONS(SYMBOL){0}};
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library) return false;

    int major = 0, minor = 0;
    Dl_info origin;
    if (cuda_symbols_resolve(library, symbols) || self->nvrtcVersion(&major, &minor) ||
        self->nvrtcGetNumSupportedArchs(&self->architecture_count) ||
        self->architecture_count > NVRTC_MAX_ARCHITECTURES ||
        self->nvrtcGetSupportedArchs(self->architectures) ||
        !dladdr(dlsym(library, "nvrtcVersion"), &origin)) {
        dlclose(library);
        return false;
    }
    preload_builtins(origin.dli_fname, major, minor);
    self->version = major * 100 + minor;
    snprintf(self->description, sizeof self->description, "NVRTC %d.%d (%s)", major, minor,
             origin.dli_fname);
    return true;
}

/* `root` is a plain path, so it is escaped. */
static bool load_below(nvrtc_library *self, const char *root, const char *pattern,
                       const char *name) {
    char whole[2 * PATH_MAX];
    size_t used = 0;
    if (!root || !*root) return false;
    for (; *root && used < PATH_MAX; root++) {
        if (strchr("*?[]{},\\", *root)) whole[used++] = '\\';
        whole[used++] = *root;
    }
    snprintf(whole + used, sizeof whole - used, "%s/%s", pattern, name);
    glob_t found = {0};
    bool is_loaded = false;
    glob(whole, GLOB_BRACE, NULL, &found);
    for (size_t k = 0; !is_loaded && k < found.gl_pathc; k++)
        is_loaded = load_file(self, found.gl_pathv[k]);
    globfree(&found);
    return is_loaded;
}

/* In a Python environment, pip's NVRTC lies beside the package that holds this library. */
static bool load_beside_us(nvrtc_library *self, const char *name) {
    Dl_info us;
    const char *slash = dladdr(places, &us) ? strrchr(us.dli_fname, '/') : NULL;
    if (!slash) return false;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(slash - us.dli_fname), us.dli_fname);
    return load_below(self, folder, "/{..,../..}/nvidia/*/lib", name);
}

static void load_release(nvrtc_library *self, const char *name) {
    bool is_loaded = load_file(self, name) || load_beside_us(self, name);
    for (size_t k = 0; !is_loaded && k < sizeof places / sizeof *places; k++)
        is_loaded = load_below(self, getenv(places[k].variable), places[k].pattern, name);
    const char *home = getenv("CUDA_HOME"), *path = getenv("CUDA_PATH");
    if (!is_loaded && !(home && *home) && !(path && *path))
        load_below(self, "/usr/local/cuda", "/lib{64,}", name);
}

static nvrtc_library release_12, release_13;

static void load_12(void) {
    load_release(&release_12, "libnvrtc.so.12");
}

static void load_13(void) {
    load_release(&release_13, "libnvrtc.so.13");
}

static const nvrtc_library *release(int number) {
    static pthread_once_t once_12 = PTHREAD_ONCE_INIT, once_13 = PTHREAD_ONCE_INIT;
    pthread_once(number == 12 ? &once_12 : &once_13, number == 12 ? load_12 : load_13);
    const nvrtc_library *library = number == 12 ? &release_12 : &release_13;
    return library->version ? library : NULL;
}

/* A driver loads nothing that a later major release of NVRTC made, so its own comes first. */
const nvrtc_library *nvrtc_for(int architecture) {
    int first = cuda_driver_version() / 1000 == 12 ? 12 : 13;
    const nvrtc_library *best = release(first);
    if (best && best->architectures[0] <= architecture) return best;
    const nvrtc_library *other = release(first == 12 ? 13 : 12);
    if (other || best) return other ? other : best;
    backend_fail(
        BACKEND_UNSUPPORTED,
        "no NVRTC (libnvrtc.so.13 or .12), which compiles CUDA kernels; install it with pip, "
        "conda or the toolkit, and then put its folder on LD_LIBRARY_PATH or set CUDA_HOME");
    return NULL;
}
