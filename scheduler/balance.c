#include "scheduler/balance.h"

#include "scheduler/lifecycle.h"
#include "scheduler/placement.h"

#include <math.h>

static const double QUIET_SECONDS = 20e-6;
static const double PAUSE_SECONDS = 1e-6;
static const double LONGEST_GATHERING = 500e-6;

enum {
    MOST_REFUSALS = 8,
    SERIAL_BITS = 43
};

void gathering_add(struct scheduler *scheduler, berth_task *task)
{
    if (!scheduler->gathering.tasks.first)
        role_call(&scheduler_first_gpu(scheduler)->dispatcher);
    queue_push(&scheduler->gathering.tasks, &task->job.node);
    scheduler->gathering.count++;
}

static bool more_may_come(struct scheduler *scheduler)
{
    struct gathering *gathering = &scheduler->gathering;
    if (scheduler->machine->stepped || scheduler->waiters.first)
        return false;
    double now = clock_seconds();
    if (gathering->first_seen == 0)
        gathering->first_seen = now;
    return lull_seconds(&gathering->lull, gathering->count, now) < QUIET_SECONDS &&
           now - gathering->first_seen < LONGEST_GATHERING;
}

/* The writes that await its output, which will follow it to its device. */
static uint32_t following(const berth_task *task)
{
    EACH_ACCESS(access, task)
        if (access_writes(access))
            return access->data->gates;
    return 0;
}

static int64_t by_following_then_serial(const berth_task *task)
{
    uint64_t serial = task->job.serial % BIT(SERIAL_BITS);
    return (int64_t)(min_u64(following(task), BIT(63 - SERIAL_BITS) - 1) << SERIAL_BITS | serial);
}

/* Cuts the tasks, in program order, into a run of equal weight for each device. */
static void deal_in_runs(struct scheduler *scheduler, struct queue *tasks, double weight)
{
    double share = weight / __builtin_popcountll(scheduler->devices);
    double dealt = 0;
    double run = -1;
    int device = ON_ANY_DEVICE;
    for (struct job *job; (job = QUEUE_POP(tasks, struct job, node));) {
        berth_task *task = task_of(job);
        double own_run = floor((dealt + task->weight / 2) / share);
        if (own_run != run || !placement_suits(scheduler, task, device))
            device = placement_device(scheduler, task, ON_ANY_DEVICE);
        run = own_run;
        dealt += task->weight;
        placement_assign(scheduler, task, device);
        job_schedule(scheduler, job);
    }
}

/* Tasks with the same following are dealt together. Every device then gets its share of the data
 * that are soon done with, and of those that will keep it busy to the end. */
static void deal(struct scheduler *scheduler, struct job_queue *strays)
{
    while (strays->count) {
        int64_t writes = job_queue_peek(strays)->key >> SERIAL_BITS;
        struct queue alike = {0};
        double weight = 0;
        while (strays->count && job_queue_peek(strays)->key >> SERIAL_BITS == writes) {
            struct job *job = job_queue_pop(strays);
            weight += task_of(job)->weight;
            queue_push(&alike, &job->node);
        }
        deal_in_runs(scheduler, &alike, weight);
    }
}

static void think_again(struct scheduler *scheduler, berth_task *task, int home)
{
    placement_unbind(scheduler, task);
    placement_assign(scheduler, task, placement_device(scheduler, task, home));
}

void gathering_place(struct scheduler *scheduler)
{
    if (more_may_come(scheduler)) {
        /* The dispatcher comes straight back, and must not shut others out meanwhile. */
        scheduler_unlock(scheduler);
        for (double until = clock_seconds() + PAUSE_SECONDS; clock_seconds() < until;)
            cpu_relax();
        scheduler_lock(scheduler);
        return;
    }
    struct job_queue strays = {0};
    for (struct job *job; (job = QUEUE_POP(&scheduler->gathering.tasks, struct job, node));) {
        berth_task *task = task_of(job);
        if (task->device == ON_ANY_DEVICE) {
            job_queue_push(&strays, job, by_following_then_serial(task));
        } else {
            think_again(scheduler, task, ON_ANY_DEVICE);
            job_schedule(scheduler, job);
        }
    }
    scheduler->gathering = (struct gathering){0};
    deal(scheduler, &strays);
}

static double lightest_load(const struct scheduler *scheduler)
{
    double lightest = INFINITY;
    EACH_BIT(device, scheduler->devices)
        lightest = fmin(lightest, scheduler->gpus[device].load);
    return lightest;
}

/* It chose its own device, and holds nothing there yet. */
static bool can_move(const berth_task *task)
{
    const struct extras *extras = task->extras;
    return task->roams && !task->fed_by &&
           !(extras && (extras->scratch_block || extras->status_word));
}

static bool move_if_better(struct gpu *gpu, berth_task *task)
{
    think_again(gpu->scheduler, task, gpu->ordinal);
    if (task->device == gpu->ordinal)
        return false;
    job_schedule(gpu->scheduler, &task->job);
    return true;
}

static bool shed_from(struct gpu *gpu, struct job_queue *queue)
{
    bool moved = false;
    struct job *refused[MOST_REFUSALS];
    unsigned refusals = 0;
    for (struct job *job; refusals < MOST_REFUSALS && (job = job_queue_pop(queue));) {
        if (can_move(task_of(job)) && move_if_better(gpu, task_of(job)))
            moved = true;
        else
            refused[refusals++] = job;
    }
    for (unsigned index = 0; index < refusals; index++)
        job_queue_push_ready(queue, refused[index]);
    return moved;
}

bool balance_shed(struct gpu *gpu)
{
    double lightest = lightest_load(gpu->scheduler);
    if (gpu->load <= 2 * lightest || gpu->load - lightest == gpu->refused_excess)
        return false;
    /* Those that wait for an upload have the least to lose. */
    bool moved = shed_from(gpu, &gpu->hungry);
    moved |= shed_from(gpu, &gpu->ready);
    gpu->refused_excess = gpu->load - lightest_load(gpu->scheduler);
    return moved;
}
