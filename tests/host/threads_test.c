/* How many threads a call takes, on a machine of 64 processors and in a container. The machine and
 * its files are made up here: this program's sched_getaffinity and fopen stand in for the system's.
 */
#include "akscan.h"
#include "workers.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdbool.h>

#define STANDS_IN __attribute__((visibility("default")))

enum { PROCESSORS = 64, LARGE = 1 << 22, LARGE_THREADS = 16 };

typedef struct {
    const char *path, *text;
} file;

static const file *files = (const file[]){{0}};

STANDS_IN int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *mask) {
    (void)pid;
    CPU_ZERO_S(size, mask);
    for (int processor = 0; processor < PROCESSORS; processor++) CPU_SET_S(processor, size, mask);
    return 0;
}

STANDS_IN FILE *fopen(const char *path, const char *mode) {
    for (const file *each = files; each->path; each++)
        if (!strcmp(each->path, path)) return fmemopen((void *)each->text, strlen(each->text), "r");
    if (strstr(path, "cgroup")) return NULL;
    FILE *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    return real(path, mode);
}

/* Workers stay, so calls must come in the order of their needs. */
static int threads_of_scan(int64_t length) {
    int32_t *values = calloc((size_t)length, sizeof *values);
    assert_non_null(values);
    ak_array vector = ak_vector(NULL, AK_I32, values, length);
    assert_int_equal(ak_scan(&vector, &vector, AK_ADD, NULL), AK_OK);
    free(values);
    return count_workers("") + 1;
}

static void short_calls_take_few_threads(void **state) {
    (void)state;
    assert_int_equal(threads_of_scan((1 << 16) - 1), 1);
    assert_int_equal(threads_of_scan(1 << 16), 2);
    assert_int_equal(threads_of_scan(1 << 18), 4);
    assert_int_equal(threads_of_scan(LARGE), LARGE_THREADS);
}

#define V2_MOUNT                                                                                   \
    {                                                                                              \
        "/proc/self/mountinfo", "21 1 8:1 / / rw - ext4 /dev/sda rw\n"                             \
                                "30 21 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 none rw\n"      \
    }

static void a_quota_is_rounded_up(void **state) {
    (void)state;
    files = (const file[]){V2_MOUNT,
                           {"/proc/self/cgroup", "0::/\n"},
                           {"/sys/fs/cgroup/cpu.max", "250000 100000\n"},
                           {0}};
    assert_int_equal(threads_of_scan(LARGE), 3);
    assert_int_equal(ak_device_set(NULL, "threads", "5"), AK_OK);
    assert_int_equal(threads_of_scan(LARGE), 5);
}

static void the_least_quota_of_the_ancestors_counts(void **state) {
    (void)state;
    files = (const file[]){V2_MOUNT,
                           {"/proc/self/cgroup", "0::/pods/pod/job\n"},
                           {"/sys/fs/cgroup/pods/pod/job/cpu.max", "max 100000\n"},
                           {"/sys/fs/cgroup/pods/pod/cpu.max", "200000 50000\n"},
                           {"/sys/fs/cgroup/pods/cpu.max", "900000 100000\n"},
                           {0}};
    assert_int_equal(threads_of_scan(LARGE), 4);
}

static void version_1_is_read_where_it_is_mounted(void **state) {
    (void)state;
    files = (const file[]){
        {"/proc/self/mountinfo",
         "31 25 0:27 /docker/id /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
         "32 25 0:28 /docker/i /cgroup/another ro - cgroup cgroup rw,cpu,cpuacct\n"
         "33 25 0:28 /docker/id /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"},
        {"/proc/self/cgroup", "5:cpuset:/docker/id\n4:cpu,cpuacct:/docker/id/job\n0::/\n"},
        {"/sys/fs/cgroup/cpuset/cpu.cfs_quota_us", "100000\n"},
        {"/sys/fs/cgroup/cpuset/cpu.cfs_period_us", "100000\n"},
        {"/cgroup/another/cpu.cfs_quota_us", "100000\n"},
        {"/cgroup/another/cpu.cfs_period_us", "100000\n"},
        {"/sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "-1\n"},
        {"/sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"},
        {"/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "600000\n"},
        {"/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
        {0}};
    assert_int_equal(threads_of_scan(LARGE), 6);
}

static void files_that_make_no_sense_set_no_limit(void **state) {
    (void)state;
    files = (const file[]){V2_MOUNT,
                           {"/proc/self/cgroup", "\nnonsense\n1:cpu\n0::/job\n"},
                           {"/sys/fs/cgroup/job/cpu.max", "100000 0\n"},
                           {"/sys/fs/cgroup/cpu.max", "\n"},
                           {0}};
    assert_int_equal(threads_of_scan(LARGE), LARGE_THREADS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_calls_take_few_threads),
        cmocka_unit_test(a_quota_is_rounded_up),
        cmocka_unit_test(the_least_quota_of_the_ancestors_counts),
        cmocka_unit_test(version_1_is_read_where_it_is_mounted),
        cmocka_unit_test(files_that_make_no_sense_set_no_limit),
    };
    unsetenv("AK_THREADS");
    return run_each_alone(tests, sizeof tests / sizeof *tests);
}
