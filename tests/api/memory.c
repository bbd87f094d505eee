/* Bad arguments to resources, buffers and raw memory. */
#include "tests/api/table.h"

#include "support/status.h"

static berth_status never_allocate(UNUSED void *user, uint64_t bytes, UNUSED uint64_t alignment,
                                   UNUSED void **address)
{
    FAIL_TEST("a resource that was refused is asked for %zu bytes", (size_t)bytes);
}

static berth_status never_free(UNUSED void *user, void *address, UNUSED uint64_t bytes,
                               UNUSED uint64_t alignment)
{
    FAIL_TEST("a resource that was refused is given %p", address);
}

#define OWN(...)                                                                              \
    &(berth_resource_desc){the.machine, .allocate = never_allocate, .deallocate = never_free, \
                           __VA_ARGS__},                                                      \
        &out.resource
#define PINNED(...) &(berth_pinned_desc){the.machine, __VA_ARGS__}, &out.resource

TABLE(making_resources)
{
    IS_NULL(berth_place_resource(the.machine, HOST, NULL), "resource");
    INVALID(berth_place_resource(the.machine, ODD_PLACE, &out.resource), "invalid place");
    INVALID(berth_place_resource(the.machine, alien.user, &out.resource), "another machine");
    NO_DEVICE(berth_place_resource(the.machine, berth_place_device(-1), &out.resource), "-1");
    IS_NULL(berth_resource_pageable(the.machine, NULL), "resource");
    IS_NULL(berth_resource_create(NULL, &out.resource), "desc");
    IS_NULL(berth_resource_create(&(berth_resource_desc){0}, NULL), "resource");
    INVALID(berth_resource_create(&(berth_resource_desc){0}, &out.resource), "allocate");
    INVALID(berth_resource_create(OWN(.place = ODD_PLACE)), "invalid place");
    INVALID(berth_resource_create(OWN(.alignment = UINT64_MAX)), "alignment");
    INVALID(berth_resource_create(OWN(.most_alignment = 3)), "alignment");
    INVALID(berth_resource_create(OWN(.capabilities = HALF)), "capabilities");
    IS_NULL(berth_resource_create_ordered(NULL, &out.resource), "upstream");
    IS_NULL(berth_resource_create_ordered(the.pageable, NULL), "resource");
    IS_NULL(berth_resource_create_device(the.machine, 0, NULL), "resource");
    NO_DEVICE(berth_resource_create_device(the.machine, INT_MAX, &out.resource), "2147483647");
    IS_NULL(berth_resource_create_pinned(&(berth_pinned_desc){0}, NULL), "resource");
    INVALID(berth_resource_create_pinned(PINNED(.mapped = 3)), "mapped");
    INVALID(berth_resource_create_pinned(PINNED(.bind_to_node = BERTH_ON, .node = HALF)), "node");
    INVALID(berth_resource_create_pinned(PINNED(.bind_to_node = BERTH_ON, .node = UINT64_MAX)),
            "node");
    IS_NULL(berth_resource_create_hooked(NULL, &out.resource), "desc");
    IS_NULL(berth_resource_create_hooked(&(berth_hooks_desc){0}, &out.resource), "upstream");
    IS_NULL(berth_resource_create_hooked(&(berth_hooks_desc){the.pageable}, NULL), "resource");
    IS_NULL(
        berth_resource_create_in_cuda_context(the.machine, NULL, BERTH_PLACE_HOST, &out.resource),
        "cuda_context");
    IS_NULL(berth_resource_create_in_cuda_context(the.machine, the.cuda_context, 2, NULL),
            "resource");
    INVALID(berth_resource_create_in_cuda_context(the.machine, the.cuda_context, 99, &out.resource),
            "invalid place");
}

TABLE(using_resources)
{
    void *block = the.buffer.address;
    ANSWERS(berth_resource_retain(NULL) == NULL);
    IGNORED(berth_resource_release(NULL));
    ANSWERS(berth_resource_has(NULL, 0) == false);
    ANSWERS(berth_resource_has(the.ordered, UINT64_MAX) == false);
    IS_NULL(berth_resource_query(NULL, &out.resource_info), "resource");
    IS_NULL(berth_resource_query(the.ordered, NULL), "info");
    IS_NULL(berth_resource_allocate(NULL, 1, 0, &out.address), "resource");
    IS_NULL(berth_resource_allocate(the.pageable, 1, 0, NULL), "address");
    INVALID(berth_resource_allocate(the.pageable, 1, UINT64_MAX, &out.address), "power of two");
    NO_MEMORY(berth_resource_allocate(the.pageable, 1, HALF, &out.address), "address space");
    NO_MEMORY(berth_resource_allocate(the.pageable, UINT64_MAX, 0, &out.address), "address space");
    NO_MEMORY(berth_resource_allocate(the.pageable, VAST, 0, &out.address), "bytes of");
    NO_MEMORY(berth_resource_allocate(the.ordered, 1, VAST, &out.address), "bytes of");
    IS_NULL(berth_resource_allocate_async(NULL, 1, 0, NULL, &out.address), "resource");
    IS_NULL(berth_resource_allocate_async(the.ordered, 1, 0, NULL, NULL), "address");
    UNSUPPORTED(berth_resource_allocate_async(the.pageable, 1, 0, NULL, &out.address), "ordered");
    NO_MEMORY(berth_resource_allocate_async(the.ordered, VAST, 0, NULL, &out.address), "bytes of");
    IS_NULL(berth_resource_deallocate(NULL, block, BYTES, 0), "resource");
    ANSWERS(berth_resource_deallocate(the.pageable, NULL, 0, 0) == BERTH_OK);
    INVALID(berth_resource_deallocate(the.ordered, block, 0, 0), "size");
    INVALID(berth_resource_deallocate(the.ordered, block, UINT64_MAX, 0), "address space");
    IS_NULL(berth_resource_deallocate_async(NULL, block, BYTES, 0, NULL), "resource");
    INVALID(berth_resource_deallocate_async(the.ordered, block, BYTES, VAST, NULL), "not a block");
}

#define MANAGED(...) &(berth_managed_desc){the.machine, __VA_ARGS__}, &out.buffer

TABLE(buffers)
{
    IS_NULL(berth_buffer_create(NULL, 1, 1, &out.buffer), "resource");
    IS_NULL(berth_buffer_create(the.pageable, 1, 1, NULL), "buffer");
    INVALID(berth_buffer_create(the.pageable, 1, 0, &out.buffer), "element_size");
    INVALID(berth_buffer_create(the.pageable, HALF, 2, &out.buffer), "overflow");
    NO_MEMORY(berth_buffer_create(the.ordered, UINT64_MAX, 1, &out.buffer), "address space");
    IS_NULL(berth_buffer_create_on(NULL, 1, 1, NULL, &out.buffer), "resource");
    IS_NULL(berth_buffer_create_on(the.ordered, 1, 1, NULL, NULL), "buffer");
    UNSUPPORTED(berth_buffer_create_on(the.pageable, 1, 1, NULL, &out.buffer), "synchronous");
    NO_MEMORY(berth_buffer_create_on(the.ordered, VAST, 1, the.stream, &out.buffer), "bytes of");
    IS_NULL(berth_buffer_create_managed(NULL, &out.buffer), "desc");
    IS_NULL(berth_buffer_create_managed(&(berth_managed_desc){0}, NULL), "buffer");
    INVALID(berth_buffer_create_managed(MANAGED(1, 0)), "element_size");
    INVALID(berth_buffer_create_managed(MANAGED(1, 4, .capacity = HALF)), "overflow");
    NO_MEMORY(berth_buffer_create_managed(MANAGED(VAST, 1)), "bytes of");
    INVALID(berth_buffer_create_managed(MANAGED(0, 1, .preferred = ODD_PLACE)), "invalid place");
    INVALID(berth_buffer_create_managed(MANAGED(1, 1, .prefetch = 3)), "prefetch");
    ANSWERS(berth_buffer_destroy(NULL) == BERTH_OK);
    ANSWERS(berth_buffer_destroy(&the.no_buffer) == BERTH_OK);
    IS_NULL(berth_buffer_reset(NULL), "buffer");
    IS_NULL(berth_buffer_reset_on(NULL, NULL), "buffer");
    UNSUPPORTED(berth_buffer_reset_on(&the.plain_buffer, the.stream), "synchronous");
    IS_NULL(berth_buffer_set_stream(NULL, NULL), "buffer");
    INVALID(berth_buffer_set_stream(&the.no_buffer, the.stream), "no resource");
    IS_NULL(berth_buffer_resize(NULL, 1), "buffer");
    INVALID(berth_buffer_resize(&the.no_buffer, 1), "no resource");
    INVALID(berth_buffer_resize(&the.buffer, HALF), "overflow");
    NO_MEMORY(berth_buffer_resize(&the.plain_buffer, VAST), "bytes of");
    IS_NULL(berth_buffer_resize_on(NULL, 1, NULL), "buffer");
    NO_MEMORY(berth_buffer_resize_on(&the.buffer, VAST, the.stream), "bytes of");
    IS_NULL(berth_buffer_reserve_discard(NULL, 1, NULL), "buffer");
    INVALID(berth_buffer_reserve_discard(&the.buffer, UINT64_MAX, the.stream), "overflow");
    IS_NULL(berth_buffer_move(NULL, &the.buffer), "to");
    IS_NULL(berth_buffer_move(&the.buffer, NULL), "from");
    IS_NULL(berth_buffer_clone(NULL, NULL, &out.buffer), "source");
    IS_NULL(berth_buffer_clone(&the.buffer, NULL, NULL), "clone");
    INVALID(berth_buffer_clone(&the.buffer, NULL, &the.buffer), "its source");
    INVALID(berth_buffer_clone(&the.buffer, alien.ordered, &out.buffer), "machine");
    IS_NULL(berth_buffer_clone_on(NULL, NULL, NULL, 0, &out.buffer), "source");
    IS_NULL(berth_buffer_clone_on(&the.buffer, NULL, NULL, 0, NULL), "clone");
    INVALID(berth_buffer_clone_on(&the.no_buffer, NULL, NULL, 0, &out.buffer), "no resource");
    INVALID(berth_buffer_clone_on(&the.buffer, NULL, NULL, -1, &out.buffer), "`wait`");
}

TABLE(memory_at_places)
{
    berth_machine *machine = the.machine;
    const berth_shape vast = BERTH_SHAPE(char, VAST);
    IS_NULL(berth_place_allocate(machine, HOST, 1, NULL, NULL), "address");
    INVALID(berth_place_allocate(machine, ODD_PLACE, 1, NULL, &out.address), "invalid place");
    INVALID(berth_place_allocate(machine, alien.user, 1, NULL, &out.address), "another machine");
    NO_MEMORY(berth_place_allocate(machine, DEVICE, HALF, NULL, &out.address), "address space");
    NO_MEMORY(berth_place_allocate(machine, HOST, VAST, NULL, &out.address), "bytes of");
    IS_NULL(berth_place_allocate_nd(machine, HOST, SHAPE, NULL, NULL), "address");
    INVALID(berth_place_allocate_nd(machine, HOST, OVERFLOWING, NULL, &out.address), "overflows");
    INVALID(berth_place_allocate_nd(machine, HOLLOW_PLACE, SHAPE, NULL, &out.address), "invalid");
    NO_MEMORY(berth_place_allocate_nd(machine, the.composite, vast, NULL, &out.address), "in all");
    ANSWERS(berth_place_deallocate(machine, DEVICE, NULL, UINT64_MAX, NULL) == BERTH_OK);
    INVALID(berth_place_deallocate(machine, ODD_PLACE, the.words, 1, NULL), "invalid place");
    INVALID(berth_place_deallocate(machine, the.composite, the.words, UINT64_MAX, NULL),
            "composite");
    INVALID(berth_place_deallocate(machine, DEVICE, the.buffer.address, 0, NULL), "size");
    IS_NULL(berth_place_mem_create(machine, DEVICE, 2 * MIB, NULL), "handle");
    INVALID(berth_place_mem_create(machine, DEVICE, 0, &out.u64), "multiples");
    INVALID(berth_place_mem_create(machine, ODD_PLACE, 2 * MIB, &out.u64), "invalid place");
    NO_MEMORY(berth_place_mem_create(machine, DEVICE, HALF, &out.u64), "device 0");
    NO_MEMORY(berth_place_mem_create(machine, HOST, -2 * MIB, &out.u64), "host");
    INVALID(berth_place_mem_release(machine, 0), "zero");
}
