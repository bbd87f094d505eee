#include "scheduler/transfer.h"

#include "scheduler/route.h"
#include "scheduler/scheduler.h"
#include "scheduler/trace/trace.h"

void journey_survey(void *state, const struct leg *leg)
{
    struct journey *journey = state;
    journey->legs++;
    journey->by_cpu |= route_carrier(journey->scheduler, leg->to, leg->from)->lane == LANE_MOVER;
}

berth_status journey_check_needs(const struct journey *journey)
{
    if (journey->by_cpu)
        TRY(needs_check_on_host(journey->scheduler));
    return needs_check_in_streams(journey->scheduler, journey->legs, journey->legs);
}

static uint64_t *counter_for(berth_counters *counters, memory_id to, memory_id from)
{
    if (is_host_memory(to))
        return is_host_memory(from) ? &counters->bytes_host : &counters->bytes_down;
    if (is_host_memory(from))
        return &counters->bytes_up;
    return to == from ? &counters->bytes_local : &counters->bytes_peer;
}

void transfer_count(struct scheduler *scheduler, memory_id to, memory_id from, uint64_t copies,
                    uint64_t bytes)
{
    scheduler->counters.copies += copies;
    *counter_for(&scheduler->counters, to, from) += bytes;
    *scheduler_link_bytes(scheduler, from, to) += bytes;
}

/* Marks the copy at once, so that what waits for it need not wait for the next as well. */
static void load_links(struct scheduler *scheduler, struct stream *stream, const struct leg *leg)
{
    struct marker *marker = stream_mark(scheduler, stream);
    marker->load =
        route_seconds(scheduler, leg->to.memory, leg->from.memory, copy_bytes(&leg->copy));
    stream->load += marker->load;
    if (stream->lane == LANE_PEER) {
        marker->sender = &scheduler->gpus[memory_device(leg->from.memory)];
        marker->sender->peer_egress += marker->load;
    }
}

static CUcontext context_holding(const struct scheduler *scheduler, struct terminal end)
{
    return end.foreign ? end.foreign : scheduler->gpus[memory_device(end.memory)].device->context;
}

static void name_contexts(const struct scheduler *scheduler, const struct leg *leg, struct op *op)
{
    bool must = op->stream->lane == LANE_PEER && (leg->to.closed || leg->from.closed) &&
                context_holding(scheduler, leg->to) != context_holding(scheduler, leg->from);
    op->copy.to_context = must ? context_holding(scheduler, leg->to) : NULL;
    op->copy.from_context = must ? context_holding(scheduler, leg->from) : NULL;
}

void journey_travel(void *state, const struct leg *leg)
{
    struct journey *journey = state;
    struct scheduler *scheduler = journey->scheduler;
    struct stream *stream = route_carrier(scheduler, leg->to, leg->from);
    needs_meet_in(scheduler, stream);

    struct op *op = op_new(scheduler, OP_COPY);
    op->copy.box = leg->copy;
    op->copy.to = leg->to.memory;
    op->copy.from = leg->from.memory;
    stream_enqueue(stream, op);
    name_contexts(scheduler, leg, op);
    struct stamp when = stream_tick(scheduler, stream);
    op->copy.tick = stamp_tick(when);
    if (scheduler->tracer)
        op->activity = trace_copy(stream, journey, leg);
    journey->when = stamp_join(journey->when, when);
    if (stream->lane != LANE_MOVER)
        load_links(scheduler, stream, leg);

    transfer_count(scheduler, leg->to.memory, leg->from.memory, 1, copy_bytes(&leg->copy));
}

berth_status transfer_plan(struct scheduler *scheduler, struct errand errand,
                           const berth_data *data, const struct span *box, struct replica *to,
                           struct replica *from)
{
    struct span prefix = {0, data->has_length ? *datum_length(data) : 0};
    if (data->has_length && prefix.end == 0) {
        /* Nothing moves, but its readers still follow the writer. */
        to->valid = true;
        to->written = stamp_join(to->written, from->written);
        return BERTH_OK;
    }
    if (data->has_length)
        box = &prefix;

    struct spot target = spot_of(datum_instance(data, to->memory), box);
    struct spot source = spot_of(datum_instance(data, from->memory), box);
    struct journey journey = {.scheduler = scheduler, .errand = errand, .data = data};
    const struct job *job = errand.job;
    legs_visit(scheduler, target, source, box, journey_survey, &journey);
    needs_begin(scheduler, job);
    needs_add_for(scheduler, from, false);
    needs_add_for(scheduler, to, true);
    if (job && job->type == JOB_COMPUTE && !scheduler->hurry &&
        route_waits_on_host(to->memory, from->memory, datum_box_bytes(data, box)))
        TRY(needs_check_kernels(scheduler));
    TRY(journey_check_needs(&journey));

    legs_visit(scheduler, target, source, box, journey_travel, &journey);
    stamp_extend(scheduler, &from->read[1], journey.when);
    replica_overwrite(to, journey.when);
    return BERTH_OK;
}
