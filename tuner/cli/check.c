/* aktune check: conformance of a device or a variant, or the algebra of a custom operator. */
#include "check/algebra.h"
#include "check/suites.h"
#include "command.h"
#include "number.h"
#include "problem.h"

/* ---- Conformance -------------------------------------------------------- */

typedef struct {
    check_run run; /* First, so that a pointer to it is one to the whole. */
    json_t *cases; /* With --json; else each is printed as it ends. */
    int counts[CHECK_SKIPPED + 1];
    bool out_of_memory;
} tally;

static void report(check_run *run, const char *name, const char *algorithm, check_outcome outcome,
                   const char *detail) {
    static const char *const words[] = {"passed", "failed", "skipped"};
    tally *results = (tally *)run;
    results->counts[outcome]++;
    if (results->cases) {
        json_t *entry =
            json_pack("{ss so ss so}", "name", name, "algorithm", tunedb_text(algorithm), "status",
                      words[outcome], "detail", tunedb_text(detail));
        if (json_array_append_new(results->cases, entry)) results->out_of_memory = true;
        return;
    }
    printf("%-7s  %-30s %s\n", words[outcome], name, algorithm);
    if (*detail) printf("         %s\n", detail);
    fflush(stdout); /* If the next case crashes, the log shows how far it came. */
}

/* A mistake in --algorithm, or in a variant's file, would otherwise fail every case alike. */
static int try_algorithm(ak_device *device, const char *algorithm) {
    ak_array array = ak_vector(device, AK_I32, NULL, 1 << 16);
    call_arguments call = {AK_SCAN, &array, &array, AK_ADD, AK_WITH(.algorithm = algorithm)};
    json_t *generated = NULL;
    ak_status status = workbench_generate(&call, NULL, &generated);
    json_decref(generated);
    return status && status != AK_ERR_UNSUPPORTED ? console_fail_library() : EXIT_DONE;
}

static int check_device(const cli_arguments *arguments, ak_device *device, uint64_t seed) {
    const char *const *option = arguments->option;
    const char *id = problem_device_id(arguments, device);
    if (option[OPTION_TYPE] || option[OPTION_NEUTRAL])
        return console_misuse("--type and --neutral describe an --op-source, and there is none");
    int status = try_algorithm(device, option[OPTION_ALGORITHM]);
    if (status) return status;
    tally results = {
        .run = {device, option[OPTION_ALGORITHM], option[OPTION_LARGE] != NULL, seed, report}};
    if (option[OPTION_JSON] && !(results.cases = json_array()))
        return console_fail("out of memory");
    check_against_oracle(&results.run);
    check_rounding(&results.run);
    check_cuda_streams(&results.run);
    if (results.run.large) check_past_32_bits(&results.run);

    int passed = results.counts[CHECK_PASSED], failed = results.counts[CHECK_FAILED];
    int skipped = results.counts[CHECK_SKIPPED];
    if (results.cases)
        status = console_print_json(json_pack("{ss si si si so}", "device", id, "passed", passed,
                                              "failed", failed, "skipped", skipped, "cases",
                                              results.cases));
    else
        printf("%s: %d passed, %d failed, %d skipped\n", id, passed, failed, skipped);
    if (results.out_of_memory) return console_fail("out of memory");
    if (!passed && !failed) return console_fail("nothing was checked: every case was refused");
    return failed ? EXIT_FAILED : status;
}

/* ---- A custom operator -------------------------------------------------- */

static int print_findings(const cli_arguments *arguments, ak_type type,
                          const algebra_findings *found) {
    char a[ELEMENT_TEXT_SIZE], b[ELEMENT_TEXT_SIZE], c[ELEMENT_TEXT_SIZE], left[ELEMENT_TEXT_SIZE],
        right[ELEMENT_TEXT_SIZE], changed[ELEMENT_TEXT_SIZE];
    const char *name = definition_of_type(type)->name, *neutral = arguments->option[OPTION_NEUTRAL];
    element_format(type, &found->a, a);
    element_format(type, &found->b, b);
    element_format(type, &found->c, c);
    element_format(type, &found->left, left);
    element_format(type, &found->right, right);
    element_format(type, &found->changed, changed);
    if (arguments->option[OPTION_JSON]) {
        json_t *example = found->is_associative ? json_null()
                                                : json_pack("{ss ss ss ss ss}", "a", a, "b", b, "c",
                                                            c, "left", left, "right", right);
        return console_print_json(
            json_pack("{ss sb sb so so*}", "type", name, "associative", found->is_associative,
                      "commutative", found->is_commutative, "counterexample", example, "neutral",
                      neutral ? json_boolean(found->has_that_neutral) : NULL));
    }
    if (found->is_associative)
        printf("It held as associative on %d triples of %s, and is %s commutative.\n",
               ALGEBRA_TRIALS, name, found->is_commutative ? "also" : "not");
    else
        printf("It is not associative on %s. A counterexample: a = %s, b = %s, c = %s\n"
               "  op(op(a, b), c) = %s\n  op(a, op(b, c)) = %s\n",
               name, a, b, c, left, right);
    if (!found->has_that_neutral) printf("%s is not neutral: it changes %s.\n", neutral, changed);
    return EXIT_DONE;
}

static int check_operator(const cli_arguments *arguments, ak_device *device, uint64_t seed) {
    const char *const *option = arguments->option;
    ak_type type = AK_I32;
    element_storage neutral;
    if (!options_at_most_one(arguments, TAKES(OP_SOURCE) | TAKES(ALGORITHM) | TAKES(LARGE)) ||
        (option[OPTION_TYPE] && !parse_type("type", option[OPTION_TYPE], &type)))
        return EXIT_USAGE;
    if (type == AK_F16 || type == AK_BF16) type = AK_F32; /* As they run. */
    if (option[OPTION_NEUTRAL] && !number_read("neutral", option[OPTION_NEUTRAL], type, &neutral))
        return EXIT_USAGE;
    ak_op op;
    int status = problem_read_op(arguments, &op);
    if (status) return status;

    algebra_findings found;
    const char *failure;
    if (!algebra_examine(device, type, op, option[OPTION_NEUTRAL] ? &neutral : NULL, seed, &found,
                         &failure))
        return console_fail("%s", failure);
    status = print_findings(arguments, type, &found);
    return found.is_associative && found.has_that_neutral ? status : EXIT_FAILED;
}

static int run(const cli_arguments *arguments) {
    uint64_t seed;
    if (!parse_seed(arguments->option[OPTION_SEED], &seed)) return EXIT_USAGE;
    ak_device *device;
    int status = problem_open_device(arguments, &device);
    if (status) return status;
    status = (arguments->option[OPTION_OP_SOURCE] ? check_operator : check_device)(arguments,
                                                                                   device, seed);
    ak_device_close(device);
    return status;
}

const cli_command command_check = {
    .name = "check",
    .summary = "Check a device, a variant or a custom operator for wrong results.",
    .details =
        "Runs the conformance cases with every algorithm of the device, or with --algorithm.\n"
        "With --op-source, looks for a counterexample to associativity on --type (i32).",
    .example = "aktune check --device host",
    .options = TAKES(ALGORITHM) | TAKES(LARGE) | TAKES(OP_SOURCE) | TAKES(TYPE) | TAKES(NEUTRAL) |
               TAKES(SEED) | TAKES(DEVICE),
    .run = run,
};
