#include "scheduler/replay/workshop.h"

#include "scheduler/chores.h"
#include "scheduler/replay/launch.h"
#include "scheduler/replay/refit.h"
#include "support/log.h"

#include <math.h>

enum {
    MOST_SETBACKS = 10
};

void workshop_drop_graph(struct scheduler *scheduler, struct graph *graph)
{
    if (!graph || --graph->references)
        return;
    scheduler->counters.graph_tasks -= graph->task_count;
    queue_push(&scheduler->workshop.graphs, &graph->node);
    bell_ring(&scheduler->workshop.bell);
}

void workshop_drop_studio(struct scheduler *scheduler, struct studio *studio)
{
    if (!studio || --studio->references)
        return;
    queue_push(&scheduler->workshop.studios, &studio->node);
    bell_ring(&scheduler->workshop.bell);
}

void workshop_order(struct scheduler *scheduler, berth_task *launch)
{
    task_launch(launch)->segment->busy = true;
    queue_push(&scheduler->workshop.orders, &launch->job.node);
    bell_ring(&scheduler->workshop.bell);
}

struct attempt {
    struct scheduler *scheduler;
    struct segment *segment;
    uint32_t refitted; /* steps; or else it has one of the next two */
    struct graph *graph;
    struct failure *failure;
    uint32_t culprit;
    /* Another thread's cudaDeviceSynchronize breaks a capture too, and a loop can be simpler. */
    bool may_fare_better;
};

static berth_status build(struct attempt *attempt)
{
    struct scheduler *scheduler = attempt->scheduler;
    struct graph *graph = graph_new(attempt->segment);
    if (!graph)
        return NO_HEAP("a graph");
    berth_status status = graph_build(graph, scheduler, attempt->segment, &attempt->culprit);
    if (status == BERTH_OK) {
        attempt->graph = graph;
        return BERTH_OK;
    }
    attempt->may_fare_better = graph->tried_switches || attempt->culprit != NO_INDEX;
    if (graph->tried_switches && status != BERTH_ERROR_OUT_OF_MEMORY) {
        LOG(BERTH_LOG_INFO, "a loop falls back to one turn a lap: %s", berth_last_error());
        attempt->segment->has_short_laps = true;
    }
    graph_destroy(scheduler->machine->driver, graph);
    return status;
}

static void *make_attempt(void *argument)
{
    struct attempt *attempt = argument;
    struct segment *segment = attempt->segment;
    struct device *device = attempt->scheduler->gpus[segment->device].device;
    CUstreamCaptureMode mode = captures_disregard(device->driver);
    berth_status status = device_enter(device);
    if (status == BERTH_OK) {
        uint32_t count = refit_count(attempt->scheduler, segment);
        if (count != NO_INDEX && refit(attempt->scheduler, segment) == BERTH_OK)
            attempt->refitted = count;
        else
            status = build(attempt);
        device_leave(device);
    }
    captures_regard(device->driver, mode);
    if (status == BERTH_OK)
        return NULL;
    if (attempt->culprit == NO_INDEX)
        set_message("no graph could be built: %s", berth_last_error());
    else
        set_message("task \"%s\" cannot be captured, so it runs in a stream: %s",
                    segment->steps.items[attempt->culprit].task->name, berth_last_error());
    attempt->failure = failure_new(BERTH_ERROR_UNSUPPORTED, 0);
    return NULL;
}

/* A broken capture leaves an error behind in cudart, which the next body on that thread would take
 * for its own. So each attempt has a thread to itself. */
static struct attempt attempt_graph(struct scheduler *scheduler, struct segment *segment)
{
    struct attempt attempt = {scheduler, segment, .culprit = NO_INDEX};
    pthread_t thread;
    if (!scheduler->machine->stepped &&
        thread_start("berth-capture", make_attempt, &attempt, &thread) == BERTH_OK)
        pthread_join(thread, NULL);
    else
        make_attempt(&attempt);
    return attempt;
}

static void note_setback(struct segment *segment)
{
    segment->rest = (1U << segment->setbacks) - 1;
    segment->setbacks += segment->setbacks < MOST_SETBACKS;
    segment->clean_launches = 0;
}

static void deliver(struct scheduler *scheduler, struct segment *segment,
                    const struct attempt *attempt)
{
    scheduler->counters.graph_updates += attempt->refitted;
    /* For a loop, even a graph that is used once is worth its cost. */
    if (attempt->failure || (attempt->graph && segment->graph && !segment->looped))
        note_setback(segment);
    if (attempt->graph || attempt->failure) {
        workshop_drop_graph(scheduler, segment->graph);
        segment->graph = attempt->graph;
        segment->changed = false;
    }
    if (attempt->graph) {
        scheduler->counters.graphs_built++;
        scheduler->counters.graph_tasks += attempt->graph->task_count;
    }
    failure_keep_first(&segment->refusal, attempt->failure);
    segment->refused = segment->refusal != NULL;
    if (attempt->failure && attempt->culprit != NO_INDEX)
        segment->culprit = attempt->culprit;
    failure_drop(attempt->failure);
}

static void fulfil(struct scheduler *scheduler, berth_task *launch)
{
    struct segment *segment = task_launch(launch)->segment;
    scheduler_unlock(scheduler);
    lock_take(&segment->studio->lock);
    struct attempt attempt = attempt_graph(scheduler, segment);
    if (attempt.may_fare_better) {
        failure_drop(attempt.failure);
        attempt = attempt_graph(scheduler, segment);
    }
    lock_drop(&segment->studio->lock);
    if (attempt.failure)
        LOG(BERTH_LOG_WARNING, "%s", attempt.failure->message);
    scheduler_lock(scheduler);

    deliver(scheduler, segment, &attempt);
    segment->busy = false;
    if (launch->issued)
        task_retire(scheduler, launch);
    else
        job_schedule(scheduler, &launch->job);
    if (scheduler->chores.count)
        chores_delegate(scheduler);
}

bool workshop_step(struct scheduler *scheduler)
{
    struct workshop *workshop = &scheduler->workshop;
    if (workshop->orders.first) {
        fulfil(scheduler, task_of(QUEUE_POP(&workshop->orders, struct job, node)));
        return true;
    }
    struct graph *graph = QUEUE_POP(&workshop->graphs, struct graph, node);
    struct studio *studio = graph ? NULL : QUEUE_POP(&workshop->studios, struct studio, node);
    if (!graph && !studio)
        return false;
    scheduler_unlock(scheduler);
    if (graph)
        graph_destroy(scheduler->machine->driver, graph);
    else
        studio_destroy(scheduler, studio);
    scheduler_lock(scheduler);
    return true;
}

static void *workshop_main(void *argument)
{
    struct scheduler *scheduler = argument;
    captures_disregard(scheduler->machine->driver);
    scheduler_lock(scheduler);
    while (!scheduler->stopping) {
        if (workshop_step(scheduler))
            continue;
        scheduler_unlock(scheduler);
        bell_await(&scheduler->workshop.bell, INFINITY);
        scheduler_lock(scheduler);
    }
    scheduler_unlock(scheduler);
    return NULL;
}

berth_status workshop_open(struct scheduler *scheduler)
{
    struct workshop *workshop = &scheduler->workshop;
    if (workshop->has_thread || scheduler->machine->stepped)
        return BERTH_OK;
    TRY(thread_start("berth-graphs", workshop_main, scheduler, &workshop->thread));
    workshop->has_thread = true;
    return BERTH_OK;
}

void workshop_close(struct scheduler *scheduler)
{
    bell_ring(&scheduler->workshop.bell);
    if (scheduler->workshop.has_thread)
        pthread_join(scheduler->workshop.thread, NULL);
    scheduler_lock(scheduler);
    while (workshop_step(scheduler))
        ;
    scheduler_unlock(scheduler);
}
