#include "scheduler/replay/automatic.h"

#include "scheduler/lifecycle.h"
#include "scheduler/replay/launch.h"
#include "scheduler/replay/likeness.h"
#include "scheduler/waiter.h"

#include <stdlib.h>

/* How long held tasks wait for more. A submitter that is a whole window ahead is woken seldom. */
static const double PATIENCE = 50e-6;
static const double PATIENCE_WITH_FULL_WINDOW = 5e-3;

enum {
    REPAYING_REPEATS = 14, /* a node may take 35 us to build, and saves 2.5 us a launch */
    USUAL_STEPS = 512,     /* over which the cost of a launch is spread */
    MOST_DISAPPOINTMENTS = 16,
    BREAK = 2 /* the signature of the end of a stretch; those of tasks are odd */
};

static void release_held(struct scheduler *scheduler)
{
    struct automatic *automatic = &scheduler->automatic;
    automatic->missed += automatic->held_count;
    automatic->following = NULL;
    automatic->held_count = 0;
    automatic->lull = (struct lull){0};
    for (struct job *job; (job = QUEUE_POP(&automatic->held, struct job, node));)
        job_enter_next(scheduler, job);
}

static void give_up_refrain(struct scheduler *scheduler)
{
    struct automatic *automatic = &scheduler->automatic;
    if (!automatic->following)
        return;
    refrains_note(&automatic->refrains, automatic->following, false);
    release_held(scheduler);
}

/* A launch makes each of its tasks wait for the inputs of all. That is harmless only if those come
 * by themselves, and if no wait is for just some of the tasks. */
static bool may_launch(const struct scheduler *scheduler, uint32_t count)
{
    LIST_EACH(waiter, &scheduler->waiters, struct waiter, link)
        if (waiter->before > scheduler->next_serial &&
            waiter->before < scheduler->next_serial + count)
            return false;
    return !scheduler->up_to_program;
}

static void launch_held(struct scheduler *scheduler)
{
    struct automatic *automatic = &scheduler->automatic;
    struct segment *segment = automatic->following->segment;
    uint32_t count = automatic->held_count;
    berth_task *launch = may_launch(scheduler, count) ? launch_new(segment) : NULL;
    refrains_note(&automatic->refrains, automatic->following, true);
    if (launch) {
        for (struct job *job; (job = QUEUE_POP(&automatic->held, struct job, node));)
            inbox_return_block(&scheduler->inbox, job, task_of(job)->size_class);
        launch->in_window = true;
        automatic->held_count = 0;
        automatic->missed = automatic->disappointments = 0;
        job_enter_next(scheduler, &launch->job);
        /* A wait that counted the tasks in the inbox now counts their launch instead. */
        waiters_count_out(scheduler, scheduler->next_serial, count - 1);
        scheduler->next_serial += count - 1;
    }
    release_held(scheduler);
}

static bool hold(struct scheduler *scheduler, berth_task *task, uint32_t signature)
{
    struct automatic *automatic = &scheduler->automatic;
    struct refrain *refrain = automatic->following;
    if (refrain &&
        !tasks_are_alike(refrain->segment->steps.items[automatic->held_count].task, task))
        give_up_refrain(scheduler);
    if (!automatic->following &&
        !(automatic->following = refrains_find(&automatic->refrains, task, signature)))
        return false;
    queue_push(&automatic->held, &task->job.node);
    if (++automatic->held_count == automatic->following->segment->steps.count)
        launch_held(scheduler);
    return true;
}

static void drop_studied(struct automatic *automatic)
{
    VECTOR_EACH(step, &automatic->studied)
        free(step->task);
    automatic->studied.count = 0;
}

static void end_study(struct automatic *automatic)
{
    drop_studied(automatic);
    automatic->to_study = 0;
    automatic->missed = 0;
    automatic->disappointments += automatic->disappointments < MOST_DISAPPOINTMENTS;
}

/* `task` is null for the end of a stretch. Nothing is held meanwhile. */
static void study(struct scheduler *scheduler, const berth_task *task)
{
    struct automatic *automatic = &scheduler->automatic;
    if (task) {
        berth_task *clone =
            VECTOR_RESERVE(&automatic->studied, 1) == BERTH_OK ? task_clone(task) : NULL;
        if (!clone) {
            end_study(automatic);
            return;
        }
        automatic->studied.items[automatic->studied.count++] = (struct step){.task = clone};
        EACH_DATUM(data, clone)
            data->studied = true;
    }
    if (--automatic->to_study && task)
        return;
    refrains_learn(scheduler, automatic->studied.items, automatic->studied.count);
    drop_studied(automatic);
    if (!automatic->to_study)
        end_study(automatic);
}

/* A period with breaks in it is studied from one of them on, and any other is repeated up to a
 * worthwhile length. */
static void consider_study(struct scheduler *scheduler)
{
    struct automatic *automatic = &scheduler->automatic;
    uint32_t period = automatic->repeats.period;
    uint32_t since_break = automatic->repeats.position - automatic->last_break;
    bool has_breaks = since_break < period;
    uint64_t steps = min_u64(USUAL_STEPS, scheduler->window / 4);
    uint32_t length = has_breaks ? period : (uint32_t)max_u64(steps / period, 1) * period;
    uint64_t enough = (uint64_t)REPAYING_REPEATS * (length - has_breaks);
    if (automatic->missed < enough << automatic->disappointments || (has_breaks && since_break))
        return;
    release_held(scheduler);
    automatic->to_study = length;
}

static void note_signature(struct scheduler *scheduler, const berth_task *task, uint32_t signature)
{
    struct automatic *automatic = &scheduler->automatic;
    bool keeps = repeats_note(&automatic->repeats, signature);
    if (!task)
        automatic->last_break = automatic->repeats.position;
    automatic->in_stretch = task != NULL;
    if (!keeps)
        automatic->missed = 0;
    if (automatic->to_study && keeps)
        study(scheduler, task);
    else if (automatic->to_study)
        end_study(automatic);
    else if (automatic->missed >= REPAYING_REPEATS)
        consider_study(scheduler);
}

void automatic_interrupt(struct scheduler *scheduler)
{
    give_up_refrain(scheduler);
    if (scheduler->automatic.in_stretch)
        note_signature(scheduler, NULL, BREAK);
}

static void note_release(struct scheduler *scheduler, const berth_data *data)
{
    if (!data->studied)
        return;
    if (scheduler->automatic.to_study)
        end_study(&scheduler->automatic);
    refrains_forget(scheduler, data);
}

bool automatic_take(struct scheduler *scheduler, struct job *job)
{
    struct automatic *automatic = &scheduler->automatic;
    if (job->type == JOB_RELEASE || !job->replayable) {
        automatic_interrupt(scheduler);
        if (job->type == JOB_RELEASE)
            note_release(scheduler, CONTAINER(job, berth_data, farewell));
        return false;
    }
    uint32_t signature = (uint32_t)job->key;
    bool studying = automatic->to_study;
    note_signature(scheduler, task_of(job), signature);
    if (automatic->refrains.count && !studying && !automatic->to_study &&
        hold(scheduler, task_of(job), signature))
        return true;
    automatic->missed++;
    return false;
}

static bool is_patient(struct scheduler *scheduler, bool window_is_full)
{
    struct automatic *automatic = &scheduler->automatic;
    bool can_wait = window_is_full && scheduler->pending && !scheduler->up_to_program;
    if (scheduler->machine->stepped)
        return can_wait || !scheduler->waiters.first;
    return lull_seconds(&automatic->lull, automatic->held_count, clock_seconds()) <
           (can_wait ? PATIENCE_WITH_FULL_WINDOW : PATIENCE);
}

void automatic_review(struct scheduler *scheduler)
{
    struct automatic *automatic = &scheduler->automatic;
    bool window_is_full = false;
    bool awaited = false;
    LIST_EACH(waiter, &scheduler->waiters, struct waiter, link) {
        window_is_full |= waiter->kind == WAIT_ROOM;
        awaited |= waiter->before >= scheduler->next_serial + automatic->held_count;
    }
    if (awaited)
        automatic_interrupt(scheduler);
    else if (automatic->held_count && !is_patient(scheduler, window_is_full))
        release_held(scheduler);
}

void automatic_forget(struct scheduler *scheduler)
{
    struct automatic *automatic = &scheduler->automatic;
    drop_studied(automatic);
    automatic->to_study = 0;
    free(automatic->studied.items);
    automatic->studied.items = NULL;
    automatic->studied.capacity = 0;
    refrains_forget(scheduler, NULL);
}
