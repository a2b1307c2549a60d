/* Random data on which every grouping of the operands gives the same bits. */
#include "samples.h"

#include <math.h>

#include "customs.h"

sample_style samples_for(ak_op op, ak_type running, ak_type type) {
    if (running == AK_BOOL)
        return op == AK_XOR                                   ? SAMPLES_SMALL
               : op == AK_MUL || op == AK_MIN || op == AK_AND ? SAMPLES_DENSE
                                                              : SAMPLES_SPARSE;
    if (op == AK_MIN || op == AK_MAX)
        return type_kind_of(type) == KIND_FLOAT ? SAMPLES_EXTREME : SAMPLES_BITS;
    if (type_kind_of(running) == KIND_INTEGER) return op == AK_MUL ? SAMPLES_ODD : SAMPLES_BITS;
    return op == AK_MUL ? SAMPLES_UNITS : SAMPLES_SMALL;
}

static element random_bits(ak_type type, dice *d) {
    uint64_t words[sizeof(element) / 8];
    for (size_t k = 0; k < (ak_type_size(type) + 7) / 8; k++) words[k] = dice_bits(d);
    if (type == AK_BOOL && dice_one_in(d, 2)) words[0] = 0;
    return element_read(type, words);
}

static element small(ak_type type, dice *d) {
    int64_t real = dice_between(d, type_is_signed(type) ? -3 : 0, 3);
    return element_of_complex(type, real,
                              type_kind_of(type) == KIND_COMPLEX ? dice_between(d, -3, 3) : 0);
}

static element unit(ak_type type, dice *d, bool doubled) {
    int value = (type_is_signed(type) && dice_one_in(d, 2) ? -1 : 1) * (doubled ? 2 : 1);
    bool turned = type_kind_of(type) == KIND_COMPLEX && dice_one_in(d, 2);
    return element_of_complex(type, turned ? 0 : value, turned ? value : 0);
}

static element extreme(ak_type type, dice *d, int64_t count) {
    static const long double rare[] = {NAN, INFINITY, -INFINITY}, zeros[] = {0.0L, -0.0L};
    if (dice_one_in(d, 2 * count)) return element_of(type, DICE_PICK(d, rare));
    if (dice_one_in(d, 4)) return element_of(type, DICE_PICK(d, zeros));
    return element_of(type, dice_between(d, -4 * count, 4 * count) / 16.0L);
}

static element nonzero(ak_type type, dice *d) {
    if (type_kind_of(type) > KIND_INTEGER) return unit(type, d, false);
    uint64_t bit = UINT64_C(1) << dice_between(d, 0, 8 * (int64_t)ak_type_size(type) - 1);
    return element_read(type, &bit);
}

/* Whether one stored element stands for many. */
static bool repeats(const ak_array *array) {
    for (int axis = 0; axis < array->rank; axis++)
        if (!array->strides[axis]) return true;
    return array->rank == 0;
}

ak_array *samples_fill(ak_array *array, sample_style style, dice *d) {
    ak_type type = array->type;
    int64_t count = type == AK_INDEX ? 0 : shape_size(shape_of(array));
    int64_t rarity = DICE_PICK(d, ((const int64_t[]){2, 7, 100, count / 2 + 2}));
    element x = {.type = type == AK_INDEX ? AK_I64 : type}, zero = x;
    for (int64_t k = 0; k < count; k++) {
        switch (style) {
        case SAMPLES_BITS:
        case SAMPLES_ODD:
            x = random_bits(type, d);
            x.bytes[0] |= style == SAMPLES_ODD;
            break;
        case SAMPLES_SMALL: x = small(type, d); break;
        case SAMPLES_UNITS:
            x = unit(type, d, !repeats(array) && dice_one_in(d, count / 2 + 9));
            break;
        case SAMPLES_EXTREME: x = extreme(type, d, count); break;
        case SAMPLES_SPARSE: x = dice_one_in(d, rarity) ? nonzero(type, d) : zero; break;
        case SAMPLES_DENSE: x = dice_one_in(d, rarity) ? zero : nonzero(type, d); break;
        case SAMPLES_RUNS:
            if (dice_one_in(d, rarity))
                x.bytes[dice_one_in(d, 2) ? 0 : ak_type_size(type) - 1] ^= 0x80;
        }
        array_set(array, k, x);
    }
    array_upload(array);
    return array;
}

ak_array *samples_fill_for(ak_array *array, ak_op op, ak_type running, dice *d) {
    const custom *mine = custom_with_op(op);
    if (!mine) return samples_fill(array, samples_for(op, running, array->type), d);
    for (int64_t k = 0; k < shape_size(shape_of(array)); k++) {
        element x = random_bits(array->type, d);
        if (mine->make_invertible) mine->make_invertible(x.bytes);
        array_set(array, k, x);
    }
    array_upload(array);
    return array;
}
