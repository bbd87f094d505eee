#include "runtime/open.h"

#include "runtime/cluster/calls.h"
#include "runtime/data.h"
#include "runtime/grid_task.h"
#include "runtime/post.h"
#include "runtime/replay/recording.h"
#include "scheduler/body.h"
#include "scheduler/chores.h"
#include "scheduler/lifecycle.h"
#include "scheduler/opening.h"
#include "scheduler/pledges.h"

#include <berth/interrupter.h>

/* Call it with the submission lock. */
static void note_refused_writes(const struct draft *draft)
{
    berth_dep spare;
    for (size_t index = 0; index < draft->desc->dep_count; index++) {
        const berth_dep *dep = draft_dep(draft, index, &spare);
        if (dep->mode != BERTH_WRITE || dep->data->write_was_refused)
            continue;
        dep->data->write_was_refused = true;
        if (dep->data->recorded)
            recordings_outdate(dep->data);
    }
}

/* On success the caller holds the scheduler's lock. `at_home` is a datum that it has settled. */
static berth_status admit(const struct draft *draft, berth_task **task, berth_data **at_home)
{
    berth_context *context = draft->context;
    if (draft->grid)
        return grid_task_admit(draft, task);
    lock_take(&context->submission);
    berth_status status = draft_admit(draft, task);
    if (status != BERTH_OK) {
        lock_drop(&context->submission);
        return status;
    }
    /* A lease that writes the home makes it current, so no wait need queue behind it to do that.
     * One that commutes may not be the last to write. */
    berth_task *made = *task;
    if (made->lease && access_writes(made->accesses) && !made->takes_turns &&
        made->accesses->memory == made->accesses->data->home_memory)
        data_settle(*at_home = made->accesses->data);
    post_and_hold(context, &made->job);
    return BERTH_OK;
}

/* A task that has a body is watched as that runs. */
static struct watch *watch_caller(const berth_machine *machine, const berth_task *task)
{
    if (task->body)
        return NULL;
    return task->device == ON_HOST ? pledges_watch_now(machine->driver, task)
                                   : pledges_watch_stream(&machine->devices[task->device], task);
}

/* Call it with the scheduler's lock, which it lets go of. */
static berth_status take_over(struct scheduler *scheduler, berth_task *task)
{
    berth_status status = opening_begin(scheduler, task);
    scheduler_unlock(scheduler);
    TRY(status);
    if (task->device == ON_HOST) {
        body_declare_on_host(scheduler->machine, task);
        machine_host_entrusts(scheduler->machine, task);
    }
    task->extras->opening->watch = watch_caller(scheduler->machine, task);
    task->extras->opening->edition = message_edition();
    return BERTH_OK;
}

static berth_status begin(const struct draft *draft, berth_task **task)
{
    berth_context *context = draft->context;
    berth_task *made = NULL;
    berth_data *at_home = NULL;
    TRY(admit(draft, &made, &at_home));
    berth_status status = take_over(&context->scheduler, made);
    if (status == BERTH_OK) {
        *task = made;
        return BERTH_OK;
    }
    lock_take(&context->submission);
    if (at_home)
        data_unsettle(at_home);
    note_refused_writes(draft);
    lock_drop(&context->submission);
    return status;
}

/* The failure of the members that follow one which ends the task. */
static struct failure *cut_short(const berth_task *next, struct failure *cause)
{
    if (cause)
        return failure_share(cause);
    set_message("the task was ended before this member had been opened");
    return task_failure_new(next, BERTH_ERROR_TASK);
}

/* Takes over `failure`, which may be null. Later members are dropped, unless the task `goes_on`. */
static berth_status end_member(berth_task *task, struct failure *failure, bool goes_on)
{
    struct scheduler *scheduler = task->extras->opening->scheduler;
    berth_status kept = pledges_end_watch(scheduler->machine->driver, task->extras->opening->watch);
    if (kept != BERTH_OK && !failure)
        failure = task_failure_new(task, kept);
    if (task->device == ON_HOST) {
        machine_host_done(scheduler->machine, task);
        failure = failure ? failure : status_word_outcome(task);
    }
    scheduler_lock(scheduler);
    berth_task *rest = goes_on ? NULL : opening_next(task);
    struct failure *of_the_rest = rest ? cut_short(rest, failure) : NULL;
    opening_end(scheduler, task, failure);
    /* Only now: until it has ended, this member leads to them, and its write would clear the
     * failure that they leave. */
    opening_drop_members(scheduler, rest, of_the_rest);
    failure_drop(of_the_rest);
    if (in_callback())
        chores_delegate(scheduler);
    else
        chores_run_as_guest(scheduler);
    scheduler_unlock(scheduler);
    return scheduler_check_fault(scheduler);
}

static berth_status end(berth_task *task, struct failure *failure)
{
    return end_member(task, failure, false);
}

static berth_status check_is_open(const berth_task *task)
{
    REQUIRE(task);
    if (task->job.type != JOB_OPEN || task->body)
        return FAIL(BERTH_ERROR_INVALID, "task \"%s\" was not opened by berth_task_begin",
                    task->name);
    return BERTH_OK;
}

berth_status berth_task_begin_sized(berth_context *context, const berth_task_desc *desc,
                                    berth_task_sizes sizes, berth_task **task)
{
    REQUIRE(context);
    REQUIRE(desc);
    REQUIRE(task);
    TRY(check_may_wait(context, "berth_task_begin"));
    TRY(context_check_alone(context, "berth_task_begin"));
    struct draft draft = {.context = context, .type = JOB_OPEN};
    TRY(draft_check(&draft, desc, sizes));
    return begin(&draft, task);
}

berth_status berth_task_end(berth_task *task, berth_status outcome)
{
    TRY(check_is_open(task));
    return end(task, body_outcome(task, outcome, task->extras->opening->edition));
}

berth_status berth_task_next(berth_task **task)
{
    REQUIRE(task);
    TRY(check_is_open(*task));
    berth_task *member = *task, *next = opening_next(member);
    struct scheduler *scheduler = member->extras->opening->scheduler;
    TRY(check_may_block(CONTAINER(scheduler, berth_context, scheduler), __func__));
    *task = NULL;
    if (!next)
        return end(member, NULL);
    /* After a fault the next is refused with the same cause, which disposes of the rest. */
    end_member(member, NULL, true);
    scheduler_lock(scheduler);
    next->extras->opening->owner = pthread_self();
    task_unblock(scheduler, next);
    TRY(take_over(scheduler, next));
    *task = next;
    return BERTH_OK;
}

berth_status open_run_on_stream(struct draft *draft)
{
    berth_task *task;
    draft->type = JOB_OPEN;
    TRY(begin(draft, &task));

    struct device *device = &draft->context->scheduler.machine->devices[task->device];
    berth_status status = device_enter_insisting(device);
    if (status != BERTH_OK)
        return end(task, task_failure_new(task, status));
    struct failure *failure = body_launch(device, task);
    device_leave(device);
    return end(task, failure);
}

static berth_status begin_on_every_rank(const struct draft *draft, berth_task **task)
{
    const berth_dep *dep = draft->desc->deps;
    TRY(cluster_begin_acquire(dep->data, dep->mode));
    berth_interrupter *interrupter = berth_thread_set_interrupter(NULL);
    berth_status status = begin(draft, task);
    berth_thread_set_interrupter(interrupter);
    berth_status ended = cluster_end_acquire(dep->data, dep->mode);
    if (status == BERTH_OK && ended != BERTH_OK)
        return end(*task, NULL);
    return ended == BERTH_OK ? status : ended;
}

/* A lease is an open task with one dependency, under another name. */
static berth_status acquire(berth_dep dep, berth_exec on, berth_lease **lease)
{
    static const berth_kind kind = {.name = "a lease"};
    struct draft draft = {.context = dep.data->context, .type = JOB_OPEN, .lease = true};
    berth_task_desc desc = {.kind = &kind, .on = on, .deps = &dep, .dep_count = 1};
    berth_task *task;
    TRY(draft_check(&draft, &desc, berth_task_sizes_here()));
    TRY(dep.data->sharing ? begin_on_every_rank(&draft, &task) : begin(&draft, &task));
    *lease = (berth_lease *)task;
    return BERTH_OK;
}

berth_status berth_data_acquire(berth_data *data, berth_place place, berth_mode mode,
                                berth_lease **lease)
{
    REQUIRE(data);
    REQUIRE(lease);
    TRY(check_may_wait(data->context, __func__));
    return acquire((berth_dep){.data = data, .mode = mode, .place = place}, berth_exec_host(),
                   lease);
}

berth_status berth_data_acquire_on(berth_data *data, berth_place place, berth_mode mode,
                                   berth_stream stream, berth_lease **lease)
{
    REQUIRE(data);
    REQUIRE(lease);
    TRY(check_may_wait(data->context, __func__));
    return acquire((berth_dep){.data = data, .mode = mode, .place = place},
                   berth_exec_stream(stream), lease);
}

void *berth_lease_data(const berth_lease *lease)
{
    return berth_task_data((const berth_task *)lease, 0);
}

uint64_t berth_lease_stride(const berth_lease *lease, unsigned axis)
{
    return berth_task_stride((const berth_task *)lease, 0, axis);
}

uint64_t berth_lease_length(const berth_lease *lease)
{
    return berth_task_length((const berth_task *)lease, 0);
}

berth_status berth_lease_set_length(berth_lease *lease, uint64_t length)
{
    REQUIRE(lease);
    return berth_task_set_length((berth_task *)lease, 0, length);
}

berth_status berth_lease_release(berth_lease *lease)
{
    REQUIRE(lease);
    return end((berth_task *)lease, NULL);
}
