/* The front end of resources. It checks arguments and meets any alignment, so that no
 * implementation has to. */
#include "places/resource.h"
#include "support/bits.h"
#include "support/heap.h"
#include "support/interval_tree.h"

#include <inttypes.h>
#include <stdlib.h>

struct request {
    berth_resource *resource;
    uint64_t bytes, alignment;
    bool ordered;
    berth_stream stream;
};

/* The host cannot write a header into device memory, so a padded block's start is kept aside. */
struct padded_block {
    struct interval given; /* its first byte, as the caller knows it */
    void *start;
};

static berth_status check(struct request *request)
{
    const berth_resource *resource = request->resource;
    if (request->ordered && !resource_is_ordered(resource))
        return FAIL(BERTH_ERROR_UNSUPPORTED, "%s is not stream-ordered",
                    resource->operations->name);
    if (request->alignment & (request->alignment - 1))
        return FAIL(BERTH_ERROR_INVALID, "the alignment %" PRIu64 " is not a power of two",
                    request->alignment);
    request->alignment = max_u64(request->alignment, resource->alignment);
    if (add_saturating(request->bytes, request->alignment) > PTRDIFF_MAX)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY,
                    "%" PRIu64 " bytes aligned to %" PRIu64 " exceed the address space",
                    request->bytes, request->alignment);
    return BERTH_OK;
}

static berth_status take(struct request request, void **address)
{
    const struct resource_operations *operations = request.resource->operations;
    if (request.ordered)
        return operations->allocate_async(request.resource, request.bytes, request.alignment,
                                          request.stream, address);
    return operations->allocate(request.resource, request.bytes, request.alignment, address);
}

static berth_status give(struct request request, void *address)
{
    const struct resource_operations *operations = request.resource->operations;
    if (request.ordered)
        return operations->deallocate_async(request.resource, address, request.bytes,
                                            request.alignment, request.stream);
    return operations->deallocate(request.resource, address, request.bytes, request.alignment);
}

static bool needs_padding(struct request request)
{
    return request.alignment > request.resource->operations->most_alignment;
}

static struct request with_padding(struct request request)
{
    uint64_t most = request.resource->operations->most_alignment;
    request.bytes += request.alignment - most;
    request.alignment = most;
    return request;
}

static void remember(berth_resource *resource, struct padded_block *block)
{
    lock_take(&resource->padded_lock);
    interval_insert(&resource->padded, &block->given);
    lock_drop(&resource->padded_lock);
}

static bool starts_alike(const struct interval *found, const struct interval *probe)
{
    return found->begin == probe->begin;
}

static struct padded_block *forget(berth_resource *resource, const void *address)
{
    struct interval probe = {.begin = (uintptr_t)address, .end = (uintptr_t)address + 1};
    lock_take(&resource->padded_lock);
    struct interval *found = interval_find(resource->padded, &probe, starts_alike);
    if (found)
        interval_remove(&resource->padded, found);
    lock_drop(&resource->padded_lock);
    return (struct padded_block *)found;
}

static berth_status take_padded(struct request request, void **address)
{
    struct padded_block *block = heap_allocate(sizeof *block);
    if (!block)
        return NO_HEAP("an aligned block's record");
    berth_status status = take(with_padding(request), &block->start);
    if (status != BERTH_OK) {
        free(block);
        return status;
    }
    uintptr_t start = (uintptr_t)block->start;
    block->given.begin = round_up(start, request.alignment);
    block->given.end = block->given.begin + 1;
    *address = (char *)block->start + (block->given.begin - start);
    remember(request.resource, block);
    return BERTH_OK;
}

static berth_status give_padded(struct request request, void *address)
{
    struct padded_block *block = forget(request.resource, address);
    if (!block)
        return FAIL(BERTH_ERROR_INVALID, "%p is not a block of %s with the alignment %" PRIu64,
                    address, request.resource->operations->name, request.alignment);
    berth_status status = give(with_padding(request), block->start);
    if (block_is_gone(status))
        free(block);
    else
        remember(request.resource, block);
    return status;
}

static berth_status allocate(struct request request, void **address)
{
    TRY(check(&request));
    void *block = NULL;
    berth_status status = BERTH_OK;
    if (request.bytes)
        status = needs_padding(request) ? take_padded(request, &block) : take(request, &block);
    if (status != BERTH_OK)
        return FAIL(status, "allocating %" PRIu64 " bytes of %s: %s", request.bytes,
                    request.resource->operations->name, berth_last_error());
    *address = block;
    return BERTH_OK;
}

static berth_status deallocate(struct request request, void *address)
{
    /* A size that could never be allocated is a mistake here, and no shortage. */
    berth_status status = check(&request);
    TRY(status == BERTH_ERROR_OUT_OF_MEMORY ? BERTH_ERROR_INVALID : status);
    if (!address)
        return BERTH_OK;
    if (!request.bytes)
        return FAIL(BERTH_ERROR_INVALID, "freeing %p needs the size of its allocation", address);
    return needs_padding(request) ? give_padded(request, address) : give(request, address);
}

berth_status berth_resource_allocate(berth_resource *resource, uint64_t bytes, uint64_t alignment,
                                     void **address)
{
    REQUIRE(resource);
    REQUIRE(address);
    return allocate((struct request){resource, bytes, alignment, false, NULL}, address);
}

berth_status berth_resource_allocate_async(berth_resource *resource, uint64_t bytes,
                                           uint64_t alignment, berth_stream stream, void **address)
{
    REQUIRE(resource);
    REQUIRE(address);
    return allocate((struct request){resource, bytes, alignment, true, stream}, address);
}

berth_status berth_resource_deallocate(berth_resource *resource, void *address, uint64_t bytes,
                                       uint64_t alignment)
{
    REQUIRE(resource);
    return deallocate((struct request){resource, bytes, alignment, false, NULL}, address);
}

berth_status berth_resource_deallocate_async(berth_resource *resource, void *address,
                                             uint64_t bytes, uint64_t alignment,
                                             berth_stream stream)
{
    REQUIRE(resource);
    return deallocate((struct request){resource, bytes, alignment, true, stream}, address);
}
