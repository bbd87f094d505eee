#include "places/sim/model.h"

#include "support/status.h"

#include <string.h>

static struct model h100_node(const char *name, int devices, int cores, double peer_link)
{
    return (struct model){
        .name = name,
        .devices = devices,
        .cores = cores,
        .copy_engines = 3,
        .capacity = UINT64_C(80) << 30,
        .device_memory = 1500e9,
        .host_link = 45e9,
        .host_link_both = 55e9,
        .host_memory = 180e9,
        .peer_link = peer_link,
        .pageable_up = 5e9,
        .pageable_down = 10e9,
        .host_to_host = 10e9,
    };
}

static struct model mixed_node(void)
{
    struct model model = h100_node("mixedx3", 3, 16, 40e9);
    model.mixed = true;
    return model;
}

berth_status sim_model_find(const char *preset, struct model *model)
{
    const struct model presets[] = {
        h100_node("h100x1", 1, 16, 0),
        h100_node("h100x8", 8, 64, 370e9),
        h100_node("pciex4", 4, 32, 0),
        mixed_node(),
    };
    for (size_t i = 0; i < sizeof presets / sizeof *presets; i++) {
        if (!preset || strcmp(preset, presets[i].name) == 0) {
            *model = presets[i];
            return BERTH_OK;
        }
    }
    return FAIL(BERTH_ERROR_INVALID,
                "BERTH_SIM_MACHINE is \"%s\", but must be h100x1, h100x8, pciex4 or mixedx3",
                preset);
}

bool sim_model_has_peer(const struct model *model, int device, int peer)
{
    if (model->mixed)
        return device == 0 && peer == 1;
    return model->peer_link > 0 && device != peer;
}

bool sim_model_has_pools(const struct model *model, int device)
{
    return !(model->mixed && device == 2);
}

size_t sim_model_granularity(const struct model *model, int device)
{
    return model->mixed && device == 1 ? 4 << 20 : 2 << 20;
}

bool sim_model_attribute(const struct model *model, int device, CUdevice_attribute attribute,
                         int *value)
{
    const struct {
        CUdevice_attribute attribute;
        int value;
    } known[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, CU_COMPUTEMODE_DEFAULT},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
        {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1980000},
        {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2619000},
        {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120},
        {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 2},
        {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 1},
        {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, model->copy_engines},
        {CU_DEVICE_ATTRIBUTE_MAX_PITCH, SIM_MAX_PITCH},
        {CU_DEVICE_ATTRIBUTE_INTEGRATED, 0},
        {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1},
        {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 1},
        {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1},
        {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 1},
        {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0},
        {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, sim_model_has_pools(model, device)},
        {CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID, -1},
        {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, SIM_PCI_DOMAIN},
        {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device},
        {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 0},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (known[i].attribute == attribute) {
            *value = known[i].value;
            return true;
        }
    }
    return false;
}
