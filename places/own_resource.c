/* A resource whose functions are the caller's. */
#include "places/machine.h"
#include "support/bits.h"
#include "support/descriptor.h"

#include <inttypes.h>
#include <string.h>

struct own_resource {
    struct created_resource base;
    berth_resource_desc desc;
    char name[];
};

static const berth_resource_desc *desc_of(const berth_resource *resource)
{
    return &((const struct own_resource *)resource)->desc;
}

static berth_status free_async(berth_resource *resource, void *address, uint64_t bytes,
                               uint64_t alignment, berth_stream stream)
{
    const berth_resource_desc *desc = desc_of(resource);
    TRY(resource_enter(resource));
    unsigned edition = message_edition();
    return resource_return(resource, edition,
                           desc->deallocate_async(desc->user, address, bytes, alignment, stream));
}

static berth_status free_now(berth_resource *resource, void *address, uint64_t bytes,
                             uint64_t alignment)
{
    const berth_resource_desc *desc = desc_of(resource);
    if (!desc->deallocate)
        return free_async(resource, address, bytes, alignment, NULL);
    TRY(resource_enter(resource));
    unsigned edition = message_edition();
    return resource_return(resource, edition,
                           desc->deallocate(desc->user, address, bytes, alignment));
}

static berth_status check_block(const void *address, uint64_t alignment)
{
    if (!address)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY, "its function gave a null address");
    if ((uintptr_t)address % alignment)
        return FAIL(BERTH_ERROR_INVALID, "its function gave %p, which is not aligned to %" PRIu64,
                    address, alignment);
    return BERTH_OK;
}

static berth_status allocate_async(berth_resource *resource, uint64_t bytes, uint64_t alignment,
                                   berth_stream stream, void **address)
{
    const berth_resource_desc *desc = desc_of(resource);
    TRY(resource_enter(resource));
    unsigned edition = message_edition();
    TRY(resource_return(resource, edition,
                        desc->allocate_async(desc->user, bytes, alignment, stream, address)));
    if ((uintptr_t)*address % alignment)
        free_async(resource, *address, bytes, alignment, stream);
    return check_block(*address, alignment);
}

static berth_status allocate_and_wait(berth_resource *resource, uint64_t bytes, uint64_t alignment,
                                      void **address)
{
    TRY(allocate_async(resource, bytes, alignment, NULL, address));
    berth_status status = resource_await(resource, NULL);
    if (status != BERTH_OK)
        free_async(resource, *address, bytes, alignment, NULL);
    return status;
}

static berth_status allocate_now(berth_resource *resource, uint64_t bytes, uint64_t alignment,
                                 void **address)
{
    const berth_resource_desc *desc = desc_of(resource);
    TRY(resource_enter(resource));
    unsigned edition = message_edition();
    TRY(resource_return(resource, edition, desc->allocate(desc->user, bytes, alignment, address)));
    if ((uintptr_t)*address % alignment)
        free_now(resource, *address, bytes, alignment);
    return check_block(*address, alignment);
}

static void destroy(berth_resource *resource)
{
    const berth_resource_desc *desc = desc_of(resource);
    if (desc->destroy)
        desc->destroy(desc->user);
}

static berth_status check_functions(const berth_resource_desc *desc)
{
    if (!desc->allocate != !desc->deallocate)
        return FAIL(BERTH_ERROR_INVALID, "`allocate` and `deallocate` come as a pair");
    if (!desc->allocate_async != !desc->deallocate_async)
        return FAIL(BERTH_ERROR_INVALID, "`allocate_async` and `deallocate_async` come as a pair");
    if (!desc->allocate && !desc->allocate_async)
        return FAIL(BERTH_ERROR_INVALID, "a resource needs `allocate` or `allocate_async`");
    return BERTH_OK;
}

static berth_status settle_alignments(berth_resource_desc *desc)
{
    if (!desc->alignment)
        desc->alignment = DEFAULT_ALIGNMENT;
    if (!desc->most_alignment)
        desc->most_alignment = desc->alignment;
    if (desc->alignment & (desc->alignment - 1) ||
        desc->most_alignment & (desc->most_alignment - 1) || desc->most_alignment < desc->alignment)
        return FAIL(BERTH_ERROR_INVALID,
                    "`alignment` (%" PRIu64 ") and `most_alignment` (%" PRIu64
                    ") must be powers of two, in that order",
                    desc->alignment, desc->most_alignment);
    return BERTH_OK;
}

/* Adds what the place implies to the capabilities, and refuses what it rules out. */
static berth_status settle_place(berth_resource_desc *desc)
{
    if (desc->place.kind == BERTH_PLACE_AFFINE)
        desc->place = berth_place_device(0);
    berth_resource *standard;
    TRY(resource_standard(desc->machine, desc->place, &standard));
    uint64_t implied = standard->operations->capabilities;
    uint64_t possible = implied | BERTH_RESOURCE_DEVICE_ACCESSIBLE;
    if (desc->place.kind == BERTH_PLACE_HOST) {
        implied = BERTH_RESOURCE_HOST_ACCESSIBLE;
        possible |= BERTH_RESOURCE_PINNED;
    }
    if (desc->allocate_async)
        possible |= BERTH_RESOURCE_ORDERED;
    if (desc->capabilities & ~possible)
        return FAIL(BERTH_ERROR_INVALID,
                    "`capabilities` has 0x%" PRIx64 ", which the place or the functions rule out",
                    desc->capabilities & ~possible);
    desc->capabilities = (desc->capabilities | implied) & ~(uint64_t)BERTH_RESOURCE_ORDERED;
    if (desc->place.kind != BERTH_PLACE_HOST) /* which keeps its node */
        desc->place = standard->place;
    return BERTH_OK;
}

berth_status berth_resource_create_sized(const berth_resource_desc *desc, size_t desc_size,
                                         berth_resource **resource)
{
    REQUIRE(desc);
    REQUIRE(resource);
    berth_resource_desc full;
    TRY(descriptor_read(&full, sizeof full, desc, desc_size, "berth_resource_desc"));
    TRY(check_functions(&full));
    TRY(settle_alignments(&full));
    TRY(machine_or_default(&full.machine));
    TRY(settle_place(&full));

    struct resource_operations operations = {
        .most_alignment = full.most_alignment,
        .capabilities = full.capabilities,
        .allocate = full.allocate ? allocate_now : allocate_and_wait,
        .deallocate = free_now,
        .allocate_async = full.allocate_async ? allocate_async : NULL,
        .deallocate_async = full.allocate_async ? free_async : NULL,
        .destroy = destroy,
    };
    const char *name = full.name ? full.name : "the caller's memory";
    size_t name_bytes = strlen(name) + 1;
    struct own_resource *made =
        resource_create(sizeof *made + name_bytes, &operations, full.machine, full.place);
    if (!made)
        return BERTH_ERROR_OUT_OF_MEMORY;
    made->desc = full;
    made->base.operations.name = memcpy(made->name, name, name_bytes);
    made->base.resource.alignment = full.alignment;
    *resource = &made->base.resource;
    return BERTH_OK;
}
