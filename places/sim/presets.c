/* Machines that are known by name. Their GPUs are H100s, with the speeds that one attains. */
#include "places/sim/machines.h"

#include <stdio.h>
#include <string.h>

static const uint64_t NODE_BYTES = UINT64_C(512) << 30;

static const struct preset {
    const char *name;
    int cards, cores, nodes;
    double nvlink; /* of each GPU, to the switches */
    bool mixed;
} presets[] = {
    {.name = "h100x1", .cards = 1, .cores = 16, .nodes = 1},
    {.name = "h100x8", .cards = 8, .cores = 64, .nodes = 2, .nvlink = 370e9},
    {.name = "pciex4", .cards = 4, .cores = 32, .nodes = 1},
    {.name = "mixedx3", .cards = 3, .cores = 16, .nodes = 1, .mixed = true},
};

static void wire(const struct preset *preset, struct wiring *wiring)
{
    wiring->cores = preset->cores;
    wiring->node_count = preset->nodes;
    for (int node = 0; node < preset->nodes; node++)
        wiring->nodes[node] = (berth_node_info){
            .number = node, .cores = preset->cores / preset->nodes, .memory_bytes = NODE_BYTES};

    wiring->card_count = preset->cards;
    for (int index = 0; index < preset->cards; index++) {
        struct card *card = &wiring->cards[index];
        (void)snprintf(card->bus_id, sizeof card->bus_id, "%04X:%02X:00.0", SIM_PCI_DOMAIN,
                       (unsigned)index);
        card->node = index * preset->nodes / preset->cards;
        card->host_bridge = (uint64_t)index;
        card->nvlink_known = true;
        card->nvlink_to_switches = preset->nvlink;
    }
}

bool sim_preset_find(const char *name, struct wiring *wiring, bool *mixed)
{
    for (size_t i = 0; i < sizeof presets / sizeof *presets; i++) {
        if (!name || strcmp(name, presets[i].name) == 0) {
            wire(&presets[i], wiring);
            *mixed = presets[i].mixed;
            return true;
        }
    }
    return false;
}
