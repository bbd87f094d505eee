/* CUDASTF's stream back end, with the tasks, the order and the library calls of Berth's example.
 * One context serves every run, so its streams and its cache of device memory are warm. */
#include "benchmarks/harness/cudastf.cuh"

#include "benchmarks/factor/solver.h"

#include <cublas_v2.h>
#include <cusolverDn.h>

namespace
{

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
constexpr size_t blas_workspace_bytes = size_t{32} << 20;
const double one = 1, minus_one = -1;

template <typename Status> void check(Status status, const char *call)
{
    if (status != Status{})
        throw std::runtime_error(std::string(call) + " returned " + std::to_string(status));
}

/* One stream's handles and workspaces, so that no task has to rebind or allocate any. */
struct libraries {
    cublasHandle_t blas = nullptr;
    cusolverDnHandle_t solver = nullptr;
    void *blas_workspace = nullptr;
    double *potrf_workspace = nullptr;
    int potrf_length = 0;
    int *info = nullptr; /* not read: the check of the factor catches whatever it would tell */

    libraries(const libraries &) = delete;

    explicit libraries(cudaStream_t stream)
    {
        check(cudaMalloc(&blas_workspace, blas_workspace_bytes), "cudaMalloc");
        check(cudaMalloc(&info, sizeof *info), "cudaMalloc");
        check(cublasCreate(&blas), "cublasCreate");
        check(cublasSetStream(blas, stream), "cublasSetStream");
        check(cublasSetWorkspace(blas, blas_workspace, blas_workspace_bytes), "cublasSetWorkspace");
        check(cusolverDnCreate(&solver), "cusolverDnCreate");
        check(cusolverDnSetStream(solver, stream), "cusolverDnSetStream");
    }

    ~libraries()
    {
        cusolverDnDestroy(solver);
        cublasDestroy(blas);
        cudaFree(potrf_workspace);
        cudaFree(info);
        cudaFree(blas_workspace);
    }

    void potrf(int n, double *a, cudaStream_t stream)
    {
        int length = 0;
        check(cusolverDnDpotrf_bufferSize(solver, lower, n, a, n, &length), "potrf_bufferSize");
        if (length > potrf_length) {
            if (potrf_workspace)
                check(cudaFreeAsync(potrf_workspace, stream), "cudaFreeAsync");
            check(cudaMallocAsync(&potrf_workspace, length * sizeof(double), stream),
                  "cudaMallocAsync");
            potrf_length = length;
        }
        check(cusolverDnDpotrf(solver, lower, n, a, n, potrf_workspace, length, info), "potrf");
    }
};

class factoriser
{
  public:
    explicit factoriser(tiled_matrix &matrix) : matrix(matrix), tiles(matrix.side * matrix.side)
    {
    }

    void factor()
    {
        for (uint64_t j = 0; j < matrix.side; j++)
            for (uint64_t i = j; i < matrix.side; i++)
                wrap(i, j);

        for (uint64_t k = 0; k < matrix.side; k++) {
            potrf(k);
            for (uint64_t i = k + 1; i < matrix.side; i++)
                trsm(i, k);
            for (uint64_t i = k + 1; i < matrix.side; i++) {
                syrk(i, k);
                for (uint64_t j = k + 1; j < i; j++)
                    gemm(i, j, k);
            }
            /* Dropping a finished column starts its write-back, which then overlaps the rest. */
            for (uint64_t i = k; i < matrix.side; i++)
                slot(i, k).reset();
        }
        wait_for(context);
    }

    void finalize()
    {
        context.finalize();
    }

  private:
    /* Of one dimension, so that a tile travels in one plain copy. */
    using tile = stf::logical_data<stf::slice<double>>;

    std::optional<tile> &slot(uint64_t i, uint64_t j)
    {
        return tiles[i + j * matrix.side];
    }

    int extent(uint64_t i) const
    {
        return static_cast<int>(tiled_matrix_extent(&matrix, i));
    }

    libraries &on(cudaStream_t stream)
    {
        return per_stream.try_emplace(stream, stream).first->second;
    }

    void wrap(uint64_t i, uint64_t j)
    {
        size_t elements = tiled_matrix_extent(&matrix, i) * tiled_matrix_extent(&matrix, j);
        slot(i, j).emplace(
            context.logical_data(stf::make_slice(tiled_matrix_tile(&matrix, i, j), elements)));
    }

    void potrf(uint64_t k)
    {
        context.task(place, slot(k, k)->rw())->*[&](cudaStream_t stream, auto a) {
            on(stream).potrf(extent(k), a.data_handle(), stream);
        };
    }

    void trsm(uint64_t i, uint64_t k)
    {
        auto body = [&](cudaStream_t stream, auto l, auto b) {
            check(cublasDtrsm(on(stream).blas, CUBLAS_SIDE_RIGHT, lower, CUBLAS_OP_T,
                              CUBLAS_DIAG_NON_UNIT, extent(i), extent(k), &one, l.data_handle(),
                              extent(k), b.data_handle(), extent(i)),
                  "trsm");
        };
        context.task(place, slot(k, k)->read(), slot(i, k)->rw())->*body;
    }

    void syrk(uint64_t i, uint64_t k)
    {
        auto body = [&](cudaStream_t stream, auto a, auto c) {
            check(cublasDsyrk(on(stream).blas, lower, CUBLAS_OP_N, extent(i), extent(k), &minus_one,
                              a.data_handle(), extent(i), &one, c.data_handle(), extent(i)),
                  "syrk");
        };
        context.task(place, slot(i, k)->read(), slot(i, i)->rw())->*body;
    }

    void gemm(uint64_t i, uint64_t j, uint64_t k)
    {
        auto body = [&](cudaStream_t stream, auto a, auto b, auto c) {
            check(cublasDgemm(on(stream).blas, CUBLAS_OP_N, CUBLAS_OP_T, extent(i), extent(j),
                              extent(k), &minus_one, a.data_handle(), extent(i), b.data_handle(),
                              extent(j), &one, c.data_handle(), extent(i)),
                  "gemm");
        };
        context.task(place, slot(i, k)->read(), slot(j, k)->read(), slot(i, j)->rw())->*body;
    }

    tiled_matrix &matrix;
    stf::stream_ctx context;
    stf::exec_place place = stf::exec_place::device(0);
    std::vector<std::optional<tile>> tiles;
    std::unordered_map<cudaStream_t, libraries> per_stream;
};

const char *open_factoriser(tiled_matrix *matrix, void **state)
{
    return guarded([&] { *state = new factoriser(*matrix); });
}

const char *factor(void *state)
{
    return guarded([&] { static_cast<factoriser *>(state)->factor(); });
}

const char *close_factoriser(void *state)
{
    std::unique_ptr<factoriser> self(static_cast<factoriser *>(state));
    return guarded([&] { self->finalize(); });
}

} // namespace

extern "C" const solver exported = {open_factoriser, nullptr, factor, nullptr, close_factoriser};
