#include "scheduler/device_threads.h"

#include "places/topology/fabric.h"
#include "scheduler/chores.h"
#include "scheduler/dispatch.h"
#include "scheduler/mover.h"

#include <math.h>

/* Waking a thread takes tens of microseconds, so a dispatcher stays up for a while. */
static const double SPIN_SECONDS = 500e-6;
static const double SPINNING_POLL_SECONDS = 0.5e-6;
static const double LONGEST_NAP = 200e-6;

/* Otherwise a spin keeps from running the very dispatcher whose work it waits for. */
static bool each_has_a_core(const struct scheduler *scheduler)
{
    return __builtin_popcountll(scheduler->devices_used) <= scheduler->machine->cores;
}

static double longest_sleep(const struct gpu *gpu, double idle_seconds)
{
    if (dispatch_is_polling(gpu))
        return fmin(idle_seconds / 32, LONGEST_NAP);
    return agenda_awaits_pause(&gpu->scheduler->agenda) ? LONGEST_NAP : INFINITY;
}

static void dispatcher_rest(struct gpu *gpu, double idle_seconds)
{
    struct role *dispatcher = &gpu->dispatcher;
    bool polling = dispatch_is_polling(gpu);
    bool spinning = each_has_a_core(gpu->scheduler) &&
                    (idle_seconds < SPIN_SECONDS || (polling && gpu->scheduler->spinning_waiters));
    double longest = longest_sleep(gpu, idle_seconds);
    dispatcher->asleep = !spinning;
    scheduler_unlock(gpu->scheduler);
    if (spinning)
        bell_spin(&dispatcher->bell, polling ? SPINNING_POLL_SECONDS : SPIN_SECONDS - idle_seconds);
    else
        bell_await(&dispatcher->bell, longest);
    scheduler_lock(gpu->scheduler);
    dispatcher->asleep = false;
}

static void *dispatcher_main(void *argument)
{
    struct gpu *gpu = argument;
    double idle_since = -INFINITY;
    bool worked = false;
    bool resident = false;
    captures_disregard(gpu->device->driver);
    scheduler_lock(gpu->scheduler);
    while (!gpu->scheduler->stopping) {
        /* Once the device is in use, it stays current here, which saves a switch for each task. */
        if (!resident && gpu->open && !gpu->scheduler->fault) {
            scheduler_unlock(gpu->scheduler);
            resident = device_enter(gpu->device) == BERTH_OK;
            scheduler_lock(gpu->scheduler);
        }
        if (dispatch_step(gpu)) {
            worked = true;
            continue;
        }
        double now = clock_seconds();
        if (worked || gpu->helped)
            idle_since = now;
        worked = gpu->helped = false;
        dispatcher_rest(gpu, now - idle_since);
    }
    scheduler_unlock(gpu->scheduler);
    if (resident)
        device_leave(gpu->device);
    return NULL;
}

static void *mover_main(void *argument)
{
    struct gpu *gpu = argument;
    struct scheduler *scheduler = gpu->scheduler;
    captures_disregard(scheduler->machine->driver);
    scheduler_lock(scheduler);
    while (!scheduler->stopping) {
        if (chores_run(scheduler) || mover_step(gpu))
            continue;
        scheduler_unlock(scheduler);
        bell_await(&gpu->mover.bell, INFINITY);
        scheduler_lock(scheduler);
    }
    scheduler_unlock(scheduler);
    return NULL;
}

static berth_status role_start(struct gpu *gpu, struct role *role, const char *name,
                               void *(*run)(void *))
{
    TRY(thread_start(name, run, gpu, &role->thread));
    role->has_thread = true;
    if (gpu->device)
        fabric_bind_near(gpu->scheduler->machine, role->thread, gpu->device->ordinal);
    return BERTH_OK;
}

static void role_stop(struct role *role)
{
    role_call(role);
    if (role->has_thread)
        pthread_join(role->thread, NULL);
}

berth_status device_threads_start(struct gpu *gpu)
{
    TRY(role_start(gpu, &gpu->dispatcher, "berth-dispatch", dispatcher_main));
    return role_start(gpu, &gpu->mover, "berth-move", mover_main);
}

berth_status device_threads_need_mover(struct scheduler *scheduler)
{
    if (scheduler->devices)
        return BERTH_OK;
    struct gpu *gpu = scheduler_host_copier(scheduler);
    lock_take(&gpu->open_lock);
    berth_status status =
        gpu->mover.has_thread ? BERTH_OK : role_start(gpu, &gpu->mover, "berth-move", mover_main);
    lock_drop(&gpu->open_lock);
    return status;
}

void device_threads_stop(struct gpu *gpu)
{
    role_stop(&gpu->dispatcher);
    role_stop(&gpu->mover);
    crew_stop(&gpu->crew);
}
