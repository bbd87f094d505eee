/* A failure of MPI itself ends the job, since the communicator keeps its default handler. */
#include "examples/world/world.h"

#include <berth/mpi.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    GO_ON = -1 /* in place of an exit status */
};

static int rank, ranks;

static berth_status create_context(const berth_context_desc *desc, berth_context **context)
{
    return berth_mpi_context_create(MPI_COMM_WORLD, desc, context);
}

static bool all_good(bool good, failure *why)
{
    int lowest = good ? ranks : rank;
    MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (lowest == ranks)
        return true;
    MPI_Bcast(why->message, sizeof why->message, MPI_CHAR, lowest, MPI_COMM_WORLD);
    if (world_total(good) > 0)
        failure_set(why, "on rank %d: %s", lowest, why->message);
    return false;
}

static void sum(double *values, size_t count)
{
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static int status_of_rank_0(int status)
{
    MPI_Bcast(&status, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (status != GO_ON)
        MPI_Finalize();
    return status;
}

/* mpirun kills the job once any rank has failed, so the others wait until this one has spoken. */
static void announce_exit(int status, void *unused)
{
    (void)unused;
    (void)fflush(stdout);
    status_of_rank_0(status);
}

void world_follow(void)
{
    int status = status_of_rank_0(GO_ON);
    if (status != GO_ON)
        exit(status);
}

void world_let_go_on(void)
{
    status_of_rank_0(GO_ON);
}

static int count_ranks_on_node(void)
{
    MPI_Comm node;
    int count;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &count);
    MPI_Comm_free(&node);
    return count;
}

rank_team world_start(int *argc, char ***argv)
{
    int level; /* which Berth checks */
    MPI_Init_thread(argc, argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank == 0)
        on_exit(announce_exit, NULL);
    return (rank_team){
        .rank = rank,
        .ranks_on_node = count_ranks_on_node(),
        .grid = berth_rank_grid_of(ranks),
        .create_context = create_context,
        .all_good = all_good,
        .sum = sum,
    };
}

uint64_t world_total(uint64_t own)
{
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return own;
}

uint64_t world_most(uint64_t own)
{
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
    return own;
}

double world_longest(double seconds)
{
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}
