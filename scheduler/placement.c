#include "scheduler/placement.h"

#include "scheduler/regions.h"
#include "scheduler/route.h"
#include "scheduler/scheduler.h"

static const double UNHINTED_SECONDS = 20e-6;

double placement_weight(const berth_task *task)
{
    return task->seconds > 0 ? task->seconds : UNHINTED_SECONDS;
}

/* Those that can reach every device place that the task names; if possible, one of those named. */
static uint64_t eligible_devices(const struct scheduler *scheduler, const berth_task *task)
{
    uint64_t named = 0;
    EACH_ACCESS(access, task)
        if (is_device_memory(access->memory))
            named |= BIT(memory_device(access->memory));
    uint64_t eligible = scheduler_devices_reaching(scheduler, named);
    if (task->extras && task->extras->eligible)
        eligible = task->extras->eligible;
    if (eligible & named)
        return eligible & named;
    return eligible ? eligible : scheduler->devices;
}

/* The devices that hold a current copy of all that the access touches. */
static uint64_t holders(const struct access *access)
{
    uint64_t everywhere = UINT64_MAX;
    EACH_REGION_IN(region, access->data, access->box) {
        uint64_t here = 0;
        for (const struct replica *replica = region->replicas; replica; replica = replica->next)
            if (replica->valid && is_device_memory(replica->memory))
                here |= BIT(memory_device(replica->memory));
        everywhere &= here;
    }
    return everywhere;
}

/* A task stays with what it writes. If that is on no device yet, it goes where it would start
 * first. */
int placement_device(const struct scheduler *scheduler, const berth_task *task)
{
    uint64_t candidates = eligible_devices(scheduler, task);
    double start[MAX_DEVICES];
    EACH_BIT(device, candidates)
        start[device] = scheduler->gpus[device].load;
    EACH_ACCESS(access, task) {
        uint64_t holding = holders(access);
        if (access_writes(access) && (candidates & holding))
            candidates &= holding;
        EACH_BIT(device, access_reads(access) ? candidates & ~holding : 0)
            start[device] += route_seconds(scheduler, device_memory((int)device), MEMORY_PINNED,
                                           access->data->bytes);
    }

    uint64_t best = lowest_bit(candidates);
    EACH_BIT(device, candidates)
        if (start[device] < start[best])
            best = device;
    return (int)best;
}

static bool some_gpu_is_open(const struct scheduler *scheduler)
{
    EACH_BIT(device, scheduler->devices)
        if (scheduler->gpus[device].open)
            return true;
    return false;
}

memory_id placement_memory(const struct scheduler *scheduler, const berth_task *task,
                           const struct access *access)
{
    const berth_data *data = access->data;
    if (access->memory == MEMORY_OF_TASK)
        return device_memory(task->device);
    if (access->memory != MEMORY_OF_HOST)
        return access->memory;

    if (data->home_memory == MEMORY_PAGEABLE || data->home_memory == MEMORY_PINNED)
        return data->home_memory;
    const struct memory *pinned = &scheduler->memories[MEMORY_PINNED];
    bool over_cap = memory_in_use(pinned) + data->bytes > scheduler->pin_cap;
    if (over_cap && task->job.type != JOB_KEEP && !datum_instance(data, MEMORY_PINNED))
        return MEMORY_PAGEABLE;
    if (datum_instance(data, MEMORY_PINNED) ||
        ((task->job.type == JOB_KEEP || task->io) && scheduler->devices))
        return MEMORY_PINNED;
    /* Pinning takes a CUDA context, which a program that stays on the CPUs should not get. */
    if (datum_instance(data, MEMORY_PAGEABLE) || !some_gpu_is_open(scheduler))
        return MEMORY_PAGEABLE;
    return MEMORY_PINNED;
}
