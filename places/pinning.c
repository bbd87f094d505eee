#include "places/pinning.h"

/* A registration belongs to the process, whichever machine or context made it. */
static struct lock lock;
static struct interval *pinned_ranges;

/* CUDA tracks registrations by the byte, so a neighbour in the same page is not concerned. */
static struct interval range_of(const void *address, uint64_t bytes)
{
    return (struct interval){.begin = (uintptr_t)address, .end = (uintptr_t)address + bytes};
}

static void forget(struct pinning *pinning)
{
    lock_take(&lock);
    interval_remove(&pinned_ranges, &pinning->range);
    lock_drop(&lock);
}

bool pinning_begin(struct device *device, void *address, uint64_t bytes, struct pinning *pinning)
{
    if (device_enter(device) != BERTH_OK)
        return false;
    *pinning = (struct pinning){range_of(address, bytes), device, address};
    lock_take(&lock);
    interval_insert(&pinned_ranges, &pinning->range);
    lock_drop(&lock);
    CUresult result =
        CU(device->driver, MemHostRegister)(address, bytes, CU_MEMHOSTREGISTER_PORTABLE);
    device_leave(device);
    if (result != CUDA_SUCCESS)
        forget(pinning);
    return result == CUDA_SUCCESS;
}

void pinning_end(struct pinning *pinning)
{
    if (device_enter_insisting(pinning->device) == BERTH_OK) {
        CU(pinning->device->driver, MemHostUnregister)(pinning->address);
        device_leave(pinning->device);
    }
    forget(pinning);
}

static bool any(const struct interval *found, const struct interval *probe)
{
    return found != probe;
}

berth_status inspect_lasting_memory(berth_machine *machine, const void *address, uint64_t bytes,
                                    struct whereabouts *whereabouts)
{
    struct interval range = range_of(address, bytes);
    /* Held throughout, or a registration could end between the two questions. */
    lock_take(&lock);
    berth_status status = inspect_memory(machine, address, bytes, whereabouts);
    if (status == BERTH_OK && whereabouts->kind == MEMORY_PINNED &&
        interval_find(pinned_ranges, &range, any))
        whereabouts->kind = MEMORY_PAGEABLE;
    lock_drop(&lock);
    return status;
}
