#include "places/context_resource.h"

#include "places/inspect.h"

#include <berth/foreign_context.h>

static berth_status allocate(berth_resource *resource, uint64_t bytes, uint64_t alignment,
                             void **address)
{
    (void)alignment;
    struct driver *driver = resource->machine->driver;
    TRY(context_enter(driver, context_resource_context(resource)));
    return context_leave_with(driver, driver_allocate(driver, resource->place.kind, bytes, address),
                              "the driver refused");
}

static berth_status deallocate(berth_resource *resource, void *address, uint64_t bytes,
                               uint64_t alignment)
{
    (void)bytes, (void)alignment;
    struct driver *driver = resource->machine->driver;
    TRY(context_enter_insisting(driver, context_resource_context(resource)));
    return context_leave_with(driver, driver_free(driver, resource->place.kind, address),
                              "the driver refused");
}

static struct resource_operations operations_like(const berth_resource *standard)
{
    return (struct resource_operations){
        .name = standard->operations->name,
        .most_alignment = DEFAULT_ALIGNMENT,
        .capabilities = standard->operations->capabilities,
        .allocate = allocate,
        .deallocate = deallocate,
    };
}

void context_resource_init(struct context_resource *resource, const berth_resource *standard,
                           CUcontext context)
{
    struct created_resource *base = &resource->base;
    base->operations = operations_like(standard);
    base->resource = resource_make(&base->operations, standard->machine, standard->place);
    resource->context = context;
}

berth_status berth_resource_create_in_cuda_context(berth_machine *machine,
                                                   berth_cuda_context cuda_context,
                                                   berth_place_kind kind, berth_resource **resource)
{
    REQUIRE(cuda_context);
    REQUIRE(resource);
    TRY(machine_or_default(&machine));
    TRY(machine_check_device(machine, 0));
    struct device *device = NULL;
    TRY(inspect_context(machine, cuda_context, &device));
    berth_resource *standard;
    TRY(resource_standard(machine, (berth_place){kind, device->ordinal, NULL}, &standard));

    struct resource_operations operations = operations_like(standard);
    struct context_resource *made =
        resource_create(sizeof *made, &operations, machine, standard->place);
    if (!made)
        return BERTH_ERROR_OUT_OF_MEMORY;
    made->context = cuda_context;
    *resource = &made->base.resource;
    return BERTH_OK;
}
