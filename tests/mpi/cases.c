/* Runs the case that is named, or else lists them with their ranks. */
#include "tests/mpi/cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_SKIPPED = 77
};

static struct mpi_case cases[64];
static size_t case_count;

int rank, ranks;
_Thread_local uint64_t allocations, failing_allocation;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);

void *__wrap_malloc(size_t bytes)
{
    return ++allocations == failing_allocation ? NULL : __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return ++allocations == failing_allocation ? NULL : __real_calloc(count, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

void case_enlist(struct mpi_case added)
{
    EXPECT(case_count < COUNT_OF(cases));
    cases[case_count++] = added;
}

void start_mpi(int thread_level)
{
    int provided;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
}

void test_fail(const char *message)
{
    fprintf(stderr, "rank %d: %s\n", rank, message);
    _exit(EXIT_FAILURE);
}

/* Every rank must skip. */
void test_skip(const char *reason)
{
    if (rank == 0)
        puts(reason);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    _exit(EXIT_SKIPPED);
}

static void run(const struct mpi_case *chosen)
{
    if (!chosen->starts_mpi) {
        start_mpi(MPI_THREAD_MULTIPLE);
        EXPECT_EQ(ranks, chosen->ranks);
    }
    chosen->run();
    if (!chosen->starts_mpi)
        MPI_Finalize();
}

int main(int argc, char **argv)
{
    for (const struct mpi_case *each = cases; each < cases + case_count; each++) {
        if (argc == 1) {
            printf("%s %d\n", each->name, each->ranks);
        } else if (strcmp(argv[1], each->name) == 0) {
            run(each);
            return 0;
        }
    }
    if (argc > 1)
        FAIL_TEST("there is no case %s", argv[1]);
    return 0;
}
