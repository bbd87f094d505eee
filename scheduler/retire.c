#include "scheduler/retire.h"

#include "scheduler/body.h"
#include "scheduler/lifecycle.h"
#include "scheduler/placement.h"
#include "scheduler/replay/landing.h"
#include "scheduler/replay/launch.h"
#include "scheduler/spoil.h"
#include "scheduler/trace/trace.h"
#include "scheduler/waiter.h"

void stream_carry(struct stream *stream, berth_task *task)
{
    queue_push(&stream->in_flight, &task->job.node);
    if (stream->lane < COMPUTE_LANES)
        stream->load += placement_weight(task);
    stream->gpu->in_flight++;
    stream->gpu->seconds_in_flight += task->seconds;
}

static void land(struct scheduler *scheduler, struct stream *stream, berth_task *task)
{
    queue_pop(&stream->in_flight);
    if (stream->lane < COMPUTE_LANES)
        stream->load = stream->in_flight.first ? stream->load - placement_weight(task) : 0;
    stream->gpu->in_flight--;
    stream->gpu->seconds_in_flight -= task->seconds;
    pace_note_retired(&stream->gpu->pace, task);

    struct failure *failure = task->body_failure ? task->body_failure : status_word_outcome(task);
    if (task_launch(task))
        failure = launch_land(scheduler, task);
    if (failure && task_adopt_failure(scheduler, task, failure))
        spoil_in_hindsight(scheduler, task);
    task_retire(scheduler, task);
}

static void set_held(struct scheduler *scheduler, struct stream *stream, bool held)
{
    if (held == list_holds(&scheduler->held_streams, &stream->held))
        return;
    (held ? list_append : list_remove)(&scheduler->held_streams, &stream->held);
}

/* Retires in order, and stops at a task whose inputs' writers have not. Returns whether the stream
 * has settled any further. */
static bool settle(struct scheduler *scheduler, struct stream *stream)
{
    uint64_t before = stream->settled;
    bool held = false;
    for (berth_task *task; !held &&
                           (task = task_of(CONTAINER(stream->in_flight.first, struct job, node))) &&
                           task->tick <= stream->reached;) {
        stream->settled = task->tick - 1;
        held = !stamp_settled(scheduler, task->doubts);
        if (!held)
            land(scheduler, stream, task);
    }
    if (!held)
        stream->settled = stream->reached;
    set_held(scheduler, stream, held);

    for (struct job *job;
         (job = job_queue_peek(&stream->parked)) && (uint64_t)job->key <= stream->settled;)
        job_schedule(scheduler, job_queue_pop(&stream->parked));
    return stream->settled != before;
}

static bool settle_some_held_stream(struct scheduler *scheduler)
{
    LIST_EACH(stream, &scheduler->held_streams, struct stream, held)
        if (settle(scheduler, stream)) {
            /* It had nothing left to poll, and now has room for more. */
            role_call(&stream->gpu->dispatcher);
            return true;
        }
    return false;
}

void stream_reach(struct scheduler *scheduler, struct stream *stream, uint64_t tick)
{
    stream->reached = tick;
    settle(scheduler, stream);
    while (settle_some_held_stream(scheduler))
        ;
    waiters_poke(scheduler);
}

enum {
    MOST_PROBES = 8
};

/* Some of a stream's issued markers: the oldest, and then from the newest back at doubling
 * distances. So an idle stream takes two queries and a busy one takes one. */
struct probes {
    struct marker *markers[MOST_PROBES];
    unsigned count;
    struct marker *passed;
    berth_status status;
};

static void choose_probes(const struct stream *stream, struct probes *probes)
{
    struct marker *oldest = CONTAINER(stream->markers.first, struct marker, link);
    *probes = (struct probes){.markers = {oldest}, .count = oldest->issued};
    unsigned distance = 0;
    for (const struct link *link = stream->markers.last;
         probes->count && probes->count < MOST_PROBES && link != &oldest->link;
         link = link->previous) {
        struct marker *marker = CONTAINER(link, struct marker, link);
        if (!marker->issued)
            continue;
        distance++;
        if (!(distance & (distance - 1)))
            probes->markers[probes->count++] = marker;
    }
}

static bool has_passed(struct gpu *gpu, const struct stream *stream, const struct marker *marker,
                       berth_status *status)
{
    struct driver *driver = gpu->device->driver;
    CUresult result = marker->recorded ? CU(driver, EventQuery)(marker->event) : CUDA_SUCCESS;
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY)
        return result == CUDA_SUCCESS;
    /* On a lost device nothing will ever finish, so everything counts as finished. */
    if (*status == BERTH_OK)
        *status =
            device_check(gpu->device, stream_drain(driver, stream_handle(stream)), "running work");
    return true;
}

static void query(struct gpu *gpu, const struct stream *stream, struct probes *probes)
{
    if (!probes->count || !has_passed(gpu, stream, probes->markers[0], &probes->status))
        return;
    unsigned next = 1;
    while (next < probes->count && !has_passed(gpu, stream, probes->markers[next], &probes->status))
        next++;
    probes->passed = probes->markers[next < probes->count ? next : 0];
}

static void pass(struct gpu *gpu, struct stream *stream, const struct marker *passed)
{
    if (gpu->scheduler->tracer)
        trace_stream_reached(stream, passed->tick);
    uint64_t tick = passed->tick;
    for (struct marker *marker = NULL; marker != passed;) {
        marker = CONTAINER(stream->markers.first, struct marker, link);
        list_remove(&stream->markers, &marker->link);
        stream->load -= marker->load;
        if (marker->sender)
            marker->sender->peer_egress -= marker->load;
        marker_drop(marker);
    }
    if (!stream->markers.first)
        gpu->marked_lanes &= ~BIT(stream->lane);
    stream_reach(gpu->scheduler, stream, tick);
}

bool poll_streams(struct gpu *gpu)
{
    struct scheduler *scheduler = gpu->scheduler;
    uint64_t lanes = gpu->marked_lanes;
    if (!lanes)
        return false;
    struct probes probes[LANES];
    EACH_BIT(lane, lanes)
        choose_probes(&gpu->streams[lane], &probes[lane]);

    scheduler_unlock(scheduler);
    double now = machine_now(scheduler->machine);
    EACH_BIT(lane, lanes)
        query(gpu, &gpu->streams[lane], &probes[lane]);
    scheduler_lock(scheduler);

    gpu->polled_at = now;
    EACH_BIT(lane, lanes)
        if (probes[lane].status != BERTH_OK)
            spoil_everything(scheduler);
    bool progressed = false;
    EACH_BIT(lane, lanes) {
        const struct probes *found = &probes[lane];
        if (found->passed)
            pass(gpu, &gpu->streams[lane], found->passed);
        else if (found->count && lane < COMPUTE_LANES)
            pace_note_lag(&gpu->pace, now - found->markers[0]->issued_at, scheduler->tick);
        progressed |= found->passed != NULL;
    }
    if ((gpu->ready.count || gpu->hungry.count) && !is_one_bit(scheduler->devices))
        progressed |= balance_shed(gpu);
    if (gpu->stopwatch.count)
        stopwatch_read(gpu);
    return progressed;
}
