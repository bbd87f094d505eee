#include "scheduler/trace/timers.h"

#include "scheduler/trace/tracer.h"

#include <math.h>
#include <stdlib.h>

/* A float that counts milliseconds is good to 30 ns this far. */
static const float FARTHEST_FROM_ANCHOR = 500;

void timers_anchor(struct timers *timers, const struct tracer *tracer, CUstream stream)
{
    struct driver *driver = tracer->scheduler->machine->driver;
    CUstreamCaptureMode mode = captures_disregard(driver);
    bool anchored = timed_event_record(driver, &timers->anchor, stream) &&
                    CU(driver, EventSynchronize)(timers->anchor) == CUDA_SUCCESS;
    timers->anchored_at = anchored ? tracer_now(tracer) : NAN;
    captures_regard(driver, mode);
}

bool timers_lend(struct timers *timers, struct driver *driver, struct activity *activity)
{
    struct timer *timer = QUEUE_POP(&timers->spares, struct timer, node);
    if (!timer && !(timer = heap_allocate(sizeof *timer)))
        return false;
    timer->driver = driver;
    timer->activity = activity;
    timer->recorded[EDGE_BEGIN] = timer->recorded[EDGE_END] = false;
    activity->timer = timer;
    return true;
}

void timers_expect(struct timers *timers, const struct stream *stream, struct activity *activity)
{
    activity->timer->tick = stream->planned;
    queue_push(&timers->running[stream->lane], &activity->timer->node);
}

void timer_click(struct timer *timer, enum edge edge, CUstream stream)
{
    timer->recorded[edge] = timed_event_record(timer->driver, &timer->events[edge], stream);
}

static bool elapsed(struct driver *driver, CUevent from, CUevent to, float *milliseconds)
{
    return CU(driver, EventElapsedTime)(milliseconds, from, to) == CUDA_SUCCESS;
}

static void read_timer(struct timers *timers, struct timer *timer, double now)
{
    struct activity *activity = timer->activity;
    CUevent first = timer->events[EDGE_BEGIN];
    float offset;
    float length;
    if (!timer->recorded[EDGE_BEGIN] || !timer->recorded[EDGE_END] || isnan(timers->anchored_at) ||
        !elapsed(timer->driver, timers->anchor, first, &offset) ||
        !elapsed(timer->driver, first, timer->events[EDGE_END], &length))
        return;

    double enqueued = activity->begin;
    double by_anchor = timers->anchored_at + offset / 1e3;
    activity->begin = fmax(fmin(by_anchor, now - length / 1e3), enqueued);
    activity->end = activity->begin + length / 1e3;
    timers->anchored_at += activity->begin - by_anchor;
    if (offset > FARTHEST_FROM_ANCHOR) {
        timer->events[EDGE_BEGIN] = timers->anchor;
        timers->anchor = first;
        timers->anchored_at = activity->begin;
    }
}

static void read_all(struct timers *timers, struct gpu *gpu, const struct queue *due)
{
    if (gpu->scheduler->fault || device_enter_insisting(gpu->device) != BERTH_OK)
        return;
    double now = tracer_now(gpu->scheduler->tracer);
    QUEUE_EACH(timer, due, struct timer, node)
        read_timer(timers, timer, now);
    device_leave(gpu->device);
}

void timers_read(struct timers *timers, const struct stream *stream, uint64_t tick,
                 void (*done)(struct activity *activity))
{
    struct queue *running = &timers->running[stream->lane];
    struct queue due = {0};
    while (running->first && CONTAINER(running->first, struct timer, node)->tick <= tick)
        queue_push(&due, queue_pop(running));
    if (!due.first)
        return;

    scheduler_unlock(stream->gpu->scheduler);
    read_all(timers, stream->gpu, &due);
    scheduler_lock(stream->gpu->scheduler);
    for (struct timer *timer; (timer = QUEUE_POP(&due, struct timer, node));) {
        timer->activity->timer = NULL;
        done(timer->activity);
        queue_push(&timers->spares, &timer->node);
    }
}

void timers_destroy(struct timers *timers, struct driver *driver)
{
    for (struct timer *timer; (timer = QUEUE_POP(&timers->spares, struct timer, node));) {
        for (enum edge edge = EDGE_BEGIN; edge < EDGES; edge++)
            if (timer->events[edge])
                CU(driver, EventDestroy)(timer->events[edge]);
        free(timer);
    }
    if (timers->anchor)
        CU(driver, EventDestroy)(timers->anchor);
}
