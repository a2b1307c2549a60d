/* A scan of 2^32 + 1 bytes, in place and never whole in host memory: zeros between two ones. An
 * index that wraps at 32 bits reads or writes the first element in place of the last. */
#include "check.h"
#include "verify/owned_call.h"
#include "verify/test_case.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char name[] = "2^32 + 1 elements";
static const int64_t length = (INT64_C(1) << 32) + 1;
enum { PIECE = 1 << 24 };

typedef struct {
    ak_array array;
    uint8_t *piece;
} buffers;

/* The last piece is the last element alone. */
static int64_t size_at(int64_t at) {
    return at == length - 1 ? 1 : PIECE;
}

static ak_status fill(const buffers *b) {
    memset(b->piece, 0, PIECE);
    ak_status status = AK_OK;
    for (int64_t at = 0; !status && at < length; at += PIECE) {
        b->piece[0] = at == 0 || at == length - 1;
        status = test_case_transfer(&b->array, at, size_at(at), b->piece, true);
    }
    return status;
}

/* `wrong` gets the start of the first piece that is not 1 ... 1 2, if any. */
static ak_status inspect(const buffers *b, int64_t *wrong) {
    ak_status status = AK_OK;
    for (int64_t at = 0; !status && *wrong < 0 && at < length; at += PIECE) {
        status = test_case_transfer(&b->array, at, size_at(at), b->piece, false);
        if (b->piece[0] != (at == length - 1 ? 2 : 1) ||
            memcmp(b->piece, b->piece + 1, (size_t)size_at(at) - 1) != 0)
            *wrong = at;
    }
    return status;
}

static void check_one(const char *algorithm, const void *context) {
    const buffers *b = context;
    int64_t wrong = -1;
    ak_status status = fill(b);
    if (!status) status = ak_scan(&b->array, &b->array, AK_ADD, AK_WITH(.algorithm = algorithm));
    if (!status) status = inspect(b, &wrong);
    char detail[80];
    snprintf(detail, sizeof detail, "wrong within 2^24 elements of position %" PRId64, wrong);
    if (status)
        check_report_no_plan(name, algorithm, status);
    else
        check_report(name, algorithm, wrong < 0 ? CHECK_PASSED : CHECK_FAILED,
                     wrong < 0 ? "" : detail);
}

void check_past_32_bits(check_run *run) {
    buffers b = {.array = ak_vector(run->device, AK_U8, NULL, length), .piece = malloc(PIECE)};
    if (!b.piece) {
        check_report(name, "", CHECK_FAILED, "out of memory");
    } else if (ak_alloc(run->device, (size_t)length, &b.array.data)) {
        check_report(name, "", CHECK_SKIPPED, ak_error());
    } else {
        call_arguments call = {AK_SCAN, &b.array, &b.array, AK_ADD, NULL};
        check_each_algorithm(run, name, &call, check_one, &b);
        ak_free(run->device, b.array.data);
    }
    free(b.piece);
}
