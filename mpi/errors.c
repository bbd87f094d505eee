#include "mpi/errors.h"

#include <limits.h>
#include <stdio.h>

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
    int lowest = INT_MAX;
    char cause[512] = "";
    if (own != BERTH_OK) {
        (void)MPI_Comm_rank(communicator, &lowest);
        (void)snprintf(cause, sizeof cause, "%s", berth_last_error());
    }
    berth_status status =
        CALL(MPI_Allreduce, MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, communicator);
    if (status != BERTH_OK || lowest == INT_MAX)
        return status;
    status = CALL(MPI_Bcast, cause, sizeof cause, MPI_CHAR, lowest, communicator);
    if (status != BERTH_OK)
        return status;
    if (own != BERTH_OK)
        return own;
    return berth_network_fail(BERTH_ERROR_NETWORK,
                              "rank %d could not make its part of the context: %s", lowest, cause);
}
