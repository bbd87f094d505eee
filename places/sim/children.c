/* Child nodes, each of which holds a clone of another graph. */
#include "places/sim/call.h"
#include "places/sim/captures.h"

#include <stdlib.h>

// NOLINTBEGIN(misc-no-recursion): as deep as children are nested
static CUresult check_child(const struct sim_graph *child, const struct sim_graph *graph)
{
    for (uint32_t i = 0; i < child->count; i++) {
        const struct graph_node *node = child->nodes[i];
        if (node->job->block || node->condition || node->has_switch)
            return CUDA_ERROR_NOT_SUPPORTED;
        if (!sim_graph_admits(graph, node->job))
            return CUDA_ERROR_INVALID_VALUE;
        if (node->body)
            CU_TRY(check_child(node->body, graph));
    }
    return CUDA_SUCCESS;
}

static struct sim_graph *clone_graph(struct sim *sim, const struct sim_graph *model);

static bool clone_node(struct sim *sim, struct sim_graph *clone, const struct graph_node *model)
{
    CUgraphNode added, *after = malloc((model->count + 1) * sizeof(CUgraphNode));
    for (uint32_t i = 0; after && i < model->count; i++)
        after[i] = clone->nodes[model->dependencies[i]->index]->handle;
    bool cloned = after && sim_add_node(sim, "cuGraphAddChildGraphNode", clone,
                                        (struct node_set){after, model->count},
                                        sim_job_retain(model->job), &added) == CUDA_SUCCESS;
    free(after);
    if (!cloned || !model->body)
        return cloned;
    struct sim_graph *body = clone_graph(sim, model->body);
    if (body)
        sim_give_body(clone, body);
    return body;
}

/* Null if memory has run out. */
static struct sim_graph *clone_graph(struct sim *sim, const struct sim_graph *model)
{
    struct sim_graph *clone = sim_graph_create(sim);
    if (!clone)
        return NULL;
    bool whole = sim_share_holdings(&clone->holdings, &model->holdings);
    for (uint32_t i = 0; whole && i < model->count; i++)
        whole = clone_node(sim, clone, model->nodes[i]);
    if (whole)
        return clone;
    sim_graph_destroy(sim, clone);
    return NULL;
}
// NOLINTEND(misc-no-recursion)

static CUresult add_child(CUgraphNode *node, CUgraph handle, const CUgraphNode *dependencies,
                          size_t count, CUgraph child_handle)
{
    ENTER(CALL_ALLOCATION, COST_NODE);
    static const char call[] = "cuGraphAddChildGraphNode";
    struct sim_graph *graph, *child;
    CU_TRY(sim_find_graph(sim, call, handle, &graph));
    CU_TRY(sim_find_graph(sim, call, child_handle, &child));
    if (child == graph)
        return CUDA_ERROR_INVALID_VALUE;
    if (sim_is_being_captured(sim, child))
        return CUDA_ERROR_ILLEGAL_STATE;
    CU_TRY(check_child(child, graph));
    struct sim_graph *clone = clone_graph(sim, child);
    if (!clone)
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct sim_job *job = sim_job_create(CU_GRAPH_NODE_TYPE_GRAPH, (struct site){0}, 0);
    CUresult result =
        sim_add_node(sim, call, graph, (struct node_set){dependencies, count}, job, node);
    if (result == CUDA_SUCCESS)
        sim_give_body(graph, clone);
    else
        sim_graph_destroy(sim, clone);
    return result;
}

static CUresult get_child(CUgraphNode handle, CUgraph *child)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct graph_node *node;
    CU_TRY(sim_find_node(sim, "cuGraphChildGraphNodeGetGraph", handle, &node));
    if (node->job->type != CU_GRAPH_NODE_TYPE_GRAPH)
        return CUDA_ERROR_INVALID_VALUE;
    *child = node->body->handle;
    return CUDA_SUCCESS;
}

void sim_install_children(struct driver *driver)
{
    driver->GraphAddChildGraphNode = add_child;
    driver->GraphChildGraphNodeGetGraph = get_child;
}
