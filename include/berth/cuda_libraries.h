/* cuBLAS, cuSOLVER and cuSPARSE in task bodies. Optional and header-only: it needs the toolkit's
 * headers, and a program links cudart and only those libraries whose functions it calls here.
 *
 *     cublasHandle_t blas;
 *     berth_status status = berth_task_cublas(task, &blas);
 *     if (status != BERTH_OK)
 *         return status;
 *     return berth_task_check_cublas(task, cublasDaxpy(blas, n, &alpha, x, 1, y, 1));
 *
 * A handle is made by the first task that asks for it on a stream, is bound to that stream, and
 * lasts until the context is destroyed. All source files of a program or shared library share it,
 * so leave its stream and workspace alone, and put back any mode that you change. As with
 * berth_task_state, a task on a caller's stream gets BERTH_ERROR_UNSUPPORTED. */
#ifndef BERTH_CUDA_LIBRARIES_H
#define BERTH_CUDA_LIBRARIES_H

#include <berth/cuda_check.h>

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <stdlib.h>

/* Each gives BERTH_OK for success, and otherwise fails the task with the error's name. */

static inline berth_status berth_task_check_cublas(berth_task *task, cublasStatus_t result)
{
    if (result == CUBLAS_STATUS_SUCCESS)
        return BERTH_OK;
    return berth_task_fail(task, "cuBLAS returned %s", cublasGetStatusName(result));
}

static inline berth_status berth_task_check_cusparse(berth_task *task, cusparseStatus_t result)
{
    if (result == CUSPARSE_STATUS_SUCCESS)
        return BERTH_OK;
    return berth_task_fail(task, "cuSPARSE returned %s", cusparseGetErrorName(result));
}

static inline berth_status berth_task_check_cusolver(berth_task *task, cusolverStatus_t result)
{
    /* cuSOLVER has no function that names its errors. */
    static const char *const names[] = {
        "SUCCESS",          "NOT_INITIALIZED", "ALLOC_FAILED",
        "INVALID_VALUE",    "ARCH_MISMATCH",   "MAPPING_ERROR",
        "EXECUTION_FAILED", "INTERNAL_ERROR",  "MATRIX_TYPE_NOT_SUPPORTED",
        "NOT_SUPPORTED",    "ZERO_PIVOT",
    };
    if (result == CUSOLVER_STATUS_SUCCESS)
        return BERTH_OK;
    if ((size_t)result < sizeof names / sizeof *names)
        return berth_task_fail(task, "cuSOLVER returned CUSOLVER_STATUS_%s", names[result]);
    return berth_task_fail(task, "cuSOLVER returned status %d", (int)result);
}

/* The task's handle. */
static inline berth_status berth_task_cublas(berth_task *task, cublasHandle_t *handle);
static inline berth_status berth_task_cusolver(berth_task *task, cusolverDnHandle_t *handle);
static inline berth_status berth_task_cusparse(berth_task *task, cusparseHandle_t *handle);

/* Uninitialised device memory for a call whose needs only a handle can tell, too late for
 * `scratch_bytes`. There is one such buffer a stream, outside the budget. It grows on demand, and
 * is good for the work enqueued before the next call or the end of the body. */
static inline berth_status berth_task_workspace(berth_task *task, size_t bytes, void **workspace);

/* The rest is implementation. */

/* What NVIDIA advises for Hopper, and enough for earlier GPUs. */
#define BERTH_DETAIL_CUBLAS_WORKSPACE_BYTES ((size_t)32 << 20)

/* A state kind is known by its address, so all source files must agree on one. A weak kind would
 * make every program link every library. These weak pointers refer to nothing until the first
 * caller offers its own file's kind. They are hidden, as a plug-in's kind goes when it unloads. */
#ifdef __cplusplus
extern "C" {
#endif
#define BERTH_DETAIL_SHARED_KIND \
    __attribute__((weak, visibility("hidden"))) const berth_state_kind *
BERTH_DETAIL_SHARED_KIND berth_detail_cublas_kind;
BERTH_DETAIL_SHARED_KIND berth_detail_cusolver_kind;
BERTH_DETAIL_SHARED_KIND berth_detail_cusparse_kind;
BERTH_DETAIL_SHARED_KIND berth_detail_workspace_kind;
#undef BERTH_DETAIL_SHARED_KIND
#ifdef __cplusplus
}
#endif

static inline berth_status berth_detail_shared_state(berth_task *task,
                                                     const berth_state_kind **shared,
                                                     const berth_state_kind *offer, void **state)
{
    if (berth_task_device(task) < 0) {
        (void)berth_task_fail(task, "a task on the host has no CUDA handle or workspace");
        return BERTH_ERROR_TASK; /* spelt out for static analysers */
    }
    const berth_state_kind *kind = __atomic_load_n(shared, __ATOMIC_ACQUIRE);
    if (!kind && __atomic_compare_exchange_n(shared, &kind, offer, false, __ATOMIC_ACQ_REL,
                                             __ATOMIC_ACQUIRE))
        kind = offer;
    return berth_task_state(task, kind, state);
}

typedef struct berth_detail_workspace_state {
    void *memory;
    size_t bytes;
    struct berth_detail_workspace_state *outgrown; /* which a graph may still use */
} berth_detail_workspace_state;

static inline berth_status
berth_detail_workspace_create(berth_task *task, void *user __attribute__((unused)), void **state)
{
    *state = calloc(1, sizeof(berth_detail_workspace_state));
    return *state ? BERTH_OK : berth_task_fail(task, "no host memory for a workspace");
}

static inline void berth_detail_workspace_destroy(void *state)
{
    for (berth_detail_workspace_state *each = (berth_detail_workspace_state *)state, *next; each;
         each = next) {
        next = each->outgrown;
        (void)cudaFree(each->memory);
        free(each);
    }
}

/* An allocation in a stream that is being captured would belong to that graph alone. */
static inline cudaError_t
berth_detail_workspace_grow_for_graphs(berth_detail_workspace_state *workspace, size_t bytes)
{
    berth_detail_workspace_state *old = (berth_detail_workspace_state *)malloc(sizeof *old);
    void *memory = NULL;
    bytes = bytes / 2 < workspace->bytes ? 2 * workspace->bytes : bytes;
    cudaError_t result = old ? cudaMalloc(&memory, bytes) : cudaErrorMemoryAllocation;
    if (result != cudaSuccess) {
        free(old);
        return result;
    }
    *old = *workspace;
    workspace->memory = memory;
    workspace->bytes = bytes;
    workspace->outgrown = old;
    return cudaSuccess;
}

static inline cudaError_t berth_detail_workspace_grow(berth_detail_workspace_state *workspace,
                                                      size_t bytes, cudaStream_t stream)
{
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaError_t result = cudaStreamIsCapturing(stream, &capture);
    if (result != cudaSuccess)
        return result;
    if (capture != cudaStreamCaptureStatusNone || workspace->outgrown)
        return berth_detail_workspace_grow_for_graphs(workspace, bytes);
    void *memory = NULL;
    result = cudaMallocAsync(&memory, bytes, stream);
    if (result == cudaErrorNotSupported) { /* the device has no pools */
        (void)cudaGetLastError();
        return berth_detail_workspace_grow_for_graphs(workspace, bytes);
    }
    if (result != cudaSuccess)
        return result;
    if (workspace->memory)
        result = cudaFreeAsync(workspace->memory, stream);
    workspace->memory = memory;
    workspace->bytes = bytes;
    return result;
}

static inline berth_status berth_task_workspace(berth_task *task, size_t bytes, void **workspace)
{
    static const berth_state_kind kind = {berth_detail_workspace_create,
                                          berth_detail_workspace_destroy, NULL};
    void *state = NULL;
    berth_status status =
        berth_detail_shared_state(task, &berth_detail_workspace_kind, &kind, &state);
    if (status != BERTH_OK)
        return status;
    berth_detail_workspace_state *own = (berth_detail_workspace_state *)state;
    if (bytes > own->bytes)
        status = berth_task_check_cuda(
            task, berth_detail_workspace_grow(own, bytes, berth_task_stream(task)));
    if (status == BERTH_OK)
        *workspace = own->memory;
    return status;
}

typedef struct berth_detail_cublas_state {
    cublasHandle_t handle;
    void *workspace;
} berth_detail_cublas_state;

static inline void berth_detail_cublas_destroy(void *state)
{
    berth_detail_cublas_state *blas = (berth_detail_cublas_state *)state;
    if (blas->handle)
        (void)cublasDestroy(blas->handle);
    (void)cudaFree(blas->workspace);
    free(blas);
}

static inline cublasStatus_t berth_detail_cublas_bind(berth_detail_cublas_state *blas,
                                                      cudaStream_t stream)
{
    cublasHandle_t handle = NULL;
    cublasStatus_t result = cublasCreate(&handle);
    if (result != CUBLAS_STATUS_SUCCESS)
        return result;
    blas->handle = handle;
    result = cublasSetStream(handle, stream);
    if (result != CUBLAS_STATUS_SUCCESS)
        return result;
    /* Last, because setting the stream discards the workspace. */
    return cublasSetWorkspace(handle, blas->workspace, BERTH_DETAIL_CUBLAS_WORKSPACE_BYTES);
}

static inline berth_status
berth_detail_cublas_create(berth_task *task, void *user __attribute__((unused)), void **state)
{
    berth_detail_cublas_state *blas = (berth_detail_cublas_state *)calloc(1, sizeof *blas);
    if (!blas)
        return berth_task_fail(task, "no host memory for a cuBLAS handle");
    berth_status status = berth_task_check_cuda(
        task, cudaMalloc(&blas->workspace, BERTH_DETAIL_CUBLAS_WORKSPACE_BYTES));
    if (status == BERTH_OK)
        status =
            berth_task_check_cublas(task, berth_detail_cublas_bind(blas, berth_task_stream(task)));
    if (status == BERTH_OK)
        *state = blas;
    else
        berth_detail_cublas_destroy(blas);
    return status;
}

static inline berth_status berth_task_cublas(berth_task *task, cublasHandle_t *handle)
{
    static const berth_state_kind kind = {berth_detail_cublas_create, berth_detail_cublas_destroy,
                                          NULL};
    void *state = NULL;
    berth_status status = berth_detail_shared_state(task, &berth_detail_cublas_kind, &kind, &state);
    if (status == BERTH_OK)
        *handle = ((berth_detail_cublas_state *)state)->handle;
    return status;
}

static inline void berth_detail_cusolver_destroy(void *state)
{
    (void)cusolverDnDestroy((cusolverDnHandle_t)state);
}

static inline berth_status
berth_detail_cusolver_create(berth_task *task, void *user __attribute__((unused)), void **state)
{
    cusolverDnHandle_t handle = NULL;
    cusolverStatus_t result = cusolverDnCreate(&handle);
    if (result != CUSOLVER_STATUS_SUCCESS)
        return berth_task_check_cusolver(task, result);
    result = cusolverDnSetStream(handle, berth_task_stream(task));
    if (result == CUSOLVER_STATUS_SUCCESS)
        *state = handle;
    else
        berth_detail_cusolver_destroy(handle);
    return berth_task_check_cusolver(task, result);
}

static inline berth_status berth_task_cusolver(berth_task *task, cusolverDnHandle_t *handle)
{
    static const berth_state_kind kind = {berth_detail_cusolver_create,
                                          berth_detail_cusolver_destroy, NULL};
    void *state = NULL;
    berth_status status =
        berth_detail_shared_state(task, &berth_detail_cusolver_kind, &kind, &state);
    if (status == BERTH_OK)
        *handle = (cusolverDnHandle_t)state;
    return status;
}

static inline void berth_detail_cusparse_destroy(void *state)
{
    (void)cusparseDestroy((cusparseHandle_t)state);
}

static inline berth_status
berth_detail_cusparse_create(berth_task *task, void *user __attribute__((unused)), void **state)
{
    cusparseHandle_t handle = NULL;
    cusparseStatus_t result = cusparseCreate(&handle);
    if (result != CUSPARSE_STATUS_SUCCESS)
        return berth_task_check_cusparse(task, result);
    result = cusparseSetStream(handle, berth_task_stream(task));
    if (result == CUSPARSE_STATUS_SUCCESS)
        *state = handle;
    else
        berth_detail_cusparse_destroy(handle);
    return berth_task_check_cusparse(task, result);
}

static inline berth_status berth_task_cusparse(berth_task *task, cusparseHandle_t *handle)
{
    static const berth_state_kind kind = {berth_detail_cusparse_create,
                                          berth_detail_cusparse_destroy, NULL};
    void *state = NULL;
    berth_status status =
        berth_detail_shared_state(task, &berth_detail_cusparse_kind, &kind, &state);
    if (status == BERTH_OK)
        *handle = (cusparseHandle_t)state;
    return status;
}

#endif
