/* Where each record begins in a file that all ranks write together: an exclusive sum of the
 * records' sizes, across the ranks.
 *
 *     mpiexec -n 3 mpi_scan [DEVICE] */
#include <akscan_mpi.h>

#include "example.h"

enum { RECORDS = 1000 };

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    // Rank r has records of r + 1 bytes.
    static uint16_t record_sizes[RECORDS];
    static int64_t record_starts[RECORDS];
    for (int k = 0; k < RECORDS; k++) record_sizes[k] = (uint16_t)(rank + 1);

    ak_device *device = open_device(argc, argv);
    ak_array sizes = upload(device, ak_vector(NULL, AK_U16, record_sizes, RECORDS));
    ak_array starts = room_for(device, ak_vector(NULL, AK_I64, NULL, RECORDS));
    if (ak_mpi_scan(&starts, &sizes, AK_ADD, AK_WITH(.flags = AK_EXCLUSIVE), MPI_COMM_WORLD))
        expect(false, ak_mpi_error());
    download(record_starts, starts);

    int64_t first = RECORDS * rank * (rank + 1) / 2;
    for (int k = 0; k < RECORDS; k++)
        expect(record_starts[k] == first + k * (rank + 1), "wrong start");
    printf("rank %d writes from byte %jd\n", rank, (intmax_t)record_starts[0]);
    release(sizes);
    release(starts);
    ak_device_close(device);
    MPI_Finalize();
}
