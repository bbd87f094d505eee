#include "scheduler/replay/loop.h"

#include "places/kernel.h"
#include "scheduler/scheduler.h"

#include <stdalign.h>

static const char gate_ptx[] =
    ".version 7.0\n"
    ".target sm_60\n"
    ".address_size 64\n"
    ".extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);\n"
    ".visible .entry gate(.param .u64 turns_left, .param .u64 condition, .param .u64 handle)\n"
    "{\n"
    ".reg .pred opens, tests;\n"
    ".reg .u32 value;\n"
    ".reg .u64 counter, flag, left, loop;\n"
    "ld.param.u64 counter, [turns_left];\n"
    "ld.param.u64 flag, [condition];\n"
    "ld.param.u64 loop, [handle];\n"
    "ld.u64 left, [counter];\n"
    "mov.u32 value, 1;\n"
    "setp.ne.u64 tests, flag, 0;\n"
    "@tests ld.u32 value, [flag];\n"
    "setp.ne.u32 opens, value, 0;\n"
    "setp.ne.and.u64 opens, left, 0, opens;\n"
    "sub.u64 left, left, 1;\n"
    "@opens st.u64 [counter], left;\n"
    "selp.u32 value, 1, 0, opens;\n"
    "{\n"
    ".param .b64 first;\n"
    ".param .b32 second;\n"
    "st.param.b64 [first], loop;\n"
    "st.param.b32 [second], value;\n"
    "call cudaGraphSetConditional, (first, second);\n"
    "}\n"
    "ret;\n"
    "}\n";

/* A task's block. Its accesses are to the arena and the condition. */
struct gate {
    alignas(16) char task[sizeof(berth_task) + 2 * sizeof(struct access)];
    CUgraphConditionalHandle handle; /* its arguments */
    struct driver *driver;
    berth_kernel kernel;
};

static berth_status gate_twin(berth_task *task)
{
    const struct gate *gate = (const struct gate *)task;
    struct report *report = (struct report *)task->accesses[0].address;
    const uint32_t *condition = (const uint32_t *)task->accesses[1].address;
    bool opens = report->turns_left && (!condition || *condition);
    report->turns_left -= opens;
    HOOK(gate->driver, set_conditional)(gate->handle, opens);
    return BERTH_OK;
}

static struct access access_to(const struct segment *segment, uint32_t lodging, berth_mode mode)
{
    berth_data *data = segment->lodgings.items[lodging].data;
    memory_id memory = segment->lodgings.items[lodging].memory;
    return (struct access){.data = data,
                           .memory = memory,
                           .address =
                               segment->addresses[lodging] + datum_offset(data, memory, NULL),
                           .mode = mode & BERTH_UPDATE};
}

static berth_status draw_gate(struct sketch *sketch, const struct segment *segment,
                              CUgraphConditionalHandle handle, CUgraphNode *node, berth_task **made)
{
    berth_machine *machine = sketch->scheduler->machine;
    struct gate *gate = heap_allocate(sizeof *gate);
    if (!gate)
        return NO_HEAP("a loop");
    *gate = (struct gate){.handle = handle, machine->driver, {NULL, {1, 1, 1}, {1, 1, 1}, 0, 0}};
    berth_task *task = *made = (berth_task *)gate->task;
    *task = (berth_task){.name = "a loop's gate",
                         .body = gate_twin,
                         .kernel = &gate->kernel,
                         .args = &gate->handle,
                         .venue = segment->studio->sets[segment->device].venues,
                         .access_count = 2,
                         .device = segment->device};
    task->accesses[0] = access_to(segment, segment->first_arena, BERTH_UPDATE);
    task->accesses[1] = (struct access){.data = task->accesses[0].data};
    if (!step_computes(segment->steps.items))
        task->accesses[1] = access_to(segment, segment->uses.items[0], BERTH_READ);
    task->accesses[1].index = 1;

    CUkernel kernel = NULL;
    if (!sketch->scheduler->runs_twins)
        TRY(kernel_load(machine, &machine->gate, gate_ptx, "gate", &kernel));
    gate->kernel.function = kernel;
    CUgraphNode leader = *node;
    return sketch_task(sketch, task, 0, (struct leaders){&leader, leader != NULL}, node);
}

/* A capture that breaks takes its graph with it, which a loop's own body does not survive. So a
 * turn is drawn as a graph apart, and then copied there. */
static berth_status draw_turn(struct graph *graph, struct scheduler *scheduler,
                              struct segment *segment, CUgraphConditionalHandle handle,
                              CUgraph body, uint32_t *culprit)
{
    struct driver *driver = scheduler->machine->driver;
    struct sketch sketch = {scheduler, .studio = segment->studio};
    CUgraphNode end = NULL;
    CUgraph turn;
    TRY(sketch_begin(&sketch));
    berth_status status = graph_draw(graph, segment, &sketch, NULL, NULL, &end, culprit);
    if (status == BERTH_OK)
        status = draw_gate(&sketch, segment, handle, &end, &graph->gates[1]);
    status = sketch_finish(&sketch, status, &turn);
    if (status == BERTH_OK)
        status = driver_check(driver, CU(driver, GraphAddChildGraphNode)(&end, body, NULL, 0, turn),
                              "putting a graph in a loop");
    if (turn)
        CU(driver, GraphDestroy)(turn);
    return status;
}

berth_status loop_draw(struct graph *graph, struct scheduler *scheduler, struct segment *segment,
                       uint32_t *culprit)
{
    static const char action[] = "making a loop";
    struct driver *driver = scheduler->machine->driver;
    struct sketch sketch = {scheduler, .studio = segment->studio};
    CUgraphNodeParams loop = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    CUDA_CONDITIONAL_NODE_PARAMS *conditional = &loop.conditional;
    conditional->type = CU_GRAPH_COND_TYPE_WHILE;
    conditional->size = 1;
    conditional->ctx = scheduler->gpus[segment->device].device->context;

    CUgraphNode gate = NULL;
    TRY(sketch_begin(&sketch));
    CUresult result = CU(driver, GraphConditionalHandleCreate)(&conditional->handle, sketch.graph,
                                                               conditional->ctx, 0, 0);
    berth_status status = driver_check(driver, result, action);
    if (status == BERTH_OK)
        status = draw_gate(&sketch, segment, conditional->handle, &gate, &graph->gates[0]);
    TRY(sketch_finish(&sketch, status, &graph->source));

    CUgraphNode node;
    result = CU(driver, GraphAddNode)(&node, graph->source, &gate, NULL, 1, &loop);
    TRY(driver_check(driver, result, action));
    return draw_turn(graph, scheduler, segment, conditional->handle, conditional->phGraph_out[0],
                     culprit);
}
