#include "scheduler/locality.h"

#include "scheduler/dependencies.h"
#include "scheduler/regions.h"
#include "scheduler/route.h"
#include "scheduler/scheduler.h"

#include <math.h>

/* What a copy, or a wait for another device, costs whatever the size. */
static const double CROSSING_SECONDS = 5e-6;

/* Who has a region's value. */
struct holders {
    uint64_t devices;
    memory_id host;       /* or NO_MEMORY */
    struct stamp made_by; /* the task that wrote it, if that ran on a device */
};

static struct holders holders_of(const struct region *region)
{
    struct holders holders = {.host = NO_MEMORY};
    for (const struct replica *replica = region->replicas; replica; replica = replica->next) {
        if (!replica->valid)
            continue;
        if (is_device_memory(replica->memory))
            holders.devices |= BIT(memory_device(replica->memory));
        else if (is_host_memory(replica->memory))
            holders.host = memory_base(replica->memory);
        struct stamp writer = stamp_only_lanes(replica->written, BIT(COMPUTE_LANES) - 1);
        if (stamp_lanes(writer))
            holders.made_by = writer;
    }
    return holders;
}

uint64_t locality_owners(const berth_task *task, uint64_t candidates)
{
    uint64_t owners = 0;
    EACH_ACCESS(access, task) {
        if (!access_writes(access))
            continue;
        uint64_t holding = owners ? owners : candidates;
        EACH_REGION_IN(region, access->data, access->box)
            holding &= holders_of(region).devices;
        owners = holding ? holding : owners;
    }
    return owners;
}

static double seconds_until(const struct scheduler *scheduler, struct stamp stamp)
{
    double seconds = 0;
    EACH_BIT(device, stamp.devices)
        EACH_BIT(lane, stamp_lanes(stamp)) {
            const struct stream *stream = &scheduler->gpus[device].streams[lane];
            if (stream->reached < stamp_tick(stamp))
                seconds = fmax(seconds, stream->load);
        }
    return seconds;
}

static uint64_t bytes_in_common(const struct access *access, const struct region *region)
{
    const berth_data *data = access->data;
    if (!access->box && !region->box)
        return data->bytes;
    uint64_t bytes = data->element_size;
    for (unsigned axis = 0; axis < data->rank; axis++) {
        struct span a = box_span(data, access->box, axis);
        struct span b = box_span(data, region->box, axis);
        bytes *= min_u64(a.end, b.end) - max_u64(a.begin, b.begin);
    }
    return bytes;
}

static void add_copy(struct shortfall *lack, uint64_t bytes, double seconds)
{
    lack->bytes += bytes;
    lack->seconds += CROSSING_SECONDS + seconds;
}

static bool reads_all(const struct link *link)
{
    const struct access *access = CONTAINER(link, struct access, link);
    return access && !access_writes(access) && !access->box;
}

static bool is_shared(const struct access *access)
{
    return !access_writes(access) &&
           (reads_all(access->link.previous) || reads_all(access->link.next));
}

static void add_input(const struct scheduler *scheduler, const struct access *access,
                      struct holders holders, uint64_t bytes, uint64_t candidates,
                      struct locality *found)
{
    found->input_bytes += bytes;
    found->own_bytes += holders.devices && !is_shared(access) ? bytes : 0;
    found->updates_host_data |= access_writes(access) && !holders.devices;
    memory_id source =
        holders.devices ? device_memory((int)lowest_bit(holders.devices)) : MEMORY_PINNED;
    /* One upload serves all the tasks that wait to use the datum. */
    double users = holders.devices || access->box ? 1 : access->data->unissued;
    EACH_BIT(device, candidates & ~holders.devices)
        add_copy(&found->on[device], bytes,
                 route_seconds(scheduler, device_memory((int)device), source, bytes) / users);
    if (holders.host == NO_MEMORY)
        add_copy(&found->on_host, bytes, route_seconds(scheduler, MEMORY_PINNED, source, bytes));
}

static void add_region(const struct scheduler *scheduler, const struct access *access,
                       const struct region *region, uint64_t candidates, struct locality *found)
{
    struct holders holders = holders_of(region);
    if (holders.made_by.devices) {
        found->inputs_ready = fmax(found->inputs_ready, seconds_until(scheduler, holders.made_by));
        EACH_BIT(device, access_writes(access) ? candidates & ~holders.made_by.devices : 0)
            found->on[device].seconds += CROSSING_SECONDS;
    }
    if (access_reads(access) &&
        (access->memory == MEMORY_OF_TASK || !access_needs_instance(access)))
        add_input(scheduler, access, holders, bytes_in_common(access, region), candidates, found);
}

static uint64_t devices_with_instance(const berth_data *data)
{
    uint64_t devices = 0;
    for (const struct instance *instance = data->instances; instance; instance = instance->next)
        if (is_device_memory(instance->memory) && !memory_annex(instance->memory))
            devices |= BIT(memory_device(instance->memory));
    return devices;
}

/* A chain of writers may have changed streams, and then the last one's shows only a part of it. */
static double seconds_of_chain(const berth_task *task, const struct access *access)
{
    if (!access_writes(access) || access->box)
        return 0;
    return (double)(access->data->users - access->data->unissued) * task->weight;
}

void locality_find(const struct scheduler *scheduler, const berth_task *task, uint64_t candidates,
                   struct locality *found)
{
    uint64_t scratch = task->extras ? block_bytes(task->extras->scratch_bytes) : 0;
    found->inputs_ready = 0;
    found->input_bytes = found->own_bytes = 0;
    found->updates_host_data = false;
    found->on_host = (struct shortfall){0};
    EACH_BIT(device, candidates)
        found->on[device] = (struct shortfall){.room = scratch};

    EACH_ACCESS(access, task) {
        found->inputs_ready = fmax(found->inputs_ready, seconds_of_chain(task, access));
        EACH_REGION_IN(region, access->data, access->box)
            add_region(scheduler, access, region, candidates, found);
        if (access->memory == MEMORY_OF_TASK && !access_is_repeat(access))
            EACH_BIT(device, candidates & ~devices_with_instance(access->data))
                found->on[device].room += block_bytes(access->data->bytes);
    }
}
