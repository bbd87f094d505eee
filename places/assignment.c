#include "places/machine.h"
#include "support/descriptor.h"

#include <berth/assignment.h>
#include <berth/place_algebra.h>

/* Each call checks them all. */
enum {
    MOST_ENTRIES = 1 << 16
};

static berth_list_verdict list_read(berth_machine *machine, const berth_device_list *given,
                                    size_t given_size, berth_device_list *list)
{
    if (descriptor_read(list, sizeof *list, given, given_size, "berth_device_list") != BERTH_OK)
        return BERTH_LIST_MALFORMED;
    if (list->count && !list->devices)
        return FAIL(BERTH_LIST_MALFORMED, "berth_device_list: `count` is %u, but `devices` is null",
                    list->count);
    if (count_check(list->count, MOST_ENTRIES, "count") != BERTH_OK)
        return BERTH_LIST_MALFORMED;
    if (machine_or_default(&machine) != BERTH_OK)
        return FAIL(BERTH_LIST_NO_DEVICE, "no device is usable: %s", berth_last_error());
    if (!machine->driver)
        return FAIL(BERTH_LIST_NO_DEVICE, "no device is usable: %s", machine->no_device);
    if (machine_check_device(machine, list->default_device) != BERTH_OK)
        return FAIL(BERTH_LIST_BAD_DEFAULT, "the list's default device: %s", berth_last_error());
    for (uint32_t i = 0; i < list->count; i++)
        if (machine_check_device(machine, list->devices[i]) != BERTH_OK)
            return FAIL(BERTH_LIST_BAD_ENTRY, "entry %u of the device list: %s", i,
                        berth_last_error());
    return BERTH_LIST_VALID;
}

berth_list_verdict berth_device_list_check_sized(berth_machine *machine,
                                                 const berth_device_list *list, size_t list_size)
{
    berth_device_list full;
    return list_read(machine, list, list_size, &full);
}

berth_status berth_device_list_deal_sized(berth_machine *machine, const berth_device_list *list,
                                          size_t list_size, uint64_t ordinal, int *device)
{
    REQUIRE(device);
    TRY(machine_or_default(&machine));
    berth_device_list full;
    berth_list_verdict verdict = list_read(machine, list, list_size, &full);
    if (verdict != BERTH_LIST_VALID)
        return verdict == BERTH_LIST_MALFORMED ? BERTH_ERROR_INVALID : BERTH_ERROR_NO_DEVICE;
    *device = full.count ? full.devices[ordinal % full.count] : full.default_device;
    return BERTH_OK;
}

/* Pops the thread's current context, if it has one. */
static berth_status take_current(struct driver *driver, CUcontext *context)
{
    TRY(driver_check(driver, CU(driver, CtxGetCurrent)(context), "finding the current context"));
    if (*context)
        context_leave(driver);
    return BERTH_OK;
}

berth_status berth_device_bind(berth_machine *machine, int device)
{
    TRY(machine_or_default(&machine));
    TRY(machine_check_device(machine, device));
    TRY(device_start(&machine->devices[device]));
    CUcontext previous = NULL;
    TRY(take_current(machine->driver, &previous));
    berth_status status = device_enter(&machine->devices[device]);
    if (status != BERTH_OK && previous)
        CU(machine->driver, CtxPushCurrent)(previous);
    return status;
}

berth_status berth_device_unbind(berth_machine *machine)
{
    TRY(machine_or_default(&machine));
    CUcontext previous = NULL;
    return machine->driver ? take_current(machine->driver, &previous) : BERTH_OK;
}

berth_status berth_role_place_sized(berth_machine *machine, const berth_roles *roles,
                                    size_t roles_size, berth_role role, int device,
                                    berth_place *place)
{
    REQUIRE(place);
    if ((unsigned)role > BERTH_ROLE_OTHER)
        return FAIL(BERTH_ERROR_INVALID, "%d is no role", (int)role);
    berth_roles full;
    TRY(descriptor_read(&full, sizeof full, roles, roles_size, "berth_roles"));
    TRY(machine_or_default(&machine));

    berth_place chosen = (berth_place[]){full.data, full.table, full.other}[role];
    if (chosen.kind == BERTH_PLACE_AFFINE)
        chosen = role == BERTH_ROLE_DATA && machine->driver ? berth_place_device(device)
                                                            : berth_place_host();
    /* A place serves if it has a resource. */
    berth_resource *resource;
    TRY(berth_place_resource(machine, chosen, &resource));
    *place = chosen;
    return BERTH_OK;
}

berth_status berth_role_resource_sized(berth_machine *machine, const berth_roles *roles,
                                       size_t roles_size, berth_role role, int device,
                                       berth_resource **resource)
{
    REQUIRE(resource);
    berth_place place;
    TRY(berth_role_place_sized(machine, roles, roles_size, role, device, &place));
    if (role == BERTH_ROLE_OTHER && berth_place_equal(place, berth_place_host()))
        return berth_resource_pageable(machine, resource);
    return berth_place_resource(machine, place, resource);
}
