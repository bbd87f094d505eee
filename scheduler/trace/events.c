/* Turning what the scheduler does into activities, and passing those on to the outputs. */
#include "scheduler/instances.h"
#include "scheduler/replay/launch.h"
#include "scheduler/team.h"
#include "scheduler/trace/trace.h"
#include "scheduler/trace/tracer.h"

#include <math.h>
#include <stdio.h>

void trace_device_opened(struct gpu *gpu)
{
    const struct tracer *tracer = gpu->scheduler->tracer;
    if (tracer->timers)
        timers_anchor(&tracer->timers[gpu->ordinal], tracer,
                      gpu->streams[LANE_ALLOCATION].venue.stream);
}

void trace_memory(struct tracer *tracer)
{
    if (tracer->timeline)
        timeline_memory(tracer->timeline, tracer_now(tracer));
    if (tracer->summary)
        summary_memory(tracer->summary);
}

/* Work on a device is left out if it can have no timer: the host's times would mislead. */
static struct activity *start(struct tracer *tracer, const char *name, struct track track)
{
    struct activity *activity = activity_new(tracer, name, track);
    bool by_cpu =
        track.device == ON_HOST || (track.sort == TRACK_LINK && track.index == LANE_MOVER);
    if (!activity || by_cpu || !tracer->timers ||
        timers_lend(&tracer->timers[track.device], tracer->scheduler->machine->driver, activity))
        return activity;
    tracer->left_out++;
    activity_drop(activity);
    return NULL;
}

static struct activity *start_task(struct tracer *tracer, const berth_task *task,
                                   enum track_sort sort, unsigned index)
{
    if (map_reserve(&tracer->activities) != BERTH_OK) {
        tracer->left_out++;
        return NULL;
    }
    struct track track = {.sort = (uint8_t)sort, .device = task->device, .index = index};
    if (sort == TRACK_NONE)
        track.device = ON_HOST;
    struct activity *activity = start(tracer, task->name, track);
    if (!activity)
        return NULL;
    activity->strays = sort == TRACK_CALLERS || sort == TRACK_NETWORK || task_collective(task) ||
                       (sort == TRACK_WORKER && tracer->scheduler->machine->stepped);
    map_add(&tracer->activities, (uintptr_t)task, activity);
    trace_memory(tracer);
    return activity;
}

static struct activity *expect(const struct stream *stream, struct activity *activity)
{
    if (activity && activity->timer)
        timers_expect(&activity->tracer->timers[stream->gpu->ordinal], stream, activity);
    return activity;
}

struct activity *trace_launch(struct stream *stream, const berth_task *task)
{
    return expect(stream,
                  start_task(stream->gpu->scheduler->tracer, task, TRACK_STREAM, stream->lane));
}

struct activity *trace_worker_body(struct tracer *tracer, const berth_task *task, unsigned worker)
{
    return start_task(tracer, task, TRACK_WORKER, worker);
}

struct activity *trace_file_body(struct tracer *tracer, const berth_task *task)
{
    return start_task(tracer, task, TRACK_FILES, 0);
}

struct activity *trace_parcel(struct tracer *tracer, const berth_task *task)
{
    return start_task(tracer, task, TRACK_NETWORK, 0);
}

struct activity *trace_opening(struct tracer *tracer, const berth_task *task)
{
    return start_task(tracer, task, TRACK_CALLERS, 0);
}

void trace_opening_followed(struct stream *follower, struct activity *activity)
{
    expect(follower, activity);
}

static void add_node(struct tracer *tracer, struct activity *activity, const berth_task *task,
                     int device)
{
    uint64_t node = ++tracer->nodes;
    if (tracer->dot)
        dot_node(tracer->dot, node, task, device);
    bool was_skipped = activity->track.sort == TRACK_NONE && task->failure;
    bool complete = lineage_find(&tracer->lineage, task) == BERTH_OK;
    VECTOR_EACH(forebear, &tracer->lineage.found) {
        if (tracer->dot)
            dot_edge(tracer->dot, forebear->node, node, forebear->gave_value);
        if (tracer->timeline)
            activity_follow(activity, (struct leader){forebear->activity,
                                                      forebear->gave_value && !was_skipped});
    }
    complete &= lineage_add(&tracer->lineage, task, node, activity) == BERTH_OK;
    tracer->left_out += !complete;
}

/* Besides those that ran: tasks that were skipped or could not start, and box copies. */
static bool belongs_in_graph(const berth_task *task)
{
    if (task->job.type == JOB_COPY)
        return task->access_count > 1;
    bool is_work = task->job.type == JOB_COMPUTE || task->job.type == JOB_OPEN;
    return is_work && task->failure && !task_launch(task);
}

void trace_issued(struct tracer *tracer, const berth_task *task)
{
    if (!tracer->dot && !tracer->timeline)
        return;
    struct activity *activity = map_find(&tracer->activities, (uintptr_t)task);
    if (!activity && belongs_in_graph(task))
        activity = start_task(tracer, task, TRACK_NONE, 0);
    if (!activity)
        return;
    activity->node = tracer->nodes + 1;
    if (!task_launch(task)) {
        add_node(tracer, activity, task, activity->track.sort ? task->device : ON_ANY_DEVICE);
        return;
    }
    VECTOR_EACH(step, &task_launch(task)->segment->steps)
        if (step_computes(step))
            add_node(tracer, activity, step->task, step->device);
}

/* `task` is null for a copy. */
static void conclude(struct tracer *tracer, struct activity *activity, const berth_task *task)
{
    activity->over = true;
    if (tracer->timers && isnan(activity->end)) {
        tracer->left_out++;
    } else {
        if (tracer->timeline)
            timeline_slice(tracer->timeline, activity, task);
        if (tracer->summary)
            summary_add(tracer->summary, activity, task);
    }
    activity_forget_leaders(activity);
}

void trace_retired(struct tracer *tracer, const berth_task *task)
{
    struct activity *activity = map_take(&tracer->activities, (uintptr_t)task);
    if (!activity)
        return;
    bool ran = activity->track.sort != TRACK_NONE;
    if (tracer->dot && task->failure && !task_launch(task))
        dot_failure(tracer->dot, activity->node, task->failure->message, ran);
    if (ran)
        conclude(tracer, activity, task);
    activity_drop(activity);
    trace_memory(tracer);
}

struct activity *trace_copy(struct stream *stream, const struct journey *journey,
                            const struct leg *leg)
{
    struct tracer *tracer = journey->scheduler->tracer;
    if (!tracer->timers && !tracer->nvtx)
        return NULL;
    bool on_host = is_host_memory(leg->to.memory) && is_host_memory(leg->from.memory);
    struct track track = {.sort = TRACK_LINK,
                          .device = (int8_t)(on_host ? ON_HOST : stream->gpu->ordinal),
                          .from = memory_base(leg->from.memory),
                          .to = memory_base(leg->to.memory),
                          .index = stream->lane};
    struct activity *activity = start(tracer, copy_cause_name(journey->errand.cause), track);
    if (!activity)
        return NULL;
    struct freight *freight = activity->freight;
    const struct job *job = journey->errand.job;
    freight->cause = journey->errand.cause;
    freight->bytes = copy_bytes(&leg->copy);
    (void)snprintf(freight->datum, sizeof freight->datum, "%s", datum_name(journey->data));
    if (job && (job->type == JOB_COMPUTE || job->type == JOB_OPEN))
        (void)snprintf(freight->task, sizeof freight->task, "%s", task_of(job)->name);
    trace_memory(tracer);
    return expect(stream, activity);
}

void trace_copy_issued(struct activity *activity)
{
    if (activity->timer)
        return;
    conclude(activity->tracer, activity, NULL);
    activity_drop(activity);
}

/* It has no timer any more. A task waits until it retires, when its outcome is known. */
static void note_timed(struct activity *activity)
{
    if (activity->freight)
        trace_copy_issued(activity);
}

void trace_stream_reached(struct stream *stream, uint64_t tick)
{
    struct tracer *tracer = stream->gpu->scheduler->tracer;
    if (tracer->timers)
        timers_read(&tracer->timers[stream->gpu->ordinal], stream, tick, note_timed);
}

void trace_eviction(struct tracer *tracer, const struct instance *victim)
{
    int device = (int)lowest_bit(instance_devices(victim));
    if (tracer->timeline)
        timeline_eviction(tracer->timeline, tracer_now(tracer), device, victim->data);
    if (tracer->summary)
        summary_eviction(tracer->summary, device);
}

void trace_datum_gone(struct tracer *tracer, const berth_data *data)
{
    lineage_forget(&tracer->lineage, data);
    trace_memory(tracer);
}
