#include "scheduler/instances.h"

#include "scheduler/eviction.h"
#include "scheduler/regions.h"
#include "scheduler/residency.h"
#include "scheduler/scheduler.h"
#include "scheduler/shortage.h"
#include "support/heap.h"

void instance_set_kept(struct scheduler *scheduler, struct instance *instance, bool kept)
{
    instance->kept = kept;
    victims_file(instance);
    claimants_note_room(scheduler, instance_devices(instance));
}

void instance_attach(berth_data *data, struct instance *block)
{
    block->data = data;
    block->is_refuge = false;
    block->prefetched_to = NO_MEMORY;
    block->next = data->instances;
    data->instances = block;
    victims_welcome(block);
}

void instance_detach(struct scheduler *scheduler, struct instance *instance)
{
    berth_data *data = instance->data;
    struct instance **place = &data->instances;
    while (*place != instance)
        place = &(*place)->next;
    *place = instance->next;
    instance->data = NULL;
    instance->kept = false;
    victims_file(instance);

    /* Any use has followed those of the block's last owner. */
    struct stamp uses = regions_drop_replicas(scheduler, data, instance->memory);
    memory_put(instance, uses.devices ? uses : instance->inherited);
}

void instances_drop(struct scheduler *scheduler, berth_data *data, bool kept_too)
{
    for (struct instance *instance = data->instances, *next; instance; instance = next) {
        next = instance->next;
        if (instance->shelf && (kept_too || !instance->kept)) {
            instance_detach(scheduler, instance);
            claimants_note_room(scheduler, instance_devices(instance));
        }
    }
}

/* The search for one block. */
struct request {
    struct sort sort;
    bool picky;
    bool refused;    /* by the resource, and nothing has been freed since */
    bool lacks_heap; /* which is why it was refused */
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
    TRY(await_claims(scheduler, job,
                     on_device ? BIT(memory_device(memory->id)) : request->sort.devices));
    if (request->refused && request->lacks_heap)
        return NO_HEAP("tracking an allocation");
    /* A hint is not worth the search for the figures. */
    if (job->type == JOB_PREFETCH)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY, "%s has no room", memory_name(memory->id));
    return shortage_report(scheduler, job, &request->sort, memory, request->refused);
}

/* The memory that must give something up before the block can be allocated, or null. The driver
 * does not say which device refused a composite, so then it is any that has something to give. */
static struct memory *bottleneck(struct scheduler *scheduler, const struct job *job,
                                 const struct request *request)
{
    const struct sort *sort = &request->sort;
    EACH_BIT(device, sort->devices) {
        struct memory *memory = scheduler_device_memory(scheduler, device);
        if (memory->held + sort_charge(sort, device) > memory->budget)
            return memory;
        bool full = memory->held + sort_charge(sort, device) > memory_room(memory);
        if ((full || (request->refused && sort->composite)) &&
            (memory_surplus(scheduler, memory) || victims_choose(scheduler, job, memory)))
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
    unsigned shortages = heap_shortages();
    berth_status status = memory_stock(scheduler, &request->sort);
    request->lacks_heap = heap_shortages() != shortages;
    request->refused = status == BERTH_ERROR_OUT_OF_MEMORY;
    request->picky = false;
    return request->refused ? BERTH_OK : status;
}

/* By kept data, so that neither waiting nor evicting would help. */
static bool is_crowded_out(const struct memory *memory, const struct sort *sort)
{
    return is_device_memory(memory->id) && sort_charge(sort, (uint64_t)memory_device(memory->id)) >
                                               memory->budget - memory->victims.kept_bytes;
}

/* One step towards having a block in the cache: allocate, else shed, else evict. */
static berth_status make_available(struct scheduler *scheduler, const struct job *job,
                                   struct request *request)
{
    TRY(memory_await_order(scheduler, &request->sort));
    struct memory *memory = bottleneck(scheduler, job, request);
    if (!memory)
        return allocate(scheduler, request);
    if (is_crowded_out(memory, &request->sort))
        return shortage_report(scheduler, job, &request->sort, memory, false);
    struct shelf *surplus = memory_surplus(scheduler, memory);
    if (surplus) {
        request->refused = false;
        return memory_shed(scheduler, surplus);
    }
    struct instance *victim = victims_choose(scheduler, job, memory);
    if (!victim)
        return give_up(scheduler, job, request, memory);
    memory_doubt_ceiling(memory);
    return evict(scheduler, job, victim, request->sort.devices);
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
        instance_attach(data, block);
    if (status == BERTH_OK || status == BERTH_NOT_READY)
        return status;
    return FAIL(status, "allocating datum \"%s\": %s", datum_name(data), berth_last_error());
}

berth_status instance_ensure_in_spare_room(struct scheduler *scheduler, berth_data *data,
                                           memory_id memory)
{
    if (datum_instance(data, memory))
        return BERTH_OK;
    struct sort sort = sort_for(scheduler, memory, data->bytes, ON_HOST);
    uint64_t room = memory_room(sort.memory);
    if (memory_in_use(sort.memory) + sort.bytes > room / 2)
        return BERTH_ERROR_OUT_OF_MEMORY;
    struct instance *block = memory_take(scheduler, &sort, true);
    if (block) {
        instance_attach(data, block);
        return BERTH_OK;
    }
    if (sort.memory->held + sort.bytes > room)
        return BERTH_ERROR_OUT_OF_MEMORY;
    TRY(memory_stock(scheduler, &sort));
    return BERTH_NOT_READY;
}

berth_status instance_for_scratch(struct scheduler *scheduler, const struct job *job,
                                  memory_id memory, uint64_t bytes, struct instance **block)
{
    return obtain(scheduler, job, memory, bytes, NULL, block);
}
