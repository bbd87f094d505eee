/* Memory pools, and allocation in stream order. */
#include "places/sim/blocks.h"
#include "places/sim/call.h"
#include "places/sim/captures.h"
#include "places/sim/contexts.h"
#include "places/sim/extents.h"
#include "places/sim/streams.h"
#include "places/sim/timeline.h"
#include "support/bits.h"

#include <stdlib.h>

static CUresult find_pool(struct sim *sim, const char *call, CUmemoryPool handle,
                          struct sim_pool **pool)
{
    *pool = sim_handles_find(&sim->pool_handles, handle);
    if (!*pool)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "stale handle: %s with a pool that is destroyed or not this machine's", call);
    return CUDA_SUCCESS;
}

static CUresult valid_location(const struct sim *sim, CUmemLocation location)
{
    if (location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        return CUDA_ERROR_NOT_SUPPORTED;
    return sim_valid_device(sim, location.id);
}

static CUresult create(CUmemoryPool *handle, const CUmemPoolProps *properties)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    CU_TRY(sim_unsafe_call(sim));
    if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
        sim_valid_target(sim, properties->location) != CUDA_SUCCESS)
        return CUDA_ERROR_INVALID_VALUE;
    CU_TRY(valid_location(sim, properties->location));
    if (!sim_model_has_pools(&sim->model, properties->location.id) || properties->maxSize)
        return CUDA_ERROR_NOT_SUPPORTED;
    struct sim_device *device = &sim->devices[properties->location.id];
    CU_TRY(sim_sticky_error(device));
    struct sim_pool *pool = malloc(sizeof *pool);
    CUmemoryPool added = pool ? sim_handles_add(&sim->pool_handles, pool) : NULL;
    if (!added) {
        free(pool);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *pool = (struct sim_pool){
        .device = device, .handle = added, .references = 1, .readers = BIT(device->ordinal)};
    *handle = added;
    return CUDA_SUCCESS;
}

static CUresult destroy(CUmemoryPool handle)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct sim_pool *pool;
    CU_TRY(find_pool(sim, "cuMemPoolDestroy", handle, &pool));
    CU_TRY(sim_unsafe_call(sim));
    const struct sim_device *device = pool->device;
    sim_handles_remove(&sim->pool_handles, handle);
    pool->release_threshold = 0;
    sim_pool_release(pool);
    return sim_sticky_error(device);
}

void sim_pools_close(struct sim *sim)
{
    for (uint32_t i = 0; i < sim->pool_handles.count; i++)
        if (sim->pool_handles.slots[i].object)
            sim_pool_release(sim->pool_handles.slots[i].object);
    free(sim->pool_handles.slots);
}

static CUresult set_attribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct sim_pool *pool;
    CU_TRY(find_pool(sim, "cuMemPoolSetAttribute", handle, &pool));
    CU_TRY(sim_unsafe_call(sim));
    CU_TRY(sim_sticky_error(pool->device));
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        pool->release_threshold = *(const cuuint64_t *)value;
        return CUDA_SUCCESS;
    case CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES:
    case CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC:
    case CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES:
        return CUDA_SUCCESS; /* each permits reuse, and none promises it */
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

static CUresult set_access(CUmemoryPool handle, const CUmemAccessDesc *grants, size_t count)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct sim_pool *pool;
    CU_TRY(find_pool(sim, "cuMemPoolSetAccess", handle, &pool));
    CU_TRY(sim_unsafe_call(sim));
    CU_TRY(sim_sticky_error(pool->device));
    uint64_t readers = pool->readers;
    for (const CUmemAccessDesc *grant = grants; grant < grants + count; grant++) {
        CU_TRY(valid_location(sim, grant->location));
        int ordinal = grant->location.id;
        bool is_home = ordinal == pool->device->ordinal;
        if (!is_home && !sim_model_has_peer(&sim->model, ordinal, pool->device->ordinal))
            return CUDA_ERROR_INVALID_DEVICE;
        if (grant->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
            readers |= BIT(ordinal);
        else if (is_home)
            return CUDA_ERROR_INVALID_DEVICE;
        else if (grant->flags == CU_MEM_ACCESS_FLAGS_PROT_NONE)
            readers &= ~BIT(ordinal);
        else
            return CUDA_ERROR_INVALID_VALUE;
    }
    pool->readers = readers;
    return CUDA_SUCCESS;
}

static CUresult trim(CUmemoryPool handle, size_t keep)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct sim_pool *pool;
    CU_TRY(find_pool(sim, "cuMemPoolTrimTo", handle, &pool));
    CU_TRY(sim_unsafe_call(sim));
    sim_pool_trim(pool, keep);
    return sim_sticky_error(pool->device);
}

static struct block *freed_into(const struct sim_pool *pool, const struct node *node)
{
    const struct operation *operation = CONTAINER(node, struct operation, node);
    bool matches = operation->kind == OPERATION_FREE && operation->freed->pool == pool;
    return matches ? operation->freed : NULL;
}

/* A stream can reuse what it has freed before it gets there, while other streams must wait for
 * that. Takes all the bytes or none. */
static void reclaim(struct sim_pool *pool, const struct stream *stream, uint64_t bytes)
{
    uint64_t pending = 0;
    const struct node *first = stream->operations.first;
    for (const struct node *node = first; node && pending < bytes; node = node->next)
        if (freed_into(pool, node))
            pending += freed_into(pool, node)->charge;
    if (pending < bytes)
        return;

    pool->used -= bytes;
    for (const struct node *node = first; node && bytes > 0; node = node->next) {
        struct block *block = freed_into(pool, node);
        if (block) {
            uint64_t taken = min_u64(block->charge, bytes);
            block->charge -= taken;
            bytes -= taken;
        }
    }
}

/* The same for a hole. Other streams could then take it early, which errs towards success. */
static void reclaim_hole(struct sim *sim, const struct block *plan, const struct stream *stream)
{
    for (const struct node *node = stream->operations.first; node && !sim_has_hole_for(sim, plan);
         node = node->next)
        if (freed_into(plan->pool, node))
            sim_extent_give(sim, freed_into(plan->pool, node));
}

/* The pool lends only its properties, so the block gets a pool of its own. */
static CUresult capture_allocation(struct sim *sim, struct stream *stream,
                                   const struct sim_pool *model, size_t bytes, CUdeviceptr *address)
{
    struct sim_pool *pool = malloc(sizeof *pool);
    if (!pool)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *pool = (struct sim_pool){.device = model->device, .references = 1, .readers = model->readers};
    struct block *block = sim_block_create(sim, (struct block){.bytes = bytes,
                                                               .kind = BLOCK_POOL,
                                                               .device = pool->device,
                                                               .pool = pool,
                                                               .holders = 1,
                                                               .dormant = true});
    sim_pool_release(pool);
    if (!block)
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = sim_capture_job(sim, "cuMemAllocFromPoolAsync", stream,
                                      sim_memory_job(CU_GRAPH_NODE_TYPE_MEM_ALLOC, block));
    if (result == CUDA_SUCCESS)
        *address = block->range.begin;
    sim_block_retire(sim, block);
    return result;
}

static CUresult capture_free(struct sim *sim, struct stream *stream, CUdeviceptr address)
{
    struct block *block = sim_block_at(sim, address);
    if (!block || block->holders == 0 || block->range.begin != address)
        return CUDA_ERROR_INVALID_VALUE;
    return sim_capture_job(sim, "cuMemFreeAsync", stream,
                           sim_memory_job(CU_GRAPH_NODE_TYPE_MEM_FREE, block));
}

static CUresult allocate(CUdeviceptr *address, size_t bytes, CUmemoryPool handle,
                         CUstream stream_handle)
{
    ENTER(CALL_ALLOCATION, COST_POOL_CALL);
    struct sim_pool *pool;
    struct stream *stream;
    CU_TRY(find_pool(sim, "cuMemAllocFromPoolAsync", handle, &pool));
    CU_TRY(sim_use_stream(sim, "cuMemAllocFromPoolAsync", stream_handle, &stream));
    CU_TRY(sim_sticky_error(pool->device));
    if (bytes == 0) {
        *address = 0;
        return CUDA_SUCCESS;
    }
    if (stream->capture)
        return capture_allocation(sim, stream, pool, bytes, address);
    CU_TRY(sim_unsafe_call(sim));
    struct operation *birth = sim_operation_create((struct operation){.kind = OPERATION_ALLOCATE});
    if (!birth)
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct block plan = {.bytes = bytes, .kind = BLOCK_POOL, .device = pool->device, .pool = pool};
    reclaim_hole(sim, &plan, stream);
    if (sim_has_hole_for(sim, &plan))
        reclaim(pool, stream, bytes - min_u64(bytes, sim_room_for(sim, &plan)));
    struct block *block = sim_block_create(sim, plan);
    if (!block) {
        free(birth);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    block->birth = sim_enqueue(sim, stream, birth);
    *address = block->range.begin;
    return CUDA_SUCCESS;
}

static CUresult free_in_stream(CUdeviceptr address, CUstream stream_handle)
{
    ENTER(CALL_RELEASE, COST_POOL_CALL);
    struct block *block;
    struct stream *stream;
    if (address == 0)
        return CUDA_SUCCESS;
    CU_TRY(sim_find_stream(sim, "cuMemFreeAsync", stream_handle, &stream));
    CU_TRY(sim_pass_barrier(sim, stream));
    if (stream->capture)
        return capture_free(sim, stream, address);
    CU_TRY(sim_unsafe_call(sim));
    CU_TRY(sim_block_to_free(sim, "cuMemFreeAsync", address, false, &block));
    if (block->kind == BLOCK_MANAGED)
        return REFUSE(sim, CUDA_ERROR_NOT_SUPPORTED, "bad free: cuMemFreeAsync of managed memory");

    sim_block_free(sim, block, "cuMemFreeAsync", stream);
    struct operation *death =
        sim_operation_create((struct operation){.kind = OPERATION_FREE, .freed = block});
    if (death) {
        sim_enqueue(sim, stream, death);
    } else {
        block->lingers = true;
        sim_block_retire(sim, block);
    }
    return sim_sticky_error(stream->device);
}

void sim_install_pools(struct driver *driver)
{
    driver->MemPoolCreate = create;
    driver->MemPoolDestroy = destroy;
    driver->MemPoolSetAttribute = set_attribute;
    driver->MemPoolSetAccess = set_access;
    driver->MemPoolTrimTo = trim;
    driver->MemAllocFromPoolAsync = allocate;
    driver->MemFreeAsync = free_in_stream;
}
