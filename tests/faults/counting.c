/* The simplest scan whose every element can be checked. */
#include "counting.h"

enum { PIECE = 4096 };

/* The piece of a vector that begins at `start`. */
static ak_array piece_of(ak_array vector, int64_t start) {
    vector.offset += start * vector.strides[0];
    vector.shape[0] = vector.shape[0] - start < PIECE ? vector.shape[0] - start : PIECE;
    return vector;
}

ak_status counting_open(counting *c, ak_device *device, int64_t length) {
    int32_t ones[PIECE];
    for (int k = 0; k < PIECE; k++) ones[k] = 1;
    c->ones = c->counts = ak_vector(device, AK_I32, NULL, length);
    ak_status status = ak_alloc(device, (size_t)length * sizeof *ones, &c->ones.data);
    if (!status) status = ak_alloc(device, (size_t)length * sizeof *ones, &c->counts.data);
    for (int64_t start = 0; !status && start < length; start += PIECE) {
        ak_array to = piece_of(c->ones, start), from = ak_vector(NULL, AK_I32, ones, to.shape[0]);
        status = ak_copy(&to, &from);
    }
    if (status) counting_close(c);
    return status;
}

void counting_close(counting *c) {
    ak_free(c->ones.device, c->ones.data);
    ak_free(c->counts.device, c->counts.data);
}

bool counting_is_right(const counting *c, int32_t first) {
    int32_t counts[PIECE] = {0};
    for (int64_t start = 0; start < c->counts.shape[0]; start += PIECE) {
        ak_array from = piece_of(c->counts, start),
                 to = ak_vector(NULL, AK_I32, counts, from.shape[0]);
        if (ak_copy(&to, &from)) return false;
        for (int64_t k = 0; k < to.shape[0]; k++)
            if (counts[k] != first + start + k) return false;
    }
    return ak_copy(&c->counts, &c->ones) == AK_OK;
}
