/* Runs on: gpu */
#include "tests/manual/programs/expect.h"

__global__ void add_one(double *value)
{
    *value += 1;
}

static berth_status increment_cuda(berth_task *task)
{
    add_one<<<1, 1, 0, berth_task_stream(task)>>>((double *)berth_task_data(task, 0));
    return cudaGetLastError() == cudaSuccess ? BERTH_OK : BERTH_ERROR_DRIVER;
}

int main()
{
    static const berth_kind increment = {.name = "increment", .cuda = increment_cuda};
    double *value, result = 0;
    cudaStream_t stream;
    cudaGraph_t graph;
    EXPECT(cudaMalloc(&value, sizeof *value) == cudaSuccess);
    EXPECT(BERTH_COPY_VALUE(NULL, value, &result) == BERTH_OK);
    EXPECT(cudaStreamCreate(&stream) == cudaSuccess);
    berth_context *context = new_context();
    berth_data *x = wrapped(context, value, BERTH_SHAPE(double, 1));

    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    berth_context_after(context, stream);
    BERTH_SUBMIT(context, .kind = &increment, BERTH_DEPS(berth_update(x)));
    berth_context_fence(context, stream); /* adds the tasks to the graph */
    cudaStreamEndCapture(stream, &graph);

    finish(context);
    cudaGraphExec_t executable;
    EXPECT(cudaGraphInstantiate(&executable, graph) == cudaSuccess);
    for (int launch = 0; launch < 3; launch++)
        EXPECT(cudaGraphLaunch(executable, stream) == cudaSuccess);
    EXPECT(cudaStreamSynchronize(stream) == cudaSuccess);
    EXPECT(BERTH_COPY_VALUE(NULL, &result, value) == BERTH_OK && result == 3);
}
