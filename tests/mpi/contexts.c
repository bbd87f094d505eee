/* Contexts on MPI, as a program sees them. */
#include <semaphore.h>
#include <stdlib.h>

#include "examples/common/memory_limit.h"
#include "tests/mpi/cases.h"

static berth_data *define(berth_context *context, int owner, uint64_t *memory, uint64_t length)
{
    berth_data *data;
    const berth_data_desc desc = {
        .shape = BERTH_SHAPE(uint64_t, length), .memory = memory, .owner = owner};
    EXPECT_OK(berth_data_define(context, &desc, &data));
    return data;
}

static berth_status add_up(berth_task *task)
{
    *(uint64_t *)berth_task_data(task, 1) += *(const uint64_t *)berth_task_data(task, 0);
    return BERTH_OK;
}

static const berth_kind add = {.name = "add", .cpu = add_up};

/* The sum of every rank's value, by a chain of tasks that visits each. */
static uint64_t sum_over(berth_context *context, uint64_t own)
{
    int last = berth_context_ranks(context) - 1, self = berth_context_rank(context);
    uint64_t total = own;
    berth_data *previous = NULL;
    for (int owner = 0; owner <= last; owner++) {
        uint64_t *memory = owner == last ? &total : owner == self ? &own : NULL;
        berth_data *next = define(context, owner, memory, 1);
        if (previous)
            EXPECT_OK(BERTH_SUBMIT(context, .kind = &add,
                                   BERTH_DEPS(berth_read(previous), berth_update(next))));
        berth_data_destroy(previous);
        previous = next;
    }
    EXPECT_OK(berth_data_gather(previous, BERTH_EVERY_RANK));
    berth_data_destroy(previous);
    EXPECT_OK(berth_context_wait(context));
    return total;
}

CASE(the_programs_own_messages_are_undisturbed, 2)
{
    /* Berth must neither take a message that is waiting, nor satisfy a receive that is. */
    int early[] = {10, 11}, late = 12, got = 0, arrived = 0;
    MPI_Request requests[2];
    if (rank == 0) {
        MPI_Isend(&early[0], 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&early[1], 1, MPI_INT, 1, 1, MPI_COMM_WORLD, &requests[1]);
    }
    MPI_Request any = MPI_REQUEST_NULL;
    MPI_Irecv(&got, 1, MPI_INT, rank == 0 ? MPI_ANY_SOURCE : MPI_PROC_NULL, MPI_ANY_TAG,
              MPI_COMM_WORLD, &any);

    berth_context *context;
    EXPECT_OK(berth_mpi_context_create(MPI_COMM_WORLD, NULL, &context));
    EXPECT_EQ(sum_over(context, 5 + (uint64_t)rank), 11);
    EXPECT_OK(berth_context_destroy(context));

    MPI_Request_get_status(any, &arrived, MPI_STATUS_IGNORE);
    EXPECT(rank == 1 || !arrived);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int tag = 0; tag < 2 && rank == 1; tag++) {
        MPI_Recv(&got, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        EXPECT_EQ(got, early[tag]);
    }
    if (rank == 1)
        MPI_Send(&late, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&any, MPI_STATUS_IGNORE);
    for (int tag = 0; tag < 2 && rank == 0; tag++)
        MPI_Wait(&requests[tag], MPI_STATUS_IGNORE);
    EXPECT(rank == 1 || got == late);

    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    EXPECT(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
}

CASE(contexts_on_parts_of_the_world_coexist, 4)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    berth_context *part, *whole;
    EXPECT_OK(berth_mpi_context_create(half, NULL, &part));
    MPI_Comm_free(&half);
    EXPECT_OK(berth_mpi_context_create(MPI_COMM_WORLD, NULL, &whole));

    EXPECT_EQ(berth_context_ranks(part), 2);
    EXPECT_EQ(berth_context_rank(part), 1 - rank / 2);
    EXPECT_EQ(sum_over(part, 1u << rank), rank % 2 ? 0xa : 0x5);
    EXPECT_EQ(sum_over(whole, 1u << rank), 0xf);
    EXPECT_OK(berth_context_destroy(part));
    EXPECT_OK(berth_context_destroy(whole));
}

CASE(a_datum_may_be_over_2_gib, 2)
{
    /* The sender touches little of it, so most of its pages cost nothing. */
    const uint64_t length = (UINT64_C(1) << 28) + 1001, stride = 65521;
    failure why;
    int fits = fits_in_memory(3.0 * (double)length * sizeof(uint64_t), "the test", &why);
    MPI_Bcast(&fits, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (!fits)
        test_skip(why.message);
    uint64_t *values = allocate_or_exit(length, sizeof *values);
    for (uint64_t back = 1; back <= length && rank == 0; back += stride)
        values[length - back] = back;

    berth_context *context;
    berth_counters counters;
    EXPECT_OK(berth_mpi_context_create(MPI_COMM_WORLD, NULL, &context));
    EXPECT_OK(berth_data_gather(define(context, 0, values, length), 1));
    EXPECT_OK(berth_context_wait(context));
    EXPECT_OK(berth_context_counters(context, &counters));
    EXPECT_OK(berth_context_destroy(context));

    EXPECT_EQ(rank == 0 ? counters.bytes_sent : counters.bytes_received, length * sizeof *values);
    for (uint64_t back = 1; back <= length; back += stride)
        EXPECT_EQ(values[length - back], back);
    free(values);
}

static sem_t all_submitted;

static berth_status hold_back(berth_task *task)
{
    (void)task;
    return sem_wait(&all_submitted) == 0 ? BERTH_OK : BERTH_ERROR_TASK;
}

/* MPI promises only 32,768 tags. */
CASE(any_number_of_data_may_be_in_flight, 2)
{
    enum {
        COUNT = 100000
    };
    static uint64_t values[COUNT];
    berth_context *context;
    const berth_context_desc desc = {.window = 4 * COUNT};
    EXPECT_OK(berth_mpi_context_create(MPI_COMM_WORLD, &desc, &context));
    /* None can leave before this task ends, and by then rank 1 is waiting for them all. */
    static const berth_kind gate = {.name = "gate", .cpu = hold_back};
    uint64_t one = 1;
    berth_data *increment = define(context, 0, &one, 1);
    sem_init(&all_submitted, 0, 0);
    EXPECT_OK(BERTH_SUBMIT(context, .kind = &gate, BERTH_DEPS(berth_update(increment))));
    for (uint64_t i = 0; i < COUNT; i++) {
        values[i] = rank == 0 ? i : 0;
        berth_data *data = define(context, 0, &values[i], 1);
        EXPECT_OK(BERTH_SUBMIT(context, .kind = &add,
                               BERTH_DEPS(berth_read(increment), berth_update(data))));
        EXPECT_OK(berth_data_gather(data, 1));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    sem_post(&all_submitted);
    EXPECT_OK(berth_context_destroy(context));
    for (uint64_t i = 0; i < COUNT; i++)
        EXPECT_EQ(values[i], i + 1);
}
