#include "scheduler/instances.h"

#include "scheduler/coherence.h"
#include "scheduler/regions.h"
#include "scheduler/residency.h"
#include "scheduler/scheduler.h"
#include "scheduler/spoil.h"

#include <inttypes.h>

static void update_evictable(struct instance *instance)
{
    if (!instance_devices(instance))
        return;
    struct list *evictable = &instance->shelf->sort.memory->evictable;
    if (list_holds(evictable, &instance->link))
        list_remove(evictable, &instance->link);
    if (instance->data && !instance->kept)
        list_append(evictable, &instance->link);
}

void instance_set_kept(struct scheduler *scheduler, struct instance *instance, bool kept)
{
    instance->kept = kept;
    update_evictable(instance);
    claimants_note_room(scheduler, instance_devices(instance));
}

static void attach(berth_data *data, struct instance *block)
{
    block->data = data;
    block->prefetched_to = NO_MEMORY;
    block->next = data->instances;
    data->instances = block;
    update_evictable(block);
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
    update_evictable(instance);

    struct stamp uses = regions_drop_replicas(scheduler, data, instance->memory);
    stamp_extend(scheduler, &instance->inherited, uses);
    memory_put(instance, instance->inherited);
}

void instances_drop(struct scheduler *scheduler, berth_data *data, bool kept_too)
{
    for (struct instance *instance = data->instances, *next; instance; instance = next) {
        next = instance->next;
        if (instance->shelf && (kept_too || !instance->kept)) {
            detach(scheduler, instance);
            claimants_note_room(scheduler, instance_devices(instance));
        }
    }
}

/* By second chance, which comes close to least recently used and costs a task nothing. */
static struct instance *choose_among(struct list *evictable, int device)
{
    for (int pass = 0; pass < 2; pass++)
        for (const struct link *last = evictable->last, *link = NULL; link != last;) {
            struct instance *instance = CONTAINER(evictable->first, struct instance, link);
            if (!instance->pins && !instance->recent && (instance_devices(instance) & BIT(device)))
                return instance;
            instance->recent = false;
            link = &instance->link;
            list_remove(evictable, &instance->link);
            list_append(evictable, &instance->link);
        }
    return NULL;
}

/* A composite goes last: it leaves every member, and is slow to map again. */
static struct instance *choose_victim(struct scheduler *scheduler, struct memory *memory)
{
    if (!is_device_memory(memory->id))
        return NULL;
    int device = memory_device(memory->id);
    struct instance *victim = choose_among(&memory->evictable, device);
    return victim ? victim : choose_among(&scheduler->composites.evictable, device);
}

/* One step towards evicting the instance. If it lets go of the lock, it only stocks the cache. */
static berth_status evict(struct scheduler *scheduler, const struct job *job,
                          struct instance *victim)
{
    berth_data *data = victim->data;
    memory_id refuge = is_host_memory(data->home_memory) ? data->home_memory : MEMORY_PINNED;
    if (!datum_instance(data, refuge) && coherence_holds_only_copy(victim)) {
        struct sort sort =
            sort_for(scheduler, refuge, data->bytes, (int)lowest_bit(instance_devices(victim)));
        struct instance *block = memory_take(scheduler, &sort, false);
        if (!block)
            return memory_stock(scheduler, &sort);
        attach(data, block);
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
    struct sort sort;
    bool picky;
    bool refused; /* by the resource, and nothing has been freed since */
};

/* BERTH_NOT_READY, with the obstacle set, if others hold room for now on one of the devices. */
static berth_status await_claims(struct scheduler *scheduler, const struct job *job,
                                 uint64_t devices)
{
    EACH_BIT(device, job->type == JOB_PREFETCH ? 0 : devices) {
        struct memory *memory = scheduler_device_memory(scheduler, device);
        if (memory->claimants.claims > residency_claims(task_of(job), (int)device)) {
            scheduler->obstacle = (struct obstacle){.memory = memory};
            return BERTH_NOT_READY;
        }
    }
    return BERTH_OK;
}

static berth_status give_up(struct scheduler *scheduler, const struct job *job,
                            const struct request *request, const struct memory *memory)
{
    bool on_device = is_device_memory(memory->id);
    uint64_t devices = on_device ? BIT(memory_device(memory->id)) : request->sort.devices;
    uint64_t bytes =
        on_device ? sort_charge(&request->sort, lowest_bit(devices)) : request->sort.bytes;
    TRY(await_claims(scheduler, job, devices));
    if (is_composite_memory(memory->id))
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY,
                    "the members of the composite place have no room for %" PRIu64
                    " more bytes, and hold nothing that this context can free",
                    bytes);
    if (request->refused)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY,
                    "%s has no room for %" PRIu64 " more bytes; this context holds %" PRIu64
                    " there that it cannot free",
                    memory_name(memory->id), bytes, memory->held);
    return FAIL(BERTH_ERROR_OUT_OF_MEMORY,
                "%" PRIu64 " more bytes are needed on %s, but kept data and this task hold %" PRIu64
                " of its budget of %" PRIu64,
                bytes, memory_name(memory->id), memory->held, memory->budget);
}

/* The memory that must give something up before the block can be allocated, or null. The driver
 * does not say which device refused a composite, so then it is any that has something to give. */
static struct memory *bottleneck(struct scheduler *scheduler, const struct request *request)
{
    const struct sort *sort = &request->sort;
    EACH_BIT(device, sort->devices) {
        struct memory *memory = scheduler_device_memory(scheduler, device);
        if (memory->held + sort_charge(sort, device) > memory->budget)
            return memory;
        if (request->refused && sort->composite &&
            (memory_surplus(scheduler, memory) || choose_victim(scheduler, memory)))
            return memory;
    }
    return request->refused ? sort->memory : NULL;
}

static berth_status allocate(struct scheduler *scheduler, struct request *request)
{
    struct memory *memory = request->sort.memory;
    if (memory_is_overstocked(memory) &&
        memory_shed(scheduler, memory_surplus(scheduler, memory)) == BERTH_OK)
        return BERTH_OK;
    berth_status status = memory_stock(scheduler, &request->sort);
    request->refused = status == BERTH_ERROR_OUT_OF_MEMORY;
    request->picky = false;
    return request->refused ? BERTH_OK : status;
}

/* One step towards having a block in the cache: allocate, else shed, else evict. */
static berth_status make_available(struct scheduler *scheduler, const struct job *job,
                                   struct request *request)
{
    TRY(memory_await_order(scheduler, &request->sort));
    struct memory *memory = bottleneck(scheduler, request);
    if (!memory)
        return allocate(scheduler, request);
    struct shelf *surplus = memory_surplus(scheduler, memory);
    if (surplus) {
        request->refused = false;
        return memory_shed(scheduler, surplus);
    }
    struct instance *victim = choose_victim(scheduler, memory);
    return victim ? evict(scheduler, job, victim) : give_up(scheduler, job, request, memory);
}

/* Leaves `*block` null if `data` has come by an instance there in the meantime. */
static berth_status obtain(struct scheduler *scheduler, const struct job *job, memory_id memory,
                           uint64_t bytes, const berth_data *data, struct instance **block)
{
    int near = job->type == JOB_RELEASE ? ON_HOST : task_of(job)->device;
    struct request request = {sort_for(scheduler, memory, bytes, near),
                              .picky = !is_composite_memory(memory)};
    while (!(data && datum_instance(data, memory)) &&
           !(*block = memory_take(scheduler, &request.sort, request.picky)))
        TRY(make_available(scheduler, job, &request));
    return BERTH_OK;
}

berth_status instance_ensure(struct scheduler *scheduler, const struct job *job, berth_data *data,
                             memory_id memory)
{
    struct instance *block = NULL;
    berth_status status = obtain(scheduler, job, memory, data->bytes, data, &block);
    if (block)
        attach(data, block);
    if (status == BERTH_OK || status == BERTH_NOT_READY)
        return status;
    return FAIL(status, "allocating datum \"%s\": %s", datum_name(data), berth_last_error());
}

berth_status instance_for_scratch(struct scheduler *scheduler, const struct job *job,
                                  memory_id memory, uint64_t bytes, struct instance **block)
{
    return obtain(scheduler, job, memory, bytes, NULL, block);
}
