/* A user's MPI program, both C and C++. The last rank sends a number to the first. */
#include <berth/berth.h>
#include <berth/mpi.h>
#include <stdio.h>

static void check(berth_status status)
{
    if (status == BERTH_OK)
        return;
    fprintf(stderr, "%s: %s\n", berth_status_name(status), berth_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    berth_context *context = NULL;
    check(berth_mpi_context_create(MPI_COMM_WORLD, NULL, &context));

    const int rank = berth_context_rank(context), last = berth_context_ranks(context) - 1;
    int number = 100 + rank;
    const berth_data_desc desc = {.shape = BERTH_SHAPE(int, 1), .memory = &number, .owner = last};
    berth_data *data = NULL;
    check(berth_data_define(context, &desc, &data));
    check(berth_data_gather(data, 0));
    check(berth_context_destroy(context));

    if (rank == 0)
        printf("%d\n", number);
    return MPI_Finalize();
}
