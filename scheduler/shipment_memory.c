/* Where a shipment puts its value. */
#include "scheduler/regions.h"
#include "scheduler/scheduler.h"
#include "scheduler/shipment.h"

/* A whole parent goes beside one of its tiles only if it takes at most this part of a budget. */
enum {
    PARENT_SHARE_OF_BUDGET = 4
};

/* One that holds some of the box, and not on the host if there is a choice; or NO_MEMORY. */
static memory_id some_holder(berth_data *data, const struct span *box)
{
    memory_id found = NO_MEMORY;
    EACH_REGION_IN(region, data, box)
        for (const struct replica *replica = region->replicas; replica; replica = replica->next) {
            if (replica->valid && !is_host_memory(replica->memory))
                return replica->memory;
            if (replica->valid)
                found = replica->memory;
        }
    return found;
}

/* The one that holds most of the datum, a device's among equals; or NO_MEMORY. */
static memory_id chief_holder(berth_data *data)
{
    memory_id chief = NO_MEMORY;
    uint64_t most = 0;
    for (const struct instance *instance = data->instances; instance; instance = instance->next) {
        uint64_t bytes = 0;
        EACH_REGION_IN(region, data, NULL)
            if (region_is_valid_in(region, instance->memory))
                bytes += datum_box_bytes(data, region->box);
        if (bytes > most || (bytes && bytes == most && is_host_memory(chief))) {
            chief = instance->memory;
            most = bytes;
        }
    }
    return chief;
}

static memory_id choose_freely(struct scheduler *scheduler, const berth_task *task,
                               memory_id source)
{
    berth_data *to = task->accesses[1].data;
    memory_id chief = chief_holder(to);
    if (chief != NO_MEMORY)
        return chief;
    if (to->home_memory != NO_MEMORY)
        return to->home_memory;
    uint64_t room =
        scheduler->smallest_budget / (task_shipment(task)->joins ? PARENT_SHARE_OF_BUDGET : 1);
    return is_device_memory(source) && to->bytes <= room ? device_memory(memory_device(source))
                                                         : (memory_id)MEMORY_OF_HOST;
}

memory_id shipment_choose_memory(struct scheduler *scheduler, const berth_task *task)
{
    const struct shipment *shipment = task_shipment(task);
    memory_id source = some_holder(task->accesses->data, shipment->from_box);
    memory_id wanted = shipment->wanted;
    if (shipment->cargo != CARGO_VALUE || source == NO_MEMORY)
        return MEMORY_ANYWHERE;
    /* The home gets the value anyway, so another copy pays only if it stays off the host. */
    if (shipment->same_home) {
        bool pays = !is_host_memory(source) && wanted != task->accesses->data->home_memory &&
                    (is_device_memory(wanted) || is_composite_memory(wanted));
        return pays ? wanted : (memory_id)MEMORY_ANYWHERE;
    }
    if (shipment->lazy && is_host_memory(source))
        return is_host_memory(wanted) ? wanted : (memory_id)MEMORY_OF_HOST;
    return wanted == MEMORY_OF_TASK ? choose_freely(scheduler, task, source) : wanted;
}
