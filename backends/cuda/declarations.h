/* What we use of the CUDA driver and NVRTC, so that the library builds without the toolkit.
 * They are lists so that a test can hold each entry against cuda.h and nvrtc.h. */
#ifndef AKSCAN_CUDA_DECLARATIONS_H
#define AKSCAN_CUDA_DECLARATIONS_H

#include <stddef.h>

/* clang-format off */

/* These are exact symbols: a name without its suffix resolves too, but to an older ABI. */
#define CUDA_DRIVER_FUNCTIONS(X) \
    X(cuInit, (unsigned flags)) \
    X(cuDriverGetVersion, (int *version)) \
    X(cuGetErrorName, (CUresult error, const char **name)) \
    X(cuGetErrorString, (CUresult error, const char **text)) \
    X(cuDeviceGetCount, (int *count)) \
    X(cuDeviceGet, (CUdevice *device, int ordinal)) \
    X(cuDeviceGetName, (char *name, int capacity, CUdevice device)) \
    X(cuDeviceGetAttribute, (int *value, CUdevice_attribute attribute, CUdevice device)) \
    X(cuDeviceTotalMem_v2, (size_t *bytes, CUdevice device)) \
    X(cuDeviceCanAccessPeer, (int *can, CUdevice device, CUdevice peer)) \
    X(cuDevicePrimaryCtxRetain, (CUcontext *context, CUdevice device)) \
    X(cuDevicePrimaryCtxRelease_v2, (CUdevice device)) \
    X(cuCtxGetCurrent, (CUcontext *context)) \
    X(cuCtxGetDevice, (CUdevice *device)) \
    X(cuCtxPushCurrent_v2, (CUcontext context)) \
    X(cuCtxPopCurrent_v2, (CUcontext *context)) \
    X(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *mode)) \
    X(cuStreamCreate, (CUstream *stream, unsigned flags)) \
    X(cuStreamDestroy_v2, (CUstream stream)) \
    X(cuStreamGetCtx, (CUstream stream, CUcontext *context)) \
    X(cuStreamGetId, (CUstream stream, unsigned long long *id)) \
    X(cuStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus *status)) \
    X(cuStreamSynchronize, (CUstream stream)) \
    X(cuEventCreate, (CUevent *event, unsigned flags)) \
    X(cuEventDestroy_v2, (CUevent event)) \
    X(cuEventRecord, (CUevent event, CUstream stream)) \
    X(cuEventQuery, (CUevent event)) \
    X(cuEventSynchronize, (CUevent event)) \
    X(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent stop)) \
    X(cuMemAlloc_v2, (CUdeviceptr *address, size_t bytes)) \
    X(cuMemFree_v2, (CUdeviceptr address)) \
    X(cuMemAllocAsync, (CUdeviceptr *address, size_t bytes, CUstream stream)) \
    X(cuMemFreeAsync, (CUdeviceptr address, CUstream stream)) \
    X(cuMemcpyHtoDAsync_v2, (CUdeviceptr to, const void *from, size_t bytes, CUstream stream)) \
    X(cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t bytes, CUstream stream)) \
    X(cuMemcpyDtoDAsync_v2, (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)) \
    X(cuMemsetD8Async, (CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream)) \
    X(cuPointerGetAttribute, (void *value, CUpointer_attribute attribute, CUdeviceptr address)) \
    X(cuPointerGetAttributes, (unsigned count, CUpointer_attribute *attributes, void **values, \
                               CUdeviceptr address)) \
    X(cuModuleLoadData, (CUmodule *module, const void *image)) \
    X(cuModuleUnload, (CUmodule module)) \
    X(cuModuleGetFunction, (CUfunction *function, CUmodule module, const char *name)) \
    X(cuFuncGetAttribute, (int *value, CUfunction_attribute attribute, CUfunction function)) \
    X(cuFuncSetAttribute, (CUfunction function, CUfunction_attribute attribute, int value)) \
    X(cuLaunchKernel, (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, \
                       unsigned block_x, unsigned block_y, unsigned block_z, \
                       unsigned shared_bytes, CUstream stream, void **arguments, void **extra))

#define CUDA_NVRTC_FUNCTIONS(X) \
    X(nvrtcVersion, (int *major, int *minor)) \
    X(nvrtcGetNumSupportedArchs, (int *count)) \
    X(nvrtcGetSupportedArchs, (int *architectures)) \
    X(nvrtcCreateProgram, (nvrtcProgram *program, const char *source, const char *name, \
                           int header_count, const char *const *headers, \
                           const char *const *header_names)) \
    X(nvrtcDestroyProgram, (nvrtcProgram *program)) \
    X(nvrtcCompileProgram, (nvrtcProgram program, int option_count, const char *const *options)) \
    X(nvrtcGetProgramLogSize, (nvrtcProgram program, size_t *size)) \
    X(nvrtcGetProgramLog, (nvrtcProgram program, char *log)) \
    X(nvrtcGetCUBINSize, (nvrtcProgram program, size_t *size)) \
    X(nvrtcGetCUBIN, (nvrtcProgram program, char *cubin)) \
    X(nvrtcGetPTXSize, (nvrtcProgram program, size_t *size)) \
    X(nvrtcGetPTX, (nvrtcProgram program, char *ptx))

#define CUDA_CONSTANTS(X) \
    X(CUDA_SUCCESS, 0) \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2) \
    X(CUDA_ERROR_STUB_LIBRARY, 34) \
    X(CUDA_ERROR_NO_DEVICE, 100) \
    X(CUDA_ERROR_INVALID_IMAGE, 200) \
    X(CUDA_ERROR_INVALID_CONTEXT, 201) \
    X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209) \
    X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222) \
    X(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701) \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1) \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
    X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38) \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81) \
    X(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 88) \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
    X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0) \
    X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1) \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8) \
    X(CU_POINTER_ATTRIBUTE_CONTEXT, 1) \
    X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2) \
    X(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3) \
    X(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8) \
    X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9) \
    X(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11) \
    X(CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12) \
    X(CU_MEMORYTYPE_DEVICE, 2) \
    X(CU_STREAM_DEFAULT, 0) \
    X(CU_STREAM_CAPTURE_STATUS_NONE, 0) \
    X(CU_STREAM_CAPTURE_MODE_RELAXED, 2) \
    X(CU_EVENT_DEFAULT, 0) \
    X(CU_EVENT_DISABLE_TIMING, 2) \
    X(NVRTC_SUCCESS, 0) \
    X(NVRTC_ERROR_OUT_OF_MEMORY, 1)

/* clang-format on */

#ifndef CUDA_VERSION /* The toolkit's own headers are not in use. */
typedef int CUresult, CUdevice, CUdevice_attribute, CUfunction_attribute, CUpointer_attribute;
typedef int CUstreamCaptureMode, CUstreamCaptureStatus;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef int nvrtcResult;
typedef struct nvrtc_program *nvrtcProgram;

#define CUDA_ENUMERATOR(name, value) name = (value),
enum { CUDA_CONSTANTS(CUDA_ENUMERATOR) };
#endif

#endif
