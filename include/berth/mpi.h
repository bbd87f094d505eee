/* A context that spans the ranks of an MPI communicator: see berth/ranks.h. Link libberth-mpi. */
#ifndef BERTH_MPI_H
#define BERTH_MPI_H

#include <berth/ranks.h>

#include <mpi.h>

BERTH_API berth_status berth_mpi_context_create_sized(MPI_Comm communicator,
                                                      const berth_context_desc *desc,
                                                      size_t desc_size, berth_context **context);

/* Every rank of the intracommunicator calls it, and it blocks until all have. If one fails, all do.
 * MPI must have been started with MPI_THREAD_MULTIPLE, and must outlast the context. Berth talks on
 * a duplicate, so the program's own messages are not disturbed.
 *
 * Ranks of one node that may use the same cores share those out, unless `workers` is set. So do
 * those that see the same GPUs, unless `devices` is set; where several get one GPU, each has its
 * part of the memory as its default budget. */
static inline berth_status berth_mpi_context_create(MPI_Comm communicator,
                                                    const berth_context_desc *desc,
                                                    berth_context **context)
{
    return berth_mpi_context_create_sized(communicator, desc, sizeof *desc, context);
}

#endif
