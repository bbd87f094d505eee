#include "scheduler/transfer.h"

#include "scheduler/placement.h"
#include "scheduler/scheduler.h"

static struct stream *carrier(struct scheduler *scheduler, const berth_data *data, memory_id to,
                              memory_id from)
{
    bool up = is_device_memory(to);
    bool down = is_device_memory(from);
    if (up && down)
        return &scheduler->gpus[placement_peer_copier(scheduler, to, from)].streams[LANE_PEER];
    if (!up && !down)
        return &scheduler_first_gpu(scheduler)->streams[LANE_MOVER];
    struct gpu *gpu = &scheduler->gpus[memory_device(up ? to : from)];
    if ((to == MEMORY_PAGEABLE || from == MEMORY_PAGEABLE) && data->pin != PIN_HELD)
        return &gpu->streams[LANE_MOVER];
    return &gpu->streams[up ? LANE_UPLOAD : LANE_DOWNLOAD];
}

static void describe(struct box_copy *copy, const berth_data *data, const struct span *box,
                     memory_id to, memory_id from)
{
    copy->to = datum_instance(data, to)->address + datum_offset(data, to, box);
    copy->from = datum_instance(data, from)->address + datum_offset(data, from, box);
    copy->width = data->element_size;
    copy->rank = 0;
    for (unsigned axis = 0; axis < data->rank; axis++) {
        struct span span = box_span(data, box, axis);
        copy_add_axis(copy, (struct copy_axis){
                                .extent = span.end - span.begin,
                                .to_stride = datum_stride(data, to, axis) * data->element_size,
                                .from_stride = datum_stride(data, from, axis) * data->element_size,
                            });
    }
}

static void count(struct scheduler *scheduler, memory_id to, memory_id from, uint64_t bytes)
{
    berth_counters *counters = &scheduler->counters;
    counters->copies++;
    if (is_device_memory(to))
        *(is_device_memory(from) ? &counters->bytes_peer : &counters->bytes_up) += bytes;
    else
        *(is_device_memory(from) ? &counters->bytes_down : &counters->bytes_host) += bytes;
    *scheduler_link_bytes(scheduler, from, to) += bytes;
}

berth_status transfer_plan(struct scheduler *scheduler, const struct job *job,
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

    struct stream *stream = carrier(scheduler, data, to->memory, from->memory);
    bool by_cpu = stream->lane == LANE_MOVER;
    needs_begin(scheduler, job);
    needs_add_for(scheduler, from, false);
    needs_add_for(scheduler, to, true);
    if (by_cpu)
        TRY(needs_check_on_host(scheduler));
    TRY(needs_check_in_stream(scheduler, 1));
    needs_meet_in(scheduler, stream);

    struct op *op = op_new(scheduler, OP_COPY);
    describe(&op->copy.box, data, box, to->memory, from->memory);
    op->copy.to = to->memory;
    op->copy.from = from->memory;
    stream_enqueue(stream, op);
    struct stamp when = stream_tick(scheduler, stream);
    op->copy.tick = stamp_tick(when);
    /* At once, so that what waits for this copy need not wait for the next as well. */
    uint64_t bytes = copy_bytes(&op->copy.box);
    if (!by_cpu)
        stream->load += stream_mark(scheduler, stream)->load = placement_copy_seconds(bytes);

    stamp_extend(scheduler, &from->read[1], when);
    replica_overwrite(to, when);
    count(scheduler, to->memory, from->memory, bytes);
    return BERTH_OK;
}
