#include "scheduler/prepare.h"

#include "scheduler/body.h"
#include "scheduler/broadcast.h"
#include "scheduler/coherence.h"
#include "scheduler/enclave.h"
#include "scheduler/instances.h"
#include "scheduler/lifecycle.h"
#include "scheduler/residency.h"
#include "scheduler/spoil.h"
#include "scheduler/team.h"

void job_park(struct scheduler *scheduler, struct job *job)
{
    struct obstacle obstacle = scheduler->obstacle;
    if (obstacle.stream) {
        job_queue_push(&obstacle.stream->parked, job, (int64_t)obstacle.tick);
        return;
    }
    residency_withdraw(scheduler, task_of(job));
    claimants_queue(&obstacle.memory->claimants, task_of(job));
}

static struct failure *reason_to_skip(struct scheduler *scheduler, const berth_task *task)
{
    if (scheduler->fault)
        return failure_share(scheduler->fault);
    if (task->group && task->job.serial < task->group->cancelled_before) {
        set_message("task \"%s\" was cancelled with its group", task->name);
        return failure_place(failure_new(BERTH_ERROR_CANCELLED, 0), task->job.serial,
                             task->job.step);
    }
    return scheduler->has_spoiled ? failure_share(spoil_cause_of_inputs(task)) : NULL;
}

/* What runs on the host cannot be undone in hindsight, so it takes no doubtful input. What its
 * team has written is no input of its own. */
static berth_status await_inputs(struct scheduler *scheduler, const berth_task *task)
{
    const struct team *team = task_team(task);
    EACH_ACCESS(access, task) {
        if (access->joint && team->begun)
            TRY(stamp_check_on_host(scheduler, team->doubts));
        if (access_reads(access) && !(access->joint && access_writes(access) && team->begun))
            TRY(await_doubts(scheduler, access->data, access->box));
    }
    return BERTH_OK;
}

static berth_status check_inputs(struct scheduler *scheduler, berth_task *task)
{
    team_catch_up(task);
    if (task->device == ON_HOST)
        TRY(await_inputs(scheduler, task));
    task->failure = reason_to_skip(scheduler, task);
    if (!task->failure)
        return BERTH_OK;
    scheduler->counters.tasks_skipped += task_is_counted(task);
    return task->failure->status;
}

static berth_status open_streams(struct gpu *gpu, berth_task *task)
{
    TRY(gpu_ensure_open(gpu));
    struct extras *extras = task->extras;
    if (extras && extras->site && task->job.type == JOB_COMPUTE)
        return enclave_open(gpu, extras->site, &extras->enclave);
    return BERTH_OK;
}

static berth_status acquire_and_fetch(struct scheduler *scheduler, berth_task *task)
{
    for (;;) {
        /* Before, to save the effort; and after, for what failed while the lock was let go. */
        TRY(check_inputs(scheduler, task));
        if (task->device != ON_HOST)
            TRY(open_streams(&scheduler->gpus[task->device], task));
        TRY(residency_acquire(scheduler, task));
        if (scheduler->has_spoiled || task_team(task))
            TRY(check_inputs(scheduler, task));

        berth_data *relay = NULL;
        berth_status status = task_is_broadcast(task) ? broadcast_fetch(scheduler, task, &relay)
                                                      : coherence_fetch(scheduler, task, &relay);
        if (!relay)
            return status;
        TRY(instance_ensure(scheduler, &task->job, relay, MEMORY_PINNED));
    }
}

berth_status prepare_task(struct scheduler *scheduler, berth_task *task)
{
    TRY(acquire_and_fetch(scheduler, task));
    if (task->job.type == JOB_PREFETCH)
        return BERTH_OK;
    TRY(coherence_gather_needs(scheduler, task));
    if (task->device == ON_HOST)
        return needs_check_on_host(scheduler);
    if (task->job.type == JOB_COMPUTE && !scheduler->hurry && !scheduler->agenda.crowded)
        TRY(needs_check_arrivals(scheduler));
    /* Room for the launch, and for moving managed memory first. */
    size_t migrations = 0;
    EACH_ACCESS(access, task)
        migrations += memory_base(access->memory) == MEMORY_MANAGED;
    return needs_check_in_stream(scheduler, 1 + migrations);
}

void prepare_set_aside(struct scheduler *scheduler, berth_task *task, berth_status status)
{
    if (status == BERTH_NOT_READY) {
        job_park(scheduler, &task->job);
        return;
    }
    if (!task->failure)
        task_adopt_failure(scheduler, task, task_failure_new(task, status));
    else if (status == BERTH_ERROR_DEVICE_FAULT) /* another rank's, which an input has brought */
        set_message("%s", task->failure->message);
    if (status == BERTH_ERROR_DEVICE_FAULT)
        spoil_everything(scheduler);
    task_conclude(scheduler, task);
}

bool prepare_on_host(struct scheduler *scheduler, berth_task *task, struct venue *venue)
{
    berth_status status = prepare_task(scheduler, task);
    if (status != BERTH_OK) {
        prepare_set_aside(scheduler, task, status);
        return false;
    }
    task->venue = venue;
    coherence_commit(scheduler, task, (struct stamp){0});
    count_started(scheduler, task);
    return true;
}
