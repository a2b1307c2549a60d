/* Compiles kernel source with NVRTC, to machine code and to PTX. */
#include "compiler.h"

#include "failure.h"
#include "nvrtc.h"

#include <stdio.h>
#include <stdlib.h>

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
static int nearest_architecture(const nvrtc_library *nvrtc, int architecture) {
    int nearest = 0;
    for (int i = 0; i < nvrtc->architecture_count && nvrtc->architectures[i] <= architecture; i++)
        nearest = nvrtc->architectures[i];
    return nearest;
}

static backend_status run(const nvrtc_library *nvrtc, nvrtcProgram program, const char *target,
                          bool verbose) {
    const char *options[8] = {target, "--std=c++17", "--fmad=false", "-default-device", "-w"};
    int count = 5;
    if (nvrtc->version >= 1204) options[count++] = "--minimal";
    /* We keep our own cache, and a hit in NVRTC's would skip the assembler's report. */
    if (nvrtc->version >= 1209) options[count++] = "--no-cache";
    if (verbose) options[count++] = "--ptxas-options=-v";

    nvrtcResult result = nvrtc->nvrtcCompileProgram(program, count, options);
    if (result == NVRTC_SUCCESS || result == NVRTC_ERROR_OUT_OF_MEMORY)
        return check(result, "nvrtcCompileProgram");
    cuda_image log = {0};
    backend_status status =
        fetch(program, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog, &log);
    if (!status) status = backend_fail(BACKEND_COMPILE, "NVRTC refused the source:\n%s", log.bytes);
    discard(&log);
    return status;
}

/* Any output may be NULL. Asking for the log makes it the assembler's report. */
static backend_status compile(int architecture, const char *source, cuda_image *cubin,
                              cuda_image *ptx, cuda_image *log) {
    const nvrtc_library *nvrtc = nvrtc_for(architecture);
    if (!nvrtc) return BACKEND_UNSUPPORTED;
    int nearest = nearest_architecture(nvrtc, architecture);
    if (nearest == 0 || (log && nearest != architecture))
        return backend_fail(BACKEND_UNSUPPORTED, "%s cannot compile for sm_%d; install %s one",
                            nvrtc->description, architecture, nearest ? "a newer" : "an older");
    bool assemble = (cubin || log) && nearest == architecture;
    char target[48];
    snprintf(target, sizeof target, "-arch=%s_%d", assemble ? "sm" : "compute", nearest);

    nvrtcProgram program = NULL;
    backend_status status =
        check(nvrtc->nvrtcCreateProgram(&program, source, "akscan.cu", 0, NULL, NULL),
              "nvrtcCreateProgram");
    if (status) return status;
    status = run(nvrtc, program, target, log != NULL);
    if (!status && cubin && assemble)
        status = fetch(program, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN, cubin);
    if (!status && ptx) status = fetch(program, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX, ptx);
    if (!status && log)
        status = fetch(program, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog, log);
    nvrtc->nvrtcDestroyProgram(&program);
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
