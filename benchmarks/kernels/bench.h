/* Times single library calls on tiles, in plain CUDA. Any failure ends the program. */
#ifndef BENCHMARKS_KERNELS_BENCH_H
#define BENCHMARKS_KERNELS_BENCH_H

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <stdatomic.h>

enum {
    LANES = 8,
    URGENT_LANE = LANES, /* one more, at the highest priority */
    CALLS = 4            /* that a lane makes in a row, each on a tile of its own */
};

typedef enum routine {
    POTRF,
    TRSM,
    SYRK,
    GEMM,
    ROUTINES
} routine;

typedef struct lane {
    cudaStream_t stream;
    cudaEvent_t done;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    void *blas_workspace;
    double *solver_workspace, *tiles;
    int solver_length;
    int *info;
} lane;

typedef struct bench {
    int tile;
    double *diagonal, *below; /* tiles that are only read */
    lane lanes[LANES + 1];
    cudaEvent_t start;
    atomic_bool queued;
} bench;

void must(int result, const char *call);
#define MUST(call) must((int)(call), #call)

void bench_open(bench *self, int tile);
void bench_close(bench *self);

/* Restores the tiles, and holds the lanes until bench_finish, so that the host's speed does not
 * count in the device's times. */
void bench_begin(bench *self, routine which);
void bench_call(bench *self, int index, routine which, int calls);
void bench_finish(bench *self);

/* From the release of the lanes until that one had finished. */
double bench_seconds(const bench *self, int index);

#endif
