/* A small recurrent cell over a batch of sequences. Its tanh makes the step non-associative, so
 * this is no scan: ak_loop runs each sequence in order, and the sequences in parallel.
 *
 *     recurrent_cell [DEVICE] */
#include <math.h>

#include "example.h"

enum { STEPS = 50, BATCH = 64 };

/* Compiles code here, and keeps its text for the device. */
#define WITH_TEXT(name, ...) __VA_ARGS__ static const char name[] = #__VA_ARGS__;

// clang-format off
WITH_TEXT(state_text, typedef struct { float h[4]; } state;)

WITH_TEXT(cell_text,
    state cell(state before, float input) {
        state after;
        for (int k = 0; k < 4; k++)
            after.h[k] = tanhf(0.5F * before.h[k] - 0.3F * before.h[(k + 1) % 4] + input / (float)(k + 1));
        return after;
    })
// clang-format on

int main(int argc, char **argv) {
    static float inputs[STEPS][BATCH], outputs[STEPS][BATCH];
    static state last[BATCH];
    for (int t = 0; t < STEPS; t++)
        for (int b = 0; b < BATCH; b++) inputs[t][b] = (float)(next_random() % 200) / 100 - 1;

    ak_type state_type;
    ak_op step;
    must(ak_type_define("state", state_text, sizeof(state), _Alignof(state), &state_type));
    must(ak_step_define("carry = cell(carry, x); y = carry.h[0] + carry.h[3];", cell_text, &step));

    ak_device *device = open_device(argc, argv);
    ak_array x = upload(device, ak_dense(NULL, AK_F32, inputs, 2, (int64_t[]){STEPS, BATCH}));
    ak_array y = room_for(device, x);
    ak_array states = room_for(device, ak_vector(NULL, state_type, NULL, BATCH));
    const state rest = {{0}};
    must(ak_loop(&y, &x, step,
                 AK_WITH(.axis_mask = AK_AXIS(0), .init = ak_scalar(state_type, &rest),
                         .carry_out = states)));
    download(outputs, y);
    download(last, states);

    for (int b = 0; b < BATCH; b++) {
        state s = rest;
        for (int t = 0; t < STEPS; t++) {
            s = cell(s, inputs[t][b]);
            expect(fabsf(outputs[t][b] - (s.h[0] + s.h[3])) < 1e-4F, "wrong output");
        }
        expect(fabsf(last[b].h[1] - s.h[1]) < 1e-4F, "wrong final state");
    }
    printf("ran %d sequences of %d steps\n", BATCH, STEPS);
    release(x);
    release(y);
    release(states);
    ak_device_close(device);
}
