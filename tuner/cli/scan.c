/* aktune scan: scans a NumPy file, or numbers on the command line, through the public API. */
#include "command.h"
#include "npy.h"
#include "parse.h"
#include "verify/grid.h"
#include "verify/owned_call.h"
#include "verify/test_case.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Host arrays without gaps, whose data is from malloc. */
enum { DST, SRC, HEADS, KEYS, OFFSETS, ARRAY_COUNT };
typedef ak_array scan_arrays[ARRAY_COUNT];

/* ---- Input -------------------------------------------------------------- */

/* Ends each word of a list with a zero, and counts them. */
static int64_t split(char *list) {
    int64_t count = *list != '\0';
    for (; (list = strchr(list, ',')); count++) *list++ = '\0';
    return count;
}

static ak_type natural_type(const char *word, int64_t count) {
    ak_type type = AK_I64;
    for (; count--; word += strlen(word) + 1)
        if (number_natural_type(word) > type) type = number_natural_type(word);
    return type;
}

static int read_words(const cli_arguments *arguments, const char *word, int64_t count,
                      ak_array *array) {
    const char *type_name = arguments->option[OPTION_TYPE], *text = arguments->option[OPTION_SHAPE];
    ak_type type = natural_type(word, count);
    array_shape shape = {1, {count}};
    if (!parse_type("type", type_name, &type)) return EXIT_USAGE;
    if (text && !parse_shape("shape", text, &shape)) return EXIT_USAGE;
    *array = ak_dense(NULL, type, NULL, shape.rank, shape.extents);
    size_t size = ak_type_size(type);
    if (npy_bytes(array) != count * size)
        return console_misuse("--shape %s does not fit %" PRId64 " values", text, count);
    if (!(array->data = calloc(count + 1, size))) return console_fail("out of memory");
    for (int64_t k = 0; k < count; k++, word += strlen(word) + 1)
        if (!number_read("values", word, type, (char *)array->data + k * size)) return EXIT_USAGE;
    return EXIT_DONE;
}

static int read_values(const cli_arguments *arguments, ak_array *array) {
    char *list = strdup(arguments->option[OPTION_VALUES]);
    if (!list) return console_fail("out of memory");
    int status = read_words(arguments, list, split(list), array);
    free(list);
    return status;
}

static int read_file(const cli_arguments *arguments, ak_array *array) {
    const char *type_name = arguments->option[OPTION_TYPE];
    ak_type type = AK_NONE;
    if (arguments->option[OPTION_SHAPE])
        return console_misuse("--shape is for --values; a file has a shape of its own");
    if (!parse_type("type", type_name, &type)) return EXIT_USAGE;
    if (!npy_read(arguments->operand, array)) return EXIT_FAILED;
    if (type && type != array->type)
        return console_misuse("%s holds %s, not --type %s; --out-type converts the result",
                              arguments->operand, definition_of_type(array->type)->name, type_name);
    return EXIT_DONE;
}

static int read_inputs(const cli_arguments *arguments, scan_arrays arrays) {
    const char *const *option = arguments->option;
    if (!arguments->operand == !option[OPTION_VALUES])
        return console_misuse("scan takes either a file, IN.npy -o OUT.npy, or --values 1,2,3");
    if (outfile_names_other_format(option[OPTION_OUTPUT], ".npy"))
        return console_misuse("-o %s does not name a .npy file. " NPY_OTHER_FORMATS,
                              option[OPTION_OUTPUT]);
    if (!options_at_most_one(arguments, TAKES(HEADS) | TAKES(KEYS) | TAKES(OFFSETS)))
        return EXIT_USAGE;
    int status = (arguments->operand ? read_file : read_values)(arguments, &arrays[SRC]);
    if (status) return status;
    if (arguments->operand && !option[OPTION_OUTPUT] && !option[OPTION_JSON])
        return console_misuse("scan needs -o OUT.npy for the result, or --json to print it");
    bool read = (!option[OPTION_HEADS] || npy_read(option[OPTION_HEADS], &arrays[HEADS])) &&
                (!option[OPTION_KEYS] || npy_read(option[OPTION_KEYS], &arrays[KEYS])) &&
                (!option[OPTION_OFFSETS] || npy_read(option[OPTION_OFFSETS], &arrays[OFFSETS]));
    return read ? EXIT_DONE : EXIT_FAILED;
}

/* The library can refuse these only on the host, since it never reads a device's data. */
static int check_offsets(const ak_array *offsets, const owned_call *problem) {
    if (offsets->rank != 1 || !element_is_integer(offsets->type)) return EXIT_DONE;
    int64_t length = grid_of(&problem->src, problem->options.axis_mask).positions.count, last = 0;
    for (int64_t k = 0; k < offsets->shape[0]; k++) {
        const char *at = (char *)offsets->data + k * offsets->strides[0];
        int64_t offset = (int64_t)element_load(offsets->type, at).bits;
        if (offset < last || offset > length)
            return console_fail("--offsets must rise from 0 to at most %" PRId64
                                ", but entry %" PRId64 " is %" PRId64,
                                length, k, offset);
        last = offset;
    }
    return EXIT_DONE;
}

/* ---- The scan ----------------------------------------------------------- */

/* Supplies --out-type by the rule of ak_scan_new. */
static int settle_output(cli_arguments *arguments, ak_type src) {
    const char **option = arguments->option;
    if (!option[OPTION_OUT_TYPE]) option[OPTION_OUT_TYPE] = option[OPTION_ACCTYPE];
    if (option[OPTION_OUT_TYPE]) return EXIT_DONE;
    if (option[OPTION_MAP] || option[OPTION_STORE])
        return console_misuse("--map and --store can give any type; say which with --out-type or "
                              "--acctype");
    ak_op op;
    int status = problem_read_op(arguments, &op);
    if (status) return status;
    if ((op == AK_ADD || op == AK_MUL) && element_is_integer(src))
        src = src >= AK_U8 ? AK_U64 : AK_I64;
    option[OPTION_OUT_TYPE] = definition_of_type(src)->name;
    return EXIT_DONE;
}

/* Gives `there` the layout of a host array, and memory of its own unless it is on the host too. */
static ak_status mirror(ak_device *device, const ak_array *here, bool is_input, ak_array *there) {
    *there = *here;
    if (!device || !here->type) return AK_OK;
    there->device = device;
    there->data = NULL;
    ak_status status = ak_alloc(device, npy_bytes(here) + 1, &there->data);
    return status || !is_input
               ? status
               : test_case_transfer(there, 0, (int64_t)npy_bytes(here), here->data, true);
}

static int scan_on(ak_device *device, const scan_arrays arrays, owned_call *problem) {
    ak_options *options = &problem->options;
    ak_array *there[] = {&problem->dst, &problem->src, &options->heads, &options->keys,
                         &options->offsets};
    ak_status failed = AK_OK;
    for (int k = 0; k < ARRAY_COUNT && !failed; k++)
        failed = mirror(device, &arrays[k], k != DST, there[k]);
    if (!failed) failed = ak_scan(&problem->dst, &problem->src, problem->call.op, options);
    if (!failed) failed = ak_sync(device);
    if (!failed && device)
        failed = test_case_transfer(&problem->dst, 0, (int64_t)npy_bytes(&arrays[DST]),
                                    arrays[DST].data, false);
    int status = failed ? console_fail_library() : EXIT_DONE;
    for (int k = 0; k < ARRAY_COUNT && device; k++) ak_free(device, there[k]->data);
    return status;
}

static int scan(const cli_arguments *given, ak_device *device, scan_arrays arrays) {
    cli_arguments arguments = *given;
    array_shape shape = {.rank = arrays[SRC].rank};
    memcpy(shape.extents, arrays[SRC].shape, sizeof shape.extents);
    owned_call problem;
    int status = settle_output(&arguments, arrays[SRC].type);
    if (!status) status = problem_describe(&arguments, device, arrays[SRC].type, &shape, &problem);
    if (!status) status = check_offsets(&arrays[OFFSETS], &problem);
    if (status) return status;
    if (problem.dst.type == AK_BF16 && given->option[OPTION_OUTPUT])
        return console_misuse("a .npy file cannot hold bf16; use --out-type f32");

    arrays[DST] = ak_dense(NULL, problem.dst.type, NULL, shape.rank, shape.extents);
    if (!(arrays[DST].data = malloc(npy_bytes(&arrays[DST]) + 1)))
        return console_fail("out of memory for a result of %zu bytes", npy_bytes(&arrays[DST]));
    return scan_on(device, arrays, &problem);
}

/* ---- Output ------------------------------------------------------------- */

static void print_text(const ak_array *array) {
    size_t size = ak_type_size(array->type), count = npy_bytes(array) / size;
    size_t row = array->rank ? (size_t)array->shape[array->rank - 1] : 1;
    char text[ELEMENT_TEXT_SIZE];
    for (size_t k = 0; k < count; k++)
        printf("%s%c", element_format(array->type, (char *)array->data + k * size, text),
               (k + 1) % row ? ' ' : '\n');
    if (!count) putchar('\n');
}

/* What JSON has no number for is a string. */
static json_t *json_of_element(ak_type type, const void *at) {
    char text[ELEMENT_TEXT_SIZE];
    element value = element_load(type, at);
    if (element_is_integer(type) && (type != AK_U64 || value.bits <= INT64_MAX))
        return json_integer((json_int_t)value.bits);
    if (element_is_integer(type) || element_is_complex(type) || !isfinite(value.real))
        return json_string(element_format(type, at, text));
    return json_real(value.real);
}

static int print_json(const ak_array *array, bool with_values) {
    json_t *shape = json_array(), *values = with_values ? json_array() : NULL;
    int failed = 0;
    for (int axis = 0; axis < array->rank; axis++)
        failed |= json_array_append_new(shape, json_integer(array->shape[axis]));
    for (size_t at = 0; with_values && at < npy_bytes(array); at += ak_type_size(array->type))
        failed |=
            json_array_append_new(values, json_of_element(array->type, (char *)array->data + at));
    json_t *result = json_pack("{ss so so*}", "type", definition_of_type(array->type)->name,
                               "shape", shape, "values", values);
    if (!failed) return console_print_json(result);
    json_decref(result);
    return console_fail("out of memory");
}

static int deliver(const cli_arguments *arguments, const ak_array *result) {
    const char *path = arguments->option[OPTION_OUTPUT];
    if (path && !npy_write(path, result)) return EXIT_FAILED;
    if (arguments->option[OPTION_JSON]) return print_json(result, !path);
    if (!path) print_text(result);
    return EXIT_DONE;
}

static int run(const cli_arguments *arguments) {
    scan_arrays arrays = {0};
    ak_device *device = NULL;
    int status = read_inputs(arguments, arrays);
    if (!status) status = problem_open_device(arguments, &device);
    if (!status) status = scan(arguments, device, arrays);
    if (!status) status = deliver(arguments, &arrays[DST]);
    ak_device_close(device);
    for (int k = 0; k < ARRAY_COUNT; k++) free(arrays[k].data);
    return status;
}

const cli_command command_scan = {
    .name = "scan",
    .operand = "[IN.npy]",
    .summary = "Scan a NumPy file, or the numbers in --values.",
    .details =
        "The result has the input's shape. As in NumPy, sums and products of narrow integers\n"
        "have 64 bits unless --out-type says otherwise. For CSV or text, use the Python package.",
    .example = "aktune scan --values 1,2,3,4 --exclusive",
    .options = TAKES_CALL | TAKES(OUTPUT) | TAKES(VALUES) | TAKES(TYPE) | TAKES(SHAPE) |
               TAKES(HEADS) | TAKES(KEYS) | TAKES(OFFSETS) | TAKES(ALGORITHM) | TAKES(DEVICE),
    .run = run,
};
