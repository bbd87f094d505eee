/* A kernel node for each step, with the fewest edges, instantiated and uploaded once. */
#include "benchmarks/harness/cuda_errors.h"
#include "benchmarks/loops/replayer.h"
#include "benchmarks/tasks/peers/kernels.cuh"

#include <vector>

namespace
{

struct ready_graph {
    word *device;
    cudaStream_t stream;
    cudaGraphExec_t executable;
};

const char *open_graph(const board *data, void **state)
{
    cudaStream_t stream = nullptr;
    if (const char *error = cuda_error(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)))
        return error;
    *state = new ready_graph{data->device, stream, nullptr};
    return nullptr;
}

cudaError_t add_node(cudaGraph_t graph, word *device, work what, step task,
                     const std::vector<cudaGraphNode_t> &before, cudaGraphNode_t *node)
{
    void *const kernels[KERNELS] = {(void *)alone_kernel, (void *)from_kernel, (void *)slow_kernel};
    uint64_t *words[SOURCES + 1];
    void *parameters[SOURCES + 2];
    for (uint32_t i = 0; i <= task.source_count; i++) {
        words[i] = &device[i < task.source_count ? task.source[i] : task.target].value;
        parameters[i] = &words[i];
    }
    parameters[task.source_count + 1] = &task.salt;

    cudaKernelNodeParams launch = {};
    launch.func = kernels[kernel_for(what, task.source_count)];
    launch.gridDim = launch.blockDim = dim3(1, 1, 1);
    launch.kernelParams = parameters;
    return cudaGraphAddKernelNode(node, graph, before.empty() ? nullptr : before.data(),
                                  before.size(), &launch);
}

const char *build_graph(void *state, const workload *tasks, const edges *order)
{
    ready_graph &self = *static_cast<ready_graph *>(state);
    cudaGraph_t graph = nullptr;
    cudaError_t result = cudaGraphCreate(&graph, 0);
    std::vector<cudaGraphNode_t> nodes(tasks->count), before;
    for (uint64_t i = 0; i < tasks->count && result == cudaSuccess; i++) {
        before.clear();
        for (uint32_t edge = order->first[i]; edge < order->first[i + 1]; edge++)
            before.push_back(nodes[order->before[edge]]);
        result = add_node(graph, self.device, tasks->work, tasks->steps[i], before, &nodes[i]);
    }
    if (result == cudaSuccess)
        result = cudaGraphInstantiate(&self.executable, graph, 0);
    if (result == cudaSuccess)
        result = cudaGraphUpload(self.executable, self.stream);
    if (graph)
        cudaGraphDestroy(graph);
    return cuda_error(result);
}

const char *run_graph(void *state, uint64_t launches)
{
    const ready_graph &self = *static_cast<ready_graph *>(state);
    cudaError_t result = cudaSuccess;
    for (uint64_t i = 0; i < launches && result == cudaSuccess; i++)
        result = cudaGraphLaunch(self.executable, self.stream);
    return cuda_error(result == cudaSuccess ? cudaStreamSynchronize(self.stream) : result);
}

const char *close_graph(void *state)
{
    ready_graph *self = static_cast<ready_graph *>(state);
    cudaError_t result = self->executable ? cudaGraphExecDestroy(self->executable) : cudaSuccess;
    if (result == cudaSuccess)
        result = cudaStreamDestroy(self->stream);
    delete self;
    return cuda_error(result);
}

} // namespace

extern "C" const replayer graph_by_hand = {open_graph, build_graph, run_graph, close_graph};
