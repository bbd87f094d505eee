#include "scheduler/future/outline.h"

#include "scheduler/placement.h"
#include "scheduler/scheduler.h"
#include "support/heap.h"

#include <stdlib.h>

enum {
    LEAST_CAPACITY = 256
};

static uint32_t capacity_for(uint64_t count, uint32_t most)
{
    uint32_t capacity = LEAST_CAPACITY;
    while (capacity < count && capacity < most)
        capacity *= 2;
    return capacity;
}

static void reserve_steps(struct outline *outline, uint64_t count)
{
    uint32_t capacity = capacity_for(count, MOST_STEPS);
    if (capacity <= outline->step_capacity)
        return;
    size_t rows = (size_t)capacity + 1;
    struct outline_step *steps =
        heap_allocate(rows * (sizeof(struct outline_step) + 2 * sizeof(double) +
                              sizeof(struct outline_slot) + 2 * sizeof(uint32_t)));
    if (!steps)
        return;
    free(outline->steps);
    outline->steps = steps;
    outline->values = (double *)(steps + rows);
    outline->more_values = outline->values + rows;
    outline->slots = (struct outline_slot *)(outline->more_values + rows);
    outline->order = (uint32_t *)(outline->slots + rows);
    outline->tally = outline->order + rows;
    outline->step_capacity = capacity;
}

static bool grow_uses(struct outline *outline, uint64_t count)
{
    uint32_t capacity = capacity_for(count, MOST_USES);
    if (capacity <= outline->use_capacity || !ranking_reserve(&outline->ranking, capacity))
        return false;
    struct outline_item *items =
        heap_allocate(capacity * (sizeof(struct outline_item) + sizeof(struct outline_use)));
    if (!items)
        return false;
    free(outline->items);
    outline->items = items;
    outline->uses = (struct outline_use *)(items + capacity);
    outline->use_capacity = capacity;
    return true;
}

static bool is_resident(const berth_data *data)
{
    const struct instance *instance = data->instances;
    while (instance && is_host_memory(instance->memory))
        instance = instance->next;
    return instance != NULL;
}

/* A datum remembers its item, which is believed only if the item agrees. */
static struct outline_item *item_for(struct outline *outline, const struct access *access)
{
    berth_data *data = access->data;
    if (data->item < outline->item_count && outline->items[data->item].data == data)
        return &outline->items[data->item];
    data->item = outline->item_count++;
    struct outline_item *item = &outline->items[data->item];
    *item = (struct outline_item){.data = data,
                                  .bytes = data->bytes,
                                  .resident = is_resident(data),
                                  .temporary = data->stage != DATUM_LIVE && !data->writes_back};
    item->uploaded = !item->resident && access_reads(access);
    return item;
}

static bool needs_room(const struct access *access)
{
    bool on_device = is_device_memory(access->memory) || is_composite_memory(access->memory) ||
                     access->memory == MEMORY_OF_TASK;
    return on_device && access->memory != access->data->home_memory && access->data->bytes;
}

/* Contributors to a reduction follow neither each other nor the last writer of its datum. */
static bool only_contributes(const struct access *access)
{
    return access->commutes && access->data->stands_in;
}

/* The job may well be what the caller waits for, or lead to it. */
static bool is_exported(const struct access *access)
{
    const struct access *next = CONTAINER(access->link.next, struct access, link);
    if (!next || !access_writes(access))
        return false;
    enum job_type type = access_task(next)->job.type;
    return type != JOB_COMPUTE && type != JOB_PREFETCH && type != JOB_DISCARD;
}

static double *demand_for(struct outline *outline, const struct access *access)
{
    int device = access->memory == MEMORY_OF_TASK ? access_task(access)->device : ON_ANY_DEVICE;
    if (is_device_memory(access->memory))
        device = memory_device(access->memory);
    return device >= 0 ? &outline->demand[device] : &outline->unplaced_demand;
}

static void draw_step(struct outline *outline, berth_task *task, const struct scheduler *scheduler)
{
    struct outline_step *step = &outline->steps[outline->step_count++];
    uint32_t next_use = step->first_use;
    *step = (struct outline_step){.task = task,
                                  .first_use = next_use,
                                  .seconds = (float)placement_estimate(scheduler, task),
                                  .priority = task->job.priority,
                                  .on_device = task->device != ON_HOST};
    step->awaited = task->group && task->job.serial < task->group->awaited_before;
    if (step->on_device)
        outline->devices |= task->device >= 0 ? BIT(task->device) : scheduler->devices;
    EACH_ACCESS(access, task) {
        struct outline_item *item = item_for(outline, access);
        struct outline_use *use = &outline->uses[next_use++];
        *use = (struct outline_use){.item = access->data->item,
                                    .reads = access_reads(access),
                                    .writes = access_writes(access) && !only_contributes(access),
                                    .needs_room = needs_room(access)};
        item->needs_room |= use->needs_room;
        step->exported |= is_exported(access);
        if (use->needs_room)
            *demand_for(outline, access) += (double)item->bytes;
    }
    step[1].first_use = next_use;
}

/* Returns the uses that it would have taken to draw one more task, or zero if that was not why it
 * stopped. */
static uint64_t draw_steps(struct outline *outline, const struct scheduler *scheduler)
{
    outline->step_count = outline->item_count = 0;
    outline->devices = 0;
    outline->unplaced_demand = 0;
    EACH_BIT(device, scheduler->devices)
        outline->demand[device] = 0;
    LIST_EACH(task, &scheduler->agenda.tasks, berth_task, on_agenda) {
        if (outline->step_count == outline->step_capacity)
            break;
        uint64_t uses =
            (uint64_t)outline->steps[outline->step_count].first_use + task->access_count;
        if (uses > outline->use_capacity)
            return uses;
        draw_step(outline, task, scheduler);
    }
    return 0;
}

void outline_draw(struct outline *outline, const struct scheduler *scheduler)
{
    uint64_t count = scheduler->agenda.count;
    reserve_steps(outline, count);
    for (uint64_t uses; (uses = draw_steps(outline, scheduler));)
        if (!grow_uses(outline, max_u64(uses, count)))
            break;
}

void outline_destroy(struct outline *outline)
{
    free(outline->steps);
    free(outline->items);
    ranking_destroy(&outline->ranking);
}
