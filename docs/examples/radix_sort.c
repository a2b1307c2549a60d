/* A radix sort in which each pass is one call.
 *
 * A pass puts the keys whose digit is 0 first, then those whose digit is 1, and so on, each group
 * in its old order. Picture a table with a row for each digit and all the keys in every row: that
 * is the order in which ak_findall meets the keys that match their row. With a stride of zero the
 * table takes no memory.
 *
 *     radix_sort [DEVICE] */
#include <string.h>

#include "example.h"

enum { COUNT = 1000, DIGIT_BITS = 2, DIGITS = 1 << DIGIT_BITS };

static void sort_by_digit(ak_array sorted, ak_array keys, int32_t shift) {
    const int64_t shape[] = {DIGITS, keys.shape[0]};
    ak_array table = ak_dense(keys.device, AK_U16, keys.data, 2, shape);
    table.strides[0] = 0;
    ak_array row_number = ak_dense(NULL, AK_INDEX, NULL, 2, shape);
    row_number.strides[0] = 1;
    row_number.strides[1] = 0;

    int32_t mask = DIGITS - 1;
    int64_t count = 0;
    ak_array extra[] = {row_number, ak_scalar(AK_I32, &shift), ak_scalar(AK_I32, &mask)};
    ak_array found = ak_scalar(AK_I64, &count);
    must(ak_findall(
        &sorted, &found, &table,
        AK_WITH(.map = "(x >> x2 & x3) == x1", .store = "x", .extra = extra, .extra_count = 3)));
}

static int compare(const void *a, const void *b) {
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

int main(int argc, char **argv) {
    uint16_t numbers[COUNT], results[COUNT];
    for (int k = 0; k < COUNT; k++) numbers[k] = (uint16_t)next_random();

    ak_device *device = open_device(argc, argv);
    ak_array keys = upload(device, ak_vector(NULL, AK_U16, numbers, COUNT));
    ak_array spare = room_for(device, keys);
    for (int32_t shift = 0; shift < 16; shift += 2 * DIGIT_BITS) {
        sort_by_digit(spare, keys, shift);
        sort_by_digit(keys, spare, shift + DIGIT_BITS);
    }
    download(results, keys);

    qsort(numbers, COUNT, sizeof *numbers, compare);
    expect(!memcmp(results, numbers, sizeof numbers), "wrong order");
    printf("sorted %d keys\n", COUNT);
    release(keys);
    release(spare);
    ak_device_close(device);
}
