/* The simulator passes right kernels under every scheduler, and catches each bug of scan.cu. */
#include "backend.h"
#include "ptxsim.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { THREADS = 64, TILE = 256, TILES = 60, LENGTH = TILE * TILES };
enum { SHARED_BYTES = (TILE + THREADS + 4) * 4, SCRATCH_BYTES = (TILES + 1) * 8 };

static const backend *const cuda = &backend_cuda;
static backend_device *device;
static backend_program *program;
static void *buffers[3]; /* The kernels' dst, src and scratch. */
static uint32_t expected[LENGTH];

static backend_memory on_device(int buffer) {
    return (backend_memory){.data = buffers[buffer]};
}

static backend_memory on_host(void *data) {
    return (backend_memory){.data = data, .on_host = true};
}

static backend_status compile(const char *source, backend_program **compiled) {
    backend_binary binary = {0};
    backend_status status = cuda->compile(device, source, false, &binary, compiled);
    free(binary.bytes);
    return status;
}

static void prepare(const char *source_file) {
    static char source[1 << 16];
    static uint32_t input[LENGTH];
    FILE *file = fopen(source_file, "r");
    assert_non_null(file);
    assert_true(fread(source, 1, sizeof source - 1, file) > 0);
    fclose(file);

    uint16_t m = 1, c = 0;
    for (uint32_t i = 0; i < LENGTH; i++) {
        input[i] = (i + 1) * 2654435761u | 1 << 16;
        m = (uint16_t)((input[i] >> 16) * m);
        c = (uint16_t)((input[i] >> 16) * c + input[i]);
        expected[i] = (uint32_t)m << 16 | c;
    }
    if (cuda->open(0, &device) || compile(source, &program) ||
        cuda->alloc(device, sizeof input, &buffers[0]) ||
        cuda->alloc(device, sizeof input, &buffers[1]) ||
        cuda->alloc(device, SCRATCH_BYTES, &buffers[2]) ||
        cuda->copy(device, device->queue, on_device(1), on_host(input), sizeof input))
        fail_msg("%s", failure_text());
}

static void launch(const char *name) {
    backend_kernel *kernel;
    backend_argument arguments[3];
    for (int i = 0; i < 3; i++) arguments[i] = (backend_argument){&buffers[i], sizeof(void *)};
    assert_int_equal(cuda->zero(device, device->queue, on_device(0), sizeof expected), 0);
    assert_int_equal(cuda->zero(device, device->queue, on_device(2), SCRATCH_BYTES), 0);
    assert_int_equal(cuda->kernel(device, program, name, THREADS, SHARED_BYTES, &kernel), 0);
    assert_int_equal(cuda->launch(device, kernel, device->queue,
                                  &(backend_launch){TILES, THREADS, arguments, 3, false, 0}),
                     0);
    cuda->kernel_free(kernel);
}

/* The finding, else "wrong result", else "". */
static const char *verdict(const char *name, const char *scheduler) {
    static uint32_t output[LENGTH];
    setenv("PTXSIM_SCHEDULER", scheduler, 1);
    launch(name);
    if (cuda->copy(device, device->queue, on_host(output), on_device(0), sizeof output))
        return ptxsim_take_finding();
    return memcmp(output, expected, sizeof output) != 0 ? "wrong result" : "";
}

static void right_kernels_pass_under_every_scheduler(void **state) {
    (void)state;
    const char *names[] = {"right_with_one_word", "right_with_release", "right_with_fences"};
    const char *schedulers[] = {"in_order", "reversed", "random", "starving"};
    for (int n = 0; n < 3; n++)
        for (int s = 0; s < 4; s++) assert_string_equal(verdict(names[n], schedulers[s]), "");
    assert_string_equal(verdict("tile_by_block_index", "in_order"), "");
}

typedef struct {
    const char *kernel, *scheduler, *symptom;
} planted_bug;

static const planted_bug bugs[] = {
    {"no_barrier", "in_order", "no barrier lies between"},
    {"no_warp_barrier", "in_order", "no barrier lies between"},
    {"no_release", "in_order", "no release and acquire"},
    {"no_acquire", "in_order", "no release and acquire"},
    {"no_fence", "in_order", "no release and acquire"},
    {"no_async_wait", "in_order", "has not waited for"},
    {"no_bulk_wait", "in_order", "has not waited for"},
    {"no_proxy_fence", "in_order", "no proxy fence"},
    {"plain_spin", "in_order", "no release and acquire"},
    {"torn_status", "random", "wrong result"},
    {"swapped_operands", "in_order", "wrong result"},
    {"over_read", "in_order", "out of bounds"},
    {"shared_overrun", "in_order", "out of bounds"},
    {"misaligned", "in_order", "misaligned"},
    {"uninitialised", "in_order", "uninitialised value"},
    {"tile_by_block_index", "reversed", "resident blocks wait"},
    {"lane_missing", "in_order", "lanes of its mask"},
    {"endless", "in_order", "without any effect"},
};

static void the_bug_is_caught(void **state) {
    const planted_bug *bug = *state;
    const char *found = verdict(bug->kernel, bug->scheduler);
    if (!strstr(found, bug->symptom)) fail_msg("wanted \"%s\", got \"%s\"", bug->symptom, found);
}

static void an_unknown_instruction_is_refused_by_name(void **state) {
    (void)state;
    const char *source = "extern \"C\" __global__ void k() { asm volatile(\"pmevent 1;\"); }";
    backend_program *refused;
    assert_int_equal(compile(source, &refused), BACKEND_DEVICE);
    assert_non_null(strstr(ptxsim_take_finding(), "not modelled: \"pmevent\""));
}

static void an_ignored_finding_fails_the_process(void **state) {
    (void)state;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        launch("over_read");
        exit(EXIT_SUCCESS);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), PTXSIM_EXIT_FINDING);
}

int main(int count, char **arguments) {
    enum { OTHERS = 3, BUGS = sizeof bugs / sizeof *bugs };
    struct CMUnitTest tests[OTHERS + BUGS] = {
        cmocka_unit_test(right_kernels_pass_under_every_scheduler),
        cmocka_unit_test(an_unknown_instruction_is_refused_by_name),
        cmocka_unit_test(an_ignored_finding_fails_the_process),
    };
    for (int i = 0; i < BUGS; i++)
        tests[OTHERS + i] = (struct CMUnitTest){bugs[i].kernel, the_bug_is_caught,
                                                .initial_state = (void *)&bugs[i]};
    if (count != 2) return EXIT_FAILURE;
    setenv("PTXSIM_PATIENCE", "8000000", 1);
    prepare(arguments[1]);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    for (int i = 0; i < 3; i++) cuda->free(device, buffers[i]);
    cuda->program_free(program);
    cuda->close(device);
    return failures;
}
