/* Finds NVRTC and compiles kernel source with it, to machine code and to PTX. */
#include "compiler.h"

#include "driver.h"
#include "failure.h"
#include "symbols.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator, not an expression */
#define POINTER(name, parameters) nvrtcResult(*name) parameters;
#define SYMBOL(name, parameters) {#name, (void *)&nvrtc.name},

enum { MAX_ARCHITECTURES = 64 };

static struct {
    CUDA_NVRTC_FUNCTIONS(POINTER)
    int version; /* 1300 for 13.0; 0 if there is no NVRTC. */
    int architectures[MAX_ARCHITECTURES], architecture_count; /* Rising. */
    char description[PATH_MAX + 32];
} nvrtc;

/* ---- Loading ------------------------------------------------------------ */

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

static bool load_from(const char *root, const char *folder, int release) {
    static const cuda_symbol symbols[] = {CUDA_NVRTC_FUNCTIONS(SYMBOL){0}};
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s%slibnvrtc.so.%d", root, folder, release);
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library) return false;

    int major = 0, minor = 0;
    Dl_info origin;
    if (cuda_symbols_resolve(library, symbols) || nvrtc.nvrtcVersion(&major, &minor) ||
        nvrtc.nvrtcGetNumSupportedArchs(&nvrtc.architecture_count) ||
        nvrtc.architecture_count > MAX_ARCHITECTURES ||
        nvrtc.nvrtcGetSupportedArchs(nvrtc.architectures) ||
        !dladdr(dlsym(library, "nvrtcVersion"), &origin)) {
        dlclose(library);
        return false;
    }
    preload_builtins(origin.dli_fname, major, minor);
    nvrtc.version = major * 100 + minor;
    snprintf(nvrtc.description, sizeof nvrtc.description, "NVRTC %d.%d (%s)", major, minor,
             origin.dli_fname);
    return true;
}

static bool load_release(int release) {
    if (load_from("", "", release)) return true;
    const char *root = getenv("CUDA_HOME");
    if (!root || !*root) root = getenv("CUDA_PATH");
    if (!root || !*root) root = "/usr/local/cuda";
    return load_from(root, "/lib64/", release) || load_from(root, "/lib/", release);
}

/* A driver loads nothing that a later major release of NVRTC made, so its own comes first. */
static void load(void) {
    int driver_release = cuda_driver_version() / 1000;
    int first = driver_release == 12 ? 12 : 13;
    if (!load_release(first)) load_release(first == 12 ? 13 : 12);
}

const char *cuda_compiler(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (nvrtc.version) return nvrtc.description;
    backend_fail(BACKEND_UNSUPPORTED,
                 "no NVRTC (libnvrtc.so.13 or .12), which compiles CUDA kernels; install it, then "
                 "put its folder on LD_LIBRARY_PATH or set CUDA_HOME to the toolkit");
    return NULL;
}

/* ---- Compiling ---------------------------------------------------------- */

static backend_status check(nvrtcResult result, const char *call) {
    if (result == NVRTC_SUCCESS) return BACKEND_OK;
    if (result == NVRTC_ERROR_OUT_OF_MEMORY)
        return backend_fail(BACKEND_MEMORY, "%s ran out of memory", call);
    return backend_fail(BACKEND_COMPILE, "%s failed with NVRTC error %d", call, result);
}

static backend_status fetch(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                            nvrtcResult (*get)(nvrtcProgram, char *), cuda_image *image) {
    backend_status status = check(get_size(program, &image->size), "sizing NVRTC's output");
    if (status) return status;
    image->bytes = calloc(image->size + 1, 1);
    if (!image->bytes) return backend_fail(BACKEND_MEMORY, "out of memory for NVRTC's output");
    return check(get(program, image->bytes), "reading NVRTC's output");
}

static void discard(cuda_image *image) {
    if (!image) return;
    free(image->bytes);
    *image = (cuda_image){0};
}

/* The newest architecture that NVRTC knows and whose PTX runs on `architecture`, or 0. */
static int nearest_architecture(int architecture) {
    int nearest = 0;
    for (int i = 0; i < nvrtc.architecture_count && nvrtc.architectures[i] <= architecture; i++)
        nearest = nvrtc.architectures[i];
    return nearest;
}

static backend_status run(nvrtcProgram program, const char *target, bool verbose) {
    const char *options[8] = {target, "--std=c++17", "--fmad=false", "-default-device", "-w"};
    int count = 5;
    if (nvrtc.version >= 1204) options[count++] = "--minimal";
    /* We keep our own cache, and a hit in NVRTC's would skip the assembler's report. */
    if (nvrtc.version >= 1209) options[count++] = "--no-cache";
    if (verbose) options[count++] = "--ptxas-options=-v";

    nvrtcResult result = nvrtc.nvrtcCompileProgram(program, count, options);
    if (result == NVRTC_SUCCESS || result == NVRTC_ERROR_OUT_OF_MEMORY)
        return check(result, "nvrtcCompileProgram");
    cuda_image log = {0};
    backend_status status =
        fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog, &log);
    if (!status) status = backend_fail(BACKEND_COMPILE, "NVRTC refused the source:\n%s", log.bytes);
    discard(&log);
    return status;
}

/* Any output may be NULL. Asking for the log makes it the assembler's report. */
static backend_status compile(int architecture, const char *source, cuda_image *cubin,
                              cuda_image *ptx, cuda_image *log) {
    if (!cuda_compiler()) return BACKEND_UNSUPPORTED;
    int nearest = nearest_architecture(architecture);
    if (nearest == 0 || (log && nearest != architecture))
        return backend_fail(BACKEND_UNSUPPORTED, "%s cannot compile for sm_%d; install %s one",
                            nvrtc.description, architecture, nearest ? "a newer" : "an older");
    bool assemble = (cubin || log) && nearest == architecture;
    char target[48];
    snprintf(target, sizeof target, "-arch=%s_%d", assemble ? "sm" : "compute", nearest);

    nvrtcProgram program = NULL;
    backend_status status =
        check(nvrtc.nvrtcCreateProgram(&program, source, "akscan.cu", 0, NULL, NULL),
              "nvrtcCreateProgram");
    if (status) return status;
    status = run(program, target, log != NULL);
    if (!status && cubin && assemble)
        status = fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN, cubin);
    if (!status && ptx) status = fetch(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX, ptx);
    if (!status && log)
        status = fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog, log);
    nvrtc.nvrtcDestroyProgram(&program);
    if (status) {
        discard(cubin);
        discard(ptx);
        discard(log);
    }
    return status;
}

backend_status cuda_compile(int architecture, const char *source, cuda_image *cubin,
                            cuda_image *ptx) {
    if (cubin) *cubin = (cuda_image){0};
    *ptx = (cuda_image){0};
    return compile(architecture, source, cubin, ptx, NULL);
}

backend_status cuda_resources(const char *architecture, const char *source, char **report) {
    cuda_image log = {0};
    int number = strncmp(architecture, "sm_", 3) ? 0 : (int)strtol(architecture + 3, NULL, 10);
    backend_status status = compile(number, source, NULL, NULL, &log);
    *report = log.bytes;
    return status;
}
