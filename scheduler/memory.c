#include "scheduler/memory.h"

#include "scheduler/scheduler.h"
#include "support/heap.h"
#include "support/random.h"

#include <stdio.h>

static const uint64_t HARMLESS_CACHE_BYTES = 64 << 20;

const char *memory_name(memory_id memory)
{
    static _Thread_local char text[16];
    if (memory == MEMORY_PINNED || memory == MEMORY_MANAGED)
        return memory == MEMORY_PINNED ? "pinned memory" : "managed memory";
    if (!is_device_memory(memory))
        return "host memory";
    (void)snprintf(text, sizeof text, "device %d", memory_device(memory));
    return text;
}

static struct list *bucket_for(struct memory *memory, uint64_t bytes)
{
    return &memory->shelves[scramble(bytes) % SHELF_BUCKETS];
}

static struct shelf *find_shelf(struct memory *memory, uint64_t bytes)
{
    LIST_EACH(shelf, bucket_for(memory, bytes), struct shelf, in_bucket)
        if (shelf->bytes == bytes)
            return shelf;
    return NULL;
}

/* The record of a block that has no memory yet. */
static struct instance *block_new(struct scheduler *scheduler, struct memory *memory,
                                  uint64_t bytes)
{
    if (!pool_reserve(&scheduler->instances, 1))
        return NULL;
    struct shelf *shelf = find_shelf(memory, bytes);
    if (!shelf) {
        if (!(shelf = pool_take(&scheduler->shelves)))
            return NULL;
        shelf->bytes = bytes;
        list_append(bucket_for(memory, bytes), &shelf->in_bucket);
    }
    shelf->blocks++;
    memory->held += bytes;
    struct instance *block = pool_take_reserved(&scheduler->instances);
    *block = (struct instance){.shelf = shelf, .memory = memory->id, .unused = true};
    return block;
}

static void block_delete(struct scheduler *scheduler, struct memory *memory, struct instance *block)
{
    struct shelf *shelf = block->shelf;
    memory->held -= shelf->bytes;
    pool_give(&scheduler->instances, block);
    if (--shelf->blocks == 0) {
        list_remove(bucket_for(memory, shelf->bytes), &shelf->in_bucket);
        pool_give(&scheduler->shelves, shelf);
    }
}

static struct instance *unshelve(struct memory *memory, struct instance *block)
{
    struct shelf *shelf = block->shelf;
    list_remove(&shelf->cached, &block->link);
    memory->cached -= shelf->bytes;
    if (--shelf->cached_blocks == 0)
        list_remove(&memory->stocked_shelves, &shelf->stocked);
    return block;
}

void memory_put(struct memory *memory, struct instance *block, struct stamp uses)
{
    struct shelf *shelf = block->shelf;
    block->inherited = uses;
    list_append(&shelf->cached, &block->link);
    memory->cached += shelf->bytes;
    if (shelf->cached_blocks++ == 0)
        list_append(&memory->stocked_shelves, &shelf->stocked);
}

struct instance *memory_take(struct scheduler *scheduler, struct memory *memory, uint64_t bytes,
                             bool picky)
{
    struct shelf *shelf = find_shelf(memory, bytes);
    if (!shelf || !shelf->cached_blocks)
        return NULL;
    struct instance *block = CONTAINER(shelf->cached.last, struct instance, link);
    if (!block->unused) {
        block = CONTAINER(shelf->cached.first, struct instance, link);
        /* A block still in use would chain unrelated tasks, so keep one for each stream. */
        if (picky && shelf->cached_blocks < scheduler->compute_lanes &&
            memory->held + bytes <= memory->budget / 2 &&
            !stamp_settled(scheduler, block->inherited))
            return NULL;
    }
    unshelve(memory, block)->unused = false;
    memory->peak_in_use = max_u64(memory->peak_in_use, memory->held - memory->cached);
    return block;
}

/* The stream that orders the memory's allocations, or null if its resource has no such tier. */
static struct stream *allocation_stream(struct scheduler *scheduler, const struct memory *memory)
{
    if (!is_device_memory(memory->id) || !resource_is_ordered(memory->resource))
        return NULL;
    return &scheduler->gpus[memory_device(memory->id)].streams[LANE_ALLOCATION];
}

static berth_status allocate(struct scheduler *scheduler, struct memory *memory, uint64_t bytes,
                             void **address)
{
    if (is_device_memory(memory->id))
        TRY(gpu_open(&scheduler->gpus[memory_device(memory->id)]));
    else if (memory->id != MEMORY_PAGEABLE && !scheduler->machine->started)
        TRY(gpu_open(scheduler_first_gpu(scheduler)));
    struct stream *stream = allocation_stream(scheduler, memory);
    return stream ? berth_resource_allocate_async(memory->resource, bytes, DEFAULT_ALIGNMENT,
                                                  stream->venue.stream, address)
                  : berth_resource_allocate(memory->resource, bytes, DEFAULT_ALIGNMENT, address);
}

berth_status memory_stock(struct scheduler *scheduler, struct memory *memory, uint64_t bytes)
{
    struct instance *block = block_new(scheduler, memory, bytes);
    if (!block)
        return NO_HEAP("tracking an allocation");
    void *address = NULL;
    memory->claimants.claims++;
    scheduler_unlock(scheduler);
    berth_status status = allocate(scheduler, memory, bytes, &address);
    scheduler_lock(scheduler);

    if (status == BERTH_OK) {
        struct stream *stream = allocation_stream(scheduler, memory);
        block->address = address;
        memory_put(memory, block, stream ? stream_tick(scheduler, stream) : (struct stamp){0});
        berth_counters *counters = &scheduler->counters;
        counters->allocations++;
        if (is_device_memory(memory->id))
            counters->peak_device_bytes = max_u64(counters->peak_device_bytes, memory->held);
    } else {
        block_delete(scheduler, memory, block);
    }
    claim_withdraw(scheduler, &memory->claimants);
    return status;
}

berth_status memory_shed(struct scheduler *scheduler, struct memory *memory)
{
    struct shelf *shelf = CONTAINER(memory->stocked_shelves.first, struct shelf, stocked);
    struct instance *block = CONTAINER(shelf->cached.first, struct instance, link);
    TRY(stamp_check_on_host(scheduler, block->inherited));

    unshelve(memory, block);
    memory->claimants.claims++;
    struct stream *stream = allocation_stream(scheduler, memory);
    scheduler_unlock(scheduler);
    /* A free fails only on a device that is lost, which shows elsewhere. */
    if (stream)
        berth_resource_deallocate_async(memory->resource, block->address, shelf->bytes,
                                        DEFAULT_ALIGNMENT, stream->venue.stream);
    else
        berth_resource_deallocate(memory->resource, block->address, shelf->bytes,
                                  DEFAULT_ALIGNMENT);
    scheduler_lock(scheduler);
    block_delete(scheduler, memory, block);
    claim_withdraw(scheduler, &memory->claimants);
    return BERTH_OK;
}

bool memory_is_overstocked(const struct memory *memory)
{
    return memory->cached > HARMLESS_CACHE_BYTES && memory->cached / 2 > memory->peak_in_use;
}

void memory_trim_resource(struct scheduler *scheduler, struct memory *memory)
{
    struct stream *stream = allocation_stream(scheduler, memory);
    if (!stream || !stream->gpu->open)
        return;
    /* A pool gives back only the frees that the host has seen complete. */
    stream_drain(scheduler->machine->driver, stream->venue.stream);
    resource_trim(memory->resource);
}
