#include "scheduler/future/prefetch.h"

#include "scheduler/coherence.h"
#include "scheduler/instances.h"
#include "scheduler/lifecycle.h"
#include "scheduler/regions.h"

/* Enough to outlast a dispatcher's nap, or a slow body. */
static const double LONGEST_BACKLOG = 1.5e-3;

enum {
    TURNS_PER_STEP = 256
};

static bool link_is_full(const struct gpu *gpu)
{
    return gpu->streams[LANE_UPLOAD].load > LONGEST_BACKLOG || gpu->mover.outbox.first;
}

static bool is_only_on_host(const struct region *region)
{
    bool valid = false;
    for (const struct replica *replica = region->replicas; replica; replica = replica->next) {
        if (replica->valid && !is_host_memory(replica->memory))
            return false;
        valid |= replica->valid;
    }
    return valid;
}

static bool lacks_upload(const struct gpu *gpu, const struct access *access)
{
    if (!access_reads(access) || !access->data->bytes ||
        (access->memory != MEMORY_OF_TASK && access->memory != device_memory(gpu->ordinal)))
        return false;
    EACH_REGION_IN(region, access->data, access->box)
        if (is_only_on_host(region))
            return true;
    return false;
}

static bool lacks_some_upload(const struct gpu *gpu, const berth_task *task)
{
    EACH_ACCESS(access, task)
        if (lacks_upload(gpu, access))
            return true;
    return false;
}

bool prefetch_holds_back(struct gpu *gpu, berth_task *task)
{
    const struct scheduler *scheduler = gpu->scheduler;
    if (task->fetching || task->job.priority > 0 || scheduler->hurry || scheduler->agenda.crowded ||
        !(link_is_full(gpu) || gpu->hungry.count) || !lacks_some_upload(gpu, task))
        return false;
    job_queue_push_ready(&gpu->hungry, &task->job);
    return true;
}

/* Whether what the datum holds now is what the access will read, with no writer under way. */
static bool will_read_present_value(const struct access *access)
{
    return !access->blocked && !access->joint && !access->commutes &&
           access->data->pin != PIN_WANTED;
}

enum outcome {
    FETCHED,
    TRY_AGAIN, /* the lock was let go, so the task may be gone */
    NO_ROOM
};

static enum outcome fetch(struct gpu *gpu, const berth_task *task, const struct access *access)
{
    struct scheduler *scheduler = gpu->scheduler;
    berth_data *data = access->data;
    memory_id memory = device_memory(gpu->ordinal);
    berth_status status = instance_ensure_in_spare_room(scheduler, data, memory);
    if (status != BERTH_OK)
        return status == BERTH_NOT_READY ? TRY_AGAIN : NO_ROOM;

    /* Whatever goes wrong here, the task will meet again and deal with. */
    if (regions_carve(scheduler, data, access->box) != BERTH_OK)
        return FETCHED;
    EACH_REGION_IN(region, data, access->box) {
        struct replica *replica;
        berth_data *relay;
        if (is_only_on_host(region) &&
            region_ensure_replica(scheduler, region, datum_instance(data, memory), &replica) ==
                BERTH_OK)
            coherence_refresh(scheduler, (struct errand){&task->job, COPY_PREFETCH}, data, region,
                              replica, &relay);
    }
    return FETCHED;
}

static enum outcome fetch_inputs(struct gpu *gpu, const berth_task *task)
{
    if (task->device != gpu->ordinal || gpu->scheduler->fault)
        return FETCHED;
    EACH_ACCESS(access, task)
        if (will_read_present_value(access) && lacks_upload(gpu, access)) {
            enum outcome outcome = fetch(gpu, task, access);
            if (outcome != FETCHED)
                return outcome;
        }
    return FETCHED;
}

/* The tasks with earlier turns then wait for something that the plan knows nothing of. */
static bool has_nothing_else_to_run(const struct gpu *gpu)
{
    return !gpu->in_flight && !gpu->ready.count && !gpu->streams[LANE_UPLOAD].parked.count &&
           !gpu->streams[LANE_MOVER].parked.count;
}

static bool comes_before_next_prefetch(const struct gpu *gpu, const struct job *job)
{
    const struct agenda *agenda = &gpu->scheduler->agenda;
    return gpu->prefetched >= agenda->planned ||
           job->turn <= agenda->first_turn + gpu->prefetched || has_nothing_else_to_run(gpu);
}

/* Lets go the tasks whose uploads are on their way, and the next one that may start its own. */
static bool release_hungry(struct gpu *gpu)
{
    bool released = false;
    for (struct job *job; (job = job_queue_peek(&gpu->hungry));) {
        bool lacks = lacks_some_upload(gpu, task_of(job));
        if (lacks && (link_is_full(gpu) || !comes_before_next_prefetch(gpu, job)))
            break;
        task_of(job)->fetching = true;
        job_schedule(gpu->scheduler, job_queue_pop(&gpu->hungry));
        released = true;
        if (lacks)
            break;
    }
    return released;
}

bool prefetch_step(struct gpu *gpu)
{
    const struct agenda *agenda = &gpu->scheduler->agenda;
    if (release_hungry(gpu))
        return true;
    unsigned turns = 0;
    for (; turns < TURNS_PER_STEP && gpu->prefetched < agenda->planned && !link_is_full(gpu);
         turns++) {
        const berth_task *task = agenda_step(agenda, gpu->prefetched)->task;
        enum outcome outcome = task ? fetch_inputs(gpu, task) : FETCHED;
        if (outcome != TRY_AGAIN)
            gpu->prefetched = outcome == FETCHED ? gpu->prefetched + 1 : agenda->planned;
    }
    return turns > 0;
}
