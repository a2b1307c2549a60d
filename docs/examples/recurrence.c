/* The linear recurrence h[t] = a h[t-1] + b[t] in parallel: here an exponential moving average, and
 * with a varying `a` the core of a state-space model.
 *
 * Each step is the function h -> a h + b. Two such functions compose to a third, and composition
 * is associative, so a scan gives every prefix of steps at once.
 *
 *     recurrence [DEVICE] */
#include <math.h>

#include "example.h"

enum { STEPS = 10000 };

int main(int argc, char **argv) {
    static float samples[STEPS], averages[STEPS];
    for (int t = 0; t < STEPS; t++)
        samples[t] = sinf((float)t / 500) + (float)(next_random() % 100) / 100;

    ak_device *device = open_device(argc, argv);
    ak_array signal = upload(device, ak_vector(NULL, AK_F32, samples, STEPS));

    ak_type linear;
    ak_op then;
    must(ak_type_define("linear", "typedef struct { float slope, shift; } linear;", 8, 4, &linear));
    must(ak_op_define("T both = {a.slope * b.slope, b.slope * a.shift + b.shift}; return both;",
                      NULL, 0, &then));

    // `map` makes each step as it is read and `store` applies the prefix to h = 0, so the structs
    // never reach memory.
    float decay = 0.95F;
    ak_array extra = ak_scalar(AK_F32, &decay);
    must(ak_scan(&signal, &signal, then,
                 AK_WITH(.acctype = linear, .map = "linear f = {x1, (1 - x1) * x}; return f;",
                         .store = "y.shift", .extra = &extra, .extra_count = 1)));
    download(averages, signal);

    double h = 0;
    for (int t = 0; t < STEPS; t++) {
        h = decay * h + (1 - decay) * samples[t];
        expect(fabs(averages[t] - h) < 1e-4, "wrong average");
    }
    printf("the last of %d averages is %.3f\n", STEPS, averages[STEPS - 1]);
    release(signal);
    ak_device_close(device);
}
