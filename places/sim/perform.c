/* The real work of twins and copies, and the faults that put an end to it. */
#include "places/sim/checker.h"
#include "places/sim/collectives.h"
#include "places/sim/timeline.h"
#include "places/sim/watches.h"
#include "support/bits.h"

#include <math.h>
#include <string.h>

/* A faulted device's operations still pass in order, but do nothing. So whatever waits for them is
 * released, and still follows what they waited for. */
static void ruin(struct sim *sim, struct sim_device *device)
{
    device->doomed = false;
    /* Whoever hears of the fault may free what a twin is using. */
    while (device->performing > 0)
        pthread_cond_wait(&sim->progress, &sim->lock);
    device->faulted = true;

    for (uint32_t i = 0; i < sim->stream_count; i++)
        if (sim->streams[i]->device == device)
            sim_host_sees(sim, sim_stream_end(sim->streams[i]));
    LIST_EACH(stream, &sim->busy, struct stream, busy)
        if (stream->device == device && (isfinite(stream->due) || stream->phase == PHASE_RUNNING))
            stream->due = sim->device_time;
}

/* It reaches every context of the GPU. */
void sim_fault(struct sim *sim, struct sim_device *device)
{
    ruin(sim, &sim->devices[device->ordinal]);
    QUEUE_EACH(each, &sim->created, struct sim_device, node)
        if (each->ordinal == device->ordinal)
            ruin(sim, each);
    sim_recall_parts(sim, sim->device_time);
}

static void copy_row(const struct copy *copy, size_t slice, size_t row)
{
    char *to = copy->to + slice * copy->to_slice + row * copy->to_pitch;
    if (!copy->word_bytes) {
        memcpy(to, copy->from + slice * copy->from_slice + row * copy->from_pitch, copy->width);
        return;
    }
    memcpy(to, copy->word, copy->word_bytes);
    for (size_t done = copy->word_bytes; done < copy->width; done *= 2)
        memcpy(to + done, to, min_u64(done, copy->width - done));
}

static void do_real_work(const struct operation *operation)
{
    if (operation->kind == OPERATION_COPY) {
        for (size_t slice = 0; slice <= operation->copy.more_slices; slice++)
            for (size_t row = 0; row < operation->copy.rows; row++)
                copy_row(&operation->copy, slice, row);
    } else if (operation->twin.run) {
        operation->twin.run(operation->twin.argument);
    }
}

/* With the lock dropped, a twin may wait for a thread that is making calls. */
void sim_perform(struct sim *sim, const struct stream *stream, const struct operation *operation)
{
    struct sim_device *device = stream->device;
    if (operation->kind == OPERATION_TWIN && device->doomed)
        sim_fault(sim, device);
    if (device->faulted || sim->timing_only)
        return;
    sim_note_writer(sim, stream);
    device->performing++;
    pthread_mutex_unlock(&sim->lock);
    driver_select(&sim->driver);
    do_real_work(operation);
    pthread_mutex_lock(&sim->lock);
    device->performing--;
}
