/* Arrays for tests, their mirrors, and comparisons between the two. */
#include "arrays.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 256, PATTERN = 0xa5 };

typedef struct buffer {
    struct buffer *older;
    ak_array view;
    int64_t size;
    unsigned char *mirror;
} buffer;

static buffer *newest;
static char description[256];

shape shape_of(const ak_array *array) {
    shape s = {.rank = array->rank};
    memcpy(s.extents, array->shape, (size_t)s.rank * sizeof *s.extents);
    return s;
}

shape shape_of_slices(shape whole, uint32_t axis_mask) {
    shape s = {0};
    for (int axis = 0; axis_mask && axis < whole.rank; axis++)
        if (!(axis_mask >> axis & 1)) s.extents[s.rank++] = whole.extents[axis];
    return s;
}

int64_t shape_size(shape s) {
    int64_t size = 1;
    for (int axis = 0; axis < s.rank; axis++) size *= s.extents[axis];
    return size;
}

/* ---- Buffers ------------------------------------------------------------ */

static void *allocate(size_t size) {
    void *memory = calloc(size ? size : 1, 1);
    if (!memory) rig_fail("the test has no memory for %zu bytes", size);
    return memory;
}

static buffer *buffer_add(const ak_array *view, int64_t size) {
    buffer *b = allocate(sizeof *b);
    *b = (buffer){newest, *view, size, memset(allocate((size_t)size), PATTERN, (size_t)size)};
    return newest = b;
}

static buffer *buffer_of(const ak_array *array) {
    for (buffer *b = newest; b; b = b->older)
        if (b->view.data == array->data) return b;
    rig_fail("the test uses an array that it did not make");
}

static void buffer_read(const buffer *b, void *bytes) {
    ak_array to = ak_vector(NULL, AK_U8, bytes, b->size);
    ak_array from = ak_vector(b->view.device, AK_U8, b->view.data, b->size);
    assert_ok(ak_copy(&to, &from));
}

void array_upload(const ak_array *array) {
    if (array->type == AK_INDEX) return;
    const buffer *b = buffer_of(array);
    ak_array to = ak_vector(b->view.device, AK_U8, b->view.data, b->size);
    ak_array from = ak_vector(NULL, AK_U8, b->mirror, b->size);
    assert_ok(ak_copy(&to, &from));
}

void array_accept(const ak_array *array) {
    ak_array mirror = *array;
    mirror.device = NULL;
    mirror.data = buffer_of(array)->mirror;
    assert_ok(ak_copy(&mirror, array));
}

int arrays_release(void **state) {
    (void)state;
    ak_status status = ak_sync(rig.device);
    while (newest) {
        buffer *b = newest;
        newest = b->older;
        if (b->view.data) ak_free(b->view.device, b->view.data);
        free(b->mirror);
        free(b);
    }
    return status;
}

/* ---- Making arrays ------------------------------------------------------ */

/* Sets the offset and strides, and returns the bytes that they span. */
static int64_t lay_out(ak_array *view, layout how, int64_t unit) {
    int64_t stride = unit * (1 + how.gap);
    view->offset = unit * how.shift;
    for (int k = 0; k < view->rank; k++) {
        int axis = ((how.column_major ? k : view->rank - 1 - k) + how.rotation) % view->rank;
        int64_t extent = view->shape[axis];
        if (how.broadcast >> axis & 1) continue;
        bool flipped = extent && how.flipped >> axis & 1;
        view->strides[axis] = flipped ? -stride : stride;
        if (flipped) view->offset += (extent - 1) * stride;
        stride *= (extent ? extent : 1) + (k == 0 ? how.row_gap : 0);
    }
    return unit * how.shift + stride;
}

ak_array *array_laid_out(ak_type type, shape s, layout how) {
    ak_array view = {.device = how.on_host ? NULL : rig.device, .type = type, .rank = s.rank};
    memcpy(view.shape, s.extents, sizeof view.shape);
    if (type == AK_INDEX) {
        lay_out(&view, how, 1);
        return &buffer_add(&view, 0)->view;
    }
    int64_t guard = rig.small ? 0 : GUARD_BYTES;
    int64_t size = lay_out(&view, how, (int64_t)ak_type_size(type)) + 2 * guard;
    view.offset += guard;
    assert_ok(ak_alloc(view.device, (size_t)size, &view.data));
    ak_array *array = &buffer_add(&view, size)->view;
    array_upload(array);
    return array;
}

ak_array *array_new(ak_type type, shape s) {
    return array_laid_out(type, s, (layout){0});
}

ak_array *array_like(const ak_array *other) {
    return array_new(other->type, shape_of(other));
}

void array_adopt(const ak_array *array) {
    buffer_add(array, shape_size(shape_of(array)) * (int64_t)ak_type_size(array->type));
}

static ak_array *array_cycling(ak_type type, shape s, const long double *values, int64_t count) {
    ak_array *array = array_new(type, s);
    for (int64_t k = 0; k < shape_size(s); k++)
        array_set(array, k, element_of(type, values[k % count]));
    array_upload(array);
    return array;
}

ak_array *array_filled(ak_type type, shape s, long double value) {
    return array_cycling(type, s, &value, 1);
}

ak_array *array_listed(ak_type type, shape s, const long double *values) {
    return array_cycling(type, s, values, shape_size(s));
}

ak_array *array_holding(element value) {
    ak_array *array = array_laid_out(value.type, (shape){0}, (layout){.on_host = true});
    array_set(array, 0, value);
    array_upload(array);
    return array;
}

/* ---- Elements ----------------------------------------------------------- */

static int64_t byte_offset(const ak_array *array, int64_t position) {
    int64_t offset = array->offset;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        if (position < array->shape[axis]) return offset + position * array->strides[axis];
        offset += position % array->shape[axis] * array->strides[axis];
        position /= array->shape[axis];
    }
    return offset;
}

void *array_at(const ak_array *array, int64_t position) {
    return buffer_of(array)->mirror + byte_offset(array, position);
}

element array_get(const ak_array *array, int64_t position) {
    if (array->type == AK_INDEX) return element_of(AK_I64, byte_offset(array, position));
    return element_read(array->type, array_at(array, position));
}

void array_set(const ak_array *array, int64_t position, element value) {
    memcpy(array_at(array, position), value.bytes, ak_type_size(array->type));
}

/* ---- Comparing ---------------------------------------------------------- */

const char *array_difference(const ak_array *output, double tolerance) {
    int64_t count = shape_size(shape_of(output)), wrong = 0;
    if (!count) return NULL;
    const buffer *b = buffer_of(output);
    unsigned char *actual = allocate((size_t)b->size);
    buffer_read(b, actual);
    if (!memcmp(actual, b->mirror, (size_t)b->size)) count = 0;
    for (int64_t k = 0; k < count && !wrong; k++) {
        element got = element_read(output->type, actual + byte_offset(output, k));
        element expected = array_get(output, k);
        wrong = !elements_agree(got, expected, tolerance);
        if (wrong)
            (void)snprintf(description, sizeof description, "element %" PRId64 " is %s, not %s", k,
                           element_show(got).text, element_show(expected).text);
        array_set(output, k, got);
    }
    free(actual);
    return wrong ? description : NULL;
}

const char *arrays_stray_write(void) {
    for (const buffer *b = newest; b; b = b->older) {
        if (!b->size) continue;
        unsigned char *actual = allocate((size_t)b->size);
        buffer_read(b, actual);
        int64_t k = memcmp(actual, b->mirror, (size_t)b->size) ? 0 : b->size;
        while (k < b->size && actual[k] == b->mirror[k]) k++;
        free(actual);
        if (k == b->size) continue;
        (void)snprintf(description, sizeof description,
                       "byte %" PRId64 " of %" PRId64 " changed in the buffer of an array of %s "
                       "with offset %" PRId64,
                       k, b->size, type_name(b->view.type), b->view.offset);
        return description;
    }
    return NULL;
}
