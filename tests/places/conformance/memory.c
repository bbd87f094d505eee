/* Allocation that takes no stream, managed memory, and what CUDA knows of a pointer. */
#include "tests/places/conformance/trial.h"

TRIAL(sizes_and_flags_of_allocations)
{
    CUdeviceptr memory = 1;
    void *host = &host;
    INVALID(MemAlloc, &memory, 0);
    FAILS(OUT_OF_MEMORY, MemAlloc, &memory, (size_t)1 << 46);
    FAILS(OUT_OF_MEMORY, MemAlloc, &memory, SIZE_MAX);
    INVALID(MemAllocManaged, &memory, 0, CU_MEM_ATTACH_GLOBAL);
    INVALID(MemAllocManaged, &memory, 64, 0);
    INVALID(MemAllocManaged, &memory, 64, CU_MEM_ATTACH_SINGLE);
    TOLERATES(MemHostAlloc, &host, 0, 0);
    INVALID(MemHostAlloc, &host, 64, 1 << 20);
    MUST(MemHostAlloc, &host, 64, CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED);
    for (size_t bytes = 1; bytes < 100; bytes += 33)
        SAME((address(device_memory(bytes)) | address(pinned_memory(bytes)) |
              address(managed_memory(bytes))) %
                 256,
             0);
}

TRIAL(a_free_needs_the_start_of_its_own_kind)
{
    MUST(MemFree, 0);
    MUST(MemFreeHost, NULL);
    INVALID(MemFree, address(x + 256));
    INVALID(MemFree, address(pageable));
    INVALID(MemFree, address(pinned_memory(64)));
    INVALID(MemFreeHost, pinned + 256);
    INVALID(MemFreeHost, pageable);
    INVALID(MemFreeHost, y);
    INVALID(MemFreeHost, managed_memory(64));
    MUST(MemHostRegister, pageable, PAGE, 0);
    INVALID(MemFreeHost, pageable);
    MUST(MemFree, address(x));
}

TRIAL(advice_is_for_managed_memory)
{
    const CUmem_advise prefer = CU_MEM_ADVISE_SET_PREFERRED_LOCATION;
    const CUmemLocation host = {CU_MEM_LOCATION_TYPE_HOST, 0};
    const CUmemLocation no_node = {CU_MEM_LOCATION_TYPE_HOST_NUMA, 999};
    CUdeviceptr managed = address(managed_memory(BYTES));
    MUST(MemAdvise, managed + 3, 5, prefer, DEVICE_0);
    MUST(MemAdvise, managed, BYTES, prefer, host);
    MUST(MemAdvise, managed, BYTES, CU_MEM_ADVISE_SET_ACCESSED_BY, host);
    MUST(MemAdvise, managed, BYTES, CU_MEM_ADVISE_SET_READ_MOSTLY, host);
    MUST(MemAdvise, managed, BYTES, CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, host);
    INVALID(MemAdvise, managed, BYTES, CU_MEM_ADVISE_UNSET_READ_MOSTLY, (CUmemLocation){0});
    INVALID(MemAdvise, managed, 0, prefer, DEVICE_0);
    INVALID(MemAdvise, managed, BYTES + 1, prefer, DEVICE_0);
    INVALID(MemAdvise, managed, BYTES, (CUmem_advise)99, DEVICE_0);
    INVALID(MemAdvise, managed, BYTES, prefer, (CUmemLocation){0});
    INVALID(MemAdvise, managed, BYTES, prefer, no_node);
    INVALID(MemAdvise, managed, BYTES, CU_MEM_ADVISE_SET_ACCESSED_BY, NUMA_NODE_0);
    INVALID(MemAdvise, managed, BYTES, prefer, NO_SUCH_DEVICE);
    INVALID(MemAdvise, address(x), BYTES, prefer, DEVICE_0);
}

TRIAL(prefetches_are_for_managed_memory)
{
    const CUmemLocation no_node = {CU_MEM_LOCATION_TYPE_HOST_NUMA, 999};
    CUdeviceptr managed = address(managed_memory(BYTES));
    MUST(MemPrefetchAsync, managed + 3, 5, DEVICE_0, 0, a);
    MUST(MemPrefetchAsync, managed, BYTES, (CUmemLocation){CU_MEM_LOCATION_TYPE_HOST, 0}, 0, a);
    INVALID(MemPrefetchAsync, managed, 0, DEVICE_0, 0, a);
    INVALID(MemPrefetchAsync, managed, BYTES + 1, DEVICE_0, 0, a);
    INVALID(MemPrefetchAsync, managed, BYTES, DEVICE_0, 1, a);
    INVALID(MemPrefetchAsync, managed, BYTES, (CUmemLocation){0}, 0, a);
    INVALID(MemPrefetchAsync, managed, BYTES, no_node, 0, a);
    FAILS(INVALID_DEVICE, MemPrefetchAsync, managed, BYTES, NO_SUCH_DEVICE, 0, a);
    INVALID(MemPrefetchAsync, address(x), BYTES, DEVICE_0, 0, a);
    INVALID(MemPrefetchAsync, address(pinned), BYTES, DEVICE_0, 0, a);
    MUST(StreamSynchronize, a);
}

TRIAL(facts_about_allocations)
{
    char *managed = managed_memory(BYTES), *odd = device_memory(100);
    char *memories[] = {x, pinned, managed};
    for (size_t i = 0; i < COUNT_OF(memories); i++) {
        char *start = memories[i], *inside = start + 100;
        SAME(FACT(inside, MEMORY_TYPE),
             start == pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
        SAME(FACT(inside, IS_MANAGED), start == managed);
        SAME(FACT(inside, DEVICE_ORDINAL), 0);
        SAME(FACT(inside, DEVICE_POINTER), inside);
        SAME(FACT(inside, HOST_POINTER), start == x ? NULL : inside);
        SAME(FACT(inside, RANGE_START_ADDR), start);
        SAME(FACT(inside, RANGE_SIZE), BYTES);
        SAME(FACT(inside, CONTEXT), context_of(0));
        SAME(FACT(inside, MEMPOOL_HANDLE), 0);
    }
    SAME(FACT(odd, RANGE_SIZE), 100);
    SAME(FACT(odd + 100, MEMORY_TYPE), 0);
}

TRIAL(facts_about_other_memory)
{
    SAME(FACT(pageable, MEMORY_TYPE), 0);
    SAME(FACT(pageable, CONTEXT), 0);
    SAME(FACT(pageable, DEVICE_POINTER), 0);
    SAME(FACT(pageable, HOST_POINTER), pageable);
    SAME((int)FACT(pageable, DEVICE_ORDINAL), CU_DEVICE_INVALID);
    SAME(FACT(pageable, RANGE_SIZE), 0);
    SAME(FACT(NULL, MEMORY_TYPE), 0);

    MUST(MemHostRegister, pageable + 100, 200, 0);
    SAME(FACT(pageable + 150, MEMORY_TYPE), CU_MEMORYTYPE_HOST);
    SAME(FACT(pageable + 150, RANGE_START_ADDR), pageable + 100);
    SAME(FACT(pageable + 150, RANGE_SIZE), 200);
    SAME(FACT(pageable + 99, MEMORY_TYPE), 0);
    SAME(FACT(pageable + 300, MEMORY_TYPE), 0);

    CUmemoryPool pool = new_pool(0);
    char *pooled = pool_memory(pool, 100, a);
    SAME(FACT(pooled + 1, MEMORY_TYPE), CU_MEMORYTYPE_DEVICE);
    SAME(FACT(pooled + 1, MEMPOOL_HANDLE), pool);
    SAME(FACT(pooled + 1, CONTEXT), 0);
    SAME(FACT(pooled + 1, RANGE_START_ADDR), pooled);
    SAME(FACT(pooled + 1, RANGE_SIZE), 100);
}

TRIAL(facts_under_no_context_or_another)
{
    MUST(CtxPopCurrent, NULL);
    SAME(FACT(x, CONTEXT), context_of(0));
    SAME(FACT(x, DEVICE_POINTER), 0);
    SAME(FACT(pinned, DEVICE_POINTER), 0);
    MUST(CtxPushCurrent, context_of(0));
    MUST(CtxPushCurrent, second_context());
    SAME(FACT(x, CONTEXT), context_of(0));
    SAME(FACT(x, DEVICE_POINTER), x);
    SAME(FACT(pinned, DEVICE_POINTER), pinned);
    MUST(CtxPopCurrent, NULL);
}
