#include "scheduler/gpu.h"

#include "scheduler/body.h"
#include "scheduler/scheduler.h"
#include "support/heap.h"

#include <stdlib.h>

void gpu_init(struct scheduler *scheduler, struct gpu *gpu, int ordinal)
{
    gpu->scheduler = scheduler;
    gpu->ordinal = ordinal;
    gpu->staging.device = gpu->device = &scheduler->machine->devices[ordinal];
    for (unsigned lane = 0; lane < LANES; lane++)
        gpu->streams[lane] =
            (struct stream){.gpu = gpu, .lane = lane, .index = (unsigned)ordinal * LANES + lane};
}

static berth_status create_stream(struct device *device, CUstream *stream)
{
    return driver_check(device->driver,
                        CU(device->driver, StreamCreate)(stream, CU_STREAM_NON_BLOCKING),
                        "creating a stream");
}

/* Each step keeps what it made, so an opening that failed can be taken up again. */
static berth_status create_streams(struct gpu *gpu)
{
    size_t all_streams = (size_t)gpu->scheduler->machine->device_count * LANES;
    for (unsigned lane = 0; lane < LANES; lane++) {
        struct stream *stream = &gpu->streams[lane];
        if (lane >= gpu->scheduler->compute_lanes && lane < COMPUTE_LANES)
            continue;
        if (!stream->awaited && !(stream->awaited = heap_allocate(all_streams * sizeof(uint64_t))))
            return NO_HEAP("a stream");
        if (!stream->venue.stream)
            TRY(create_stream(gpu->device, &stream->venue.stream));
    }
    gpu->staging.stream = gpu->streams[LANE_MOVER].venue.stream;
    return BERTH_OK;
}

berth_status gpu_open(struct gpu *gpu)
{
    if (gpu->open)
        return BERTH_OK;
    TRY(device_enter(gpu->device));
    lock_take(&gpu->open_lock);
    berth_status status = gpu->open ? BERTH_OK : create_streams(gpu);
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

static berth_status create_loan(struct device *device, struct loan **loan)
{
    struct loan *made = heap_allocate(sizeof *made);
    if (!made)
        return NO_HEAP("a stream");
    berth_status status = device_enter(device);
    if (status == BERTH_OK) {
        status = create_stream(device, &made->venue.stream);
        device_leave(device);
    }
    if (status == BERTH_OK)
        *loan = made;
    else
        free(made);
    return status;
}

berth_status gpu_lend_stream(struct gpu *gpu, struct loan **loan)
{
    /* Several take turns, so that open tasks can overlap as other tasks do. */
    if (gpu->spare_loans.first && gpu->loan_count >= gpu->scheduler->compute_lanes) {
        *loan = QUEUE_POP(&gpu->spare_loans, struct loan, node);
        return BERTH_OK;
    }
    scheduler_unlock(gpu->scheduler);
    berth_status status = create_loan(gpu->device, loan);
    scheduler_lock(gpu->scheduler);
    gpu->loan_count += status == BERTH_OK;
    return status;
}

static void quiesce_venue(struct gpu *gpu, struct venue *venue, bool device_usable)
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
        quiesce_venue(gpu, &gpu->streams[lane].venue, usable);
    QUEUE_EACH(loan, &gpu->spare_loans, struct loan, node)
        quiesce_venue(gpu, &loan->venue, usable);
    if (usable)
        device_leave(gpu->device);
}

void gpu_close(struct gpu *gpu)
{
    struct driver *driver = gpu->device->driver;
    staging_close(&gpu->staging);
    for (unsigned lane = 0; lane < LANES; lane++) {
        struct stream *stream = &gpu->streams[lane];
        LIST_EACH(marker, &stream->markers, struct marker, link)
            if (marker->event)
                CU(driver, EventDestroy)(marker->event);
        if (stream->venue.stream)
            CU(driver, StreamDestroy)(stream->venue.stream);
        free(stream->awaited);
    }
    LIST_EACH(marker, &gpu->spare_markers, struct marker, link)
        if (marker->event)
            CU(driver, EventDestroy)(marker->event);
    for (struct loan *loan; (loan = QUEUE_POP(&gpu->spare_loans, struct loan, node));) {
        CU(driver, StreamDestroy)(loan->venue.stream);
        free(loan);
    }
}
