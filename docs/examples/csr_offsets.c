/* The row offsets of a sparse matrix from its rows' lengths, and a running sum within each row.
 *
 *     csr_offsets [DEVICE] */
#include <string.h>

#include "example.h"

enum { ROWS = 5, ENTRIES = 8 };

int main(int argc, char **argv) {
    const uint8_t row_lengths[ROWS] = {2, 0, 3, 1, 2};
    float entries[ENTRIES] = {1, 2, /**/ 3, 4, 5, /**/ 6, /**/ 7, 8};

    ak_device *device = open_device(argc, argv);
    ak_array lengths = upload(device, ak_vector(NULL, AK_U8, row_lengths, ROWS));
    ak_array values = upload(device, ak_vector(NULL, AK_F32, entries, ENTRIES));
    ak_array offsets = room_for(device, ak_vector(NULL, AK_I64, NULL, ROWS + 1));

    // An exclusive scan gives each row's start, and its carry is the final offset. The sums run in
    // the destination's 64 bits, although the lengths are bytes.
    ak_array starts = ak_vector(device, AK_I64, offsets.data, ROWS);
    ak_array end = ak_dense(device, AK_I64, offsets.data, 0, NULL);
    end.offset = ROWS * sizeof(int64_t);
    must(ak_scan(&starts, &lengths, AK_ADD, AK_WITH(.flags = AK_EXCLUSIVE, .carry_out = end)));

    // Such offsets can cut any other scan into segments.
    must(ak_scan(&values, &values, AK_ADD, AK_WITH(.offsets = offsets)));

    int64_t result[ROWS + 1];
    download(result, offsets);
    download(entries, values);
    expect(!memcmp(result, (int64_t[]){0, 2, 2, 5, 6, 8}, sizeof result), "wrong offsets");
    const float sums[ENTRIES] = {1, 3, /**/ 3, 7, 12, /**/ 6, /**/ 7, 15};
    for (int k = 0; k < ENTRIES; k++) expect(entries[k] == sums[k], "wrong sum");
    printf("%d rows hold %d entries\n", ROWS, (int)result[ROWS]);
    release(lengths);
    release(values);
    release(offsets);
    ak_device_close(device);
}
