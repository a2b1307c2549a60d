/* Asks the driver what a device is and can do. */
#include "opencl.h"

#include "facts_text.h"

#include <stdio.h>
#include <string.h>

/* A query that the driver does not know leaves its answer as it was. */
#define QUERY(device, name, answer)                                                                \
    opencl.GetDeviceInfo((device)->id, name, sizeof(answer), &(answer), NULL)

static void query_text(opencl_device *device, cl_device_info name, char *text, size_t size) {
    char whole[1024] = "";
    QUERY(device, name, whole);
    snprintf(text, size, "%.*s", (int)size - 1, whole);
}

static bool has_extension(opencl_device *device, const char *name) {
    char all[1 << 14] = "";
    QUERY(device, CL_DEVICE_EXTENSIONS, all);
    for (const char *at = all; (at = strstr(at, name)); at++)
        if (at[strlen(name)] == ' ' || !at[strlen(name)]) return true;
    return false;
}

/* The C of OpenCL 2 always has atomics that order memory between blocks; that of 3 may. */
static const char *choose_language(opencl_device *device, const char *version) {
    const cl_bitfield needed = CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_DEVICE;
    char language[16];
    query_text(device, CL_DEVICE_OPENCL_C_VERSION, language, sizeof language);
    if (strcmp(version, "OpenCL 3") < 0)
        return strcmp(language, "OpenCL C 2") > 0 ? "CL2.0" : "CL1.2";
    cl_bitfield atomics = 0;
    QUERY(device, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, atomics);
    return (atomics & needed) == needed ? "CL3.0" : "CL1.2";
}

/* Sets the width of the sub-groups that kernels can count on, and the function that shuffles in
 * one. Returns whether a kernel has to ask for that width. */
static bool find_sub_groups(opencl_device *device, const char **shuffle) {
    enum { SIZES_INTEL = 0x4108, WAVEFRONT_WIDTH_AMD = 0x4043, BEST_ON_INTEL = 16 };
    *shuffle = has_extension(device, "cl_intel_subgroups")        ? "intel_sub_group_shuffle"
               : has_extension(device, "cl_khr_subgroup_shuffle") ? "sub_group_shuffle"
                                                                  : NULL;
    size_t offered[16] = {0}, width = 0;
    cl_uint wavefront = 0;
    if (has_extension(device, "cl_intel_required_subgroup_size"))
        QUERY(device, SIZES_INTEL, offered);
    for (size_t k = 0; k < sizeof offered / sizeof *offered && offered[k]; k++)
        if (width != BEST_ON_INTEL) width = offered[k];
    if (!width && !QUERY(device, WAVEFRONT_WIDTH_AMD, wavefront)) width = wavefront;
    if (!width) QUERY(device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, width);
    if (width < 4 || width > 64 || width & (width - 1)) *shuffle = NULL;
    device->warp_size = *shuffle ? (int)width : 1;
    return *shuffle && offered[0];
}

backend_status opencl_describe(opencl_device *device) {
    backend_device *base = &device->base;
    cl_device_type type = 0;
    backend_status status = opencl_check(QUERY(device, CL_DEVICE_TYPE, type), "clGetDeviceInfo");
    if (status) return status;

    cl_uint compute_units = 1, float_lanes = 1;
    cl_ulong cache_bytes = 0;
    cl_device_fp_config fp64 = 0;
    size_t max_threads = 1, max_extents[8] = {SIZE_MAX};
    QUERY(device, CL_DEVICE_MAX_COMPUTE_UNITS, compute_units);
    QUERY(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, float_lanes);
    QUERY(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cache_bytes);
    QUERY(device, CL_DEVICE_DOUBLE_FP_CONFIG, fp64);
    QUERY(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, max_threads);
    QUERY(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, max_extents);
    if (max_threads > max_extents[0]) max_threads = max_extents[0]; /* Launches have one axis. */
    QUERY(device, CL_DEVICE_LOCAL_MEM_SIZE, device->shared_bytes);
    QUERY(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, device->memory_bytes);
    query_text(device, CL_DEVICE_NAME, base->name, sizeof base->name);
    query_text(device, CL_DEVICE_VENDOR, base->vendor, sizeof base->vendor);
    query_text(device, CL_DRIVER_VERSION, base->driver, sizeof base->driver);
    char version[128];
    query_text(device, CL_DEVICE_VERSION, version, sizeof version);
    const char *language = choose_language(device, version), *shuffle = NULL;
    bool acquire_release = strcmp(language, "CL1.2") != 0;
    snprintf(device->build_options, sizeof device->build_options, "-w -cl-std=%s", language);

    /* Oclgrind claims every type. It counts as a CPU, but one with no caches to give hints to. */
    bool is_cpu = type & CL_DEVICE_TYPE_CPU, is_real_cpu = is_cpu && !(type & CL_DEVICE_TYPE_GPU);
    int vector_bytes = is_cpu && float_lanes > 4 ? 4 * (int)float_lanes : 16;
    /* A CPU's kernels make their own use of its vectors. */
    device->warp_size = 1;
    bool names_warp_size = !is_cpu && acquire_release && find_sub_groups(device, &shuffle);
    bool atomics64 = has_extension(device, "cl_khr_int64_base_atomics") &&
                     has_extension(device, "cl_khr_int64_extended_atomics");
    device->starts_linker = is_cpu && strcasestr(version, "pocl");
    base->is_gpu = !is_cpu;
    base->compute_units = (int)compute_units;
    if (is_cpu)
        snprintf(base->architecture, sizeof base->architecture, "cpu-%d", 8 * vector_bytes);
    else
        snprintf(base->architecture, sizeof base->architecture, "gpu-%.58s", base->vendor);

    // clang-format off
    json_t *facts = json_pack("{ss ss si sI sI sI sI si ss* sb si sb sb sb sb sb sb}",
        "backend", "opencl",
        "kind", is_cpu ? "cpu" : "gpu",
        "compute_units", base->compute_units,
        "max_threads", (json_int_t)max_threads,
        "shared_bytes", (json_int_t)device->shared_bytes,
        "cache_bytes", (json_int_t)cache_bytes,
        "memory_bytes", (json_int_t)device->memory_bytes,
        "warp_size", device->warp_size,
        "shuffle", shuffle,
        "names_warp_size", names_warp_size,
        "vector_bytes", vector_bytes,
        "fp64", fp64 != 0,
        "forward_progress", false,
        "acquire_release", acquire_release,
        "atomics64", atomics64,
        "cache_hints", is_real_cpu,
        "interpreted", strstr(base->name, "Oclgrind") != NULL);
    // clang-format on
    base->facts = backend_facts_text(facts);
    return base->facts ? BACKEND_OK : failure_set(BACKEND_MEMORY, "out of memory");
}
