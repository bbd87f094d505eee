/* What the CUDASTF peers share. */
#ifndef BENCHMARKS_HARNESS_CUDASTF_CUH
#define BENCHMARKS_HARNESS_CUDASTF_CUH

#include <cuda/experimental/stf.cuh>

namespace stf = cuda::experimental::stf;

/* Keeps exceptions out of C. Returns null, or the message. */
template <typename Action> const char *guarded(Action action)
{
    static std::string message;
    try {
        action();
        return nullptr;
    } catch (const std::exception &error) {
        message = error.what();
        return message.c_str();
    }
}

/* Waits for everything. Unlike finalize(), it leaves the context's streams and cached memory for
 * the next run, as a wait on a Berth context does. */
inline void wait_for(stf::stream_ctx &context)
{
    stf::cuda_try(cudaStreamSynchronize(context.fence()));
    stf::cuda_try(cudaGetLastError());
}

#endif
