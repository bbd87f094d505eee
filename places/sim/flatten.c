/* Lays a graph and the bodies within it out as the steps of an executable. */
#include "places/sim/call.h"
#include "places/sim/executables.h"

#include <stdlib.h>

struct edge {
    uint32_t from, to;
};

struct layout {
    struct sim_executable *executable;
    size_t most_steps, most_loops, most_edges;
    struct edge *edges;
    size_t edge_count;
};

// NOLINTBEGIN(misc-no-recursion): as deep as loops are nested
static CUresult measure(struct layout *layout, const struct sim_graph *graph)
{
    QUEUE_EACH(condition, &graph->conditions, struct condition, node)
        if (!condition->taken)
            return CUDA_ERROR_INVALID_VALUE;
    if (!sim_share_holdings(&layout->executable->holdings, &graph->holdings))
        return CUDA_ERROR_OUT_OF_MEMORY;
    layout->most_steps += graph->count;
    for (uint32_t i = 0; i < graph->count; i++) {
        const struct graph_node *node = graph->nodes[i];
        layout->most_edges += node->count;
        layout->executable->exclusive |= node->condition || node->job->block || node->has_switch;
        if (!node->body)
            continue;
        layout->most_steps++;
        layout->most_loops += node->condition != NULL;
        layout->most_edges += 2 * (size_t)node->body->count + 1;
        CU_TRY(measure(layout, node->body));
    }
    return CUDA_SUCCESS;
}

static uint32_t add_step(struct sim_executable *executable, struct graph_node *node)
{
    node->step = executable->count++;
    executable->steps[node->step].node = node->handle;
    executable->steps[node->step].has_switch = node->has_switch;
    executable->cast->jobs[node->step] = sim_job_retain(node->job);
    return node->step;
}

static void add_edge(struct layout *layout, uint32_t from, uint32_t to)
{
    layout->edges[layout->edge_count++] = (struct edge){from, to};
    layout->executable->steps[from].successor_count++;
    layout->executable->steps[to].predecessor_count++;
}

static void lay_out(struct layout *layout, const struct sim_graph *graph);

static void lay_out_body(struct layout *layout, struct graph_node *node)
{
    struct sim_executable *executable = layout->executable;
    uint32_t entry = node->step;
    lay_out(layout, node->body);
    uint32_t exit = add_step(executable, node);
    for (uint32_t step = entry; step < exit; step++)
        if (executable->steps[step].successor_count == 0)
            add_edge(layout, step, exit);
    if (!node->condition)
        return;
    struct sim_loop *loop = &executable->loops[executable->loop_count++];
    *loop = (struct sim_loop){.condition = *node->condition, .entry = entry, .exit = exit};
    executable->steps[entry].loop = executable->steps[exit].loop = loop;
}

static void lay_out(struct layout *layout, const struct sim_graph *graph)
{
    for (uint32_t i = 0; i < graph->count; i++) {
        struct graph_node *node = graph->nodes[i];
        uint32_t step = add_step(layout->executable, node);
        for (uint32_t k = 0; k < node->count; k++)
            add_edge(layout, node->dependencies[k]->step, step);
        if (node->count == 0 && graph->parent)
            add_edge(layout, graph->parent->step, step);
        if (node->body)
            lay_out_body(layout, node);
    }
}
// NOLINTEND(misc-no-recursion)

static void list_successors(const struct layout *layout)
{
    struct sim_executable *executable = layout->executable;
    uint32_t *next = executable->edges;
    for (struct sim_step *step = executable->steps; step < executable->steps + executable->count;
         step++) {
        step->successors = next;
        next += step->successor_count;
        step->successor_count = 0;
        step->awaited = step->predecessor_count;
    }
    for (size_t i = 0; i < layout->edge_count; i++) {
        struct sim_step *from = &executable->steps[layout->edges[i].from];
        from->successors[from->successor_count++] = layout->edges[i].to;
    }
}

CUresult sim_flatten(struct sim_executable *executable, struct sim_graph *graph)
{
    struct layout layout = {.executable = executable};
    CU_TRY(measure(&layout, graph));
    executable->cast = malloc(sizeof(struct cast) + layout.most_steps * sizeof(struct sim_job *));
    if (!executable->cast)
        return CUDA_ERROR_OUT_OF_MEMORY;
    executable->cast->references = 1;
    executable->steps = calloc(layout.most_steps + 1, sizeof *executable->steps);
    executable->loops = calloc(layout.most_loops + 1, sizeof *executable->loops);
    executable->edges = calloc(layout.most_edges + 1, sizeof *executable->edges);
    layout.edges = calloc(layout.most_edges + 1, sizeof *layout.edges);
    bool allocated = executable->steps && executable->loops && executable->edges && layout.edges;
    if (allocated) {
        lay_out(&layout, graph);
        list_successors(&layout);
    }
    free(layout.edges);
    return allocated ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}
