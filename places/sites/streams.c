/* The streams of sites. No green context is ever made current: it could be so on only one thread at
 * a time, and its streams work as well under the primary context. */
#include "places/sites/registry.h"
#include "support/heap.h"

#include <stdlib.h>

struct kept_stream {
    struct kept_stream *next;
    const struct site *site;
    uint32_t nth;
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

static berth_status create(struct device *device, const struct site *site, bool urgent,
                           CUstream *stream)
{
    TRY(device_start(device));
    lock_take(&device->machine->sites->lock);
    berth_status status = create_locked(device, site, urgent, stream);
    lock_drop(&device->machine->sites->lock);
    return status;
}

berth_status site_create_stream(struct device *device, const struct site *site, CUstream *stream)
{
    return create(device, site, false, stream);
}

berth_status site_create_urgent_stream(struct device *device, const struct site *site,
                                       CUstream *stream)
{
    return create(device, site, true, stream);
}

static berth_status keep_locked(struct device *device, const struct site *site, uint32_t nth,
                                CUstream *stream)
{
    struct kept_stream **list = &device->machine->sites->kept[device->ordinal];
    for (const struct kept_stream *each = *list; each; each = each->next)
        if (each->site == site && each->nth == nth) {
            *stream = each->stream;
            return BERTH_OK;
        }
    struct kept_stream *kept = heap_allocate(sizeof *kept);
    if (!kept)
        return NO_HEAP("a stream");
    berth_status status = create_locked(device, site, false, stream);
    if (status != BERTH_OK) {
        free(kept);
        return status;
    }
    *kept = (struct kept_stream){*list, site, nth, *stream};
    *list = kept;
    return BERTH_OK;
}

berth_status site_kept_stream(struct device *device, const struct site *site, uint32_t nth,
                              CUstream *stream)
{
    TRY(device_start(device));
    lock_take(&device->machine->sites->lock);
    berth_status status = keep_locked(device, site && site->green ? site : NULL, nth, stream);
    lock_drop(&device->machine->sites->lock);
    return status;
}

void kept_streams_destroy(struct device *device, struct kept_stream *list)
{
    struct driver *driver = device->driver;
    while (list) {
        struct kept_stream *first = list;
        list = first->next;
        if (context_enter_insisting(driver, device->context) == BERTH_OK) {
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
