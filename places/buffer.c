/* Buffers. Each change builds its result aside, and commits it once nothing more can fail. */
#include "places/machine.h"
#include "support/bits.h"
#include "support/descriptor.h"

#include <berth/buffer.h>
#include <berth/copy.h>

#include <inttypes.h>

static bool is_ordered(const berth_buffer *buffer)
{
    return buffer->resource && resource_is_ordered(buffer->resource);
}

static bool is_managed(const berth_buffer *buffer)
{
    return buffer->preferred.kind != BERTH_PLACE_AFFINE;
}

static berth_status check_resource(const berth_buffer *buffer)
{
    if (!buffer->resource)
        return FAIL(BERTH_ERROR_INVALID, "the buffer has no resource: it has not been created");
    return BERTH_OK;
}

static berth_status check_ordered(const berth_buffer *buffer)
{
    TRY(check_resource(buffer));
    if (!is_ordered(buffer))
        return FAIL(BERTH_ERROR_UNSUPPORTED, "a buffer of %s is synchronous, and takes no stream",
                    buffer->resource->operations->name);
    return BERTH_OK;
}

static berth_status measure(uint64_t count, uint64_t element_size, uint64_t *bytes)
{
    if (!element_size)
        return FAIL(BERTH_ERROR_INVALID, "a buffer's `element_size` is zero");
    if (__builtin_mul_overflow(count, element_size, bytes))
        return FAIL(BERTH_ERROR_INVALID, "%" PRIu64 " elements of %" PRIu64 " bytes overflow",
                    count, element_size);
    return BERTH_OK;
}

static berth_status free_block(const berth_buffer *buffer, berth_stream stream)
{
    if (!buffer->address)
        return BERTH_OK;
    if (is_ordered(buffer))
        return berth_resource_deallocate_async(buffer->resource, buffer->address, buffer->capacity,
                                               0, stream);
    return berth_resource_deallocate(buffer->resource, buffer->address, buffer->capacity, 0);
}

/* Passes on the status of a step in making `draft`, whose block is freed if that failed. */
static berth_status keep_if(berth_status status, const berth_buffer *draft)
{
    if (status != BERTH_OK)
        free_block(draft, draft->stream);
    return status;
}

/* Gives a draft a new block, on its stream. The one it names now is not freed. */
static berth_status allocate_block(berth_buffer *draft, uint64_t bytes)
{
    berth_resource *resource = draft->resource;
    if (is_ordered(draft))
        TRY(berth_resource_allocate_async(resource, bytes, 0, draft->stream, &draft->address));
    else
        TRY(berth_resource_allocate(resource, bytes, 0, &draft->address));
    draft->bytes = draft->capacity = bytes;
    if (!is_managed(draft))
        return BERTH_OK;
    return keep_if(berth_view_advise(resource->machine, berth_buffer_const_view(draft),
                                     BERTH_ADVISE_PREFER, draft->preferred),
                   draft);
}

static berth_status hand_over(const berth_buffer *draft, berth_buffer *buffer)
{
    berth_resource_retain(draft->resource);
    *buffer = *draft;
    return BERTH_OK;
}

berth_status berth_buffer_create(berth_resource *resource, uint64_t count, uint64_t element_size,
                                 berth_buffer *buffer)
{
    REQUIRE(resource);
    REQUIRE(buffer);
    berth_buffer draft = {.element_size = element_size, .resource = resource};
    TRY(measure(count, element_size, &draft.bytes));
    TRY(allocate_block(&draft, draft.bytes));
    if (is_ordered(&draft) && draft.address)
        TRY(keep_if(resource_await(resource, NULL), &draft));
    return hand_over(&draft, buffer);
}

berth_status berth_buffer_create_on(berth_resource *resource, uint64_t count, uint64_t element_size,
                                    berth_stream stream, berth_buffer *buffer)
{
    REQUIRE(resource);
    REQUIRE(buffer);
    berth_buffer draft = {.element_size = element_size, .resource = resource, .stream = stream};
    TRY(check_ordered(&draft));
    TRY(measure(count, element_size, &draft.bytes));
    TRY(allocate_block(&draft, draft.bytes));
    return hand_over(&draft, buffer);
}

berth_status berth_buffer_create_managed_sized(const berth_managed_desc *desc, size_t desc_size,
                                               berth_buffer *buffer)
{
    REQUIRE(desc);
    REQUIRE(buffer);
    berth_managed_desc full;
    TRY(descriptor_read(&full, sizeof full, desc, desc_size, "berth_managed_desc"));
    TRY(switch_check(full.prefetch, "prefetch"));
    if (full.reserved)
        return FAIL(BERTH_ERROR_INVALID, "berth_managed_desc: `reserved` is not zero");
    TRY(machine_or_default(&full.machine));
    berth_buffer draft = {
        .element_size = full.element_size,
        .resource = &full.machine->managed,
        .preferred =
            full.preferred.kind == BERTH_PLACE_AFFINE ? berth_place_host() : full.preferred,
    };
    TRY(measure(max_u64(full.count, full.capacity), full.element_size, &draft.capacity));
    TRY(allocate_block(&draft, draft.capacity));
    draft.bytes = full.count * full.element_size;
    if (full.prefetch == BERTH_ON)
        TRY(keep_if(berth_view_prefetch_async(full.machine, berth_buffer_const_view(&draft),
                                              draft.preferred, full.stream),
                    &draft));
    return hand_over(&draft, buffer);
}

static berth_status reset(berth_buffer *buffer, berth_stream stream)
{
    berth_status status = free_block(buffer, stream);
    if (block_is_gone(status)) {
        buffer->address = NULL;
        buffer->bytes = buffer->capacity = 0;
        buffer->stream = stream;
    }
    return status;
}

berth_status berth_buffer_reset(berth_buffer *buffer)
{
    REQUIRE(buffer);
    return reset(buffer, buffer->stream);
}

berth_status berth_buffer_reset_on(berth_buffer *buffer, berth_stream stream)
{
    REQUIRE(buffer);
    if (buffer->resource)
        TRY(check_ordered(buffer));
    return reset(buffer, stream);
}

berth_status berth_buffer_destroy(berth_buffer *buffer)
{
    if (!buffer)
        return BERTH_OK;
    berth_status status = free_block(buffer, buffer->stream);
    if (block_is_gone(status)) {
        berth_resource_release(buffer->resource);
        *buffer = (berth_buffer){0};
    }
    return status;
}

berth_status berth_buffer_set_stream(berth_buffer *buffer, berth_stream stream)
{
    REQUIRE(buffer);
    TRY(check_ordered(buffer));
    buffer->stream = stream;
    return BERTH_OK;
}

berth_status berth_buffer_move(berth_buffer *to, berth_buffer *from)
{
    REQUIRE(to);
    REQUIRE(from);
    if (to == from)
        return BERTH_OK;
    TRY(berth_buffer_destroy(to));
    berth_buffer_swap(to, from);
    return BERTH_OK;
}

/* Copies as much as both have. The owner is the resource whose default stream a null one means. */
static berth_status copy_on(const berth_resource *owner, const berth_buffer *to,
                            const berth_buffer *from, berth_stream stream)
{
    berth_const_view prefix = {from->address, min_u64(from->bytes, to->bytes)};
    if (!prefix.bytes)
        return BERTH_OK;
    TRY(resource_enter(owner));
    berth_status status = berth_copy_async(owner->machine, berth_buffer_view(to), prefix, stream);
    resource_leave(owner);
    return status;
}

static berth_status copy_prefix(const berth_buffer *to, const berth_buffer *from)
{
    if (is_ordered(to))
        return copy_on(to->resource, to, from, to->stream);
    berth_const_view prefix = {from->address, min_u64(from->bytes, to->bytes)};
    return berth_copy(to->resource->machine, berth_buffer_view(to), prefix);
}

static berth_status resize(berth_buffer *buffer, uint64_t count, berth_stream stream)
{
    berth_buffer draft = *buffer;
    draft.stream = stream;
    TRY(measure(count, buffer->element_size, &draft.bytes));
    bool fits = is_managed(buffer) ? draft.bytes <= buffer->capacity : draft.bytes == buffer->bytes;
    if (!fits) {
        TRY(allocate_block(&draft, draft.bytes));
        TRY(keep_if(copy_prefix(&draft, buffer), &draft));
        TRY(keep_if(reset(buffer, stream), &draft));
    }
    *buffer = draft;
    return BERTH_OK;
}

berth_status berth_buffer_resize(berth_buffer *buffer, uint64_t count)
{
    REQUIRE(buffer);
    TRY(check_resource(buffer));
    return resize(buffer, count, buffer->stream);
}

berth_status berth_buffer_resize_on(berth_buffer *buffer, uint64_t count, berth_stream stream)
{
    REQUIRE(buffer);
    TRY(check_ordered(buffer));
    return resize(buffer, count, stream);
}

berth_status berth_buffer_reserve_discard(berth_buffer *buffer, uint64_t count, berth_stream stream)
{
    REQUIRE(buffer);
    TRY(check_ordered(buffer));
    uint64_t bytes;
    TRY(measure(count, buffer->element_size, &bytes));
    if (bytes > buffer->capacity) {
        TRY(reset(buffer, stream));
        return allocate_block(buffer, bytes);
    }
    buffer->bytes = bytes;
    buffer->stream = stream;
    return BERTH_OK;
}

static bool on_device(const berth_resource *resource)
{
    return resource->place.kind == BERTH_PLACE_DEVICE;
}

static berth_status clone_on(const berth_buffer *source, berth_resource *resource,
                             berth_stream stream, berth_clone_wait wait, berth_buffer *clone)
{
    berth_buffer draft = {.element_size = source->element_size, .resource = resource};
    draft.stream = is_ordered(&draft) ? stream : NULL;
    if (resource == source->resource)
        draft.preferred = source->preferred;
    TRY(allocate_block(&draft, source->bytes));

    const berth_resource *owner = on_device(resource) ? resource : source->resource;
    TRY(keep_if(copy_on(owner, &draft, source, stream), &draft));
    bool waits = wait == BERTH_CLONE_WAIT_IF_HOST ? !on_device(resource) : wait == BERTH_CLONE_WAIT;
    if (waits && draft.address)
        TRY(keep_if(resource_await(owner, stream), &draft));
    return hand_over(&draft, clone);
}

/* Replaces a null resource with the source's. */
static berth_status check_clone(const berth_buffer *source, berth_resource **resource,
                                const berth_buffer *clone)
{
    TRY(check_resource(source));
    if (clone == source)
        return FAIL(BERTH_ERROR_INVALID, "a clone cannot overwrite its source");
    if (!*resource)
        *resource = source->resource;
    if ((*resource)->machine != source->resource->machine)
        return FAIL(BERTH_ERROR_INVALID, "a clone's resource must be of its source's machine");
    return BERTH_OK;
}

berth_status berth_buffer_clone_on(const berth_buffer *source, berth_resource *resource,
                                   berth_stream stream, berth_clone_wait wait, berth_buffer *clone)
{
    REQUIRE(source);
    REQUIRE(clone);
    if ((unsigned)wait > BERTH_CLONE_WAIT)
        return FAIL(BERTH_ERROR_INVALID, "`wait` is %d, which is no berth_clone_wait", (int)wait);
    TRY(check_clone(source, &resource, clone));
    return clone_on(source, resource, stream, wait, clone);
}

berth_status berth_buffer_clone(const berth_buffer *source, berth_resource *resource,
                                berth_buffer *clone)
{
    REQUIRE(source);
    REQUIRE(clone);
    TRY(check_clone(source, &resource, clone));
    if (on_device(resource) && on_device(source->resource) &&
        resource->place.device != source->resource->place.device) {
        if (source->bytes && is_ordered(source))
            TRY(resource_await(source->resource, source->stream));
        return clone_on(source, resource, NULL, BERTH_CLONE_WAIT, clone);
    }
    berth_clone_wait wait =
        resource_is_ordered(resource) ? BERTH_CLONE_WAIT_IF_HOST : BERTH_CLONE_WAIT;
    return clone_on(source, resource, source->stream, wait, clone);
}
