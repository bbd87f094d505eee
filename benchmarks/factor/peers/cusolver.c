/* One call of cuSOLVER's potrf on a square matrix. Only the lower tiles are copied. */
#include <cusolverDn.h>
#include <stdlib.h>

#include "benchmarks/factor/solver.h"
#include "benchmarks/harness/cuda_errors.h"

typedef struct call {
    tiled_matrix *tiles;
    cudaStream_t stream;
    cusolverDnHandle_t handle;
    cusolverDnParams_t params;
    void *square, *info;
    void *device_workspace, *host_workspace;
    size_t device_bytes, host_bytes;
} call;

static const char *close_call(void *state)
{
    call *self = state;
    free(self->host_workspace);
    cudaFree(self->device_workspace);
    cudaFree(self->info);
    cudaFree(self->square);
    if (self->params)
        cusolverDnDestroyParams(self->params);
    if (self->handle)
        cusolverDnDestroy(self->handle);
    if (self->stream)
        cudaStreamDestroy(self->stream);
    free(self);
    return NULL;
}

static const char *equip(call *self)
{
    uint64_t n = self->tiles->n;
    cudaError_t result = cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking);
    if (result == cudaSuccess)
        result = cudaMalloc(&self->square, n * n * sizeof(double));
    if (result == cudaSuccess)
        result = cudaMalloc(&self->info, sizeof(int));
    if (result != cudaSuccess)
        return cuda_error(result);

    if (cusolverDnCreate(&self->handle) || cusolverDnSetStream(self->handle, self->stream) ||
        cusolverDnCreateParams(&self->params) ||
        cusolverDnXpotrf_bufferSize(self->handle, self->params, CUBLAS_FILL_MODE_LOWER, (int64_t)n,
                                    CUDA_R_64F, self->square, (int64_t)n, CUDA_R_64F,
                                    &self->device_bytes, &self->host_bytes))
        return "cuSOLVER could not be set up";
    if (self->host_bytes > 0 && !(self->host_workspace = malloc(self->host_bytes)))
        return "no memory for cuSOLVER's workspace";
    return cuda_error(cudaMalloc(&self->device_workspace, self->device_bytes));
}

static const char *open_call(tiled_matrix *matrix, void **state)
{
    call *self = calloc(1, sizeof *self);
    if (!self)
        return "out of memory";
    self->tiles = matrix;
    const char *error = equip(self);
    if (error)
        close_call(self);
    else
        *state = self;
    return error;
}

static cudaError_t copy_tile(const call *self, uint64_t i, uint64_t j,
                             enum cudaMemcpyKind direction)
{
    const tiled_matrix *matrix = self->tiles;
    double *tile = tiled_matrix_tile(matrix, i, j);
    double *block = (double *)self->square + (i + j * matrix->n) * matrix->tile;
    size_t pitch = matrix->n * sizeof(double);
    size_t width = tiled_matrix_extent(matrix, i) * sizeof(double);
    size_t height = tiled_matrix_extent(matrix, j);
    if (direction == cudaMemcpyHostToDevice)
        return cudaMemcpy2DAsync(block, pitch, tile, width, width, height, direction, self->stream);
    return cudaMemcpy2DAsync(tile, width, block, pitch, width, height, direction, self->stream);
}

static const char *copy_tiles(const call *self, enum cudaMemcpyKind direction)
{
    cudaError_t result = cudaSuccess;
    for (uint64_t j = 0; j < self->tiles->side; j++)
        for (uint64_t i = j; i < self->tiles->side && result == cudaSuccess; i++)
            result = copy_tile(self, i, j, direction);
    return cuda_error(result == cudaSuccess ? cudaStreamSynchronize(self->stream) : result);
}

static const char *upload(void *state)
{
    return copy_tiles(state, cudaMemcpyHostToDevice);
}

static const char *download(void *state)
{
    return copy_tiles(state, cudaMemcpyDeviceToHost);
}

/* `info` is not read: the check of the factor catches whatever it would tell. */
static const char *factor_on_device(void *state)
{
    const call *self = state;
    int64_t n = (int64_t)self->tiles->n;
    if (cusolverDnXpotrf(self->handle, self->params, CUBLAS_FILL_MODE_LOWER, n, CUDA_R_64F,
                         self->square, n, CUDA_R_64F, self->device_workspace, self->device_bytes,
                         self->host_workspace, self->host_bytes, self->info))
        return "cusolverDnXpotrf failed";
    return cuda_error(cudaStreamSynchronize(self->stream));
}

static const char *factor_with_copies(void *state)
{
    const char *error = upload(state);
    if (!error)
        error = factor_on_device(state);
    return error ? error : download(state);
}

const solver exported[] = {
    {open_call, NULL, factor_with_copies, NULL, close_call},
    {open_call, upload, factor_on_device, download, close_call},
};
