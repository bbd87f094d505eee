/* The allocator interface, and the resources that every machine has. */
#ifndef BERTH_PLACES_RESOURCE_H
#define BERTH_PLACES_RESOURCE_H

#include <berth/resource.h>

enum {
    DEFAULT_ALIGNMENT = 256
};

/* The front end has checked the arguments: sizes are not zero, and alignments can be met. */
struct resource_operations {
    const char *name;
    uint64_t most_alignment;
    berth_status (*allocate)(berth_resource *, uint64_t bytes, uint64_t alignment, void **address);
    berth_status (*deallocate)(berth_resource *, void *address, uint64_t bytes, uint64_t alignment);
    /* The stream-ordered tier, or null. */
    berth_status (*allocate_async)(berth_resource *, uint64_t bytes, uint64_t alignment,
                                   berth_stream stream, void **address);
    berth_status (*deallocate_async)(berth_resource *, void *address, uint64_t bytes,
                                     uint64_t alignment, berth_stream stream);
    /* Gives spare memory back to the system, or null if there is never any. */
    void (*trim)(berth_resource *);
};

struct berth_resource {
    const struct resource_operations *operations;
    berth_machine *machine;
    berth_place place;
};

extern const struct resource_operations pageable_operations, pinned_operations, managed_operations,
    device_operations, pooled_operations;

static inline bool resource_is_ordered(const berth_resource *resource)
{
    return resource->operations->allocate_async != NULL;
}

void resource_trim(berth_resource *resource);

#endif
