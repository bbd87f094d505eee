#ifndef MPI_ERRORS_H
#define MPI_ERRORS_H

#include <berth/network.h>

#include <mpi.h>

__attribute__((cold)) berth_status call_failed(const char *name, int code);

static inline berth_status status_of_call(const char *name, int code)
{
    return code == MPI_SUCCESS ? BERTH_OK : call_failed(name, code);
}

/* CALL(MPI_Barrier, communicator) gives a status, and words a failure. */
#define CALL(function, ...) status_of_call(#function, function(__VA_ARGS__))

berth_status out_of_memory(void);

/* Every rank calls it. Returns `own` if that is a failure, or else BERTH_ERROR_NETWORK, in the
 * words of the lowest rank that has one. */
berth_status all_succeeded(MPI_Comm communicator, berth_status own);

#endif
