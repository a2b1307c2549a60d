/* The driver API for devices, and the names of errors. */
#include "objects.h"

#include <stdio.h>

CUresult cuDriverGetVersion(int *version) {
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

/* NVRTC asks for the driver's private interfaces, and does without. */
CUresult cuGetExportTable(const void **table, const CUuuid *id) {
    (void)id;
    *table = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
#define NAMED(code)                                                                                \
    { code, #code }
    static const struct {
        CUresult code;
        const char *name;
    } names[] = {
        NAMED(CUDA_ERROR_INVALID_VALUE),      NAMED(CUDA_ERROR_OUT_OF_MEMORY),
        NAMED(CUDA_ERROR_INVALID_CONTEXT),    NAMED(CUDA_ERROR_INVALID_HANDLE),
        NAMED(CUDA_ERROR_INVALID_PTX),        NAMED(CUDA_ERROR_NOT_FOUND),
        NAMED(CUDA_ERROR_ILLEGAL_ADDRESS),    NAMED(CUDA_ERROR_LAUNCH_TIMEOUT),
        NAMED(CUDA_ERROR_MISALIGNED_ADDRESS), NAMED(CUDA_ERROR_LAUNCH_FAILED),
        NAMED(CUDA_ERROR_NOT_SUPPORTED),      NAMED(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED),
    };
    *name = NULL;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].code == error) *name = names[i].name;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
    (void)error;
    *text = "refused by the simulator";
    return CUDA_SUCCESS;
}

static CUresult check_device(CUdevice device) {
    CUresult result = driver_leave(driver_enter(NEEDS_DRIVER));
    return result                                            ? result
           : device >= 0 && device < settings_read().devices ? CUDA_SUCCESS
                                                             : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetCount(int *count) {
    *count = settings_read().devices;
    return check_device(0);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return check_device(ordinal);
}

/* Devices are linked in pairs. */
CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
    *can = (device ^ peer) == 1;
    return check_device(peer);
}

CUresult cuDeviceGetName(char *name, int capacity, CUdevice device) {
    snprintf(name, (size_t)capacity, "ptxsim PTX simulator (not a GPU)");
    return check_device(device);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    *bytes = DEVICE_MEMORY_BYTES;
    return check_device(device);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    settings s = settings_read();
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = s.architecture / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = s.architecture % 10; break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = s.units; break;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = MAX_THREADS; break;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: *value = s.threads_per_unit; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
        *value = s.shared_per_unit;
        break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *value = s.shared_per_block; break;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: *value = 256 << 10; break;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS: *value = 0; break;
    default: return CUDA_ERROR_NOT_SUPPORTED;
    }
    return check_device(device);
}
