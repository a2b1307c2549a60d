/* The linear recurrence h[t] = a[t] h[t-1] + b[t] in parallel: here a moving average of readings
 * that arrive at uneven times, for several sensors at once. It is also the core of a state-space
 * model.
 *
 *     recurrence [DEVICE] */
#include <math.h>

#include "example.h"

enum { STEPS = 10000, SENSORS = 24 };

int main(int argc, char **argv) {
    static float decays[STEPS], terms[STEPS][SENSORS], averages[STEPS][SENSORS];
    for (int t = 0; t < STEPS; t++) {
        decays[t] =
            expf(-(float)(1 + next_random() % 20) / 100); // The longer the wait, the less stays.
        for (int sensor = 0; sensor < SENSORS; sensor++)
            terms[t][sensor] =
                (1 - decays[t]) * (sinf((float)t / 500) + (float)(next_random() % 100) / 100);
    }

    ak_device *device = open_device(argc, argv);
    ak_array h = upload(device, ak_dense(NULL, AK_F32, terms, 2, (int64_t[]){STEPS, SENSORS}));
    ak_array a = upload(device, ak_dense(NULL, AK_F32, decays, 2, (int64_t[]){STEPS, 1}));

    a.shape[1] = SENSORS; // All sensors share each step's factor.
    a.strides[1] = 0;
    must(ak_recurrence(&h, &a, &h, AK_WITH(.axis_mask = AK_AXIS(0))));
    download(averages, h);

    double expected = 0;
    for (int t = 0; t < STEPS; t++) {
        expected = decays[t] * expected + terms[t][SENSORS - 1];
        expect(fabs(averages[t][SENSORS - 1] - expected) < 1e-4, "wrong average");
    }
    printf("the last of %d averages is %.3f\n", STEPS, averages[STEPS - 1][0]);
    release(a);
    release(h);
    ak_device_close(device);
}
