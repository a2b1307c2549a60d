/* Loads compiled objects, and runs their kernels on the host's threads. */
#include "cc.h"
#include "host/kernels.h"
#include "host/pool.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct backend_program {
    void *library;
    size_t size;
    char bytes[];
};

/* As templates/dialects/cc.lua makes it: runs the groups from `first` to before `end`. */
typedef void kernel_entry(const backend_argument *arguments, int64_t first, int64_t end,
                          int64_t groups);

/* The loader takes a name that it knows for the same object, and descriptors come round again. So
 * each name also spells a count in binary, with "." and "" as folders. */
static void name_uniquely(int file, char name[256]) {
    static atomic_uint_least64_t loads;
    char *end = stpcpy(name, "/proc/self/fd/");
    for (uint64_t count = ++loads; count; count >>= 1) end = stpcpy(end, count & 1 ? "./" : "/");
    snprintf(end, 16, "%d", file);
}

/* From memory, so that nobody can change the bytes on the way, and no folder need allow execution.
 */
static backend_status open_library(backend_program *self) {
    int file = memfd_create("akscan", MFD_CLOEXEC);
    backend_status status = BACKEND_OK;
    char name[256];
    name_uniquely(file, name);
    if (file < 0 || write(file, self->bytes, self->size) != (ssize_t)self->size)
        status = backend_fail(BACKEND_UNSUPPORTED, "a compiled kernel cannot be loaded: %m");
    else if (!(self->library = dlopen(name, RTLD_NOW | RTLD_LOCAL)))
        status =
            backend_fail(BACKEND_UNSUPPORTED, "a compiled kernel cannot be loaded: %s", dlerror());
    if (file >= 0) close(file);
    return status;
}

backend_status cc_load(backend_device *device, const void *bytes, size_t size,
                       backend_program **program) {
    (void)device;
    backend_program *self = malloc(sizeof *self + size);
    if (!self) return backend_fail(BACKEND_MEMORY, "out of memory for a compiled kernel");
    self->size = size;
    memcpy(self->bytes, bytes, size);
    backend_status status = open_library(self);
    if (status)
        free(self);
    else
        *program = self;
    return status;
}

backend_status cc_compile(backend_device *device, const char *source, backend_program **program) {
    void *bytes = NULL;
    size_t size;
    backend_status status = cc_run_compiler(source, &bytes, &size);
    if (!status) status = cc_load(device, bytes, size, program);
    free(bytes);
    return status;
}

backend_status cc_save(backend_program *program, void **bytes, size_t *size) {
    if (!(*bytes = malloc(program->size))) return backend_fail(BACKEND_MEMORY, "out of memory");
    memcpy(*bytes, program->bytes, *size = program->size);
    return BACKEND_OK;
}

void cc_program_free(backend_program *program) {
    dlclose(program->library);
    free(program);
}

backend_status cc_kernel(backend_program *program, const char *name, int threads,
                         size_t shared_bytes, backend_kernel **kernel) {
    (void)threads, (void)shared_bytes;
    char entry[256];
    snprintf(entry, sizeof entry, "%s_groups", name);
    *kernel = dlsym(program->library, entry);
    return *kernel ? BACKEND_OK : backend_fail(BACKEND_DEVICE, "the compiler left out %s", name);
}

void cc_kernel_free(backend_kernel *kernel) {
    (void)kernel;
}

typedef struct {
    kernel_entry *entry;
    const backend_launch *launch;
    int64_t batch;
    atomic_int_fast64_t next;
} group_queue;

static void run_groups(void *context, bool is_caller) {
    (void)is_caller;
    group_queue *queue = context;
    int64_t groups = queue->launch->groups;
    for (int64_t first; (first = atomic_fetch_add(&queue->next, queue->batch)) < groups;)
        queue->entry(queue->launch->arguments, first, host_min(first + queue->batch, groups),
                     groups);
    host_stream_fence();
}

backend_status cc_launch(backend_kernel *kernel, void *queue, const backend_launch *launch) {
    (void)queue;
    int64_t threads = launch->groups == 1 ? 1 : pool_thread_count(launch->host_threads);
    group_queue groups = {.launch = launch, .batch = host_divide_up(launch->groups, 16 * threads)};
    memcpy(&groups.entry, &kernel, sizeof groups.entry);
    if (threads > 1)
        pool_run((int)host_min(threads, launch->groups), run_groups, &groups);
    else
        run_groups(&groups, true);
    return BACKEND_OK;
}
