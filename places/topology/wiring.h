/* What hwloc knows of a machine: its NUMA nodes, its GPUs, and what joins them. It is plain data,
 * so a simulated machine has one too. Speeds are in bytes a second, each way. */
#ifndef BERTH_PLACES_TOPOLOGY_WIRING_H
#define BERTH_PLACES_TOPOLOGY_WIRING_H

#include "places/topology/fabric.h"

#include <hwloc.h>

enum {
    MAX_CARDS = 64,
    MAX_NODES = 256,
    BUS_ID_BYTES = 32,
    CARD_NAME_BYTES = 96
};

/* A GPU. What the topology does not state is zero or empty. */
struct card {
    char bus_id[BUS_ID_BYTES];
    char name[CARD_NAME_BYTES];
    uint64_t memory_bytes;
    int node;             /* the nearest, or NO_NODE */
    uint64_t host_bridge; /* equal for cards whose PCIe links meet below the processor */
    double pcie;

    bool nvlink_known; /* so that a zero below means no link */
    double nvlink_to_host, nvlink_to_switches, nvlink_to_card[MAX_CARDS];
};

struct wiring {
    int cores;
    int node_count, card_count;
    bool truncated; /* there are more nodes or cards than fit */
    berth_node_info nodes[MAX_NODES];
    struct card cards[MAX_CARDS]; /* as CUDA or NVML numbered them, or else by bus */
};

/* Fills a zeroed wiring. Only the cores in `usable` count. */
berth_status wiring_read(hwloc_topology_t hwloc, hwloc_const_cpuset_t usable,
                         struct wiring *wiring);

/* Null if there is none. */
const struct card *wiring_card_at(const struct wiring *wiring, const char *bus_id);

/* Directly, or else through switches. Zero if NVLink does not join them. */
double wiring_nvlink(const struct wiring *wiring, const struct card *from, const struct card *to);

#endif
