/* Green contexts and locality domains as sites and places. */
#include "places/algebra/kinds.h"
#include "places/sites/registry.h"

#include <berth/green.h>

static berth_status find_device(berth_machine *machine, int ordinal, struct device **device)
{
    TRY(machine_or_default(&machine));
    TRY(machine_check_device(machine, ordinal));
    *device = &machine->devices[ordinal];
    return BERTH_OK;
}

/* A whole GPU is divided without a context. */
static berth_status start_if_part(struct device *device)
{
    return device->machine->device_split > 1 ? device_start(device) : BERTH_OK;
}

static berth_status greens_of(struct device *device, uint32_t sms, struct division **division)
{
    if (sms == 0)
        return FAIL(BERTH_ERROR_INVALID, "a green context needs at least one SM");
    TRY(start_if_part(device));
    struct sites *sites = device->machine->sites;
    lock_take(&sites->lock);
    berth_status status = divide_by_size(device, sms, division);
    lock_drop(&sites->lock);
    return status;
}

static berth_status domains_of(struct device *device, struct division **division)
{
    TRY(start_if_part(device));
    struct sites *sites = device->machine->sites;
    struct division **known = &sites->domains[device->ordinal];
    lock_take(&sites->lock);
    berth_status status = *known ? BERTH_OK : divide_into_domains(device, known);
    *division = *known;
    lock_drop(&sites->lock);
    return status;
}

static berth_status hand_out(struct group *group, const struct site **site)
{
    struct device *device = group->site.device;
    TRY(device_start(device));
    lock_take(&device->machine->sites->lock);
    berth_status status = group_open(group);
    lock_drop(&device->machine->sites->lock);
    if (status == BERTH_OK)
        *site = &group->site;
    return status;
}

static berth_status site_of_green(berth_machine *machine, int ordinal, uint32_t sms, uint32_t index,
                                  const struct site **site)
{
    struct device *device;
    struct division *division;
    TRY(find_device(machine, ordinal, &device));
    TRY(greens_of(device, sms, &division));
    uint32_t count = division ? division->count : 0;
    if (index >= count)
        return FAIL(BERTH_ERROR_INVALID,
                    "there is no green context %u: the %d SMs of device %d make %u of at least %u",
                    index, device->sms, ordinal, count, sms);
    return hand_out(&division->groups[index], site);
}

berth_status site_of_domain(berth_machine *machine, int device, uint32_t domain,
                            const struct site **site)
{
    TRY(machine_check_device(machine, device));
    uint32_t count = machine->sites->domain_count;
    if (domain >= count)
        return FAIL(BERTH_ERROR_INVALID,
                    "there is no locality domain %u: device %d has %u (see BERTH_DOMAINS)", domain,
                    device, count);
    if (count == 1) {
        *site = NULL;
        return BERTH_OK;
    }
    struct division *division;
    TRY(domains_of(&machine->devices[device], &division));
    return hand_out(&division->groups[domain], site);
}

berth_status berth_device_green_count(berth_machine *machine, int device, uint32_t sms,
                                      uint32_t *count)
{
    REQUIRE(count);
    struct device *whole;
    struct division *division;
    TRY(find_device(machine, device, &whole));
    TRY(greens_of(whole, sms, &division));
    *count = division ? division->count : 0;
    return BERTH_OK;
}

berth_status berth_exec_green(berth_machine *machine, int device, uint32_t sms, uint32_t index,
                              berth_exec *exec)
{
    REQUIRE(exec);
    const struct site *site;
    TRY(site_of_green(machine, device, sms, index, &site));
    *exec = (berth_exec){BERTH_EXEC_GREEN, device, (void *)site};
    return BERTH_OK;
}

berth_status berth_place_green(berth_machine *machine, int device, uint32_t sms, uint32_t index,
                               berth_place *place)
{
    REQUIRE(place);
    const struct site *site;
    TRY(site_of_green(machine, device, sms, index, &site));
    *place = (berth_place){BERTH_PLACE_GREEN, device, site};
    return BERTH_OK;
}

berth_status berth_device_domain_count(berth_machine *machine, int device, uint32_t *count)
{
    REQUIRE(count);
    struct device *whole;
    struct division *division;
    TRY(find_device(machine, device, &whole));
    uint32_t presented = whole->machine->sites->domain_count;
    if (presented > 1)
        TRY(domains_of(whole, &division));
    *count = presented;
    return BERTH_OK;
}

berth_status berth_exec_sm_count(berth_machine *machine, berth_exec exec, uint32_t *sms)
{
    REQUIRE(sms);
    if (exec.kind != BERTH_EXEC_DEVICE && exec.kind != BERTH_EXEC_GREEN &&
        exec.kind != BERTH_EXEC_DOMAIN)
        return FAIL(BERTH_ERROR_INVALID,
                    "only a device, a green context or a domain has SMs, not %s",
                    exec_name(exec).text);
    struct device *device;
    TRY(find_device(machine, exec.device, &device));
    const struct site *site = NULL;
    if (exec.kind == BERTH_EXEC_DOMAIN) {
        TRY(site_of_domain(device->machine, exec.device, (uint32_t)(uintptr_t)exec.detail, &site));
    } else if (exec.kind == BERTH_EXEC_GREEN) {
        site = exec.detail;
        if (!site || site->device != device)
            return FAIL(BERTH_ERROR_INVALID, "the green context is not one of this machine's");
    }
    *sms = site ? site->sms : (uint32_t)device->sms;
    return BERTH_OK;
}
