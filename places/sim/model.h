/* The hardware that is simulated. Times are in seconds and speeds in bytes a second. */
#ifndef BERTH_PLACES_SIM_MODEL_H
#define BERTH_PLACES_SIM_MODEL_H

#include <berth/base.h>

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
#define COST_PINNING_A_BYTE (0.65 / (1 << 30))

/* From a call's return until the device has its work, and from one piece of work to the next. */
#define ARRIVAL_LATENCY 5.2e-6
#define START_LATENCY 1.1e-6

enum {
    SIM_HOST = -1, /* in place of a device's ordinal */
    SIM_QUEUE_DEPTH = 1020,
    SIM_MAX_PITCH = INT32_MAX,
    SIM_PCI_DOMAIN = 0xfffe /* where no real device is found */
};

struct model {
    const char *name;
    int devices, cores, copy_engines;
    uint64_t capacity;     /* of each device */
    double device_memory;  /* a copy within a device */
    double host_link;      /* of each device, each way */
    double host_link_both; /* the two ways together */
    double host_memory;    /* for all devices together, each way */
    double peer_link;      /* of each device, each way; zero without peer access */
    bool mixed;            /* its devices differ, in each way that Berth must allow for */
    double pageable_up, pageable_down, host_to_host;
};

berth_status sim_model_find(const char *preset, struct model *model);

bool sim_model_has_peer(const struct model *model, int device, int peer);

bool sim_model_has_pools(const struct model *model, int device);
size_t sim_model_granularity(const struct model *model, int device);

/* False if the attribute is not modelled. */
bool sim_model_attribute(const struct model *model, int device, CUdevice_attribute attribute,
                         int *value);

#endif
