#include "places/nccl.h"

#include "support/heap.h"

#include <berth/place_algebra.h>

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct nccl {
    struct nccl_table calls;
    struct device *home; /* the first that was connected */
};

static struct lock lock; /* for each machine's `nccl` while it is null */
static const char *substitute;

void nccl_use(const char *library)
{
    lock_take(&lock);
    substitute = library;
    lock_drop(&lock);
}

static berth_status look_up(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address ? BERTH_OK : FAIL(BERTH_ERROR_UNSUPPORTED, "the NCCL library lacks %s", name);
}

/* NCCL has threads of its own, and others in the process may share it, so it is never unloaded. */
static berth_status load(struct nccl_table *calls)
{
    void *library = dlopen(substitute ? substitute : "libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "NCCL is not installed (%s)", dlerror());
    TRY(look_up(library, "ncclCommInitAll", &calls->CommInitAll));
    TRY(look_up(library, "ncclCommDestroy", &calls->CommDestroy));
    TRY(look_up(library, "ncclCommAbort", &calls->CommAbort));
    TRY(look_up(library, "ncclGroupStart", &calls->GroupStart));
    TRY(look_up(library, "ncclGroupEnd", &calls->GroupEnd));
    return look_up(library, "ncclGetErrorString", &calls->GetErrorString);
}

static berth_status attach(berth_machine *machine, struct device *home)
{
    struct nccl found = {.home = home};
    if (machine->driver->hooks.nccl && !substitute)
        found.calls = *machine->driver->hooks.nccl;
    else
        TRY(load(&found.calls));
    TRY(device_start(home));
    machine->nccl = heap_allocate(sizeof found);
    if (!machine->nccl)
        return NO_HEAP("NCCL");
    *machine->nccl = found;
    return BERTH_OK;
}

static berth_status attach_once(berth_machine *machine, struct device *home)
{
    lock_take(&lock);
    berth_status status = machine->nccl ? BERTH_OK : attach(machine, home);
    lock_drop(&lock);
    return status;
}

static const struct nccl_table *calls_of(const berth_machine *machine)
{
    driver_select(machine->driver);
    return &machine->nccl->calls;
}

static berth_status check(const berth_machine *machine, int result, const char *action)
{
    if (result == 0)
        return BERTH_OK;
    return FAIL(BERTH_ERROR_DRIVER, "%s: NCCL says \"%s\" (%d)", action,
                calls_of(machine)->GetErrorString(result), result);
}

static struct device *device_of(const struct grid *grid, uint32_t seat)
{
    return &grid->base.machine->devices[grid->seats[seat].device];
}

static berth_status check_seat(const struct grid *grid, uint32_t index)
{
    const struct seat *seat = &grid->seats[index];
    if (seat->device == BERTH_ORDINAL_HOST)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "NCCL needs a GPU for each member, and member %" PRIu32 " is the host", index);
    if (seat->site && seat->site->foreign)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "NCCL works in primary contexts, and member %" PRIu32
                    " is in another CUDA context",
                    index);
    for (uint32_t other = 0; other < index; other++)
        if (device_of(grid, other)->cuda_ordinal == device_of(grid, index)->cuda_ordinal)
            return FAIL(BERTH_ERROR_UNSUPPORTED,
                        "NCCL needs a GPU for each member, and members %" PRIu32 " and %" PRIu32
                        " share GPU %d",
                        other, index, device_of(grid, index)->cuda_ordinal);
    return BERTH_OK;
}

/* NCCL has no code for a device that has faulted. */
static berth_status check_for_fault(struct device *device)
{
    size_t free_bytes, total_bytes;
    TRY(device_enter(device));
    CUresult result = CU(device->driver, MemGetInfo)(&free_bytes, &total_bytes);
    device_leave(device);
    return device_check(device, result, "making communicators");
}

/* NCCL sets the current device as it goes, and with none current would leave a context on the
 * first GPU. So every call that may do that is made in a context that is then popped. */
berth_status nccl_connect(const struct grid *grid, void **communicators)
{
    berth_machine *machine = grid->base.machine;
    for (uint32_t seat = 0; seat < grid->count; seat++)
        TRY(check_seat(grid, seat));
    struct device *first = device_of(grid, 0);
    TRY(attach_once(machine, first));
    int gpus[MAX_DEVICES];
    for (uint32_t seat = 0; seat < grid->count; seat++) {
        TRY(device_start(device_of(grid, seat)));
        gpus[seat] = device_of(grid, seat)->cuda_ordinal;
    }

    void *made[MAX_DEVICES];
    TRY(device_enter(first));
    int result = calls_of(machine)->CommInitAll(made, (int)grid->count, gpus);
    device_leave(first);
    for (uint32_t seat = 0; result != 0 && seat < grid->count; seat++)
        if (check_for_fault(device_of(grid, seat)) == BERTH_ERROR_DEVICE_FAULT)
            return BERTH_ERROR_DEVICE_FAULT;
    TRY(check(machine, result, "making communicators"));
    memcpy(communicators, made, grid->count * sizeof *made);
    return BERTH_OK;
}

void nccl_disconnect(const struct grid *grid, void *const *communicators, bool abort)
{
    struct device *first = device_of(grid, 0);
    bool entered = device_enter_insisting(first) == BERTH_OK;
    const struct nccl_table *calls = calls_of(grid->base.machine);
    for (uint32_t seat = 0; seat < grid->count; seat++)
        (abort ? calls->CommAbort : calls->CommDestroy)(communicators[seat]);
    if (entered)
        device_leave(first);
}

berth_status nccl_group_start(berth_machine *machine)
{
    return check(machine, calls_of(machine)->GroupStart(), "starting a group of collectives");
}

berth_status nccl_group_end(berth_machine *machine)
{
    struct device *home = machine->nccl->home;
    bool entered = device_enter_insisting(home) == BERTH_OK;
    int result = calls_of(machine)->GroupEnd();
    if (entered)
        device_leave(home);
    return check(machine, result, "launching a group of collectives");
}

void nccl_close(berth_machine *machine)
{
    free(machine->nccl);
    machine->nccl = NULL;
}
