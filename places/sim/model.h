/* The hardware that is simulated. Times are in seconds and speeds in bytes a second. */
#ifndef BERTH_PLACES_SIM_MODEL_H
#define BERTH_PLACES_SIM_MODEL_H

#include "places/topology/wiring.h"

#include <cuda.h>

/* What a call costs its caller, after measurements on an H100. */
#define COST_CALL 0.1e-6 /* any that is not listed */
#define COST_CONTEXT_SWITCH 0.025e-6
#define COST_LAUNCH 3.5e-6
#define COST_COPY 3.1e-6
#define COST_RECORD 0.17e-6
#define COST_QUERY 0.22e-6
#define COST_STREAM_WAIT 0.53e-6
#define COST_POOL_CALL 0.5e-6
#define COST_GRAPH_LAUNCH 5e-6
#define COST_NODE 1e-6 /* to add or change one */
#define COST_INSTANTIATING_A_NODE 6e-6
#define COST_PINNING_A_BYTE (0.65 / (1 << 30))

/* From a call's return until the device has its work, and from one piece of work to the next. */
#define ARRIVAL_LATENCY 5.2e-6
#define START_LATENCY 1.1e-6
/* Between the starts of a graph's nodes on one device. */
#define NODE_INTERVAL 0.19e-6

#define SIM_SHORTEST_KERNEL 1e-9 /* of those that were measured */
#define SIM_LONGEST_KERNEL 1e6

enum {
    SIM_HOST = -1,             /* in place of a device's ordinal */
    SIM_HIGHEST_PRIORITY = -5, /* of a stream; the lowest is zero */
    SIM_QUEUE_DEPTH = 1020,
    SIM_MAX_PITCH = INT32_MAX
};

/* Wherever the wiring leaves something unsaid, the machine is a node of H100s. */
struct model {
    struct wiring *wiring; /* each card has a name, a size and a PCIe speed */
    int devices, copy_engines;
    double device_memory; /* a copy within a device */
    double both_ways;     /* what a host link carries up and down together, if that was given */
    double host_memory;   /* for all devices together, each way */
    bool mixed;           /* its devices differ, in each way that Berth must allow for */
    double pageable_up, pageable_down, host_to_host;
};

/* `name` is a preset's, or the path of an hwloc XML file. */
berth_status sim_model_open(const char *name, struct model *model);
void sim_model_close(struct model *model);

/* Zero leaves a speed as it is. */
void sim_model_set_host_links(struct model *model, double one_way, double both_ways);

uint64_t sim_model_capacity(const struct model *model, int device);

bool sim_model_has_peer(const struct model *model, int device, int peer);

/* Zero if NVLink does not join them. */
double sim_model_nvlink(const struct model *model, int device, int peer);

/* Each is a speed one way: of a device with the host, with one peer, and with all its peers. */
double sim_model_host_link(const struct model *model, int device);
double sim_model_peer_link(const struct model *model, int device, int peer);
double sim_model_peer_ports(const struct model *model, int device);

/* Up and down together. It is never less than one way. */
double sim_model_host_link_both(const struct model *model, int device);

bool sim_model_has_node(const struct model *model, int number);
bool sim_model_has_pools(const struct model *model, int device);
size_t sim_model_granularity(const struct model *model, int device);

/* False if the attribute is not modelled. */
bool sim_model_attribute(const struct model *model, int device, CUdevice_attribute attribute,
                         int *value);

#endif
