#include "places/sim/model.h"

#include "places/sim/launch_limits.h"
#include "places/sim/machines.h"
#include "support/heap.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Headers older than CUDA 12.9 have no name for it. */
#define HOST_NUMA_VMM_SUPPORTED ((CUdevice_attribute)141)

static void fill_gaps(struct card *card)
{
    if (!card->name[0])
        (void)snprintf(card->name, sizeof card->name, "Simulated H100");
    if (!card->memory_bytes)
        card->memory_bytes = UINT64_C(80) << 30;
    if (card->pcie == 0)
        card->pcie = 45e9;
}

berth_status sim_model_open(const char *name, struct model *model)
{
    struct wiring *wiring = heap_allocate(sizeof *wiring);
    if (!wiring)
        return NO_HEAP("the simulated machine");
    bool mixed = false;
    berth_status status =
        sim_preset_find(name, wiring, &mixed) ? BERTH_OK : sim_file_read(name, wiring);
    if (status != BERTH_OK) {
        free(wiring);
        return FAIL(status, "BERTH_SIM_MACHINE is \"%.250s\", but %s", name, berth_last_error());
    }
    for (int device = 0; device < wiring->card_count; device++)
        fill_gaps(&wiring->cards[device]);
    *model = (struct model){
        .wiring = wiring,
        .devices = wiring->card_count,
        .copy_engines = 3,
        .device_memory = 1500e9,
        .host_memory = 180e9,
        .mixed = mixed,
        .pageable_up = 5e9,
        .pageable_down = 10e9,
        .host_to_host = 10e9,
    };
    return BERTH_OK;
}

void sim_model_close(struct model *model)
{
    free(model->wiring);
}

void sim_model_set_host_links(struct model *model, double one_way, double both_ways)
{
    model->both_ways = both_ways;
    for (int device = 0; device < model->devices && one_way > 0; device++) {
        struct card *card = &model->wiring->cards[device];
        *(card->nvlink_to_host > 0 ? &card->nvlink_to_host : &card->pcie) = one_way;
    }
}

static const struct card *card_of(const struct model *model, int device)
{
    return &model->wiring->cards[device];
}

uint64_t sim_model_capacity(const struct model *model, int device)
{
    return card_of(model, device)->memory_bytes;
}

double sim_model_nvlink(const struct model *model, int device, int peer)
{
    return wiring_nvlink(model->wiring, card_of(model, device), card_of(model, peer));
}

/* No file states peer access. It is taken to hold over NVLink, and below one PCIe host bridge. */
bool sim_model_has_peer(const struct model *model, int device, int peer)
{
    if (model->mixed)
        return device == 0 && peer == 1;
    return device != peer &&
           (sim_model_nvlink(model, device, peer) > 0 ||
            card_of(model, device)->host_bridge == card_of(model, peer)->host_bridge);
}

double sim_model_host_link(const struct model *model, int device)
{
    const struct card *card = card_of(model, device);
    return card->nvlink_to_host > 0 ? card->nvlink_to_host : card->pcie;
}

double sim_model_host_link_both(const struct model *model, int device)
{
    double one_way = sim_model_host_link(model, device);
    return model->both_ways > 0 ? fmax(model->both_ways, one_way) : 55.0 / 45 * one_way;
}

double sim_model_peer_link(const struct model *model, int device, int peer)
{
    double nvlink = sim_model_nvlink(model, device, peer);
    return nvlink > 0 ? nvlink : fmin(card_of(model, device)->pcie, card_of(model, peer)->pcie);
}

double sim_model_peer_ports(const struct model *model, int device)
{
    const struct card *card = card_of(model, device);
    double nvlink = card->nvlink_to_switches;
    for (int peer = 0; peer < model->devices; peer++)
        nvlink += card->nvlink_to_card[peer];
    return fmax(nvlink, card->pcie);
}

bool sim_model_has_node(const struct model *model, int number)
{
    for (int nth = 0; nth < model->wiring->node_count; nth++)
        if (model->wiring->nodes[nth].number == number)
            return true;
    return false;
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
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, SIM_MOST_THREADS},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, SIM_MOST_SHARED_BYTES},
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
        {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 1},
        {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1},
        {HOST_NUMA_VMM_SUPPORTED, 1},
        {CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID, card_of(model, device)->node},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (known[i].attribute == attribute) {
            *value = known[i].value;
            return true;
        }
    }
    return false;
}
