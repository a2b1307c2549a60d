/* SELECT shop, SUM(amount) FROM sales GROUP BY shop, where a missing amount is a NaN.
 *
 *     group_by [DEVICE] */
#include <math.h>

#include "example.h"

enum { SALES = 10000, SHOPS = 40 };

/* Sorts both columns by key, writes one row for each key, and gives the number of rows. */
static int64_t sum_by(ak_array keys, ak_array values, ak_array group_keys, ak_array sums) {
    int64_t groups = 0;
    ak_array count = ak_scalar(AK_I64, &groups);
    must(ak_sort(&keys, &keys, AK_ASCENDING,
                 AK_WITH(.columns = &values, .columns_out = &values, .column_count = 1)));
    must(ak_reduce_by_key(&sums, &count, &values, AK_ADD,
                          AK_WITH(.keys = keys, .keys_out = group_keys, .flags = AK_SKIP_NAN)));
    return groups;
}

int main(int argc, char **argv) {
    static int32_t shop[SALES], got_shop[SHOPS];
    static double amount[SALES], expected[SHOPS], got_sum[SHOPS];
    for (int k = 0; k < SALES; k++) {
        shop[k] = (int32_t)(next_random() % SHOPS);
        amount[k] = next_random() % 50 ? (double)(next_random() % 10000) / 100 : NAN;
        if (!isnan(amount[k])) expected[shop[k]] += amount[k];
    }

    ak_device *device = open_device(argc, argv);
    ak_array shops = upload(device, ak_vector(NULL, AK_I32, shop, SALES));
    ak_array amounts = upload(device, ak_vector(NULL, AK_F64, amount, SALES));
    ak_array group_shops = room_for(device, ak_vector(NULL, AK_I32, NULL, SHOPS));
    ak_array sums = room_for(device, ak_vector(NULL, AK_F64, NULL, SHOPS));

    /* Keys that are small numbers need no sort. */
    must(ak_reduce(&sums, &amounts, AK_ADD,
                   AK_WITH(.groups = shops, .group_count = SHOPS, .flags = AK_SKIP_NAN)));
    download(got_sum, sums);
    for (int k = 0; k < SHOPS; k++) expect(fabs(got_sum[k] - expected[k]) < 1e-6, "wrong sum");

    expect(sum_by(shops, amounts, group_shops, sums) == SHOPS, "wrong number of groups");
    download(got_shop, group_shops);
    download(got_sum, sums);

    for (int k = 0; k < SHOPS; k++)
        expect(got_shop[k] == k && fabs(got_sum[k] - expected[k]) < 1e-6, "wrong group");
    printf("shop %d took %.2f\n", got_shop[0], got_sum[0]);
    release(shops);
    release(amounts);
    release(group_shops);
    release(sums);
    ak_device_close(device);
}
