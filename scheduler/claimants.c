#include "scheduler/claimants.h"

#include "scheduler/lifecycle.h"

static void feed_one(struct scheduler *scheduler, struct claimants *claimants)
{
    struct job *job = QUEUE_POP(&claimants->starved, struct job, node);
    if (!job)
        return;
    claimants->fed++;
    task_of(job)->fed_by = memory_base(CONTAINER(claimants, struct memory, claimants)->id);
    job_schedule(scheduler, job);
}

static void feed_if_none_will(struct scheduler *scheduler, struct claimants *claimants)
{
    if (claimants->claims == claimants->lent && !claimants->fed)
        feed_one(scheduler, claimants);
}

static struct claimants *claimants_of(struct scheduler *scheduler, uint64_t device)
{
    return &scheduler_device_memory(scheduler, device)->claimants;
}

void claims_make(struct scheduler *scheduler, uint64_t devices)
{
    EACH_BIT(device, devices)
        claimants_of(scheduler, device)->claims++;
}

void claims_end(struct scheduler *scheduler, uint64_t devices)
{
    EACH_BIT(device, devices) {
        struct claimants *claimants = claimants_of(scheduler, device);
        claimants->claims--;
        if (!claimants->fed)
            feed_one(scheduler, claimants);
    }
}

void claims_withdraw(struct scheduler *scheduler, uint64_t devices)
{
    EACH_BIT(device, devices) {
        claimants_of(scheduler, device)->claims--;
        feed_if_none_will(scheduler, claimants_of(scheduler, device));
    }
}

void claims_lend(struct scheduler *scheduler, struct claimants *claimants, uint64_t count)
{
    claimants->lent += count;
    feed_if_none_will(scheduler, claimants);
}

static void requeue_outlent(struct claimants *claimants)
{
    for (struct node *node; (node = queue_pop(&claimants->outlent));)
        queue_push(&claimants->starved, node);
}

void claims_take_back(struct claimants *claimants, uint64_t count)
{
    claimants->lent -= count;
    if (count)
        requeue_outlent(claimants);
}

void claimants_note_room(struct scheduler *scheduler, uint64_t devices)
{
    EACH_BIT(device, devices) {
        struct claimants *claimants = claimants_of(scheduler, device);
        requeue_outlent(claimants);
        if (!claimants->fed)
            feed_one(scheduler, claimants);
    }
}

void claimants_queue(struct claimants *claimants, berth_task *task)
{
    queue_push(claimants->claims == claimants->lent ? &claimants->outlent : &claimants->starved,
               &task->job.node);
}

void claimants_remove(struct claimants *claimants, berth_task *task)
{
    struct queue all = queue_take(&claimants->outlent);
    for (struct node *node; (node = queue_pop(&all));)
        if (node != &task->job.node)
            queue_push(&claimants->outlent, node);
}

void claimant_tried(struct scheduler *scheduler, berth_task *task, bool found_room)
{
    struct claimants *claimants = &scheduler->memories[task->fed_by].claimants;
    task->fed_by = 0;
    claimants->fed--;
    (found_room ? feed_one : feed_if_none_will)(scheduler, claimants);
}
