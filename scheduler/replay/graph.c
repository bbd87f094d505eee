#include "scheduler/replay/graph.h"

#include "scheduler/replay/likeness.h"
#include "scheduler/replay/loop.h"
#include "scheduler/scheduler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const float BRIEFEST_NODE = 5e-6F;

enum {
    FEW_MOVES = 512 /* counting a graph's nodes may take as long as it has any */
};

struct graph *graph_new(const struct segment *segment)
{
    size_t head = sizeof(struct graph) + segment->moves.count * sizeof(struct part);
    size_t addresses = segment->lodgings.count * sizeof(char *);
    struct graph *graph = heap_allocate(head + addresses);
    if (!graph)
        return NULL;
    graph->references = 1;
    graph->task_count = segment->callers_tasks;
    graph->part_count = segment->moves.count;
    graph->addresses = memcpy((char *)graph + head, segment->addresses, addresses);
    return graph;
}

void graph_destroy(struct driver *driver, struct graph *graph)
{
    if (graph->executable)
        CU(driver, GraphExecDestroy)(graph->executable);
    if (graph->source)
        CU(driver, GraphDestroy)(graph->source);
    for (struct node *old; (old = queue_pop(&graph->old_stand_ins));)
        free(old);
    for (struct part *part = graph->parts; part < graph->parts + graph->part_count; part++) {
        failure_drop(part->stand_in ? part->stand_in->body_failure : NULL);
        free(part->stand_in);
    }
    for (struct node *gate; (gate = queue_pop(&graph->gates));)
        free(gate);
    free(graph);
}

berth_task *graph_cast(const struct segment *segment, const struct step *step, struct venue *venue)
{
    berth_task *task = task_clone(step->task);
    if (!task)
        return NULL;
    task->device = step->device;
    task->venue = venue;
    EACH_ACCESS(access, task) {
        if (!access_needs_instance(access))
            continue;
        char *base = segment->addresses[segment->uses.items[step->first_use + access->index]];
        access->memory = step_memory(step, access);
        if (base)
            access->address = base + datum_offset(access->data, access->memory,
                                                  access->shows_whole ? NULL : access->box);
    }
    if (task->extras && task->extras->scratch_bytes)
        task->extras->scratch = segment->addresses[step->arena] + step->scratch_offset;
    if (task_wants_status_word(task))
        task->extras->status_word =
            &((struct report *)segment->addresses[segment->first_arena])->words[step->word].value;
    return task;
}

struct drawing {
    struct graph *graph;
    struct segment *segment;
    struct sketch *sketch;
    struct venue *callers;
    VECTOR(CUgraphNode) leaders;
};

static berth_status add_leader(struct drawing *drawing, CUgraphNode node)
{
    return node ? VECTOR_PUSH(&drawing->leaders, node) : BERTH_OK;
}

static int compare_nodes(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t) * (const CUgraphNode *)left;
    uintptr_t b = (uintptr_t) * (const CUgraphNode *)right;
    return (a > b) - (a < b);
}

/* A body that enqueues nothing ends where its leader does, so a node may have come twice. */
static struct leaders take_leaders(struct drawing *drawing)
{
    struct leaders leaders = {drawing->leaders.items, 0};
    if (drawing->leaders.count > 1)
        qsort(leaders.nodes, drawing->leaders.count, sizeof(CUgraphNode), compare_nodes);
    VECTOR_EACH(node, &drawing->leaders)
        if (!leaders.count || leaders.nodes[leaders.count - 1] != *node)
            leaders.nodes[leaders.count++] = *node;
    drawing->leaders.count = 0;
    return leaders;
}

/* Of those whose state is free in time, the one that has been so least long; else the soonest. */
static unsigned choose_lane(const struct sketch *sketch, int device, float ready_at)
{
    const struct state_turn *turns = sketch->turns[device];
    unsigned best = 0;
    for (unsigned lane = 1; lane < sketch->scheduler->compute_lanes; lane++) {
        float free_at = turns[lane].free_at;
        if (turns[best].free_at > ready_at ? free_at < turns[best].free_at
                                           : free_at <= ready_at && free_at > turns[best].free_at)
            best = lane;
    }
    return best;
}

static size_t count_nodes(const struct sketch *sketch)
{
    size_t count = 0;
    CU(sketch->scheduler->machine->driver, GraphGetNodes)(sketch->graph, NULL, &count);
    return count;
}

static berth_status draw_task(struct drawing *drawing, const struct move *move, struct part *part)
{
    struct sketch *sketch = drawing->sketch;
    struct segment *segment = drawing->segment;
    struct step *step = &segment->steps.items[move->step];
    part->lane = (uint8_t)choose_lane(sketch, move->device, part->ends_at);
    struct venue *venue = drawing->callers ? drawing->callers
                                           : &sketch->studio->sets[move->device].venues[part->lane];
    if (!(part->stand_in = graph_cast(segment, step, venue)))
        return NO_HEAP("a graph");
    step->changed = false;

    part->is_lone_node = step->task->kernel || sketch->scheduler->runs_twins;
    bool counted = !part->is_lone_node && (step->changes || segment->moves.count <= FEW_MOVES);
    size_t before = counted ? count_nodes(sketch) : 0;
    TRY(sketch_task(sketch, part->stand_in, part->lane, take_leaders(drawing), &part->end));
    part->is_lone_node |= counted && count_nodes(sketch) == before + 1;
    part->uses_state = sketch->used_state;
    drawing->graph->uses_state |= part->uses_state;
    return BERTH_OK;
}

static berth_status draw_copy(struct drawing *drawing, const struct move *move, struct part *part)
{
    const struct segment *segment = drawing->segment;
    const struct lodging *to = &segment->lodgings.items[move->to];
    const struct lodging *from = &segment->lodgings.items[move->from];
    char *source =
        segment->addresses[move->from] + datum_offset(from->data, from->memory, move->box);
    struct box_copy copy;
    datum_describe_copy(
        (struct box_end){to->data, to->memory, segment->addresses[move->to] + move->to_offset},
        (struct box_end){from->data, from->memory, source}, move->box, &copy);
    return sketch_copy(drawing->sketch, &copy, move->device, take_leaders(drawing), &part->end);
}

static berth_status draw_move(struct drawing *drawing, const struct move *move, CUgraphNode start)
{
    const struct segment *segment = drawing->segment;
    struct part *parts = drawing->graph->parts;
    struct part *part = &parts[move - segment->moves.items];
    uint32_t count = move_leader_count(segment, move);
    TRY(add_leader(drawing, count ? NULL : start));
    for (uint32_t nth = 0; nth < count; nth++) {
        const struct part *leader = &parts[segment->leaders.items[move->first_leader + nth]];
        part->ends_at = fmaxf(part->ends_at, leader->ends_at);
        TRY(add_leader(drawing, leader->end));
    }
    TRY((move->step == NO_INDEX ? draw_copy : draw_task)(drawing, move, part));

    struct state_turn *turn = &drawing->sketch->turns[move->device][part->lane];
    part->ends_at = fmaxf(part->ends_at, part->uses_state ? turn->free_at : 0) +
                    fmaxf(move->seconds, BRIEFEST_NODE);
    if (part->uses_state)
        turn->free_at = part->ends_at;
    return BERTH_OK;
}

static berth_status draw_all(struct drawing *drawing, CUgraphNode start, CUgraphNode *end,
                             uint32_t *culprit)
{
    const struct segment *segment = drawing->segment;
    VECTOR_EACH(move, &segment->moves) {
        berth_status status = draw_move(drawing, move, start);
        if (status != BERTH_OK && drawing->sketch->at_fault)
            *culprit = move->step;
        TRY(status);
    }
    if (!end)
        return BERTH_OK;
    TRY(add_leader(drawing, segment->moves.count ? NULL : start));
    VECTOR_EACH(move, &segment->moves)
        if (!move->followed)
            TRY(add_leader(drawing, drawing->graph->parts[move - segment->moves.items].end));
    return sketch_junction(drawing->sketch, take_leaders(drawing), end);
}

berth_status graph_draw(struct graph *graph, struct segment *segment, struct sketch *sketch,
                        struct venue *callers, CUgraphNode start, CUgraphNode *end,
                        uint32_t *culprit)
{
    struct drawing drawing = {graph, segment, sketch, callers, {0}};
    berth_status status = draw_all(&drawing, start, end, culprit);
    free(drawing.leaders.items);
    return status;
}

static berth_status draw_once_through(struct graph *graph, struct scheduler *scheduler,
                                      struct segment *segment, uint32_t *culprit)
{
    struct sketch sketch = {scheduler, .studio = segment->studio};
    TRY(sketch_begin(&sketch));
    berth_status status = graph_draw(graph, segment, &sketch, NULL, NULL, NULL, culprit);
    return sketch_finish(&sketch, status, &graph->source);
}

berth_status graph_build(struct graph *graph, struct scheduler *scheduler, struct segment *segment,
                         uint32_t *culprit)
{
    struct driver *driver = scheduler->machine->driver;
    TRY((segment->looped ? loop_draw : draw_once_through)(graph, scheduler, segment, culprit));
    CUgraphExec executable = NULL;
    TRY(driver_check(driver, CU(driver, GraphInstantiateWithFlags)(&executable, graph->source, 0),
                     "instantiating a graph"));
    graph->executable = executable;
    /* Only the simulator needs these later. */
    for (uint32_t index = 0; index < graph->part_count && !scheduler->runs_twins; index++) {
        free(graph->parts[index].stand_in);
        graph->parts[index].stand_in = NULL;
    }
    return BERTH_OK;
}
