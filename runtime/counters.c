/* What a context has done so far. */
#include "places/algebra/kinds.h"
#include "runtime/cluster/calls.h"
#include "runtime/context.h"
#include "scheduler/lifecycle.h"
#include "support/descriptor.h"

berth_status berth_context_counters_sized(berth_context *context, berth_counters *counters,
                                          size_t counters_size)
{
    REQUIRE(context);
    REQUIRE(counters);
    struct scheduler *scheduler = &context->scheduler;
    scheduler_lock(scheduler);
    admit_mail(scheduler);
    berth_counters now = scheduler->counters;
    now.devices_used = (uint64_t)__builtin_popcountll(scheduler->devices_used);
    now.tasks_replayed += context->tasks_replayed;
    now.tasks_foreign = cluster_tasks_foreign(context);
    EACH_BIT(device, scheduler->devices)
        now.device_bytes += scheduler_device_memory(scheduler, device)->held;
    scheduler_unlock(scheduler);
    return descriptor_write(counters, counters_size, &now, sizeof now, "berth_counters");
}

/* The host place is two memories, pageable and pinned. */
struct memory_range {
    memory_id first, last;
};

static berth_status memories_of(const berth_context *context, berth_place place,
                                struct memory_range *range)
{
    TRY(place_check_machine(context->scheduler.machine, place));
    place = place_declared(place);
    switch (place_is_on_device(place) ? BERTH_PLACE_DEVICE : place.kind) {
    case BERTH_PLACE_HOST:
        *range = (struct memory_range){MEMORY_PAGEABLE, MEMORY_PINNED};
        return BERTH_OK;
    case BERTH_PLACE_MANAGED:
        *range = (struct memory_range){MEMORY_MANAGED, MEMORY_MANAGED};
        return BERTH_OK;
    case BERTH_PLACE_DEVICE:
        TRY(context_check_device(context, place.device));
        range->first = range->last = device_memory(place.device);
        return BERTH_OK;
    default:
        return FAIL(BERTH_ERROR_INVALID,
                    "a link ends at the host, managed or a device place, not at %s",
                    place_name(place).text);
    }
}

berth_status berth_context_link_bytes(berth_context *context, berth_place from, berth_place to,
                                      uint64_t *bytes)
{
    REQUIRE(context);
    REQUIRE(bytes);
    struct memory_range sources;
    struct memory_range targets;
    TRY(memories_of(context, from, &sources));
    TRY(memories_of(context, to, &targets));
    *bytes = 0;
    scheduler_lock(&context->scheduler);
    for (memory_id source = sources.first; source <= sources.last; source++)
        for (memory_id target = targets.first; target <= targets.last; target++)
            *bytes += *scheduler_link_bytes(&context->scheduler, source, target);
    scheduler_unlock(&context->scheduler);
    return BERTH_OK;
}
