/* A call made real: its arrays on their device between guard zones, and the result that they must
 * give. Every buffer has an image in host memory of what it should hold after a run. */
#include "test_case.h"

#include "grid.h"
#include "oracle.h"
#include "owned_call.h"

#include <inttypes.h>
#include <stdlib.h>

enum { GUARD = 4096, POISON = 0xD7, PIECE = 1 << 20, LARGEST_INPUT_COMPARED = 1 << 24 };

typedef enum { INPUT, OUTPUT, SCRATCH } buffer_use;

typedef struct {
    int role;
    buffer_use use;
    ak_array *view;
    int64_t first, end, size; /* The view's bytes lie in [first, end); the rest is guard. */
    unsigned char *image;
    unsigned char *loan; /* Takes the image's place while the arrays are lent out. */
    cold_buffers ring;
} buffer;

struct test_case {
    owned_call real;
    buffer buffers[OPERAND_COUNT];
    int buffer_count;
    unsigned char *original;    /* In place: the input. */
    unsigned char piece[PIECE]; /* Bytes on their way to or from a device. */
    bool has_expectation, has_spares;
};

bool test_case_succeeds(ak_status status) {
    return !status || failure_describe("%s", ak_error());
}

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* ---- Buffers ------------------------------------------------------------ */

ak_status test_case_transfer(const ak_array *array, int64_t at, int64_t size, void *host,
                             bool upload) {
    ak_array here = ak_vector(NULL, AK_U8, host, size);
    ak_array there = ak_vector(array->device, AK_U8, array->data, size);
    there.offset = at;
    return upload ? ak_copy(&there, &here) : ak_copy(&here, &there);
}

static bool transfer(const buffer *b, int64_t at, int64_t size, void *host, bool upload) {
    return test_case_succeeds(test_case_transfer(b->view, at, size, host, upload));
}

/* Allocates for the view, and points it there. */
static bool place(buffer *b) {
    ak_array *view = b->view;
    int64_t below = 0, above = (int64_t)ak_type_size(view->type);
    for (int axis = 0; axis < view->rank; axis++) {
        int64_t reach = (view->shape[axis] - 1) * view->strides[axis];
        *(reach < 0 ? &below : &above) += llabs(reach);
    }
    if (grid_of(view, 0).positions.count == 0) below = above = 0;
    b->first = GUARD + (int64_t)((uint64_t)view->offset % 256);
    b->end = b->first + below + above;
    b->size = b->end + GUARD;
    view->offset = b->first + below;
    view->data = NULL;
    if (!test_case_succeeds(ak_alloc(view->device, (size_t)b->size, &view->data))) return false;
    void *image; /* ak_alloc gives huge pages, which are quicker to fill. */
    if (!test_case_succeeds(ak_alloc(NULL, (size_t)b->size, &image))) return false;
    b->image = image;
    memset(b->image, POISON, (size_t)b->size);
    return true;
}

static void release(buffer *b) {
    cold_buffers_release(&b->ring, b->view->device);
    ak_free(b->view->device, b->view->data);
    ak_free(NULL, b->image);
    free(b->loan);
    b->view->data = b->image = b->loan = NULL;
}

static bool copy_of(const buffer *b, const void *bytes, unsigned char **copy) {
    *copy = malloc((size_t)b->size);
    if (*copy) memcpy(*copy, bytes, (size_t)b->size);
    return *copy || failure_describe("out of memory for a copy of %s", operands[b->role].name);
}

/* In the order of their roles, so dst's is first and the workspace's last. In place, dst's buffer
 * is src's too. */
static bool add_buffers(test_case *subject) {
    const call_arguments *call = &subject->real.call;
    for (int role = 0; role < OPERAND_COUNT; role++) {
        ak_array *view = owned_call_find(&subject->real, role);
        if (!view || view->type == AK_INDEX || (role == OPERAND_SRC && view == call->dst)) continue;
        buffer *b = &subject->buffers[subject->buffer_count++];
        *b = (buffer){.role = role, .use = operands[role].is_output ? OUTPUT : INPUT, .view = view};
        if (role == OPERAND_WORKSPACE) b->use = SCRATCH;
        if (!place(b)) return false;
    }
    return true;
}

/* ---- Making and running ------------------------------------------------- */

/* The same call on the images. */
static void imagine(const test_case *subject, owned_call *imagined) {
    owned_call_copy(imagined, &subject->real.call);
    for (int k = 0; k < subject->buffer_count; k++)
        owned_call_find(imagined, subject->buffers[k].role)->data = subject->buffers[k].image;
}

static void copy_neutral(const ak_array *to, const ak_array *given) {
    const char *value = given->data && !given->device ? (char *)given->data + given->offset : NULL;
    char *place = grid_of(to, 0).origin;
    memset(place, 0, ak_type_size(to->type));
    if (value) memcpy(place, value, ak_type_size(to->type));
}

/* Fills the images, and sends them to their devices. */
static bool fill_inputs(test_case *subject, const call_arguments *call, uint64_t seed) {
    owned_call imagined;
    imagine(subject, &imagined);
    test_data_fill(&imagined.call, seed);
    if (imagined.options.neutral.data)
        copy_neutral(&imagined.options.neutral, &call->options->neutral);
    for (int k = 0; k < subject->buffer_count; k++) {
        const buffer *b = &subject->buffers[k];
        if (!transfer(b, 0, b->size, b->image, true)) return false;
    }
    return call->dst != call->src ||
           copy_of(subject->buffers, imagined.src.data, &subject->original);
}

void test_case_solve(test_case *subject) {
    if (subject->has_expectation || !oracle_knows(&subject->real.call)) return;
    owned_call imagined;
    imagine(subject, &imagined);
    if (subject->original) {
        *owned_call_add(&imagined, OPERAND_DST) = imagined.src;
        imagined.src.data = subject->original;
    }
    oracle_solve(&imagined.call);
    subject->has_expectation = true;
}

test_case *test_case_create(const call_arguments *call, uint64_t seed) {
    /* The oracle takes the call on trust. */
    tunedb_problem problem;
    if (!test_case_succeeds(workbench_problem(call, &problem))) return NULL;
    test_case *subject = calloc(1, sizeof *subject);
    if (!subject) {
        failure_describe("out of memory");
        return NULL;
    }
    owned_call_copy(&subject->real, call);
    subject->real.options.algorithm = NULL;
    if (add_buffers(subject) && fill_inputs(subject, call, seed)) return subject;
    test_case_destroy(subject);
    return NULL;
}

void test_case_destroy(test_case *subject) {
    if (!subject) return;
    ak_sync(subject->real.src.device);
    for (int k = 0; k < subject->buffer_count; k++) release(&subject->buffers[k]);
    free(subject->original);
    free(subject);
}

const call_arguments *test_case_call(const test_case *subject) {
    return &subject->real.call;
}

static ak_status run(const test_case *subject, const ak_plan *plan) {
    const call_arguments *call = &subject->real.call;
    return ak_plan_run(plan, call->dst, call->src, call->options);
}

bool test_case_is_spent_by_a_run(const test_case *subject) {
    return subject->original && subject->real.call.operation == AK_SORT;
}

ak_status test_case_make_spares(test_case *subject) {
    if (test_case_is_spent_by_a_run(subject)) return AK_OK;
    ak_status status = AK_OK;
    for (int k = 0; !status && !subject->has_spares && k < subject->buffer_count; k++) {
        buffer *b = &subject->buffers[k];
        if (b->use != SCRATCH)
            status = cold_buffers_fill(&b->ring, b->view->device, b->view->data, b->size,
                                       test_case_bytes_moved(subject));
    }
    subject->has_spares = !status;
    return status;
}

ak_status test_case_run(test_case *subject, const ak_plan *plan) {
    for (buffer *b = subject->buffers; b < subject->buffers + subject->buffer_count; b++)
        cold_buffers_take(&b->ring, &b->view->data);
    return run(subject, plan);
}

bool test_case_reset(test_case *subject) {
    memset(subject->piece, POISON, PIECE);
    for (int k = 0; k < subject->buffer_count; k++) {
        const buffer *b = &subject->buffers[k];
        bool in_place = b->view == &subject->real.src;
        for (int64_t at = 0; b->use != INPUT && at < b->size; at += PIECE) {
            void *bytes = in_place ? subject->original + at : subject->piece;
            if (!transfer(b, at, least(PIECE, b->size - at), bytes, true)) return false;
        }
    }
    return true;
}

/* ---- Verifying ---------------------------------------------------------- */

static bool fit_workspace(test_case *subject, const ak_plan *plan) {
    buffer *b = &subject->buffers[subject->buffer_count - 1];
    int64_t needed = (int64_t)ak_plan_workspace(plan);
    if (b->use != SCRATCH || (b->image && b->view->shape[0] >= needed)) return true;
    release(b);
    b->view->shape[0] = needed;
    return place(b);
}

/* Demands that these bytes are as in the image. */
static test_case_verdict compare_untouched(test_case *subject, const buffer *b, int64_t at,
                                           int64_t end) {
    for (; at < end; at += PIECE) {
        int64_t size = least(PIECE, end - at), k = 0;
        if (!transfer(b, at, size, subject->piece, false)) return TEST_CASE_FAILED;
        if (!memcmp(subject->piece, b->image + at, (size_t)size)) continue;
        while (subject->piece[k] == b->image[at + k]) k++;
        failure_describe("a stray write at byte %" PRId64 " of %s, which has %" PRId64,
                         at + k - b->first, operands[b->role].name, b->end - b->first);
        return TEST_CASE_STRAY_WRITE;
    }
    return TEST_CASE_RIGHT;
}

static test_case_verdict report_difference(const buffer *b, int64_t index, const void *expected,
                                           const void *got) {
    char right[ELEMENT_TEXT_SIZE], wrong[ELEMENT_TEXT_SIZE];
    ak_type type = b->view->type;
    if (oracle_lane_type(type) == type)
        failure_describe("element %" PRId64 " of %s is %s and should be %s", index,
                         operands[b->role].name, element_format(type, got, wrong),
                         element_format(type, expected, right));
    else
        failure_describe("element %" PRId64 " of %s is wrong", index, operands[b->role].name);
    return TEST_CASE_WRONG;
}

/* Each element that agrees is given its expected bits; a difference that remains is in a gap. */
static test_case_verdict compare_elements(const test_case *subject, const buffer *b,
                                          unsigned char *got) {
    array_grid grid = grid_of(b->view, 0);
    size_t size = ak_type_size(grid.type);
    oracle_tolerance tolerance = oracle_tolerance_of(&subject->real.call, grid.type);
    for (int64_t index = 0; index < grid.positions.count; index++) {
        int64_t at = b->view->offset + grid_distance(&grid.positions, index);
        if (!memcmp(b->image + at, got + at, size)) continue;
        if (!oracle_agrees(&tolerance, b->image + at, got + at))
            return report_difference(b, index, b->image + at, got + at);
        memcpy(got + at, b->image + at, size);
    }
    if (!memcmp(got, b->image, (size_t)b->size)) return TEST_CASE_RIGHT;
    failure_describe("a stray write between the elements of %s", operands[b->role].name);
    return TEST_CASE_STRAY_WRITE;
}

static test_case_verdict compare_output(test_case *subject, const buffer *b) {
    if (!subject->has_expectation)
        return transfer(b, 0, b->size, b->image, false) ? TEST_CASE_RIGHT : TEST_CASE_FAILED;
    test_case_verdict verdict = compare_untouched(subject, b, b->first, b->end);
    if (verdict != TEST_CASE_STRAY_WRITE) return verdict;

    unsigned char *got = malloc((size_t)b->size);
    if (!got) failure_describe("out of memory");
    bool fetched = got && transfer(b, 0, b->size, got, false);
    verdict = fetched ? compare_elements(subject, b, got) : TEST_CASE_FAILED;
    free(got);
    return verdict;
}

static test_case_verdict compare(test_case *subject, const buffer *b) {
    test_case_verdict verdict = compare_untouched(subject, b, 0, b->first);
    if (!verdict) verdict = compare_untouched(subject, b, b->end, b->size);
    if (verdict || b->use == SCRATCH) return verdict;
    if (b->use == OUTPUT) return compare_output(subject, b);
    return compare_untouched(subject, b, b->first, least(b->end, LARGEST_INPUT_COMPARED));
}

test_case_verdict test_case_verify(test_case *subject, const ak_plan *plan) {
    if (!fit_workspace(subject, plan) || !test_case_reset(subject) ||
        !test_case_succeeds(run(subject, plan)))
        return TEST_CASE_FAILED;
    return test_case_judge(subject);
}

test_case_verdict test_case_judge(test_case *subject) {
    test_case_solve(subject);
    if (!test_case_succeeds(ak_sync(subject->real.src.device))) return TEST_CASE_FAILED;
    for (int k = 0; k < subject->buffer_count; k++) {
        test_case_verdict verdict = compare(subject, &subject->buffers[k]);
        if (verdict) return verdict;
    }
    subject->has_expectation = true;
    return TEST_CASE_RIGHT;
}

/* ---- Lending ------------------------------------------------------------ */

bool test_case_lend(test_case *subject, owned_call *loan) {
    owned_call_copy(loan, &subject->real.call);
    for (buffer *b = subject->buffers; b < subject->buffers + subject->buffer_count; b++) {
        if (b->use == SCRATCH) continue;
        bool in_place = subject->original && b->view == &subject->real.src;
        if (!copy_of(b, in_place ? subject->original : b->image, &b->loan)) return false;
        owned_call_find(loan, b->role)->data = b->loan;
    }
    return true;
}

bool test_case_run_loan(test_case *subject, const ak_plan *plan) {
    const buffer *end = subject->buffers + subject->buffer_count;
    for (const buffer *b = subject->buffers; b < end; b++) {
        bool is_read = b->use == INPUT || b->view == &subject->real.src;
        if (is_read && !transfer(b, 0, b->size, b->loan, true)) return false;
    }
    if (!test_case_succeeds(run(subject, plan)) ||
        !test_case_succeeds(ak_sync(subject->real.src.device)))
        return false;
    for (const buffer *b = subject->buffers; b < end; b++)
        if (b->use == OUTPUT && !transfer(b, 0, b->size, b->loan, false)) return false;
    return true;
}

bool test_case_take_back(test_case *subject) {
    bool ok = true;
    for (buffer *b = subject->buffers; b < subject->buffers + subject->buffer_count; b++) {
        free(b->loan);
        b->loan = NULL;
        if (b->use == INPUT) ok = ok && transfer(b, 0, b->size, b->image, true);
    }
    return ok && (!subject->original || test_case_reset(subject));
}

/* ---- Measuring ---------------------------------------------------------- */

int64_t test_case_bytes_moved(const test_case *subject) {
    owned_call solved;
    imagine(subject, &solved);
    bool is_counted =
        subject->has_expectation && workbench_shape(&solved.call, OPERAND_DST) == OPERAND_VECTOR;
    return owned_call_bytes(&solved, is_counted ? *oracle_count(&solved.call) : INT64_MAX);
}
