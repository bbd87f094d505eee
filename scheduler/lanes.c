#include "scheduler/lanes.h"

#include "scheduler/enclave.h"
#include "scheduler/placement.h"
#include "scheduler/team.h"

static uint64_t lanes_for(const struct gpu *gpu, const berth_task *task)
{
    /* Two collectives that overlapped on one device could each hold up the other for ever. */
    if (task_collective(task))
        return BIT(0);
    if (task->extras && task->extras->enclave)
        return enclave_lanes(gpu, task->extras->enclave);
    return BIT(gpu->scheduler->compute_lanes) - 1;
}

static struct stream *least_loaded(struct gpu *gpu, uint64_t lanes)
{
    struct stream *best =
        &gpu->streams[lanes & BIT(gpu->next_lane) ? gpu->next_lane : lowest_bit(lanes)];
    EACH_BIT(lane, lanes)
        if (best->in_flight.first && gpu->streams[lane].load < best->load)
            best = &gpu->streams[lane];
    return best;
}

static bool is_urgent(const struct gpu *gpu, const berth_task *task)
{
    return (task->critical || task->job.priority > 0) && gpu->scheduler->compute_lanes > 1 &&
           !(task->extras && (task->extras->enclave || task_collective(task)));
}

/* Where many tasks are urgent, they need the other lanes more than the priority. */
static bool suits_urgent_lane(struct gpu *gpu, uint64_t lanes)
{
    const struct stream *urgent = &gpu->streams[LANE_URGENT];
    return !urgent->in_flight.first || urgent->needed == urgent->planned ||
           urgent->load <= least_loaded(gpu, lanes)->load;
}

struct stream *lane_for_task(struct gpu *gpu, const berth_task *task, bool brief)
{
    uint64_t lanes = lanes_for(gpu, task);
    if (!brief && is_urgent(gpu, task) && suits_urgent_lane(gpu, lanes))
        return &gpu->streams[LANE_URGENT];

    /* Among the streams of its predecessors: the first, the one that a predecessor ends, and the
     * one with the least to do. */
    struct stream *first = NULL;
    struct stream *continued = NULL;
    struct stream *lightest = NULL;
    for (struct stream *stream = gpu->scheduler->needs; stream; stream = stream->next_needed) {
        if (stream->gpu != gpu || !(lanes & BIT(stream->lane)))
            continue;
        if (!first || stream->lane < first->lane)
            first = stream;
        if (stream->needed == stream->planned && (!continued || stream->needed > continued->needed))
            continued = stream;
        if (!lightest || stream->load < lightest->load)
            lightest = stream;
    }
    /* Brief tasks thus gather in one stream, where they need no waits. */
    if (brief && (first || lanes_gather(gpu)))
        return first ? first : &gpu->streams[lowest_bit(lanes)];
    if (continued)
        return continued;

    struct stream *best = least_loaded(gpu, lanes);
    if (lightest && lightest->load < best->load + placement_weight(task))
        return lightest;
    gpu->next_lane = best->lane + 1 < gpu->scheduler->compute_lanes ? best->lane + 1 : 0;
    return best;
}

struct stream *lane_for_guest(struct gpu *gpu)
{
    struct stream *oldest = &gpu->streams[LANE_GUEST];
    for (struct stream *stream = oldest; stream < &gpu->streams[LANE_MOVER]; stream++) {
        if (stream->reached == stream->planned)
            return stream;
        if (stream->planned < oldest->planned)
            oldest = stream;
    }
    return oldest;
}
