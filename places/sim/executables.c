#include "places/sim/executables.h"

#include "places/sim/call.h"
#include "places/sim/captures.h"
#include "places/sim/contexts.h"
#include "places/sim/launch_limits.h"

#include <stdlib.h>

CUresult sim_find_executable(struct sim *sim, const char *call, CUgraphExec handle,
                             struct sim_executable **executable)
{
    *executable = sim_handles_find(&sim->executable_handles, handle);
    if (!*executable)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "stale handle: %s with an executable that is destroyed or not this machine's",
                      call);
    return CUDA_SUCCESS;
}

void sim_cast_release(struct sim *sim, struct cast *cast, uint32_t count)
{
    if (--cast->references > 0)
        return;
    for (uint32_t step = 0; step < count; step++)
        sim_job_release(sim, cast->jobs[step]);
    free(cast);
}

void sim_executable_release(struct sim *sim, struct sim_executable *executable)
{
    if (--executable->references > 0)
        return;
    if (executable->cast)
        sim_cast_release(sim, executable->cast, executable->count);
    sim_drop_holdings(sim, &executable->holdings);
    sim_crews_destroy(sim, executable);
    free(executable->steps);
    free(executable->loops);
    free(executable->edges);
    free(executable->touches);
    free(executable->clock.counts);
    free(executable);
}

static bool has_executable(const struct sim *sim, CUgraph graph)
{
    for (uint32_t i = 0; i < sim->executable_handles.count; i++) {
        const struct sim_executable *each = sim->executable_handles.slots[i].object;
        if (each && each->source == graph)
            return true;
    }
    return false;
}

static CUresult build(struct sim *sim, struct sim_executable *executable, struct sim_graph *graph,
                      CUgraphExec *handle)
{
    CU_TRY(sim_flatten(executable, graph));
    if (executable->exclusive && has_executable(sim, graph->handle))
        return CUDA_ERROR_NOT_SUPPORTED;
    CUgraphExec added = sim_crews_create(sim, executable)
                            ? sim_handles_add(&sim->executable_handles, executable)
                            : NULL;
    if (!added)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = added;
    return CUDA_SUCCESS;
}

static CUresult instantiate(CUgraphExec *handle, CUgraph graph_handle, unsigned long long flags)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    static const unsigned long long known = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH |
                                            CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
    struct sim_graph *graph;
    struct sim_device *device;
    CU_TRY(sim_find_graph(sim, "cuGraphInstantiate", graph_handle, &graph));
    CU_TRY(sim_need_healthy_context(sim, "cuGraphInstantiate", &device));
    CU_TRY(sim_unsafe_call(sim));
    if (!handle || flags & ~known)
        return CUDA_ERROR_INVALID_VALUE;
    if (graph->parent)
        return CUDA_ERROR_NOT_SUPPORTED;
    CU_TRY(sim_check_whole(sim, "cuGraphInstantiate", graph));
    if (sim_is_being_captured(sim, graph))
        return CUDA_ERROR_ILLEGAL_STATE;
    struct sim_executable *executable = malloc(sizeof *executable);
    if (!executable)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *executable = (struct sim_executable){
        .references = 1,
        .source = graph_handle,
        .frees_on_launch = flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH,
        .has_priorities = flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY,
    };
    CUresult result = build(sim, executable, graph, handle);
    if (result == CUDA_SUCCESS)
        sim_spend_enqueueing(sim, COST_INSTANTIATING_A_NODE * executable->count);
    else
        sim_executable_release(sim, executable);
    return result;
}

static CUresult destroy(CUgraphExec handle)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct sim_executable *executable;
    CU_TRY(sim_find_executable(sim, "cuGraphExecDestroy", handle, &executable));
    CU_TRY(sim_unsafe_call(sim));
    sim_handles_remove(&sim->executable_handles, handle);
    sim_executable_release(sim, executable);
    return CUDA_SUCCESS;
}

static CUresult find_kernel(struct sim *sim, const char *call, CUgraphNode handle,
                            struct graph_node **node)
{
    CU_TRY(sim_find_node(sim, call, handle, node));
    return (*node)->job->type == CU_GRAPH_NODE_TYPE_KERNEL ? CUDA_SUCCESS
                                                           : CUDA_ERROR_INVALID_VALUE;
}

/* The function is the node's own handle. So the parameters last as long as the node, as CUDA's. */
static CUresult get_parameters(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS *parameters)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct graph_node *node;
    CU_TRY(find_kernel(sim, "cuGraphKernelNodeGetParams", handle, &node));
    const struct site *site = &node->job->site;
    *parameters = (CUDA_KERNEL_NODE_PARAMS){
        .func = (CUfunction)handle,
        .kern = (CUkernel)handle,
        .ctx = site->green ? (CUcontext)site->green : (CUcontext)site->device,
    };
    parameters->gridDimX = parameters->gridDimY = parameters->gridDimZ = 1;
    parameters->blockDimX = parameters->blockDimY = parameters->blockDimZ = 1;
    return CUDA_SUCCESS;
}

/* The executable's count if the node is not in it. */
static uint32_t step_of(const struct sim_executable *executable, const struct graph_node *node)
{
    if (node->step < executable->count && executable->steps[node->step].node == node->handle)
        return node->step;
    uint32_t step = 0;
    while (step < executable->count && executable->steps[step].node != node->handle)
        step++;
    return step;
}

static bool part_from_launches(struct sim_executable *executable)
{
    if (executable->cast->references == 1)
        return true;
    struct cast *cast = malloc(sizeof *cast + executable->count * sizeof(struct sim_job *));
    if (!cast)
        return false;
    cast->references = 1;
    for (uint32_t step = 0; step < executable->count; step++)
        cast->jobs[step] = sim_job_retain(executable->cast->jobs[step]);
    executable->cast->references--;
    executable->cast = cast;
    return true;
}

static bool touch_alike(const struct sim_job *a, const struct sim_job *b)
{
    bool alike = a->count == b->count;
    for (uint32_t i = 0; alike && i < a->count; i++)
        alike = sim_same_access(&a->accesses[i], &b->accesses[i]);
    return alike;
}

static CUresult set_parameters(CUgraphExec handle, CUgraphNode node_handle,
                               const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    ENTER(CALL_ENQUEUE, COST_NODE);
    static const char call[] = "cuGraphExecKernelNodeSetParams";
    struct sim_executable *executable;
    struct graph_node *node, *model;
    struct sim_device *current;
    CU_TRY(sim_need_context(sim, call, &current));
    CU_TRY(sim_find_executable(sim, call, handle, &executable));
    CU_TRY(find_kernel(sim, call, node_handle, &node));
    if (!parameters || !sim_can_launch(parameters))
        return CUDA_ERROR_INVALID_VALUE;
    /* A function goes with the green context that is current, and a kernel with the one named. */
    void *code = parameters->func ? (void *)parameters->func : (void *)parameters->kern;
    const struct sim_green *green =
        parameters->func ? sim_current_green(sim) : sim_green_at(sim, parameters->ctx);
    if (!code)
        return CUDA_ERROR_INVALID_VALUE;
    CU_TRY(find_kernel(sim, call, code, &model));
    uint32_t step = step_of(executable, node);
    if (step == executable->count)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "bad graph: %s with a node that is not in the executable", call);
    if (model->job->site.device != node->job->site.device ||
        model->job->site.green != node->job->site.green || green != node->job->site.green)
        return CUDA_ERROR_INVALID_VALUE;
    CU_TRY(sim_sticky_error(node->job->site.device));
    if (!part_from_launches(executable))
        return CUDA_ERROR_OUT_OF_MEMORY;
    executable->steps[step].switched_off = false;
    struct sim_job *replaced = executable->cast->jobs[step];
    executable->checked &= touch_alike(replaced, model->job);
    executable->cast->jobs[step] = sim_job_retain(model->job);
    sim_job_release(sim, replaced);
    return CUDA_SUCCESS;
}

void sim_report_leaked_graphs(struct sim *sim)
{
    LIST_EACH(capture, &sim->captures, struct sim_capture, link)
        sim_report(sim, "leak: a capture on device %d was never ended",
                   capture->origin->device->ordinal);
    for (uint32_t i = 0; i < sim->executable_handles.count; i++)
        if (sim->executable_handles.slots[i].object)
            sim_report(sim, "leak: an executable graph outlived the machine");
    for (uint32_t i = 0; i < sim->graph_handles.count; i++) {
        const struct sim_graph *graph = sim->graph_handles.slots[i].object;
        if (graph && !graph->parent)
            sim_report(sim, "leak: a graph outlived the machine");
    }
}

void sim_graphs_close(struct sim *sim)
{
    while (sim->captures.first)
        sim_capture_destroy(sim, CONTAINER(sim->captures.first, struct sim_capture, link));
    sim->busy = (struct list){0};
    for (uint32_t i = 0; i < sim->stream_count; i++)
        QUEUE_EACH(operation, &sim->streams[i]->operations, struct operation, node)
            if (operation->kind == OPERATION_GRAPH)
                sim_launch_release(sim, &operation->launch);
    for (uint32_t i = 0; i < sim->executable_handles.count; i++)
        if (sim->executable_handles.slots[i].object)
            sim_executable_release(sim, sim->executable_handles.slots[i].object);
    for (uint32_t i = 0; i < sim->graph_handles.count; i++) {
        struct sim_graph *graph = sim->graph_handles.slots[i].object;
        if (graph && !graph->parent)
            sim_graph_destroy(sim, graph);
    }
    free(sim->executable_handles.slots);
    free(sim->graph_handles.slots);
    free(sim->node_handles.slots);
}

void sim_install_executables(struct driver *driver)
{
    driver->GraphInstantiateWithFlags = instantiate;
    driver->GraphExecDestroy = destroy;
    driver->GraphKernelNodeGetParams = get_parameters;
    driver->GraphExecKernelNodeSetParams = set_parameters;
}
