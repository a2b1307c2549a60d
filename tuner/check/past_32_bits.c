/* A scan of 2^32 + 1 bytes, in place and never whole in host memory: zeros between two ones. An
 * index that wraps at 32 bits reads or writes the first element in place of the last. */
#include "worker/process.h"

#include <inttypes.h>

static const int64_t length = (INT64_C(1) << 32) + 1;
enum { PIECE = 1 << 24 };

static uint8_t piece[PIECE];

/* The last piece is the last element alone. */
static int64_t size_at(int64_t at) {
    return at == length - 1 ? 1 : PIECE;
}

static ak_status fill(const ak_array *array) {
    memset(piece, 0, PIECE);
    ak_status status = AK_OK;
    for (int64_t at = 0; !status && at < length; at += PIECE) {
        piece[0] = at == 0 || at == length - 1;
        status = test_case_transfer(array, at, size_at(at), piece, true);
    }
    return status;
}

/* The result is 1 ... 1 2. */
static bool is_right(const ak_array *array) {
    for (int64_t at = 0; at < length; at += PIECE) {
        if (!test_case_succeeds(test_case_transfer(array, at, size_at(at), piece, false)))
            return false;
        if (piece[0] != (at == length - 1 ? 2 : 1) ||
            memcmp(piece, piece + 1, (size_t)size_at(at) - 1) != 0)
            return failure_describe("wrong within 2^24 elements of position %" PRId64, at);
    }
    return true;
}

json_t *check_past_32_bits(ak_device *device, const ak_plan *plan) {
    ak_array array = ak_vector(device, AK_U8, NULL, length);
    if (ak_alloc(device, (size_t)length, &array.data)) return serve_refusal(AK_ERR_UNSUPPORTED);
    ak_status status = fill(&array);
    if (!status) status = ak_plan_run(plan, &array, &array, NULL);
    test_case_verdict verdict = !status && is_right(&array) ? TEST_CASE_RIGHT : TEST_CASE_WRONG;
    json_t *reply = status ? serve_refusal(status) : serve_verdict(plan, verdict);
    ak_free(device, array.data);
    return reply;
}
