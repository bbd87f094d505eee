#include "places/pinning.h"

#include "support/bits.h"

#include <unistd.h>

/* A registration belongs to the process, whichever machine or context made it. */
static struct lock lock;
static struct interval *pinned_pages;

static struct interval pages_of(const void *address, uint64_t bytes)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    return (struct interval){.begin = (uintptr_t)address & ~(page - 1),
                             .end = round_up((uintptr_t)address + bytes, page)};
}

static void forget(struct pinning *pinning)
{
    lock_take(&lock);
    interval_remove(&pinned_pages, &pinning->pages);
    lock_drop(&lock);
}

bool pinning_begin(struct device *device, void *address, uint64_t bytes, struct pinning *pinning)
{
    if (device_enter(device) != BERTH_OK)
        return false;
    *pinning = (struct pinning){pages_of(address, bytes), device, address};
    lock_take(&lock);
    interval_insert(&pinned_pages, &pinning->pages);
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
    struct interval pages = pages_of(address, bytes);
    /* Held throughout, or a registration could end between the two questions. */
    lock_take(&lock);
    berth_status status = inspect_memory(machine, address, bytes, whereabouts);
    if (status == BERTH_OK && whereabouts->kind == MEMORY_PINNED &&
        interval_find(pinned_pages, &pages, any))
        whereabouts->kind = MEMORY_PAGEABLE;
    lock_drop(&lock);
    return status;
}
