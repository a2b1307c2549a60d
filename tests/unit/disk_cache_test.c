/* The folder of compiled kernels: damage is noticed, its size is bounded, and no call depends on
 * it. */
#include "akscan.h"
#include "plan/plan.h"

#include <fcntl.h>
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[32];
static glob_t files;

static size_t list_files(void) {
    char pattern[64];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    globfree(&files);
    files = (glob_t){0};
    glob(pattern, 0, NULL, &files);
    return files.gl_pathc;
}

static int make_folder(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/akscan cache XXXXXX");
    return !mkdtemp(folder);
}

static int remove_folder(void **state) {
    (void)state;
    for (size_t i = 0, count = list_files(); i < count; i++) unlink(files.gl_pathv[i]);
    return rmdir(folder);
}

static XXH128_hash_t key(uint64_t number) {
    return (XXH128_hash_t){number, 0};
}

static bool has(uint64_t number, const char *text) {
    size_t size = 0;
    char *bytes = disk_cache_read(folder, key(number), true, &size);
    bool same = bytes && size == strlen(text) && memcmp(bytes, text, size) == 0;
    assert_true(same || !bytes);
    free(bytes);
    return same;
}

static void overwrite(const char *path, off_t offset) {
    int file = open(path, O_WRONLY);
    assert_int_equal(pwrite(file, "junk", 4, offset), 4);
    close(file);
}

static void a_damaged_entry_is_no_entry(void **state) {
    (void)state;
    const char text[] = "a compiled kernel";
    for (int damage = 0; damage < 4; damage++) {
        disk_cache_write(folder, key(1), text, strlen(text));
        assert_true(has(1, text));
        assert_false(has(2, text));
        assert_int_equal(list_files(), 1);
        if (damage < 2)
            overwrite(files.gl_pathv[0], damage ? 12 : 0);
        else
            assert_int_equal(truncate(files.gl_pathv[0], damage == 2 ? 15 : 0), 0);
        assert_false(has(1, text));
    }
}

static void the_oldest_entries_go_and_other_files_stay(void **state) {
    (void)state;
    disk_cache_write(folder, key(1), "old", 3);
    list_files();
    assert_int_equal(truncate(files.gl_pathv[0], DISK_CACHE_MAX_BYTES), 0);
    assert_int_equal(
        utimensat(AT_FDCWD, files.gl_pathv[0], (struct timespec[2]){{1, 0}, {1, 0}}, 0), 0);
    char users[64];
    snprintf(users, sizeof users, "%s/notes.txt", folder);
    close(creat(users, 0600));
    assert_int_equal(truncate(users, DISK_CACHE_MAX_BYTES), 0);

    disk_cache_write(folder, key(2), "new", 3);
    assert_true(has(2, "new"));
    assert_int_equal(list_files(), 2);
    assert_int_equal(access(users, F_OK), 0);
}

/* Opens the device anew, so that its kernel can come only from the folder or the compiler. */
static void scan_with_cache(const char *path) {
    setenv("AK_CACHE", path, true);
    ak_device *device;
    if (ak_device_open("opencl", &device)) fail_msg("%s", ak_error());
    int32_t numbers[] = {1, 2, 3};
    ak_array here = ak_vector(NULL, AK_I32, numbers, 3), there = ak_vector(device, AK_I32, NULL, 3);
    if (ak_alloc(device, sizeof numbers, &there.data) || ak_copy(&there, &here) ||
        ak_scan(&there, &there, AK_ADD, NULL) || ak_copy(&here, &there))
        fail_msg("%s", ak_error());
    assert_memory_equal(numbers, ((int32_t[]){1, 3, 6}), sizeof numbers);
    ak_free(device, there.data);
    ak_device_close(device);
}

static ino_t only_file(void) {
    struct stat about;
    assert_int_equal(list_files(), 1);
    assert_int_equal(stat(files.gl_pathv[0], &about), 0);
    return about.st_ino;
}

static void a_kernel_is_reused_and_a_damaged_one_replaced(void **state) {
    (void)state;
    scan_with_cache(folder);
    ino_t first = only_file();
    scan_with_cache(folder);
    assert_int_equal(only_file(), first);
    overwrite(files.gl_pathv[0], 100);
    scan_with_cache(folder);
    assert_int_not_equal(only_file(), first);
}

static void a_cache_that_cannot_be_written_costs_no_call(void **state) {
    (void)state;
    scan_with_cache("/dev/null/cache");
    assert_int_equal(ak_device_set(NULL, "cache", "/dev/null/cache"), AK_ERR_FILE);
    assert_non_null(strstr(ak_error(), "/dev/null/cache"));
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_damaged_entry_is_no_entry),
        IN_FOLDER(the_oldest_entries_go_and_other_files_stay),
        IN_FOLDER(a_kernel_is_reused_and_a_damaged_one_replaced),
        cmocka_unit_test(a_cache_that_cannot_be_written_costs_no_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
