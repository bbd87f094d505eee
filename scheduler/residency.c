#include "scheduler/residency.h"

#include "scheduler/coherence.h"
#include "scheduler/home_pinning.h"
#include "scheduler/placement.h"
#include "scheduler/regions.h"
#include "scheduler/scheduler.h"
#include "scheduler/spoil.h"

#include <inttypes.h>

/* Only Berth's own device instances compete for room. */
static bool competes(const struct instance *instance)
{
    return instance->shelf && is_device_memory(instance->memory);
}

static struct claimants *claimants_of(struct scheduler *scheduler, memory_id memory)
{
    return &scheduler->memories[memory].claimants;
}

static void update_evictable(struct scheduler *scheduler, struct instance *instance)
{
    if (!competes(instance))
        return;
    struct list *evictable = &scheduler->memories[instance->memory].evictable;
    if (list_holds(evictable, &instance->link))
        list_remove(evictable, &instance->link);
    if (instance->data && !instance->kept)
        list_append(evictable, &instance->link);
}

void instance_set_kept(struct scheduler *scheduler, struct instance *instance, bool kept)
{
    instance->kept = kept;
    update_evictable(scheduler, instance);
    claimants_note_room(scheduler, claimants_of(scheduler, instance->memory));
}

static void attach(struct scheduler *scheduler, berth_data *data, struct instance *block)
{
    block->data = data;
    block->prefetched_to = NO_MEMORY;
    block->next = data->instances;
    data->instances = block;
    update_evictable(scheduler, block);
}

static void detach(struct scheduler *scheduler, struct instance *instance)
{
    berth_data *data = instance->data;
    struct instance **place = &data->instances;
    while (*place != instance)
        place = &(*place)->next;
    *place = instance->next;
    instance->data = NULL;
    instance->kept = false;
    update_evictable(scheduler, instance);

    struct stamp uses = regions_drop_replicas(scheduler, data, instance->memory);
    stamp_extend(scheduler, &instance->inherited, uses);
    memory_put(&scheduler->memories[instance->memory], instance, instance->inherited);
}

void instances_drop(struct scheduler *scheduler, berth_data *data, bool kept_too)
{
    for (struct instance *instance = data->instances, *next; instance; instance = next) {
        next = instance->next;
        if (instance->shelf && (kept_too || !instance->kept)) {
            detach(scheduler, instance);
            claimants_note_room(scheduler, claimants_of(scheduler, instance->memory));
        }
    }
}

/* By second chance, which comes close to least recently used and costs a task nothing. */
static struct instance *choose_victim(struct memory *memory)
{
    for (int pass = 0; pass < 2; pass++)
        for (const struct link *last = memory->evictable.last, *link = NULL; link != last;) {
            struct instance *instance = CONTAINER(memory->evictable.first, struct instance, link);
            if (!instance->pins && !instance->recent)
                return instance;
            instance->recent = false;
            link = &instance->link;
            list_remove(&memory->evictable, &instance->link);
            list_append(&memory->evictable, &instance->link);
        }
    return NULL;
}

/* One step towards evicting the instance. If it lets go of the lock, it only stocks the cache. */
static berth_status evict(struct scheduler *scheduler, const struct job *job,
                          struct instance *victim)
{
    berth_data *data = victim->data;
    memory_id refuge = data->home_memory < MEMORY_DEVICE ? data->home_memory : MEMORY_PINNED;
    if (!datum_instance(data, refuge) && coherence_holds_only_copy(victim)) {
        struct memory *pinned = &scheduler->memories[refuge];
        struct instance *block = memory_take(scheduler, pinned, victim->shelf->bytes, false);
        if (!block)
            return memory_stock(scheduler, pinned, victim->shelf->bytes);
        attach(scheduler, data, block);
    }
    /* A value in doubt may be garbage, which must not go home. */
    if (refuge == data->home_memory && coherence_holds_only_copy(victim))
        TRY(await_doubts(scheduler, data, NULL));
    TRY(coherence_rescue(scheduler, job, victim, refuge));
    detach(scheduler, victim);
    scheduler->counters.evictions++;
    return BERTH_OK;
}

/* The search for one block. */
struct request {
    struct memory *memory;
    uint64_t bytes;
    bool picky;
    bool refused; /* by the resource, and nothing has been freed since */
};

static berth_status give_up(struct scheduler *scheduler, const struct job *job,
                            const struct request *request)
{
    struct memory *memory = request->memory;
    if (is_device_memory(memory->id) && job->type != JOB_PREFETCH &&
        memory->claimants.claims > residency_claims(task_of(job), memory->id)) {
        scheduler->obstacle = (struct obstacle){.memory = memory};
        return BERTH_NOT_READY;
    }
    if (request->refused)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY,
                    "%s has no room for %" PRIu64 " more bytes; this context holds %" PRIu64
                    " there that it cannot free",
                    memory_name(memory->id), request->bytes, memory->held);
    return FAIL(BERTH_ERROR_OUT_OF_MEMORY,
                "%" PRIu64 " more bytes are needed on %s, but kept data and this task hold %" PRIu64
                " of its budget of %" PRIu64,
                request->bytes, memory_name(memory->id), memory->held, memory->budget);
}

/* One step towards having a block in the cache: allocate, else shed, else evict. */
static berth_status make_available(struct scheduler *scheduler, const struct job *job,
                                   struct request *request)
{
    struct memory *memory = request->memory;
    if (!request->refused && memory->held + request->bytes <= memory->budget) {
        if (memory_is_overstocked(memory) && memory_shed(scheduler, memory) == BERTH_OK)
            return BERTH_OK;
        berth_status status = memory_stock(scheduler, memory, request->bytes);
        request->refused = status == BERTH_ERROR_OUT_OF_MEMORY;
        request->picky = false;
        return request->refused ? BERTH_OK : status;
    }
    if (memory->cached) {
        request->refused = false;
        return memory_shed(scheduler, memory);
    }
    struct instance *victim = choose_victim(memory);
    return victim ? evict(scheduler, job, victim) : give_up(scheduler, job, request);
}

/* Leaves `*block` null if `data` has come by an instance there in the meantime. */
static berth_status obtain(struct scheduler *scheduler, const struct job *job, memory_id memory,
                           uint64_t bytes, const berth_data *data, struct instance **block)
{
    struct request request = {&scheduler->memories[memory], block_bytes(bytes), .picky = true};
    while (!(data && datum_instance(data, memory)) &&
           !(*block = memory_take(scheduler, request.memory, request.bytes, request.picky)))
        TRY(make_available(scheduler, job, &request));
    return BERTH_OK;
}

berth_status instance_ensure(struct scheduler *scheduler, const struct job *job, berth_data *data,
                             memory_id memory)
{
    struct instance *block = NULL;
    berth_status status = obtain(scheduler, job, memory, data->bytes, data, &block);
    if (block)
        attach(scheduler, data, block);
    if (status == BERTH_OK || status == BERTH_NOT_READY)
        return status;
    return FAIL(status, "allocating datum \"%s\": %s", datum_name(data), berth_last_error());
}

static void pin(struct scheduler *scheduler, struct access *access, struct instance *instance)
{
    if (instance->address)
        access->address = instance->address;
    if (access->box)
        access->address += datum_offset(access->data, access->memory, access->box);
    if (access_task(access)->device == ON_HOST)
        instance->prefetched_to = NO_MEMORY;
    if (competes(instance)) {
        access->pinned = true;
        claimants_of(scheduler, instance->memory)->claims++;
        instance->pins++;
        instance->recent = true;
    }
}

static memory_id scratch_memory(const berth_task *task)
{
    return task->device == ON_HOST ? MEMORY_PAGEABLE : device_memory(task->device);
}

static berth_status acquire_extras(struct scheduler *scheduler, berth_task *task)
{
    struct extras *extras = task->extras;
    if (extras->scratch_bytes && !extras->scratch_block) {
        struct instance *block = NULL;
        TRY(obtain(scheduler, &task->job, scratch_memory(task), extras->scratch_bytes, NULL,
                   &block));
        extras->scratch_block = block;
        extras->scratch = block->address;
        claimants_of(scheduler, block->memory)->claims++;
    }
    if (!extras->wants_status_word || extras->status_word)
        return BERTH_OK;
    if (task->device != ON_HOST)
        return status_word_take(scheduler, extras);
    extras->status_word = &extras->host_status_word;
    return BERTH_OK;
}

berth_status residency_acquire(struct scheduler *scheduler, berth_task *task)
{
    /* What is there already comes first, so that making room for the rest cannot evict it. */
    bool complete = true;
    EACH_ACCESS(access, task) {
        if (access->address)
            continue;
        if (access->memory >= MEMORY_OF_TASK)
            access->memory = placement_memory(scheduler, task, access);
        struct instance *instance = datum_instance(access->data, access->memory);
        if (instance)
            pin(scheduler, access, instance);
        complete &= instance != NULL;
    }
    if (!complete)
        EACH_ACCESS(access, task)
            if (!access->address) {
                TRY(instance_ensure(scheduler, &task->job, access->data, access->memory));
                pin(scheduler, access, datum_instance(access->data, access->memory));
            }
    if (task->device != ON_HOST)
        EACH_ACCESS(access, task)
            if (access->data->pin == PIN_WANTED && is_device_memory(access->memory))
                home_pin(scheduler, access->data, memory_device(access->memory));
    if (task->extras)
        TRY(acquire_extras(scheduler, task));
    if (task->fed_by)
        claimant_tried(scheduler, task, true);
    return BERTH_OK;
}

static void let_go(struct scheduler *scheduler, berth_task *task, struct stamp uses,
                   void (*end_claim)(struct scheduler *, struct claimants *))
{
    EACH_ACCESS(access, task)
        if (access->pinned) {
            struct instance *instance = datum_instance(access->data, access->memory);
            access->pinned = false;
            instance->pins--;
            end_claim(scheduler, claimants_of(scheduler, access->memory));
        }
    struct instance *scratch = task->extras ? task->extras->scratch_block : NULL;
    if (scratch) {
        struct memory *memory = &scheduler->memories[scratch->memory];
        task->extras->scratch_block = NULL;
        memory_put(memory, scratch, uses.devices ? uses : scratch->inherited);
        end_claim(scheduler, &memory->claimants);
    }
    if (task->fed_by)
        claimant_tried(scheduler, task, false);
}

void residency_release(struct scheduler *scheduler, berth_task *task, struct stamp uses)
{
    let_go(scheduler, task, uses, claim_end);
}

void residency_withdraw(struct scheduler *scheduler, berth_task *task)
{
    let_go(scheduler, task, (struct stamp){0}, claim_withdraw);
    EACH_ACCESS(access, task)
        access->address = NULL;
}

uint64_t residency_claims(const berth_task *task, memory_id memory)
{
    uint64_t claims = task->extras && task->extras->scratch_block && scratch_memory(task) == memory;
    EACH_ACCESS(access, task)
        claims += access->pinned && access->memory == memory;
    return claims;
}

void residency_lend(struct scheduler *scheduler, const berth_task *task, bool lent)
{
    EACH_BIT(device, scheduler->devices) {
        memory_id memory = device_memory((int)device);
        uint64_t claims = residency_claims(task, memory);
        if (lent)
            claims_lend(scheduler, claimants_of(scheduler, memory), claims);
        else
            claims_take_back(claimants_of(scheduler, memory), claims);
    }
}
