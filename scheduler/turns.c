#include "scheduler/turns.h"

#include "scheduler/dependencies.h"

enum {
    MOST_REBUFFS = 8
};

#define EACH_TURN(item, task)                             \
    for (struct turn *item = (task)->extras->turns->each; \
         (item) < (task)->extras->turns->each + (task)->extras->turns->count; (item)++)

/* Looks back from `other` for another task's turn that overlaps the access. */
static struct turn *find_rival(const struct access *access, struct turn *other)
{
    while (other && (access_task(other->access) == access_task(access) ||
                     !boxes_overlap(access->data, other->access->box, access->box)))
        other = other->older;
    return other;
}

static struct turn *first_rival(const berth_task *task)
{
    bool claimed = task->extras->turns->claimed;
    EACH_TURN(turn, task)
    {
        struct turn *rival =
            find_rival(turn->access, claimed ? turn->older : turn->access->data->newest_turn);
        if (rival)
            return rival;
    }
    return NULL;
}

static void claim(berth_task *task)
{
    task->extras->turns->claimed = true;
    EACH_TURN(turn, task)
    {
        berth_data *data = turn->access->data;
        turn->older = data->newest_turn;
        if (turn->older)
            turn->older->newer = turn;
        data->newest_turn = turn;
    }
}

bool turns_take(berth_task *task)
{
    struct turns *turns = task->extras->turns;
    struct turn *rival = first_rival(task);
    if (!turns->claimed && (!rival || ++turns->rebuffs == MOST_REBUFFS))
        claim(task);
    if (rival)
        dependencies_wait_in(turns->claimed ? &rival->insisting : &rival->waiting, task);
    turns->queued = rival != NULL;
    task->blocked_accesses = turns->queued;
    return !rival;
}

static void retry_first(struct queue *queue, struct queue *ready)
{
    struct job *job = QUEUE_POP(queue, struct job, node);
    if (turns_take(task_of(job)))
        queue_push(ready, &job->node);
}

/* Once a turn covers the one that has ended, all who still wait can pass to it untried. */
static void pass_on(struct turn *ended, struct queue *ready)
{
    const struct access *access = ended->access;
    while (ended->insisting.first)
        retry_first(&ended->insisting, ready);
    while (ended->waiting.first) {
        struct turn *heir = find_rival(access, access->data->newest_turn);
        if (heir && box_covers(access->data, heir->access->box, access->box))
            queue_put_before(&heir->waiting, queue_take(&ended->waiting));
        else
            retry_first(&ended->waiting, ready);
    }
}

void turns_end(berth_task *task, struct queue *ready)
{
    if (!task->extras->turns->claimed)
        return;
    EACH_TURN(turn, task)
    {
        *(turn->newer ? &turn->newer->older : &turn->access->data->newest_turn) = turn->older;
        if (turn->older)
            turn->older->newer = turn->newer;
    }
    EACH_TURN(turn, task)
    pass_on(turn, ready);
}

void turns_forgo(berth_task *task)
{
    if (!task->extras->turns->queued)
        return;
    EACH_TURN(turn, task)
    for (struct turn *other = turn->access->data->newest_turn; other; other = other->older) {
        queue_remove(&other->insisting, &task->job.node);
        queue_remove(&other->waiting, &task->job.node);
    }
}

void turns_find_stuck(struct task_chain *stuck, const berth_task *task)
{
    EACH_TURN(turn, task)
    {
        dependencies_add_all_stuck(stuck, &turn->insisting);
        dependencies_add_all_stuck(stuck, &turn->waiting);
    }
}
