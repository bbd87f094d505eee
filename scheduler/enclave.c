#include "scheduler/enclave.h"

#include "scheduler/scheduler.h"
#include "support/heap.h"

#include <stdlib.h>

static CUcontext foreign_context(const struct venue *venue)
{
    return venue->enclave ? venue->enclave->site->foreign : NULL;
}

void enclave_close(struct gpu *gpu, struct enclave *enclave)
{
    struct driver *driver = gpu->device->driver;
    for (unsigned lane = 0; lane < ORDINARY_LANES; lane++)
        if (enclave->venues[lane].stream)
            site_return_stream(gpu->device, enclave->venues[lane].stream);
    if (enclave->handover)
        CU(driver, EventDestroy)(enclave->handover);
    free(enclave);
}

static berth_status furnish(struct gpu *gpu, struct enclave *enclave)
{
    struct driver *driver = gpu->device->driver;
    for (unsigned lane = 0; lane < gpu->scheduler->compute_lanes; lane++) {
        enclave->venues[lane].enclave = enclave;
        TRY(site_borrow_stream(gpu->device, enclave->site, &enclave->venues[lane].stream));
    }
    if (!enclave->site->foreign)
        return BERTH_OK;
    TRY(context_enter(driver, enclave->site->foreign));
    return context_leave_with(driver,
                              CU(driver, EventCreate)(&enclave->handover, CU_EVENT_DISABLE_TIMING),
                              "creating an event");
}

static struct enclave *find(const struct gpu *gpu, const struct site *site)
{
    QUEUE_EACH(enclave, &gpu->enclaves, struct enclave, node)
        if (enclave->site == site)
            return enclave;
    return NULL;
}

berth_status enclave_open(struct gpu *gpu, const struct site *site, struct enclave **enclave)
{
    if ((*enclave = find(gpu, site)))
        return BERTH_OK;
    struct enclave *made = heap_allocate(sizeof *made);
    if (!made)
        return NO_HEAP("a stream");
    made->site = site;
    scheduler_unlock(gpu->scheduler);
    berth_status status = furnish(gpu, made);
    if (status != BERTH_OK)
        enclave_close(gpu, made);
    scheduler_lock(gpu->scheduler);
    TRY(status);

    /* Should another thread have made one too, this one is kept but never found. */
    made->number = gpu->enclave_count++;
    queue_push(&gpu->enclaves, &made->node);
    *enclave = find(gpu, site);
    return BERTH_OK;
}

uint64_t enclave_lanes(const struct gpu *gpu, const struct enclave *enclave)
{
    unsigned count = gpu->scheduler->compute_lanes;
    uint64_t lanes = 0;
    for (unsigned lane = enclave->number % count; lane < count; lane += gpu->enclave_count)
        lanes |= BIT(lane);
    return lanes;
}

/* Where CUDA refuses the event, the order is kept by waiting on the host. */
static berth_status hand_over(struct stream *stream, const struct venue *to)
{
    const struct venue *from = stream->current;
    if (from == to)
        return BERTH_OK;
    struct device *device = stream->gpu->device;
    struct driver *driver = device->driver;
    CUevent event = foreign_context(from) ? from->enclave->handover : stream->gpu->handover;
    stream->current = to;
    if (CU(driver, EventRecord)(event, from->stream) == CUDA_SUCCESS &&
        CU(driver, StreamWaitEvent)(to->stream, event, 0) == CUDA_SUCCESS)
        return BERTH_OK;
    return device_check(device, stream_drain(driver, from->stream), "changing streams");
}

berth_status lane_visit(struct stream *stream, const struct venue *venue)
{
    berth_status status = hand_over(stream, venue);
    if (status == BERTH_OK && foreign_context(venue))
        status = context_enter_insisting(stream->gpu->device->driver, foreign_context(venue));
    if (status != BERTH_OK)
        hand_over(stream, &stream->venue);
    return status;
}

berth_status lane_return(struct stream *stream)
{
    const struct venue *venue = stream->current;
    if (foreign_context(venue))
        context_leave(stream->gpu->device->driver);
    return venue->borrowed || foreign_context(venue) ? hand_over(stream, &stream->venue) : BERTH_OK;
}

void enclave_quiesce(struct gpu *gpu, struct enclave *enclave, bool device_usable)
{
    struct driver *driver = gpu->device->driver;
    CUcontext foreign = enclave->site->foreign;
    bool usable = foreign ? context_enter_insisting(driver, foreign) == BERTH_OK : device_usable;
    for (unsigned lane = 0; lane < ORDINARY_LANES; lane++)
        gpu_quiesce_venue(gpu, &enclave->venues[lane], usable);
    if (foreign && usable)
        context_leave(driver);
}
