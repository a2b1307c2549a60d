/* Looks for values on which an operator breaks the laws that a scan relies on. Scanning the rows
 * of an n x 2 array applies it to n pairs, whatever its algebra. */
#include "cli/parse.h"
#include "verify/element.h"
#include "verify/oracle.h"
#include "worker/process.h"

#include <math.h>

enum { ALGEBRA_TRIALS = 4096 }; /* Triples on which a custom operator is tried. */

/* Columns of operands, then the results in the order of `products`. */
enum { A, B, C, E, AB, BC, AB_C, A_BC, BA, EA, AE, COLUMN_COUNT };
static const int products[][2] = {{A, B}, {B, C}, {AB, C}, {A, BC}, {B, A}, {E, A}, {A, E}};

typedef struct {
    ak_type type;
    ak_op op;
    ak_array here, there;
    element columns[COLUMN_COUNT][ALGEBRA_TRIALS];
    element_storage pairs[2 * ALGEBRA_TRIALS];
} examination;

/* Every triple of a few small numbers comes first, so that a counterexample is easy to follow. */
static element draw(ak_type type, int trial, int column, uint64_t *state) {
    static const int small[] = {1, 2, 3, 0, -1, -2, 5, 10};
    static const int places[] = {64, 8, 1};
    if (trial < 8 * 8 * 8)
        return element_convert((element){.bits = (uint64_t)small[trial / places[column] % 8]},
                               AK_I64, type);
    int64_t random = (int64_t)test_data_random(state), other = (int64_t)test_data_random(state);
    double size = trial % 2 ? 0x1p-63 : 0x1p-53;
    return element_round(type, (element){.bits = (uint64_t)(random >> trial % 64),
                                         .real = (double)random * size,
                                         .imaginary = (double)other * size});
}

static ak_status apply(examination *exam, int first, int second, int result) {
    char *pairs = (char *)exam->pairs;
    size_t size = ak_type_size(exam->type);
    for (size_t k = 0; k < ALGEBRA_TRIALS; k++) {
        element_store(exam->type, pairs + 2 * k * size, exam->columns[first][k]);
        element_store(exam->type, pairs + (2 * k + 1) * size, exam->columns[second][k]);
    }
    ak_status status = ak_copy(&exam->there, &exam->here);
    if (!status)
        status = ak_scan(&exam->there, &exam->there, exam->op, AK_WITH(.axis_mask = AK_AXIS(1)));
    if (!status) status = ak_copy(&exam->here, &exam->there);
    for (size_t k = 0; k < ALGEBRA_TRIALS; k++)
        exam->columns[result][k] = element_load(exam->type, pairs + (2 * k + 1) * size);
    return status;
}

/* Floats differ if they do by far more than the rounding of anything in the trial. */
static bool differ(const examination *exam, int first, int second, int trial) {
    element x = exam->columns[first][trial], y = exam->columns[second][trial];
    if (element_is_integer(exam->type)) return x.bits != y.bits;
    double largest = 0;
    for (int column = A; column <= A_BC; column++) {
        element value = exam->columns[column][trial];
        if (column != E) largest = fmax(largest, hypot(value.real, value.imaginary));
    }
    bool is_wide = exam->type == AK_F64 || exam->type == AK_C128;
    return hypot(x.real - y.real, x.imaginary - y.imaginary) > largest * (is_wide ? 1e-9 : 1e-4);
}

static int first_difference(const examination *exam, int first, int second) {
    for (int trial = 0; trial < ALGEBRA_TRIALS; trial++)
        if (differ(exam, first, second, trial)) return trial;
    return -1;
}

/* Empty if no trial failed. */
static json_t *spell(const examination *exam, int column, int trial) {
    if (trial < 0) return json_string("");
    element_storage value;
    char text[ELEMENT_TEXT_SIZE];
    element_store(exam->type, &value, exam->columns[column][trial]);
    return json_string(element_format(exam->type, &value, text));
}

/* In a counterexample, (a b) c is "left" and a (b c) is "right". */
static json_t *conclude(const examination *exam, bool has_neutral) {
    int grouped = first_difference(exam, AB_C, A_BC), changed = first_difference(exam, EA, A);
    if (changed < 0) changed = first_difference(exam, AE, A);
    // clang-format off
    return json_pack("{si sb sb sb so s{so so so so so}}",
        "trials", ALGEBRA_TRIALS,
        "associative", grouped < 0,
        "commutative", first_difference(exam, AB, BA) < 0,
        "neutral", !has_neutral || changed < 0,
        "changed", spell(exam, A, changed),
        "counterexample",
            "a", spell(exam, A, grouped), "b", spell(exam, B, grouped), "c", spell(exam, C, grouped),
            "left", spell(exam, AB_C, grouped), "right", spell(exam, A_BC, grouped));
    // clang-format on
}

/* Evaluates the operator on the device itself. `neutral` may be NULL. */
static ak_status examine(examination *exam, ak_device *device, const void *neutral, uint64_t seed) {
    const int64_t shape[] = {ALGEBRA_TRIALS, 2};
    exam->here = ak_dense(NULL, exam->type, exam->pairs, 2, shape);
    exam->there = ak_dense(device, exam->type, NULL, 2, shape);
    for (int trial = 0; trial < ALGEBRA_TRIALS; trial++) {
        for (int column = A; column <= C; column++)
            exam->columns[column][trial] = draw(exam->type, trial, column, &seed);
        if (neutral) exam->columns[E][trial] = element_load(exam->type, neutral);
    }
    ak_status status = ak_alloc(device, sizeof exam->pairs, &exam->there.data);
    for (int result = AB; !status && result < (neutral ? COLUMN_COUNT : EA); result++)
        status = apply(exam, products[result - AB][0], products[result - AB][1], result);
    return status;
}

json_t *check_serve_algebra(json_t *request) {
    static examination exam; /* Too large for the stack. */
    exam.type = (ak_type)member_number(request, "type");
    const char *text = member_text(request, "neutral");
    uint64_t seed = (uint64_t)json_integer_value(json_object_get(request, "seed"));
    element_storage neutral;
    ak_device *device;
    if (*text) parse_insist(number_read("neutral", text, exam.type, &neutral));
    if (ak_op_define(member_text(request, "body"), NULL, 0, &exam.op) ||
        ak_device_open(member_text(request, "device"), &device))
        return process_reply("error", ak_error());
    ak_status status = examine(&exam, device, *text ? &neutral : NULL, seed);
    json_t *reply = status ? process_reply("error", ak_error()) : process_reply("ok", "");
    if (!status) json_object_set_new(reply, "findings", conclude(&exam, *text));
    ak_free(device, exam.there.data);
    ak_device_close(device);
    return reply;
}
