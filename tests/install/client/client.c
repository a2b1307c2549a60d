/* Prints 1 3 6 10. */
#include <akscan.h>
#include <stdio.h>

int main(void) {
    int32_t numbers[] = {1, 2, 3, 4};
    ak_array array = ak_vector(NULL, AK_I32, numbers, 4);
    if (ak_scan(&array, &array, AK_ADD, NULL)) puts(ak_error());
    printf("%d %d %d %d\n", numbers[0], numbers[1], numbers[2], numbers[3]);
    return ak_version() != AK_VERSION;
}
