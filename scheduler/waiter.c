#include "scheduler/waiter.h"

#include "scheduler/body.h"
#include "scheduler/chores.h"
#include "scheduler/deadlock.h"
#include "scheduler/dispatch.h"
#include "scheduler/interrupter.h"
#include "scheduler/opening.h"
#include "scheduler/stepper.h"

#include <math.h>

/* A wait that sleeps ends about 0.15 ms late. So it spins for long if only GPUs have work. */
static const double SPIN_SECONDS_FOR_GPUS_ALONE = 5e-3;
static const double SPIN_SECONDS_WITH_GPU = 200e-6;
static const double SPIN_SECONDS = 20e-6;
static const double HELPING_POLL_SECONDS = 1e-6;
/* For what nobody rings about: a deadlock, a little room, or another thread's virtual time. */
static const double LOOK_AGAIN_SECONDS = 1e-3;
static const double LISTENING_SECONDS =
    20e-6; /* in virtual time, only a caller hears other ranks */
static const double TEST_SECONDS = 10e-6;

enum {
    MUCH_MAIL = 128
};

static bool is_over(struct scheduler *scheduler, const struct waiter *waiter)
{
    switch (waiter->kind) {
    case WAIT_ROOM:
        return scheduler->inbox.window_exits >= waiter->remaining;
    case WAIT_MARKER:
        return waiter->marker->issued;
    case WAIT_OBSTACLE:
        return waiter->obstacle.stream->settled >= waiter->obstacle.tick;
    default:
        return waiter->remaining == 0;
    }
}

static bool has_work(const struct gpu *gpu)
{
    return gpu->ready.count || gpu->dispatcher.outbox.first || dispatch_is_polling(gpu);
}

/* Stands in for dispatchers that are still waking up. Returns how long to spin before the next. */
static double help_dispatch(struct scheduler *scheduler, double seconds)
{
    EACH_BIT(device, scheduler->devices) {
        struct gpu *gpu = &scheduler->gpus[device];
        if (!gpu->dispatcher.asleep || !has_work(gpu))
            continue;
        gpu->helped = true;
        seconds = dispatch_step(gpu) ? 0 : fmin(seconds, HELPING_POLL_SECONDS);
        role_call(&gpu->dispatcher);
    }
    return seconds;
}

static void spin(struct scheduler *scheduler, struct waiter *waiter, double seconds)
{
    seconds = help_dispatch(scheduler, seconds);
    if (seconds == 0)
        return;
    scheduler->spinning_waiters++;
    scheduler_unlock(scheduler);
    bell_spin(&waiter->bell, fmin(seconds, SPIN_SECONDS_WITH_GPU));
    scheduler_lock(scheduler);
    scheduler->spinning_waiters--;
}

static bool only_gpus_work(const struct scheduler *scheduler)
{
    bool some_do = false;
    EACH_BIT(device, scheduler->devices) {
        if (scheduler->gpus[device].mover.taken)
            return false;
        some_do |= has_work(&scheduler->gpus[device]);
    }
    return some_do && !scheduler->workers.awake && !scheduler->io.busy;
}

static double seconds_to_spin(const struct scheduler *scheduler)
{
    if (!scheduler->devices)
        return SPIN_SECONDS;
    int spinners = __builtin_popcountll(scheduler->devices) + scheduler->spinning_waiters + 1;
    return spinners < scheduler->machine->cores && only_gpus_work(scheduler)
               ? SPIN_SECONDS_FOR_GPUS_ALONE
               : SPIN_SECONDS_WITH_GPU;
}

/* A job that has let go of its waiter is about to finish it, and a kept instance needs its keeper.
 */
static bool can_give_up(const struct waiter *waiter)
{
    if (waiter->kind == WAIT_JOB)
        return waiter->job && waiter->job->type != JOB_KEEP;
    return waiter->kind != WAIT_ANSWER && waiter->kind != WAIT_MARKER &&
           waiter->kind != WAIT_OBSTACLE;
}

static berth_status heed_interrupter(struct scheduler *scheduler, const struct waiter *waiter)
{
    if (!can_give_up(waiter) || interrupter_due_in() > 0)
        return BERTH_OK;
    scheduler_unlock(scheduler);
    berth_status status = interrupter_ask();
    scheduler_lock(scheduler);
    return can_give_up(waiter) ? status : BERTH_OK;
}

static void doze(struct scheduler *scheduler, struct waiter *waiter)
{
    bool look_again =
        waiter->kind == WAIT_ROOM || scheduler->openings.first || scheduler->machine->stepped;
    double longest = can_give_up(waiter) ? interrupter_due_in() : INFINITY;
    if (scheduler->courier && scheduler->machine->stepped)
        longest = fmin(longest, LISTENING_SECONDS);
    scheduler_unlock(scheduler);
    double left = fmin(longest, waiter->deadline - machine_now(scheduler->machine));
    bell_await(&waiter->bell, look_again ? fmin(left, LOOK_AGAIN_SECONDS) : left);
    scheduler_lock(scheduler);
}

static bool is_late(struct scheduler *scheduler, const struct waiter *waiter)
{
    if (!isfinite(waiter->deadline))
        return false;
    scheduler_unlock(scheduler);
    bool late = machine_now(scheduler->machine) >= waiter->deadline;
    scheduler_lock(scheduler);
    return late;
}

static berth_status wait_in_virtual_time(struct scheduler *scheduler, struct waiter *waiter)
{
    while (!is_over(scheduler, waiter)) {
        if (!stepper_round(scheduler) && !is_over(scheduler, waiter)) {
            TRY(deadlock_check(scheduler, waiter));
            if (!stepper_pass_time(scheduler, waiter->deadline))
                doze(scheduler, waiter);
        }
        if (is_late(scheduler, waiter))
            return BERTH_NOT_READY;
        TRY(heed_interrupter(scheduler, waiter));
    }
    return BERTH_OK;
}

static berth_status wait_in_real_time(struct scheduler *scheduler, struct waiter *waiter)
{
    /* Help may take any time, and a submitter that is a whole window ahead is in no hurry. */
    bool helps = !isfinite(waiter->deadline);
    double since = helps && waiter->kind != WAIT_ROOM ? clock_seconds() : -INFINITY;
    for (;;) {
        /* A deadlock shows only among tasks that have been admitted. */
        if (scheduler->openings.first)
            admit_mail(scheduler);
        if (helps)
            chores_run(scheduler);
        if (is_over(scheduler, waiter))
            return BERTH_OK;
        TRY(deadlock_check(scheduler, waiter));
        double spin_left = since + seconds_to_spin(scheduler) - clock_seconds();
        if (spin_left > 0)
            spin(scheduler, waiter, spin_left);
        else
            doze(scheduler, waiter);
        if (is_late(scheduler, waiter))
            return BERTH_NOT_READY;
        TRY(heed_interrupter(scheduler, waiter));
    }
}

static berth_status await(struct scheduler *scheduler, struct waiter *waiter)
{
    /* Nothing can be handed to a caller's stream before it is issued, so limits give way. */
    bool hurries =
        waiter->kind == WAIT_ISSUED || (waiter->kind == WAIT_JOB && waiter->job->type == JOB_OPEN &&
                                        task_of(waiter->job)->device != ON_HOST);
    scheduler->hurry += hurries;
    EACH_BIT(device, hurries ? scheduler->devices : 0)
        dispatch_hurry(&scheduler->gpus[device]);

    list_append(&scheduler->waiters, &waiter->link);
    CUstreamCaptureMode mode = captures_disregard(scheduler->machine->driver);
    berth_status status = scheduler->machine->stepped ? wait_in_virtual_time(scheduler, waiter)
                                                      : wait_in_real_time(scheduler, waiter);
    captures_regard(scheduler->machine->driver, mode);
    list_remove(&scheduler->waiters, &waiter->link);
    scheduler->hurry -= hurries;
    return is_over(scheduler, waiter) ? BERTH_OK : status;
}

static bool dispatchers_stand_by(const struct scheduler *scheduler)
{
    EACH_BIT(device, scheduler->devices) {
        const struct role *dispatcher = &scheduler->gpus[device].dispatcher;
        if (!dispatcher->has_thread || dispatcher->asleep || dispatcher->taken)
            return false;
    }
    return scheduler->devices;
}

/* Admitting a task draws its data's records into this core's cache, away from the thread that will
 * run it. That pays only for a little mail which nobody else is about to take. */
static bool is_better_left(const struct scheduler *scheduler, uint64_t mail)
{
    return mail >= MUCH_MAIL || (mail && dispatchers_stand_by(scheduler));
}

berth_status wait_until_finished(struct scheduler *scheduler, berth_group *group, double seconds)
{
    struct waiter waiter = {.kind = WAIT_FINISHED, .group = group, .deadline = INFINITY};
    bool stepped = scheduler->machine->stepped;
    if (isfinite(seconds)) {
        scheduler_unlock(scheduler);
        /* A loop of tests must see virtual time go by. */
        waiter.deadline =
            machine_now(scheduler->machine) + (stepped ? fmax(seconds, TEST_SECONDS) : seconds);
        scheduler_lock(scheduler);
    }
    /* Every job in the mail counts for a wait on the context, admitted or not. */
    uint64_t mail = inbox_mail(&scheduler->inbox);
    if (!group && is_better_left(scheduler, mail)) {
        mail += scheduler->automatic.held_count;
        chores_delegate(scheduler);
    } else {
        admit_mail(scheduler);
        mail = 0;
    }
    waiter.before = scheduler->next_serial + mail;
    if (group)
        agenda_note_wait(&scheduler->agenda, group, waiter.before);
    waiter.remaining = group ? group->pending : scheduler->pending + mail;
    if (seconds <= 0 && (!stepped || in_callback()))
        return waiter.remaining ? BERTH_NOT_READY : BERTH_OK;
    berth_status status = await(scheduler, &waiter);
    /* A test does not block, so it cannot deadlock. */
    return status == BERTH_OK || seconds > 0 ? status : BERTH_NOT_READY;
}

berth_status wait_until_issued(struct scheduler *scheduler)
{
    admit_mail(scheduler);
    return await(scheduler, &(struct waiter){.kind = WAIT_ISSUED,
                                             .deadline = INFINITY,
                                             .before = scheduler->next_serial,
                                             .remaining = scheduler->unissued});
}

berth_status wait_for_room(struct scheduler *scheduler, uint64_t exits)
{
    return await(scheduler,
                 &(struct waiter){.kind = WAIT_ROOM, .deadline = INFINITY, .remaining = exits});
}

static void call_off(struct scheduler *scheduler, struct job *job, berth_status why)
{
    /* A job that is not stuck may be under way, and then goes on with nobody to tell. */
    if (why != BERTH_ERROR_DEADLOCK && job->type != JOB_OPEN)
        return;
    if (job->type == JOB_RELEASE) {
        CONTAINER(job, berth_data, farewell)->stage = DATUM_LIVE;
        job_finished(scheduler, job->serial, NULL);
        return;
    }
    if (job->type == JOB_OPEN)
        opening_call_off(scheduler, task_of(job), why);
    else
        task_abandon(scheduler, task_of(job));
}

berth_status wait_for_job(struct scheduler *scheduler, struct job *job, void **address)
{
    struct waiter waiter = {.kind = WAIT_JOB, .deadline = INFINITY, .remaining = 1, .job = job};
    berth_status status = await(scheduler, &waiter);
    if (status != BERTH_OK) {
        call_off(scheduler, job, status);
        /* Running them here could overwrite the message. */
        chores_delegate(scheduler);
        return status;
    }
    TRY(failure_report(&waiter.outcome));
    if (address)
        *address = waiter.address;
    return BERTH_OK;
}

void wait_for_answer(struct scheduler *scheduler, struct waiter *waiter)
{
    await(scheduler, waiter);
}

void wait_for_marker(struct scheduler *scheduler, const struct marker *marker)
{
    await(scheduler, &(struct waiter){.kind = WAIT_MARKER, .deadline = INFINITY, .marker = marker});
}

void wait_for_obstacle(struct scheduler *scheduler)
{
    await(scheduler, &(struct waiter){.kind = WAIT_OBSTACLE,
                                      .deadline = INFINITY,
                                      .obstacle = scheduler->obstacle});
}

struct waiter *waiter_for(struct scheduler *scheduler, const struct job *job)
{
    LIST_EACH(waiter, &scheduler->waiters, struct waiter, link)
        if (waiter->job == job)
            return waiter;
    return NULL;
}

void waiter_finish(struct waiter *waiter, struct failure *outcome)
{
    if (!waiter)
        return;
    waiter->job = NULL;
    waiter->outcome = failure_share(outcome);
    waiter->remaining = 0;
    bell_ring(&waiter->bell);
}

void waiters_count_down(struct scheduler *scheduler, enum wait_kind kind, uint64_t serial,
                        const berth_group *group)
{
    LIST_EACH(waiter, &scheduler->waiters, struct waiter, link) {
        bool counts = waiter->kind == kind && serial < waiter->before &&
                      (!waiter->group || waiter->group == group);
        /* Waking a submitter is worth it only for a good part of the window. */
        bool roomy = waiter->kind == WAIT_ROOM &&
                     scheduler->inbox.window_exits >= waiter->remaining + scheduler->window / 8;
        if ((counts && --waiter->remaining == 0) || roomy)
            bell_ring(&waiter->bell);
    }
}

void waiters_count_up(struct scheduler *scheduler, const struct job *job)
{
    const berth_task *task = job->type == JOB_RELEASE ? NULL : task_of(job);
    LIST_EACH(waiter, &scheduler->waiters, struct waiter, link) {
        bool counts = waiter->kind == WAIT_ISSUED
                          ? task && task->fenced
                          : waiter->kind == WAIT_FINISHED &&
                                (!waiter->group || (task && waiter->group == task->group));
        waiter->remaining += counts && job->serial < waiter->before;
    }
}

void waiters_count_out(struct scheduler *scheduler, uint64_t serial, uint64_t count)
{
    LIST_EACH(waiter, &scheduler->waiters, struct waiter, link)
        if (waiter->kind == WAIT_FINISHED && serial < waiter->before)
            waiter->remaining -= count;
}

void waiters_poke(struct scheduler *scheduler)
{
    LIST_EACH(waiter, &scheduler->waiters, struct waiter, link)
        if (waiter->kind >= WAIT_MARKER && is_over(scheduler, waiter))
            bell_ring(&waiter->bell);
}
