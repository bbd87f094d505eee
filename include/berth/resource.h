/* Memory resources: the allocators behind places. They need no context and track nothing.
 *
 * An alignment is a power of two, or zero for 256; one that the resource cannot honour is refused
 * with BERTH_ERROR_UNSUPPORTED. Zero bytes give a null pointer, and freeing null does nothing. A
 * free repeats the size and alignment of its allocation. The caller's current device never changes.
 */
#ifndef BERTH_RESOURCE_H
#define BERTH_RESOURCE_H

#include <berth/machine.h>
#include <berth/place.h>

typedef struct berth_resource berth_resource;

/* The default resource of the host, managed or a device place; the machine owns it. Host memory
 * is pinned if the machine has a GPU. */
BERTH_API berth_status berth_place_resource(berth_machine *machine, berth_place place,
                                            berth_resource **resource);

/* Memory that can be used at once, on any stream. May block. */
BERTH_API berth_status berth_resource_allocate(berth_resource *resource, uint64_t bytes,
                                               uint64_t alignment, void **address);

/* All work on the memory must have finished. May block: pinned and managed memory are freed only
 * once the device is idle. */
BERTH_API berth_status berth_resource_deallocate(berth_resource *resource, void *address,
                                                 uint64_t bytes, uint64_t alignment);

/* The stream-ordered pair: order every use after the allocation and before the free, on a stream
 * of the resource's device. Resources without that tier return BERTH_ERROR_UNSUPPORTED. */
BERTH_API berth_status berth_resource_allocate_async(berth_resource *resource, uint64_t bytes,
                                                     uint64_t alignment, berth_stream stream,
                                                     void **address);
BERTH_API berth_status berth_resource_deallocate_async(berth_resource *resource, void *address,
                                                       uint64_t bytes, uint64_t alignment,
                                                       berth_stream stream);

#endif
