#include "places/sim/timeline.h"

#include "places/sim/blocks.h"
#include "places/sim/call.h"
#include "places/sim/channels.h"
#include "places/sim/collectives.h"
#include "places/sim/runners.h"
#include "places/sim/watches.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>

#define JITTER 8e-6
#define STRETCH 0.5
#define MOST_STALL_ODDS 0.25
#define SHORTEST_STALL 10e-6
#define STALL_DOUBLINGS 10
#define STALL_LENGTHS 4

double sim_chance(struct sim *sim)
{
    return sim->perturbed ? (double)(random_next(&sim->random) >> 11) * 0x1p-53 : 0;
}

/* Some seeds make a calm machine, where races are close, and others a wild one. */
void sim_seed(struct sim *sim, uint64_t seed)
{
    sim->perturbed = seed != 0;
    sim->random = seed;
    sim->stall_odds = MOST_STALL_ODDS * sim_chance(sim);
}

/* Stalls come at every scale, so that a stream can fall behind work of any length. */
static double hostile_delay(struct sim *sim, const struct operation *operation)
{
    double delay = JITTER * sim_chance(sim);
    if (sim_chance(sim) >= sim->stall_odds)
        return delay;
    delay += SHORTEST_STALL * exp2(STALL_DOUBLINGS * sim_chance(sim));
    return delay + STALL_LENGTHS * sim_chance(sim) * sim_time_alone(operation);
}

static void begin_head(struct sim *sim, struct stream *stream)
{
    const struct operation *operation = sim_head(stream);
    if (operation->kind == OPERATION_WAIT && !sim_reached(operation->awaited)) {
        sim_set_phase(stream, PHASE_WAITING, INFINITY);
        return;
    }
    double due = fmax(sim->device_time, operation->arrival);
    if (operation->kind == OPERATION_TWIN || operation->kind == OPERATION_COPY)
        due += START_LATENCY;
    if (!stream->device->faulted)
        due += hostile_delay(sim, operation);
    sim_set_phase(stream, PHASE_STARTING, due);
}

struct operation *sim_operation_create(struct operation plan)
{
    struct operation *operation = malloc(sizeof *operation);
    if (operation)
        *operation = plan;
    return operation;
}

static void push(struct sim *sim, struct stream *stream, struct operation *operation,
                 double arrival)
{
    operation->serial = sim->operations_enqueued++;
    operation->arrival = arrival;
    operation->work *= 1 + STRETCH * sim_chance(sim);
    queue_push(&stream->operations, &operation->node);
    stream->enqueued++;
    if (operation->kind != OPERATION_WAIT && operation->kind != OPERATION_STAMP)
        stream->last_work = stream->enqueued;
    if (sim_head(stream) == operation) {
        list_append(&sim->busy, &stream->busy);
        begin_head(sim, stream);
    }
}

struct point sim_enqueue(struct sim *sim, struct stream *stream, struct operation *operation)
{
    push(sim, stream, operation, sim_caller_time(sim) + ARRIVAL_LATENCY);
    return sim_stream_end(stream);
}

void sim_hand_to_runner(struct sim *sim, struct stream *runner, struct operation *operation,
                        double arrival)
{
    push(sim, runner, operation, arrival);
}

void sim_drop_head(struct stream *stream)
{
    free(CONTAINER(queue_pop(&stream->operations), struct operation, node));
}

static void finish_head(struct sim *sim, struct stream *stream)
{
    sim_drop_head(stream);
    stream->finished++;
    sim->operations_finished++;
    sim_pass_posts(sim, stream);
    if (sim_head(stream))
        begin_head(sim, stream);
    else
        list_remove(&sim->busy, &stream->busy);

    LIST_EACH(other, &sim->busy, struct stream, busy)
        if (other->phase == PHASE_WAITING && sim_reached(sim_head(other)->awaited))
            begin_head(sim, other);
    pthread_cond_broadcast(&sim->progress);
}

/* The event may have been destroyed since, or recorded again. */
static void stamp(struct sim *sim, const struct stream *stream)
{
    struct event *event = sim_handles_find(&sim->event_handles, sim_head(stream)->stamped);
    if (event && event->point.stream == stream && event->point.count == stream->finished + 1)
        event->time = sim->device_time;
}

/* Nothing outside its launch waits for a node, so it does not count as an operation that finished.
 */
static void complete_node(struct sim *sim, struct stream *runner)
{
    sim_runner_perform(sim, runner);
    queue_pop(&runner->operations);
    list_remove(&sim->busy, &runner->busy);
    sim_runner_finish(sim, runner);
    pthread_cond_broadcast(&sim->progress);
}

static void complete(struct sim *sim, struct stream *stream)
{
    const struct operation *operation = sim_head(stream);
    sim_set_phase(stream, PHASE_PERFORMING, INFINITY);
    if (stream->is_runner) {
        complete_node(sim, stream);
        return;
    }
    if (operation->kind == OPERATION_GRAPH)
        sim_launch_release(sim, &operation->launch);
    else if (operation->kind == OPERATION_FREE)
        sim_block_retire(sim, operation->freed);
    else if (operation->kind == OPERATION_STAMP)
        stamp(sim, stream);
    else if (operation->kind == OPERATION_TWIN || operation->kind == OPERATION_COPY)
        sim_perform(sim, stream, operation);
    finish_head(sim, stream);
}

/* Begins the stall that the device is owed, if any. */
static bool is_stalled(struct sim *sim, const struct stream *stream)
{
    struct sim_device *device = stream->device;
    if (device->stall > 0) {
        device->resumes = fmax(device->resumes, sim->device_time) + device->stall;
        device->stall = 0;
        sim_channels_divide(sim, stream);
    }
    return device->resumes > sim->device_time && !device->faulted;
}

static void start(struct sim *sim, struct stream *stream)
{
    const struct operation *operation = sim_head(stream);
    if (operation->kind == OPERATION_TWIN && is_stalled(sim, stream)) {
        sim_set_phase(stream, PHASE_STARTING, stream->device->resumes);
        return;
    }
    if (operation->kind == OPERATION_GRAPH && !operation->launch.unfolded) {
        sim_unfold(sim, stream);
        return;
    }
    if (operation->part.rank) {
        sim_gather(sim, stream);
        return;
    }
    if (operation->work == 0 || stream->device->faulted) {
        complete(sim, stream);
        return;
    }
    if (operation->kind == OPERATION_COPY) {
        if (stream->device->idle_engines == 0) {
            sim_set_phase(stream, PHASE_NEEDS_ENGINE, INFINITY);
            return;
        }
        stream->device->idle_engines--;
    }
    sim_channels_run(sim, stream, operation->work);
}

static void stop(struct sim *sim, struct stream *stream)
{
    sim_set_phase(stream, PHASE_PERFORMING, INFINITY);
    sim_channels_divide(sim, stream);
    if (sim_head(stream)->kind == OPERATION_COPY) {
        stream->device->idle_engines++;
        LIST_EACH(other, &sim->busy, struct stream, busy)
            if (other->phase == PHASE_NEEDS_ENGINE && other->device == stream->device)
                sim_set_phase(other, PHASE_STARTING, sim->device_time);
    }
    complete(sim, stream);
}

static bool goes_before(struct sim *sim, const struct stream *a, const struct stream *b)
{
    if (a->due != b->due)
        return a->due < b->due;
    return sim->perturbed ? sim_chance(sim) < 0.5 : sim_head(a)->serial < sim_head(b)->serial;
}

bool sim_step(struct sim *sim, double deadline)
{
    struct stream *next = NULL;
    LIST_EACH(stream, &sim->busy, struct stream, busy)
        if (isfinite(stream->due) && stream->due <= deadline &&
            (!next || goes_before(sim, stream, next)))
            next = stream;
    if (!next)
        return false;

    sim->device_time = next->due;
    sim->now = fmax(sim->now, sim->device_time);
    if (next->phase == PHASE_STARTING)
        start(sim, next);
    else
        stop(sim, next);
    return true;
}

bool sim_anything_due(const struct sim *sim)
{
    LIST_EACH(stream, &sim->busy, struct stream, busy)
        if (isfinite(stream->due))
            return true;
    return false;
}

void sim_spend(struct sim *sim, double seconds)
{
    sim->now += seconds;
    for (double deadline = sim->now; sim_step(sim, deadline);)
        continue;
}

void sim_wait_for(struct sim *sim, struct point point)
{
    while (!sim_reached(point))
        if (!sim_step(sim, INFINITY))
            sim_await_progress(sim);
}

void sim_wait_for_room(struct sim *sim, struct stream *stream)
{
    if (stream->enqueued > SIM_QUEUE_DEPTH)
        sim_wait_for(sim, (struct point){stream, stream->enqueued - SIM_QUEUE_DEPTH});
}

void sim_drain(struct sim *sim)
{
    for (uint32_t i = 0; i < sim->stream_count; i++)
        sim_wait_for(sim, sim_stream_end(sim->streams[i]));
}
