/* From a place to what goes with it on a machine. */
#include "places/algebra/grid.h"
#include "places/inspect.h"
#include "support/bits.h"

#include <berth/composite.h>
#include <berth/place_memory.h>

berth_status berth_place_current_device(berth_machine *machine, berth_place *place)
{
    REQUIRE(place);
    TRY(machine_or_default(&machine));
    TRY(machine_check_device(machine, 0));
    CUcontext context = NULL;
    struct device *device = &machine->devices[0];
    TRY(inspect_stream_context(machine, NULL, &context));
    if (context)
        TRY(inspect_context(machine, context, &device));
    *place = berth_place_device(device->ordinal);
    return BERTH_OK;
}

berth_status berth_exec_cuda_context(berth_machine *machine, berth_cuda_context cuda_context,
                                     berth_exec *exec)
{
    REQUIRE(cuda_context);
    REQUIRE(exec);
    TRY(machine_or_default(&machine));
    TRY(machine_check_device(machine, 0));
    struct device *device;
    const struct site *site;
    TRY(site_of_context(machine, cuda_context, &device, &site));
    *exec = site ? (berth_exec){BERTH_EXEC_CUDA_CONTEXT, device->ordinal, (void *)site}
                 : berth_exec_device(device->ordinal);
    return BERTH_OK;
}

berth_status berth_place_cuda_context(berth_machine *machine, berth_cuda_context cuda_context,
                                      berth_place *place)
{
    REQUIRE(place);
    berth_exec exec;
    TRY(berth_exec_cuda_context(machine, cuda_context, &exec));
    return berth_exec_affine_place(machine, exec, place);
}

berth_status berth_exec_affine_place(berth_machine *machine, berth_exec exec, berth_place *place)
{
    REQUIRE(place);
    if (exec.kind == BERTH_EXEC_AUTO) {
        *place = berth_place_auto();
        return BERTH_OK;
    }
    if (exec_grid(exec))
        return berth_place_composite(machine, exec, NULL, place);
    TRY(machine_or_default(&machine));
    struct seat seat;
    TRY(seat_find(machine, exec, &seat));
    *place = seat_place(&seat);
    return BERTH_OK;
}

/* Null if all are on the host. */
static const struct seat *first_on_device(const struct grid *grid)
{
    for (uint32_t i = 0; i < grid->count; i++)
        if (grid->seats[i].device >= 0)
            return &grid->seats[i];
    return NULL;
}

berth_status berth_place_stream(berth_machine *machine, berth_place place, berth_stream *stream)
{
    REQUIRE(stream);
    TRY(machine_or_default(&machine));
    TRY(place_check_machine(machine, place));
    berth_exec exec;
    const struct grid *grid;
    TRY(berth_place_affine_exec(place, &exec));
    TRY(grid_find(machine, exec, &grid));
    const struct seat *seat = first_on_device(grid);
    if (seat)
        return site_kept_stream(&machine->devices[seat->device], seat->site, TRANSFER_STREAM,
                                stream);
    if (machine->driver)
        return site_kept_stream(inspect_device_in_use(machine), NULL, TRANSFER_STREAM, stream);
    *stream = NULL;
    return BERTH_OK;
}
