#include "scheduler/residency.h"

#include "scheduler/broadcast.h"
#include "scheduler/home_pinning.h"
#include "scheduler/instances.h"
#include "scheduler/placement.h"
#include "scheduler/scheduler.h"
#include "scheduler/team.h"

static inline void pin(struct scheduler *scheduler, struct access *access,
                       struct instance *instance)
{
    if (instance->address)
        access->address = instance->address;
    if (access->box || access->data->frame)
        access->address +=
            datum_offset(access->data, access->memory, access->shows_whole ? NULL : access->box);
    if (access_task(access)->device == ON_HOST)
        instance->prefetched_to = NO_MEMORY;
    if (instance_devices(instance)) {
        access->pinned = true;
        claims_make(scheduler, instance_devices(instance));
        instance->pins++;
        instance->used_at = instance->shelf->sort.memory->victims.clock;
        if (instance->standing > RECENT)
            victims_file(instance);
    }
}

static berth_status acquire_extras(struct scheduler *scheduler, berth_task *task)
{
    struct extras *extras = task->extras;
    if (extras->scratch_bytes && !extras->scratch_block) {
        memory_id memory = extras->scratch_memory == MEMORY_OF_TASK ? device_memory(task->device)
                                                                    : extras->scratch_memory;
        struct instance *block = NULL;
        TRY(instance_for_scratch(scheduler, &task->job, memory, extras->scratch_bytes, &block));
        extras->scratch_block = block;
        extras->scratch = block->address;
        claims_make(scheduler, instance_devices(block));
    }
    if (!extras->wants_status_word || extras->status_word)
        return BERTH_OK;
    if (task->device != ON_HOST)
        return status_word_take(scheduler, extras);
    extras->status_word = &extras->host_status_word;
    return BERTH_OK;
}

static berth_status acquire_missing(struct scheduler *scheduler, berth_task *task)
{
    EACH_ACCESS(access, task) {
        if (access->address || !access_needs_instance(access))
            continue;
        berth_status status = instance_ensure(scheduler, &task->job, access->data, access->memory);
        if (status == BERTH_OK)
            pin(scheduler, access, datum_instance(access->data, access->memory));
        /* A broadcast leaves out a device that has no room yet, rather than hold up the others. */
        else if (!task_is_broadcast(task))
            return status;
    }
    return BERTH_OK;
}

berth_status residency_acquire(struct scheduler *scheduler, berth_task *task)
{
    /* What is there already comes first, so that making room for the rest cannot evict it. */
    bool complete = true;
    EACH_ACCESS(access, task) {
        if (access->address || !access_needs_instance(access))
            continue;
        if (memory_base(access->memory) >= MEMORY_OF_TASK)
            access->memory = placement_memory(scheduler, task, access);
        struct instance *instance = datum_instance(access->data, access->memory);
        if (instance)
            pin(scheduler, access, instance);
        complete &= instance != NULL;
    }
    if (!complete)
        TRY(acquire_missing(scheduler, task));
    if (task->device != ON_HOST)
        EACH_ACCESS(access, task)
            if (access->data->pin == PIN_WANTED && !is_host_memory(access->memory))
                home_pin(scheduler, access->data, task->device);
    if (task->extras)
        TRY(acquire_extras(scheduler, task));
    if (task->fed_by)
        claimant_tried(scheduler, task, true);
    return BERTH_OK;
}

void residency_hold(struct scheduler *scheduler, berth_task *task)
{
    task->roams = false;
    EACH_ACCESS(access, task)
        if (!access->address)
            pin(scheduler, access, datum_instance(access->data, access->memory));
}

static bool holds_pin(const struct access *access)
{
    return access->pinned && !access_task(access)->released;
}

static void let_go(struct scheduler *scheduler, berth_task *task, struct stamp uses,
                   void (*end_claims)(struct scheduler *, uint64_t devices))
{
    EACH_ACCESS(access, task)
        if (holds_pin(access)) {
            struct instance *instance = datum_instance(access->data, access->memory);
            if (--instance->pins == 0 && instance->standing == PINNED)
                victims_note_unpinned(instance);
            end_claims(scheduler, instance_devices(instance));
        }
    struct instance *scratch = task->extras ? task->extras->scratch_block : NULL;
    if (scratch) {
        task->extras->scratch_block = NULL;
        memory_put(scratch, uses.devices ? uses : scratch->inherited);
        end_claims(scheduler, instance_devices(scratch));
    }
    if (task->fed_by)
        claimant_tried(scheduler, task, false);
}

/* It leaves the accesses alone, since a simulated kernel may be reading them. */
void residency_release(struct scheduler *scheduler, berth_task *task, struct stamp uses)
{
    let_go(scheduler, task, uses, claims_end);
    task->released = true;
}

void residency_withdraw(struct scheduler *scheduler, berth_task *task)
{
    EACH_IN_LOCKSTEP(member, task) {
        let_go(scheduler, member, (struct stamp){0}, claims_withdraw);
        EACH_ACCESS(access, member) {
            access->address = NULL;
            access->pinned = false;
        }
    }
}

uint64_t residency_claims(const berth_task *task, int device)
{
    uint64_t claims = 0;
    EACH_IN_LOCKSTEP(member, task) {
        if (member->extras && member->extras->scratch_block)
            claims += instance_devices(member->extras->scratch_block) >> device & 1;
        EACH_ACCESS(access, member)
            if (holds_pin(access))
                claims +=
                    instance_devices(datum_instance(access->data, access->memory)) >> device & 1;
    }
    return claims;
}

void residency_lend(struct scheduler *scheduler, const berth_task *task, bool lent)
{
    EACH_BIT(device, scheduler->devices) {
        struct claimants *claimants = &scheduler_device_memory(scheduler, device)->claimants;
        uint64_t claims = residency_claims(task, (int)device);
        if (lent)
            claims_lend(scheduler, claimants, claims);
        else
            claims_take_back(claimants, claims);
    }
}
