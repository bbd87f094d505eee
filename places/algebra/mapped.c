#include "places/algebra/mapped.h"

#include "places/composite/mosaic.h"
#include "support/heap.h"
#include "support/interval_tree.h"

#include <berth/stream.h>

#include <inttypes.h>
#include <stdlib.h>

struct mapping {
    struct interval given; /* the bytes that the caller asked for */
    struct mosaic *mosaic;
};

static void mapping_free(struct mapping *mapping)
{
    free(mapping->mosaic);
    free(mapping);
}

static void enlist(berth_machine *machine, struct mapping *mapping)
{
    lock_take(&machine->mapped_lock);
    interval_insert(&machine->mapped, &mapping->given);
    lock_drop(&machine->mapped_lock);
}

static bool is_the_same(const struct interval *found, const struct interval *probe)
{
    return found->begin == probe->begin && found->end == probe->end;
}

/* Null unless the place, the address and the size are all those of one allocation. */
static struct mapping *withdraw(const struct composite *composite, void *address, uint64_t bytes)
{
    berth_machine *machine = composite->base.machine;
    struct interval probe = {.begin = (uintptr_t)address, .end = (uintptr_t)address + bytes};
    lock_take(&machine->mapped_lock);
    struct mapping *mapping = (struct mapping *)interval_find(machine->mapped, &probe, is_the_same);
    if (mapping && mapping->mosaic->composite == composite)
        interval_remove(&machine->mapped, &mapping->given);
    else
        mapping = NULL;
    lock_drop(&machine->mapped_lock);
    return mapping;
}

berth_status mapped_allocate(const struct composite *composite, const berth_shape *shape,
                             uint64_t bytes, void **address)
{
    struct mapping *mapping = heap_allocate(sizeof *mapping);
    if (!mapping)
        return NO_HEAP("a composite allocation's record");
    void *start = NULL;
    berth_status status = mosaic_plan(composite, shape, &mapping->mosaic);
    if (status == BERTH_OK)
        status = mosaic_map(mapping->mosaic, &start);
    if (status != BERTH_OK) {
        mapping_free(mapping);
        return status;
    }
    mapping->given = (struct interval){.begin = (uintptr_t)start, .end = (uintptr_t)start + bytes};
    enlist(composite->base.machine, mapping);
    *address = start;
    return BERTH_OK;
}

berth_status mapped_free(const struct composite *composite, void *address, uint64_t bytes,
                         berth_stream stream)
{
    berth_machine *machine = composite->base.machine;
    struct mapping *mapping = withdraw(composite, address, bytes);
    if (!mapping)
        return FAIL(BERTH_ERROR_INVALID,
                    "%p is not an allocation of %" PRIu64 " bytes at this composite place", address,
                    bytes);
    berth_status status = berth_stream_wait(machine, stream);
    if (!block_is_gone(status)) {
        enlist(machine, mapping);
        return status;
    }
    berth_status unmapped = mosaic_unmap(mapping->mosaic, address);
    mapping_free(mapping);
    return unmapped == BERTH_OK ? status : unmapped;
}

static bool is_any(const struct interval *found, const struct interval *probe)
{
    return found != probe;
}

berth_status mapped_admit(const void *address, const struct device *device)
{
    berth_machine *machine = device->machine;
    struct interval probe = {.begin = (uintptr_t)address, .end = (uintptr_t)address + 1};
    lock_take(&machine->mapped_lock);
    struct mapping *mapping = (struct mapping *)interval_find(machine->mapped, &probe, is_any);
    lock_drop(&machine->mapped_lock);
    return mapping ? mosaic_admit(mapping->mosaic, as_pointer(mapping->given.begin), device)
                   : BERTH_OK;
}

void mapped_forget_all(berth_machine *machine)
{
    while (machine->mapped) {
        struct mapping *mapping = (struct mapping *)machine->mapped;
        interval_remove(&machine->mapped, &mapping->given);
        mapping_free(mapping);
    }
}
