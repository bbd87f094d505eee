#include "scheduler/future/homeward.h"

#include "scheduler/coherence.h"
#include "scheduler/lifecycle.h"
#include "scheduler/regions.h"
#include "scheduler/spoil.h"
#include "scheduler/waiter.h"

/* A writer that comes after all waits for no more than this. */
static const double LONGEST_BACKLOG = 0.5e-3;
/* A device with this much work in flight is not waiting for uploads. */
static const double WELL_FED = 1e-3;

void homeward_forget(struct scheduler *scheduler, berth_data *data)
{
    if (data->journey == JOURNEY_DUE)
        list_remove(&scheduler->gpus[data->journey_from].homeward, &data->homeward);
    if (data->journey != JOURNEY_NEVER)
        data->journey = JOURNEY_NONE;
}

void homeward_note_results(struct scheduler *scheduler, const berth_task *task)
{
    EACH_ACCESS(access, task) {
        berth_data *data = access->data;
        if (!access_writes(access) || !data->writes_back || access->memory == data->home_memory)
            continue;
        /* A program that waits on each step shows no more than one, so all its writes look final.
         */
        if (data->journey == JOURNEY_MADE)
            data->journey = JOURNEY_NEVER;
        if (data->journey != JOURNEY_NONE || data->gates || data->stage > DATUM_DOOMED ||
            access->box || !is_host_memory(data->home_memory))
            continue;
        data->journey = JOURNEY_DUE;
        data->journey_from = (uint8_t)task->device % MAX_DEVICES;
        list_append(&scheduler->gpus[task->device].homeward, &data->homeward);
    }
}

/* The two directions slow each other, though together they move more than one. With memory short,
 * room depends on downloads. */
static bool yields_to_uploads(const struct gpu *gpu)
{
    const struct scheduler *scheduler = gpu->scheduler;
    const struct stream *uploads = &gpu->streams[LANE_UPLOAD];
    return uploads->markers.first && gpu->seconds_in_flight < WELL_FED &&
           !scheduler->agenda.crowded && !scheduler->hurry;
}

/* Only tasks that the same wait is for may hold it up. */
static bool follows_unissued_tasks(const struct scheduler *scheduler, const struct job *job)
{
    const berth_task *oldest = CONTAINER(scheduler->agenda.tasks.first, berth_task, on_agenda);
    return oldest && oldest->job.serial < job->serial;
}

bool homeward_puts_off(struct scheduler *scheduler, berth_task *write_back)
{
    const berth_data *data = write_back->accesses->data;
    if (!data->writes_back || !follows_unissued_tasks(scheduler, &write_back->job) ||
        region_is_valid_in(&data->first_region, data->home_memory) ||
        waiter_for(scheduler, &write_back->job))
        return false;
    EACH_BIT(device, scheduler->devices) {
        struct gpu *gpu = &scheduler->gpus[device];
        if (region_is_valid_in(&data->first_region, device_memory((int)device)) &&
            yields_to_uploads(gpu)) {
            job_queue_push_ready(&gpu->put_off, &write_back->job);
            return true;
        }
    }
    return false;
}

static bool link_is_free(const struct gpu *gpu)
{
    return !yields_to_uploads(gpu) && gpu->streams[LANE_DOWNLOAD].load <= LONGEST_BACKLOG &&
           !gpu->mover.outbox.first;
}

/* It is only a hint: whatever stops it, the next wait writes the datum home. */
static void send(struct scheduler *scheduler, berth_data *data)
{
    homeward_forget(scheduler, data);
    if (data->gates || scheduler->fault || await_doubts(scheduler, data, NULL) != BERTH_OK)
        return;
    berth_data *relay = NULL;
    uint64_t copies = scheduler->counters.copies;
    coherence_write_home(scheduler, NULL, data, &relay);
    if (scheduler->counters.copies != copies)
        data->journey = JOURNEY_MADE;
}

bool homeward_step(struct gpu *gpu)
{
    struct scheduler *scheduler = gpu->scheduler;
    bool progressed = false;
    for (struct job *job; (job = job_queue_peek(&gpu->put_off)) &&
                          !(yields_to_uploads(gpu) && follows_unissued_tasks(scheduler, job));
         progressed = true)
        job_schedule(scheduler, job_queue_pop(&gpu->put_off));
    for (; gpu->homeward.first && link_is_free(gpu); progressed = true)
        send(scheduler, CONTAINER(gpu->homeward.first, berth_data, homeward));
    return progressed;
}
