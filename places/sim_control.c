/* The public face of the simulator. */
#include "places/machine.h"
#include "places/sim/kernels.h"
#include "places/sim/model.h"
#include "places/sim/sim.h"
#include "support/descriptor.h"
#include "support/heap.h"

#include <berth/sim.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_SAMPLES = 1 << 16
};

static bool is_within(double value, double least)
{
    return value >= least && value <= SIM_LONGEST_KERNEL;
}

/* The parts of a split GPU share its fate. */
static int gpu_of(const berth_machine *machine, int device)
{
    return machine->devices[device].handle;
}

static berth_status find_simulator(berth_machine **machine)
{
    TRY(machine_or_default(machine));
    if (!machine_checks_accesses(*machine))
        return FAIL(BERTH_ERROR_UNSUPPORTED, "only the simulator can do that, not the driver %s",
                    (*machine)->driver_name);
    return BERTH_OK;
}

berth_status berth_sim_check(berth_machine *machine)
{
    TRY(machine_or_default(&machine));
    return machine_checks_accesses(machine) ? sim_check(machine->driver) : BERTH_OK;
}

static struct demand demand_of(const struct device *device, const berth_sim_sample *sample)
{
    berth_cost cost = sample->cost;
    double busy =
        fmax(cost.flops / device->flops_per_second, cost.bytes / device->bytes_per_second);
    double crowded = sample->crowded == 0 ? sample->alone : sample->crowded;
    return (struct demand){cost.seconds + busy * device->share, sample->host, sample->alone,
                           crowded, fmax(sample->turns, 1)};
}

static const char *flaw_in(const struct device *device, const berth_sim_sample *sample, bool first)
{
    struct demand demand = demand_of(device, sample);
    if (!(sample->cost.flops >= 0 && sample->cost.bytes >= 0 && sample->cost.seconds >= 0) ||
        !is_within(demand.hint, 0))
        return "its cost is negative, too large or not a number";
    if (!is_within(sample->host, 0) || !is_within(sample->turns, 0))
        return "`host` and `turns` must be from 0 to 1e6";
    if (!is_within(demand.alone, SIM_SHORTEST_KERNEL))
        return "`alone` must be from a nanosecond to 1e6 seconds";
    if (!is_within(demand.crowded, SIM_SHORTEST_KERNEL) || demand.crowded > demand.alone)
        return "`crowded` must be from a nanosecond to `alone`, or zero";
    if (!first && demand.hint <= demand_of(device, sample - 1).hint)
        return "its cost is not above that of the sample before";
    return NULL;
}

berth_status berth_sim_calibrate(berth_machine *machine, const char *name,
                                 const berth_sim_sample *samples, uint64_t count)
{
    REQUIRE(name);
    if (count)
        REQUIRE(samples);
    TRY(find_simulator(&machine));
    TRY(count_check(count, MOST_SAMPLES, "count"));
    for (uint64_t i = 0; i < count; i++) {
        const char *flaw = flaw_in(machine->devices, &samples[i], i == 0);
        if (flaw)
            return FAIL(BERTH_ERROR_INVALID, "sample %" PRIu64 " of \"%.100s\": %s", i, name, flaw);
    }

    size_t name_bytes = strlen(name) + 1;
    struct calibration *made =
        heap_allocate(sizeof *made + count * sizeof *made->samples + name_bytes);
    if (!made)
        return NO_HEAP("a calibration");
    made->name = memcpy(made->samples + count, name, name_bytes);
    made->count = count;
    for (uint64_t i = 0; i < count; i++)
        made->samples[i] = demand_of(machine->devices, &samples[i]);
    sim_calibrate(machine->driver, made);
    return BERTH_OK;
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
    if (!is_within(seconds, 0))
        return FAIL(BERTH_ERROR_INVALID, "a stall lasts from 0 to %g seconds, not %g",
                    SIM_LONGEST_KERNEL, seconds);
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
