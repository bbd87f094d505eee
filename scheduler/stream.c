#include "scheduler/stream.h"

#include "scheduler/scheduler.h"
#include "support/heap.h"

static const double LONGEST_BACKLOG_TO_QUEUE_BEHIND = 200e-6;

bool stamp_settled(const struct scheduler *scheduler, struct stamp stamp)
{
    EACH_BIT(device, stamp.devices)
        EACH_BIT(lane, stamp_lanes(stamp))
            if (!stream_has_settled(&scheduler->gpus[device].streams[lane], stamp))
                return false;
    return true;
}

static void outside_work_prune(struct scheduler *scheduler)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < scheduler->outside_count; i++)
        if (!stamp_settled(scheduler, scheduler->outside[i].stamp))
            scheduler->outside[kept++] = scheduler->outside[i];
    scheduler->outside_count = kept;
}

void needs_add_from_now_on(struct scheduler *scheduler, struct stamp stamp)
{
    outside_work_prune(scheduler);
    if (scheduler->outside_count < MOST_OUTSIDE_WORK)
        scheduler->outside[scheduler->outside_count++] =
            (struct outside_work){.serial = scheduler->next_serial};
    /* With no room, it also holds back the jobs since the last such call. */
    struct outside_work *last = &scheduler->outside[scheduler->outside_count - 1];
    last->stamp = stamp_join(last->stamp, stamp);
}

void needs_begin(struct scheduler *scheduler, const struct job *job)
{
    for (struct stream *stream = scheduler->needs; stream; stream = stream->next_needed)
        stream->needed = 0;
    scheduler->needs = NULL;
    if (!job || !scheduler->outside_count)
        return;
    outside_work_prune(scheduler);
    for (unsigned i = 0;
         i < scheduler->outside_count && scheduler->outside[i].serial <= job->serial; i++)
        needs_add(scheduler, scheduler->outside[i].stamp);
}

void needs_add(struct scheduler *scheduler, struct stamp stamp)
{
    EACH_BIT(device, stamp.devices)
        EACH_BIT(lane, stamp_lanes(stamp)) {
            struct stream *stream = &scheduler->gpus[device].streams[lane];
            uint64_t tick = min_u64(stamp_tick(stamp), stream->planned);
            if (tick <= stream->settled || tick <= stream->needed)
                continue;
            if (!stream->needed) {
                stream->next_needed = scheduler->needs;
                scheduler->needs = stream;
            }
            stream->needed = tick;
        }
}

static berth_status obstructed_by(struct scheduler *scheduler, struct stream *stream)
{
    scheduler->obstacle = (struct obstacle){.stream = stream, .tick = stream->needed};
    return BERTH_NOT_READY;
}

berth_status needs_check_on_host(struct scheduler *scheduler)
{
    return scheduler->needs ? obstructed_by(scheduler, scheduler->needs) : BERTH_OK;
}

berth_status stamp_check_on_host(struct scheduler *scheduler, struct stamp stamp)
{
    needs_begin(scheduler, NULL);
    needs_add(scheduler, stamp);
    return needs_check_on_host(scheduler);
}

static berth_status check_backlogs(struct scheduler *scheduler, bool of_kernels)
{
    for (struct stream *stream = scheduler->needs; stream; stream = stream->next_needed)
        if ((stream->lane < COMPUTE_LANES) == of_kernels &&
            stream->load > LONGEST_BACKLOG_TO_QUEUE_BEHIND)
            return obstructed_by(scheduler, stream);
    return BERTH_OK;
}

berth_status needs_check_arrivals(struct scheduler *scheduler)
{
    return check_backlogs(scheduler, false);
}

berth_status needs_check_kernels(struct scheduler *scheduler)
{
    return check_backlogs(scheduler, true);
}

static bool reserve(struct scheduler *scheduler, size_t ops, size_t markers)
{
    return pool_reserve(&scheduler->ops, ops) && pool_reserve(&scheduler->markers, markers);
}

berth_status streams_reserve(struct scheduler *scheduler, size_t ops, size_t markers)
{
    return reserve(scheduler, ops, markers) ? BERTH_OK : NO_HEAP("a stream's work");
}

berth_status needs_check_in_streams(struct scheduler *scheduler, size_t times, size_t more_ops)
{
    size_t count = 0;
    for (struct stream *stream = scheduler->needs; stream; stream = stream->next_needed, count++)
        if (stream->lane == LANE_MOVER)
            return obstructed_by(scheduler, stream);
    /* Each need may take a record, and a wait in each stream that meets it. */
    size_t markers = count + 2 * times;
    size_t waits = count * min_u64(times, (uint64_t)scheduler->machine->device_count * LANES);
    return streams_reserve(scheduler, markers + waits + more_ops, markers);
}

struct op *op_new(struct scheduler *scheduler, enum op_type type)
{
    struct op *op = pool_take_reserved(&scheduler->ops);
    op->type = type;
    op->activity = NULL;
    return op;
}

struct marker *marker_new(struct scheduler *scheduler, struct gpu *gpu)
{
    struct marker *marker = CONTAINER(gpu->spare_markers.last, struct marker, link);
    CUevent event = NULL;
    if (marker) {
        list_remove(&gpu->spare_markers, &marker->link);
        event = marker->event;
    } else {
        marker = pool_take_reserved(&scheduler->markers);
        scheduler->counters.events++;
    }
    *marker = (struct marker){.gpu = gpu, .event = event, .holds = 1};
    return marker;
}

void marker_drop(struct marker *marker)
{
    if (--marker->holds == 0)
        list_append(&marker->gpu->spare_markers, &marker->link);
}

void stream_enqueue(struct stream *stream, struct op *op)
{
    struct gpu *gpu = stream->gpu;
    op->stream = stream;
    bool by_cpu = stream->lane == LANE_MOVER;
    queue_push(by_cpu ? &gpu->mover.outbox : &gpu->dispatcher.outbox, &op->node);
    role_call(by_cpu ? &gpu->mover : &gpu->dispatcher);
}

static struct marker *marker_of(const struct link *link)
{
    return CONTAINER(link, struct marker, link);
}

struct stamp stream_tick(struct scheduler *scheduler, struct stream *stream)
{
    /* Whatever stood for the stream's end now stands for all before this tick. A stamp that names
     * a tick of another stream in between is then not taken to mean this operation. */
    uint64_t before = scheduler->tick++;
    struct marker *last = marker_of(stream->markers.last);
    if (last && last->tick == stream->planned)
        last->tick = before;
    if (stream->reached == stream->planned)
        stream->reached = before;
    if (stream->settled == stream->planned)
        stream->settled = before;
    stream->planned = scheduler->tick;

    if (stream->lane != LANE_MOVER) {
        stream->gpu->unmarked_lanes |= BIT(stream->lane);
        role_call(&stream->gpu->dispatcher);
    }
    return stamp_make(BIT(stream->gpu->ordinal), BIT(stream->lane), stream->planned);
}

struct marker *stream_mark(struct scheduler *scheduler, struct stream *stream)
{
    struct op *op = op_new(scheduler, OP_RECORD);
    op->marker = marker_new(scheduler, stream->gpu);
    op->marker->tick = stream->planned;
    list_append(&stream->markers, &op->marker->link);
    stream->gpu->unmarked_lanes &= ~BIT(stream->lane);
    stream->gpu->marked_lanes |= BIT(stream->lane);
    stream_enqueue(stream, op);
    return op->marker;
}

void streams_mark_all(struct scheduler *scheduler, struct gpu *gpu)
{
    EACH_BIT(lane, gpu->unmarked_lanes)
        if (reserve(scheduler, 1, 1))
            stream_mark(scheduler, &gpu->streams[lane]);
}

/* A wait for the earliest marker that covers what is needed of `stream`. */
static struct op *wait_for_needed(struct scheduler *scheduler, struct stream *stream)
{
    if (!stream->markers.last || marker_of(stream->markers.last)->tick < stream->needed)
        stream_mark(scheduler, stream);
    struct marker *marker = marker_of(stream->markers.last);
    while (marker->link.previous && marker_of(marker->link.previous)->tick >= stream->needed)
        marker = marker_of(marker->link.previous);

    struct op *op = op_new(scheduler, OP_WAIT);
    op->marker = marker;
    marker->holds++;
    scheduler->counters.stream_waits++;
    return op;
}

void needs_meet_in(struct scheduler *scheduler, struct stream *stream)
{
    for (struct stream *other = scheduler->needs; other; other = other->next_needed) {
        if (other == stream ||
            other->needed <= max_u64(other->reached, stream->awaited[other->index]))
            continue;
        struct op *wait = wait_for_needed(scheduler, other);
        stream->awaited[other->index] = wait->marker->tick;
        stream_enqueue(stream, wait);
    }
}

void needs_hand_over(struct scheduler *scheduler, struct queue *waits)
{
    for (struct stream *stream = scheduler->needs; stream; stream = stream->next_needed)
        if (stream->needed > stream->reached)
            queue_push(waits, &wait_for_needed(scheduler, stream)->node);
}
