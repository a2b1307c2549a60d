/* Ranks players by score, the best first. Their numbers come along, and ties keep their order.
 *
 *     sort [DEVICE] */
#include "example.h"

enum { PLAYERS = 1000 };

int main(int argc, char **argv) {
    float scores[PLAYERS], ranked[PLAYERS];
    int32_t numbers[PLAYERS];
    for (int k = 0; k < PLAYERS; k++) scores[k] = (float)(next_random() % 200) / 2;

    ak_device *device = open_device(argc, argv);
    ak_array table = upload(device, ak_vector(NULL, AK_F32, scores, PLAYERS));
    ak_array who = room_for(device, ak_vector(NULL, AK_I32, NULL, PLAYERS));
    must(ak_sort(&table, &table, AK_DESCENDING, AK_WITH(.indices = who)));
    download(ranked, table);
    download(numbers, who);

    for (int k = 0; k < PLAYERS; k++) expect(ranked[k] == scores[numbers[k]], "wrong player");
    for (int k = 1; k < PLAYERS; k++)
        expect(ranked[k] == ranked[k - 1] ? numbers[k] > numbers[k - 1] : ranked[k] < ranked[k - 1],
               "wrong order");
    printf("player %d wins with %.1f\n", numbers[0], ranked[0]);
    release(table);
    release(who);
    ak_device_close(device);
}
