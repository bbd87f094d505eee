/* The example's factorisation, from host memory to host memory. */
#include "examples/tiled/cholesky.h"

#include "benchmarks/speedup/workload.h"
#include "examples/common/command.h"
#include "examples/common/memory_limit.h"
#include "examples/tiled/bodies.h"
#include "examples/tiled/check.h"

#include <stdlib.h>
#include <string.h>

typedef struct factoring {
    tiled_matrix matrix;
    factor_check *check; /* null if nothing is computed */
} factoring;

static void *open_matrix(berth_machine *machine, problem sizes, bool computes)
{
    factoring *job = allocate_or_exit(1, sizeof *job);
    failure why;
    berth_machine_info info;
    command_check(berth_machine_query(machine, &info));
    if (strcmp(info.driver, "sim") == 0)
        command_check(cholesky_calibrate(machine));
    if (!tiled_matrix_create(machine, sizes.size, sizes.tile, &job->matrix, &why))
        command_fail("%s", why.message);
    if (!computes)
        return job;
    tiled_matrix_generate(&job->matrix);
    if (!factor_check_create(&job->matrix, &job->check, &why))
        command_fail("%s", why.message);
    return job;
}

static void factor(void *state, berth_context *context, lap *timed)
{
    factoring *job = state;
    failure why;
    factor_quality quality;
    if (job->check)
        tiled_matrix_generate(&job->matrix);
    lap_begin(job->matrix.machine, context, timed);
    if (!cholesky_factor(context, &job->matrix, &why))
        command_fail("%s", why.message);
    lap_end(job->matrix.machine, context, timed);
    if (job->check && !factor_check_run(job->check, &job->matrix, &quality, &why))
        command_fail("%s", why.message);
}

static void close_matrix(void *state)
{
    factoring *job = state;
    factor_check_destroy(job->check);
    tiled_matrix_destroy(&job->matrix);
    free(job);
}

workload cholesky_workload(void)
{
    return (workload){
        .name = "cholesky",
        .absent = have_cuda_bodies ? NULL : "this build has no cuBLAS or cuSOLVER",
        .real = {.size = 32768, .tile = 2048},
        .simulated = {.size = 98304, .tile = 2048},
        .open = open_matrix,
        .run = factor,
        .close = close_matrix,
    };
}
