/* Policies for copies: from where, and in which stream. They make no driver call. */
#ifndef BERTH_SCHEDULER_ROUTE_H
#define BERTH_SCHEDULER_ROUTE_H

#include "scheduler/stream.h"

/* One end of a copy that crosses a single link. */
struct terminal {
    memory_id memory;    /* a base, and not that of composites */
    uint64_t reached_by; /* the devices whose streams can copy it */
    bool staged;         /* it is pageable, and not registered */
    bool closed;         /* peers can copy it only by naming its context */
    CUcontext foreign;   /* that holds it, unless that is a primary one */
};

/* The context's devices that can address a memory. Needs no lock. */
uint64_t route_reached_by(struct scheduler *scheduler, memory_id memory);

/* Whether a copy needs no stop on the host. */
bool route_is_direct(struct scheduler *scheduler, memory_id to, memory_id from);

/* How long a copy takes with the links to itself. Neither memory is composite. */
double route_seconds(const struct scheduler *scheduler, memory_id to, memory_id from,
                     uint64_t bytes);

/* The valid replica from which a copy would arrive first, given the load on the links, or null. */
struct replica *route_source(struct scheduler *scheduler, const berth_data *data,
                             const struct region *region, memory_id to);

/* Whether a task's copy should wait on the host for the kernels that it follows. A device has one
 * stream for all that comes from its peers, and a copy that waited there would hold up the rest.
 * For a small one, such as a halo, the host's delay would cost more. */
static inline bool route_waits_on_host(memory_id to, memory_id from, uint64_t bytes)
{
    return is_device_memory(to) && is_device_memory(from) && bytes >= BIT(20);
}

/* For the two ends of a direct route. */
struct stream *route_carrier(struct scheduler *scheduler, struct terminal to, struct terminal from);

#endif
