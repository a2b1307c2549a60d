#include <akscan.h>
#include <stdio.h>

int main(void) {
    int32_t numbers[] = {1, 2, 3, 4, 5};
    ak_array v = ak_vector(NULL, AK_I32, numbers, 5); // NULL is the host
    if (ak_scan(&v, &v, AK_ADD, NULL)) puts(ak_error());
    for (int k = 0; k < 5; k++) printf("%d\n", numbers[k]); // 1 3 6 10 15
    return numbers[4] != 15;
}
