#include "scheduler/replay/unroll.h"

#include "scheduler/chores.h"
#include "scheduler/replay/launch.h"
#include "scheduler/replay/likeness.h"
#include "scheduler/residency.h"
#include "scheduler/spoil.h"
#include "scheduler/waiter.h"

#include <stdlib.h>

static bool clone_steps(const struct segment *segment, struct queue *clones)
{
    VECTOR_EACH(step, &segment->steps) {
        berth_task *clone = task_clone(step->task);
        if (!clone) {
            for (struct node *made; (made = queue_pop(clones));)
                free(made);
            return false;
        }
        queue_push(clones, &clone->job.node);
    }
    return true;
}

static bool is_first_on_datum(const struct access *access)
{
    return !access->index || access[-1].data != access->data;
}

/* Takes the launch's accesses, and all later ones, off their queues for a moment. The first of each
 * run remembers the last. */
static void lift_accesses(berth_task *task)
{
    EACH_ACCESS(access, task)
        if (is_first_on_datum(access)) {
            struct list *queue = &access->data->accesses;
            struct link *earlier = access->link.previous;
            access->link.previous = queue->last;
            *(earlier ? &earlier->next : &queue->first) = NULL;
            queue->last = earlier;
        }
}

static void put_accesses_back(berth_task *task)
{
    EACH_ACCESS(access, task)
        if (is_first_on_datum(access)) {
            struct list *queue = &access->data->accesses;
            struct link *last = access->link.previous;
            access->link.previous = queue->last;
            *(queue->last ? &queue->last->next : &queue->first) = &access->link;
            queue->last = last;
        }
}

static void admit_steps(struct scheduler *scheduler, berth_task *task, struct queue *clones)
{
    scheduler->counters.tasks_submitted -= task_launch(task)->segment->callers_tasks;
    lift_accesses(task);
    uint16_t step = 0;
    for (struct job *job; (job = QUEUE_POP(clones, struct job, node));) {
        job->step = step++;
        task_of(job)->in_window = task->in_window;
        job_admit_beside(scheduler, job, &task->job);
    }
    put_accesses_back(task);
    task->in_window = false;
    if (scheduler->chores.count)
        chores_delegate(scheduler);
}

void unroll(struct scheduler *scheduler, berth_task *task)
{
    const struct segment *segment = task_launch(task)->segment;
    struct queue clones = {0};
    failure_drop(task->failure);
    task->failure = NULL;
    residency_release(scheduler, task, (struct stamp){0});
    if (segment->looped) {
        waiter_finish(waiter_for(scheduler, &task->job), NULL);
    } else if (clone_steps(segment, &clones)) {
        admit_steps(scheduler, task, &clones);
    } else {
        task_adopt_failure(scheduler, task, failure_new(NO_HEAP("replay"), task->job.serial));
        spoil_outputs(scheduler, task);
    }
    /* Its followers then look again for whom to follow. */
    task->abandoned = true;
    task_issued(scheduler, task);
}
