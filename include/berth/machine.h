/* A machine owns a driver, the topology and the default memory resources.
 *
 * Wherever a machine is asked for, null means the default one. That is made from the settings at
 * first use and lasts for the program, so most programs never name a machine. */
#ifndef BERTH_MACHINE_H
#define BERTH_MACHINE_H

#include <berth/base.h>

typedef struct berth_machine berth_machine;

/* The speed of copies from one device to another, where -1 is the host. This struct never grows. */
typedef struct berth_link_speed {
    int32_t from, to;
    double bytes_per_second; /* positive and finite: no link is free */
} berth_link_speed;

/* A field that is set wins over the environment variable beside it. */
typedef struct berth_machine_desc {
    const char *driver BERTH_ZERO;       /* BERTH_DRIVER: "auto", "cuda", "sim" or "none" */
    const char *sim_machine BERTH_ZERO;  /* BERTH_SIM_MACHINE: a preset or an hwloc XML file */
    uint64_t sim_seed BERTH_ZERO;        /* BERTH_SIM_SEED: fixes the simulator's ordering */
    berth_switch sim_threads BERTH_ZERO; /* BERTH_SIM_THREADS: real threads drive the simulator */
    uint32_t reserved BERTH_ZERO;        /* zero */
    /* BERTH_DEVICE_SPLIT: presents each GPU as this many devices, each with its own SMs, instances
     * and budget. The parts of GPU g are the devices from g times this on. */
    uint64_t device_split BERTH_ZERO;
    uint64_t domains BERTH_ZERO; /* BERTH_DOMAINS: the locality domains that each device presents */
    /* Speeds that replace those which the topology gives, for choosing where to copy from. */
    const berth_link_speed *links BERTH_ZERO;
    uint64_t link_count BERTH_ZERO;
    /* BERTH_SIM_TIMING_ONLY: the simulator only keeps time. No body runs, so a GPU task needs no
     * `cpu` body, and no byte is copied or filled. Memory is addresses, which cost nothing until
     * the caller touches them. Other drivers ignore it. */
    berth_switch sim_timing_only BERTH_ZERO;
    uint32_t reserved_too BERTH_ZERO; /* zero */
    /* BERTH_SIM_LINK and BERTH_SIM_LINK_BOTH: the GB/s of each simulated GPU's link to the host,
     * one way, and up and down together. */
    uint64_t sim_link BERTH_ZERO;
    uint64_t sim_link_both BERTH_ZERO;
} berth_machine_desc;

typedef struct berth_machine_info {
    const char *driver;    /* "cuda", "sim" or "none" */
    const char *no_device; /* why there is no GPU, or null if there is one */
    int32_t devices;
    int32_t cores; /* that this process may use */
    int32_t numa_nodes;
    int32_t device_split; /* the devices that each GPU is presented as */
    int64_t timing_only;  /* not zero if no body runs and no byte moves */
} berth_machine_info;

BERTH_API berth_status berth_machine_create_sized(const berth_machine_desc *desc, size_t desc_size,
                                                  berth_machine **machine);
BERTH_API berth_status berth_machine_query_sized(berth_machine *machine, berth_machine_info *info,
                                                 size_t info_size);

/* Loads the driver and counts the devices. Creates no CUDA context. */
static inline berth_status berth_machine_create(const berth_machine_desc *desc,
                                                berth_machine **machine)
{
    return berth_machine_create_sized(desc, sizeof *desc, machine);
}

/* Refuses with BERTH_ERROR_INVALID while a context or a created resource of the machine is alive.
 * Otherwise the machine is gone, and BERTH_ERROR_CHECK passes on what the simulator found, leaks
 * included. Null is ignored. May block. */
BERTH_API berth_status berth_machine_destroy(berth_machine *machine);

/* The strings in `info` last as long as the machine. */
static inline berth_status berth_machine_query(berth_machine *machine, berth_machine_info *info)
{
    return berth_machine_query_sized(machine, info, sizeof *info);
}

/* Whether kernels on `device` can address the memory of `peer`. It may hold in one direction only,
 * and is false for a device with itself. Asking enables nothing. */
BERTH_API berth_status berth_machine_peer_access(berth_machine *machine, int device, int peer,
                                                 bool *possible);

/* The unit of physical allocation that suits every device, which is the largest of theirs. Zero
 * with no GPU. */
BERTH_API berth_status berth_machine_granularity(berth_machine *machine, uint64_t *bytes);

/* Seconds on the machine's monotonic clock, which is virtual in the simulator. Zero if the
 * default machine cannot be made. */
BERTH_API double berth_machine_now(berth_machine *machine);

#endif
