/* The random programs, on the ranks of MPI_COMM_WORLD. They use simulated GPUs, unless
 * BERTH_TEST_BACKENDS names other back ends, such as `cuda`. */
#include "tests/runtime/ranks/random/spread.h"

#include <berth/mpi.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SECONDS_PER_PROGRAM = 60,
    EXIT_SKIPPED = 77
};

static uint64_t current_seed, programs_run;

void test_fail(const char *message)
{
    printf("%s\nTo see this program's steps: BERTH_TEST_SEED=%" PRIu64 "\n", message, current_seed);
    _exit(EXIT_FAILURE);
}

/* Whatever one rank lacks, all do. */
void test_skip(const char *reason)
{
    puts(reason);
    MPI_Finalize();
    exit(EXIT_SKIPPED);
}

static void report_hang(int signal)
{
    (void)signal;
    test_fail("Hung");
}

static void announce(struct rig *rig, uint64_t seed)
{
    (void)rig;
    current_seed = seed;
    programs_run++;
    alarm((unsigned)number_from_environment("BERTH_TEST_TIMEOUT", SECONDS_PER_PROGRAM));
}

static berth_status create_context(struct rig *rig, const berth_context_desc *desc)
{
    return berth_mpi_context_create(MPI_COMM_WORLD, desc, &rig->context);
}

static uint64_t sum(struct rig *rig, uint64_t term)
{
    (void)rig;
    uint64_t total;
    MPI_Allreduce(&term, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return total;
}

static void run_on(enum backend backend, const struct world *world)
{
    struct rig rig;
    programs_run = 0;
    rig_open_in(&rig, backend, world);
    run_spread_programs(&rig, false, announce);
    rig_close(&rig);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world->rank == 0)
        printf("%" PRIu64 " programs passed on %d ranks of %s\n", programs_run, world->ranks,
               backend_name(backend));
}

int main(int argc, char **argv)
{
    int level;
    struct world world = {.create_context = create_context, .sum = sum};
    setvbuf(stdout, NULL, _IOLBF, 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = report_hang}, NULL);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.ranks);

    setenv("BERTH_TEST_BACKENDS", "h100x1-threaded", false);
    for (unsigned backend = 1; backend & ON_EVERY_MACHINE; backend <<= 1)
        if (backend_is_chosen(backend))
            run_on(backend, &world);
    if (current_seed == 0 && !getenv("BERTH_TEST_SEED"))
        test_skip("no back end was chosen");
    MPI_Finalize();
    return EXIT_SUCCESS;
}
