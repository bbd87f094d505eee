#include "scheduler/dispatch.h"

#include "scheduler/chores.h"
#include "scheduler/coherence.h"
#include "scheduler/collective.h"
#include "scheduler/convoy.h"
#include "scheduler/enclave.h"
#include "scheduler/future/homeward.h"
#include "scheduler/future/prefetch.h"
#include "scheduler/issue.h"
#include "scheduler/lanes.h"
#include "scheduler/prepare.h"
#include "scheduler/replay/launch.h"
#include "scheduler/residency.h"
#include "scheduler/retire.h"
#include "scheduler/team.h"
#include "scheduler/trace/trace.h"

/* Enough in flight to feed the GPU between polls, and no more, so that choices stay late. */
enum {
    MOST_IN_FLIGHT = 768,
    ALWAYS_IN_FLIGHT = 16,
    BRIEF_BATCH = 8,
    SHARED_BATCH = 64,
    LAUNCHES_PER_POLL = 128
};

static const double MOST_SECONDS_IN_FLIGHT = 2e-3;
static const double SECONDS_PER_POLL = 500e-6;
static const double LOCKSTEP_SECONDS = 50e-6;
static const double HEAVIEST_IN_BATCH =
    100e-6; /* with more to do, the GPU is what takes the time */

static bool has_room(const struct gpu *gpu)
{
    if (gpu->in_flight < ALWAYS_IN_FLIGHT || gpu->scheduler->hurry)
        return true;
    return gpu->in_flight < MOST_IN_FLIGHT && gpu->seconds_in_flight < MOST_SECONDS_IN_FLIGHT;
}

static void migrate_managed(struct scheduler *scheduler, struct stream *stream, berth_task *task)
{
    uint8_t here = memory_base(device_memory(task->device));
    EACH_ACCESS(access, task) {
        if (memory_base(access->memory) != MEMORY_MANAGED || access->joint)
            continue;
        struct instance *instance = datum_instance(access->data, access->memory);
        if (instance->prefetched_to == here)
            continue;
        instance->prefetched_to = access->box ? NO_MEMORY : here;
        struct footprint bytes = access_footprint(access);
        struct op *op = op_new(scheduler, OP_MIGRATE);
        op->migrate.address = bytes.base;
        op->migrate.bytes = footprint_span(&bytes);
        stream_enqueue(stream, op);
    }
}

static struct venue *venue_for(const berth_task *task, struct stream *stream)
{
    if (task_member(task) && task_member(task)->own.borrowed)
        return &task_member(task)->own;
    if (task->extras && task->extras->enclave)
        return &task->extras->enclave->venues[stream->lane];
    return &stream->venue;
}

void dispatch_plan_launch(struct gpu *gpu, berth_task *task, bool brief)
{
    struct scheduler *scheduler = gpu->scheduler;
    struct stream *stream = lane_for_task(gpu, task, brief);
    /* With no markers around it, whatever waits for a neighbour would wait for this task too.
     * Among brief tasks that costs less than the markers would. */
    if (!brief && (gpu->unmarked_lanes & BIT(stream->lane)))
        stream_mark(scheduler, stream);
    needs_meet_in(scheduler, stream);
    migrate_managed(scheduler, stream, task);

    struct op *op = op_new(scheduler, OP_LAUNCH);
    op->launch.task = task;
    op->launch.failure = NULL;
    task->venue = venue_for(task, stream);
    stream_enqueue(stream, op);
    struct stamp when = stream_tick(scheduler, stream);
    if (task_launch(task))
        when = launch_commit(scheduler, task, stream);
    else
        coherence_commit(scheduler, task, when);
    if (scheduler->tracer)
        op->activity = trace_launch(stream, task);
    if (!brief)
        stream_mark(scheduler, stream);

    residency_release(scheduler, task, when);
    stream_carry(stream, task);
    count_started(scheduler, task);
    gpu_count_launches(gpu, 1);
}

/* A batch runs ahead of its own successors, and could then evict what they are about to use. */
static bool is_short_of_memory(const struct gpu *gpu)
{
    const struct memory *memory = scheduler_device_memory(gpu->scheduler, (uint64_t)gpu->ordinal);
    return memory_in_use(memory) >= memory->budget / 2;
}

/* Another device that needs a marker after the fact must wait for this one's thread to issue it. */
static bool may_be_awaited_abroad(const berth_task *task)
{
    return task_member(task) && task->access_count && !is_one_bit(task_member(task)->grid->devices);
}

/* Members of coupled grid tasks launch by turns, and a poll between two would take the driver's
 * locks from the device whose turn it is. So it is put off, unless a waiting caller spins. */
static void begin_lockstep(struct gpu *gpu)
{
    if (!gpu->scheduler->machine->stepped)
        gpu->lockstep_until = clock_seconds() + LOCKSTEP_SECONDS;
}

static bool is_in_lockstep(struct gpu *gpu)
{
    if (gpu->lockstep_until > 0 && clock_seconds() >= gpu->lockstep_until)
        gpu->lockstep_until = 0;
    return gpu->lockstep_until > 0 && !gpu->scheduler->spinning_waiters;
}

static bool may_launch(const struct gpu *gpu)
{
    return has_room(gpu) && !gpu->stalled;
}

/* With memory short, a task that overtook another would evict what the plan counts on. */
static berth_task *take_ready(struct gpu *gpu)
{
    const struct job *job = has_room(gpu) ? job_queue_peek(&gpu->ready) : NULL;
    if (!job || (gpu->stalled && job->priority <= 0 && !gpu->scheduler->hurry))
        return NULL;
    return task_of(job_queue_pop(&gpu->ready));
}

static bool batch_goes_on(const struct gpu *gpu, const berth_task *last)
{
    bool shared = gpu->pace.shares && last->weight <= HEAVIEST_IN_BATCH;
    return (shared || gpu->launched_brief) && !is_short_of_memory(gpu);
}

/* Takes one task, or a few brief ones, or enough for a crew. Returns whether there were any. */
static bool plan_batch(struct gpu *gpu)
{
    unsigned taken = 0;
    unsigned most = BRIEF_BATCH;
    if (gpu->pace.shares && gpu->ready.count > 1)
        most = pace_wants_sample(&gpu->pace) ? 1 : SHARED_BATCH;
    for (berth_task *task; taken < most && (task = take_ready(gpu));) {
        taken++;
        if (task_launch(task)) {
            gpu->launched_brief = false;
            if (launch_prepare(gpu->scheduler, task))
                dispatch_plan_launch(gpu, task, false);
            break;
        }
        if (task->weighty && prefetch_holds_back(gpu, task))
            continue;
        berth_status status = prepare_task(gpu->scheduler, task);
        if (status != BERTH_OK) {
            task->stalls = status == BERTH_NOT_READY && gpu->scheduler->obstacle.stream &&
                           gpu->scheduler->agenda.crowded;
            gpu->stalled += task->stalls;
            prepare_set_aside(gpu->scheduler, task, status);
            continue;
        }
        bool coupled = may_be_awaited_abroad(task);
        if (coupled)
            begin_lockstep(gpu);
        gpu->launched_brief = pace_is_brief(&gpu->pace, task) && !coupled;
        dispatch_plan_launch(gpu, task, gpu->launched_brief);
        if (!batch_goes_on(gpu, task))
            break;
    }
    return taken > 0;
}

void dispatch_hurry(struct gpu *gpu)
{
    for (unsigned lane = 0; lane <= LANE_PEER; lane++)
        for (struct job *job; (job = job_queue_pop(&gpu->streams[lane].parked));)
            job_schedule(gpu->scheduler, job);
    for (struct job *job; (job = job_queue_pop(&gpu->hungry));)
        job_schedule(gpu->scheduler, job);
    if (gpu->ready.count || gpu->put_off.count)
        role_call(&gpu->dispatcher);
}

bool dispatch_step(struct gpu *gpu)
{
    struct scheduler *scheduler = gpu->scheduler;
    if (gpu->launched_brief && gpu->pace.run)
        admit_mail_sparingly(scheduler, &gpu->ready);
    else
        admit_mail_patiently(scheduler);
    bool progressed = chores_run(scheduler);
    if (scheduler->gathering.tasks.first) {
        gathering_place(scheduler);
        progressed = true;
    }
    if (gpu->dispatcher.taken)
        return progressed;

    gpu->dispatcher.taken = true;
    bool planned = (gpu->launched_brief && may_launch(gpu) && convoy_run(gpu)) || plan_batch(gpu);
    if (prefetch_has_work(gpu))
        progressed |= prefetch_step(gpu);
    if (homeward_has_work(gpu))
        progressed |= homeward_step(gpu);
    bool poll = (!planned && !is_in_lockstep(gpu)) ||
                gpu->launched_since_poll >= LAUNCHES_PER_POLL ||
                gpu->issued_at - gpu->polled_at > SECONDS_PER_POLL;
    if (poll)
        streams_mark_all(scheduler, gpu);
    progressed |= issue_outbox(gpu) || planned;
    if (poll) {
        gpu->launched_since_poll = 0;
        progressed |= poll_streams(gpu);
    }
    if (scheduler->fault)
        progressed |= collectives_abort(scheduler);
    if (!planned && !gpu->in_flight)
        gpu->pace.burst = 0;
    gpu->dispatcher.taken = false;
    return progressed;
}
