/* Conditional nodes, of which only `while` is simulated, and their handles. */
#include "places/sim/call.h"
#include "places/sim/executables.h"

#include <stdatomic.h>
#include <stdlib.h>

static CUresult create_handle(CUgraphConditionalHandle *handle, CUgraph graph_handle,
                              CUcontext context, unsigned initial, unsigned flags)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    static const char call[] = "cuGraphConditionalHandleCreate";
    static _Atomic uint64_t handles;
    struct sim_graph *graph;
    struct site site;
    CU_TRY(sim_find_graph(sim, call, graph_handle, &graph));
    CU_TRY(sim_find_site(sim, call, context, &site));
    if (!handle || flags > CU_GRAPH_COND_ASSIGN_DEFAULT)
        return CUDA_ERROR_INVALID_VALUE;
    struct condition *condition = malloc(sizeof *condition);
    if (!condition)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *condition = (struct condition){
        .handle = ++handles, .device = site.device, .has_default = flags, .initial = initial};
    queue_push(&graph->conditions, &condition->node);
    *handle = condition->handle;
    return CUDA_SUCCESS;
}

/* It may be of the graph itself, or of one that the graph is within. */
static struct condition *find_condition(const struct sim_graph *graph,
                                        CUgraphConditionalHandle handle)
{
    for (; graph; graph = graph->parent ? graph->parent->graph : NULL)
        QUEUE_EACH(condition, &graph->conditions, struct condition, node)
            if (condition->handle == handle)
                return condition;
    return NULL;
}

CUresult sim_add_loop(struct sim *sim, struct sim_graph *graph, struct node_set dependencies,
                      CUDA_CONDITIONAL_NODE_PARAMS *parameters, CUgraphNode *handle)
{
    static const char call[] = "cuGraphAddNode";
    struct site site;
    if (parameters->type != CU_GRAPH_COND_TYPE_WHILE)
        return CUDA_ERROR_NOT_SUPPORTED;
    CU_TRY(sim_find_site(sim, call, parameters->ctx, &site));
    struct condition *condition = find_condition(graph, parameters->handle);
    if (parameters->size != 1 || !condition || condition->taken || condition->device != site.device)
        return CUDA_ERROR_INVALID_VALUE;
    struct sim_graph *body = sim_graph_create(sim);
    if (!body)
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct sim_job *job = sim_job_create(CU_GRAPH_NODE_TYPE_CONDITIONAL, site, 0);
    CUresult result = sim_add_node(sim, call, graph, dependencies, job, handle);
    if (result != CUDA_SUCCESS) {
        sim_graph_destroy(sim, body);
        return result;
    }
    sim_give_body(graph, body);
    body->parent->condition = condition;
    condition->taken = true;
    parameters->phGraph_out = &body->handle;
    return CUDA_SUCCESS;
}

/* Where no twin runs nothing can end a loop, so it takes one turn. */
bool sim_loop_turns(struct sim *sim, const struct sim_loop *loop, bool entering)
{
    if (sim->timing_only)
        return entering;
    if (!loop->is_set)
        return REFUSE(sim, false, "bad loop: its condition has no default, and was not set");
    return loop->value != 0;
}

static struct sim_loop *find_loop(const struct sim_executable *executable,
                                  CUgraphConditionalHandle handle)
{
    for (uint32_t i = 0; i < executable->loop_count; i++)
        if (executable->loops[i].condition.handle == handle)
            return &executable->loops[i];
    return NULL;
}

static void check_setter(struct sim *sim, const struct sim_executable *executable, uint32_t step,
                         const struct sim_loop *loop)
{
    const struct sim_job *job = sim_head(executable->running)->launch.cast->jobs[step];
    if (job->site.device != loop->condition.device)
        sim_report(sim, "wrong context: a twin of device %d sets the condition of a loop of %d",
                   job->site.device->ordinal, loop->condition.device->ordinal);
    if ((step < loop->entry && !sim_step_leads_to(executable, step, loop->entry)) ||
        (step > loop->exit && !sim_step_leads_to(executable, loop->exit, step)))
        sim_report(sim, "race: a twin sets the condition of a loop, with no edges to order them");
}

/* Twins run with the lock dropped. */
static void set_conditional(CUgraphConditionalHandle handle, unsigned value)
{
    LOCK(driver_called);
    struct sim_executable *executable;
    struct sim_step *step = sim_running_step(&executable);
    struct sim_loop *loop = step ? find_loop(executable, handle) : NULL;
    if (!loop) {
        sim_report(sim, "bad loop: a condition is set from outside its graph");
        return;
    }
    if (step->steers != loop)
        check_setter(sim, executable, (uint32_t)(step - executable->steps), loop);
    step->steers = loop;
    loop->value = value;
    loop->is_set = true;
}

void sim_install_loops(struct driver *driver)
{
    driver->GraphConditionalHandleCreate = create_handle;
    driver->hooks.set_conditional = set_conditional;
}
