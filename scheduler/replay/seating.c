#include "scheduler/replay/seating.h"

#include "scheduler/placement.h"
#include "scheduler/scheduler.h"
#include "support/roster.h"

#include <stdlib.h>

/* A seat is a device's ordinal, or MAX_DEVICES plus the number of a ticket. Tickets are exchanged
 * for devices once it is known how many there are. */
struct seating {
    const struct scheduler *scheduler;
    struct roster roster;
    VECTOR(int64_t) of_data;
    VECTOR(int64_t) of_steps;
    int64_t tickets;
    int64_t latest;
};

int datum_device(const berth_data *data)
{
    if (is_device_memory(data->home_memory))
        return memory_device(data->home_memory);
    for (const struct replica *replica = data->first_region.replicas; replica;
         replica = replica->next)
        if (replica->valid && is_device_memory(replica->memory))
            return memory_device(replica->memory);
    return ON_ANY_DEVICE;
}

static int64_t seat_of(const struct seating *seating, const berth_data *data)
{
    uint32_t number = roster_find(&seating->roster, data);
    return number < seating->of_data.count ? seating->of_data.items[number] : datum_device(data);
}

/* Of the largest datum that the task uses in that way, among those that have one. */
static int64_t leading_seat(const struct seating *seating, const berth_task *task, berth_mode mode)
{
    int64_t seat = ON_ANY_DEVICE;
    uint64_t largest = 0;
    EACH_ACCESS(access, task)
        if ((access->mode & mode) && !access->commutes && access_needs_instance(access) &&
            access->data->bytes > largest && seat_of(seating, access->data) != ON_ANY_DEVICE) {
            seat = seat_of(seating, access->data);
            largest = access->data->bytes;
        }
    return seat;
}

static int64_t choose(struct seating *seating, const berth_task *task)
{
    int64_t seat = leading_seat(seating, task, BERTH_WRITE);
    if (seat != ON_ANY_DEVICE)
        return seat;
    bool weighty = task->seconds >= WEIGHTY_SECONDS;
    bool updates = false;
    EACH_ACCESS(access, task) {
        weighty |= access->data->bytes >= seating->scheduler->agenda.weighty_bytes;
        updates |= access->mode == BERTH_UPDATE && !access->commutes;
    }
    seat = leading_seat(seating, task, BERTH_READ);
    if (weighty && (updates || seat == ON_ANY_DEVICE))
        return MAX_DEVICES + seating->tickets++;
    return seat == ON_ANY_DEVICE ? seating->latest : seat;
}

static berth_status seat_task(struct seating *seating, const berth_task *task)
{
    bool roams = task->device == ON_ANY_DEVICE;
    if (task->job.type != JOB_DISCARD)
        seating->latest = roams ? choose(seating, task) : task->device;
    EACH_ACCESS(access, task)
        if (task->job.type != JOB_DISCARD && access_needs_instance(access) && !access->commutes &&
            seat_of(seating, access->data) == ON_ANY_DEVICE) {
            TRY(VECTOR_PUSH(&seating->of_data, seating->latest));
            TRY(roster_add(&seating->roster, access->data));
        }
    return VECTOR_PUSH(&seating->of_steps, seating->latest);
}

static int exchange(const struct seating *seating, int64_t seat)
{
    if (seat < MAX_DEVICES)
        return (int)seat;
    uint64_t devices = seating->scheduler->devices;
    for (int64_t skipped = (seat - MAX_DEVICES) * __builtin_popcountll(devices) / seating->tickets;
         skipped; skipped--)
        devices &= devices - 1;
    return (int)lowest_bit(devices);
}

berth_status steps_seat(const struct scheduler *scheduler, struct step *steps, uint32_t count)
{
    struct seating seating = {scheduler, .latest = (int64_t)lowest_bit(scheduler->devices)};
    berth_status status = BERTH_OK;
    for (uint32_t index = 0; index < count && status == BERTH_OK; index++)
        status = seat_task(&seating, steps[index].task);
    for (uint32_t index = 0; index < count && status == BERTH_OK; index++) {
        const berth_task *task = steps[index].task;
        int device = exchange(&seating, seating.of_steps.items[index]);
        uint64_t eligible =
            task->device == ON_ANY_DEVICE ? placement_candidates(scheduler, task) : BIT(device);
        steps[index].device = (int8_t)(eligible & BIT(device) ? device : (int)lowest_bit(eligible));
    }
    roster_destroy(&seating.roster);
    free(seating.of_data.items);
    free(seating.of_steps.items);
    return status;
}
