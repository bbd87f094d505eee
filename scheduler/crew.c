#include "scheduler/crew.h"

#include "places/topology/fabric.h"

#include <math.h>

/* Longer than the dispatcher takes between batches. */
static const double SPIN_SECONDS = 200e-6;

static void await_ring(struct bell *bell)
{
    if (!bell_spin(bell, SPIN_SECONDS))
        bell_await(bell, INFINITY);
}

static void take_lanes(struct crew *crew)
{
    for (uint64_t left; (left = crew->unclaimed);) {
        /* Copies and urgent tasks have the highest. */
        unsigned highest = 63 - (unsigned)__builtin_clzll(left);
        uint64_t lane = BIT(highest);
        if (!(atomic_fetch_and(&crew->unclaimed, ~lane) & lane))
            continue;
        crew->work(crew->batch, highest);
        if (atomic_fetch_and(&crew->unfinished, ~lane) == lane)
            bell_ring(&crew->finished);
    }
}

static void *launcher_main(void *argument)
{
    struct launcher *launcher = argument;
    struct crew *crew = launcher->crew;
    captures_disregard(crew->device->driver);
    while (!crew->stopping) {
        take_lanes(crew);
        await_ring(&launcher->bell);
    }
    return NULL;
}

static void start_another(struct crew *crew)
{
    struct launcher *launcher = &crew->launchers[crew->started];
    launcher->crew = crew;
    if (thread_start("berth-launch", launcher_main, launcher, &launcher->thread) != BERTH_OK)
        return;
    fabric_bind_near(crew->device->machine, launcher->thread, crew->device->ordinal);
    crew->started++;
}

void crew_share(struct crew *crew, uint64_t lanes, lane_work *work, void *batch)
{
    uint64_t wanted = min_u64((unsigned)__builtin_popcountll(lanes), crew->size) - 1;
    if (crew->started < wanted)
        start_another(crew);

    crew->work = work;
    crew->batch = batch;
    crew->unfinished = lanes;
    crew->unclaimed = lanes;
    for (unsigned i = 0; i < min_u64(wanted, crew->started); i++)
        bell_ring(&crew->launchers[i].bell);
    take_lanes(crew);
    while (crew->unfinished)
        await_ring(&crew->finished);
}

void crew_stop(struct crew *crew)
{
    crew->stopping = true;
    for (unsigned i = 0; i < crew->started; i++) {
        bell_ring(&crew->launchers[i].bell);
        pthread_join(crew->launchers[i].thread, NULL);
    }
}
