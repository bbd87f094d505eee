/* The allocator interface, and the resources that every machine has. */
#ifndef BERTH_PLACES_RESOURCE_H
#define BERTH_PLACES_RESOURCE_H

#include "support/thread.h"

#include <berth/resource.h>

enum {
    DEFAULT_ALIGNMENT = 256
};

/* The front end has checked the arguments: sizes are not zero, and alignments can be met. */
struct resource_operations {
    const char *name;
    uint64_t most_alignment; /* the front end meets a greater one by padding */
    uint64_t capabilities;   /* but for BERTH_RESOURCE_ORDERED, which the functions show */
    berth_status (*allocate)(berth_resource *, uint64_t bytes, uint64_t alignment, void **address);
    berth_status (*deallocate)(berth_resource *, void *address, uint64_t bytes, uint64_t alignment);
    /* The stream-ordered tier, or null. */
    berth_status (*allocate_async)(berth_resource *, uint64_t bytes, uint64_t alignment,
                                   berth_stream stream, void **address);
    berth_status (*deallocate_async)(berth_resource *, void *address, uint64_t bytes,
                                     uint64_t alignment, berth_stream stream);
    /* Gives spare memory back to the system, or null if there is never any. */
    void (*trim)(berth_resource *);
    /* Lets go of what a created resource holds, or null if that is nothing. */
    void (*destroy)(berth_resource *);
};

struct berth_resource {
    const struct resource_operations *operations;
    berth_machine *machine;
    berth_place place;
    uint64_t alignment;
    atomic_size_t references; /* zero if the machine owns it */

    struct lock padded_lock;
    struct interval *padded; /* the blocks that were padded for their alignment */
};

/* What every created resource begins with. Each has operations of its own. */
struct created_resource {
    berth_resource resource;
    struct resource_operations operations;
};

static inline berth_resource resource_make(const struct resource_operations *operations,
                                           berth_machine *machine, berth_place place)
{
    return (berth_resource){.operations = operations,
                            .machine = machine,
                            .place = place,
                            .alignment = DEFAULT_ALIGNMENT};
}

/* Allocates `bytes` that begin with a created_resource, which has one reference. Null, with the
 * message set, if the heap is exhausted. */
void *resource_create(size_t bytes, const struct resource_operations *operations,
                      berth_machine *machine, berth_place place);

extern const struct resource_operations pageable_operations, unbacked_operations, pinned_operations,
    managed_operations, device_operations, pooled_operations;

static inline bool resource_is_ordered(const berth_resource *resource)
{
    return resource->operations->allocate_async != NULL;
}

/* The machine's resource where a new one is to lie, which must be the host, managed or a device. */
berth_status resource_standard(berth_machine *machine, berth_place place,
                               berth_resource **resource);

void resource_trim(berth_resource *resource);

/* Makes the device of a device place current, until resource_leave. Other places have none. */
berth_status resource_enter(const berth_resource *resource);
void resource_leave(const berth_resource *resource);

/* resource_leave, after a function of the caller's. Words its failure, unless a call into Berth has
 * done so since message_edition() was `edition`. */
berth_status resource_return(const berth_resource *resource, unsigned edition, berth_status status);

/* Whether a free that ended so is not to be tried again. A device's fault lasts. */
static inline bool block_is_gone(berth_status status)
{
    return status == BERTH_OK || status == BERTH_ERROR_DEVICE_FAULT;
}

/* Blocks until the stream has finished. With no GPU there is nothing to wait for. */
berth_status resource_await(const berth_resource *resource, berth_stream stream);

#endif
