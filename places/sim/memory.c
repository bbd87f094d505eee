/* The memory calls that take no stream. */
#include "places/sim/blocks.h"
#include "places/sim/call.h"
#include "places/sim/captures.h"
#include "places/sim/contexts.h"
#include "places/sim/timeline.h"

static CUresult allocate(const char *call, enum block_kind kind, size_t bytes, CUdeviceptr *address)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    struct block plan = {.bytes = bytes, .kind = kind};
    CU_TRY(sim_need_healthy_context(sim, call, &plan.device));
    CU_TRY(sim_unsafe_call(sim));
    if (bytes == 0)
        return CUDA_ERROR_INVALID_VALUE;
    const struct block *block = sim_block_create(sim, plan);
    if (!block)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *address = block->range.begin;
    if (kind == BLOCK_PINNED)
        sim_spend(sim, COST_PINNING_A_BYTE * (double)bytes);
    return CUDA_SUCCESS;
}

static CUresult allocate_device(CUdeviceptr *address, size_t bytes)
{
    return allocate("cuMemAlloc", BLOCK_DEVICE, bytes, address);
}

static CUresult allocate_managed(CUdeviceptr *address, size_t bytes, unsigned flags)
{
    if (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST)
        return CUDA_ERROR_INVALID_VALUE;
    return allocate("cuMemAllocManaged", BLOCK_MANAGED, bytes, address);
}

static CUresult allocate_pinned(void **memory, size_t bytes, unsigned flags)
{
    /* These change nothing: under unified addressing, all pinned memory is portable and mapped. */
    static const unsigned known =
        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
    if (flags & ~known)
        return CUDA_ERROR_INVALID_VALUE;
    CUdeviceptr address;
    CU_TRY(allocate("cuMemHostAlloc", BLOCK_PINNED, bytes, &address));
    *memory = (void *)address;
    return CUDA_SUCCESS;
}

/* CUDA may wait for all work here, but does not promise to. So this waits, and still holds
 * unfinished work against the caller. */
static CUresult free_now(const char *call, uintptr_t address, bool pinned)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct block *block;
    CU_TRY(sim_unsafe_call(sim));
    if (address == 0)
        return CUDA_SUCCESS;
    CU_TRY(sim_block_to_free(sim, call, address, pinned, &block));
    const struct sim_device *device = block->device;
    sim_block_free(sim, block, call, NULL);
    if (block->kind != BLOCK_POOL)
        sim_drain(sim);
    sim_block_retire(sim, block);
    return sim_sticky_error(device);
}

static CUresult free_device(CUdeviceptr address)
{
    return free_now("cuMemFree", address, false);
}

static CUresult free_pinned(void *memory)
{
    return free_now("cuMemFreeHost", (uintptr_t)memory, true);
}

/* Even advice that ignores its place needs a valid one. Only a preference may name a NUMA node. */
static bool suits(const struct sim *sim, CUmem_advise advice, CUmemLocation place)
{
    return sim_valid_target(sim, place) == CUDA_SUCCESS &&
           (advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION ||
            place.type <= CU_MEM_LOCATION_TYPE_HOST);
}

/* Advice is checked, and changes nothing here. */
static CUresult advise(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUmemLocation place)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct sim_device *device;
    CU_TRY(sim_need_healthy_context(sim, "cuMemAdvise", &device));
    CU_TRY(sim_unsafe_call(sim));
    const struct block *block = sim_block_at(sim, address);
    if (!block || block->kind != BLOCK_MANAGED || bytes == 0 ||
        advice < CU_MEM_ADVISE_SET_READ_MOSTLY || advice > CU_MEM_ADVISE_UNSET_ACCESSED_BY)
        return CUDA_ERROR_INVALID_VALUE;
    struct footprint range = footprint_linear((const void *)address, bytes);
    struct access access = sim_access("cuMemAdvise", &range, false);
    return sim_can_access(sim, &access, false) && suits(sim, advice, place)
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_VALUE;
}

static CUresult get_info(size_t *available, size_t *total)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct sim_device *device;
    CU_TRY(sim_need_healthy_context(sim, "cuMemGetInfo", &device));
    uint64_t capacity = sim_model_capacity(&sim->model, device->ordinal);
    if (available)
        *available = capacity - device->used;
    if (total)
        *total = capacity;
    return CUDA_SUCCESS;
}

struct pointer_facts {
    unsigned type, managed;
    int ordinal;
    CUdeviceptr address, start;
    void *host;
    size_t bytes;
    CUcontext context;
    CUmemoryPool pool;
};

static struct pointer_facts facts_about(const struct sim *sim, CUdeviceptr address)
{
    const struct block *block = sim_block_at(sim, address);
    if (!block || block->freed || block->kind == BLOCK_RESERVED ||
        address - block->range.begin >= block->bytes)
        return (struct pointer_facts){.ordinal = CU_DEVICE_INVALID, .host = (void *)address};
    const struct block *whole = block->reservation ? block->reservation : block;
    return (struct pointer_facts){
        .type = sim_is_pinned(block) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .managed = block->kind == BLOCK_MANAGED,
        .ordinal = block->device->ordinal,
        .address = sim_current(sim) ? address : 0,
        .host = sim_on_device(block) ? NULL : (void *)address,
        .start = whole->range.begin,
        .bytes = whole->bytes,
        .context = sim_has_context(block) ? (CUcontext)block->device : NULL,
        .pool = block->pool ? block->pool->handle : NULL,
    };
}

static CUresult tell(const struct pointer_facts *facts, CUpointer_attribute attribute, void *value)
{
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)value = facts->type;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)value = facts->managed;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value = facts->ordinal;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        *(CUdeviceptr *)value = facts->address;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        *(void **)value = facts->host;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)value = facts->start;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)value = facts->bytes;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(CUcontext *)value = facts->context;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        *(CUmemoryPool *)value = facts->pool;
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

static CUresult get_pointer_attributes(unsigned count, CUpointer_attribute *attributes,
                                       void **values, CUdeviceptr address)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct pointer_facts facts = facts_about(sim, address);
    for (unsigned i = 0; i < count; i++)
        CU_TRY(tell(&facts, attributes[i], values[i]));
    return CUDA_SUCCESS;
}

void sim_install_memory(struct driver *driver)
{
    driver->MemAlloc = allocate_device;
    driver->MemAllocManaged = allocate_managed;
    driver->MemHostAlloc = allocate_pinned;
    driver->MemFree = free_device;
    driver->MemFreeHost = free_pinned;
    driver->MemAdvise = advise;
    driver->MemGetInfo = get_info;
    driver->PointerGetAttributes = get_pointer_attributes;
}
