/* Memory resources: the allocators behind places and buffers. They need no context and order
 * nothing.
 *
 * An alignment is any power of two. One below the resource's own, which is 256 unless its maker
 * chose another, means that one. Zero bytes give a null pointer, and freeing null does nothing. A
 * free repeats the size and alignment of its allocation, and is of the same tier. The caller's
 * current device never changes. A default stream means that of the resource's device.
 *
 * A resource that is created has one reference, which is the caller's. Its machine refuses to be
 * destroyed until the last is released. Free its memory before that. */
#ifndef BERTH_RESOURCE_H
#define BERTH_RESOURCE_H

#include <berth/machine.h>
#include <berth/place.h>

typedef struct berth_resource berth_resource;

/* The default resource of a place that is one memory; the machine owns it. Host memory is pinned if
 * the machine has a GPU. Device memory is stream-ordered if the device has pools. Green contexts
 * and domains give their device's, and a user-defined place the one that it was made of. */
BERTH_API berth_status berth_place_resource(berth_machine *machine, berth_place place,
                                            berth_resource **resource);

/* Ordinary host memory; the machine owns the resource. */
BERTH_API berth_status berth_resource_pageable(berth_machine *machine, berth_resource **resource);

/* Both ignore null and the resources that a machine owns. Retaining returns its argument. */
BERTH_API berth_resource *berth_resource_retain(berth_resource *resource);
BERTH_API void berth_resource_release(berth_resource *resource);

typedef enum berth_capability BERTH_ENUM {
    BERTH_RESOURCE_ORDERED = 1,           /* it has the stream-ordered pair */
    BERTH_RESOURCE_HOST_ACCESSIBLE = 2,   /* host code may use its addresses */
    BERTH_RESOURCE_DEVICE_ACCESSIBLE = 4, /* kernels may use the same addresses */
    BERTH_RESOURCE_PINNED = 8             /* page-locked, so that copies are asynchronous */
} berth_capability;

typedef struct berth_resource_info {
    const char *name; /* lasts as long as the resource */
    berth_machine *machine;
    berth_place place;
    uint64_t alignment;    /* of every block, at least */
    uint64_t capabilities; /* a set of berth_capability */
} berth_resource_info;

BERTH_API berth_status berth_resource_query_sized(const berth_resource *resource,
                                                  berth_resource_info *info, size_t info_size);

static inline berth_status berth_resource_query(const berth_resource *resource,
                                                berth_resource_info *info)
{
    return berth_resource_query_sized(resource, info, sizeof *info);
}

/* Whether it has every capability in the set. False for null. */
BERTH_API bool berth_resource_has(const berth_resource *resource, uint64_t capabilities);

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

/* An allocator of the caller's. Give the synchronous pair, the ordered pair or both. With only the
 * ordered one, a synchronous allocation is made on the default stream and waits for it, and a
 * synchronous free is made there and does not wait.
 *
 * The functions may run on any thread, several at once; for a device place, that device is
 * current. They never see zero bytes or a null address, and must not call into a context. */
typedef struct berth_resource_desc {
    berth_machine *machine BERTH_ZERO;
    const char *name BERTH_ZERO;  /* for messages; it is copied */
    berth_place place BERTH_ZERO; /* the host, managed or a device; by default device 0 */
    /* For the host place, DEVICE_ACCESSIBLE and PINNED as they apply. The rest are inferred. */
    uint64_t capabilities BERTH_ZERO;
    uint64_t alignment BERTH_ZERO; /* the least that the functions are asked for; by default 256 */
    /* The most, by default `alignment`. Berth meets a greater one by asking for more bytes. */
    uint64_t most_alignment BERTH_ZERO;

    void *user BERTH_ZERO;
    berth_status (*allocate)(void *user, uint64_t bytes, uint64_t alignment,
                             void **address) BERTH_ZERO;
    berth_status (*deallocate)(void *user, void *address, uint64_t bytes,
                               uint64_t alignment) BERTH_ZERO;
    berth_status (*allocate_async)(void *user, uint64_t bytes, uint64_t alignment,
                                   berth_stream stream, void **address) BERTH_ZERO;
    berth_status (*deallocate_async)(void *user, void *address, uint64_t bytes, uint64_t alignment,
                                     berth_stream stream) BERTH_ZERO;
    /* Optional. Called when the last reference goes, and not if creation fails. */
    void (*destroy)(void *user) BERTH_ZERO;
} berth_resource_desc;

BERTH_API berth_status berth_resource_create_sized(const berth_resource_desc *desc,
                                                   size_t desc_size, berth_resource **resource);

static inline berth_status berth_resource_create(const berth_resource_desc *desc,
                                                 berth_resource **resource)
{
    return berth_resource_create_sized(desc, sizeof *desc, resource);
}

/* Gives a resource the ordered pair, and retains it. Allocation ignores the stream, and every
 * ordered free blocks until the stream has finished. */
BERTH_API berth_status berth_resource_create_ordered(berth_resource *upstream,
                                                     berth_resource **resource);

/* Plain device memory, as from cudaMalloc. It is synchronous, and needs no pools. */
BERTH_API berth_status berth_resource_create_device(berth_machine *machine, int device,
                                                    berth_resource **resource);

typedef struct berth_pinned_desc {
    berth_machine *machine BERTH_ZERO;
    berth_switch portable BERTH_ZERO; /* pinned for every CUDA context; on by default */
    berth_switch mapped BERTH_ZERO;   /* kernels can reach it; on by default */
    /* Off by default. Very slow for the host to read, and a device may know it by another address,
     * which a pointer query gives. It cannot be bound to a node. */
    berth_switch write_combined BERTH_ZERO;
    berth_switch bind_to_node BERTH_ZERO; /* off by default */
    uint64_t node BERTH_ZERO;             /* a NUMA node, as the operating system numbers them */
} berth_pinned_desc;

BERTH_API berth_status berth_resource_create_pinned_sized(const berth_pinned_desc *desc,
                                                          size_t desc_size,
                                                          berth_resource **resource);

/* Pinned host memory, which is synchronous. With no GPU it is not pinned, but is still bound. */
static inline berth_status berth_resource_create_pinned(const berth_pinned_desc *desc,
                                                        berth_resource **resource)
{
    return berth_resource_create_pinned_sized(desc, sizeof *desc, resource);
}

/* Tells something else, such as an I/O library or a network card, of each block. The hooks run as
 * the functions of a berth_resource_desc do. */
typedef struct berth_hooks_desc {
    berth_resource *upstream BERTH_ZERO; /* retained */
    void *user BERTH_ZERO;
    /* Follows each allocation. If it fails the block is freed, and the allocation fails. */
    berth_status (*on_allocate)(void *user, void *address, uint64_t bytes) BERTH_ZERO;
    /* Precedes the free of each block that `on_allocate` accepted. */
    void (*on_free)(void *user, void *address, uint64_t bytes) BERTH_ZERO;
    /* Optional. Called when the last reference goes, and not if creation fails. */
    void (*destroy)(void *user) BERTH_ZERO;
} berth_hooks_desc;

BERTH_API berth_status berth_resource_create_hooked_sized(const berth_hooks_desc *desc,
                                                          size_t desc_size,
                                                          berth_resource **resource);

/* The resource is synchronous, so that a hook never sees memory that a stream has yet to get or is
 * still using. */
static inline berth_status berth_resource_create_hooked(const berth_hooks_desc *desc,
                                                        berth_resource **resource)
{
    return berth_resource_create_hooked_sized(desc, sizeof *desc, resource);
}

#endif
