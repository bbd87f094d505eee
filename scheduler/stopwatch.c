#include "scheduler/stopwatch.h"

#include "scheduler/scheduler.h"

#include <math.h>

static const float RESOLUTION = 0.5e-6F; /* of timed events, in seconds */

enum {
    MOST_DOUBLINGS = 7
};

static unsigned pause_after(unsigned doublings)
{
    return (unsigned)LAPS << min_u64(doublings, MOST_DOUBLINGS);
}

/* A new class is timed at once, unless the program has more of them than can be remembered. */
static bool is_due(const struct stopwatch *watch, const struct costs *costs, const berth_task *task)
{
    if (watch->since >= pause_after(watch->runs))
        return true;
    if (costs->overflows && watch->since < pause_after(costs->overflows))
        return false;
    return costs_want_samples(costs, cost_class_of(task));
}

static uint64_t lanes_busy_before(const struct gpu *gpu, uint64_t tick)
{
    uint64_t busy = 0;
    for (unsigned lane = 0; lane < COMPUTE_LANES; lane++) {
        const struct job *first = CONTAINER(gpu->streams[lane].in_flight.first, struct job, node);
        if (first && task_of(first)->tick < tick)
            busy |= BIT(lane);
    }
    return busy;
}

struct lap *stopwatch_choose(struct gpu *gpu, const struct op *launch)
{
    struct stopwatch *watch = &gpu->stopwatch;
    const berth_task *task = launch->launch.task;
    if (watch->count == LAPS)
        watch->later_lanes |= BIT(launch->stream->lane);
    /* The events are of the device's own context. */
    if (watch->count == LAPS || task->venue->enclave || task->venue->borrowed)
        return NULL;
    if (!watch->count) {
        watch->since++;
        if (!is_due(watch, &gpu->scheduler->costs, task))
            return NULL;
        watch->busy_lanes = lanes_busy_before(gpu, task->tick);
    }
    struct lap *lap = &watch->laps[watch->count++];
    lap->category = cost_class_of(task);
    lap->quickest = costs_quickest(&gpu->scheduler->costs, lap->category);
    lap->tick = task->tick;
    lap->lane = launch->stream->lane;
    return lap;
}

void stopwatch_click(struct gpu *gpu, struct lap *lap, unsigned edge, CUstream stream)
{
    if (!timed_event_record(gpu->device->driver, &lap->events[edge], stream))
        gpu->stopwatch.ruined = true;
}

struct period {
    float edges[2]; /* in milliseconds since the run's first event */
    float claim;    /* on the device meanwhile, relative to others */
};

static bool read_periods(struct gpu *gpu, struct period *periods)
{
    const struct stopwatch *watch = &gpu->stopwatch;
    struct driver *driver = gpu->device->driver;
    if (device_enter(gpu->device) != BERTH_OK)
        return false;
    bool good = true;
    for (unsigned lap = 0; lap < watch->count; lap++)
        for (unsigned edge = 0; edge < 2 && good; edge++)
            good = CU(driver, EventElapsedTime)(&periods[lap].edges[edge], watch->laps->events[0],
                                                watch->laps[lap].events[edge]) == CUDA_SUCCESS;
    device_leave(gpu->device);
    return good;
}

/* A lane that was busy as the run began is taken to have stayed so until its first lap. Returns
 * how many periods there then are. */
static unsigned add_earlier_work(const struct stopwatch *watch, struct period *periods)
{
    unsigned count = watch->count;
    EACH_BIT(lane, watch->busy_lanes) {
        unsigned first = 0;
        while (first < watch->count && watch->laps[first].lane != lane)
            first++;
        float until = first < watch->count ? periods[first].edges[0] : INFINITY;
        periods[count++] = (struct period){{-INFINITY, until}, 1};
    }
    return count;
}

/* Likewise from its last lap on, if it was given more. A long lap would otherwise seem to have had
 * the device to itself once the rest were over. */
static unsigned add_later_work(const struct stopwatch *watch, struct period *periods,
                               unsigned count)
{
    uint64_t lanes = watch->later_lanes;
    for (unsigned lap = watch->count; lap-- > 0; lanes &= ~BIT(watch->laps[lap].lane))
        if (lanes & BIT(watch->laps[lap].lane))
            periods[count++] = (struct period){{periods[lap].edges[1], INFINITY}, 1};
    return count;
}

static float share_of(struct period own, const struct period *all, unsigned count)
{
    float share = 0;
    for (float now = own.edges[0]; now < own.edges[1];) {
        float change = own.edges[1];
        float claims = 0;
        for (const struct period *other = all; other < all + count; other++) {
            if (other->edges[1] <= now)
                continue;
            bool begun = other->edges[0] <= now;
            claims += begun ? other->claim : 0;
            change = fminf(change, other->edges[begun]);
        }
        share += (change - now) * own.claim / claims;
        now = change;
    }
    return share;
}

struct reading {
    float elapsed;
    float own; /* what it would have taken with the device to itself */
};

static void share_out(const struct stopwatch *watch, const struct period *periods, unsigned count,
                      struct reading *readings)
{
    for (unsigned lap = 0; lap < watch->count; lap++) {
        struct period own = periods[lap];
        readings[lap].elapsed = fmaxf((own.edges[1] - own.edges[0]) / 1000, RESOLUTION);
        readings[lap].own = fmaxf(share_of(own, periods, count) / 1000, RESOLUTION);
    }
}

/* Shares are equal at first. But a task of many small kernels starves beside large ones, and its
 * equal share may then be more than all that its class is known to need. It gets less. */
static bool measure(struct gpu *gpu, struct reading *readings)
{
    const struct stopwatch *watch = &gpu->stopwatch;
    struct period periods[LAPS + 2 * COMPUTE_LANES] = {0};
    if (watch->ruined || !read_periods(gpu, periods))
        return false;
    for (unsigned lap = 0; lap < watch->count; lap++)
        periods[lap].claim = 1;
    unsigned count = add_later_work(watch, periods, add_earlier_work(watch, periods));
    share_out(watch, periods, count, readings);
    for (unsigned lap = 0; lap < watch->count; lap++)
        periods[lap].claim = fminf(watch->laps[lap].quickest / readings[lap].own, 1);
    share_out(watch, periods, count, readings);
    return true;
}

/* One stall lengthens every lap that is under way, so the run as a whole gets one vote. */
static void note_samples(struct gpu *gpu, const struct reading *readings)
{
    const struct stopwatch *watch = &gpu->stopwatch;
    for (uint64_t left = BIT(watch->count) - 1; left;) {
        struct cost_class category = watch->laps[lowest_bit(left)].category;
        float total = 0;
        float quickest = INFINITY;
        unsigned count = 0;
        EACH_BIT(lap, left)
            if (watch->laps[lap].category.key == category.key) {
                float scale = category.size / watch->laps[lap].category.size;
                total += scale * readings[lap].own;
                count++;
                quickest = fminf(quickest, scale * readings[lap].elapsed);
                left &= ~BIT(lap);
            }
        costs_note(&gpu->scheduler->costs, category, gpu->ordinal, total / (float)count);
        costs_note_quickest(&gpu->scheduler->costs, category, quickest);
    }
}

void stopwatch_read(struct gpu *gpu)
{
    struct stopwatch *watch = &gpu->stopwatch;
    for (unsigned lap = watch->count; lap-- > 0;)
        if (gpu->streams[watch->laps[lap].lane].reached < watch->laps[lap].tick)
            return;

    struct reading readings[LAPS] = {0};
    scheduler_unlock(gpu->scheduler);
    bool good = !gpu->scheduler->fault && measure(gpu, readings);
    scheduler_lock(gpu->scheduler);
    if (good)
        note_samples(gpu, readings);
    watch->count = watch->since = 0;
    watch->later_lanes = 0;
    watch->ruined = false;
    watch->runs++;
}

void stopwatch_close(struct gpu *gpu)
{
    for (unsigned lap = 0; lap < LAPS; lap++)
        for (unsigned edge = 0; edge < 2; edge++)
            if (gpu->stopwatch.laps[lap].events[edge])
                CU(gpu->device->driver, EventDestroy)(gpu->stopwatch.laps[lap].events[edge]);
}
