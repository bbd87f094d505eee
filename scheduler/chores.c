#include "scheduler/chores.h"

#include "scheduler/broadcast.h"
#include "scheduler/coherence.h"
#include "scheduler/collective.h"
#include "scheduler/future/homeward.h"
#include "scheduler/home_pinning.h"
#include "scheduler/instances.h"
#include "scheduler/opening.h"
#include "scheduler/prepare.h"
#include "scheduler/regions.h"
#include "scheduler/residency.h"
#include "scheduler/shipment.h"
#include "scheduler/spoil.h"
#include "scheduler/trace/trace.h"
#include "scheduler/transfer.h"
#include "scheduler/waiter.h"

/* Each chore returns BERTH_NOT_READY to be parked and called again, or else has seen to its job. */

static berth_status write_home(struct scheduler *scheduler, const struct job *job, berth_data *data)
{
    homeward_forget(scheduler, data);
    if (!data->writes_back || scheduler->fault)
        return BERTH_OK;
    for (;;) {
        berth_data *relay = NULL;
        berth_status status = coherence_write_home(scheduler, job, data, &relay);
        if (!relay)
            return status;
        TRY(instance_ensure(scheduler, job, data, MEMORY_PINNED));
    }
}

/* Nobody asked for a write-back by name, so its failure goes to the context too. */
static struct failure *write_back_failure(struct scheduler *scheduler, const struct job *job,
                                          const berth_data *data, berth_status status)
{
    set_message("writing datum \"%s\" home: %s", datum_name(data), berth_last_error());
    struct failure *failure = failure_new(status, job->serial);
    failure_keep_first(&scheduler->unreported, failure);
    scheduler->write_back_failed = true;
    return failure;
}

/* Successors need only that the copies are planned. The job itself lasts until they are done, and
 * keeps their stamp in `doubts`, for which it has no other use. */
static void start_lingering(struct scheduler *scheduler, berth_task *task, struct stamp copies)
{
    task->doubts = copies;
    residency_release(scheduler, task, (struct stamp){0});
    task_issued(scheduler, task);
}

static berth_status linger(struct scheduler *scheduler, berth_task *task)
{
    TRY(stamp_check_on_host(scheduler, task->doubts));
    waiter_finish(waiter_for(scheduler, &task->job), task->failure);
    failure_drop(task->failure);
    task->failure = NULL;
    task_retire(scheduler, task);
    return BERTH_OK;
}

static berth_status prefetch(struct scheduler *scheduler, berth_task *task)
{
    if (!task->issued) {
        berth_status status = prepare_task(scheduler, task);
        if (status == BERTH_NOT_READY)
            return status;
        memory_id memory = task_is_broadcast(task) ? NO_MEMORY : task->accesses->memory;
        start_lingering(scheduler, task, regions_last_writes(task->accesses->data, memory));
    }
    return linger(scheduler, task);
}

static berth_status start_write_back(struct scheduler *scheduler, berth_task *task)
{
    berth_data *data = task->accesses->data;
    if (!task->hasty)
        TRY(await_doubts(scheduler, data, NULL));
    berth_status status = write_home(scheduler, &task->job, data);
    if (status == BERTH_NOT_READY)
        return status;

    struct stamp writes =
        regions_last_writes(data, data->writes_back ? data->home_memory : NO_MEMORY);
    /* A fence's stream cannot wait for a copy by a CPU, so that must be over first. */
    if (task->fenced)
        TRY(stamp_check_on_host(scheduler, stamp_only_lanes(writes, BIT(LANE_MOVER))));
    task->failure = status == BERTH_OK ? failure_share(spoil_cause(data, NULL))
                                       : write_back_failure(scheduler, &task->job, data, status);
    start_lingering(scheduler, task, writes);
    return BERTH_OK;
}

static berth_status write_back(struct scheduler *scheduler, berth_task *task)
{
    if (!task->issued && homeward_puts_off(scheduler, task))
        return BERTH_OK;
    if (!task->issued)
        TRY(start_write_back(scheduler, task));
    return linger(scheduler, task);
}

static berth_status keep(struct scheduler *scheduler, berth_task *task)
{
    struct access *access = task->accesses;
    berth_status status = residency_acquire(scheduler, task);
    if (status == BERTH_NOT_READY)
        return status;
    if (status != BERTH_OK)
        task->failure = failure_new(status, task->job.serial);
    else
        instance_set_kept(scheduler, datum_instance(access->data, access->memory), true);
    struct waiter *keeper = waiter_for(scheduler, &task->job);
    if (keeper)
        keeper->address = access->address;
    start_lingering(scheduler, task, (struct stamp){0});
    return linger(scheduler, task);
}

static void clear_datum(struct scheduler *scheduler, berth_data *data, struct failure *cause)
{
    regions_merge(scheduler, data);
    region_clear(&data->first_region, cause, ++scheduler->tick);
}

static berth_status discard(struct scheduler *scheduler, berth_task *task)
{
    berth_data *data = task->accesses->data;
    clear_datum(scheduler, data, NULL);
    if (!task->job.keeps_room)
        instances_drop(scheduler, data, false);
    task_conclude(scheduler, task);
    return BERTH_OK;
}

static berth_status fail_as_refused(struct scheduler *scheduler, berth_task *task)
{
    scheduler->counters.tasks_submitted++;
    task_adopt_failure(scheduler, task, failure_place(task->body_failure, task->job.serial, 0));
    task_conclude(scheduler, task);
    return BERTH_OK;
}

static berth_status drain_datum(struct scheduler *scheduler, berth_data *data)
{
    struct job *job = &data->farewell;
    if (data->writes_back || waiter_for(scheduler, job))
        TRY(await_doubts(scheduler, data, NULL));
    berth_status status = write_home(scheduler, job, data);
    if (status == BERTH_NOT_READY)
        return status;
    if (status != BERTH_OK) {
        struct failure *failure = write_back_failure(scheduler, job, data, status);
        clear_datum(scheduler, data, failure);
        failure_drop(failure);
    }
    instances_drop(scheduler, data, true);

    needs_begin(scheduler, data->home.address || data->slow_release ? job : NULL);
    EACH_REGION_IN(region, data, NULL)
        if (region->replicas)
            needs_add_for(scheduler, region->replicas, true);
    return needs_check_on_host(scheduler);
}

static berth_status release(struct scheduler *scheduler, berth_data *data)
{
    if (data->stage == DATUM_LEAVING)
        TRY(drain_datum(scheduler, data));
    data->stage = DATUM_DRAINED;
    if (data->users)
        return BERTH_OK;

    home_unpin(scheduler, data);
    struct failure *cause = failure_share(spoil_cause(data, NULL));
    struct waiter *unwrapper = waiter_for(scheduler, &data->farewell);
    uint64_t serial = data->farewell.serial;
    clear_datum(scheduler, data, NULL);
    regions_drop_replicas(scheduler, data, data->home_memory);
    if (unwrapper)
        unwrapper->job = NULL;
    if (scheduler->tracer)
        trace_datum_gone(scheduler->tracer, data);

    scheduler_unlock(scheduler);
    scheduler->forget(data);
    scheduler_lock(scheduler);
    waiter_finish(unwrapper, cause);
    failure_drop(cause);
    job_finished(scheduler, serial, NULL);
    return BERTH_OK;
}

static berth_status advance(struct scheduler *scheduler, struct job *job)
{
    switch (job->type) {
    case JOB_COMPUTE:
        collective_plan(scheduler, task_of(job));
        return BERTH_OK;
    case JOB_OPEN:
        return opening_grant(scheduler, task_of(job));
    case JOB_PREFETCH:
        return prefetch(scheduler, task_of(job));
    case JOB_KEEP:
        return keep(scheduler, task_of(job));
    case JOB_WRITE_BACK:
        return write_back(scheduler, task_of(job));
    case JOB_COPY:
        return shipment_advance(scheduler, task_of(job));
    case JOB_DISCARD:
        return discard(scheduler, task_of(job));
    case JOB_REFUSAL:
        return fail_as_refused(scheduler, task_of(job));
    default:
        return release(scheduler, CONTAINER(job, berth_data, farewell));
    }
}

void chore_run(struct scheduler *scheduler, struct job *job)
{
    if (advance(scheduler, job) == BERTH_NOT_READY)
        job_park(scheduler, job);
}

void chores_run_all(struct scheduler *scheduler)
{
    for (struct job *job; (job = job_queue_pop(&scheduler->chores));)
        chore_run(scheduler, job);
}
