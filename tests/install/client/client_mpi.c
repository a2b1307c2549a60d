/* Links to akscan_mpi, and so to MPI, without starting it. */
#include <akscan_mpi.h>

int main(void) {
    return ak_mpi_error() == NULL;
}
