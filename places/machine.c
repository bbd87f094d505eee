#include "places/machine.h"

#include "places/algebra/compound.h"
#include "places/algebra/mapped.h"
#include "places/fold.h"
#include "places/kernel.h"
#include "places/nccl.h"
#include "places/sim/sim.h"
#include "places/sites/site.h"
#include "places/topology/fabric.h"
#include "places/topology/wiring.h"
#include "support/bits.h"
#include "support/descriptor.h"
#include "support/heap.h"
#include "support/log.h"
#include "support/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static berth_status open_simulator(berth_machine *machine, const berth_machine_desc *desc)
{
    struct sim_options options = {.preset = setting_text(SETTING_SIM_MACHINE, desc->sim_machine)};
    TRY(setting_number(SETTING_SIM_SEED, desc->sim_seed, &options.seed));
    TRY(setting_switch(SETTING_SIM_THREADS, desc->sim_threads, &options.threaded));
    TRY(setting_switch(SETTING_SIM_TIMING_ONLY, desc->sim_timing_only, &options.timing_only));
    TRY(setting_number(SETTING_SIM_LINK, desc->sim_link, &options.link));
    TRY(setting_number(SETTING_SIM_LINK_BOTH, desc->sim_link_both, &options.link_both));
    TRY(sim_open(&options, &machine->driver));
    machine->driver_name = "sim";
    machine->seed = options.seed;
    machine->stepped = !options.threaded;
    machine->timing_only = options.timing_only;
    machine->cores = machine->driver->hooks.wiring->cores;
    return BERTH_OK;
}

static void go_without_gpu(berth_machine *machine, const char *reason)
{
    machine->driver_name = "none";
    (void)snprintf(machine->no_device, sizeof machine->no_device, "%s", reason);
}

static berth_status open_driver(berth_machine *machine, const berth_machine_desc *desc)
{
    const char *name = setting_text(SETTING_DRIVER, desc->driver);
    bool automatic = strcmp(name, "auto") == 0;
    if (strcmp(name, "sim") == 0)
        return open_simulator(machine, desc);
    if (strcmp(name, "none") == 0) {
        go_without_gpu(machine, "BERTH_DRIVER is none");
        return BERTH_OK;
    }
    if (!automatic && strcmp(name, "cuda") != 0)
        return setting_refuse(SETTING_DRIVER, name);

    machine->driver_name = "cuda";
    berth_status status = cuda_driver_open(&machine->driver);
    if (status != BERTH_ERROR_NO_DEVICE)
        return status;
    if (!automatic)
        return FAIL(status, "BERTH_DRIVER is cuda, but %s", berth_last_error());
    go_without_gpu(machine, berth_last_error());
    return BERTH_OK;
}

static berth_status find_devices(berth_machine *machine)
{
    int count = 0;
    TRY(driver_check(machine->driver, CU(machine->driver, DeviceGetCount)(&count),
                     "counting GPUs"));
    int split = machine->device_split;
    if (split > 1 && count * split > MAX_DEVICES)
        return FAIL(BERTH_ERROR_INVALID,
                    "BERTH_DEVICE_SPLIT is %d: %d GPUs would make more than %d devices", split,
                    count, MAX_DEVICES);
    count = count < MAX_DEVICES ? count * split : MAX_DEVICES;
    machine->devices = heap_allocate((size_t)count * sizeof *machine->devices);
    if (!machine->devices)
        return NO_HEAP("the devices");
    machine->device_count = count;
    for (int ordinal = 0; ordinal < count; ordinal++)
        TRY(device_describe(machine, ordinal, &machine->devices[ordinal]));
    return sites_split_gpus(machine);
}

static berth_status machine_open(berth_machine *machine, const berth_machine_desc *desc)
{
    TRY(log_read_setting());
    TRY(interned_open(machine));
    TRY(sites_open(machine, desc));
    TRY(open_driver(machine, desc));
    if (machine->driver) {
        TRY(find_devices(machine));
        LOG(BERTH_LOG_INFO, "the driver is %s, with %d device(s)", machine->driver_name,
            machine->device_count);
    } else {
        LOG(BERTH_LOG_INFO, "the driver is none: %s", machine->no_device);
    }
    if (!machine->stepped) {
        TRY(topology_load(&machine->topology, machine->driver && !machine->driver->hooks.wiring));
        machine->cores = machine->topology.cores;
    }
    machine->pageable =
        resource_make(machine->timing_only ? &unbacked_operations : &pageable_operations, machine,
                      berth_place_host());
    machine->pinned = machine->managed = machine->pageable;
    if (machine->driver) {
        machine->pinned.operations = &pinned_operations;
        machine->managed = resource_make(&managed_operations, machine, berth_place_managed());
    }
    return fabric_open(machine, desc);
}

static berth_status machine_close(berth_machine *machine)
{
    nccl_close(machine);
    folds_unload(machine);
    kernel_unload(machine, machine->gate);
    kernel_unload(machine, machine->idler);
    sites_close(machine);
    for (int ordinal = 0; ordinal < machine->device_count; ordinal++)
        device_stop(&machine->devices[ordinal]);
    berth_status status = machine->driver ? machine->driver->close(machine->driver) : BERTH_OK;
    fabric_close(machine);
    topology_unload(&machine->topology);
    mapped_forget_all(machine);
    interned_close(machine);
    free(machine->devices);
    free(machine);
    return status;
}

berth_status berth_machine_create_sized(const berth_machine_desc *desc, size_t desc_size,
                                        berth_machine **machine)
{
    REQUIRE(machine);
    berth_machine_desc full;
    TRY(descriptor_read(&full, sizeof full, desc, desc_size, "berth_machine_desc"));
    if (full.reserved || full.reserved_too)
        return FAIL(BERTH_ERROR_INVALID, "berth_machine_desc: a `reserved` field is not zero");
    berth_machine *made = heap_allocate(sizeof *made);
    if (!made)
        return NO_HEAP("a machine");
    berth_status status = machine_open(made, &full);
    if (status == BERTH_OK)
        *machine = made;
    else
        machine_close(made);
    return status;
}

berth_status berth_machine_destroy(berth_machine *machine)
{
    if (!machine)
        return BERTH_OK;
    unsigned contexts = machine->contexts;
    if (contexts)
        return FAIL(BERTH_ERROR_INVALID, "the machine still has %u context(s)", contexts);
    unsigned resources = machine->resources;
    if (resources)
        return FAIL(BERTH_ERROR_INVALID, "the machine still has %u created resource(s)", resources);
    unsigned holdings = machine->holdings;
    if (holdings)
        return FAIL(BERTH_ERROR_INVALID, "the machine still has %u array(s) or registration(s)",
                    holdings);
    return machine_close(machine);
}

berth_status machine_or_default(berth_machine **machine)
{
    static struct lock lock;
    static berth_machine *standard;
    if (*machine)
        return BERTH_OK;
    lock_take(&lock);
    berth_status status = standard ? BERTH_OK : berth_machine_create(NULL, &standard);
    *machine = standard;
    lock_drop(&lock);
    return status;
}

berth_status berth_machine_query_sized(berth_machine *machine, berth_machine_info *info,
                                       size_t info_size)
{
    REQUIRE(info);
    TRY(machine_or_default(&machine));
    berth_machine_info full = {
        .driver = machine->driver_name,
        .no_device = machine->driver ? NULL : machine->no_device,
        .devices = machine->device_count,
        .cores = machine->cores,
        .numa_nodes = fabric_node_count(machine),
        .device_split = machine->device_split,
        .timing_only = machine->timing_only,
    };
    return descriptor_write(info, info_size, &full, sizeof full, "berth_machine_info");
}

double machine_now(const berth_machine *machine)
{
    return machine->driver && machine->driver->hooks.now ? HOOK(machine->driver, now)()
                                                         : clock_seconds();
}

double berth_machine_now(berth_machine *machine)
{
    return machine_or_default(&machine) == BERTH_OK ? machine_now(machine) : 0;
}

berth_status machine_check_device(const berth_machine *machine, int ordinal)
{
    if (!machine->driver)
        return FAIL(BERTH_ERROR_NO_DEVICE, "there is no device %d: %s", ordinal,
                    machine->no_device);
    if (ordinal < 0 || ordinal >= machine->device_count)
        return FAIL(BERTH_ERROR_NO_DEVICE, "there is no device %d: the machine has %d", ordinal,
                    machine->device_count);
    return BERTH_OK;
}
