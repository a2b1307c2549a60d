/* The length of a queue that can never be below zero, in parallel, with an operator of your own.
 *
 * Each step is the function n -> max(n + shift, floor). Two such functions compose to a third, and
 * composition is associative, so a scan gives every prefix of steps at once.
 *
 *     queue_length [DEVICE] */
#include "example.h"

enum { STEPS = 10000 };

int main(int argc, char **argv) {
    static int32_t arrivals[STEPS], lengths[STEPS];
    for (int t = 0; t < STEPS; t++) arrivals[t] = (int32_t)(next_random() % 10);

    ak_device *device = open_device(argc, argv);
    ak_array queue = upload(device, ak_vector(NULL, AK_I32, arrivals, STEPS));

    ak_type change;
    ak_op then;
    must(ak_type_define("change", "typedef struct { int shift, floor; } change;", 8, 4, &change));
    must(ak_op_define("T both = {a.shift + b.shift, max(a.floor + b.shift, b.floor)}; return both;",
                      NULL, AK_OP_EXACT, &then));

    // `map` makes each step as it is read and `store` applies the prefix to an empty queue, so the
    // structs never reach memory.
    int32_t served = 5;
    ak_array extra = ak_scalar(AK_I32, &served);
    must(ak_scan(&queue, &queue, then,
                 AK_WITH(.acctype = change, .map = "change step = {x - x1, 0}; return step;",
                         .store = "max(y.shift, y.floor)", .extra = &extra, .extra_count = 1)));
    download(lengths, queue);

    for (int t = 0, n = 0; t < STEPS; t++) {
        n = n + arrivals[t] > served ? n + arrivals[t] - served : 0;
        expect(lengths[t] == n, "wrong length");
    }
    printf("%d are waiting at the end\n", lengths[STEPS - 1]);
    release(queue);
    ak_device_close(device);
}
