#include "scheduler/lanes.h"

#include "scheduler/enclave.h"
#include "scheduler/placement.h"
#include "scheduler/team.h"

enum {
    SPREAD_BURST = 128,
    MOST_URGENT_LEAD = 16,
    URGENT_TICKS = 4096 /* for which lanes stay set aside */
};

/* None where there are too few to spare. */
static uint64_t urgent_lanes(const struct gpu *gpu)
{
    unsigned count = gpu->scheduler->compute_lanes;
    return count >= 2 * URGENT_LANES ? BIT(count) - BIT(count - URGENT_LANES) : 0;
}

static bool is_urgent(const struct gpu *gpu, const berth_task *task)
{
    return (task->critical || task->job.priority > 0) && urgent_lanes(gpu) &&
           !(task->extras && (task->extras->enclave || task_collective(task)));
}

struct venue *lane_venue(struct stream *stream, const berth_task *task)
{
    struct gpu *gpu = stream->gpu;
    if (task_member(task) && task_member(task)->own.borrowed)
        return &task_member(task)->own;
    if (task->extras && task->extras->enclave)
        return &task->extras->enclave->venues[stream->lane];
    bool urgent = is_urgent(gpu, task);
    if (urgent ? gpu->urgent_lead < MOST_URGENT_LEAD : gpu->urgent_lead > 0)
        gpu->urgent_lead += urgent ? 1 : -1;
    if (!urgent || !(urgent_lanes(gpu) & BIT(stream->lane)))
        return &stream->venue;
    gpu->last_urgent = gpu->scheduler->tick + 1;
    return &gpu->urgent[stream->lane % URGENT_LANES];
}

static uint64_t lanes_for(const struct gpu *gpu, const berth_task *task)
{
    /* Two collectives that overlapped on one device could each hold up the other for ever. */
    if (task_collective(task))
        return BIT(0);
    if (task->extras && task->extras->enclave)
        return enclave_lanes(gpu, task->extras->enclave);
    uint64_t all = BIT(gpu->scheduler->compute_lanes) - 1;
    /* Where most tasks are urgent, they need all the lanes more than the priority. */
    if (is_urgent(gpu, task))
        return gpu->urgent_lead > MOST_URGENT_LEAD / 2 ? all : urgent_lanes(gpu);
    bool set_aside = gpu->last_urgent && gpu->scheduler->tick < gpu->last_urgent + URGENT_TICKS;
    return set_aside ? all & ~urgent_lanes(gpu) : all;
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

struct stream *lane_for_task(struct gpu *gpu, const berth_task *task, bool brief)
{
    /* Among the streams of its predecessors: the first, the one that a predecessor ends, and the
     * one with the least to do. */
    struct stream *first = NULL;
    struct stream *continued = NULL;
    struct stream *lightest = NULL;
    uint64_t lanes = lanes_for(gpu, task);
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
    /* Brief tasks thus gather in one stream, where they need no waits. The start of a burst is
     * still spread out, in case these tasks are not as brief as their kind used to be. */
    if (brief && (first || gpu->pace.burst > SPREAD_BURST))
        return first ? first : &gpu->streams[lowest_bit(lanes)];
    if (continued)
        return continued;

    struct stream *best = least_loaded(gpu, lanes);
    if (lightest && lightest->load < best->load + placement_weight(task))
        return lightest;
    gpu->next_lane = (best->lane + 1) % gpu->scheduler->compute_lanes;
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
