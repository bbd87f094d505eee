/* Going round a `while` node takes an H100 3.7 us, which is more than a few small kernels take. So
 * a lap of the loop has several turns, each with a gate after it. A gate that shuts switches the
 * next turn's kernels off, so the next gate shuts too, and the last switches them all on again. */
#include "scheduler/replay/loop.h"

#include "scheduler/replay/gate.h"
#include "scheduler/scheduler.h"

enum {
    MOST_TURNS_IN_LAP = 8
};

struct lap_drawing {
    struct graph *graph;
    struct scheduler *scheduler;
    struct segment *segment;
    CUgraphConditionalHandle handle;
    CUgraph body;
    CUgraphNode end; /* of the body so far */
};

#define DRAW(lap, name, ...)                        \
    driver_check((lap)->scheduler->machine->driver, \
                 CU((lap)->scheduler->machine->driver, name)(__VA_ARGS__), "making a loop")

/* `*count` is zero if they are too many, or the turn does anything else. */
static berth_status list_kernels(const struct lap_drawing *lap, CUgraph turn,
                                 CUgraphNode kernels[static MOST_SWITCHES + 1], uint32_t *count)
{
    size_t nodes = MOST_SWITCHES + 1;
    *count = 0;
    TRY(DRAW(lap, GraphGetNodes, turn, kernels, &nodes));
    uint32_t found = 0;
    for (size_t index = 0; index < nodes; index++) {
        CUgraphNodeType type;
        TRY(DRAW(lap, GraphNodeGetType, kernels[index], &type));
        if (type == CU_GRAPH_NODE_TYPE_KERNEL)
            kernels[found++] = kernels[index];
        else if (type != CU_GRAPH_NODE_TYPE_EMPTY)
            return BERTH_OK;
    }
    *count = nodes <= MOST_SWITCHES ? found : 0;
    return BERTH_OK;
}

/* A capture that breaks takes its graph with it, which a loop's own body does not survive. So each
 * part is drawn as a graph apart, and then copied there. */
static berth_status append(struct lap_drawing *lap, CUgraph part)
{
    CUgraphNode last = lap->end;
    return DRAW(lap, GraphAddChildGraphNode, &lap->end, lap->body, &last, last != NULL, part);
}

static void drop(const struct lap_drawing *lap, CUgraph part)
{
    if (part)
        CU(lap->scheduler->machine->driver, GraphDestroy)(part);
}

static berth_status append_gate(struct lap_drawing *lap, struct gate_orders orders)
{
    struct sketch sketch = {lap->scheduler, .studio = lap->segment->studio};
    CUgraphNode node;
    CUgraph gate;
    TRY(sketch_begin(&sketch));
    berth_status status = gate_draw(lap->graph, &sketch, lap->segment, orders, &node);
    status = sketch_finish(&sketch, status, &gate);
    if (status == BERTH_OK)
        status = append(lap, gate);
    drop(lap, gate);
    return status;
}

/* Gives a switch to each kernel of the turn that was just appended. */
static berth_status fit_switches(struct lap_drawing *lap)
{
    const CUkernelNodeAttrID attribute = CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE;
    struct graph *graph = lap->graph;
    CUgraph copy;
    CUgraphNode kernels[MOST_SWITCHES + 1];
    uint32_t count;
    TRY(DRAW(lap, GraphChildGraphNodeGetGraph, lap->end, &copy));
    TRY(list_kernels(lap, copy, kernels, &count));
    for (uint32_t index = 0; index < count; index++) {
        CUkernelNodeAttrValue value = {.deviceUpdatableKernelNode.deviceUpdatable = 1};
        TRY(DRAW(lap, GraphKernelNodeSetAttribute, kernels[index], attribute, &value));
        TRY(DRAW(lap, GraphKernelNodeGetAttribute, kernels[index], attribute, &value));
        graph->switches[graph->switch_count++] = value.deviceUpdatableKernelNode.devNode;
    }
    return BERTH_OK;
}

static berth_status fill_lap(struct lap_drawing *lap, CUgraph turn)
{
    CUgraphNode kernels[MOST_SWITCHES + 1];
    uint32_t count = 0;
    if (!lap->segment->has_short_laps)
        TRY(list_kernels(lap, turn, kernels, &count));
    uint64_t further = count ? min_u64(MOST_SWITCHES / count, MOST_TURNS_IN_LAP - 1) : 0;
    /* Should CUDA refuse a switch to some kernel, the next attempt does without. */
    lap->graph->tried_switches = further > 0;
    TRY(append(lap, turn));
    for (; further; further--) {
        TRY(append_gate(lap,
                        (struct gate_orders){lap->handle, lap->graph->switch_count, count, 0}));
        TRY(append(lap, turn));
        TRY(fit_switches(lap));
    }
    return append_gate(lap, (struct gate_orders){lap->handle, 0, lap->graph->switch_count, 1});
}

static berth_status draw_lap(struct lap_drawing *lap, uint32_t *culprit)
{
    struct sketch sketch = {lap->scheduler, .studio = lap->segment->studio};
    CUgraph turn;
    TRY(sketch_begin(&sketch));
    berth_status status = graph_draw(lap->graph, lap->segment, &sketch, NULL, NULL, NULL, culprit);
    status = sketch_finish(&sketch, status, &turn);
    if (status == BERTH_OK)
        status = fill_lap(lap, turn);
    drop(lap, turn);
    return status;
}

berth_status loop_draw(struct graph *graph, struct scheduler *scheduler, struct segment *segment,
                       uint32_t *culprit)
{
    struct lap_drawing lap = {graph, scheduler, .segment = segment};
    struct sketch sketch = {scheduler, .studio = segment->studio};
    CUcontext context = scheduler->gpus[segment->device].device->context;
    CUgraphNode entry = NULL;
    TRY(sketch_begin(&sketch));
    berth_status status =
        DRAW(&lap, GraphConditionalHandleCreate, &lap.handle, sketch.graph, context, 0, 0);
    if (status == BERTH_OK)
        status =
            gate_draw(graph, &sketch, segment, (struct gate_orders){.handle = lap.handle}, &entry);
    TRY(sketch_finish(&sketch, status, &graph->source));

    CUgraphNode node;
    CUgraphNodeParams loop = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    loop.conditional.handle = lap.handle;
    loop.conditional.type = CU_GRAPH_COND_TYPE_WHILE;
    loop.conditional.size = 1;
    loop.conditional.ctx = context;
    TRY(DRAW(&lap, GraphAddNode, &node, graph->source, &entry, NULL, 1, &loop));
    lap.body = loop.conditional.phGraph_out[0];
    return draw_lap(&lap, culprit);
}
