/* Device memory and kernels for the program, and the raw loop of launches. */
#include "benchmarks/harness/cuda_errors.h"
#include "benchmarks/tasks/contender.h"
#include "benchmarks/tasks/peers/kernels.cuh"

#include <new>

namespace
{

const char *allocate(uint32_t count, word **device)
{
    cudaError_t result = cudaMalloc(device, count * sizeof(word));
    if (result == cudaSuccess)
        result = cudaMemset(*device, 0, count * sizeof(word));
    return cuda_error(result == cudaSuccess ? cudaDeviceSynchronize() : result);
}

const char *download(const word *device, uint32_t count, word *host)
{
    return cuda_error(cudaMemcpy(host, device, count * sizeof(word), cudaMemcpyDeviceToHost));
}

void deallocate(word *device)
{
    cudaFree(device);
}

const char *find_kernel(kernel_name name, const void **kernel)
{
    const void *const entries[KERNELS] = {(const void *)alone_kernel, (const void *)from_kernel,
                                          (const void *)slow_kernel};
    cudaKernel_t found = nullptr;
    cudaError_t result = cudaGetKernel(&found, entries[name]);
    *kernel = found;
    return cuda_error(result);
}

void enqueue(kernel_name name, uint64_t *const *words, uint32_t salt, cudaStream_t stream)
{
    if (name == KERNEL_ALONE)
        alone_kernel<<<1, 1, 0, stream>>>(words[0], salt);
    else if (name == KERNEL_FROM)
        from_kernel<<<1, 1, 0, stream>>>(words[0], words[1], words[2], words[3], salt);
    else
        slow_kernel<<<1, 1, 0, stream>>>(words[0], salt);
}

const char *launch(kernel_name name, uint64_t *const *words, uint32_t salt, cudaStream_t stream)
{
    enqueue(name, words, salt, stream);
    return cuda_error(cudaGetLastError());
}

struct raw_loop {
    word *device;
    cudaStream_t stream;
};

const char *open_raw(const board *data, void **state)
{
    cudaStream_t stream = nullptr;
    if (const char *error = cuda_error(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)))
        return error;
    *state = new (std::nothrow) raw_loop{data->device, stream};
    return *state ? nullptr : "out of memory";
}

const char *run_raw(void *state, const workload *tasks)
{
    const raw_loop &loop = *static_cast<raw_loop *>(state);
    for (const step *task = tasks->steps; task < tasks->steps + tasks->count; task++) {
        uint64_t *words[SOURCES + 1];
        for (uint32_t i = 0; i < task->source_count; i++)
            words[i] = &loop.device[task->source[i]].value;
        words[task->source_count] = &loop.device[task->target].value;
        enqueue(kernel_for(tasks->work, task->source_count), words, task->salt, loop.stream);
    }
    cudaError_t result = cudaGetLastError();
    return cuda_error(result == cudaSuccess ? cudaStreamSynchronize(loop.stream) : result);
}

const char *close_raw(void *state)
{
    raw_loop *loop = static_cast<raw_loop *>(state);
    cudaError_t result = cudaStreamDestroy(loop->stream);
    delete loop;
    return cuda_error(result);
}

} // namespace

extern "C" const cuda_kit exported = {
    allocate, download, deallocate, find_kernel, launch, {open_raw, run_raw, close_raw},
};
