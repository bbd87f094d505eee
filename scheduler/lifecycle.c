#include "scheduler/lifecycle.h"

#include "scheduler/coherence.h"
#include "scheduler/courier/courier.h"
#include "scheduler/dependencies.h"
#include "scheduler/future/homeward.h"
#include "scheduler/merging.h"
#include "scheduler/placement.h"
#include "scheduler/replay/launch.h"
#include "scheduler/residency.h"
#include "scheduler/spoil.h"
#include "scheduler/team.h"
#include "scheduler/trace/trace.h"
#include "scheduler/waiter.h"

#include <stdlib.h>

static bool may_block(const struct job *job)
{
    if (job->type == JOB_RELEASE)
        return CONTAINER(job, berth_data, farewell)->slow_release;
    return task_of(job)->io;
}

void job_schedule(struct scheduler *scheduler, struct job *job)
{
    if (job->type != JOB_RELEASE && task_of(job)->reduces &&
        !reduction_seat(scheduler, task_of(job)))
        return;
    if (may_block(job) && !scheduler->machine->stepped) {
        job_queue_push_ready(&scheduler->io.ready, job);
        bell_ring(&scheduler->io.mail);
    } else if (job->type == JOB_PARCEL) {
        job_queue_push_ready(&scheduler->courier->ready, job);
        courier_call(scheduler->courier);
    } else if (job->type != JOB_COMPUTE || task_collective(task_of(job))) {
        job_queue_push_ready(&scheduler->chores, job);
    } else if (task_of(job)->device == ON_HOST) {
        job_queue_push_ready(&scheduler->workers.ready, job);
        workers_call(&scheduler->workers);
    } else {
        struct gpu *gpu = &scheduler->gpus[task_of(job)->device];
        gpu->stalled -= task_of(job)->stalls;
        task_of(job)->stalls = false;
        job_queue_push_ready(&gpu->ready, job);
        role_call(&gpu->dispatcher);
    }
}

static void task_ready(struct scheduler *scheduler, berth_task *task)
{
    if ((task->reduces && !merging_plan(scheduler, task)) || !placement_bind(scheduler, task))
        return;
    struct team *collective = task_collective(task);
    if (!collective || --collective->unready == 0)
        job_schedule(scheduler, &task->job);
}

void task_unblock(struct scheduler *scheduler, berth_task *task)
{
    if (dependencies_unblock(task))
        task_ready(scheduler, task);
}

static void leave_if_due(struct scheduler *scheduler, berth_data *data)
{
    if (data->stage == DATUM_DOOMED && !data->unissued) {
        data->stage = DATUM_LEAVING;
        job_schedule(scheduler, &data->farewell);
    }
}

static void count_as_pending(struct scheduler *scheduler, berth_task *task)
{
    task->pending = true;
    scheduler->pending++;
    if (task->group)
        task->group->pending++;
}

static void enter(struct scheduler *scheduler, struct job *job)
{
    if (job->type == JOB_RELEASE) {
        berth_data *data = CONTAINER(job, berth_data, farewell);
        scheduler->pending++;
        data->stage = DATUM_DOOMED;
        leave_if_due(scheduler, data);
        return;
    }

    berth_task *task = task_of(job);
    uint64_t bytes = 0;
    EACH_DATUM(data, task) {
        data->unissued++;
        data->users++;
        bytes |= data->bytes;
    }
    if (job->type == JOB_COMPUTE)
        agenda_add(&scheduler->agenda, task, bytes);
    if (task->group)
        task->group->references++;
    if (job->type != JOB_OPEN)
        count_as_pending(scheduler, task);
    scheduler->unissued += task->fenced;
    scheduler->counters.tasks_submitted += task_is_counted(task);
    task->up_to_program =
        job->type == JOB_OPEN || (job->type == JOB_COMPUTE && task->device == ON_HOST);
    scheduler->up_to_program += task->up_to_program;
    if (task_launch(task))
        launch_note_admitted(scheduler, task);
    if (dependencies_enter(task))
        task_ready(scheduler, task);
    else if (job->priority > 0)
        agenda_note_priority(&scheduler->agenda, task);
}

void job_enter_next(struct scheduler *scheduler, struct job *job)
{
    job->turn = job->serial = scheduler->next_serial++;
    enter(scheduler, job);
}

static void admit(void *receiver, struct job *job)
{
    struct scheduler *scheduler = receiver;
    if (!automatic_wants(&scheduler->automatic, job) || !automatic_take(scheduler, job))
        job_enter_next(scheduler, job);
}

void job_admit_beside(struct scheduler *scheduler, struct job *job, const struct job *served)
{
    job->serial = served->serial;
    job->turn = served->turn;
    waiters_count_up(scheduler, job);
    enter(scheduler, job);
    if (job->type != JOB_COMPUTE || served->type != JOB_COMPUTE)
        return;
    struct list *agenda = &scheduler->agenda.tasks;
    list_remove(agenda, &task_of(job)->on_agenda);
    list_put_before(agenda, &task_of(job)->on_agenda, &task_of(served)->on_agenda);
}

static void admit_all(struct scheduler *scheduler, bool patiently)
{
    if (scheduler->inbox.urgent)
        scheduler->inbox.urgent = false;
    bool any = inbox_drain(&scheduler->inbox, UINT64_MAX, admit, scheduler);
    if (scheduler->automatic.in_stretch && !patiently)
        automatic_interrupt(scheduler);
    else if (scheduler->automatic.in_stretch)
        automatic_review(scheduler);
    if (scheduler->agenda.weighty)
        agenda_review(scheduler, !any);
}

void admit_mail(struct scheduler *scheduler)
{
    admit_all(scheduler, false);
}

void admit_mail_patiently(struct scheduler *scheduler)
{
    admit_all(scheduler, true);
}

void admit_mail_sparingly(struct scheduler *scheduler, const struct job_queue *ready)
{
    if (scheduler->agenda.weighty ||
        atomic_load_explicit(&scheduler->inbox.urgent, memory_order_relaxed))
        admit_mail_patiently(scheduler);
    while (!ready->count && inbox_drain(&scheduler->inbox, HANDFUL, admit, scheduler))
        ;
    if (!ready->count && scheduler->automatic.in_stretch && !inbox_mail(&scheduler->inbox))
        automatic_review(scheduler);
}

void job_admit(struct scheduler *scheduler, struct job *job)
{
    admit_mail(scheduler);
    admit(scheduler, job);
}

void task_count_as_pending(struct scheduler *scheduler, berth_task *task)
{
    /* Waits that are under way did not count it, so it must come after them. */
    admit_mail(scheduler);
    task->job.serial = scheduler->next_serial++;
    count_as_pending(scheduler, task);
}

void count_started(struct scheduler *scheduler, const berth_task *task)
{
    if (task->device == ON_HOST) {
        scheduler->counters.tasks_on_host += !task->auxiliary;
    } else {
        scheduler->counters.tasks_on_device += !task->auxiliary && !task->job.uncounted;
        scheduler->devices_used |= BIT(task->device);
    }
}

static void all_ready(struct scheduler *scheduler, struct queue *ready)
{
    for (struct job *job; (job = QUEUE_POP(ready, struct job, node));)
        task_ready(scheduler, task_of(job));
}

void task_move_access(struct scheduler *scheduler, struct access *access, berth_data *to,
                      berth_mode mode)
{
    berth_data *from = access->data;
    from->unissued--;
    from->users--;
    to->unissued++;
    to->users++;
    struct queue ready = {0};
    dependencies_move(access, to, mode, &ready);
    leave_if_due(scheduler, from);
    all_ready(scheduler, &ready);
}

void task_issued(struct scheduler *scheduler, berth_task *task)
{
    if (scheduler->tracer)
        trace_issued(scheduler->tracer, task);
    task->issued = true;
    scheduler->up_to_program -= task->up_to_program;
    if (task->job.type == JOB_COMPUTE)
        agenda_remove(&scheduler->agenda, task);
    struct queue ready = {0};
    dependencies_leave(task, &ready);
    if (task->reduces)
        reduction_leave(scheduler, task);
    all_ready(scheduler, &ready);
    EACH_DATUM(data, task) {
        data->unissued--;
        leave_if_due(scheduler, data);
    }
    if (task->fenced) {
        scheduler->unissued--;
        if (scheduler->hurry)
            waiters_count_down(scheduler, WAIT_ISSUED, task->job.serial, NULL);
    }
}

void job_finished(struct scheduler *scheduler, uint64_t serial, berth_group *group)
{
    scheduler->pending--;
    if (group)
        group->pending--;
    waiters_count_down(scheduler, WAIT_FINISHED, serial, group);
}

void group_drop(struct scheduler *scheduler, berth_group *group)
{
    if (--group->references)
        return;
    failure_keep_first(&scheduler->unreported, group->unreported);
    failure_drop(group->unreported);
    failure_drop(group->failure);
    list_remove(&scheduler->groups, &group->link);
    free(group);
}

void failure_announce(struct scheduler *scheduler, const berth_task *task, struct failure *failure)
{
    berth_group *group = task->group;
    if (group)
        failure_keep_first(&group->failure, failure);
    /* Whoever cancels a group needs no telling. */
    if (group ? failure->status != BERTH_ERROR_CANCELLED : !task->auxiliary)
        failure_keep_first(group ? &group->unreported : &scheduler->unreported, failure);
}

void task_retire(struct scheduler *scheduler, berth_task *task)
{
    if (scheduler->tracer)
        trace_retired(scheduler->tracer, task);
    if (task->failure)
        failure_announce(scheduler, task, task->failure);
    else if (task->weighty && task->device != ON_HOST && !task->abandoned)
        homeward_note_results(scheduler, task);
    failure_drop(task->failure);
    if (task->more_doubted)
        doubts_forget(scheduler, task);
    if (task->extras)
        status_word_give(scheduler, task->extras);
    struct team *team = task_team(task);
    if (team && --team->living == 0) {
        doubts_free(scheduler, &team->doubted);
        inbox_return_block(&scheduler->inbox, team, team->size_class);
    }
    placement_unbind(scheduler, task);
    EACH_DATUM(data, task)
        if (--data->users == 0 && data->stage == DATUM_DRAINED)
            job_schedule(scheduler, &data->farewell);

    uint64_t serial = task->job.serial;
    berth_group *group = task->group;
    bool pending = task->pending;
    struct segment *segment = task_launch(task) ? launch_release(scheduler, task) : NULL;
    inbox_return_task(&scheduler->inbox, task, task_window_places(task));
    if (segment)
        segment_drop(scheduler, segment);
    if (pending)
        job_finished(scheduler, serial, group);
    if (group)
        group_drop(scheduler, group);
}

void failure_count(struct scheduler *scheduler, const berth_task *task, struct failure *failure)
{
    if (task->auxiliary && !task->group)
        failure_keep_first(&scheduler->unreported, failure);
    else
        scheduler->counters.tasks_failed++;
}

bool task_adopt_failure(struct scheduler *scheduler, berth_task *task, struct failure *failure)
{
    if (!failure || task->failure) {
        failure_drop(failure);
        return false;
    }
    task->failure = failure;
    failure_count(scheduler, task, failure);
    return true;
}

void task_conclude(struct scheduler *scheduler, berth_task *task)
{
    if (task->failure)
        spoil_outputs(scheduler, task);
    else if (task->tick)
        coherence_publish_lengths(task);
    residency_release(scheduler, task, (struct stamp){0});
    task_issued(scheduler, task);
    task_retire(scheduler, task);
}

void task_abandon(struct scheduler *scheduler, berth_task *task)
{
    if (task->blocked_accesses) {
        dependencies_unfollow(task);
        /* It was never placed, so it weighs on no device. */
        task->device = ON_HOST;
    }
    EACH_BIT(device, scheduler->devices)
        claimants_remove(&scheduler_device_memory(scheduler, device)->claimants, task);
    task_conclude(scheduler, task);
}
