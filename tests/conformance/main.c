/* Runs the conformance suites on one device. */
#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "suites/suites.h"

static const char usage[] =
    "usage: conformance DEVICE [SUITE...] [OPTION...]\n"
    "Suites: algorithms cases values rounding floats vectors refusals plans operations groups\n"
    "grouped sort texts functions bands fused property huge.\n"
    "By default all run but the last, which takes 4 GiB.\n"
    "  --small      keep arrays short enough for a simulator\n"
    "  --no-source  use only built-in operators and callbacks, which need no compiler\n"
    "  --forked     run in a child that is forked after a call with source text\n"
    "  --thorough   run the long forms, and the values suite under every algorithm\n"
    "  --lanes N    the OpenCL device must shuffle in sub-groups of this width\n"
    "  --calls N    kinds of call for the property suite to draw (24)\n"
    "  --seed S     the seed of the first of them (1)\n"
    "  --only GLOB  run only the tests whose names match; it may have * and ?\n"
    "  --skip GLOB  leave out the tests whose names match\n"
    "  --verbose    print each call before it runs\n";

static const suite *const suites[] = {
    &algorithms_suite, &cases_suite,    &values_suite, &rounding_suite,   &floats_suite,
    &vectors_suite,    &refusals_suite, &plans_suite,  &operations_suite, &groups_suite,
    &grouped_suite,    &sort_suite,     &texts_suite,  &functions_suite,  &bands_suite,
    &fused_suite,      &property_suite, &huge_suite};

/* Small tiles, so that short arrays reach every path. */
static const contender contenders[] = {
    {ON_HOST, SMALL_PARTITIONS, SMALL_PARTITIONS, SMALL_PARTITION},
    {ON_HOST, SMALL_PARTITIONS " stream_bytes=0", SMALL_PARTITIONS " stream_bytes=0",
     SMALL_PARTITION},
    {ON_DEVICES, "scan_prefixes block_size=8 items_per_thread=2",
     "slice_scan strategy=block block_size=8 items_per_thread=2", 16},
    {ON_OPENCL | ON_CC, "single_pass block_size=1 items_per_thread=16",
     "slice_scan strategy=thread", 16},
    {ON_OPENCL, "single_pass block_size=8 items_per_thread=2 patience=1",
     "slice_scan strategy=split", 16},
    {ON_CUDA, "single_pass block_size=32 items_per_thread=1", "slice_scan strategy=thread", 32},
    {ON_CUDA, "decoupled_lookback block_size=32 items_per_thread=1",
     "slice_scan strategy=warp items_per_thread=1", 32},
};

static const char *only = "*";
static size_t tests_run;

static int run_with(const suite *s, contender c) {
    for (size_t k = 0; k < s->count; k++) tests_run += !fnmatch(only, s->tests[k].name, 0);
    rig.contender = c;
    printf("== %s on %s: %s\n", s->name, rig.name, c.whole ? c.whole : "Auto");
    (void)fflush(stdout);
    return _cmocka_run_group_tests(s->name, s->tests, s->count, NULL, NULL);
}

static int run_suite(const suite *s) {
    bool contested =
        s->runs == UNDER_EACH_ALGORITHM || (s->runs == UNDER_EACH_IF_THOROUGH && rig.thorough);
    int failures = s->runs == UNDER_EACH_ALGORITHM ? 0 : run_with(s, (contender){.tile = 16});
    for (size_t k = 0; contested && k < COUNT(contenders); k++)
        if (contenders[k].runs_on & rig.backend) failures += run_with(s, contenders[k]);
    return failures;
}

/* A run of no test must not pass for a success. */
static bool ran_nothing(size_t run_before, const char *where) {
    if (tests_run == run_before)
        (void)fprintf(stderr, "conformance: no test of %s matches %s\n", where, only);
    return tests_run == run_before;
}

static const suite *suite_named(const char *name) {
    for (size_t k = 0; k < COUNT(suites); k++)
        if (!strcmp(suites[k]->name, name)) return suites[k];
    return NULL;
}

static void go_on_in_child(void) {
    static int32_t numbers[1 << 18];
    ak_array v = ak_vector(NULL, AK_I32, numbers, COUNT(numbers));
    if (ak_scan(&v, &v, AK_ADD, AK_WITH(.map = "x + 1"))) rig_fail("%s", ak_error());
    int outcome = 1;
    pid_t child = fork();
    if (child) exit(child < 0 || waitpid(child, &outcome, 0) < 0 || outcome);
}

static bool read_options(int argc, char **argv) {
    static const struct option options[] = {{"small", 0, NULL, 's'},
                                            {"no-source", 0, NULL, 'n'},
                                            {"thorough", 0, NULL, 't'},
                                            {"calls", 1, NULL, 'c'},
                                            {"seed", 1, NULL, 'r'},
                                            {"only", 1, NULL, 'o'},
                                            {"verbose", 0, NULL, 'v'},
                                            {"lanes", 1, NULL, 'l'},
                                            {"forked", 0, NULL, 'f'},
                                            {"skip", 1, NULL, 'k'},
                                            {0}};
    rig.seed = 1;
    rig.calls = 24;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 's': rig.small = true; break;
        case 'n': rig.no_source = true; break;
        case 'f': go_on_in_child(); break;
        case 't': rig.thorough = true; break;
        case 'v': rig.verbose = true; break;
        case 'l': rig.lanes = (int)strtol(optarg, NULL, 10); break;
        case 'c': rig.calls = strtoll(optarg, NULL, 10); break;
        case 'r': rig.seed = strtoull(optarg, NULL, 10); break;
        case 'k': cmocka_set_skip_filter(optarg); break;
        case 'o': only = optarg; break;
        default: return false;
        }
    }
    for (int k = optind + 1; k < argc; k++)
        if (!suite_named(argv[k])) return false;
    cmocka_set_test_filter(only);
    return optind < argc && rig.calls > 0 && !strpbrk(only, "[\\");
}

int main(int argc, char **argv) {
    if (!read_options(argc, argv)) {
        (void)fputs(usage, stderr);
        return 2;
    }
    if (rig_open(argv[optind])) {
        (void)fprintf(stderr, "conformance: %s\n", ak_error());
        return 1;
    }
    int failures = 0;
    for (int k = optind + 1; k < argc; k++) {
        size_t run_before = tests_run;
        failures += run_suite(suite_named(argv[k]));
        failures += ran_nothing(run_before, argv[k]);
    }
    for (size_t k = 0; optind + 1 == argc && k < COUNT(suites); k++)
        if (suites[k]->runs != ON_REQUEST) failures += run_suite(suites[k]);
    if (optind + 1 == argc) failures += ran_nothing(0, "any suite");
    ak_device_close(rig.device);
    return failures != 0;
}
