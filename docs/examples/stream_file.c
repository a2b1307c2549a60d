/* The running sum of a file's bytes, written as 64-bit integers. The file may be larger than any
 * memory: a carry takes the sum from each chunk to the next, and never leaves the device.
 *
 *     stream_file DEVICE IN OUT */
#include "example.h"

enum { CHUNK = 1 << 12 }; /* Small, so that a small file has several. For speed, take megabytes. */

int main(int argc, char **argv) {
    expect(argc == 4, "usage: stream_file DEVICE IN OUT");
    FILE *in = fopen(argv[2], "rb");
    expect(in, "cannot open the input");
    FILE *out = fopen(argv[3], "wb");
    expect(out, "cannot create the output");

    static uint8_t bytes[CHUNK];
    static uint64_t sums[CHUNK];
    uint64_t total = 0;
    ak_device *device = open_device(argc, argv);
    ak_array src = room_for(device, ak_vector(NULL, AK_U8, NULL, CHUNK));
    ak_array dst = room_for(device, ak_vector(NULL, AK_U64, NULL, CHUNK));
    ak_array carry = upload(device, ak_scalar(AK_U64, &total));

    // One plan serves every chunk, including the short one at the end.
    ak_options *options = AK_WITH(.carry_in = carry, .carry_out = carry);
    ak_plan *plan;
    must(ak_plan_create(AK_SCAN, &dst, &src, AK_ADD, options, &plan));

    for (size_t count; (count = fread(bytes, 1, CHUNK, in)) > 0;) {
        ak_array chunk = ak_vector(NULL, AK_U8, bytes, (int64_t)count);
        src.shape[0] = dst.shape[0] = chunk.shape[0];
        must(ak_copy(&src, &chunk));
        must(ak_plan_run(plan, &dst, &src, options));
        download(sums, dst);
        expect(fwrite(sums, sizeof *sums, count, out) == count, "cannot write the output");

        for (size_t k = 0; k < count; k++) {
            total += bytes[k];
            expect(sums[k] == total, "wrong sum");
        }
    }
    expect(!ferror(in) && !fclose(in), "cannot read the input");
    expect(!fclose(out), "cannot write the output");
    printf("the bytes sum to %ju\n", (uintmax_t)total);

    ak_plan_destroy(plan);
    release(src);
    release(dst);
    release(carry);
    ak_device_close(device);
}
