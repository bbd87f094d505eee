/* Each case is an MPI job of its own, which `run` launches. A failure on any rank ends the job. */
#ifndef BERTH_TESTS_MPI_CASES_H
#define BERTH_TESTS_MPI_CASES_H

#include <berth/berth.h>
#include <berth/mpi.h>

#include "tests/fixtures/expect.h"

struct mpi_case {
    const char *name;
    int ranks;
    bool starts_mpi; /* itself, and finalises it */
    void (*run)(void);
};

#define DEFINE_CASE(name, ranks, starts_mpi)                            \
    static void name(void);                                             \
    __attribute__((constructor)) static void enlist_##name(void)        \
    {                                                                   \
        case_enlist((struct mpi_case){#name, ranks, starts_mpi, name}); \
    }                                                                   \
    static void name(void)

#define CASE(name, ranks) DEFINE_CASE(name, ranks, false)
#define BARE_CASE(name, ranks) DEFINE_CASE(name, ranks, true)

void case_enlist(struct mpi_case added);

/* In MPI_COMM_WORLD, once start_mpi has been called. */
extern int rank, ranks;
void start_mpi(int thread_level);

/* Of malloc and calloc in this program, but not in MPI, on the calling thread. */
extern _Thread_local uint64_t allocations;
extern _Thread_local uint64_t failing_allocation; /* by that count; zero for none */

#endif
