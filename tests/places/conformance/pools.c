/* Pools, and allocation in stream order. */
#include "tests/places/conformance/trial.h"

static const CUmemPoolProps PLAIN = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                     .location.type = CU_MEM_LOCATION_TYPE_DEVICE};

TRIAL(making_pools)
{
    CUmemoryPool pool;
    CUmemPoolProps untyped = PLAIN, nowhere = PLAIN, absent = PLAIN, on_host = PLAIN,
                   bounded = PLAIN;
    bounded.maxSize = 32 * MIB;
    untyped.allocType = CU_MEM_ALLOCATION_TYPE_INVALID;
    nowhere.location.type = CU_MEM_LOCATION_TYPE_INVALID;
    absent.location = NO_SUCH_DEVICE;
    on_host.location = NUMA_NODE_0;
    INVALID(MemPoolCreate, &pool, &untyped);
    INVALID(MemPoolCreate, &pool, &nowhere);
    INVALID(MemPoolCreate, &pool, &absent);
    TOLERATES(MemPoolCreate, &pool, &on_host);
    TOLERATES(MemPoolCreate, &pool, &bounded);
    INVALID(MemPoolDestroy, NULL);
}

TRIAL(attributes_and_access_of_pools)
{
    CUmemoryPool pool = new_pool(0);
    MUST(MemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX});
    MUST(MemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, &(int){0});
    INVALID(MemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &(cuuint64_t){0});
    CUmemAccessDesc grant = {DEVICE_0, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    MUST(MemPoolSetAccess, pool, &grant, 1);
    MUST(MemPoolSetAccess, pool, &grant, 0);
    grant.flags = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    FAILS(INVALID_DEVICE, MemPoolSetAccess, pool, &grant, 1);
    grant = (CUmemAccessDesc){NO_SUCH_DEVICE, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    FAILS(INVALID_DEVICE, MemPoolSetAccess, pool, &grant, 1);
}

TRIAL(allocating_in_a_stream)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr memory = 1;
    MUST(MemAllocFromPoolAsync, &memory, 0, pool, a);
    SAME(memory, 0);
    MUST(MemFreeAsync, 0, a);
    INVALID(MemAllocFromPoolAsync, &memory, 64, NULL, a);
    SAME((address(pool_memory(pool, 1, a)) | address(pool_memory(pool, 1, a))) % 256, 0);
}

TRIAL(the_two_kinds_of_free_mix)
{
    CUmemoryPool pool = new_pool(0);
    char *pooled = pool_memory(pool, PAGE, a);
    INVALID(MemFreeAsync, address(pooled + 256), a);
    INVALID(MemFreeAsync, address(pageable), a);
    INVALID(MemFreeAsync, address(pinned), a);
    FAILS(NOT_SUPPORTED, MemFreeAsync, address(managed_memory(PAGE)), a);
    MUST(MemFreeAsync, address(x), a);
    MUST(StreamSynchronize, a);
    MUST(MemFree, address(pooled));
}

TRIAL(memory_outlives_a_trim_and_its_pool)
{
    CUmemoryPool pool = new_pool(0);
    char *pooled = pool_memory(pool, PAGE, a);
    fill(pooled, 9, PAGE, a);
    MUST(MemPoolTrimTo, pool, 0);
    MUST(MemPoolDestroy, pool);
    SAME(byte_at(pooled), 9);
    MUST(MemFreeAsync, address(pooled), a);
    MUST(StreamSynchronize, a);
}
