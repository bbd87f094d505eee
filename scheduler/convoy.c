#include "scheduler/convoy.h"

#include "scheduler/coherence.h"
#include "scheduler/issue.h"
#include "scheduler/lanes.h"
#include "scheduler/lifecycle.h"
#include "scheduler/placement.h"
#include "scheduler/regions.h"
#include "scheduler/residency.h"
#include "scheduler/retire.h"
#include "scheduler/spoil.h"

/* Stands for anything that the order of a lane cannot meet. */
static const uint64_t ELSEWHERE = UINT64_MAX;

struct convoy {
    struct gpu *gpu;
    double launch_seconds; /* of its first task */
    unsigned count;
    berth_task *tasks[HANDFUL];
};

static struct stream *stream_of(const berth_task *task)
{
    return CONTAINER(task->venue, struct stream, venue);
}

static bool is_in_convoy_of(const struct gpu *gpu, const berth_task *task)
{
    return task->in_convoy && task->device == gpu->ordinal;
}

static uint64_t unsettled_lanes(const struct gpu *gpu, struct stamp stamp)
{
    if (stamp.devices != BIT(gpu->ordinal))
        return stamp_settled(gpu->scheduler, stamp) ? 0 : ELSEWHERE;
    uint64_t lanes = 0;
    EACH_BIT(lane, stamp_lanes(stamp))
        if (!stream_has_settled(&gpu->streams[lane], stamp))
            lanes |= BIT(lane);
    return lanes;
}

/* Null unless the access is to the whole of a datum of one region, which is current here. */
static const struct replica *current_replica(const struct gpu *gpu, const struct access *access)
{
    const berth_data *data = access->data;
    if (access->box || data->first_region.box || data->pin == PIN_WANTED ||
        (access->memory != device_memory(gpu->ordinal) && data->bytes))
        return NULL;
    const struct replica *replica = region_replica(&data->first_region, access->memory);
    return replica && replica->valid ? replica : NULL;
}

static bool is_plain(const struct gpu *gpu, const berth_task *task)
{
    return !task->extras && !task->reduces && !task->job.priority && !task->fed_by &&
           !(task->group && task->job.serial < task->group->cancelled_before) &&
           pace_is_brief(&gpu->pace, task);
}

/* The stream in which the task would need no wait, or null. */
static struct stream *stream_for(struct gpu *gpu, const berth_task *task)
{
    uint64_t lanes = 0;
    struct stamp uses = {0};
    EACH_ACCESS(access, task) {
        const struct replica *replica = current_replica(gpu, access);
        const struct access *previous = CONTAINER(access->link.previous, struct access, link);
        if (!replica || (previous && !is_in_convoy_of(gpu, access_task(previous))))
            return NULL;
        uses = stamp_join(uses, access_writes(access) ? replica_uses(replica) : replica->written);
        /* Even readers keep to one lane, so that the last stands for them all. */
        if (previous)
            lanes |= BIT(stream_of(access_task(previous))->lane);
    }
    lanes |= unsettled_lanes(gpu, uses);
    if (!lanes)
        return gpu->streams;
    bool suits = is_one_bit(lanes) && lanes < BIT(gpu->scheduler->compute_lanes);
    return suits ? &gpu->streams[lowest_bit(lanes)] : NULL;
}

static bool join(struct convoy *convoy, berth_task *task)
{
    struct gpu *gpu = convoy->gpu;
    bool ready = !task->blocked_accesses;
    if (!is_plain(gpu, task) || (ready && job_queue_peek(&gpu->ready) != &task->job))
        return false;
    struct stream *stream = stream_for(gpu, task);
    if (!stream)
        return false;
    if (ready)
        job_queue_pop(&gpu->ready);
    residency_hold(gpu->scheduler, task);
    task->in_convoy = true;
    task->venue = &stream->venue;
    convoy->tasks[convoy->count++] = task;
    return true;
}

/* In program order, up to the first task of this device's that cannot join. */
static void gather(struct convoy *convoy, berth_task *task)
{
    for (unsigned seen = 0; task && seen < HANDFUL; seen++) {
        if (task->device == convoy->gpu->ordinal && !join(convoy, task))
            return;
        task = CONTAINER(task->on_agenda.next, berth_task, on_agenda);
    }
}

/* Returns how many it launched. If one fails, that is the last. */
static unsigned launch(struct convoy *convoy, struct failure **failure)
{
    struct gpu *gpu = convoy->gpu;
    unsigned launched = 0;
    bool visiting;
    if (!issue_begin(gpu, &visiting))
        return 0;
    while (launched < convoy->count && !*failure && !gpu->scheduler->fault) {
        double *seconds = launched ? NULL : &convoy->launch_seconds;
        berth_task *task = convoy->tasks[launched++];
        if (issue_launch(stream_of(task), task, seconds, failure) != BERTH_OK)
            issue_declare_fault(gpu->scheduler);
    }
    issue_end(gpu, visiting);
    gpu->issued_at = machine_now(gpu->scheduler->machine);
    return launched;
}

static void send_back(struct gpu *gpu, berth_task *task)
{
    task->in_convoy = false;
    task->venue = NULL;
    residency_withdraw(gpu->scheduler, task);
    if (!task->blocked_accesses)
        job_queue_push_ready(&gpu->ready, &task->job);
}

/* What an ordinary task does before its launch, and after. */
static void commit(struct gpu *gpu, berth_task *task, struct failure *failure)
{
    struct scheduler *scheduler = gpu->scheduler;
    struct stream *stream = stream_of(task);
    if (task->blocked_accesses)
        placement_assign_brief(scheduler, task);
    /* Another thread may have found an input spoiled meanwhile. */
    if (scheduler->has_spoiled && (task->failure = failure_share(spoil_cause_of_inputs(task))))
        scheduler->counters.tasks_skipped += task_is_counted(task);

    struct stamp when = stream_tick(scheduler, stream);
    coherence_commit_whole(scheduler, task, when);
    residency_release(scheduler, task, when);
    stream_carry(stream, task);
    count_started(scheduler, task);
    task_adopt_failure(scheduler, task, failure);
    if (task->failure)
        spoil_outputs(scheduler, task);
    task_issued(scheduler, task);
}

bool convoy_run(struct gpu *gpu)
{
    struct scheduler *scheduler = gpu->scheduler;
    if (!gpu->ready.count || gpu->dispatcher.outbox.first || !lanes_gather(gpu) ||
        scheduler->agenda.crowded || scheduler->outside_count || scheduler->tracer ||
        scheduler->fault)
        return false;
    struct convoy convoy = {.gpu = gpu};
    gather(&convoy, task_of(job_queue_peek(&gpu->ready)));
    if (!convoy.count)
        return false;

    struct failure *failure = NULL;
    scheduler_unlock(scheduler);
    unsigned launched = launch(&convoy, &failure);
    scheduler_lock(scheduler);

    /* First, so that they become ready as their predecessors leave. */
    for (unsigned i = launched; i < convoy.count; i++)
        send_back(gpu, convoy.tasks[i]);
    for (unsigned i = 0; i < launched; i++)
        commit(gpu, convoy.tasks[i], i + 1 == launched ? failure : NULL);
    gpu_count_launches(gpu, launched);
    pace_note_launch(&gpu->pace, convoy.launch_seconds);
    return true;
}
