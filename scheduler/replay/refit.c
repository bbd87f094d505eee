#include "scheduler/replay/refit.h"

#include "scheduler/scheduler.h"

#include <stdlib.h>
#include <string.h>

bool graph_fits(const struct segment *segment)
{
    const struct graph *graph = segment->graph;
    return graph && !graph->ruined && !segment->changed &&
           memcmp(graph->addresses, segment->addresses, segment->lodgings.count * sizeof(char *)) ==
               0;
}

static bool has_moved(const struct segment *segment, uint32_t lodging)
{
    return lodging != NO_INDEX && segment->graph->addresses[lodging] != segment->addresses[lodging];
}

static bool is_stale(const struct segment *segment, const struct move *move)
{
    if (move->step == NO_INDEX)
        return has_moved(segment, move->to) || has_moved(segment, move->from);
    const struct step *step = &segment->steps.items[move->step];
    const berth_task *task = step->task;
    for (uint32_t index = 0; index < task->access_count; index++)
        if (has_moved(segment, segment->uses.items[step->first_use + index]))
            return true;
    return step->changed ||
           (task->extras && task->extras->scratch_bytes && has_moved(segment, step->arena)) ||
           (task_wants_status_word(task) && has_moved(segment, segment->first_arena));
}

uint32_t refit_count(const struct scheduler *scheduler, const struct segment *segment)
{
    const struct graph *graph = segment->graph;
    /* CUDA refuses to change a node that was captured in a green context. */
    if (!graph || graph->ruined || segment->looped || scheduler->machine->device_split > 1)
        return NO_INDEX;
    uint32_t count = 0;
    for (uint32_t index = 0; index < graph->part_count; index++) {
        if (!is_stale(segment, &segment->moves.items[index]))
            continue;
        if (!graph->parts[index].is_lone_node)
            return NO_INDEX;
        count++;
    }
    return count;
}

static bool read_kernel(struct driver *driver, CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *launch)
{
    CUgraphNodeType type;
    return CU(driver, GraphNodeGetType)(node, &type) == CUDA_SUCCESS &&
           type == CU_GRAPH_NODE_TYPE_KERNEL &&
           CU(driver, GraphKernelNodeGetParams)(node, launch) == CUDA_SUCCESS;
}

/* A node keeps its attributes, such as the size of its clusters, which suit only the same launch.
 */
static bool launch_alike(const CUDA_KERNEL_NODE_PARAMS *a, const CUDA_KERNEL_NODE_PARAMS *b)
{
    return a->func == b->func && a->gridDimX == b->gridDimX && a->gridDimY == b->gridDimY &&
           a->gridDimZ == b->gridDimZ;
}

static berth_status transplant(const struct sketch *sketch, CUgraph draft, CUgraphNode fresh,
                               CUgraphExec executable, const struct part *part)
{
    struct driver *driver = sketch->scheduler->machine->driver;
    CUDA_KERNEL_NODE_PARAMS before;
    CUDA_KERNEL_NODE_PARAMS after;
    size_t count = 0;
    if (CU(driver, GraphGetNodes)(draft, NULL, &count) != CUDA_SUCCESS || count != 1 ||
        sketch->used_state > part->uses_state || !read_kernel(driver, part->end, &before) ||
        !read_kernel(driver, fresh, &after) ||
        !(sketch->scheduler->runs_twins || launch_alike(&before, &after)))
        return FAIL(BERTH_ERROR_UNSUPPORTED, "a task's work has changed");
    CUresult result = CU(driver, GraphExecKernelNodeSetParams)(executable, part->end, &after);
    return driver_check(driver, result, "changing a graph");
}

/* Draws the task by itself, and gives its node's parameters to the old one. */
static berth_status redraw(struct scheduler *scheduler, const struct segment *segment,
                           berth_task *task, const struct part *part)
{
    struct sketch sketch = {scheduler, .studio = segment->studio};
    CUgraphNode fresh = NULL;
    CUgraph draft;
    TRY(sketch_begin(&sketch));
    berth_status status = sketch_task(&sketch, task, part->lane, (struct leaders){0}, &fresh);
    status = sketch_finish(&sketch, status, &draft);
    if (status == BERTH_OK)
        status = transplant(&sketch, draft, fresh, segment->graph->executable, part);
    if (draft)
        CU(scheduler->machine->driver, GraphDestroy)(draft);
    return status;
}

static berth_status refit_step(struct scheduler *scheduler, const struct segment *segment,
                               struct step *step, struct part *part)
{
    struct device *device = scheduler->gpus[step->device].device;
    berth_task *task =
        graph_cast(segment, step, &segment->studio->sets[step->device].venues[part->lane]);
    if (!task)
        return NO_HEAP("a graph");
    berth_status status = device_enter(device);
    if (status == BERTH_OK) {
        status = redraw(scheduler, segment, task, part);
        device_leave(device);
    }
    step->changed = false;
    if (!part->stand_in) {
        free(task);
        return status;
    }
    queue_push(&segment->graph->old_stand_ins, &part->stand_in->job.node);
    part->stand_in = task;
    return status;
}

berth_status refit(struct scheduler *scheduler, struct segment *segment)
{
    struct graph *graph = segment->graph;
    graph->ruined = true;
    for (uint32_t index = 0; index < graph->part_count; index++) {
        const struct move *move = &segment->moves.items[index];
        if (is_stale(segment, move))
            TRY(refit_step(scheduler, segment, &segment->steps.items[move->step],
                           &graph->parts[index]));
    }
    memcpy(graph->addresses, segment->addresses, segment->lodgings.count * sizeof(char *));
    graph->ruined = segment->changed = false;
    return BERTH_OK;
}
