#include "mpi/errors.h"

#include <limits.h>

berth_status call_failed(const char *name, int code)
{
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    if (MPI_Error_string(code, text, &length) != MPI_SUCCESS)
        return berth_network_fail(BERTH_ERROR_NETWORK, "%s failed with code %d", name, code);
    return berth_network_fail(BERTH_ERROR_NETWORK, "%s failed: %.*s", name, length, text);
}

berth_status out_of_memory(void)
{
    return berth_network_fail(BERTH_ERROR_OUT_OF_MEMORY, "no memory for messages between ranks");
}

berth_status all_succeeded(MPI_Comm communicator, berth_status own)
{
    int failed = INT_MAX, lowest = INT_MAX;
    if (own != BERTH_OK)
        (void)MPI_Comm_rank(communicator, &failed);
    int code = MPI_Allreduce(&failed, &lowest, 1, MPI_INT, MPI_MIN, communicator);
    if (own != BERTH_OK)
        return own;
    if (code != MPI_SUCCESS)
        return call_failed("MPI_Allreduce", code);
    if (lowest == INT_MAX)
        return BERTH_OK;
    return berth_network_fail(BERTH_ERROR_NETWORK, "rank %d could not make its part of the context",
                              lowest);
}
