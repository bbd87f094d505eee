#include "scheduler/deadlock.h"

#include "scheduler/dependencies.h"
#include "scheduler/opening.h"
#include "scheduler/replay/launch.h"
#include "scheduler/residency.h"

/* Tasks that wait for memory are stuck if the caller's open tasks hold all that is lent. */
static void add_starved(struct scheduler *scheduler, struct task_chain *stuck)
{
    EACH_BIT(device, scheduler->devices) {
        struct memory *memory = scheduler_device_memory(scheduler, device);
        uint64_t own = 0;
        LIST_EACH(opening, &scheduler->openings, struct opening, link)
            if (opening->task->stuck)
                own += residency_claims(opening->task, (int)device);
        if (own == memory->claimants.lent)
            QUEUE_EACH(job, &memory->claimants.outlent, struct job, node)
                dependencies_add_stuck(stuck, task_of(job));
    }
}

static bool waits_for_job(const struct waiter *waiter, const struct job *job)
{
    if (waiter->kind == WAIT_JOB)
        return waiter->job == job;
    if (job->serial >= waiter->before)
        return false;
    if (job->type == JOB_RELEASE)
        return waiter->kind == WAIT_FINISHED && !waiter->group;
    const berth_task *task = task_of(job);
    if (waiter->kind == WAIT_ISSUED)
        return task->fenced;
    return task->pending && (!waiter->group || waiter->group == task->group);
}

static bool waits_for_task(const struct waiter *waiter, const berth_task *task)
{
    EACH_DATUM(data, task)
        if (data->stage == DATUM_DOOMED && waits_for_job(waiter, &data->farewell))
            return true;
    return waits_for_job(waiter, &task->job);
}

berth_status deadlock_check(struct scheduler *scheduler, const struct waiter *waiter)
{
    struct task_chain stuck = {0};
    LIST_EACH(opening, &scheduler->openings, struct opening, link)
        if (pthread_equal(opening->owner, pthread_self()))
            for (berth_task *task = opening->task; task; task = opening_next(task))
                dependencies_add_stuck(&stuck, task);
    const berth_task *own = stuck.first;
    if (!own)
        return BERTH_OK;
    add_starved(scheduler, &stuck);
    dependencies_find_stuck(&stuck);

    bool waited_for = false;
    uint64_t in_window = 0;
    CHAIN_EACH(task, &stuck) {
        task->stuck = false;
        waited_for |= waits_for_task(waiter, task);
        in_window += task_window_places(task);
    }
    bool full = waiter->kind == WAIT_ROOM && in_window >= scheduler->window;
    if (!waited_for && !full)
        return BERTH_OK;
    return FAIL(BERTH_ERROR_DEADLOCK, "%s is stuck behind this thread's own %s \"%s\"%s",
                full ? "the window is full, and all of it" : "the wait",
                own->lease ? "lease on datum" : "open task",
                own->lease ? datum_name(own->accesses->data) : own->name,
                scheduler->openings.first != scheduler->openings.last ? ", or another" : "");
}

berth_status deadlock_check_nothing_held(struct scheduler *scheduler)
{
    LIST_EACH(opening, &scheduler->openings, struct opening, link)
        if (pthread_equal(opening->owner, pthread_self()))
            return FAIL(BERTH_ERROR_DEADLOCK, "it would block, and this thread holds %s",
                        opening->task->lease ? "a lease" : "an open task");
    return BERTH_OK;
}
