#include "scheduler/gpu.h"

#include "scheduler/body.h"
#include "scheduler/enclave.h"
#include "scheduler/scheduler.h"
#include "scheduler/trace/trace.h"
#include "support/heap.h"

#include <stdlib.h>

void gpu_init(struct scheduler *scheduler, struct gpu *gpu, int ordinal)
{
    gpu->scheduler = scheduler;
    gpu->ordinal = ordinal;
    if (ordinal < scheduler->machine->device_count)
        gpu->staging.device = gpu->device = &scheduler->machine->devices[ordinal];
    for (unsigned lane = 0; lane < LANES; lane++)
        gpu->streams[lane] = (struct stream){.gpu = gpu,
                                             .lane = lane,
                                             .index = (unsigned)ordinal * LANES + lane,
                                             .current = &gpu->streams[lane].venue};
}

/* Each step keeps what it made, so an opening that failed can be taken up again. */
static berth_status create_streams(struct gpu *gpu)
{
    size_t all_streams = (size_t)gpu->scheduler->machine->device_count * LANES;
    for (unsigned lane = 0; lane < LANES; lane++) {
        struct stream *stream = &gpu->streams[lane];
        if (lane >= gpu->scheduler->compute_lanes && lane < ORDINARY_LANES)
            continue;
        if (!stream->awaited && !(stream->awaited = heap_allocate(all_streams * sizeof(uint64_t))))
            return NO_HEAP("a stream");
        if (!stream->venue.stream)
            TRY((lane == LANE_URGENT ? site_borrow_urgent_stream : site_borrow_stream)(
                gpu->device, NULL, &stream->venue.stream));
    }
    gpu->staging.stream = gpu->streams[LANE_MOVER].venue.stream;
    struct driver *driver = gpu->device->driver;
    return driver_check(driver, CU(driver, EventCreate)(&gpu->handover, CU_EVENT_DISABLE_TIMING),
                        "creating an event");
}

berth_status gpu_open(struct gpu *gpu)
{
    if (gpu->open)
        return BERTH_OK;
    TRY(device_enter(gpu->device));
    lock_take(&gpu->open_lock);
    berth_status status = gpu->open ? BERTH_OK : create_streams(gpu);
    if (status == BERTH_OK && !gpu->open && gpu->scheduler->tracer)
        trace_device_opened(gpu);
    gpu->open = status == BERTH_OK;
    lock_drop(&gpu->open_lock);
    device_leave(gpu->device);
    return status;
}

berth_status gpu_ensure_open(struct gpu *gpu)
{
    if (gpu->open)
        return BERTH_OK;
    scheduler_unlock(gpu->scheduler);
    berth_status status = gpu_open(gpu);
    scheduler_lock(gpu->scheduler);
    return status;
}

static berth_status create_loan(struct device *device, const struct site *site, struct loan **loan)
{
    struct loan *made = heap_allocate(sizeof *made);
    if (!made)
        return NO_HEAP("a stream");
    made->site = site;
    berth_status status = site_borrow_stream(device, site, &made->venue.stream);
    if (status == BERTH_OK)
        *loan = made;
    else
        free(made);
    return status;
}

berth_status gpu_lend_stream(struct gpu *gpu, const struct site *site, struct loan **loan)
{
    /* Several take turns, so that open tasks can overlap as other tasks do. */
    struct loan *oldest = NULL;
    unsigned spares = 0;
    LIST_EACH(spare, &gpu->spare_loans, struct loan, link)
        if (spare->site == site && spares++ == 0)
            oldest = spare;
    if (oldest && spares >= gpu->scheduler->compute_lanes) {
        list_remove(&gpu->spare_loans, &oldest->link);
        *loan = oldest;
        return BERTH_OK;
    }
    scheduler_unlock(gpu->scheduler);
    berth_status status = create_loan(gpu->device, site, loan);
    scheduler_lock(gpu->scheduler);
    return status;
}

void gpu_quiesce_venue(struct gpu *gpu, struct venue *venue, bool device_usable)
{
    if (venue->stream)
        stream_drain(gpu->device->driver, venue->stream);
    venue_destroy_states(venue, device_usable);
}

void gpu_quiesce(struct gpu *gpu)
{
    if (!gpu->open)
        return;
    /* This fails in an exit handler that runs after CUDA's own. */
    bool usable = device_enter_insisting(gpu->device) == BERTH_OK;
    for (unsigned lane = 0; lane < LANES; lane++)
        gpu_quiesce_venue(gpu, &gpu->streams[lane].venue, usable);
    LIST_EACH(loan, &gpu->spare_loans, struct loan, link)
        gpu_quiesce_venue(gpu, &loan->venue, usable);
    QUEUE_EACH(enclave, &gpu->enclaves, struct enclave, node)
        enclave_quiesce(gpu, enclave, usable);
    if (usable)
        device_leave(gpu->device);
}

void gpu_close(struct gpu *gpu)
{
    struct driver *driver = gpu->device->driver;
    staging_close(&gpu->staging);
    stopwatch_close(gpu);
    for (unsigned lane = 0; lane < LANES; lane++) {
        struct stream *stream = &gpu->streams[lane];
        LIST_EACH(marker, &stream->markers, struct marker, link)
            if (marker->event)
                CU(driver, EventDestroy)(marker->event);
        if (stream->venue.stream)
            site_return_stream(gpu->device, stream->venue.stream);
        free(stream->awaited);
    }
    LIST_EACH(marker, &gpu->spare_markers, struct marker, link)
        if (marker->event)
            CU(driver, EventDestroy)(marker->event);
    for (struct link *link = gpu->spare_loans.first, *next; link; link = next) {
        struct loan *loan = CONTAINER(link, struct loan, link);
        next = link->next;
        site_return_stream(gpu->device, loan->venue.stream);
        free(loan);
    }
    for (struct enclave *enclave; (enclave = QUEUE_POP(&gpu->enclaves, struct enclave, node));)
        enclave_close(gpu, enclave);
    if (gpu->handover)
        CU(driver, EventDestroy)(gpu->handover);
}
