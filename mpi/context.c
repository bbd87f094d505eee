/* Checks what the caller gives, and makes a context on a network of MPI. */
#include <berth/mpi.h>

#include "mpi/errors.h"
#include "mpi/shares.h"
#include "mpi/transport.h"

static berth_status refuse(const char *why)
{
    return berth_network_fail(BERTH_ERROR_INVALID, "%s", why);
}

/* MPI would abort on any of these. */
static berth_status check_communicator(MPI_Comm communicator)
{
    int started = 0, finalised = 0, is_inter = 0;
    (void)MPI_Initialized(&started);
    (void)MPI_Finalized(&finalised);
    if (!started)
        return refuse("MPI has not been started: call MPI_Init_thread with MPI_THREAD_MULTIPLE");
    if (finalised)
        return refuse("MPI has been finalised, and it must outlast the context");
    if (communicator == MPI_COMM_NULL || communicator == (MPI_Comm)0)
        return refuse("the communicator is null");
    berth_status status = CALL(MPI_Comm_test_inter, communicator, &is_inter);
    if (status == BERTH_OK && is_inter)
        return refuse("the communicator is an intercommunicator: join its groups first, with "
                      "MPI_Intercomm_merge");
    return status;
}

static berth_status check_thread_level(void)
{
    int level = MPI_THREAD_SINGLE;
    berth_status status = CALL(MPI_Query_thread, &level);
    if (status != BERTH_OK || level == MPI_THREAD_MULTIPLE)
        return status;
    return berth_network_fail(BERTH_ERROR_UNSUPPORTED,
                              "MPI's thread level is MPI_THREAD_%s, and Berth needs "
                              "MPI_THREAD_MULTIPLE: ask MPI_Init_thread for it",
                              level == MPI_THREAD_SERIALIZED ? "SERIALIZED"
                              : level == MPI_THREAD_FUNNELED ? "FUNNELED"
                                                             : "SINGLE");
}

static berth_status duplicate(MPI_Comm communicator, MPI_Comm *copy)
{
    berth_status status = CALL(MPI_Comm_dup, communicator, copy);
    return status == BERTH_OK ? CALL(MPI_Comm_set_errhandler, *copy, MPI_ERRORS_RETURN) : status;
}

static berth_machine *machine_of(const berth_context_desc *desc, size_t desc_size)
{
    size_t end_of_field = offsetof(berth_context_desc, machine) + sizeof(berth_machine *);
    return desc && desc_size >= end_of_field ? desc->machine : NULL;
}

static berth_status open_network(MPI_Comm communicator, berth_machine *machine,
                                 berth_network *network)
{
    channels over = {MPI_COMM_NULL, MPI_COMM_NULL};
    berth_status status = duplicate(communicator, &over.notes);
    /* Ranks that are different programs may have different levels. */
    if (status == BERTH_OK)
        status = all_succeeded(over.notes, check_thread_level());
    if (status == BERTH_OK)
        status = all_succeeded(over.notes, duplicate(over.notes, &over.transfers));
    if (status == BERTH_OK)
        status = all_succeeded(over.notes, find_shares(over.notes, machine, network));
    if (status == BERTH_OK)
        status = transport_open(over, network);
    if (status == BERTH_OK)
        return BERTH_OK;

    if (over.transfers != MPI_COMM_NULL)
        (void)MPI_Comm_free(&over.transfers);
    if (over.notes != MPI_COMM_NULL)
        (void)MPI_Comm_free(&over.notes);
    return status;
}

berth_status berth_mpi_context_create_sized(MPI_Comm communicator, const berth_context_desc *desc,
                                            size_t desc_size, berth_context **context)
{
    berth_network network = {0};
    berth_status status = check_communicator(communicator);
    if (status == BERTH_OK)
        status = open_network(communicator, machine_of(desc, desc_size), &network);
    if (status != BERTH_OK)
        return status;
    return berth_network_context_create_sized(&network, sizeof network, desc, desc_size, context);
}
