/* What making a context refuses, with no abort and no rank left waiting. */
#include "tests/mpi/cases.h"

#define EXPECT_REFUSAL(communicator, desc, ...)                                            \
    do {                                                                                   \
        berth_context *context = NULL;                                                     \
        EXPECT_ERROR(berth_mpi_context_create(communicator, desc, &context), __VA_ARGS__); \
        EXPECT(!context);                                                                  \
    } while (0)

static void expect_a_good_context(void)
{
    berth_context *context;
    EXPECT_OK(berth_mpi_context_create(MPI_COMM_WORLD, NULL, &context));
    EXPECT_OK(berth_context_destroy(context));
}

BARE_CASE(mpi_must_be_running, 2)
{
    EXPECT_REFUSAL(MPI_COMM_WORLD, NULL, BERTH_ERROR_INVALID, "has not been started");
    start_mpi(MPI_THREAD_MULTIPLE);
    expect_a_good_context();
    MPI_Finalize();
    EXPECT_REFUSAL(MPI_COMM_WORLD, NULL, BERTH_ERROR_INVALID, "has been finalised");
}

BARE_CASE(the_thread_level_must_be_multiple, 2)
{
    start_mpi(MPI_THREAD_SERIALIZED);
    EXPECT_REFUSAL(MPI_COMM_WORLD, NULL, BERTH_ERROR_UNSUPPORTED, "is MPI_THREAD_SERIALIZED",
                   "needs MPI_THREAD_MULTIPLE");
    MPI_Finalize();
}

CASE(the_communicator_must_be_of_one_group, 2)
{
    EXPECT_REFUSAL(MPI_COMM_NULL, NULL, BERTH_ERROR_INVALID, "is null");
    MPI_Comm bridge;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &bridge);
    EXPECT_REFUSAL(bridge, NULL, BERTH_ERROR_INVALID, "intercommunicator");
    MPI_Comm_free(&bridge);
}

static int duplicates_made, duplicates_freed;

static int count_duplicate(MPI_Comm original, int key, void *user, void *value, void *copy,
                           int *keep)
{
    duplicates_made++;
    return MPI_COMM_DUP_FN(original, key, user, value, copy, keep);
}

static int count_free(MPI_Comm freed, int key, void *value, void *user)
{
    (void)freed, (void)key, (void)value, (void)user;
    duplicates_freed++;
    return MPI_SUCCESS;
}

CASE(no_communicator_is_left_behind, 2)
{
    int key;
    MPI_Comm_create_keyval(count_duplicate, count_free, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    expect_a_good_context();
    EXPECT_REFUSAL(MPI_COMM_WORLD, &(berth_context_desc){.streams = 99}, BERTH_ERROR_INVALID, "99");
    EXPECT_AT_LEAST(duplicates_made, 2);
    EXPECT_EQ(duplicates_freed, duplicates_made);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
    MPI_Comm_free_keyval(&key);
}

CASE(a_bad_descriptor_on_one_rank_fails_all, 3)
{
    const berth_context_desc desc = {.streams = rank == 1 ? 99 : 0};
    if (rank == 1)
        EXPECT_REFUSAL(MPI_COMM_WORLD, &desc, BERTH_ERROR_INVALID, "99");
    else
        EXPECT_REFUSAL(MPI_COMM_WORLD, &desc, BERTH_ERROR_NETWORK, "rank 1", "99");
    expect_a_good_context();
}

CASE(no_memory_on_one_rank_fails_all, 2)
{
    expect_a_good_context(); /* so that the default machine is there */
    uint64_t refusals = 0;
    for (int injected = true, nth = 1; injected; nth++) {
        berth_context *context = NULL;
        failing_allocation = rank == 1 ? allocations + (uint64_t)nth : 0;
        berth_status status = berth_mpi_context_create(MPI_COMM_WORLD, NULL, &context);
        injected = allocations >= failing_allocation;
        failing_allocation = 0;
        MPI_Bcast(&injected, 1, MPI_INT, 1, MPI_COMM_WORLD);

        if (!injected)
            EXPECT_OK(status);
        else if (rank == 1)
            EXPECT_STATUS(status, BERTH_ERROR_OUT_OF_MEMORY);
        else
            EXPECT_ERROR(status, BERTH_ERROR_NETWORK, "rank 1", "memory");
        EXPECT_OK(berth_context_destroy(context));
        refusals += status != BERTH_OK;
    }
    EXPECT_AT_LEAST(refusals, 4);
}
