#include "scheduler/stepper.h"

#include "scheduler/body.h"
#include "scheduler/chores.h"
#include "scheduler/courier/courier.h"
#include "scheduler/dispatch.h"
#include "scheduler/mover.h"
#include "scheduler/trace/trace.h"
#include "support/random.h"

#include <math.h>

/* Seed zero never deviates. */
static uint64_t deviation(struct scheduler *scheduler, uint64_t choices)
{
    return scheduler->machine->seed ? random_below(&scheduler->random, choices) : 0;
}

static double now_unlocked(struct scheduler *scheduler)
{
    scheduler_unlock(scheduler);
    double now = machine_now(scheduler->machine);
    scheduler_lock(scheduler);
    return now;
}

/* A body runs as its time ends, and its accesses are open from the start. A worker that is in
 * between, with the lock let go, has no task and is busy for ever. */
static bool start_body(struct worker *worker)
{
    struct scheduler *scheduler = worker->scheduler;
    worker->busy_until = INFINITY;
    scheduler->workers.looking++;
    berth_task *task = worker_take(worker);
    scheduler->workers.looking--;
    double until = 0;
    if (task) {
        double stretch = 1e-6 * (double)deviation(scheduler, 32);
        scheduler_unlock(scheduler);
        body_declare_on_host(scheduler->machine, task);
        activity_begin(worker->activity, NULL);
        worker->busy_since = machine_now(scheduler->machine);
        until = worker->busy_since + task->seconds + stretch;
        scheduler_lock(scheduler);
    }
    worker->task = task;
    worker->busy_until = until;
    return task != NULL;
}

static void finish_body(struct worker *worker)
{
    struct scheduler *scheduler = worker->scheduler;
    berth_task *task = worker->task;
    double seconds = worker->busy_until - worker->busy_since;
    worker->task = NULL;
    worker->busy_until = INFINITY;
    scheduler_unlock(scheduler);
    struct failure *failure = body_run_on_host(scheduler->machine, task);
    activity_end(worker->activity, NULL);
    scheduler_lock(scheduler);
    worker_finish(worker, task, failure, seconds);
    worker->busy_until = 0;
}

static bool step_workers(struct scheduler *scheduler)
{
    struct workers *workers = &scheduler->workers;
    double now = now_unlocked(scheduler);
    bool progressed = false;
    bool may_start = true;
    for (struct worker *worker = workers->all; worker < workers->all + workers->count; worker++) {
        if (worker->task && worker->busy_until <= now) {
            finish_body(worker);
            progressed = true;
        } else if (may_start && !worker->task && worker->busy_until == 0) {
            progressed |=
                workers->ready.count || scheduler->chores.count || inbox_mail(&scheduler->inbox);
            may_start = start_body(worker);
        }
    }
    return progressed;
}

/* Dispatchers overlap, as their threads would. One that is still busy misses its turn, and lowers
 * `next_free` to when it can have another. */
static bool step_dispatcher(struct gpu *gpu, double *next_free)
{
    struct role *dispatcher = &gpu->dispatcher;
    if (dispatcher->busy_until > 0 && dispatcher->busy_until > now_unlocked(gpu->scheduler)) {
        *next_free = fmin(*next_free, dispatcher->busy_until);
        return false;
    }
    HOOK(gpu->device->driver, begin_turn)();
    bool progressed = dispatch_step(gpu);
    dispatcher->busy_until = HOOK(gpu->device->driver, end_turn)();
    return progressed;
}

bool stepper_round(struct scheduler *scheduler)
{
    /* The workers act as one, after the last device. */
    unsigned devices = (unsigned)scheduler->machine->device_count;
    unsigned first = (unsigned)deviation(scheduler, devices + 1);
    admit_mail_patiently(scheduler);
    bool progressed = chores_run(scheduler);
    progressed |= workshop_step(scheduler);
    if (scheduler->courier)
        progressed |= courier_step(scheduler->courier);
    double next_free = INFINITY;
    for (unsigned turn = 0; turn <= devices; turn++) {
        unsigned actor = (first + turn) % (devices + 1);
        if (actor == devices) {
            progressed |= step_workers(scheduler);
        } else if (scheduler->devices & BIT(actor)) {
            progressed |= step_dispatcher(&scheduler->gpus[actor], &next_free);
            progressed |= mover_step(&scheduler->gpus[actor]);
        }
    }
    return progressed || (isfinite(next_free) && stepper_pass_time(scheduler, next_free));
}

void stepper_interleave(struct scheduler *scheduler)
{
    CUstreamCaptureMode mode = captures_disregard(scheduler->machine->driver);
    while (deviation(scheduler, 3) == 2 && stepper_round(scheduler))
        ;
    captures_regard(scheduler->machine->driver, mode);
}

bool stepper_pass_time(struct scheduler *scheduler, double deadline)
{
    const struct workers *workers = &scheduler->workers;
    bool expecting = isfinite(deadline);
    for (const struct worker *worker = workers->all; worker < workers->all + workers->count;
         worker++)
        if (worker->task) {
            deadline = fmin(deadline, worker->busy_until);
            expecting = true;
        }
    EACH_BIT(device, scheduler->devices)
        expecting |= dispatch_is_polling(&scheduler->gpus[device]);
    if (!expecting)
        return false;
    scheduler_unlock(scheduler);
    HOOK(scheduler->machine->driver, pass_time)(deadline);
    scheduler_lock(scheduler);
    return true;
}
