#include "scheduler/replay/studio.h"

#include "places/sites/site.h"
#include "scheduler/scheduler.h"
#include "support/heap.h"

#include <stdlib.h>

struct studio *studio_new(const struct scheduler *scheduler)
{
    size_t devices = (size_t)scheduler->machine->device_count;
    struct studio *studio = heap_allocate(sizeof *studio + devices * sizeof(struct set));
    if (studio)
        studio->references = 1;
    return studio;
}

berth_status studio_open_venue(struct studio *studio, struct device *device, unsigned lane)
{
    struct set *set = &studio->sets[device->ordinal];
    if (!set->event) {
        CUevent event = NULL;
        CUresult result = CU(device->driver, EventCreate)(&event, CU_EVENT_DISABLE_TIMING);
        TRY(device_check(device, result, "creating an event"));
        set->event = event;
    }
    CUstream *stream = &set->venues[lane].stream;
    return *stream ? BERTH_OK : site_borrow_stream(device, NULL, stream);
}

static void strike(struct gpu *gpu, struct set *set)
{
    struct driver *driver = gpu->device->driver;
    bool usable = device_enter_insisting(gpu->device) == BERTH_OK;
    for (struct venue *venue = set->venues; venue < set->venues + ORDINARY_LANES; venue++) {
        gpu_quiesce_venue(gpu, venue, usable);
        if (venue->stream)
            site_return_stream(gpu->device, venue->stream);
    }
    CU(driver, EventDestroy)(set->event);
    if (usable)
        device_leave(gpu->device);
}

void studio_destroy(struct scheduler *scheduler, struct studio *studio)
{
    EACH_BIT(device, scheduler->devices)
        if (studio->sets[device].event)
            strike(&scheduler->gpus[device], &studio->sets[device]);
    free(studio);
}
