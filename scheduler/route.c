#include "scheduler/route.h"

#include "places/topology/fabric.h"
#include "scheduler/scheduler.h"

#include <berth/place_algebra.h>

#include <math.h>

/* What it costs for a CPU to stage a copy, or for managed pages to be found, as a factor of time.
 */
static const double SLOWDOWN[] = {
    [MEMORY_PAGEABLE] = 2.5, [MEMORY_PINNED] = 1, [MEMORY_MANAGED] = 2};

uint64_t route_reached_by(struct scheduler *scheduler, memory_id memory)
{
    if (is_host_memory(memory))
        return scheduler->devices;
    const struct annex *annex = annex_of(&scheduler->annexes, memory);
    if (is_composite_memory(memory))
        return annex->mosaic->composite->grid->devices;
    uint64_t holder = BIT(memory_device(memory));
    return annex && annex->foreign ? holder : scheduler_devices_reaching(scheduler, holder);
}

/* Where a memory's bytes are. */
struct extent {
    uint64_t devices;
    bool host;
};

static struct extent extent_of(struct scheduler *scheduler, memory_id memory)
{
    if (is_composite_memory(memory)) {
        const struct annex *annex = annex_of(&scheduler->annexes, memory);
        return (struct extent){annex->holders, annex->has_host_blocks};
    }
    return is_host_memory(memory) ? (struct extent){.host = true}
                                  : (struct extent){.devices = BIT(memory_device(memory))};
}

/* Each part of a copy runs on the device at one of its ends, which must reach both. */
bool route_is_direct(struct scheduler *scheduler, memory_id to, memory_id from)
{
    if (is_host_memory(to) || is_host_memory(from))
        return true;
    uint64_t able = route_reached_by(scheduler, to) & route_reached_by(scheduler, from);
    struct extent a = extent_of(scheduler, to);
    struct extent b = extent_of(scheduler, from);
    bool a_unable = a.devices & ~able;
    bool b_unable = b.devices & ~able;
    return !(a_unable && (b_unable || b.host)) && !(b_unable && a.host);
}

static int end_of(memory_id memory)
{
    return is_host_memory(memory) ? BERTH_ORDINAL_HOST : memory_device(memory);
}

double route_seconds(const struct scheduler *scheduler, memory_id to, memory_id from,
                     uint64_t bytes)
{
    return (double)bytes /
           fabric_route(scheduler->machine, end_of(from), end_of(to)).bytes_per_second;
}

/* A composite is costed as its first part. */
static memory_id stand_in(struct scheduler *scheduler, memory_id memory)
{
    if (!is_composite_memory(memory))
        return memory_base(memory);
    uint64_t holders = extent_of(scheduler, memory).devices;
    return holders ? device_memory((int)lowest_bit(holders)) : MEMORY_PINNED;
}

/* The work that is already queued for the links at either end. */
static double backlog(const struct scheduler *scheduler, memory_id to, memory_id from)
{
    const struct gpu *sender = is_host_memory(from) ? NULL : &scheduler->gpus[memory_device(from)];
    const struct gpu *receiver = is_host_memory(to) ? NULL : &scheduler->gpus[memory_device(to)];
    if (sender && receiver)
        return fmax(sender->peer_egress, receiver->streams[LANE_PEER].load);
    if (receiver)
        return receiver->streams[LANE_UPLOAD].load;
    return sender ? sender->streams[LANE_DOWNLOAD].load : 0;
}

/* A replica is valid as soon as its copy is planned, which may be long before that is done. */
static double seconds_until_filled(const struct scheduler *scheduler, const struct replica *replica)
{
    double seconds = 0;
    uint64_t copy_lanes = BIT(LANE_UPLOAD) | BIT(LANE_DOWNLOAD) | BIT(LANE_PEER);
    EACH_BIT(device, replica->written.devices)
        EACH_BIT(lane, stamp_lanes(replica->written) & copy_lanes) {
            const struct stream *stream = &scheduler->gpus[device].streams[lane];
            if (stream->reached < stamp_tick(replica->written))
                seconds = fmax(seconds, stream->load);
        }
    return seconds;
}

static double leg_seconds(const struct scheduler *scheduler, const berth_data *data, memory_id to,
                          memory_id from, uint64_t bytes)
{
    bool as_pinned = !is_host_memory(from) || (from == MEMORY_PAGEABLE && data->pin == PIN_HELD);
    return route_seconds(scheduler, to, from, bytes) * SLOWDOWN[as_pinned ? MEMORY_PINNED : from];
}

static double seconds_to_arrive(struct scheduler *scheduler, const berth_data *data, uint64_t bytes,
                                memory_id target, const struct replica *source)
{
    memory_id to = stand_in(scheduler, target);
    memory_id from = stand_in(scheduler, source->memory);
    double seconds = seconds_until_filled(scheduler, source);
    if (!route_is_direct(scheduler, target, source->memory)) {
        seconds = fmax(seconds, backlog(scheduler, MEMORY_PINNED, from)) +
                  leg_seconds(scheduler, data, MEMORY_PINNED, from, bytes);
        from = MEMORY_PINNED;
    }
    return fmax(seconds, backlog(scheduler, to, from)) +
           leg_seconds(scheduler, data, to, from, bytes);
}

/* Staging is a last resort: it loads two links, and takes pinned memory. */
static bool is_better(struct scheduler *scheduler, const berth_data *data,
                      const struct region *region, memory_id to, const struct replica *source,
                      const struct replica *other)
{
    bool direct = route_is_direct(scheduler, to, source->memory);
    if (direct != route_is_direct(scheduler, to, other->memory))
        return direct;
    uint64_t bytes = datum_box_bytes(data, region->box);
    return seconds_to_arrive(scheduler, data, bytes, to, source) <
           seconds_to_arrive(scheduler, data, bytes, to, other);
}

struct replica *route_source(struct scheduler *scheduler, const berth_data *data,
                             const struct region *region, memory_id to)
{
    struct replica *best = NULL;
    for (struct replica *replica = region->replicas; replica; replica = replica->next)
        if (replica->valid && (!best || is_better(scheduler, data, region, to, replica, best)))
            best = replica;
    return best;
}

struct stream *route_carrier(struct scheduler *scheduler, struct terminal to, struct terminal from)
{
    bool up = is_device_memory(to.memory);
    bool down = is_device_memory(from.memory);
    if (!up && !down)
        return &scheduler_host_copier(scheduler)->streams[LANE_MOVER];
    bool pulls = up && (from.reached_by & BIT(memory_device(to.memory)));
    struct gpu *gpu = &scheduler->gpus[memory_device(pulls ? to.memory : from.memory)];
    if (up && down)
        return &gpu->streams[LANE_PEER];
    if (to.staged || from.staged)
        return &gpu->streams[LANE_MOVER];
    return &gpu->streams[up ? LANE_UPLOAD : LANE_DOWNLOAD];
}
