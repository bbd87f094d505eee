#include "scheduler/reduction.h"

#include "scheduler/body.h"
#include "scheduler/dependencies.h"
#include "scheduler/lifecycle.h"
#include "scheduler/regions.h"
#include "support/heap.h"

#include <stdio.h>

/* A reduction's copies on a device take no more than this part of its budget, unless one does. */
enum {
    BUDGET_DIVISOR = 4
};

static struct private_copy *copy_of(const berth_data *data)
{
    return data->is_private_copy ? CONTAINER(data, struct private_copy, datum) : NULL;
}

/* As many as can be in use at once. */
static unsigned most_copies(const struct scheduler *scheduler, const berth_data *target, int device)
{
    if (device == ON_HOST)
        return scheduler->workers.count;
    uint64_t room = scheduler_device_memory(scheduler, (uint64_t)device)->budget / BUDGET_DIVISOR;
    return (unsigned)max_u64(1,
                             min_u64(scheduler->compute_lanes, room / block_bytes(target->bytes)));
}

static void shape_like(berth_data *data, const berth_data *target)
{
    data->context = target->context;
    data->bytes = datum_box_bytes(target, NULL);
    data->element_size = target->element_size;
    data->dtype = target->dtype;
    data->rank = target->rank;
    data->home_memory = NO_MEMORY;
    data->is_private_copy = true;
    for (unsigned axis = 0; axis < data->rank; axis++)
        data->axes[axis].extent = target->axes[axis].extent;
    (void)snprintf(datum_name(data), COPY_NAME_BYTES, "%s", datum_name(target));
}

berth_task *copy_begin_task(struct private_copy *copy, struct task_room *room,
                            const berth_task *served)
{
    berth_task *task = (berth_task *)room->bytes;
    reducer_begin_task(task, &copy->reducer);
    task->size_class = NOT_A_BLOCK;
    task->job.priority = served->job.priority;
    return task;
}

/* Its first holder is the task that sets it to the identity. Returns false with no memory. */
static bool add_copy(struct scheduler *scheduler, struct reduction *reduction,
                     const berth_task *contributor)
{
    struct private_copy *copy = pool_take(&scheduler->private_copies);
    if (!copy)
        return false;
    copy->reducer = reduction->reducer;
    copy->bench = reduction_bench(reduction, contributor->device);
    copy->next = copy->bench->copies;
    copy->bench->copies = copy;
    copy->bench->count++;
    copy->bench->coming++;
    shape_like(copy_datum(copy), reduction->target);

    berth_task *identity = copy_begin_task(copy, &copy->identity, contributor);
    identity->reduces = true;
    reducer_add_access(identity, copy_datum(copy), BERTH_WRITE);
    reducer_place_task(scheduler, identity, contributor->device);
    copy->holder = identity;
    job_admit_beside(scheduler, &identity->job, &contributor->job);
    return true;
}

/* A task takes its copies in one order, so holding some while it waits cannot deadlock. Those of a
 * spoiled reduction are skipped, and need none. */
static struct access *next_to_seat(berth_task *task)
{
    struct access *next = NULL;
    EACH_ACCESS(access, task)
        if (access->commutes && access->data->stands_in && !access->data->first_region.spoiled &&
            (!next || (uintptr_t)access->data < (uintptr_t)next->data))
            next = access;
    return next;
}

/* Those that counted on a copy which will not come must look again. */
static void resume_all(struct scheduler *scheduler, struct bench *bench)
{
    struct queue waiting = queue_take(&bench->waiting);
    for (struct job *job; (job = QUEUE_POP(&waiting, struct job, node));)
        job_schedule(scheduler, job);
}

static memory_id own_memory(const berth_task *task)
{
    if (task->device == ON_HOST)
        return MEMORY_OF_HOST;
    /* That of a caller's CUDA context, if it runs in one. */
    return task->extras ? task->extras->scratch_memory : (memory_id)MEMORY_OF_TASK;
}

static void sit(struct scheduler *scheduler, struct access *access, struct private_copy *copy)
{
    berth_task *task = access_task(access);
    struct bench *bench = copy->bench;
    bool open = task->job.type == JOB_OPEN;
    copy->holder = task;
    copy->used = true;
    bench->count -= open;
    access->memory = own_memory(task);
    task_move_access(scheduler, access, copy_datum(copy), BERTH_UPDATE);
    if (open)
        resume_all(scheduler, bench);
}

/* A contributor would queue behind the last one, where a new copy would let the two overlap. */
static bool is_in_use(const struct scheduler *scheduler, struct private_copy *copy)
{
    for (const struct replica *replica = copy_datum(copy)->first_region.replicas; replica;
         replica = replica->next)
        if (copy->used && replica->valid && !stamp_settled(scheduler, replica->written))
            return true;
    return false;
}

static void spoil_for_want_of_memory(struct scheduler *scheduler, const berth_task *task,
                                     struct reduction *reduction)
{
    struct failure *failure = task_failure_new(task, NO_HEAP("a private copy"));
    region_clear(&reduction->stand_in->first_region, failure, ++scheduler->tick);
    failure_drop(failure);
    scheduler->has_spoiled = true;
    for (int device = ON_HOST; device < scheduler->machine->device_count; device++)
        resume_all(scheduler, reduction_bench(reduction, device));
}

bool reduction_seat(struct scheduler *scheduler, berth_task *task)
{
    for (struct access *access; (access = next_to_seat(task));) {
        task->roams = false;
        struct reduction *reduction = access->data->reduction;
        struct bench *bench = reduction_bench(reduction, task->device);
        struct private_copy *idle = CONTAINER(bench->idle.first, struct private_copy, node);
        bool added = (!idle || is_in_use(scheduler, idle)) &&
                     bench->count < most_copies(scheduler, reduction->target, task->device) &&
                     add_copy(scheduler, reduction, task);
        if (added || (!idle && bench->count)) {
            dependencies_wait_in(&bench->waiting, task);
            return false;
        }
        if (idle)
            sit(scheduler, access, QUEUE_POP(&bench->idle, struct private_copy, node));
        else
            spoil_for_want_of_memory(scheduler, task, reduction);
    }
    return true;
}

/* The next idle copy, unless it is worth waiting for a new one that is on its way. */
static struct private_copy *take_idle(const struct scheduler *scheduler, struct bench *bench)
{
    struct private_copy *idle = CONTAINER(bench->idle.first, struct private_copy, node);
    if (!idle || (bench->coming && is_in_use(scheduler, idle)))
        return NULL;
    queue_pop(&bench->idle);
    return idle;
}

static void hand_on(struct scheduler *scheduler, struct private_copy *copy)
{
    struct bench *bench = copy->bench;
    bench->count += copy->holder->job.type == JOB_OPEN;
    bench->coming -= !copy->used;
    copy->holder = NULL;
    if (copy->used)
        queue_push(&bench->idle, &copy->node);
    else
        queue_put_before(&bench->idle, (struct queue){&copy->node, &copy->node});
    while (bench->waiting.first && (copy = take_idle(scheduler, bench))) {
        berth_task *next = task_of(QUEUE_POP(&bench->waiting, struct job, node));
        sit(scheduler, next_to_seat(next), copy);
        job_schedule(scheduler, &next->job);
    }
}

void reduction_leave(struct scheduler *scheduler, berth_task *task)
{
    /* Only an open task can be called off while it waits. */
    EACH_ACCESS(access, task)
        if (access->data->stands_in && task->job.type == JOB_OPEN)
            queue_remove(&reduction_bench(access->data->reduction, task->device)->waiting,
                         &task->job.node);
    EACH_ACCESS(access, task) {
        struct private_copy *copy = copy_of(access->data);
        if (copy && copy->bench)
            hand_on(scheduler, copy);
        /* A closer has passed on any failure, and the next reduction starts clean. */
        else if (access->data->stands_in && !access->commutes)
            region_clear(&access->data->first_region, NULL, ++scheduler->tick);
    }
}

static bool will_free_a_copy(const struct bench *bench)
{
    for (const struct private_copy *copy = bench->copies; copy; copy = copy->next)
        if (copy->holder && !copy->holder->stuck && copy->holder->job.type != JOB_OPEN)
            return true;
    return false;
}

void reduction_find_stuck(struct task_chain *stuck, const berth_task *task)
{
    EACH_ACCESS(access, task) {
        const struct private_copy *copy = copy_of(access->data);
        if (copy && copy->bench && !will_free_a_copy(copy->bench))
            dependencies_add_all_stuck(stuck, &copy->bench->waiting);
    }
}

void reduction_forget_copy(struct scheduler *scheduler, berth_data *data)
{
    scheduler_lock(scheduler);
    pool_give(&scheduler->private_copies, copy_of(data));
    scheduler_unlock(scheduler);
}
