#include "runtime/draft_places.h"

#include "places/algebra/kinds.h"
#include "runtime/replay/recording.h"
#include "scheduler/route.h"

static void seat_plainly(struct draft *draft, int device)
{
    draft->device = device;
    draft->reaching = device >= 0 ? BIT(device) : draft->context->scheduler.devices;
    draft->hybrid = false;
    draft->node = NO_NODE;
    draft->site = NULL;
    draft->foreign_memory = NO_MEMORY;
    draft->affine = berth_place_affine();
}

berth_status draft_take_seat(struct draft *draft, const struct seat *seat)
{
    bool foreign = seat->site && seat->site->foreign;
    seat_plainly(draft, seat->device);
    draft->node = seat->node;
    draft->site = seat->site;
    if (seat->device != ON_HOST)
        TRY(context_check_device(draft->context, seat->device));
    if (foreign || seat->node != NO_NODE)
        draft->affine = seat_place(seat);
    if (!foreign)
        return BERTH_OK;
    if (draft->type == JOB_OPEN)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "an open task cannot be in a caller's CUDA context");
    return annex_for_resource(&draft->context->scheduler.annexes, site_resource(seat->site), true,
                              &draft->foreign_memory);
}

static int automatic_device(const struct draft *draft)
{
    uint64_t devices = draft->context->scheduler.devices;
    if (!devices || !(draft->type == JOB_OPEN || draft->kind->cuda || draft->desc->kernel))
        return ON_HOST;
    return is_one_bit(devices) ? (int)lowest_bit(devices) : ON_ANY_DEVICE;
}

static void seat_automatically(struct draft *draft)
{
    seat_plainly(draft, automatic_device(draft));
    if (draft->kind->hybrid == BERTH_ON && draft->kind->cpu && draft->type == JOB_COMPUTE &&
        draft->device != ON_HOST) {
        seat_plainly(draft, ON_ANY_DEVICE);
        draft->hybrid = true;
    }
}

static berth_status seat_on_stream(struct draft *draft, berth_stream stream)
{
    struct gpu *gpu;
    TRY(check_may_wait(draft->context, "a task on a caller's stream"));
    TRY(context_stream_gpu(draft->context, stream, NULL, &gpu));
    seat_plainly(draft, gpu->ordinal);
    draft->on_callers_stream = true;
    return BERTH_OK;
}

static berth_status choose_grid(struct draft *draft)
{
    berth_exec on = draft->desc->on;
    if (draft->type == JOB_OPEN && draft->kind->collective == BERTH_ON)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "an open task cannot be collective");
    if (on.kind == BERTH_EXEC_AUTO)
        return FAIL(BERTH_ERROR_INVALID, "a collective task must say which devices it runs `on`");
    TRY(grid_find(draft->context->scheduler.machine, on, &draft->grid));
    return context_check_devices(draft->context, draft->grid->devices);
}

berth_status draft_choose_seat(struct draft *draft)
{
    berth_exec on = draft->desc->on;
    draft->grid = NULL;
    draft->on_callers_stream = false;
    if (draft_is_on_grid(draft))
        return choose_grid(draft);
    if (on.kind == BERTH_EXEC_STREAM)
        return seat_on_stream(draft, on.detail);
    if (on.kind == BERTH_EXEC_AUTO) {
        seat_automatically(draft);
        return BERTH_OK;
    }
    if ((unsigned)on.kind > BERTH_EXEC_GRID)
        return FAIL(BERTH_ERROR_INVALID, "%d is no kind of place to run `on`", (int)on.kind);
    struct seat seat;
    TRY(seat_find(draft->context->scheduler.machine, on, &seat));
    return draft_take_seat(draft, &seat);
}

static bool has_seat_in(const struct grid *grid, const struct site *site)
{
    for (const struct seat *seat = grid->seats; seat < grid->seats + grid->count; seat++)
        if (seat->site == site)
            return true;
    return false;
}

static bool has_own_replica(struct draft *draft, const struct grid *grid)
{
    if (draft->device == ON_HOST)
        return grid->has_host;
    if (draft->foreign_memory != NO_MEMORY)
        return has_seat_in(grid, draft->site);
    draft->reaching &= grid_replica_devices(grid);
    return draft->reaching;
}

static berth_status check_replicated(struct draft *draft, const berth_dep *dep)
{
    if (dep->mode != BERTH_READ)
        return FAIL(BERTH_ERROR_INVALID, "a replicated place can only be read");
    if (dep->place.kind == BERTH_PLACE_DEFERRED)
        return BERTH_OK;
    TRY(place_check_machine(draft->context->scheduler.machine, dep->place));
    TRY(context_check_devices(draft->context, place_grid(dep->place)->devices));
    draft->has_replicas = true;
    if (has_own_replica(draft, place_grid(dep->place)))
        return BERTH_OK;
    return FAIL(BERTH_ERROR_INVALID, "%s has no replica in %s", place_name(dep->place).text,
                draft->device == ON_ANY_DEVICE
                    ? "any memory that the task could run in"
                    : memory_name(affine_memory(dep->data, draft->device)));
}

static berth_status check_device_reaches(struct draft *draft, memory_id memory)
{
    draft->reaching &= route_reached_by(&draft->context->scheduler, memory);
    if (draft->reaching)
        return BERTH_OK;
    if (draft->device == ON_ANY_DEVICE)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "no device has peer access to %s and to the devices named before it",
                    memory_name(memory));
    if (is_composite_memory(memory))
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "it runs on device %d, which is not a member of the composite place",
                    draft->device);
    return FAIL(BERTH_ERROR_UNSUPPORTED, "it runs on device %d, which has no peer access to %s",
                draft->device, memory_name(memory));
}

static berth_status check_reaches(struct draft *draft, memory_id memory)
{
    const struct annex *annex = annex_of(&draft->context->scheduler.annexes, memory);
    if (is_host_memory(memory) || memory == MEMORY_OF_HOST) {
        if (annex && memory_base(memory) == MEMORY_PAGEABLE && draft->device != ON_HOST)
            return FAIL(BERTH_ERROR_INVALID, "a device cannot reach pageable memory");
        return BERTH_OK;
    }
    if (draft->device == ON_HOST && (draft->lease || draft->io))
        return BERTH_OK;
    if (draft->device == ON_HOST && is_composite_memory(memory))
        return FAIL(
            BERTH_ERROR_INVALID,
            "a task on the host cannot reach the blocks of a composite that are on devices; "
            "a member needs a reach and a blocked partition to write one");
    if (draft->device == ON_HOST)
        return FAIL(BERTH_ERROR_INVALID, "a task on the host cannot reach the memory of device %d",
                    memory_device(memory));
    bool foreign = (annex && annex->foreign) || draft->foreign_memory != NO_MEMORY;
    if (foreign && memory != draft->foreign_memory && !draft->lease)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "the task and that memory on a device are in different CUDA contexts");
    return memory == MEMORY_OF_TASK ? BERTH_OK : check_device_reaches(draft, memory);
}

berth_status draft_check_place(struct draft *draft, const berth_dep *dep, memory_id *memory)
{
    draft->hybrid = false;
    if (place_is_replicated(dep->place))
        TRY(check_replicated(draft, dep));
    TRY(draft_resolve(draft, dep, memory));
    return check_reaches(draft, *memory);
}
