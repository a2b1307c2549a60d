/* The device "cc": the host's processor and memory, under the name of the compiler. It loads
 * compiled objects, and runs their kernels on the host's threads. */
#include "host/device.h"

#include "cc.h"
#include "facts_text.h"
#include "host/kernels.h"
#include "host/pool.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static int count_devices(void) {
    char file[PATH_MAX];
    return cc_find(file) == BACKEND_OK;
}

/* Asking for its version would cost as much as all the rest of a cached first call. */
static void name_compiler(const char *link, char *name, size_t size) {
    char resolved[PATH_MAX];
    const char *file = realpath(link, resolved) ? resolved : link;
    struct stat about = {0};
    stat(file, &about);
    const char *command = getenv("CC");
    if (!command) command = "";
    uint64_t stamp = (uint64_t)about.st_size << 32 ^ (uint64_t)about.st_mtime;
    stamp = XXH3_64bits_withSeed(command, strlen(command), stamp);
    snprintf(name, size, "%.100s %08x", strrchr(file, '/') + 1, (uint32_t)stamp);
}

static backend_status open_device(int index, backend_device **result) {
    char file[PATH_MAX];
    backend_status status = cc_find(file);
    if (!status) status = backend_host.open(index, result);
    if (status) return status;

    backend_device *device = *result;
    device->backend = &backend_cc;
    name_compiler(file, device->driver, sizeof device->driver);
    json_t *facts = json_loads(device->facts, 0, NULL);
    json_t *own = json_pack("{ss si ss sb}", "backend", "cc", "shared_bytes", 64 << 10, "options",
                            cc_processor_options(), "fuses", cc_processor_fuses());
    free(device->facts);
    bool is_whole = !json_object_update_new(facts, own);
    if ((device->facts = backend_facts_text(facts)) && is_whole) return BACKEND_OK;
    host_close(device);
    return failure_set(BACKEND_MEMORY, "out of memory for the compiler's facts");
}

/* As templates/dialects/cc.lua makes it: runs the groups from `first` to before `end`. */
typedef void kernel_entry(const backend_argument *arguments, int64_t first, int64_t end,
                          int64_t groups);

/* The loader takes a name that it knows for the same object, and a debugger opens that name, at
 * once or whenever it attaches. So the name
 * - spells the file's inode in binary, with "." and "" as folders: no other object has it, even
 *   from another copy of this library;
 * - has our own number in place of "self";
 * - goes through `folder`, a descriptor of the folder of descriptors. Once both are closed it leads
 *   nowhere, rather than to a pipe that has taken the file's number. */
static bool name_file(int file, int folder, char name[PATH_MAX]) {
    struct stat about;
    if (fstat(file, &about) || !realpath("/proc/thread-self/fd", name)) return false;
    char *end = strchr(name, 0);
    end += snprintf(end, 16, "/%d/", folder);
    for (ino_t bits = about.st_ino; bits; bits >>= 1) end = stpcpy(end, bits & 1 ? "./" : "/");
    snprintf(end, 16, "%d", file);
    return true;
}

/* From memory, so that nobody can change the bytes on the way, and no folder need allow execution.
 * An object that was linked for fast maths would have this thread flush subnormal numbers. */
static backend_status cc_load(backend_device *device, backend_binary object,
                              backend_program **program) {
    (void)device;
    int file = memfd_create("akscan", MFD_CLOEXEC);
    int folder = file < 0 ? -1 : open("/proc/thread-self/fd", O_PATH | O_CLOEXEC);
    backend_status status = BACKEND_OK;
    char name[PATH_MAX];
    fenv_t callers;
    fegetenv(&callers);
    if (folder < 0 || write(file, object.bytes, object.size) != (ssize_t)object.size ||
        !name_file(file, folder, name))
        status = failure_set(BACKEND_UNSUPPORTED, "a compiled kernel cannot be loaded: %m");
    else if (!(*program = dlopen(name, RTLD_NOW | RTLD_LOCAL)))
        status =
            failure_set(BACKEND_UNSUPPORTED, "a compiled kernel cannot be loaded: %s", dlerror());
    fesetenv(&callers);
    if (folder >= 0) close(folder);
    if (file >= 0) close(file);
    return status;
}

static void cc_program_free(backend_program *program) {
    if (program) dlclose(program);
}

static backend_status cc_compile(backend_device *device, const char *source, bool is_wanted,
                                 backend_binary *object, backend_program **program) {
    (void)is_wanted;
    backend_status status = cc_run_compiler(source, object);
    if (!status) status = cc_load(device, *object, program);
    if (!status && (status = cc_check_rounding(*program))) cc_program_free(*program);
    return status;
}

static backend_status cc_kernel(backend_device *device, backend_program *program, const char *name,
                                int threads, size_t shared_bytes, backend_kernel **kernel) {
    (void)device, (void)threads, (void)shared_bytes;
    char entry[256];
    snprintf(entry, sizeof entry, "%s_groups", name);
    *kernel = dlsym(program, entry);
    return *kernel ? BACKEND_OK : failure_set(BACKEND_DEVICE, "the compiler left out %s", name);
}

static void cc_kernel_free(backend_kernel *kernel) {
    (void)kernel;
}

typedef struct {
    kernel_entry *entry;
    const backend_launch *launch;
} running_kernel;

static void run_groups(void *context, int64_t first, int64_t end) {
    const running_kernel *self = context;
    self->entry(self->launch->arguments, first, end, self->launch->groups);
}

static backend_status cc_launch(backend_device *device, backend_kernel *kernel, void *queue,
                                const backend_launch *launch) {
    (void)device, (void)queue;
    int64_t threads = launch->groups == 1 ? 1 : pool_thread_count(launch->host_threads);
    running_kernel self = {(kernel_entry *)kernel, launch};
    pool_share((int)host_min(threads, launch->groups), launch->groups,
               host_divide_up(launch->groups, 16 * threads), run_groups, &self);
    return BACKEND_OK;
}

const backend backend_cc = {
    .name = "cc",
    .count = count_devices,
    .open = open_device,
    HOST_SHARED_ENTRIES,
    .compile = cc_compile,
    .load = cc_load,
    .program_free = cc_program_free,
    .kernel = cc_kernel,
    .kernel_free = cc_kernel_free,
    .launch = cc_launch,
};
