#include "examples/histogram/histogram.h"

namespace
{

constexpr unsigned threads = BYTE_VALUES;
constexpr uint64_t bytes_per_block = 32 << 10; /* so that a block's counts fit 32 bits */

__global__ void count_bytes(const unsigned char *bytes, uint64_t count, unsigned long long *totals)
{
    __shared__ unsigned counts[BYTE_VALUES];
    counts[threadIdx.x] = 0;
    __syncthreads();

    uint64_t begin = blockIdx.x * bytes_per_block;
    uint64_t end = min(count, begin + bytes_per_block);
    uint64_t whole_end = end & ~uint64_t{15};
    for (uint64_t i = begin + 16 * threadIdx.x; i < whole_end; i += 16 * threads) {
        uint4 sixteen = *reinterpret_cast<const uint4 *>(bytes + i);
        const unsigned words[] = {sixteen.x, sixteen.y, sixteen.z, sixteen.w};
        for (unsigned word : words)
            for (unsigned shift = 0; shift < 32; shift += 8)
                atomicAdd(&counts[word >> shift & 255], 1);
    }
    if (whole_end + threadIdx.x < end)
        atomicAdd(&counts[bytes[whole_end + threadIdx.x]], 1);
    __syncthreads();
    if (counts[threadIdx.x])
        atomicAdd(&totals[threadIdx.x], counts[threadIdx.x]);
}

} // namespace

const char *histogram_launch(const void *bytes, uint64_t count, uint64_t *counts,
                             berth_stream stream)
{
    auto blocks = static_cast<unsigned>(count / bytes_per_block + 1);
    count_bytes<<<blocks, threads, 0, stream>>>(static_cast<const unsigned char *>(bytes), count,
                                                reinterpret_cast<unsigned long long *>(counts));
    cudaError_t result = cudaGetLastError();
    return result == cudaSuccess ? nullptr : cudaGetErrorString(result);
}
