/* Virtual memory management. */
#include "tests/places/conformance/trial.h"

#define GRAIN (2 * MIB)

static CUmemAllocationProp at(CUmemLocation location)
{
    return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location};
}

static CUresult try_physical(CUmemAllocationProp properties, size_t bytes)
{
    CUmemGenericAllocationHandle handle;
    CUresult result = CALL(MemCreate, &handle, bytes, &properties, 0);
    return result == CUDA_SUCCESS ? CALL(MemRelease, handle) : result;
}

static CUmemGenericAllocationHandle physical(CUmemLocation location, size_t bytes)
{
    CUmemGenericAllocationHandle handle = 0;
    CUmemAllocationProp properties = at(location);
    MUST(MemCreate, &handle, bytes, &properties, 0);
    return handle;
}

static CUdeviceptr reserved(size_t grains)
{
    CUdeviceptr start = 0;
    MUST(MemAddressReserve, &start, grains * GRAIN, 0, 0, 0);
    return start;
}

static CUresult grant(CUdeviceptr start, size_t bytes, CUmemLocation location)
{
    CUmemAccessDesc access = {location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return CALL(MemSetAccess, start, bytes, &access, 1);
}

/* A mapping for each grain, which the device may use. */
static CUdeviceptr mapped(CUmemLocation location, size_t grains)
{
    CUdeviceptr start = reserved(grains);
    for (size_t i = 0; i < grains; i++) {
        CUmemGenericAllocationHandle handle = physical(location, GRAIN);
        MUST(MemMap, start + i * GRAIN, GRAIN, 0, handle, 0);
        MUST(MemRelease, handle);
    }
    ANSWERS(CUDA_SUCCESS, grant(start, grains * GRAIN, DEVICE_0));
    return start;
}

TRIAL(physical_memory_comes_in_grains)
{
    const CUmemLocation no_node = {CU_MEM_LOCATION_TYPE_HOST_NUMA, 999};
    for (int i = 0; i < 4; i++) {
        size_t bytes = 0;
        CUmemAllocationProp properties = at(i / 2 ? NUMA_NODE_0 : DEVICE_0);
        MUST(MemGetAllocationGranularity, &bytes, &properties, i % 2);
        SAME(bytes, GRAIN);
    }
    CUmemAllocationProp plain = at(DEVICE_0);
    INVALID(MemGetAllocationGranularity, &(size_t){0}, &plain, 7);
    INVALID(MemCreate, &(CUmemGenericAllocationHandle){0}, GRAIN, &plain, 1);
    ANSWERS(CUDA_ERROR_INVALID_VALUE, try_physical(plain, 0));
    ANSWERS(CUDA_ERROR_INVALID_VALUE, try_physical(plain, GRAIN / 2));
    ANSWERS(CUDA_ERROR_INVALID_VALUE, try_physical(at(NUMA_NODE_0), PAGE));
    ANSWERS(CUDA_ERROR_INVALID_VALUE, try_physical(at(no_node), GRAIN));
    ANSWERS(CUDA_ERROR_INVALID_VALUE, try_physical(at((CUmemLocation){0}), GRAIN));
    ANSWERS(CUDA_ERROR_INVALID_DEVICE, try_physical(at(NO_SUCH_DEVICE), GRAIN));
    plain.type = CU_MEM_ALLOCATION_TYPE_INVALID;
    ANSWERS(CUDA_ERROR_INVALID_VALUE, try_physical(plain, GRAIN));
}

TRIAL(reserving_addresses)
{
    CUdeviceptr start = 0;
    INVALID(MemAddressReserve, &start, 0, 0, 0, 0);
    INVALID(MemAddressReserve, &start, PAGE, 0, 0, 0);
    INVALID(MemAddressReserve, &start, GRAIN, 3 * GRAIN, 0, 0);
    INVALID(MemAddressReserve, &start, GRAIN, 0, 1, 0);
    INVALID(MemAddressReserve, &start, GRAIN, 0, 0, 1);
    MUST(MemAddressReserve, &start, 2 * GRAIN, 8 * GRAIN, 0, 0);
    SAME(start % (8 * GRAIN), 0);
    SAME(FACT((void *)start, MEMORY_TYPE), 0);
    INVALID(MemAddressFree, start, GRAIN);
    INVALID(MemAddressFree, start + GRAIN, GRAIN);
    MUST(MemAddressFree, start, 2 * GRAIN);
    INVALID(MemAddressFree, mapped(DEVICE_0, 1), GRAIN);
}

TRIAL(a_mapping_is_all_of_its_memory_in_free_addresses)
{
    CUmemGenericAllocationHandle two = physical(DEVICE_0, 2 * GRAIN);
    FAILS(NOT_SUPPORTED, MemMap, reserved(4), GRAIN, GRAIN, two, 0);
    FAILS(NOT_SUPPORTED, MemMap, reserved(4), GRAIN, 0, two, 0);
    FAILS(NOT_SUPPORTED, MemMap, reserved(4), 3 * GRAIN, 0, two, 0);
    INVALID(MemMap, reserved(4) + PAGE, 2 * GRAIN, 0, two, 0);
    INVALID(MemMap, reserved(4), 2 * GRAIN, 0, two, 1);
    CUdeviceptr start = reserved(4);
    MUST(MemMap, start, 2 * GRAIN, 0, two, 0);
    INVALID(MemMap, start + GRAIN, 2 * GRAIN, 0, two, 0);
    ANSWERS(CUDA_ERROR_INVALID_VALUE, grant(start, GRAIN, DEVICE_0));
    ANSWERS(CUDA_ERROR_INVALID_VALUE, grant(start, 4 * GRAIN, DEVICE_0));
    INVALID(MemFree, start);
    INVALID(MemUnmap, start, GRAIN);
    TOLERATES(MemUnmap, start + 2 * GRAIN, GRAIN);
}

TRIAL(who_may_be_given_access)
{
    CUdeviceptr on_device = mapped(DEVICE_0, 1), on_host = mapped(NUMA_NODE_0, 1);
    INVALID(MemSetAccess, on_device, GRAIN, &(CUmemAccessDesc){DEVICE_0, 3}, 0);
    INVALID(MemSetAccess, on_device, GRAIN, &(CUmemAccessDesc){DEVICE_0, 2}, 1);
    ANSWERS(CUDA_ERROR_INVALID_VALUE, grant(on_device, GRAIN, NO_SUCH_DEVICE));
    ANSWERS(CUDA_ERROR_NOT_SUPPORTED, grant(on_device, GRAIN, NUMA_NODE_0));
    ANSWERS(CUDA_SUCCESS, grant(on_host, GRAIN, NUMA_NODE_0));
    fill((void *)on_host, 8, 64, a);
    MUST(StreamSynchronize, a);
    SAME(*(char *)on_host, 8);
    INVALID(MemHostRegister, (void *)on_host, PAGE, 0);
}

/* Where two mappings meet. The host may use those that are its own. */
static char *seam_between(CUmemLocation first, CUmemLocation second)
{
    CUdeviceptr start = reserved(2);
    MUST(MemMap, start, GRAIN, 0, physical(first, GRAIN), 0);
    MUST(MemMap, start + GRAIN, GRAIN, 0, physical(second, GRAIN), 0);
    ANSWERS(CUDA_SUCCESS, grant(start, 2 * GRAIN, DEVICE_0));
    if (first.type == NUMA_NODE_0.type)
        ANSWERS(CUDA_SUCCESS, grant(start, GRAIN, NUMA_NODE_0));
    if (second.type == NUMA_NODE_0.type)
        ANSWERS(CUDA_SUCCESS, grant(start + GRAIN, GRAIN, NUMA_NODE_0));
    return (char *)start + GRAIN;
}

TRIAL(a_copy_or_an_unmap_may_span_mappings_of_one_kind)
{
    for (int on_host = 0; on_host < 2; on_host++) {
        CUdeviceptr start = mapped(on_host ? NUMA_NODE_0 : DEVICE_0, 2);
        char *seam = (char *)start + GRAIN;
        if (on_host)
            ANSWERS(CUDA_SUCCESS, grant(start, 2 * GRAIN, NUMA_NODE_0));
        SAME(FACT(seam, MEMORY_TYPE), on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
        SAME(FACT(seam, RANGE_START_ADDR), start);
        SAME(FACT(seam, RANGE_SIZE), 2 * GRAIN);
        SAME(FACT(seam, CONTEXT), 0);
        fill(y, 3, 128, a);
        copy(seam - 64, y, 128, a);
        MUST(MemsetD2D8Async, address(seam), 32, 4, 1, 2, a);
        copy(x, seam - 64, 128, a);
        SAME(byte_at(x + 96) + byte_at(x + 127), 7);
        MUST(MemUnmap, start, 2 * GRAIN);
        MUST(MemAddressFree, start, 2 * GRAIN);
    }
}

TRIAL(a_fill_may_not_run_into_a_host_mapping)
{
    MUST(MemsetD8Async, address(seam_between(DEVICE_0, DEVICE_0) - 64), 1, 128, a);
    INVALID(MemsetD8Async, address(seam_between(DEVICE_0, NUMA_NODE_0) - 64), 1, 128, a);
    TOLERATES(MemsetD8Async, address(seam_between(NUMA_NODE_0, DEVICE_0) - 64), 1, 128, a);
    char *seam = seam_between(NUMA_NODE_0, NUMA_NODE_0);
    INVALID(MemsetD8Async, address(seam - 64), 1, 128, a);
    INVALID(MemsetD2D8Async, address(seam - 64), 64, 1, 1, 2, a);
    MUST(MemsetD2D8Async, address(seam - 65), 64, 1, 1, 2, a);
    MUST(StreamSynchronize, a);
}

TRIAL(mappings_need_no_context)
{
    MUST(CtxPopCurrent, NULL);
    CUdeviceptr start = mapped(DEVICE_0, 1);
    MUST(MemUnmap, start, GRAIN);
    MUST(MemAddressFree, start, GRAIN);
    MUST(CtxPushCurrent, context_of(0));
}
