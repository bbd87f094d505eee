/* How a machine's devices and memories are joined. It comes from hwloc and the driver: nothing is
 * measured, and asking starts no device. */
#ifndef BERTH_TOPOLOGY_H
#define BERTH_TOPOLOGY_H

#include <berth/machine.h>
#include <berth/place.h>

/* The strings last as long as the machine. */
typedef struct berth_device_info {
    const char *name;
    const char *bus_id;
    uint64_t memory_bytes;
    uint64_t peers;      /* a bit for each other device whose memory its kernels can address */
    int32_t cuda_device; /* for cudaSetDevice; it differs from the ordinal where GPUs are split */
    int32_t numa_node;   /* the nearest, as the operating system numbers them; -1 if unknown */
    int32_t sms;
    int32_t reserved;
} berth_device_info;

BERTH_API berth_status berth_device_query_sized(berth_machine *machine, int device,
                                                berth_device_info *info, size_t info_size);

static inline berth_status berth_device_query(berth_machine *machine, int device,
                                              berth_device_info *info)
{
    return berth_device_query_sized(machine, device, info, sizeof *info);
}

typedef struct berth_node_info {
    int32_t number; /* as the operating system has it; there may be gaps */
    int32_t cores;  /* that this process may use */
    uint64_t memory_bytes;
} berth_node_info;

BERTH_API berth_status berth_node_query_sized(berth_machine *machine, int nth,
                                              berth_node_info *info, size_t info_size);

/* The n-th of the NUMA nodes that berth_machine_info counts. */
static inline berth_status berth_node_query(berth_machine *machine, int nth, berth_node_info *info)
{
    return berth_node_query_sized(machine, nth, info, sizeof *info);
}

typedef enum berth_link_class BERTH_ENUM {
    BERTH_LINK_LOCAL = 0,   /* within one GPU, or within the host */
    BERTH_LINK_NVLINK = 1,  /* directly or through switches; on some machines, to the host too */
    BERTH_LINK_PCIE = 2,    /* to or from the host, or between peers */
    BERTH_LINK_VIA_HOST = 3 /* two devices with no peer access either way: staged */
} berth_link_class;

/* This struct never grows. */
typedef struct berth_route {
    berth_link_class link;
    int32_t reserved;
    double bytes_per_second; /* nominal; never zero */
} berth_route;

/* A static word or two, such as "nvlink". */
BERTH_API const char *berth_link_class_name(berth_link_class link);

/* The way that a copy takes between two places, each with a berth_place_ordinal. */
BERTH_API berth_status berth_machine_route(berth_machine *machine, berth_place from, berth_place to,
                                           berth_route *route);

/* A device passes if it meets every condition that is set. */
typedef struct berth_device_filter {
    uint64_t least_memory_bytes BERTH_ZERO;
    uint64_t numa_nodes BERTH_ZERO; /* a bit for each node that it may be nearest to */
    uint64_t peers_with BERTH_ZERO; /* a bit for each device that it must be, or reach both ways */
    bool (*accept)(void *user, int device, const berth_device_info *info) BERTH_ZERO;
    void *user BERTH_ZERO;
} berth_device_filter;

BERTH_API berth_status berth_machine_find_devices_sized(berth_machine *machine,
                                                        const berth_device_filter *filter,
                                                        size_t filter_size, int *devices,
                                                        uint64_t capacity, uint64_t *count);

/* Lists the first `capacity` devices that pass, for a context or a grid, and counts them all. */
static inline berth_status berth_machine_find_devices(berth_machine *machine,
                                                      const berth_device_filter *filter,
                                                      int *devices, uint64_t capacity,
                                                      uint64_t *count)
{
    return berth_machine_find_devices_sized(machine, filter, sizeof *filter, devices, capacity,
                                            count);
}

#endif
