/* The streams of sites. No green context is ever made current: it could be so on only one thread at
 * a time, and its streams work as well under the primary context. */
#include "places/sites/registry.h"
#include "support/heap.h"

#include <stdlib.h>

enum {
    LOAN = -1,
    URGENT_LOAN = -2
};

struct kept_stream {
    struct kept_stream *next;
    const struct site *site;
    int64_t role; /* a sort of loan, or else its number among those that are shared */
    bool lent;
    CUstream stream;
};

static CUresult create_in_context(struct driver *driver, CUgreenCtx green, bool urgent,
                                  CUstream *stream)
{
    int lowest, priority = 0;
    CUresult result =
        urgent ? CU(driver, CtxGetStreamPriorityRange)(&lowest, &priority) : CUDA_SUCCESS;
    if (result != CUDA_SUCCESS)
        return result;
    if (green)
        return CU(driver, GreenCtxStreamCreate)(stream, green, CU_STREAM_NON_BLOCKING, priority);
    return CU(driver, StreamCreateWithPriority)(stream, CU_STREAM_NON_BLOCKING, priority);
}

static berth_status create_locked(struct device *device, const struct site *site, bool urgent,
                                  CUstream *stream)
{
    struct driver *driver = device->driver;
    const struct group *part = device->machine->sites->parts[device->ordinal];
    if (!site && part)
        site = &part->site;
    TRY(context_enter(driver, site && site->foreign ? site->foreign : device->context));
    CUstream made = NULL;
    CUresult result = create_in_context(driver, site ? site->green : NULL, urgent, &made);
    context_leave(driver);
    TRY(device_check(device, result, "making a stream"));
    *stream = made;
    return BERTH_OK;
}

/* Finds a stream like the wanted one that is not lent, or else makes it. */
static berth_status find_or_keep(struct device *device, struct kept_stream wanted,
                                 struct kept_stream **found)
{
    struct kept_stream **place = &device->machine->sites->kept[device->ordinal];
    for (; (*found = *place); place = &(*place)->next)
        if ((*place)->site == wanted.site && (*place)->role == wanted.role && !(*place)->lent)
            return BERTH_OK;
    struct kept_stream *made = heap_allocate(sizeof *made);
    if (!made)
        return NO_HEAP("a stream");
    berth_status status =
        create_locked(device, wanted.site, wanted.role == URGENT_LOAN, &wanted.stream);
    if (status != BERTH_OK) {
        free(made);
        return status;
    }
    *made = wanted;
    *found = *place = made;
    return BERTH_OK;
}

static berth_status obtain(struct device *device, const struct site *site, int64_t role,
                           CUstream *stream)
{
    TRY(device_start(device));
    struct kept_stream *kept;
    lock_take(&device->machine->sites->lock);
    berth_status status =
        find_or_keep(device, (struct kept_stream){.site = site, .role = role}, &kept);
    if (status == BERTH_OK) {
        kept->lent = role < 0;
        *stream = kept->stream;
    }
    lock_drop(&device->machine->sites->lock);
    return status;
}

berth_status site_borrow_stream(struct device *device, const struct site *site, CUstream *stream)
{
    return obtain(device, site, LOAN, stream);
}

berth_status site_borrow_urgent_stream(struct device *device, const struct site *site,
                                       CUstream *stream)
{
    return obtain(device, site, URGENT_LOAN, stream);
}

void site_return_stream(struct device *device, CUstream stream)
{
    lock_take(&device->machine->sites->lock);
    struct kept_stream **place = &device->machine->sites->kept[device->ordinal];
    while ((*place)->stream != stream)
        place = &(*place)->next;
    struct kept_stream *kept = *place;
    kept->lent = false;
    if (kept->site && kept->site->foreign) {
        *place = kept->next;
        CU(device->driver, StreamDestroy)(stream);
        free(kept);
    }
    lock_drop(&device->machine->sites->lock);
}

berth_status site_kept_stream(struct device *device, const struct site *site, uint32_t nth,
                              CUstream *stream)
{
    return obtain(device, site && site->green ? site : NULL, nth, stream);
}

void kept_streams_destroy(struct device *device, struct kept_stream *list)
{
    struct driver *driver = device->driver;
    while (list) {
        struct kept_stream *first = list;
        list = first->next;
        /* One that was never returned is a leak, for the simulator to report. */
        if (!first->lent && context_enter_insisting(driver, device->context) == BERTH_OK) {
            stream_drain(driver, first->stream);
            CU(driver, StreamDestroy)(first->stream);
            context_leave(driver);
        }
        free(first);
    }
}

berth_status site_of_stream(berth_machine *machine, CUstream stream, const struct site **site)
{
    const struct group *group = machine->sites->last_made;
    CUgreenCtx green = NULL;
    if (group && !stream_is_default(stream))
        TRY(driver_check(machine->driver, CU(machine->driver, StreamGetGreenCtx)(stream, &green),
                         "inspecting the stream"));
    while (group && group->site.green != green)
        group = group->made_before;
    *site = group ? &group->site : NULL;
    return BERTH_OK;
}
