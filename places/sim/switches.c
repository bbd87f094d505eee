/* Kernel nodes that a twin of their own graph can switch off and on. */
#include "places/sim/call.h"
#include "places/sim/executables.h"

static CUresult find_switchable(struct sim *sim, const char *call, CUgraphNode handle,
                                CUkernelNodeAttrID attribute, struct graph_node **node)
{
    CU_TRY(sim_find_node(sim, call, handle, node));
    if ((*node)->job->type != CU_GRAPH_NODE_TYPE_KERNEL)
        return CUDA_ERROR_INVALID_VALUE;
    return attribute == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE ? CUDA_SUCCESS
                                                                         : CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult set_attribute(CUgraphNode handle, CUkernelNodeAttrID attribute,
                              const CUkernelNodeAttrValue *value)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct graph_node *node;
    CU_TRY(find_switchable(sim, "cuGraphKernelNodeSetAttribute", handle, attribute, &node));
    if (value->deviceUpdatableKernelNode.deviceUpdatable != 1)
        return CUDA_ERROR_NOT_SUPPORTED;
    node->has_switch = true;
    return CUDA_SUCCESS;
}

/* A switch is its node's own handle. */
static CUresult get_attribute(CUgraphNode handle, CUkernelNodeAttrID attribute,
                              CUkernelNodeAttrValue *value)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct graph_node *node;
    CU_TRY(find_switchable(sim, "cuGraphKernelNodeGetAttribute", handle, attribute, &node));
    value->deviceUpdatableKernelNode.deviceUpdatable = node->has_switch;
    value->deviceUpdatableKernelNode.devNode = node->has_switch ? (CUgraphDeviceNode)handle : NULL;
    return CUDA_SUCCESS;
}

/* Twins run with the lock dropped. */
static void set_node_enabled(CUgraphDeviceNode node, bool enabled)
{
    LOCK(driver_called);
    struct sim_executable *executable;
    const struct sim_step *running = sim_running_step(&executable);
    for (uint32_t index = 0; running && index < executable->count; index++) {
        struct sim_step *step = &executable->steps[index];
        if (step->node != (CUgraphNode)node || !step->has_switch)
            continue;
        uint32_t own = (uint32_t)(running - executable->steps);
        if (!sim_step_leads_to(executable, own < index ? own : index, own < index ? index : own))
            sim_report(sim, "race: a twin switches a node, with no edges to order them");
        step->switched_off = !enabled;
        return;
    }
    sim_report(sim, "bad graph: a twin switches a node that has no switch in its graph");
}

void sim_install_switches(struct driver *driver)
{
    driver->GraphKernelNodeSetAttribute = set_attribute;
    driver->GraphKernelNodeGetAttribute = get_attribute;
    driver->hooks.set_node_enabled = set_node_enabled;
}
