/* The public face of the simulator. */
#include "places/machine.h"
#include "places/sim/sim.h"

#include <berth/sim.h>

#define LONGEST_STALL 1e6

/* The parts of a split GPU share its fate. */
static int gpu_of(const berth_machine *machine, int device)
{
    return machine->devices[device].handle;
}

static berth_status find_simulator(berth_machine **machine)
{
    TRY(machine_or_default(machine));
    if (!machine_checks_accesses(*machine))
        return FAIL(BERTH_ERROR_UNSUPPORTED, "only the simulator injects faults, not the driver %s",
                    (*machine)->driver_name);
    return BERTH_OK;
}

berth_status berth_sim_check(berth_machine *machine)
{
    TRY(machine_or_default(&machine));
    return machine_checks_accesses(machine) ? sim_check(machine->driver) : BERTH_OK;
}

berth_status berth_sim_fail_call(berth_machine *machine, uint64_t nth)
{
    TRY(find_simulator(&machine));
    sim_fail_call(machine->driver, nth);
    return BERTH_OK;
}

berth_status berth_sim_fail_allocation(berth_machine *machine, uint64_t nth)
{
    TRY(find_simulator(&machine));
    sim_fail_allocation(machine->driver, nth);
    return BERTH_OK;
}

bool berth_sim_failure_pending(berth_machine *machine)
{
    return machine_or_default(&machine) == BERTH_OK && machine_checks_accesses(machine) &&
           sim_failure_pending(machine->driver);
}

berth_status berth_sim_fault_device(berth_machine *machine, int device)
{
    TRY(find_simulator(&machine));
    TRY(machine_check_device(machine, device));
    sim_fault_device(machine->driver, gpu_of(machine, device));
    return BERTH_OK;
}

berth_status berth_sim_stall_device(berth_machine *machine, int device, double seconds)
{
    TRY(find_simulator(&machine));
    TRY(machine_check_device(machine, device));
    if (!(seconds >= 0 && seconds <= LONGEST_STALL))
        return FAIL(BERTH_ERROR_INVALID, "a stall lasts from 0 to %g seconds, not %g",
                    LONGEST_STALL, seconds);
    sim_stall_device(machine->driver, gpu_of(machine, device), seconds);
    return BERTH_OK;
}

berth_status berth_sim_fragment_device(berth_machine *machine, int device)
{
    TRY(find_simulator(&machine));
    TRY(machine_check_device(machine, device));
    sim_fragment_device(machine->driver, gpu_of(machine, device));
    return BERTH_OK;
}
