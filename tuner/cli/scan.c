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

static ak_type natural_type(json_t *words) {
    ak_type widest = AK_I64;
    FOR_EACH_ITEM(word, words) {
        ak_type type = number_natural_type(json_string_value(word));
        if (type > widest) widest = type;
    }
    return widest;
}

static void read_values(const cli_arguments *arguments, ak_array *array) {
    const char *list = given(arguments, "values"), *text = given(arguments, "shape");
    json_auto_t *words = *list ? parse_list(list) : NULL;
    ak_type type = parse_type("type", given(arguments, "type"), natural_type(words));
    size_t count = json_array_size(words), size = ak_type_size(type);
    array_shape shape = {1, {(int64_t)count}};
    if (text) parse_insist(parse_shape("shape", text, &shape));
    *array = ak_dense(NULL, type, NULL, shape.rank, shape.extents);
    if (npy_bytes(array) != count * size)
        console_misuse("--shape %s does not fit %zu values", text, count);
    array->data = console_allocated(calloc(count + 1, size));
    for (size_t k = 0; k < count; k++)
        parse_insist(number_read("values", json_string_value(json_array_get(words, k)), type,
                                 (char *)array->data + k * size));
}

static void read_file(const cli_arguments *arguments, ak_array *array) {
    const char *path = given(arguments, "operand"), *type_name = given(arguments, "type");
    if (given(arguments, "shape"))
        console_misuse("--shape is for --values; a file has a shape of its own");
    ak_type type = parse_type("type", type_name, AK_NONE);
    if (!npy_read(path, array)) console_quit(EXIT_FAILED);
    if (type && type != array->type)
        console_misuse("%s holds %s, not --type %s; --out-type converts the result", path,
                       definition_of_type(array->type)->name, type_name);
}

static void read_inputs(const cli_arguments *arguments, scan_arrays arrays) {
    static const char *const cuts[] = {[HEADS] = "heads", [KEYS] = "keys", [OFFSETS] = "offsets"};
    const char *file = given(arguments, "operand"), *output = given(arguments, "output");
    if (!file == !given(arguments, "values"))
        console_misuse("scan takes either a file, IN.npy -o OUT.npy, or --values 1,2,3");
    if (outfile_names_other_format(output, ".npy"))
        console_misuse("-o %s does not name a .npy file. " NPY_OTHER_FORMATS, output);
    (file ? read_file : read_values)(arguments, &arrays[SRC]);
    if (file && !output && !given(arguments, "json"))
        console_misuse("scan needs -o OUT.npy for the result, or --json to print it");
    for (int k = HEADS; k <= OFFSETS; k++)
        if (given(arguments, cuts[k]) && !npy_read(given(arguments, cuts[k]), &arrays[k]))
            console_quit(EXIT_FAILED);
}

/* The library can refuse these only on the host, since it never reads a device's data. */
static void check_offsets(const ak_array *offsets, const owned_call *problem) {
    if (offsets->rank != 1 || !element_is_integer(offsets->type)) return;
    int64_t length = grid_of(&problem->src, problem->options.axis_mask).positions.count, last = 0;
    for (int64_t k = 0; k < offsets->shape[0]; k++) {
        const char *at = (char *)offsets->data + k * offsets->strides[0];
        int64_t offset = (int64_t)element_load(offsets->type, at).bits;
        if (offset < last || offset > length)
            console_give_up("--offsets must rise from 0 to at most %" PRId64 ", but entry %" PRId64
                            " is %" PRId64,
                            length, k, offset);
        last = offset;
    }
}

/* ---- The scan ----------------------------------------------------------- */

/* By the rule of ak_scan_new. */
static const char *output_type(const cli_arguments *arguments, ak_type src) {
    if (given(arguments, "out-type")) return given(arguments, "out-type");
    if (given(arguments, "acctype")) return given(arguments, "acctype");
    if (given(arguments, "map") || given(arguments, "store"))
        console_misuse(
            "--map and --store can give any type; say which with --out-type or --acctype");
    ak_op op = problem_read_op(arguments, false);
    if ((op == AK_ADD || op == AK_MUL) && element_is_integer(src))
        src = src >= AK_U8 ? AK_U64 : AK_I64;
    return definition_of_type(src)->name;
}

/* Gives `there` the layout of a host array, and memory of its own unless it is on the host too. */
static void mirror(ak_device *device, const ak_array *here, bool is_input, ak_array *there) {
    *there = *here;
    if (!device || !here->type) return;
    there->device = device;
    console_require(ak_alloc(device, npy_bytes(here) + 1, &there->data));
    if (is_input)
        console_require(test_case_transfer(there, 0, (int64_t)npy_bytes(here), here->data, true));
}

static void scan_on(ak_device *device, const scan_arrays arrays, owned_call *problem) {
    ak_options *options = &problem->options;
    ak_array *there[] = {&problem->dst, &problem->src, &options->heads, &options->keys,
                         &options->offsets};
    for (int k = 0; k < ARRAY_COUNT; k++) mirror(device, &arrays[k], k != DST, there[k]);
    console_require(ak_scan(&problem->dst, &problem->src, problem->call.op, options));
    console_require(ak_sync(device));
    if (!device) return;
    int64_t bytes = (int64_t)npy_bytes(&arrays[DST]);
    console_require(test_case_transfer(&problem->dst, 0, bytes, arrays[DST].data, false));
    for (int k = 0; k < ARRAY_COUNT; k++) ak_free(device, there[k]->data);
}

static void scan(const cli_arguments *arguments, ak_device *device, scan_arrays arrays) {
    json_auto_t *settled =
        given_with(arguments, "out-type", output_type(arguments, arrays[SRC].type));
    array_shape shape = {.rank = arrays[SRC].rank};
    memcpy(shape.extents, arrays[SRC].shape, sizeof shape.extents);
    owned_call problem;
    problem_describe(settled, device, arrays[SRC].type, &shape, &problem);
    check_offsets(&arrays[OFFSETS], &problem);
    if (problem.dst.type == AK_BF16 && given(arguments, "output"))
        console_misuse("a .npy file cannot hold bf16; use --out-type f32");

    arrays[DST] = ak_dense(NULL, problem.dst.type, NULL, shape.rank, shape.extents);
    if (!(arrays[DST].data = malloc(npy_bytes(&arrays[DST]) + 1)))
        console_give_up("out of memory for a result of %zu bytes", npy_bytes(&arrays[DST]));
    scan_on(device, arrays, &problem);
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

static void print_json(const ak_array *array, bool with_values) {
    json_t *shape = json_array(), *values = with_values ? json_array() : NULL;
    for (int axis = 0; axis < array->rank; axis++)
        json_array_append_new(shape, json_integer(array->shape[axis]));
    for (size_t at = 0; with_values && at < npy_bytes(array); at += ak_type_size(array->type))
        json_array_append_new(values, json_of_element(array->type, (char *)array->data + at));
    console_print_json(json_pack("{ss so so*}", "type", definition_of_type(array->type)->name,
                                 "shape", shape, "values", values));
}

static int deliver(const cli_arguments *arguments, const ak_array *result) {
    const char *path = given(arguments, "output");
    if (path && !npy_write(path, result)) return EXIT_FAILED;
    if (given(arguments, "json"))
        print_json(result, !path);
    else if (!path)
        print_text(result);
    return EXIT_DONE;
}

int command_scan(const cli_arguments *arguments) {
    scan_arrays arrays = {0};
    read_inputs(arguments, arrays);
    ak_device *device = problem_open_device(arguments);
    scan(arguments, device, arrays);
    int status = deliver(arguments, &arrays[DST]);
    ak_device_close(device);
    for (int k = 0; k < ARRAY_COUNT; k++) free(arrays[k].data);
    return status;
}
