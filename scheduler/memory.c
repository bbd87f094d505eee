#include "scheduler/memory.h"

#include "places/topology/fabric.h"
#include "scheduler/scheduler.h"
#include "scheduler/trace/trace.h"
#include "support/heap.h"
#include "support/random.h"

#include <stdio.h>

static const uint64_t HARMLESS_CACHE_BYTES = 64 << 20;

enum {
    EVICTIONS_PER_REFUSAL = 64,
    HOLE_BISECTIONS = 6
};

const char *memory_name(memory_id memory)
{
    static const char *const on_host[] = {[MEMORY_PAGEABLE] = "host memory",
                                          [MEMORY_PINNED] = "pinned memory",
                                          [MEMORY_MANAGED] = "managed memory"};
    static _Thread_local char text[16];
    if (is_composite_memory(memory))
        return "composite memory";
    if (!is_device_memory(memory))
        return on_host[is_host_memory(memory) ? memory_base(memory) : MEMORY_PAGEABLE];
    (void)snprintf(text, sizeof text, "device %d", memory_device(memory));
    return text;
}

struct sort sort_for(struct scheduler *scheduler, memory_id memory, uint64_t bytes, int near)
{
    const struct annex *annex = annex_of(&scheduler->annexes, memory);
    if (is_composite_memory(memory))
        return (struct sort){.id = memory,
                             .memory = &scheduler->composites,
                             .composite = annex,
                             .bytes = annex->mosaic->bytes,
                             .devices = annex->holders};
    struct memory *base = &scheduler->memories[memory_base(memory)];
    berth_resource *resource = annex ? annex->resource : base->resource;
    if (resource == &scheduler->machine->pinned && near >= 0)
        resource = fabric_pinned_near(scheduler->machine, near);
    return (struct sort){.id = memory,
                         .memory = base,
                         .resource = resource,
                         .bytes = block_bytes(bytes),
                         .devices = is_device_memory(memory) ? BIT(memory_device(memory)) : 0};
}

static struct list *bucket_for(const struct sort *sort)
{
    return &sort->memory->shelves[scramble(sort->bytes + sort->id) % SHELF_BUCKETS];
}

static struct shelf *find_shelf(const struct sort *sort)
{
    LIST_EACH(shelf, bucket_for(sort), struct shelf, in_bucket)
        if (shelf->sort.bytes == sort->bytes && shelf->sort.id == sort->id &&
            shelf->sort.resource == sort->resource)
            return shelf;
    return NULL;
}

/* The record of a block that has no memory yet. */
static struct instance *block_new(struct scheduler *scheduler, const struct sort *sort)
{
    struct victims *victims = &sort->memory->victims;
    if (!pool_reserve(&scheduler->instances, 1) ||
        (sort->devices && !ranking_reserve(&victims->expected, victims->blocks + 1)))
        return NULL;
    struct shelf *shelf = find_shelf(sort);
    if (!shelf) {
        if (!(shelf = pool_take(&scheduler->shelves)))
            return NULL;
        shelf->sort = *sort;
        list_append(bucket_for(sort), &shelf->in_bucket);
    }
    shelf->blocks++;
    victims->blocks++;
    sort->memory->held += sort->bytes;
    EACH_BIT(device, sort->composite ? sort->devices : 0)
        scheduler_device_memory(scheduler, device)->held += sort_charge(sort, device);
    struct instance *block = pool_take_reserved(&scheduler->instances);
    *block = (struct instance){.shelf = shelf, .memory = sort->id, .unused = true};
    return block;
}

static void block_delete(struct scheduler *scheduler, struct instance *block)
{
    struct shelf *shelf = block->shelf;
    const struct sort *sort = &shelf->sort;
    sort->memory->held -= sort->bytes;
    sort->memory->victims.blocks--;
    EACH_BIT(device, sort->composite ? sort->devices : 0)
        scheduler_device_memory(scheduler, device)->held -= sort_charge(sort, device);
    pool_give(&scheduler->instances, block);
    if (--shelf->blocks == 0) {
        list_remove(bucket_for(sort), &shelf->in_bucket);
        pool_give(&scheduler->shelves, shelf);
    }
}

static struct instance *unshelve(struct instance *block)
{
    struct shelf *shelf = block->shelf;
    struct memory *memory = shelf->sort.memory;
    list_remove(&shelf->cached, &block->link);
    memory->cached -= shelf->sort.bytes;
    if (--shelf->cached_blocks == 0)
        list_remove(&memory->stocked_shelves, &shelf->stocked);
    return block;
}

void memory_put(struct instance *block, struct stamp uses)
{
    struct shelf *shelf = block->shelf;
    struct memory *memory = shelf->sort.memory;
    block->inherited = uses;
    list_append(&shelf->cached, &block->link);
    memory->cached += shelf->sort.bytes;
    if (shelf->cached_blocks++ == 0)
        list_append(&memory->stocked_shelves, &shelf->stocked);
}

struct instance *memory_take(struct scheduler *scheduler, const struct sort *sort, bool picky)
{
    struct memory *memory = sort->memory;
    struct shelf *shelf = find_shelf(sort);
    if (!shelf || !shelf->cached_blocks)
        return NULL;
    struct instance *block = CONTAINER(shelf->cached.last, struct instance, link);
    if (!block->unused) {
        block = CONTAINER(shelf->cached.first, struct instance, link);
        /* A block still in use would chain unrelated tasks, so keep one for each stream. */
        if (picky && shelf->cached_blocks < scheduler->compute_lanes &&
            memory->held + sort->bytes <= memory->budget / 2 &&
            !stamp_settled(scheduler, block->inherited))
            return NULL;
    }
    unshelve(block)->unused = false;
    memory->peak_in_use = max_u64(memory->peak_in_use, memory_in_use(memory));
    return block;
}

/* The stream that orders a resource's allocations, or null if it has no such tier. */
static struct stream *allocation_stream(struct scheduler *scheduler, memory_id memory,
                                        const berth_resource *resource)
{
    if (!is_device_memory(memory) || !resource_is_ordered(resource))
        return NULL;
    return &scheduler->gpus[memory_device(memory)].streams[LANE_ALLOCATION];
}

static berth_status map_composite(struct scheduler *scheduler, const struct annex *annex,
                                  void **address)
{
    EACH_BIT(device, annex->mosaic->composite->grid->devices)
        TRY(gpu_open(&scheduler->gpus[device]));
    berth_status status = mosaic_map(annex->mosaic, address);
    if (status != BERTH_ERROR_OUT_OF_MEMORY)
        return status;
    /* What was freed to make room may have got no further than a pool. */
    EACH_BIT(device, annex->holders)
        memory_trim_resource(scheduler, scheduler_device_memory(scheduler, device));
    return mosaic_map(annex->mosaic, address);
}

static berth_status allocate(struct scheduler *scheduler, const struct sort *sort, void **address)
{
    if (sort->composite)
        return map_composite(scheduler, sort->composite, address);
    if (is_device_memory(sort->id))
        TRY(gpu_open(&scheduler->gpus[memory_device(sort->id)]));
    else if (memory_base(sort->id) != MEMORY_PAGEABLE && !scheduler->machine->started)
        TRY(gpu_open(scheduler_first_gpu(scheduler)));
    struct stream *stream = allocation_stream(scheduler, sort->id, sort->resource);
    return stream
               ? berth_resource_allocate_async(sort->resource, sort->bytes, DEFAULT_ALIGNMENT,
                                               stream->venue.stream, address)
               : berth_resource_allocate(sort->resource, sort->bytes, DEFAULT_ALIGNMENT, address);
}

/* A free fails only on a device that is lost, which shows elsewhere. */
static void deallocate(struct scheduler *scheduler, const struct sort *sort, void *address)
{
    struct stream *stream = allocation_stream(scheduler, sort->id, sort->resource);
    if (sort->composite)
        mosaic_unmap(sort->composite->mosaic, address);
    else if (stream)
        berth_resource_deallocate_async(sort->resource, address, sort->bytes, DEFAULT_ALIGNMENT,
                                        stream->venue.stream);
    else
        berth_resource_deallocate(sort->resource, address, sort->bytes, DEFAULT_ALIGNMENT);
}

static void count_allocation(struct scheduler *scheduler, const struct sort *sort)
{
    berth_counters *counters = &scheduler->counters;
    counters->allocations++;
    if (scheduler->tracer)
        trace_memory(scheduler->tracer);
    if (sort->memory->held > sort->memory->ceiling)
        sort->memory->ceiling_trust = 0;
    EACH_BIT(device, sort->devices)
        counters->peak_device_bytes =
            max_u64(counters->peak_device_bytes, scheduler_device_memory(scheduler, device)->held);
}

static void note_refusal(const struct sort *sort)
{
    if (!is_device_memory(sort->id))
        return;
    sort->memory->ceiling = sort->memory->held;
    sort->memory->ceiling_trust = EVICTIONS_PER_REFUSAL;
}

berth_status memory_stock(struct scheduler *scheduler, const struct sort *sort)
{
    struct instance *block = block_new(scheduler, sort);
    if (!block) {
        note_refusal(sort);
        return NO_HEAP("tracking an allocation");
    }
    void *address = NULL;
    claims_make(scheduler, sort->devices);
    block->shelf->on_order++;
    scheduler_unlock(scheduler);
    berth_status status = allocate(scheduler, sort, &address);
    scheduler_lock(scheduler);
    block->shelf->on_order--;
    bool awaited = block->shelf->awaited;
    block->shelf->awaited = false;

    if (status == BERTH_OK) {
        struct stream *stream = allocation_stream(scheduler, sort->id, sort->resource);
        block->address = address;
        memory_put(block, stream ? stream_tick(scheduler, stream) : (struct stamp){0});
        count_allocation(scheduler, sort);
    } else {
        block_delete(scheduler, block);
    }
    if (status == BERTH_ERROR_OUT_OF_MEMORY)
        note_refusal(sort);
    (awaited ? claims_end : claims_withdraw)(scheduler, sort->devices);
    return status;
}

berth_status memory_await_order(struct scheduler *scheduler, const struct sort *sort)
{
    struct shelf *shelf = sort->composite && sort->devices ? find_shelf(sort) : NULL;
    if (!shelf || !shelf->on_order)
        return BERTH_OK;
    shelf->awaited = true;
    scheduler->obstacle =
        (struct obstacle){.memory = scheduler_device_memory(scheduler, lowest_bit(sort->devices))};
    return BERTH_NOT_READY;
}

struct shelf *memory_surplus(const struct scheduler *scheduler, const struct memory *memory)
{
    if (memory->cached || !is_device_memory(memory->id))
        return CONTAINER(memory->stocked_shelves.first, struct shelf, stocked);
    LIST_EACH(shelf, &scheduler->composites.stocked_shelves, struct shelf, stocked)
        if (shelf->sort.devices & BIT(memory_device(memory->id)))
            return shelf;
    return NULL;
}

berth_status memory_shed(struct scheduler *scheduler, struct shelf *shelf)
{
    struct instance *block = CONTAINER(shelf->cached.first, struct instance, link);
    uint64_t devices = shelf->sort.devices;
    TRY(stamp_check_on_host(scheduler, block->inherited));

    unshelve(block);
    claims_make(scheduler, devices);
    scheduler_unlock(scheduler);
    deallocate(scheduler, &shelf->sort, block->address);
    scheduler_lock(scheduler);
    block_delete(scheduler, block);
    claims_withdraw(scheduler, devices);
    if (scheduler->tracer)
        trace_memory(scheduler->tracer);
    return BERTH_OK;
}

bool memory_is_overstocked(const struct memory *memory)
{
    return memory->cached > HARMLESS_CACHE_BYTES && memory->cached / 2 > memory->peak_in_use;
}

uint64_t memory_largest_hole(struct scheduler *scheduler, const struct sort *sort)
{
    uint64_t fits = 0;
    struct sort probe = *sort;
    scheduler_unlock(scheduler);
    for (unsigned halvings = 1; !sort->composite && halvings <= HOLE_BISECTIONS; halvings++) {
        void *address;
        probe.bytes = block_bytes(fits + (sort->bytes >> halvings));
        if (probe.bytes >= sort->bytes || allocate(scheduler, &probe, &address) != BERTH_OK)
            continue;
        deallocate(scheduler, &probe, address);
        memory_trim_resource(scheduler, sort->memory);
        fits = probe.bytes;
    }
    scheduler_lock(scheduler);
    return fits;
}

void memory_trim_resource(struct scheduler *scheduler, const struct memory *memory)
{
    struct stream *stream = allocation_stream(scheduler, memory->id, memory->resource);
    if (!stream || !stream->gpu->open)
        return;
    /* A pool gives back only the frees that the host has seen complete. */
    stream_drain(scheduler->machine->driver, stream->venue.stream);
    resource_trim(memory->resource);
}
