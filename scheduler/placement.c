#include "scheduler/placement.h"

#include "scheduler/locality.h"
#include "scheduler/route.h"
#include "scheduler/scheduler.h"

#include <math.h>

/* Loads come and go, but a copy takes a link from others and its datum may have to come back. So
 * it counts several times over, and a task leaves its own data only to start twice as soon. */
static const double RELUCTANCE = 4;
static const double LOYALTY = 2;

/* What the briefest task takes of its dispatcher. */
static const double LAUNCH_SECONDS = 3e-6;

/* A hybrid task with no hint is tried on a CPU only where that could be this much slower, and yet
 * finish before the device or within a moment. */
static const double TRIAL_SLOWDOWN = 64;
static const double TRIAL_SECONDS = 1e-3;
static const double HOST_HANDOVER_SECONDS = 10e-6;

uint64_t placement_candidates(const struct scheduler *scheduler, const berth_task *task)
{
    uint64_t named = 0;
    EACH_ACCESS(access, task)
        if (is_device_memory(access->memory))
            named |= BIT(memory_device(access->memory));
    uint64_t eligible = scheduler_devices_reaching(scheduler, named);
    if (task->extras && task->extras->eligible)
        eligible = task->extras->eligible;
    if (eligible & named)
        return eligible & named;
    return eligible ? eligible : scheduler->devices;
}

static uint64_t overflow(const struct scheduler *scheduler, uint64_t device, uint64_t room)
{
    const struct memory *memory = scheduler_device_memory(scheduler, device);
    uint64_t spare = memory_room(memory) - min_u64(memory_in_use(memory), memory_room(memory));
    return room - min_u64(room, spare);
}

/* Whether eviction could not make the room. */
static bool is_hopeless(const struct scheduler *scheduler, uint64_t device, uint64_t room)
{
    const struct memory *memory = scheduler_device_memory(scheduler, device);
    return add_saturating(memory->victims.kept_bytes, room) > memory->budget;
}

/* Its copies, and those of whatever it would push out and is wanted back. */
static double seconds_of_copies(const struct scheduler *scheduler, const struct locality *data,
                                uint64_t device)
{
    uint64_t evicted = overflow(scheduler, device, data->on[device].room);
    if (!evicted)
        return data->on[device].seconds;
    if (is_hopeless(scheduler, device, data->on[device].room))
        return INFINITY;
    return data->on[device].seconds +
           2 * route_seconds(scheduler, MEMORY_PINNED, device_memory((int)device), evicted);
}

static double seconds_until_free(const struct scheduler *scheduler, const struct locality *data,
                                 uint64_t device)
{
    return fmax(scheduler->gpus[device].load, data->inputs_ready);
}

static uint64_t nearest(const struct locality *data, uint64_t devices)
{
    uint64_t best = lowest_bit(devices);
    EACH_BIT(device, devices)
        if (data->on[device].seconds < data->on[best].seconds)
            best = device;
    return best;
}

static int soonest(const struct scheduler *scheduler, const struct locality *data,
                   uint64_t candidates, uint64_t owners)
{
    /* A task that makes new data from data of its own carries on where those are. */
    if (!owners && data->own_bytes > data->input_bytes / 2)
        owners = candidates;
    uint64_t home = owners ? BIT(nearest(data, owners)) : 0;
    uint64_t best = lowest_bit(candidates);
    double best_start = INFINITY;
    EACH_BIT(device, candidates) {
        double start = seconds_until_free(scheduler, data, device) +
                       RELUCTANCE * seconds_of_copies(scheduler, data, device);
        if (BIT(device) == home)
            start /= LOYALTY;
        if (start < best_start) {
            best = device;
            best_start = start;
        }
    }
    return (int)best;
}

int placement_device(const struct scheduler *scheduler, const berth_task *task, int home)
{
    uint64_t candidates = placement_candidates(scheduler, task);
    struct locality data;
    locality_find(scheduler, task, candidates, &data);
    return soonest(scheduler, &data, candidates,
                   home == ON_ANY_DEVICE ? locality_owners(task, candidates) : BIT(home));
}

bool placement_suits(const struct scheduler *scheduler, const berth_task *task, int device)
{
    if (!(placement_candidates(scheduler, task) & BIT(device)))
        return false;
    struct locality data;
    locality_find(scheduler, task, BIT(device), &data);
    return !overflow(scheduler, (uint64_t)device, data.on[device].room);
}

/* Whether no device has a claim to the task: most of what it needs has yet to reach any. */
static bool is_stray(const struct locality *data, uint64_t candidates)
{
    const struct shortfall *least = &data->on[nearest(data, candidates)];
    if (!data->input_bytes)
        return least->room > 0;
    return data->updates_host_data || least->bytes > data->input_bytes / 2;
}

static bool is_hybrid(const berth_task *task)
{
    return task->extras && task->extras->host_body;
}

double placement_estimate(const struct scheduler *scheduler, const berth_task *task)
{
    double timed = costs_estimate(&scheduler->costs, cost_class_of(task));
    return timed > 0 ? timed : placement_weight(task);
}

static void weigh(const struct scheduler *scheduler, berth_task *task)
{
    double least = task->device == ON_HOST ? 0 : LAUNCH_SECONDS;
    task->weight = (float)fmax(placement_estimate(scheduler, task), least);
}

static bool host_is_sooner(struct scheduler *scheduler, const berth_task *task,
                           const struct locality *data, uint64_t device)
{
    const struct workers *workers = &scheduler->workers;
    double queue = workers->weighed < workers->count ? 0 : workers->load / workers->count;
    double start = fmax(queue, data->inputs_ready) + RELUCTANCE * data->on_host.seconds +
                   HOST_HANDOVER_SECONDS;
    double to_beat = seconds_until_free(scheduler, data, device) +
                     seconds_of_copies(scheduler, data, device) + task->weight;

    struct cost_class category = cost_class_on_host(task);
    double seconds = costs_estimate(&scheduler->costs, category);
    if (seconds > 0 || task->extras->host_seconds > 0)
        return start + (seconds > 0 ? seconds : task->extras->host_seconds) < to_beat;
    return start < to_beat && costs_estimate(&scheduler->costs, cost_class_of(task)) > 0 &&
           TRIAL_SLOWDOWN * task->weight < fmax(to_beat, TRIAL_SECONDS) &&
           costs_grant_trial(&scheduler->costs, category);
}

static void count_on_host(struct scheduler *scheduler, berth_task *task)
{
    weigh(scheduler, task);
    scheduler->workers.load += task->weight;
    scheduler->workers.weighed++;
}

static void move_to_host(struct scheduler *scheduler, berth_task *task)
{
    task->device = ON_HOST;
    task->body = task->extras->host_body;
    task->kernel = NULL;
    task->seconds = task->extras->host_seconds;
    task->weight = 0;
    task->extras->scratch_memory = MEMORY_PAGEABLE;
    EACH_ACCESS(access, task)
        if (access->memory == MEMORY_OF_TASK)
            access->memory = MEMORY_OF_HOST;
    count_on_host(scheduler, task);
}

void placement_assign(struct scheduler *scheduler, berth_task *task, int device)
{
    task->device = (int8_t)device;
    scheduler->gpus[device].load += task->weight;
}

void placement_assign_brief(struct scheduler *scheduler, berth_task *task)
{
    task->weight = (float)placement_weight(task);
    placement_assign(scheduler, task, task->device);
}

/* Returns false if the task has joined the gathering. */
static bool choose(struct scheduler *scheduler, berth_task *task)
{
    uint64_t candidates = placement_candidates(scheduler, task);
    uint64_t owners = locality_owners(task, candidates);
    struct locality data;
    locality_find(scheduler, task, candidates, &data);
    task->roams = task->job.type == JOB_COMPUTE && !is_one_bit(candidates);
    if (task->roams && !owners && !is_hybrid(task) && is_stray(&data, candidates)) {
        gathering_add(scheduler, task);
        return false;
    }
    int device = soonest(scheduler, &data, candidates, owners);
    scheduler->has_hybrids |= is_hybrid(task);
    if (is_hybrid(task) && host_is_sooner(scheduler, task, &data, (uint64_t)device)) {
        move_to_host(scheduler, task);
        return true;
    }
    uint64_t home = nearest(&data, owners ? owners : candidates);
    bool tempted = task->roams && !is_hybrid(task) && data.on[device].bytes > data.on[home].bytes;
    placement_assign(scheduler, task, tempted ? (int)home : device);
    if (tempted)
        gathering_add(scheduler, task);
    return !tempted;
}

bool placement_bind(struct scheduler *scheduler, berth_task *task)
{
    /* The workers' load matters only to a task that could go either way. */
    if (task->device == ON_HOST) {
        if (scheduler->has_hybrids && task->job.type == JOB_COMPUTE && !task->io)
            count_on_host(scheduler, task);
        return true;
    }
    if (task->device != ON_ANY_DEVICE && scheduler->gpus[task->device].launched_brief &&
        pace_is_brief(&scheduler->gpus[task->device].pace, task)) {
        placement_assign_brief(scheduler, task);
        return true;
    }
    weigh(scheduler, task);
    if (task->device == ON_ANY_DEVICE)
        return choose(scheduler, task);
    placement_assign(scheduler, task, task->device);
    return true;
}

void placement_unbind(struct scheduler *scheduler, const berth_task *task)
{
    if (task->device != ON_HOST) {
        scheduler->gpus[task->device].load -= task->weight;
    } else if (task->weight > 0) {
        scheduler->workers.load -= task->weight;
        scheduler->workers.weighed--;
    }
}

static bool some_gpu_is_open(const struct scheduler *scheduler)
{
    EACH_BIT(device, scheduler->devices)
        if (scheduler->gpus[device].open)
            return true;
    return false;
}

memory_id placement_memory(const struct scheduler *scheduler, berth_task *task,
                           const struct access *access)
{
    const berth_data *data = access->data;
    task->roams = false;
    if (access->memory == MEMORY_OF_TASK)
        return device_memory(task->device);
    if (access->memory != MEMORY_OF_HOST)
        return access->memory;

    if (data->home_memory == MEMORY_PAGEABLE || data->home_memory == MEMORY_PINNED)
        return data->home_memory;
    const struct memory *pinned = &scheduler->memories[MEMORY_PINNED];
    bool over_cap = memory_in_use(pinned) + data->bytes > scheduler->pin_cap;
    if (over_cap && task->job.type != JOB_KEEP && !datum_instance(data, MEMORY_PINNED))
        return MEMORY_PAGEABLE;
    if (datum_instance(data, MEMORY_PINNED) ||
        ((task->job.type == JOB_KEEP || task->io) && scheduler->devices))
        return MEMORY_PINNED;
    /* Pinning takes a CUDA context, which a program that stays on the CPUs should not get. */
    if (datum_instance(data, MEMORY_PAGEABLE) || !some_gpu_is_open(scheduler))
        return MEMORY_PAGEABLE;
    return MEMORY_PINNED;
}
