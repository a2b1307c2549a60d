/* Compiles kernel source with NVRTC, to machine code or to PTX. A process may use two releases of
 * it, since 13 has dropped some GPUs. */
#include "device.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NVRTC_MAX_ARCHITECTURES = 64 };

typedef struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator, not an expression */
#define NVRTC_POINTER(name, parameters) nvrtcResult(*name) parameters;
    CUDA_NVRTC_FUNCTIONS(NVRTC_POINTER)
    int version; /* 1300 for 13.0; 0 if it is not there. */
    int architectures[NVRTC_MAX_ARCHITECTURES], architecture_count; /* Rising. */
    char description[PATH_MAX + 32];
} nvrtc_library;

/* ---- Finding NVRTC where the loader, the toolkit, conda and pip put it ---- */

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
#define RESOLVE(name, parameters) is_whole &= (self->name = dlsym(library, #name)) != NULL;
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library) return false;

    bool is_whole = true;
    CUDA_NVRTC_FUNCTIONS(RESOLVE)
    int major = 0, minor = 0;
    Dl_info origin;
    if (!is_whole || self->nvrtcVersion(&major, &minor) ||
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

/* The newest that the driver can use and that knows an architecture such as 90, else any. NULL,
 * with failure_text(), if there is none.
 * A driver loads nothing that a later major release of NVRTC made, so its own comes first. */
static const nvrtc_library *nvrtc_for(int architecture) {
    int first = cuda_driver_version() / 1000 == 12 ? 12 : 13;
    const nvrtc_library *best = release(first);
    if (best && best->architectures[0] <= architecture) return best;
    const nvrtc_library *other = release(first == 12 ? 13 : 12);
    if (other || best) return other ? other : best;
    failure_set(
        BACKEND_UNSUPPORTED,
        "no NVRTC (libnvrtc.so.13 or .12), which compiles CUDA kernels; install it with pip, "
        "conda or the toolkit, and then put its folder on LD_LIBRARY_PATH or set CUDA_HOME");
    return NULL;
}

/* ---- Compiling ---- */

const char *cuda_compiler(void) {
    const nvrtc_library *nvrtc = nvrtc_for(INT_MAX);
    return nvrtc ? nvrtc->description : NULL;
}

int cuda_compiler_version(int architecture) {
    const nvrtc_library *nvrtc = nvrtc_for(architecture);
    return nvrtc ? nvrtc->version : 0;
}

static backend_status check(nvrtcResult result, const char *call) {
    if (result == NVRTC_SUCCESS) return BACKEND_OK;
    if (result == NVRTC_ERROR_OUT_OF_MEMORY)
        return failure_set(BACKEND_MEMORY, "%s ran out of memory", call);
    return failure_set(BACKEND_COMPILE, "%s failed with NVRTC error %d", call, result);
}

/* The log stands for a report. Leaves room for a version after the output. */
static backend_status fetch(const nvrtc_library *nvrtc, nvrtcProgram program, cuda_product product,
                            backend_binary *image) {
    const struct {
        nvrtcResult (*measure)(nvrtcProgram, size_t *), (*get)(nvrtcProgram, char *);
    } ways[] = {[CUDA_CUBIN] = {nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN},
                [CUDA_PTX] = {nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX},
                [CUDA_REPORT] = {nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog}};
    backend_status status =
        check(ways[product].measure(program, &image->size), "sizing NVRTC's output");
    if (status) return status;
    image->bytes = calloc(image->size + sizeof(int), 1);
    if (!image->bytes) return failure_set(BACKEND_MEMORY, "out of memory for NVRTC's output");
    return check(ways[product].get(program, image->bytes), "reading NVRTC's output");
}

/* The newest architecture that NVRTC knows and whose PTX runs on `architecture`, or 0. */
static int nearest_architecture(const nvrtc_library *nvrtc, int architecture) {
    int nearest = 0;
    for (int i = 0; i < nvrtc->architecture_count && nvrtc->architectures[i] <= architecture; i++)
        nearest = nvrtc->architectures[i];
    return nearest;
}

static backend_status run(const nvrtc_library *nvrtc, nvrtcProgram program, const char *target,
                          cuda_product product, backend_binary *image) {
    const char *options[8] = {target, "--std=c++17", "--fmad=false", "-default-device", "-w"};
    int count = 5;
    if (nvrtc->version >= 1204) options[count++] = "--minimal";
    /* We keep our own cache, and a hit in NVRTC's would skip the assembler's report. */
    if (nvrtc->version >= 1209) options[count++] = "--no-cache";
    if (product == CUDA_REPORT) options[count++] = "--ptxas-options=-v";

    nvrtcResult result = nvrtc->nvrtcCompileProgram(program, count, options);
    if (result == NVRTC_ERROR_OUT_OF_MEMORY) return check(result, "nvrtcCompileProgram");
    backend_status status = fetch(nvrtc, program, result ? CUDA_REPORT : product, image);
    if (status || !result) return status;
    return failure_set(BACKEND_COMPILE, "NVRTC refused the source:\n%s", (char *)image->bytes);
}

backend_status cuda_run_compiler(int architecture, const char *source, cuda_product product,
                                 backend_binary *image) {
    *image = (backend_binary){0};
    const nvrtc_library *nvrtc = nvrtc_for(architecture);
    if (!nvrtc) return BACKEND_UNSUPPORTED;
    int nearest = nearest_architecture(nvrtc, architecture);
    if (nearest == 0 || (product == CUDA_REPORT && nearest != architecture))
        return failure_set(BACKEND_UNSUPPORTED, "%s cannot compile for sm_%d; install %s one",
                           nvrtc->description, architecture, nearest ? "a newer" : "an older");
    if (nearest != architecture) product = CUDA_PTX;
    char target[48];
    snprintf(target, sizeof target, "-arch=%s_%d", product == CUDA_PTX ? "compute" : "sm", nearest);

    nvrtcProgram program = NULL;
    backend_status status =
        check(nvrtc->nvrtcCreateProgram(&program, source, "akscan.cu", 0, NULL, NULL),
              "nvrtcCreateProgram");
    if (status) return status;
    status = run(nvrtc, program, target, product, image);
    nvrtc->nvrtcDestroyProgram(&program);
    if (status || product == CUDA_REPORT) return status;
    memcpy((char *)image->bytes + image->size, &nvrtc->version, sizeof(int));
    image->size += sizeof(int);
    return status;
}

backend_status cuda_resources(const char *architecture, const char *source, char **report) {
    backend_binary log = {0};
    int number = strncmp(architecture, "sm_", 3) ? 0 : (int)strtol(architecture + 3, NULL, 10);
    backend_status status = cuda_run_compiler(number, source, CUDA_REPORT, &log);
    if (status) free(log.bytes);
    *report = status ? NULL : log.bytes;
    return status;
}
