/* What the files of the fabric share. None of it changes once the machine is made. */
#ifndef BERTH_PLACES_TOPOLOGY_TABLES_H
#define BERTH_PLACES_TOPOLOGY_TABLES_H

#include "places/machine.h"
#include "places/pinned_resource.h"
#include "places/topology/fabric.h"
#include "places/topology/wiring.h"

#include <berth/place_algebra.h>

struct numa_node {
    berth_resource near; /* first, so that its operations find the node */
    struct resource_operations near_operations;
    struct pinned_resource on;
    berth_node_info info;
};

/* Between two devices, it is the route that peer access would give. */
struct connection {
    berth_route route;
    bool given; /* its speed is the caller's */
};

struct fabric {
    bool binds; /* there are several nodes, and they are this host's */
    int node_count;
    struct numa_node *nodes;
    struct connection *connections; /* a square, in which the host comes first */
    struct device_facts {
        char name[CARD_NAME_BYTES];
        int node;
    } devices[];
};

/* Each leaves what it allocated in the fabric, even if it fails. */
berth_status nodes_find(berth_machine *machine, const struct wiring *wiring);
berth_status routes_find(berth_machine *machine, const struct wiring *wiring);

/* Takes the speeds of a descriptor in place of those that were found. */
berth_status routes_override(berth_machine *machine, const berth_link_speed *links, uint64_t count);

/* `otherwise` stands in for what the driver does not know. */
static inline int attribute_or(const struct device *device, CUdevice_attribute which, int otherwise)
{
    int value = 0;
    CUresult result = CU(device->driver, DeviceGetAttribute)(&value, which, device->handle);
    return result == CUDA_SUCCESS ? value : otherwise;
}

#endif
