/* akscan_mpi.h - scans of an array that is spread over the ranks of an MPI communicator. */
#ifndef AKSCAN_MPI_H
#define AKSCAN_MPI_H

#include <akscan.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As ak_scan, where each slice is the ranks' slices of src joined in rank order. Every rank of
 * `communicator` calls it, with the same operator, flags, running type and number of slices. The
 * parts may differ in length, be empty, and lie on different devices.
 *
 * `init` and `carry_in` count on the rank that comes first in scan order. `carry_out` gets the
 * running value at the end of this rank's part, and `i` counts within that part. Segments and
 * `queue` are refused.
 *
 * The work is finished on return, and every rank returns the same status. */
AK_API ak_status ak_mpi_scan(const ak_array *dst, const ak_array *src, ak_op op,
                             const ak_options *options, MPI_Comm communicator);

/* Describes this thread's latest failure in ak_mpi_scan, and the rank where it arose. */
AK_API const char *ak_mpi_error(void);

#ifdef __cplusplus
}
#endif
#endif /* AKSCAN_MPI_H */
