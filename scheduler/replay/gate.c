#include "scheduler/replay/gate.h"

#include "places/kernel.h"
#include "scheduler/scheduler.h"

#include <assert.h>
#include <stdalign.h>

static_assert(sizeof(struct gate_orders) == 24 && sizeof(struct report) == 16, "as in the PTX");

static const char gate_ptx[] =
    ".version 7.0\n"
    ".target sm_60\n"
    ".address_size 64\n"
    ".extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);\n"
    ".extern .func (.param .b32 error)\n"
    "    cudaGraphKernelNodeSetEnabled(.param .b64 node, .param .b32 enable);\n"
    ".visible .entry gate(.param .u64 report, .param .u64 condition,\n"
    "                     .param .align 8 .b8 orders[24])\n"
    "{\n"
    ".reg .pred opens, tests, done;\n"
    ".reg .u32 value, first, count;\n"
    ".reg .u64 at, flag, left, target;\n"
    "ld.param.u64 at, [report];\n"
    "ld.param.u64 flag, [condition];\n"
    "ld.param.u64 target, [orders];\n"
    "ld.global.u64 left, [at];\n"
    "mov.u32 value, 1;\n"
    "setp.ne.u64 tests, flag, 0;\n"
    "@tests ld.global.u32 value, [flag];\n"
    "setp.ne.u32 opens, value, 0;\n"
    "setp.ne.and.u64 opens, left, 0, opens;\n"
    "sub.u64 left, left, 1;\n"
    "@opens st.global.u64 [at], left;\n"
    "selp.u32 value, 1, 0, opens;\n"
    "{\n"
    ".param .b64 handle;\n"
    ".param .b32 setting;\n"
    "st.param.b64 [handle], target;\n"
    "st.param.b32 [setting], value;\n"
    "call cudaGraphSetConditional, (handle, setting);\n"
    "}\n"
    "@opens ret;\n"
    "ld.param.u32 first, [orders + 8];\n"
    "ld.param.u32 count, [orders + 12];\n"
    "ld.param.u32 value, [orders + 16];\n"
    "mad.wide.u32 at, first, 8, at;\n"
    "next:\n"
    "setp.eq.u32 done, count, 0;\n"
    "@done ret;\n"
    "ld.global.u64 target, [at + 16];\n"
    "{\n"
    ".param .b64 node;\n"
    ".param .b32 setting;\n"
    ".param .b32 error;\n"
    "st.param.b64 [node], target;\n"
    "st.param.b32 [setting], value;\n"
    "call (error), cudaGraphKernelNodeSetEnabled, (node, setting);\n"
    "ld.param.u32 first, [error];\n"
    "setp.ne.u32 done, first, 0;\n"
    "@done trap;\n" /* or turns would be taken too often, or too rarely */
    "}\n"
    "add.u64 at, at, 8;\n"
    "sub.u32 count, count, 1;\n"
    "bra next;\n"
    "}\n";

/* A task's block. Its accesses are to the arena and the condition. */
struct gate {
    alignas(16) char task[sizeof(berth_task) + 2 * sizeof(struct access)];
    struct gate_orders orders; /* its arguments */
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
    const struct gate_orders *orders = &gate->orders;
    HOOK(gate->driver, set_conditional)(orders->handle, opens);
    const CUgraphDeviceNode *switches = report_switches(report) + orders->first_switch;
    for (uint32_t nth = 0; !opens && nth < orders->switch_count; nth++)
        HOOK(gate->driver, set_node_enabled)(switches[nth], orders->enable);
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

berth_status gate_draw(struct graph *graph, struct sketch *sketch, const struct segment *segment,
                       struct gate_orders orders, CUgraphNode *node)
{
    berth_machine *machine = sketch->scheduler->machine;
    struct gate *gate = heap_allocate(sizeof *gate);
    if (!gate)
        return NO_HEAP("a loop");
    *gate = (struct gate){.orders = orders, machine->driver, {NULL, {1, 1, 1}, {1, 1, 1}, 0, 0}};
    berth_task *task = (berth_task *)gate->task;
    *task = (berth_task){.name = "a loop's gate",
                         .body = gate_twin,
                         .kernel = &gate->kernel,
                         .args = &gate->orders,
                         .venue = segment->studio->sets[segment->device].venues,
                         .access_count = 2,
                         .device = segment->device};
    queue_push(&graph->gates, &task->job.node);
    task->accesses[0] = access_to(segment, segment->first_arena, BERTH_UPDATE);
    task->accesses[1] = (struct access){.data = task->accesses[0].data};
    if (!step_computes(segment->steps.items))
        task->accesses[1] = access_to(segment, segment->uses.items[0], BERTH_READ);
    task->accesses[1].index = 1;

    CUkernel kernel = NULL;
    if (!sketch->scheduler->runs_twins)
        TRY(kernel_load(machine, &machine->gate, gate_ptx, "gate", &kernel));
    gate->kernel.function = kernel;
    return sketch_task(sketch, task, 0, (struct leaders){0}, node);
}
