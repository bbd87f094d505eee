#include "runtime/post.h"

#include "scheduler/body.h"
#include "scheduler/chores.h"
#include "scheduler/replay/launch.h"
#include "scheduler/stepper.h"
#include "scheduler/team.h"
#include "scheduler/waiter.h"

#include <inttypes.h>

_Thread_local berth_context *post_overfilling;

berth_status post_wait_for_room(berth_context *context, bool may_block)
{
    struct scheduler *scheduler = &context->scheduler;
    struct inbox *inbox = &scheduler->inbox;
    if (post_overfilling == context)
        return BERTH_OK;
    if (may_block && in_callback())
        return FAIL(BERTH_ERROR_DEADLOCK,
                    "the window of %" PRIu64
                    " tasks is full, and a body or a callback may not block",
                    scheduler->window);
    do {
        uint64_t exits = inbox->sender.window_entries - scheduler->window + 1;
        lock_drop(&context->submission);
        scheduler_lock(scheduler);
        /* In virtual time, a caller that keeps trying is what moves things on. */
        berth_status status =
            may_block ? wait_for_room(scheduler, exits) : wait_until_finished(scheduler, NULL, 0);
        scheduler_unlock(scheduler);
        lock_take(&context->submission);
        if (!may_block)
            return FAIL(BERTH_NOT_READY, "the window of %" PRIu64 " tasks is full",
                        scheduler->window);
        TRY(status);
    } while (!inbox_window_has_room(inbox, scheduler->window));
    return BERTH_OK;
}

/* The device whose streams a chore on the memory needs. */
static int chore_device(struct scheduler *scheduler, memory_id memory)
{
    if (is_composite_memory(memory))
        return (int)lowest_bit(
            annex_of(&scheduler->annexes, memory)->mosaic->composite->grid->devices);
    if (memory == MEMORY_OF_TASK)
        return ON_ANY_DEVICE;
    return is_device_memory(memory) ? memory_device(memory) : ON_HOST;
}

berth_task *post_new_chore_with(berth_data *data, enum job_type type, memory_id memory,
                                size_t bytes)
{
    struct scheduler *scheduler = &data->context->scheduler;
    berth_task *task = inbox_new_task(&scheduler->inbox, sizeof *task + bytes);
    if (!task)
        return NULL;
    task->job.type = type;
    task->name = datum_name(data);
    task->device = (int8_t)chore_device(scheduler, memory);
    return task;
}

berth_task *post_new_chore(berth_data *data, enum job_type type, berth_mode mode, memory_id memory)
{
    berth_task *task = post_new_chore_with(data, type, memory, sizeof(struct access));
    if (task)
        task->accesses[task->access_count++] = (struct access){.data = data,
                                                               .memory = memory,
                                                               .mode = mode & BERTH_UPDATE,
                                                               .gates = mode != BERTH_READ};
    return task;
}

void post_job(berth_context *context, struct job *job)
{
    struct scheduler *scheduler = &context->scheduler;
    while (!inbox_post(&scheduler->inbox, job)) {
        scheduler_lock(scheduler);
        admit_mail_patiently(scheduler);
        scheduler_unlock(scheduler);
    }
}

static void interleave(struct scheduler *scheduler)
{
    if (scheduler->machine->stepped && !in_callback()) {
        scheduler_lock(scheduler);
        stepper_interleave(scheduler);
        scheduler_unlock(scheduler);
    }
}

void post_in_window(berth_context *context, berth_task *task)
{
    struct scheduler *scheduler = &context->scheduler;
    bool for_workers = task->device == ON_HOST && task->job.type == JOB_COMPUTE;
    bool for_io = task->io;
    struct gpu *gpu = task->device >= 0 ? &scheduler->gpus[task->device] : NULL;
    task->in_window = true;
    scheduler->inbox.sender.window_entries += task_window_places(task);
    post_job(context, &task->job);
    lock_drop(&context->submission);

    if (for_io)
        bell_ring(&scheduler->io.mail);
    else if (for_workers)
        bell_ring(&scheduler->workers.mail);
    else if (gpu)
        role_call(&gpu->dispatcher);
    else
        chores_delegate(scheduler);

    interleave(scheduler);
}

void post_members(berth_context *context, berth_task *first)
{
    struct scheduler *scheduler = &context->scheduler;
    const struct grid *grid = task_member(first)->grid;
    for (berth_task *task = first; task; task = task_member(task)->next)
        task->in_window = true;
    scheduler->inbox.sender.window_entries += grid->count;
    for (berth_task *task = first, *next; task; task = next) {
        next = task_member(task)->next;
        post_job(context, &task->job);
    }
    lock_drop(&context->submission);

    EACH_BIT(device, grid->devices)
        role_call(&scheduler->gpus[device].dispatcher);
    if (grid->has_host)
        bell_ring(&scheduler->workers.mail);
    interleave(scheduler);
}

void post_and_hold(berth_context *context, struct job *job)
{
    scheduler_lock(&context->scheduler);
    job_admit(&context->scheduler, job);
    lock_drop(&context->submission);
}

berth_status post_and_wait(berth_context *context, struct job *job, void **address)
{
    post_and_hold(context, job);
    berth_status status = wait_for_job(&context->scheduler, job, address);
    scheduler_unlock(&context->scheduler);
    return status == BERTH_OK ? scheduler_check_fault(&context->scheduler) : status;
}
