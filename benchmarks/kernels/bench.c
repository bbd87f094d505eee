#include "benchmarks/kernels/bench.h"

#include <stdlib.h>

#include "benchmarks/harness/figure.h"
#include "examples/common/command.h"

static const size_t BLAS_WORKSPACE_BYTES = (size_t)32 << 20;
/* In case a call waits for the device, which would otherwise hang. */
static const double LONGEST_HOLD = 0.2;

void must(int result, const char *call)
{
    if (result != 0)
        command_fail("%s returned %d", call, result);
}

static size_t elements(const bench *self)
{
    return (size_t)self->tile * (size_t)self->tile;
}

static void *on_device(size_t bytes)
{
    void *memory = NULL;
    MUST(cudaMalloc(&memory, bytes));
    return memory;
}

/* Dense values, since a GPU runs faster on zeros. */
static double *make_tile(const bench *self, int below_diagonal)
{
    size_t bytes = elements(self) * sizeof(double);
    double *values = malloc(bytes), *next = values;
    if (!values)
        command_fail("no memory for a tile of order %d", self->tile);
    for (int column = 0; column < self->tile; column++)
        for (int row = below_diagonal; row < below_diagonal + self->tile; row++)
            *next++ = row == column ? self->tile + 1 : 1.0 / (1 + abs(row - column));
    double *tile = on_device(bytes);
    MUST(cudaMemcpy(tile, values, bytes, cudaMemcpyHostToDevice));
    free(values);
    return tile;
}

static void lane_open(const bench *self, lane *made, int priority)
{
    MUST(cudaStreamCreateWithPriority(&made->stream, cudaStreamNonBlocking, priority));
    MUST(cudaEventCreate(&made->done));
    made->tiles = on_device(CALLS * elements(self) * sizeof(double));
    made->info = on_device(sizeof *made->info);
    made->blas_workspace = on_device(BLAS_WORKSPACE_BYTES);
    MUST(cublasCreate(&made->blas));
    MUST(cublasSetStream(made->blas, made->stream));
    MUST(cublasSetWorkspace(made->blas, made->blas_workspace, BLAS_WORKSPACE_BYTES));
    MUST(cusolverDnCreate(&made->solver));
    MUST(cusolverDnSetStream(made->solver, made->stream));
    MUST(cusolverDnDpotrf_bufferSize(made->solver, CUBLAS_FILL_MODE_LOWER, self->tile, made->tiles,
                                     self->tile, &made->solver_length));
    made->solver_workspace = on_device((size_t)made->solver_length * sizeof(double));
}

void bench_open(bench *self, int tile)
{
    self->tile = tile;
    self->diagonal = make_tile(self, 0);
    self->below = make_tile(self, tile);
    MUST(cudaEventCreate(&self->start));
    int lowest, highest;
    MUST(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    for (int index = 0; index <= LANES; index++)
        lane_open(self, &self->lanes[index], index == URGENT_LANE ? highest : lowest);

    /* A kernel is loaded at its first call, which would wait for held lanes. */
    for (routine which = 0; which < ROUTINES; which++) {
        bench_begin(self, which);
        self->queued = true;
        for (int index = 0; index <= LANES; index++)
            bench_call(self, index, which, 1);
        bench_finish(self);
    }
}

void bench_close(bench *self)
{
    for (lane *each = self->lanes; each <= self->lanes + LANES; each++) {
        MUST(cusolverDnDestroy(each->solver));
        MUST(cublasDestroy(each->blas));
        void *blocks[] = {each->solver_workspace, each->blas_workspace, each->info, each->tiles};
        for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
            MUST(cudaFree(blocks[i]));
        MUST(cudaEventDestroy(each->done));
        MUST(cudaStreamDestroy(each->stream));
    }
    MUST(cudaEventDestroy(self->start));
    MUST(cudaFree(self->below));
    MUST(cudaFree(self->diagonal));
}

static void hold(void *argument)
{
    bench *self = argument;
    for (double since = now(); !self->queued && now() - since < LONGEST_HOLD;)
        continue;
}

void bench_begin(bench *self, routine which)
{
    cudaStream_t first = self->lanes[0].stream;
    const double *original = which == POTRF || which == SYRK ? self->diagonal : self->below;
    for (int index = 0; index <= LANES; index++)
        for (size_t call = 0; call < CALLS; call++)
            MUST(cudaMemcpyAsync(self->lanes[index].tiles + call * elements(self), original,
                                 elements(self) * sizeof(double), cudaMemcpyDeviceToDevice, first));
    MUST(cudaDeviceSynchronize());
    self->queued = false;
    MUST(cudaLaunchHostFunc(first, hold, self));
    MUST(cudaEventRecord(self->start, first));
    for (int index = 1; index <= LANES; index++)
        MUST(cudaStreamWaitEvent(self->lanes[index].stream, self->start, 0));
}

static void call_once(const bench *self, const lane *in, routine which, double *tile)
{
    static const double one = 1, minus_one = -1;
    const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
    int n = self->tile;
    if (which == POTRF)
        MUST(cusolverDnDpotrf(in->solver, lower, n, tile, n, in->solver_workspace,
                              in->solver_length, in->info));
    else if (which == TRSM)
        MUST(cublasDtrsm(in->blas, CUBLAS_SIDE_RIGHT, lower, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, n,
                         n, &one, self->diagonal, n, tile, n));
    else if (which == SYRK)
        MUST(cublasDsyrk(in->blas, lower, CUBLAS_OP_N, n, n, &minus_one, self->below, n, &one, tile,
                         n));
    else
        MUST(cublasDgemm(in->blas, CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &minus_one, self->below, n,
                         self->diagonal, n, &one, tile, n));
}

void bench_call(bench *self, int index, routine which, int calls)
{
    const lane *in = &self->lanes[index];
    for (int call = 0; call < calls; call++)
        call_once(self, in, which, in->tiles + (size_t)(call % CALLS) * elements(self));
    MUST(cudaEventRecord(in->done, in->stream));
}

void bench_finish(bench *self)
{
    self->queued = true;
    MUST(cudaDeviceSynchronize());
}

double bench_seconds(const bench *self, int index)
{
    float milliseconds;
    MUST(cudaEventElapsedTime(&milliseconds, self->start, self->lanes[index].done));
    return 1e-3 * milliseconds;
}
