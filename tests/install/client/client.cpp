// Prints 1 3 6 10, as an exclusive scan from 1.
#include <akscan.h>
#include <cstdio>

int main() {
    double numbers[] = {2, 3, 4, 5}, one = 1;
    ak_array array = ak_vector(nullptr, AK_F64, numbers, 4);
    ak_options options = ak_defaults();
    options.flags = AK_EXCLUSIVE;
    options.init = ak_scalar(AK_F64, &one);
    if (ak_scan(&array, &array, AK_ADD, &options)) std::puts(ak_error());
    std::printf("%g %g %g %g\n", numbers[0], numbers[1], numbers[2], numbers[3]);
}
