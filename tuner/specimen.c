/* A call made real: its arrays on their device between guard zones, and the result that they must
 * give. Every buffer has an image in host memory of what it should hold after a run. */
#include "specimen.h"

#include "element.h"
#include "grid.h"
#include "oracle.h"
#include "rotation.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

enum { GUARD = 4096, POISON = 0xD7, PIECE = 1 << 20, LARGEST_INPUT_COMPARED = 1 << 24 };
enum { MAX_EXTRAS = 8, MAX_BUFFERS = MAX_EXTRAS + 11 };

typedef enum { INPUT, OUTPUT, SCRATCH } buffer_role;

typedef struct {
    const char *name;
    buffer_role role;
    ak_array *view;
    int64_t first, end, size; /* The view's bytes lie in [first, end); the rest is guard. */
    unsigned char *image;
    rotation ring;
} buffer;

typedef struct {
    workbench_call call;
    ak_array dst, src, extra[MAX_EXTRAS];
    ak_options options;
} arguments;

struct specimen {
    arguments real;
    buffer buffers[MAX_BUFFERS];
    int buffer_count;
    unsigned char *original; /* In place: the input. */
    unsigned char *piece;    /* PIECE bytes on their way to or from a device. */
    bool has_expectation, has_spares;
};

static _Thread_local char message[2048];

const char *specimen_error(void) {
    return message;
}

__attribute__((format(printf, 1, 2))) static bool fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    return false;
}

static bool succeeds(ak_status status) {
    return !status || fail("%s", ak_error());
}

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* ---- Buffers ------------------------------------------------------------ */

static bool transfer(const buffer *b, int64_t at, int64_t size, void *host, bool upload) {
    ak_array here = ak_vector(NULL, AK_U8, host, size);
    ak_array there = ak_vector(b->view->device, AK_U8, b->view->data, size);
    there.offset = at;
    return succeeds(upload ? ak_copy(&there, &here) : ak_copy(&here, &there));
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
    if (!succeeds(ak_alloc(view->device, (size_t)b->size, &view->data))) return false;
    void *image; /* ak_alloc gives huge pages, which are quicker to fill. */
    if (!succeeds(ak_alloc(NULL, (size_t)b->size, &image))) return false;
    b->image = image;
    memset(b->image, POISON, (size_t)b->size);
    return true;
}

static void release(buffer *b) {
    rotation_release(&b->ring, b->view->device);
    ak_free(b->view->device, b->view->data);
    ak_free(NULL, b->image);
    b->view->data = b->image = NULL;
}

static bool add(specimen *subject, const char *name, buffer_role role, ak_array *view) {
    if (!view->type || view->type == AK_INDEX) return true;
    buffer *b = &subject->buffers[subject->buffer_count++];
    *b = (buffer){.name = name, .role = role, .view = view};
    return place(b);
}

static bool add_all(specimen *subject) {
    arguments *real = &subject->real;
    ak_options *o = &real->options;
    bool in_place = real->call.dst == real->call.src;
    for (size_t k = 0; k < o->extra_count; k++)
        if (!add(subject, "an extra array", INPUT, &real->extra[k])) return false;
    return add(subject, "dst", OUTPUT, in_place ? &real->src : &real->dst) &&
           (in_place || add(subject, "src", INPUT, &real->src)) &&
           add(subject, "scale", INPUT, &o->scale) && add(subject, "init", INPUT, &o->init) &&
           add(subject, "neutral", INPUT, &o->neutral) && add(subject, "heads", INPUT, &o->heads) &&
           add(subject, "keys", INPUT, &o->keys) && add(subject, "offsets", INPUT, &o->offsets) &&
           add(subject, "carry_in", INPUT, &o->carry_in) &&
           add(subject, "carry_out", OUTPUT, &o->carry_out) &&
           add(subject, "the workspace", SCRATCH, &o->workspace);
}

static buffer *buffer_of(const specimen *subject, const ak_array *view) {
    for (int k = 0; k < subject->buffer_count; k++)
        if (subject->buffers[k].view == view) return (buffer *)&subject->buffers[k];
    return NULL;
}

/* ---- Making and running ------------------------------------------------- */

static void copy_arguments(arguments *to, const workbench_call *from) {
    *to = (arguments){.src = *from->src, .options = {.size = sizeof(ak_options)}};
    if (from->options) to->options = *from->options;
    if (from->dst) to->dst = *from->dst;
    for (size_t k = 0; k < to->options.extra_count; k++) to->extra[k] = to->options.extra[k];
    if (to->options.extra_count) to->options.extra = to->extra;
    to->options.algorithm = NULL;
    const ak_array *dst = !from->dst ? NULL : from->dst == from->src ? &to->src : &to->dst;
    to->call = (workbench_call){from->operation, dst, &to->src, from->op, &to->options};
}

static void copy_neutral(specimen *subject, const workbench_call *call) {
    const buffer *b = buffer_of(subject, &subject->real.options.neutral);
    if (!b) return;
    const ak_array *given = &call->options->neutral;
    if (given->data && !given->device)
        memcpy(b->image + b->first, (char *)given->data + given->offset, b->end - b->first);
    else
        memset(b->image + b->first, 0, b->end - b->first);
}

/* Runs the oracle on the images, and sends the inputs to their devices. */
static bool consult_oracle(specimen *subject, uint64_t seed) {
    arguments imagined;
    copy_arguments(&imagined, &subject->real.call);
    for (int k = 0; k < subject->buffer_count; k++) {
        const buffer *b = &subject->buffers[k];
        ptrdiff_t member = (char *)b->view - (char *)&subject->real;
        ((ak_array *)((char *)&imagined + member))->data = b->image;
    }
    oracle_fill(&imagined.call, seed);
    for (int k = 0; k < subject->buffer_count; k++) {
        const buffer *b = &subject->buffers[k];
        if (!transfer(b, 0, b->size, b->image, true)) return false;
    }
    if (imagined.call.dst == imagined.call.src) {
        const buffer *b = buffer_of(subject, &subject->real.src);
        subject->original = malloc((size_t)b->size);
        if (!subject->original) return fail("out of memory for a copy of src");
        memcpy(subject->original, b->image, (size_t)b->size);
    }
    subject->has_expectation = oracle_knows(&imagined.call);
    if (subject->has_expectation) oracle_solve(&imagined.call);
    return true;
}

specimen *specimen_create(const workbench_call *call, uint64_t seed) {
    /* The oracle takes the call on trust. */
    tunedb_problem problem;
    if (!succeeds(workbench_problem(call, &problem))) return NULL;
    specimen *subject = calloc(1, sizeof *subject);
    if (subject) subject->piece = malloc(PIECE);
    if (!subject || !subject->piece) {
        free(subject);
        fail("out of memory");
        return NULL;
    }
    copy_arguments(&subject->real, call);
    if (add_all(subject)) {
        copy_neutral(subject, call);
        if (consult_oracle(subject, seed)) return subject;
    }
    specimen_destroy(subject);
    return NULL;
}

void specimen_destroy(specimen *subject) {
    if (!subject) return;
    ak_sync(subject->real.src.device);
    for (int k = 0; k < subject->buffer_count; k++) release(&subject->buffers[k]);
    free(subject->original);
    free(subject->piece);
    free(subject);
}

const workbench_call *specimen_call(const specimen *subject) {
    return &subject->real.call;
}

ak_status specimen_plan(const specimen *subject, const char *algorithm, ak_plan **plan) {
    const workbench_call *call = &subject->real.call;
    ak_options options = *call->options;
    options.algorithm = algorithm;
    return ak_plan_create(call->operation, call->dst, call->src, call->op, &options, plan);
}

static ak_status run(const specimen *subject, const ak_plan *plan) {
    const workbench_call *call = &subject->real.call;
    return ak_plan_run(plan, call->dst, call->src, call->options);
}

ak_status specimen_make_spares(specimen *subject) {
    ak_status status = AK_OK;
    for (int k = 0; !status && !subject->has_spares && k < subject->buffer_count; k++) {
        buffer *b = &subject->buffers[k];
        if (b->role != SCRATCH)
            status = rotation_fill(&b->ring, b->view->device, b->view->data, b->size,
                                   specimen_bytes_moved(subject));
    }
    subject->has_spares = !status;
    return status;
}

ak_status specimen_run(specimen *subject, const ak_plan *plan) {
    void *own[MAX_BUFFERS];
    int count = subject->buffer_count;
    for (int k = 0; k < count; k++) {
        buffer *b = &subject->buffers[k];
        own[k] = b->view->data;
        b->view->data = rotation_take(&b->ring, own[k]);
    }
    ak_status status = run(subject, plan);
    for (int k = 0; k < count; k++) subject->buffers[k].view->data = own[k];
    return status;
}

bool specimen_reset(specimen *subject) {
    memset(subject->piece, POISON, PIECE);
    for (int k = 0; k < subject->buffer_count; k++) {
        const buffer *b = &subject->buffers[k];
        bool in_place = b->view == &subject->real.src;
        for (int64_t at = 0; b->role != INPUT && at < b->size; at += PIECE) {
            void *bytes = in_place ? subject->original + at : subject->piece;
            if (!transfer(b, at, least(PIECE, b->size - at), bytes, true)) return false;
        }
    }
    return true;
}

/* ---- Verifying ---------------------------------------------------------- */

static bool fit_workspace(specimen *subject, const ak_plan *plan) {
    buffer *b = buffer_of(subject, &subject->real.options.workspace);
    int64_t needed = (int64_t)ak_plan_workspace(plan);
    if (!b || (b->image && b->view->shape[0] >= needed)) return true;
    release(b);
    b->view->shape[0] = needed;
    return place(b);
}

/* Demands that these bytes are as in the image. */
static specimen_verdict compare_untouched(specimen *subject, const buffer *b, int64_t at,
                                          int64_t end) {
    for (; at < end; at += PIECE) {
        int64_t size = least(PIECE, end - at), k = 0;
        if (!transfer(b, at, size, subject->piece, false)) return SPECIMEN_FAILED;
        if (!memcmp(subject->piece, b->image + at, (size_t)size)) continue;
        while (subject->piece[k] == b->image[at + k]) k++;
        fail("a stray write at byte %" PRId64 " of %s, which has %" PRId64, at + k - b->first,
             b->name, b->end - b->first);
        return SPECIMEN_STRAY_WRITE;
    }
    return SPECIMEN_RIGHT;
}

static specimen_verdict report_difference(const buffer *b, int64_t index, const void *expected,
                                          const void *got) {
    char right[ELEMENT_TEXT_SIZE], wrong[ELEMENT_TEXT_SIZE];
    ak_type type = b->view->type;
    if (oracle_lane_type(type) == type)
        fail("element %" PRId64 " of %s is %s and should be %s", index, b->name,
             element_format(type, got, wrong), element_format(type, expected, right));
    else
        fail("element %" PRId64 " of %s is wrong", index, b->name);
    return SPECIMEN_WRONG;
}

/* Each element that agrees is given its expected bits; a difference that remains is in a gap. */
static specimen_verdict compare_elements(const specimen *subject, const buffer *b,
                                         unsigned char *got) {
    array_grid grid = grid_of(b->view, 0);
    size_t size = ak_type_size(grid.type);
    for (int64_t index = 0; index < grid.positions.count; index++) {
        int64_t at = b->view->offset + grid_distance(&grid.positions, index);
        if (!memcmp(b->image + at, got + at, size)) continue;
        if (!oracle_agrees(&subject->real.call, grid.type, b->image + at, got + at))
            return report_difference(b, index, b->image + at, got + at);
        memcpy(got + at, b->image + at, size);
    }
    if (!memcmp(got, b->image, (size_t)b->size)) return SPECIMEN_RIGHT;
    fail("a stray write between the elements of %s", b->name);
    return SPECIMEN_STRAY_WRITE;
}

static specimen_verdict compare_output(specimen *subject, const buffer *b) {
    if (!subject->has_expectation)
        return transfer(b, 0, b->size, b->image, false) ? SPECIMEN_RIGHT : SPECIMEN_FAILED;
    specimen_verdict verdict = compare_untouched(subject, b, b->first, b->end);
    if (verdict != SPECIMEN_STRAY_WRITE) return verdict;

    unsigned char *got = malloc((size_t)b->size);
    if (!got) fail("out of memory");
    bool fetched = got && transfer(b, 0, b->size, got, false);
    verdict = fetched ? compare_elements(subject, b, got) : SPECIMEN_FAILED;
    free(got);
    return verdict;
}

static specimen_verdict compare(specimen *subject, const buffer *b) {
    specimen_verdict verdict = compare_untouched(subject, b, 0, b->first);
    if (!verdict) verdict = compare_untouched(subject, b, b->end, b->size);
    if (verdict || b->role == SCRATCH) return verdict;
    if (b->role == OUTPUT) return compare_output(subject, b);
    return compare_untouched(subject, b, b->first, least(b->end, LARGEST_INPUT_COMPARED));
}

specimen_verdict specimen_verify(specimen *subject, const ak_plan *plan) {
    if (!fit_workspace(subject, plan) || !specimen_reset(subject) ||
        !succeeds(run(subject, plan)) || !succeeds(ak_sync(subject->real.src.device)))
        return SPECIMEN_FAILED;
    for (int k = 0; k < subject->buffer_count; k++) {
        specimen_verdict verdict = compare(subject, &subject->buffers[k]);
        if (verdict) return verdict;
    }
    subject->has_expectation = true;
    return SPECIMEN_RIGHT;
}

int64_t specimen_bytes_moved(const specimen *subject) {
    const arguments *real = &subject->real;
    int64_t bytes = 0;
    for (int k = 0; k < subject->buffer_count; k++) {
        const buffer *b = &subject->buffers[k];
        if (b->role == SCRATCH || (b->view->rank == 0 && b->view != &real->src)) continue;
        int64_t count = grid_of(b->view, 0).positions.count;
        if (real->call.operation == AK_FINDALL && b->view == &real->dst) {
            const buffer *found = buffer_of(subject, &real->options.carry_out);
            int64_t matches = (int64_t)element_load(AK_I64, found->image + found->first).bits;
            if (subject->has_expectation) count = least(count, matches);
        }
        bool in_place = b->view == &real->src && b->role == OUTPUT;
        bytes += count * (int64_t)ak_type_size(b->view->type) * (in_place ? 2 : 1);
    }
    return bytes;
}
