#include "scheduler/trace/activity.h"

#include "scheduler/replay/launch.h"
#include "scheduler/trace/nvtx.h"
#include "scheduler/trace/trace.h"
#include "scheduler/trace/tracer.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_LEADERS = 1024
};

struct activity *activity_new(struct tracer *tracer, const char *name, struct track track)
{
    bool is_copy = track.sort == TRACK_LINK;
    struct activity *made = heap_allocate(sizeof *made + is_copy * sizeof(struct freight));
    if (!made) {
        tracer->left_out++;
        return NULL;
    }
    *made = (struct activity){.tracer = tracer,
                              .name = name,
                              .track = track,
                              .begin = NAN,
                              .end = NAN,
                              .references = 1,
                              .freight = is_copy ? (struct freight *)(made + 1) : NULL};
    return made;
}

/* The recursion is shallow: a leader has run, and forgets its own leaders as it retires. */
// NOLINTNEXTLINE(misc-no-recursion)
void activity_forget_leaders(struct activity *activity)
{
    VECTOR_EACH(leader, &activity->leaders)
        activity_drop(leader->activity);
    free(activity->leaders.items);
    activity->leaders.items = NULL;
    activity->leaders.count = activity->leaders.capacity = 0;
}

// NOLINTNEXTLINE(misc-no-recursion)
void activity_drop(struct activity *activity)
{
    if (--activity->references)
        return;
    activity_forget_leaders(activity);
    free(activity->followers.items);
    free(activity);
}

static void add_leader(struct activity *activity, struct leader leader)
{
    uint32_t rank = leader.activity->rank;
    if (rank < activity->leaders.count &&
        activity->leaders.items[rank].activity == leader.activity) {
        activity->leaders.items[rank].gave_value |= leader.gave_value;
    } else if (activity->leaders.count < MOST_LEADERS) {
        leader.activity->rank = activity->leaders.count;
        if (VECTOR_PUSH(&activity->leaders, leader) == BERTH_OK)
            activity_share(leader.activity);
        else
            activity->tracer->left_out++;
    }
}

void activity_follow(struct activity *activity, struct leader leader)
{
    if (leader.activity == activity)
        return;
    if (leader.activity->track.sort != TRACK_NONE) {
        add_leader(activity, leader);
        return;
    }
    VECTOR_EACH(earlier, &leader.activity->leaders)
        add_leader(activity,
                   (struct leader){earlier->activity, earlier->gave_value && leader.gave_value});
}

void activity_mark_begin(struct activity *activity, CUstream stream)
{
    const struct tracer *tracer = activity->tracer;
    if (tracer->timers)
        activity->begin = tracer_now(tracer);
    if (activity->timer)
        timer_click(activity->timer, EDGE_BEGIN, stream);
    if (tracer->nvtx)
        nvtx_begin(activity->name, activity->strays ? &activity->range : NULL);
}

void activity_mark_end(struct activity *activity, CUstream stream)
{
    const struct tracer *tracer = activity->tracer;
    if (tracer->nvtx)
        nvtx_end(activity->strays ? &activity->range : NULL);
    if (activity->timer)
        timer_click(activity->timer, EDGE_END, stream);
    else if (tracer->timers)
        activity->end = tracer_now(tracer);
}

void activity_mark_on(struct device *device, activity_edge *edge, struct activity *activity,
                      CUstream stream)
{
    if (!device) {
        edge(activity, NULL);
    } else if (device_enter_insisting(device) == BERTH_OK) {
        edge(activity, stream);
        device_leave(device);
    }
}

const char *task_category(const berth_task *task)
{
    if (task_launch(task))
        return "replay";
    if (task->job.type == JOB_PARCEL)
        return "network";
    if (task->lease)
        return "lease";
    if (task->job.type == JOB_COPY || task->job.uncounted)
        return "box copy";
    return task->auxiliary ? "own" : "task";
}

const char *place_label(memory_id memory)
{
    static const char *const on_host[] = {
        [MEMORY_PAGEABLE] = "pageable", [MEMORY_PINNED] = "pinned", [MEMORY_MANAGED] = "managed"};
    return is_host_memory(memory) ? on_host[memory_base(memory)] : memory_name(memory);
}
