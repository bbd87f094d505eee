#include "scheduler/merging.h"

#include "scheduler/lifecycle.h"
#include "scheduler/regions.h"
#include "scheduler/route.h"

#include <math.h>

/* All that one device, or the host, has gathered so far. */
struct partial {
    struct private_copy *copy;
    int device;
};

struct plan {
    struct scheduler *scheduler;
    const berth_task *closer;
    unsigned count;
    struct partial partials[MAX_DEVICES + 1]; /* the first takes in the rest */
};

static void release(const struct plan *plan, struct private_copy *copy)
{
    struct job *farewell = &copy_datum(copy)->farewell;
    farewell->type = JOB_RELEASE;
    job_admit_beside(plan->scheduler, farewell, &plan->closer->job);
}

static void merge(const struct plan *plan, struct partial into, struct private_copy *from)
{
    berth_task *task = copy_begin_task(from, &from->merge, plan->closer);
    reducer_add_access(task, copy_datum(into.copy), BERTH_UPDATE);
    reducer_add_access(task, copy_datum(from), BERTH_READ);
    reducer_place_task(plan->scheduler, task, into.device);
    job_admit_beside(plan->scheduler, &task->job, &plan->closer->job);
    release(plan, from);
}

static void clear_bench(struct plan *plan, struct reduction *reduction, int device)
{
    struct bench *bench = reduction_bench(reduction, device);
    struct queue left = {0};
    for (struct private_copy *copy = bench->copies; copy; copy = copy->next) {
        copy->bench = NULL;
        if (copy->used && !reduction->stand_in->first_region.spoiled)
            queue_push(&left, &copy->node);
        else
            release(plan, copy);
    }
    *bench = (struct bench){0};
    while (left.first) {
        struct partial partial = {QUEUE_POP(&left, struct private_copy, node), device};
        if (left.first) {
            merge(plan, partial, QUEUE_POP(&left, struct private_copy, node));
            queue_push(&left, &partial.copy->node);
        } else {
            plan->partials[plan->count++] = partial;
        }
    }
}

/* Infinite if it involves the host, and `peers_only`. */
static double seconds_to_send(const struct plan *plan, struct partial to, struct partial from,
                              bool peers_only)
{
    struct scheduler *scheduler = plan->scheduler;
    uint64_t bytes = copy_datum(from.copy)->bytes;
    if (to.device != ON_HOST && from.device != ON_HOST &&
        route_is_direct(scheduler, device_memory(to.device), device_memory(from.device)))
        return route_seconds(scheduler, device_memory(to.device), device_memory(from.device),
                             bytes);
    double seconds = peers_only ? INFINITY : 0;
    if (from.device != ON_HOST)
        seconds += route_seconds(scheduler, MEMORY_PINNED, device_memory(from.device), bytes);
    if (to.device != ON_HOST)
        seconds += route_seconds(scheduler, device_memory(to.device), MEMORY_PINNED, bytes);
    return seconds;
}

/* One level of the tree: each partial takes in the nearest after it. Returns whether any did. */
static bool merge_pairs(struct plan *plan, bool peers_only)
{
    struct partial *partials = plan->partials;
    unsigned before = plan->count;
    for (unsigned into = 0; into < plan->count; into++) {
        unsigned nearest = 0;
        double shortest = INFINITY;
        for (unsigned from = into + 1; from < plan->count; from++) {
            double seconds = seconds_to_send(plan, partials[into], partials[from], peers_only);
            if (seconds < shortest) {
                shortest = seconds;
                nearest = from;
            }
        }
        if (!nearest)
            continue;
        merge(plan, partials[into], partials[nearest].copy);
        plan->count--;
        memmove(&partials[nearest], &partials[nearest + 1],
                (plan->count - nearest) * sizeof *partials);
    }
    return plan->count < before;
}

/* The device that has the datum's value, if one has; else the host. */
static int holder_of(const struct scheduler *scheduler, const berth_data *data)
{
    EACH_BIT(device, scheduler->devices)
        if (region_is_valid_in(&data->first_region, device_memory((int)device)))
            return (int)device;
    return ON_HOST;
}

/* A lease that would have been the first to write it may have been refused. */
static bool is_blank(berth_data *data)
{
    EACH_REGION_IN(region, data, NULL)
        if (region_has_value(region) || region->spoiled)
            return false;
    return true;
}

bool merging_plan(struct scheduler *scheduler, berth_task *task)
{
    if (!task->auxiliary || task->body)
        return true;
    struct access *source = &task->accesses[1];
    struct reduction *reduction = source->data->reduction;
    struct plan plan = {.scheduler = scheduler, .closer = task};
    if (is_blank(reduction->target))
        task->accesses->mode = BERTH_WRITE;

    /* The host comes last: a merge there would make a fence wait for the devices. */
    int holder = holder_of(scheduler, reduction->target);
    if (holder != ON_HOST)
        clear_bench(&plan, reduction, holder);
    EACH_BIT(device, scheduler->devices)
        clear_bench(&plan, reduction, (int)device);
    clear_bench(&plan, reduction, ON_HOST);
    while (merge_pairs(&plan, true) || merge_pairs(&plan, false))
        ;

    struct partial last = plan.count ? plan.partials[0] : (struct partial){NULL, holder};
    if (last.copy) {
        task_move_access(scheduler, source, copy_datum(last.copy), BERTH_READ);
        release(&plan, last.copy);
    }
    reducer_place_task(scheduler, task, last.device);
    return task->blocked_accesses == 0;
}
