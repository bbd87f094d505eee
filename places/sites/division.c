/* Dividing SMs into groups, and making green contexts of them. */
#include "places/sites/registry.h"
#include "support/bits.h"
#include "support/heap.h"

#include <stdlib.h>

static berth_status sms_of_gpu(const struct device *device, CUdevResource *sms)
{
    struct driver *driver = device->driver;
    if (!driver->GreenCtxCreate)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "green contexts need a CUDA driver of 12.5 or later");
    return device_check(
        device, CU(driver, DeviceGetDevResource)(device->handle, sms, CU_DEV_RESOURCE_TYPE_SM),
        "asking for its SMs");
}

/* CUDA splits a group again only by way of its green context. */
static berth_status sms_of_device(const struct device *device, CUdevResource *sms)
{
    const struct group *part = device->machine->sites->parts[device->ordinal];
    if (!part)
        return sms_of_gpu(device, sms);
    CUresult result =
        CU(device->driver, GreenCtxGetDevResource)(part->site.green, sms, CU_DEV_RESOURCE_TYPE_SM);
    return device_check(device, result, "asking for its SMs");
}

static berth_status count_groups(const struct device *device, const CUdevResource *whole,
                                 uint32_t sms, uint32_t *count)
{
    *count = 0;
    if (sms > whole->sm.smCount)
        return BERTH_OK;
    CUresult result =
        CU(device->driver, DevSmResourceSplitByCount)(NULL, count, whole, NULL, 0, sms);
    if (result != CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION)
        return device_check(device, result, "dividing its SMs");
    *count = 0;
    return BERTH_OK;
}

/* CUDA rounds sizes up, and has more rules than it tells, so this tries each from the top. */
static berth_status largest_size(const struct device *device, const CUdevResource *whole,
                                 uint32_t count, uint32_t *sms)
{
    for (*sms = whole->sm.smCount / count; *sms > 0; --*sms) {
        uint32_t possible;
        TRY(count_groups(device, whole, *sms, &possible));
        if (possible >= count)
            return BERTH_OK;
    }
    return FAIL(BERTH_ERROR_INVALID, "%u SMs do not divide into that many green contexts",
                whole->sm.smCount);
}

static berth_status division_new(struct device *device, const CUdevResource *shares, uint32_t count,
                                 struct division **division)
{
    struct division *made = heap_allocate(sizeof *made + count * sizeof *made->groups);
    if (!made)
        return NO_HEAP("groups of SMs");
    made->count = count;
    for (uint32_t i = 0; i < count; i++) {
        made->groups[i].site =
            (struct site){.device = device, .sms = shares[i].sm.smCount, .index = i};
        made->groups[i].share = shares[i];
    }
    *division = made;
    return BERTH_OK;
}

static berth_status split(struct device *device, const CUdevResource *whole, uint32_t sms,
                          uint32_t count, struct division **division)
{
    CUdevResource *shares = heap_allocate(count * sizeof *shares);
    if (!shares)
        return NO_HEAP("groups of SMs");
    CUresult result =
        CU(device->driver, DevSmResourceSplitByCount)(shares, &count, whole, NULL, 0, sms);
    berth_status status = device_check(device, result, "dividing its SMs");
    if (status == BERTH_OK)
        status = division_new(device, shares, count, division);
    free(shares);
    return status;
}

static void enlist(struct sites *sites, struct division *division)
{
    division->next = sites->divisions;
    sites->divisions = division;
}

static struct division *find(const struct device *device, uint32_t sms)
{
    struct division *each = device->machine->sites->divisions;
    while (each && !(each->whole == device && each->least_asked <= sms && sms <= each->most_asked))
        each = each->next;
    return each;
}

static bool are_alike(const struct division *a, const struct division *b)
{
    if (a->whole != b->whole || a->count != b->count)
        return false;
    for (uint32_t i = 0; i < a->count; i++)
        if (a->groups[i].site.sms != b->groups[i].site.sms)
            return false;
    return true;
}

/* Keeps `made`, unless another size has already rounded to the same. */
static struct division *intern(struct device *device, uint32_t asked, struct division *made)
{
    struct sites *sites = device->machine->sites;
    made->whole = device;
    made->least_asked = made->most_asked = asked;
    for (struct division *known = sites->divisions; known; known = known->next)
        if (are_alike(known, made)) {
            free(made);
            known->least_asked = (uint32_t)min_u64(known->least_asked, asked);
            known->most_asked = (uint32_t)max_u64(known->most_asked, asked);
            return known;
        }
    enlist(sites, made);
    return made;
}

berth_status divide_by_size(struct device *device, uint32_t sms, struct division **division)
{
    *division = find(device, sms);
    if (*division)
        return BERTH_OK;
    CUdevResource whole;
    uint32_t count;
    TRY(sms_of_device(device, &whole));
    TRY(count_groups(device, &whole, sms, &count));
    if (count == 0)
        return BERTH_OK;

    struct division *made;
    TRY(split(device, &whole, sms, count, &made));
    *division = intern(device, sms, made);
    return BERTH_OK;
}

static berth_status blame(berth_status status, const char *setting, uint32_t count)
{
    if (status == BERTH_OK)
        return status;
    return FAIL(status, "%s is %u: %s", setting, count, berth_last_error());
}

static berth_status divide_evenly(struct device *device, uint32_t count, struct division **division)
{
    CUdevResource whole;
    uint32_t sms;
    TRY(sms_of_device(device, &whole));
    TRY(largest_size(device, &whole, count, &sms));
    return divide_by_size(device, sms, division);
}

berth_status divide_into_domains(struct device *device, struct division **division)
{
    uint32_t count = device->machine->sites->domain_count;
    return blame(divide_evenly(device, count, division), "BERTH_DOMAINS", count);
}

static berth_status make_parts(struct device *first_part, uint32_t count)
{
    CUdevResource whole;
    uint32_t sms;
    struct division *division;
    TRY(sms_of_gpu(first_part, &whole));
    TRY(largest_size(first_part, &whole, count, &sms));
    TRY(split(first_part, &whole, sms, count, &division));

    struct sites *sites = first_part->machine->sites;
    enlist(sites, division);
    for (uint32_t i = 0; i < count; i++) {
        struct device *part = first_part + i;
        division->groups[i].site.device = part;
        sites->parts[part->ordinal] = &division->groups[i];
        device_narrow(part, (int)division->groups[i].site.sms);
    }
    return BERTH_OK;
}

berth_status divide_into_parts(struct device *first_part)
{
    uint32_t count = (uint32_t)first_part->machine->device_split;
    return blame(make_parts(first_part, count), "BERTH_DEVICE_SPLIT", count);
}

berth_status group_open(struct group *group)
{
    if (group->site.green)
        return BERTH_OK;
    struct device *device = group->site.device;
    CUdevResourceDesc description;
    CUgreenCtx green = NULL;
    CUresult result = CU(device->driver, DevResourceGenerateDesc)(&description, &group->share, 1);
    if (result == CUDA_SUCCESS)
        result = CU(device->driver, GreenCtxCreate)(&green, description, device->handle,
                                                    CU_GREEN_CTX_DEFAULT_STREAM);
    TRY(device_check(device, result, "making a green context"));

    struct sites *sites = device->machine->sites;
    group->site.green = green;
    group->made_before = sites->last_made;
    sites->last_made = group;
    return BERTH_OK;
}
