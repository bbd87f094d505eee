/* The tasks that have yet to be issued, and the plan for them: a turn for each, which ready queues,
 * eviction and prefetch all go by. A task that no plan has reached has its serial for a turn.
 *
 * A plan stands until it is used up, or much more of the program has come into view. Tasks too
 * slight to repay the effort get none. */
#ifndef BERTH_SCHEDULER_FUTURE_AGENDA_H
#define BERTH_SCHEDULER_FUTURE_AGENDA_H

#include "scheduler/future/outline.h"
#include "support/lull.h"

struct scheduler;

struct agenda {
    struct list tasks; /* in program order */
    uint64_t count;
    uint64_t weighty;       /* among those */
    uint64_t weighty_bytes; /* of data, from which on a task is */
    bool has_news;          /* a weighty task has come since the last plan */
    bool has_urgent_news;   /* or one that waits for a lower priority; or a wait on a group */

    uint64_t hastened; /* the steps of the plans that were made early for those */
    struct lull lull;  /* of submissions */

    uint64_t edition;
    uint64_t first_turn;
    uint32_t planned;
    uint64_t departed; /* since the plan was made */
    bool partial;      /* it could not take in every task */
    bool crowded;      /* its data outgrow the devices, so it must be kept to */
    struct outline outline;
};

void agenda_init(struct agenda *agenda, uint64_t budget);

static const float WEIGHTY_SECONDS = 20e-6F;

/* `bytes` are about those of the task's largest datum. */
static inline void agenda_add(struct agenda *agenda, berth_task *task, uint64_t bytes)
{
    list_append(&agenda->tasks, &task->on_agenda);
    agenda->count++;
    if (bytes < agenda->weighty_bytes && task->seconds < WEIGHTY_SECONDS && !task->job.priority)
        return;
    task->weighty = true;
    agenda->weighty++;
    agenda->has_news = true;
}

/* For a task with a priority above zero, once its accesses are queued. */
void agenda_note_priority(struct agenda *agenda, const berth_task *task);

/* For a wait on the group's tasks that come before a serial. */
void agenda_note_wait(struct agenda *agenda, berth_group *group, uint64_t before);

/* The step of the plan's n-th turn. Its task is null once that has left. */
static inline struct outline_step *agenda_step(const struct agenda *agenda, uint64_t nth)
{
    return &agenda->outline.steps[agenda->outline.order[nth]];
}

static inline void agenda_remove(struct agenda *agenda, berth_task *task)
{
    list_remove(&agenda->tasks, &task->on_agenda);
    agenda->count--;
    if (task->weighty && --agenda->weighty == 0)
        agenda->crowded = false;
    agenda->departed++;
    uint64_t nth = task->job.turn - agenda->first_turn;
    if (nth < agenda->planned && agenda_step(agenda, nth)->task == task)
        agenda_step(agenda, nth)->task = NULL;
}

/* Whether a new plan would be due if submissions paused. Nobody rings about that. */
static inline bool agenda_awaits_pause(const struct agenda *agenda)
{
    return agenda->weighty && agenda->has_news && !agenda->partial &&
           agenda->count > agenda->planned + agenda->planned / 16;
}

/* Makes a new plan if one is due, while some task is weighty. `quiet` tells that the inbox was
 * empty. */
void agenda_review(struct scheduler *scheduler, bool quiet);

#endif
