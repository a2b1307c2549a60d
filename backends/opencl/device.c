/* OpenCL devices: their contexts and queues, and the backend's vtable. */
#include "opencl.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, opencl_device) open_devices;
static pid_t opening_process;

/* Retained, or NULL past the last. */
static cl_command_queue open_queue_at(int index) {
    pthread_mutex_lock(&open_lock);
    opencl_device *device = LIST_FIRST(&open_devices);
    while (device && index--) device = LIST_NEXT(device, in_open_devices);
    cl_command_queue queue = device ? device->base.queue : NULL;
    if (queue) opencl.RetainCommandQueue(queue);
    pthread_mutex_unlock(&open_lock);
    return queue;
}

static void finish_open_devices(void) {
    if (getpid() != opening_process) return; /* A forked child has none of the driver's threads. */
    cl_command_queue queue;
    for (int index = 0; (queue = open_queue_at(index)); index++) {
        opencl.Finish(queue);
        opencl.ReleaseCommandQueue(queue);
    }
}

static void register_finish(void) {
    opening_process = getpid();
    atexit(finish_open_devices);
}

static void finish_with_thread(void *unused) {
    (void)unused;
    finish_open_devices();
}

/* What C++ compilers call for a thread_local's destructor. Not every C library has it. */
__attribute__((weak)) int at_thread_exit(void (*run)(void *), void *argument,
                                         void *in_library) __asm__("__cxa_thread_atexit_impl");

/* Exit handlers run last to first, and the driver's compiler registers more whenever it runs, so
 * ours may come too late. But the main thread's destructors come before them all. */
void opencl_finish_at_exit(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static bool main_thread_will_finish;
    pthread_once(&once, register_finish);
    if (at_thread_exit && gettid() == getpid() && !main_thread_will_finish)
        main_thread_will_finish = !at_thread_exit(finish_with_thread, NULL, &open_devices);
}

static void close_device(backend_device *base) {
    opencl_device *device = (opencl_device *)base;
    pthread_mutex_lock(&open_lock);
    LIST_REMOVE(device, in_open_devices);
    pthread_mutex_unlock(&open_lock);

    opencl.Finish(base->queue);
    opencl.ReleaseCommandQueue(base->queue);
    opencl.ReleaseContext(device->context);
    free(base->facts);
    free(device);
}

#define QUERY(queue, name, answer)                                                                 \
    opencl.GetCommandQueueInfo(queue, name, sizeof(answer), &(answer), NULL)

static backend_status inspect_queue(cl_command_queue queue, cl_context *context, cl_device_id *id) {
    cl_command_queue_properties properties = 0;
    cl_int code = QUERY(queue, CL_QUEUE_PROPERTIES, properties);
    if (!code) code = QUERY(queue, CL_QUEUE_CONTEXT, *context);
    if (!code) code = QUERY(queue, CL_QUEUE_DEVICE, *id);
    if (!code && properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return failure_set(BACKEND_ARGUMENT, "the queue runs out of order; give an in-order one");
    return opencl_check(code, "clGetCommandQueueInfo");
}

backend_status opencl_check_queue(opencl_device *device, cl_command_queue queue) {
    if (queue == device->base.queue) return BACKEND_OK;
    cl_context context = NULL;
    cl_device_id id = NULL;
    backend_status status = inspect_queue(queue, &context, &id);
    if (!status && context != device->context)
        return failure_set(BACKEND_ARGUMENT, "the queue is of another context than the device");
    if (!status && id != device->id)
        return failure_set(BACKEND_ARGUMENT, "the queue is of another device in the context; "
                                             "adopt it with ak_device_adopt");
    return status;
}

static backend_status adopt_queue(void *queue, backend_device **result) {
    if (!queue) return failure_set(BACKEND_ARGUMENT, "the queue is NULL; give a cl_command_queue");
    cl_context context = NULL;
    cl_device_id id = NULL;
    backend_status status = opencl_start();
    if (!status) status = inspect_queue(queue, &context, &id);
    if (status) return status;

    opencl_device *device = calloc(1, sizeof *device);
    if (!device) return failure_set(BACKEND_MEMORY, "out of memory");
    device->base.backend = &backend_opencl;
    device->base.queue = queue;
    device->context = context;
    device->id = id;
    opencl.RetainCommandQueue(queue);
    opencl.RetainContext(context);
    pthread_mutex_lock(&open_lock);
    LIST_INSERT_HEAD(&open_devices, device, in_open_devices);
    pthread_mutex_unlock(&open_lock);
    if ((status = opencl_describe(device)))
        close_device(&device->base);
    else
        *result = &device->base;
    return status;
}

static backend_status open_device(int index, backend_device **result) {
    cl_device_id id = opencl_devices[index];
    cl_platform_id platform = NULL;
    opencl.GetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};

    cl_int code;
    cl_context context = opencl.CreateContext(properties, 1, &id, NULL, NULL, &code);
    if (code) return opencl_check(code, "clCreateContext");
    cl_command_queue queue = opencl.CreateCommandQueue(context, id, 0, &code);
    backend_status status = opencl_check(code, "clCreateCommandQueue");
    if (!status) {
        status = adopt_queue(queue, result);
        if (!status) ((opencl_device *)*result)->owns_queue = true;
        opencl.ReleaseCommandQueue(queue);
    }
    opencl.ReleaseContext(context);
    return status;
}

static backend_status sync_queue(backend_device *device, void *queue) {
    (void)device;
    return OPENCL_CALL(Finish, queue);
}

#define ENTRY(entry) .entry = opencl_##entry,
const backend backend_opencl = {.name = "opencl",
                                .open = open_device,
                                .adopt = adopt_queue,
                                .close = close_device,
                                .sync = sync_queue,
                                OPENCL_ENTRIES(ENTRY)};
