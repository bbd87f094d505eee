#include "places/sim/graphs.h"

#include "places/sim/call.h"
#include "places/sim/captures.h"
#include "places/sim/contexts.h"
#include "places/sim/copies.h"
#include "places/sim/launch_limits.h"

#include <stdlib.h>

CUresult sim_find_graph(struct sim *sim, const char *call, CUgraph handle, struct sim_graph **graph)
{
    *graph = sim_handles_find(&sim->graph_handles, handle);
    if (!*graph)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "stale handle: %s with a graph that is destroyed or not this machine's",
                      call);
    return CUDA_SUCCESS;
}

CUresult sim_find_node(struct sim *sim, const char *call, CUgraphNode handle,
                       struct graph_node **node)
{
    *node = sim_handles_find(&sim->node_handles, handle);
    if (!*node)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "stale handle: %s with a node whose graph is destroyed or not this machine's",
                      call);
    return CUDA_SUCCESS;
}

CUresult sim_find_site(struct sim *sim, const char *call, CUcontext context, struct site *site)
{
    *site = (struct site){.green = sim_green_at(sim, context)};
    CU_TRY(sim_find_context(sim, call, context, &site->device));
    return sim_sticky_error(site->device);
}

struct sim_graph *sim_graph_create(struct sim *sim)
{
    struct sim_graph *graph = malloc(sizeof *graph);
    CUgraph handle = graph ? sim_handles_add(&sim->graph_handles, graph) : NULL;
    if (!handle) {
        free(graph);
        return NULL;
    }
    *graph = (struct sim_graph){.handle = handle};
    return graph;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as loops are nested
void sim_graph_destroy(struct sim *sim, struct sim_graph *graph)
{
    sim_orphan_captures(sim, graph);
    for (uint32_t i = 0; i < graph->count; i++) {
        struct graph_node *node = graph->nodes[i];
        if (node->body)
            sim_graph_destroy(sim, node->body);
        sim_job_release(sim, node->job);
        sim_handles_remove(&sim->node_handles, node->handle);
        free(node);
    }
    for (struct condition *each; (each = QUEUE_POP(&graph->conditions, struct condition, node));)
        free(each);
    sim_drop_holdings(sim, &graph->holdings);
    sim_handles_remove(&sim->graph_handles, graph->handle);
    free(graph->nodes);
    free(graph);
}

void sim_graph_discard(struct sim *sim, struct sim_graph *graph)
{
    if (graph->parent)
        graph->parent->body = NULL;
    for (const struct graph_node *node = graph->parent; node; node = node->graph->parent)
        node->graph->maimed = true;
    sim_graph_destroy(sim, graph);
}

CUresult sim_check_whole(struct sim *sim, const char *call, const struct sim_graph *graph)
{
    if (graph->maimed)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "bad graph: %s of one whose loop lost its body to a capture that failed",
                      call);
    return CUDA_SUCCESS;
}

CUresult sim_check_dependencies(struct sim *sim, const char *call, const struct sim_graph *graph,
                                struct node_set nodes, const CUgraphEdgeData *edges)
{
    if (nodes.count > 0 && !nodes.handles)
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t mark = ++sim->marks;
    for (size_t i = 0; i < nodes.count; i++) {
        struct graph_node *node;
        CU_TRY(sim_find_node(sim, call, nodes.handles[i], &node));
        if (node->graph != graph || node->mark == mark)
            return REFUSE(sim, CUDA_ERROR_INVALID_VALUE, "bad graph: %s with a dependency that %s",
                          call, node->graph == graph ? "is given twice" : "is another graph's");
        node->mark = mark;
        if (edges && (edges[i].from_port || edges[i].to_port || edges[i].type))
            return CUDA_ERROR_NOT_SUPPORTED;
    }
    return CUDA_SUCCESS;
}

bool sim_graph_admits(const struct sim_graph *graph, const struct sim_job *job)
{
    const struct graph_node *loop = graph->parent;
    if (!loop || !loop->condition)
        return true;
    if (job->type == CU_GRAPH_NODE_TYPE_MEMCPY && job->operation.copy.of_array)
        return false;
    for (uint32_t i = 0; i < job->count; i++)
        if (job->accesses[i].pageable)
            return false;
    const struct site *site = &job->site, *home = &loop->job->site;
    return !job->block &&
           (!site->device || (site->device == home->device && site->green == home->green));
}

static bool make_room(struct sim_graph *graph)
{
    if (graph->count < graph->capacity)
        return true;
    uint32_t capacity = 2 * graph->capacity + 4;
    struct graph_node **nodes = realloc(graph->nodes, capacity * sizeof(struct graph_node *));
    if (!nodes)
        return false;
    graph->nodes = nodes;
    graph->capacity = capacity;
    return true;
}

static CUresult link_node(struct sim *sim, const char *call, struct sim_graph *graph,
                          struct node_set dependencies, struct sim_job *job, CUgraphNode *handle)
{
    CU_TRY(sim_check_dependencies(sim, call, graph, dependencies, NULL));
    if (!handle || !sim_graph_admits(graph, job))
        return CUDA_ERROR_INVALID_VALUE;
    size_t bytes = sizeof(struct graph_node) + dependencies.count * sizeof(struct graph_node *);
    struct graph_node *node = make_room(graph) ? malloc(bytes) : NULL;
    CUgraphNode added = node ? sim_handles_add(&sim->node_handles, node) : NULL;
    if (!added) {
        free(node);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *node = (struct graph_node){.handle = added,
                                .graph = graph,
                                .job = job,
                                .index = graph->count,
                                .count = (uint32_t)dependencies.count};
    for (uint32_t i = 0; i < node->count; i++)
        node->dependencies[i] = sim_handles_find(&sim->node_handles, dependencies.handles[i]);
    graph->nodes[graph->count++] = node;
    *handle = added;
    return CUDA_SUCCESS;
}

CUresult sim_add_node(struct sim *sim, const char *call, struct sim_graph *graph,
                      struct node_set dependencies, struct sim_job *job, CUgraphNode *handle)
{
    if (!job)
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = link_node(sim, call, graph, dependencies, job, handle);
    if (result != CUDA_SUCCESS)
        sim_job_release(sim, job);
    return result;
}

static CUresult create(CUgraph *handle, unsigned flags)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    if (!handle || flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    const struct sim_graph *graph = sim_graph_create(sim);
    if (!graph)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = graph->handle;
    return CUDA_SUCCESS;
}

static CUresult destroy(CUgraph handle)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct sim_graph *graph;
    CU_TRY(sim_find_graph(sim, "cuGraphDestroy", handle, &graph));
    if (graph->parent)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE, "bad graph: cuGraphDestroy of a loop's body");
    if (sim_is_being_captured(sim, graph))
        return REFUSE(sim, CUDA_ERROR_ILLEGAL_STATE,
                      "bad graph: cuGraphDestroy of one whose capture has not ended");
    CUresult result = sim_check_whole(sim, "cuGraphDestroy", graph);
    sim_graph_destroy(sim, graph);
    return result;
}

static CUresult add_empty_to(struct sim *sim, const char *call, struct sim_graph *graph,
                             struct node_set dependencies, CUgraphNode *node)
{
    struct sim_job *job = sim_job_create(CU_GRAPH_NODE_TYPE_EMPTY, (struct site){0}, 0);
    return sim_add_node(sim, call, graph, dependencies, job, node);
}

static CUresult add_copy_to(struct sim *sim, const char *call, struct sim_graph *graph,
                            struct node_set dependencies, const CUDA_MEMCPY3D *box,
                            CUcontext context, CUgraphNode *node)
{
    struct site site;
    struct copy copy;
    struct sim_job *job;
    if (!box || box->WidthInBytes == 0 || box->Height == 0 || box->Depth == 0)
        return CUDA_ERROR_INVALID_VALUE;
    CU_TRY(sim_find_site(sim, call, context, &site));
    CU_TRY(sim_copy_of_box(sim, call, box, &copy));
    CU_TRY(sim_copy_job(sim, call, &copy, site, &job));
    return sim_add_node(sim, call, graph, dependencies, job, node);
}

static CUresult add_empty(CUgraphNode *node, CUgraph handle, const CUgraphNode *dependencies,
                          size_t count)
{
    ENTER(CALL_ENQUEUE, COST_NODE);
    static const char call[] = "cuGraphAddEmptyNode";
    struct sim_graph *graph;
    CU_TRY(sim_find_graph(sim, call, handle, &graph));
    return add_empty_to(sim, call, graph, (struct node_set){dependencies, count}, node);
}

static CUresult add_copy(CUgraphNode *node, CUgraph handle, const CUgraphNode *dependencies,
                         size_t count, const CUDA_MEMCPY3D *box, CUcontext context)
{
    ENTER(CALL_ENQUEUE, COST_NODE);
    static const char call[] = "cuGraphAddMemcpyNode";
    struct sim_graph *graph;
    CU_TRY(sim_find_graph(sim, call, handle, &graph));
    return add_copy_to(sim, call, graph, (struct node_set){dependencies, count}, box, context,
                       node);
}

/* Like a launch of one: only twins run here. */
static CUresult add_kernel(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                           size_t count, const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    ENTER(CALL_PLAIN, COST_CALL);
    (void)node, (void)graph, (void)dependencies, (void)count;
    return parameters && sim_can_launch(parameters) ? CUDA_ERROR_NOT_SUPPORTED
                                                    : CUDA_ERROR_INVALID_VALUE;
}

static CUresult add_any(CUgraphNode *node, CUgraph handle, const CUgraphNode *dependencies,
                        const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *parameters)
{
    ENTER(CALL_ENQUEUE, COST_NODE);
    static const char call[] = "cuGraphAddNode";
    struct sim_graph *graph;
    struct node_set after = {dependencies, count};
    CU_TRY(sim_find_graph(sim, call, handle, &graph));
    CU_TRY(sim_check_dependencies(sim, call, graph, after, edges));
    if (!parameters || parameters->reserved0[0] || parameters->reserved0[1] ||
        parameters->reserved0[2] || parameters->reserved2)
        return CUDA_ERROR_INVALID_VALUE;
    switch (parameters->type) {
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return add_empty_to(sim, call, graph, after, node);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return add_copy_to(sim, call, graph, after, &parameters->memcpy.copyParams,
                           parameters->memcpy.copyCtx, node);
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        return sim_add_loop(sim, graph, after, &parameters->conditional, node);
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

static CUresult get_nodes(CUgraph handle, CUgraphNode *nodes, size_t *count)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct sim_graph *graph;
    CU_TRY(sim_find_graph(sim, "cuGraphGetNodes", handle, &graph));
    if (!count || (nodes && *count == 0))
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = i < graph->count ? graph->nodes[i]->handle : NULL;
    if (!nodes || *count > graph->count)
        *count = graph->count;
    return CUDA_SUCCESS;
}

static CUresult get_type(CUgraphNode handle, CUgraphNodeType *type)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct graph_node *node;
    CU_TRY(sim_find_node(sim, "cuGraphNodeGetType", handle, &node));
    *type = node->job->type;
    return CUDA_SUCCESS;
}

void sim_install_graphs(struct driver *driver)
{
    driver->GraphCreate = create;
    driver->GraphDestroy = destroy;
    driver->GraphAddEmptyNode = add_empty;
    driver->GraphAddMemcpyNode = add_copy;
    driver->GraphAddKernelNode = add_kernel;
    driver->GraphAddNode = add_any;
    driver->GraphGetNodes = get_nodes;
    driver->GraphNodeGetType = get_type;
}
