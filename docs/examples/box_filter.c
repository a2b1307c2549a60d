/* Blurs a greyscale image through its summed-area table, from which the sum of any box takes four
 * reads, however large the box.
 *
 *     box_filter DEVICE IN.pgm OUT.pgm */
#include <ctype.h>

#include "example.h"

enum { BOX = 7 };

/* The part of a matrix that begins at (top, left). A view costs nothing. */
static ak_array window(ak_array matrix, int top, int left, const int64_t shape[2]) {
    matrix.offset += top * matrix.strides[0] + left * matrix.strides[1];
    matrix.shape[0] = shape[0];
    matrix.shape[1] = shape[1];
    return matrix;
}

/* table[r][c] is the sum of the pixels above row r and left of column c. */
static ak_array summed_area_table(ak_array image) {
    int64_t shape[] = {image.shape[0] + 1, image.shape[1] + 1};
    uint32_t *zeros = calloc((size_t)(shape[0] * shape[1]), sizeof *zeros);
    expect(zeros, "no memory for the table");
    ak_array table = upload(image.device, ak_dense(NULL, AK_U32, zeros, 2, shape));
    free(zeros);

    ak_array inside = window(table, 1, 1, image.shape);
    must(ak_scan(&inside, &image, AK_ADD, AK_WITH(.axis_mask = AK_AXIS(1))));
    must(ak_scan(&inside, &inside, AK_ADD, AK_WITH(.axis_mask = AK_AXIS(0))));
    return table;
}

/* Along an axis past the rank each slice is one element, so this scan is just its map. The table
 * may have wrapped around; the differences are right all the same. */
static void average_boxes(ak_array blurred, ak_array table) {
    uint32_t area = BOX * BOX;
    ak_array corner = window(table, BOX, BOX, blurred.shape);
    ak_array others[] = {window(table, 0, BOX, blurred.shape), window(table, BOX, 0, blurred.shape),
                         window(table, 0, 0, blurred.shape), ak_scalar(AK_U32, &area)};
    must(ak_scan(&blurred, &corner, AK_ADD,
                 AK_WITH(.axis_mask = AK_AXIS(2), .map = "(x - x1 - x2 + x3) / x4", .extra = others,
                         .extra_count = 4)));
}

/* A number from a PGM header, and the one space after it. */
static int64_t read_number(FILE *file) {
    int c = getc(file);
    for (bool in_comment = false; c != EOF && (in_comment || c == '#' || isspace(c));
         c = getc(file))
        in_comment = c == '#' || (in_comment && c != '\n');
    int64_t number = 0;
    for (; isdigit(c) && number < 100000; c = getc(file)) number = 10 * number + c - '0';
    expect(isspace(c), "the image's header is damaged");
    return number;
}

static ak_array read_image(const char *path) {
    FILE *file = fopen(path, "rb");
    expect(file, "cannot open the image");
    int letter = getc(file), digit = getc(file);
    expect(letter == 'P' && digit == '5', "the image is not a binary PGM");
    int64_t width = read_number(file), height = read_number(file);
    expect(read_number(file) == 255, "the image's greatest value is not 255");
    expect(width >= BOX && height >= BOX, "the image is smaller than the box");
    ak_array image = room_for(NULL, ak_dense(NULL, AK_U8, NULL, 2, (int64_t[]){height, width}));
    expect(fread(image.data, (size_t)width, (size_t)height, file) == (size_t)height,
           "the image is cut short");
    fclose(file);
    return image;
}

static void write_image(const char *path, ak_array image) {
    size_t height = (size_t)image.shape[0], width = (size_t)image.shape[1];
    FILE *file = fopen(path, "wb");
    expect(file, "cannot create the result");
    fprintf(file, "P5\n%zu %zu\n255\n", width, height);
    expect(fwrite(image.data, width, height, file) == height && !fclose(file),
           "cannot write the result");
}

static void check(ak_array blurred, ak_array image) {
    const uint8_t *pixels = image.data, *result = blurred.data;
    for (int64_t r = 0; r < blurred.shape[0]; r++) {
        for (int64_t c = 0; c < blurred.shape[1]; c++) {
            int sum = 0;
            for (int k = 0; k < BOX * BOX; k++)
                sum += pixels[(r + k / BOX) * image.shape[1] + c + k % BOX];
            expect(*result++ == sum / (BOX * BOX), "wrong pixel");
        }
    }
}

int main(int argc, char **argv) {
    expect(argc == 4, "usage: box_filter DEVICE IN.pgm OUT.pgm");
    ak_device *device = open_device(argc, argv);
    ak_array picture = read_image(argv[2]);
    int64_t shape[] = {picture.shape[0] - BOX + 1, picture.shape[1] - BOX + 1};
    ak_array result = room_for(NULL, ak_dense(NULL, AK_U8, NULL, 2, shape));

    ak_array image = upload(device, picture), blurred = room_for(device, result);
    ak_array table = summed_area_table(image);
    average_boxes(blurred, table);
    must(ak_copy(&result, &blurred));

    check(result, picture);
    write_image(argv[3], result);
    printf("wrote %s\n", argv[3]);
    ak_array arrays[] = {picture, result, image, blurred, table};
    for (int k = 0; k < 5; k++) release(arrays[k]);
    ak_device_close(device);
}
