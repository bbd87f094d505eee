/* Resources that pass their work to another: the ordered adapter, and registration hooks. */
#include "places/resource.h"
#include "support/descriptor.h"
#include "support/status.h"

struct wrapper {
    struct created_resource base;
    berth_hooks_desc hooks; /* the adapter has only the upstream */
};

static const berth_hooks_desc *hooks_of(const berth_resource *resource)
{
    return &((const struct wrapper *)resource)->hooks;
}

static berth_status pass_allocation(berth_resource *resource, uint64_t bytes, uint64_t alignment,
                                    void **address)
{
    return berth_resource_allocate(hooks_of(resource)->upstream, bytes, alignment, address);
}

static berth_status pass_free(berth_resource *resource, void *address, uint64_t bytes,
                              uint64_t alignment)
{
    return berth_resource_deallocate(hooks_of(resource)->upstream, address, bytes, alignment);
}

static void pass_trim(berth_resource *resource)
{
    resource_trim(hooks_of(resource)->upstream);
}

static void unwrap(berth_resource *resource)
{
    const berth_hooks_desc *hooks = hooks_of(resource);
    if (hooks->destroy)
        hooks->destroy(hooks->user);
    berth_resource_release(hooks->upstream);
}

/* Completes `operations`, which need only allocate and free. */
static berth_status wrap(const berth_hooks_desc *hooks, struct resource_operations operations,
                         berth_resource **resource)
{
    berth_resource *upstream = hooks->upstream;
    operations.name = upstream->operations->name;
    operations.most_alignment = UINT64_MAX; /* the upstream pads */
    operations.capabilities = upstream->operations->capabilities;
    operations.trim = pass_trim;
    operations.destroy = unwrap;
    struct wrapper *made =
        resource_create(sizeof *made, &operations, upstream->machine, upstream->place);
    if (!made)
        return BERTH_ERROR_OUT_OF_MEMORY;
    made->base.resource.alignment = upstream->alignment;
    made->hooks = *hooks;
    berth_resource_retain(upstream);
    *resource = &made->base.resource;
    return BERTH_OK;
}

static berth_status allocate_at_once(berth_resource *resource, uint64_t bytes, uint64_t alignment,
                                     berth_stream stream, void **address)
{
    (void)stream;
    return pass_allocation(resource, bytes, alignment, address);
}

static berth_status free_after_stream(berth_resource *resource, void *address, uint64_t bytes,
                                      uint64_t alignment, berth_stream stream)
{
    berth_status waited = resource_await(resource, stream);
    if (!block_is_gone(waited))
        return waited;
    TRY(pass_free(resource, address, bytes, alignment));
    return waited;
}

berth_status berth_resource_create_ordered(berth_resource *upstream, berth_resource **resource)
{
    REQUIRE(upstream);
    REQUIRE(resource);
    struct resource_operations operations = {
        .allocate = pass_allocation,
        .deallocate = pass_free,
        .allocate_async = allocate_at_once,
        .deallocate_async = free_after_stream,
    };
    return wrap(&(berth_hooks_desc){.upstream = upstream}, operations, resource);
}

static berth_status announce(berth_resource *resource, void *address, uint64_t bytes)
{
    const berth_hooks_desc *hooks = hooks_of(resource);
    TRY(resource_enter(resource));
    unsigned edition = message_edition();
    return resource_return(resource, edition, hooks->on_allocate(hooks->user, address, bytes));
}

static berth_status allocate_hooked(berth_resource *resource, uint64_t bytes, uint64_t alignment,
                                    void **address)
{
    TRY(pass_allocation(resource, bytes, alignment, address));
    berth_status status = announce(resource, *address, bytes);
    if (status == BERTH_OK)
        return BERTH_OK;
    pass_free(resource, *address, bytes, alignment);
    return FAIL(status, "`on_allocate` refused the block: %s", berth_last_error());
}

static berth_status free_hooked(berth_resource *resource, void *address, uint64_t bytes,
                                uint64_t alignment)
{
    const berth_hooks_desc *hooks = hooks_of(resource);
    TRY(resource_enter(resource));
    hooks->on_free(hooks->user, address, bytes);
    resource_leave(resource);
    berth_status status = pass_free(resource, address, bytes, alignment);
    /* The block is still the caller's, whose next try will call `on_free` again. */
    if (!block_is_gone(status))
        announce(resource, address, bytes);
    return status;
}

berth_status berth_resource_create_hooked_sized(const berth_hooks_desc *desc, size_t desc_size,
                                                berth_resource **resource)
{
    REQUIRE(desc);
    REQUIRE(resource);
    berth_hooks_desc hooks;
    TRY(descriptor_read(&hooks, sizeof hooks, desc, desc_size, "berth_hooks_desc"));
    REQUIRE(hooks.upstream);
    REQUIRE(hooks.on_allocate);
    REQUIRE(hooks.on_free);
    struct resource_operations operations = {.allocate = allocate_hooked,
                                             .deallocate = free_hooked};
    return wrap(&hooks, operations, resource);
}
