/* A scan of 2^32 + 1 bytes, in place and never whole in host memory: zeros between two ones. An
 * index that wraps at 32 bits reads or writes the first element in place of the last. */
#include "check.h"
#include "verify/test_case.h"

#include <inttypes.h>
#include <string.h>

static const char name[] = "2^32 + 1 elements";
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
            return test_case_fail("wrong within 2^24 elements of position %" PRId64, at);
    }
    return true;
}

static void check_one(const ak_plan *plan, const void *array) {
    ak_status status = fill(array);
    if (!status) status = ak_plan_run(plan, array, array, NULL);
    if (status)
        check_report_no_plan(name, ak_plan_get(plan, "algorithm"), status);
    else
        check_conclude(name, plan, is_right(array));
}

void check_past_32_bits(check_run *run) {
    ak_array array = ak_vector(run->device, AK_U8, NULL, length);
    call_arguments call = {AK_SCAN, &array, &array, AK_ADD, AK_WITH(.flags = 0)};
    if (ak_alloc(run->device, (size_t)length, &array.data))
        check_report(name, "", CHECK_SKIPPED, ak_error());
    else
        check_each_algorithm(run, name, &call, NULL, check_one, &array);
    ak_free(run->device, array.data);
}
