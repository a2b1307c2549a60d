/* Stream compaction: keeps the readings above a threshold, in order, with no array of flags.
 *
 *     compaction [DEVICE] */
#include "example.h"

enum { COUNT = 10000 };

int main(int argc, char **argv) {
    static float readings[COUNT], results[COUNT];
    for (int k = 0; k < COUNT; k++) readings[k] = (float)(next_random() % 1000) / 10;

    ak_device *device = open_device(argc, argv);
    ak_array all = upload(device, ak_vector(NULL, AK_F32, readings, COUNT));
    ak_array kept = room_for(device, all);

    // The threshold is a scalar and not part of the text, so a new one needs no new kernel.
    float threshold = 90;
    int64_t count = 0;
    ak_array limit = ak_scalar(AK_F32, &threshold), found = ak_scalar(AK_I64, &count);
    must(ak_findall(&kept, &found, &all,
                    AK_WITH(.map = "x > x1", .store = "x", .extra = &limit, .extra_count = 1)));
    kept.shape[0] = count;
    download(results, kept);

    int expected = 0;
    for (int k = 0; k < COUNT; k++)
        if (readings[k] > threshold) expect(results[expected++] == readings[k], "wrong reading");
    expect(count == expected, "wrong count");
    printf("kept %d of %d readings\n", expected, COUNT);
    release(all);
    release(kept);
    ak_device_close(device);
}
