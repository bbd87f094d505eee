#include "scheduler/opening.h"

#include "scheduler/body.h"
#include "scheduler/coherence.h"
#include "scheduler/guest.h"
#include "scheduler/lifecycle.h"
#include "scheduler/prepare.h"
#include "scheduler/residency.h"
#include "scheduler/retire.h"
#include "scheduler/spoil.h"
#include "scheduler/team.h"
#include "scheduler/trace/trace.h"
#include "scheduler/waiter.h"

static berth_status find_venue(struct scheduler *scheduler, berth_task *task)
{
    struct opening *opening = task->extras->opening;
    task->venue = &opening->own;
    if (task->device == ON_HOST)
        return BERTH_OK;
    struct gpu *gpu = &scheduler->gpus[task->device];
    if (!opening->on_callers_stream && !opening->loan)
        TRY(gpu_lend_stream(gpu, task->extras->site, &opening->loan));
    if (opening->loan)
        task->venue = &opening->loan->venue;
    return opening->return_wait ? BERTH_OK : guest_reserve(gpu, &opening->return_wait);
}

static void return_loan(struct scheduler *scheduler, const berth_task *task)
{
    struct loan *loan = task->extras->opening->loan;
    if (loan)
        list_append(&scheduler->gpus[task->device].spare_loans, &loan->link);
}

static void give_back(struct scheduler *scheduler, berth_task *task)
{
    struct opening *opening = task->extras->opening;
    if (opening->return_wait)
        guest_cancel(&scheduler->gpus[task->device], opening->return_wait);
    return_loan(scheduler, task);
}

berth_task *opening_next(const berth_task *task)
{
    return task_member(task) ? task_member(task)->next : NULL;
}

/* Then the task has begun to write, and it is too late to change nothing. */
static bool follows_a_member(const berth_task *task)
{
    return task_member(task) && task_member(task)->index > 0;
}

/* One that is stuck, or still follows another, can leave at once. Otherwise it may be in any queue,
 * or in another thread's hands; and one that is to spoil its outputs must do so in its turn. */
static void drop(struct scheduler *scheduler, berth_task *task, struct failure *failure, bool stuck)
{
    scheduler->counters.tasks_submitted -= !failure && task_is_counted(task);
    if (!failure && (stuck || task->blocked_accesses)) {
        give_back(scheduler, task);
        task_abandon(scheduler, task);
        return;
    }
    task->extras->opening->forsaken = true;
    task->extras->opening->verdict = failure_share(failure);
    task_count_as_pending(scheduler, task);
}

void opening_drop_members(struct scheduler *scheduler, berth_task *task, struct failure *failure)
{
    for (berth_task *next; task; task = next) {
        next = opening_next(task);
        drop(scheduler, task, failure, false);
        if (failure) {
            scheduler->counters.tasks_skipped++;
            task_unblock(scheduler, task);
        }
    }
}

void opening_call_off(struct scheduler *scheduler, berth_task *task, berth_status why)
{
    /* From a later wait, `why` would say something about that wait itself. */
    struct failure *failure =
        follows_a_member(task) ? task_failure_new(task, BERTH_ERROR_TASK) : NULL;
    opening_drop_members(scheduler, opening_next(task), failure);
    drop(scheduler, task, failure, why == BERTH_ERROR_DEADLOCK);
    failure_drop(failure);
}

static void pass_turn(struct scheduler *scheduler, berth_task *task)
{
    failure_drop(task->failure);
    task->failure = task->extras->opening->verdict;
    give_back(scheduler, task);
    task_conclude(scheduler, task);
}

/* A task skipped for another's failure passes that on. Any other refusal changes nothing. */
static void refuse(struct scheduler *scheduler, berth_task *task, berth_status status)
{
    bool spoils = (task->failure && !task->lease) || follows_a_member(task);
    if (!task->failure)
        task->failure = task_failure_new(task, status);
    waiter_finish(waiter_for(scheduler, &task->job), task->failure);
    if (!spoils) {
        failure_drop(task->failure);
        task->failure = NULL;
        scheduler->counters.tasks_submitted -= task_is_callers(task);
    }
    opening_drop_members(scheduler, opening_next(task), task->failure);
    give_back(scheduler, task);
    task_conclude(scheduler, task);
}

static berth_status make_ready(struct scheduler *scheduler, berth_task *task)
{
    TRY(find_venue(scheduler, task));
    return prepare_task(scheduler, task);
}

berth_status opening_grant(struct scheduler *scheduler, berth_task *task)
{
    struct opening *opening = task->extras->opening;
    berth_status status = opening->forsaken ? BERTH_OK : make_ready(scheduler, task);
    if (status == BERTH_NOT_READY)
        return status;
    /* Perhaps only just now, while the lock was let go. */
    if (opening->forsaken) {
        pass_turn(scheduler, task);
        return BERTH_OK;
    }
    if (status != BERTH_OK) {
        refuse(scheduler, task, status);
        return BERTH_OK;
    }

    needs_hand_over(scheduler, &opening->waits);
    /* Other copies go stale now, so that no eviction writes over what the caller is writing. */
    coherence_commit(scheduler, task, (struct stamp){0});
    residency_lend(scheduler, task, true);
    list_append(&scheduler->openings, &opening->link);
    if (!task->lease)
        count_started(scheduler, task);
    if (scheduler->tracer)
        opening->activity = trace_opening(scheduler->tracer, task);
    waiter_finish(waiter_for(scheduler, &task->job), NULL);
    return BERTH_OK;
}

static void mark(struct scheduler *scheduler, const berth_task *task, activity_edge *edge)
{
    struct activity *activity = task->extras->opening->activity;
    if (!activity)
        return;
    struct device *device = task->device == ON_HOST ? NULL : scheduler->gpus[task->device].device;
    scheduler_unlock(scheduler);
    activity_mark_on(device, edge, activity, device ? task->venue->stream : NULL);
    scheduler_lock(scheduler);
}

berth_status opening_begin(struct scheduler *scheduler, berth_task *task)
{
    TRY(wait_for_job(scheduler, &task->job, NULL));
    if (task->device != ON_HOST)
        guest_follow_berth(&scheduler->gpus[task->device], task->venue->stream,
                           &task->extras->opening->waits);
    mark(scheduler, task, activity_mark_begin);
    return BERTH_OK;
}

static void end_in_stream(struct scheduler *scheduler, berth_task *task, struct stamp when)
{
    coherence_commit(scheduler, task, when);
    if (task->failure)
        spoil_outputs(scheduler, task);
    residency_release(scheduler, task, when);
    return_loan(scheduler, task);
    struct stream *follower = &scheduler->gpus[task->device].streams[lowest_bit(stamp_lanes(when))];
    if (scheduler->tracer)
        trace_opening_followed(follower, task->extras->opening->activity);
    stream_carry(follower, task);
    task_issued(scheduler, task);
}

void opening_end(struct scheduler *scheduler, berth_task *task, struct failure *failure)
{
    struct opening *opening = task->extras->opening;
    struct stamp when = {0};
    mark(scheduler, task, activity_mark_end);
    if (task->device != ON_HOST)
        when =
            guest_stamp(&scheduler->gpus[task->device], task->venue->stream, opening->return_wait);

    list_remove(&scheduler->openings, &opening->link);
    residency_lend(scheduler, task, false);
    task_count_as_pending(scheduler, task);
    task_adopt_failure(scheduler, task, failure);
    if (task->device == ON_HOST)
        task_conclude(scheduler, task);
    else
        end_in_stream(scheduler, task, when);
}
