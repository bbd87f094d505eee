#include "examples/krylov/stages.h"

namespace
{

constexpr unsigned warp_threads = 32, warps = CG_THREADS / warp_threads;

/* Over each run of `width` threads of a warp. */
__device__ double sum_over_lanes(double value, unsigned width)
{
    for (unsigned distance = width / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    return value;
}

/* Gives every thread the block's totals. A kernel may call it once for each `Round`, which keeps
 * their shared memory apart. */
template <int Round, int Count> __device__ void sum_over_block(double (&values)[Count])
{
    __shared__ double of_warp[Count][warps];
#pragma unroll
    for (int k = 0; k < Count; k++) {
        double sum = sum_over_lanes(values[k], warp_threads);
        if (threadIdx.x % warp_threads == 0)
            of_warp[k][threadIdx.x / warp_threads] = sum;
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Count; k++) {
        values[k] = 0;
        for (unsigned warp = 0; warp < warps; warp++)
            values[k] += of_warp[k][warp];
    }
}

/* Adds up `Count` lists of the previous stage's sums, alike in every block. */
template <int Count>
__device__ void add_up(const double *sums, unsigned length, double (&totals)[Count])
{
    for (unsigned i = threadIdx.x; i < length; i += CG_THREADS)
        for (int k = 0; k < Count; k++)
            totals[k] += sums[k * length + i];
    sum_over_block<0>(totals);
}

template <int Count> __device__ void leave_sums(double (&values)[Count], double *sums)
{
    sum_over_block<1>(values);
    if (threadIdx.x == 0)
        for (int k = 0; k < Count; k++)
            sums[k * gridDim.x + blockIdx.x] = values[k];
}

__global__ void multiply(cg_sizes sizes, const uint32_t *__restrict__ starts,
                         const uint32_t *__restrict__ columns, const double *__restrict__ values,
                         const double *__restrict__ p, double *__restrict__ q, double *pq_sums)
{
    const unsigned width = sizes.row_threads, rows = CG_THREADS / width, lane = threadIdx.x % width;
    double pq[1] = {};
    /* A block's threads all take as many rounds, since the shuffles need them. */
    for (unsigned first = blockIdx.x * rows; first < sizes.n; first += gridDim.x * rows) {
        unsigned row = first + threadIdx.x / width;
        double sum = 0, own = 0;
        if (row < sizes.n) {
            own = p[row];
            for (unsigned k = starts[row] + lane, end = starts[row + 1]; k < end; k += width)
                sum += values[k] * p[columns[k]];
        }
        sum = sum_over_lanes(sum, width);
        if (row < sizes.n && lane == 0) {
            q[row] = sum;
            pq[0] += own * sum;
        }
    }
    leave_sums(pq, pq_sums);
}

__global__ void advance(cg_sizes sizes, const double *__restrict__ inverse,
                        const double *__restrict__ p, const double *__restrict__ q,
                        const double *pq_sums, double *__restrict__ x, double *__restrict__ r,
                        cg_progress *progress, double *r_sums)
{
    const unsigned first = blockIdx.x * CG_THREADS + threadIdx.x;
    const double rz = progress->rz;
    double pq[1] = {}, rz_and_rr[2] = {};
    add_up(pq_sums, sizes.multiply_blocks, pq);
    const double alpha = cg_alpha(rz, pq[0]);
    for (unsigned i = first; i < sizes.n; i += gridDim.x * CG_THREADS) {
        double residual = r[i] - alpha * q[i];
        x[i] += alpha * p[i];
        r[i] = residual;
        rz_and_rr[0] += residual * inverse[i] * residual;
        rz_and_rr[1] += residual * residual;
    }
    leave_sums(rz_and_rr, r_sums);
    if (first == 0) {
        progress->pq = pq[0];
        progress->previous_rz = rz;
    }
}

__global__ void steer(cg_sizes sizes, const double *__restrict__ inverse,
                      const double *__restrict__ r, const double *r_sums, double *__restrict__ p,
                      cg_progress *__restrict__ progress, uint32_t *going)
{
    const unsigned first = blockIdx.x * CG_THREADS + threadIdx.x;
    const double previous_rz = progress->previous_rz;
    double rz_and_rr[2] = {};
    add_up(r_sums, sizes.vector_blocks, rz_and_rr);
    const double beta = rz_and_rr[0] / previous_rz;
    for (unsigned i = first; i < sizes.n; i += gridDim.x * CG_THREADS)
        p[i] = inverse[i] * r[i] + beta * p[i];
    if (first == 0)
        *going = cg_conclude(progress, rz_and_rr[0], rz_and_rr[1]);
}

} // namespace

const char *cg_launch(cg_stage stage, void *const *operands, cg_sizes sizes, berth_stream stream)
{
    auto reals = [&](cg_operand which) { return static_cast<double *>(operands[which]); };
    auto words = [&](cg_operand which) { return static_cast<uint32_t *>(operands[which]); };
    auto *progress = static_cast<cg_progress *>(operands[CG_PROGRESS]);
    if (stage == CG_MULTIPLY)
        multiply<<<sizes.multiply_blocks, CG_THREADS, 0, stream>>>(
            sizes, words(CG_ROW_STARTS), words(CG_COLUMNS), reals(CG_VALUES), reals(CG_P),
            reals(CG_Q), reals(CG_PQ_SUMS));
    else if (stage == CG_ADVANCE)
        advance<<<sizes.vector_blocks, CG_THREADS, 0, stream>>>(
            sizes, reals(CG_INVERSE_DIAGONAL), reals(CG_P), reals(CG_Q), reals(CG_PQ_SUMS),
            reals(CG_X), reals(CG_R), progress, reals(CG_R_SUMS));
    else
        steer<<<sizes.vector_blocks, CG_THREADS, 0, stream>>>(
            sizes, reals(CG_INVERSE_DIAGONAL), reals(CG_R), reals(CG_R_SUMS), reals(CG_P), progress,
            words(CG_GOING));
    cudaError_t result = cudaGetLastError();
    return result == cudaSuccess ? nullptr : cudaGetErrorString(result);
}
