/* The public face of the simulator. */
#include "places/machine.h"
#include "places/sim/sim.h"

#include <berth/sim.h>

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
    sim_fault_device(machine->driver, device);
    return BERTH_OK;
}
