#include "runtime/open.h"

#include "runtime/data.h"
#include "runtime/post.h"
#include "runtime/replay/recording.h"
#include "scheduler/body.h"
#include "scheduler/opening.h"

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

static berth_status begin(const struct draft *draft, berth_task **task)
{
    berth_context *context = draft->context;
    struct scheduler *scheduler = &context->scheduler;
    berth_task *made = NULL;
    lock_take(&context->submission);
    berth_status status = draft_admit(draft, &made);
    if (status != BERTH_OK) {
        lock_drop(&context->submission);
        return status;
    }
    /* A lease that writes the home makes it current, so no wait need queue behind it to do that.
     * One that commutes may not be the last to write. */
    berth_data *at_home = NULL;
    if (made->lease && access_writes(made->accesses) && !made->takes_turns &&
        made->accesses->memory == made->accesses->data->home_memory)
        data_settle(at_home = made->accesses->data);

    post_and_hold(context, &made->job);
    status = opening_begin(scheduler, made);
    scheduler_unlock(scheduler);
    if (status != BERTH_OK) {
        lock_take(&context->submission);
        if (at_home)
            data_unsettle(at_home);
        note_refused_writes(draft);
        lock_drop(&context->submission);
    }
    TRY(status);

    if (made->device == ON_HOST)
        body_declare_on_host(scheduler->machine, made);
    made->extras->opening->edition = message_edition();
    *task = made;
    return BERTH_OK;
}

static berth_status end(berth_task *task, struct failure *failure)
{
    struct scheduler *scheduler = task->extras->opening->scheduler;
    if (task->device == ON_HOST) {
        machine_host_done(scheduler->machine, task);
        failure = failure ? failure : status_word_outcome(task);
    }
    scheduler_lock(scheduler);
    opening_end(scheduler, task, failure);
    scheduler_unlock(scheduler);
    return scheduler_check_fault(scheduler);
}

berth_status berth_task_begin_sized(berth_context *context, const berth_task_desc *desc,
                                    berth_task_sizes sizes, berth_task **task)
{
    REQUIRE(context);
    REQUIRE(desc);
    REQUIRE(task);
    TRY(check_may_wait(context, "berth_task_begin"));
    struct draft draft = {.context = context, .type = JOB_OPEN};
    TRY(draft_check(&draft, desc, sizes));
    return begin(&draft, task);
}

berth_status berth_task_end(berth_task *task, berth_status outcome)
{
    REQUIRE(task);
    if (task->job.type != JOB_OPEN || task->body)
        return FAIL(BERTH_ERROR_INVALID, "task \"%s\" was not opened by berth_task_begin",
                    task->name);
    return end(task, body_outcome(task, outcome, task->extras->opening->edition));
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

/* A lease is an open task with one dependency, under another name. */
static berth_status acquire(berth_dep dep, berth_exec on, berth_lease **lease)
{
    static const berth_kind kind = {.name = "a lease"};
    struct draft draft = {.context = dep.data->context, .type = JOB_OPEN, .lease = true};
    berth_task_desc desc = {.kind = &kind, .on = on, .deps = &dep, .dep_count = 1};
    berth_task *task;
    TRY(draft_check(&draft, &desc, berth_task_sizes_here()));
    TRY(begin(&draft, &task));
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
