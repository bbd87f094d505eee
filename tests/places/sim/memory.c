/* Allocation, reach, capacity and copies. */
#include "tests/places/sim/node.h"

#include <math.h>
#include <string.h>

static CUstream a, b;
static CUmemoryPool pool;

static void set_up(void)
{
    open_node("h100x8", 0);
    a = new_stream();
    b = new_stream();
    pool = new_pool(0);
}

TestSuite(memory, .init = set_up, .fini = close_node);

Test(memory, fresh_and_freed_memory_is_poisoned)
{
    double *x = (double *)device_memory(64);
    cr_assert(isnan(x[7]));
    cr_assert_eq(address(x) % 256, 0);
    x[7] = 1;
    MUST(MemFree, address(x));
    cr_assert_neq(x[7], 1);
}

Test(memory, a_free_blocks_but_the_host_must_already_have_seen_the_users_finish)
{
    char *x = device_memory(64), *y = pinned_memory(64);
    int runs = 0;
    writes(a, x, 64);
    MUST(StreamSynchronize, a);
    launch(b, 1, &runs);
    reads(a, y, 64);
    MUST(MemFree, address(x));
    cr_assert_eq(runs, 1);
    expect_silence();
    MUST(MemFreeHost, y);
    FOUND("freed too early", "cuMemFreeHost", "\"reader\"");
}

Test(memory, a_free_in_a_stream_must_follow_every_user)
{
    char *x = pool_memory(pool, 64, a), *y = pool_memory(pool, 64, a);
    order(a, b);
    reads(b, x, 64);
    order(b, a);
    reads(b, y, 64);
    MUST(MemFreeAsync, address(x), a);
    expect_silence();
    MUST(MemFreeAsync, address(y), a);
    FOUND("freed too early", "cuMemFreeAsync", "\"reader\"");
}

Test(memory, a_use_must_follow_the_allocation)
{
    writes(b, pool_memory(pool, 64, a), 64);
    FOUND("not ordered after allocation", "\"writer\"");
}

Test(memory, a_free_must_follow_the_allocation)
{
    MUST(MemFreeAsync, address(pool_memory(pool, 64, a)), b);
    FOUND("freed too early", "its allocation");
}

Test(memory, a_twin_that_uses_freed_memory_does_not_run)
{
    struct footprint bytes = footprint_linear(pool_memory(pool, 64, a), 64);
    MUST(MemFreeAsync, address(bytes.base), a);
    int runs = 0;
    HOOK(node, twin_touches)(a, &bytes, false, 0);
    launch(a, 0, &runs);
    MUST(StreamSynchronize, a);
    cr_assert_eq(runs, 0);
    FOUND("use after free", "\"counter\"", "pool memory");
}

Test(memory, a_second_free_is_refused)
{
    char *x = device_memory(64);
    MUST(MemFree, address(x));
    GIVES(CUDA_ERROR_INVALID_VALUE, MemFree, address(x));
    FOUND("bad free", "already freed");
}

Test(memory, a_free_must_match_the_allocation)
{
    GIVES(CUDA_ERROR_INVALID_VALUE, MemFree, address(pinned_memory(64)));
    GIVES(CUDA_ERROR_INVALID_VALUE, MemFreeHost, device_memory(64));
    GIVES(CUDA_ERROR_INVALID_VALUE, MemFree, address(device_memory(64) + 1));
    FOUND("is pinned memory", "first of 3 findings");
}

Test(memory, bounds_are_exact)
{
    char *x = device_memory(100), *y = pinned_memory(200);
    copy(x, y, 100, a);
    expect_silence();
    GIVES(CUDA_ERROR_INVALID_VALUE, MemcpyAsync, address(x), address(y), 101, a);
    GIVES(CUDA_ERROR_INVALID_VALUE, MemcpyAsync, address(x + 100), address(y), 1, a);
    FOUND("out of bounds", "in 100 bytes of device memory");
}

Test(memory, a_kernel_cannot_reach_pageable_memory)
{
    char pageable[64] = {0};
    reads(a, pageable, 64);
    FOUND("unreachable", "pageable");
}

Test(memory, the_host_cannot_reach_device_memory)
{
    host_touch("pinned", pinned_memory(64), 64, true);
    host_touch("managed", managed_memory(64), 64, true);
    expect_silence();
    host_touch("peek", device_memory(64), 64, false);
    FOUND("unreachable from the host", "\"peek\"");
}

Test(memory, peer_access_is_one_way)
{
    char *here = device_memory(64), *pinned = pinned_memory(64);
    enable_peer(0, 1);
    GIVES(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, CtxEnablePeerAccess, context_of(1), 0);
    switch_to(1);
    char *there = device_memory(64);
    CUstream remote = new_stream();
    reads(remote, pinned, 64);
    switch_to(0);
    reads(a, there, 64);
    expect_silence();
    switch_to(1);
    reads(remote, here, 64);
    FOUND("without peer access");
}

Test(memory, pools_have_peer_access_of_their_own)
{
    CUmemoryPool shared = new_pool(1), unshared = new_pool(1);
    CUmemAccessDesc grant = {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    MUST(MemPoolSetAccess, shared, &grant, 1);
    reads(a, pool_memory(shared, 64, a), 64);
    expect_silence();
    enable_peer(0, 1);
    reads(a, pool_memory(unshared, 64, a), 64);
    FOUND("without peer access", "pool memory");
}

Test(memory, devices_without_a_peer_link_cannot_copy_directly)
{
    open_node("pciex4", 0);
    GIVES(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, CtxEnablePeerAccess, context_of(1), 0);
    char *here = device_memory(64);
    switch_to(1);
    GIVES(CUDA_ERROR_INVALID_VALUE, MemcpyAsync, address(device_memory(64)), address(here), 64,
          new_stream());
    FOUND("without peer access", "cuMemcpyAsync");
}

static size_t free_bytes(void)
{
    size_t available = 0, total = 0;
    MUST(MemGetInfo, &available, &total);
    cr_assert_eq(total, 80 * GIB);
    return available;
}

Test(memory, allocations_and_pools_share_the_capacity)
{
    char *most = device_memory(72 * GIB);
    cuuint64_t keep_all = UINT64_MAX;
    MUST(MemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all);
    char *rest = pool_memory(pool, 6 * GIB, a);
    cr_assert_eq(free_bytes(), 2 * GIB);
    CUdeviceptr none = 0;
    GIVES(CUDA_ERROR_OUT_OF_MEMORY, MemAlloc, &none, 2 * GIB + 1);
    GIVES(CUDA_ERROR_OUT_OF_MEMORY, MemAllocFromPoolAsync, &none, SIZE_MAX, pool, a);
    GIVES(CUDA_ERROR_OUT_OF_MEMORY, MemAllocManaged, &none, SIZE_MAX, CU_MEM_ATTACH_GLOBAL);

    MUST(MemFreeAsync, address(rest), a);
    MUST(MemFree, address(most));
    cr_assert_eq(free_bytes(), 74 * GIB);
    MUST(MemPoolTrimTo, pool, 0);
    cr_assert_eq(free_bytes(), 80 * GIB);
    expect_silence();
}

Test(memory, only_its_own_stream_can_reuse_a_pending_free)
{
    char *x = pool_memory(pool, 50 * GIB, a);
    occupy(a, 1);
    MUST(MemFreeAsync, address(x), a);
    CUdeviceptr none = 0;
    GIVES(CUDA_ERROR_OUT_OF_MEMORY, MemAllocFromPoolAsync, &none, 81 * GIB, pool, a);
    GIVES(CUDA_ERROR_OUT_OF_MEMORY, MemAllocFromPoolAsync, &none, 40 * GIB, pool, b);
    pool_memory(pool, 40 * GIB, a);
    MUST(StreamSynchronize, a);
    cr_assert_eq(free_bytes(), 40 * GIB);
}

Test(memory, a_copy_waits_its_turn_unless_it_has_a_pageable_end)
{
    char *pinned = pinned_memory(6), *x = device_memory(6), pageable[6] = "";
    copy(x, "berth", 6, a);
    occupy(a, 1);
    copy(pinned, x, 6, a);
    cr_assert_neq(pinned[0], 'b');
    copy(pageable, x, 6, a);
    cr_assert_str_eq(pageable, "berth");
    cr_assert_str_eq(pinned, "berth");
    host_touch("result", pinned, 6, false);
    expect_silence();
}

Test(memory, a_pitched_copy_moves_only_its_box)
{
    char *x = managed_memory(13);
    memcpy(x, "............", 13);
    CUDA_MEMCPY2D box = {
        .srcMemoryType = CU_MEMORYTYPE_HOST,
        .srcHost = "abcdefghi",
        .srcPitch = 3,
        .srcY = 1,
        .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
        .dstDevice = address(x),
        .dstPitch = 4,
        .dstXInBytes = 1,
        .WidthInBytes = 2,
        .Height = 2,
    };
    MUST(Memcpy2DAsync, &box, a);
    MUST(StreamSynchronize, a);
    cr_assert_str_eq(x, ".de..gh.....");
    box.dstXInBytes = 3;
    GIVES(CUDA_ERROR_INVALID_VALUE, Memcpy2DAsync, &box, a);
}

Test(memory, a_copy_may_not_overlap_itself)
{
    char *x = device_memory(64);
    GIVES(CUDA_ERROR_INVALID_VALUE, MemcpyAsync, address(x), address(x + 31), 32, a);
    FOUND("bad copy", "overlap");
}

static void expect_pointer(const char *start, unsigned type, bool managed, CUcontext context)
{
    CUpointer_attribute questions[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_CONTEXT,
    };
    unsigned words[3] = {9, 9, 9};
    CUdeviceptr base = 9, alias = 9;
    size_t bytes = 9;
    CUcontext owner = context_of(0);
    void *answers[] = {&words[0], &words[1], &words[2], &base, &bytes, &alias, &owner};
    MUST(PointerGetAttributes, 7, questions, answers, address(start + 5));
    cr_assert(words[0] == type && words[1] == managed && owner == context);
    if (type)
        cr_assert(words[2] == 3 && base == address(start) && bytes == 64 && !alias);
    else
        cr_assert((int)words[2] == CU_DEVICE_INVALID && !base && !bytes && !alias);
}

Test(memory, pointers_describe_themselves_with_no_context)
{
    switch_to(3);
    char *device = device_memory(64), *pinned = pinned_memory(64), *managed = managed_memory(64);
    char *pooled = pool_memory(new_pool(3), 64, NULL);
    MUST(CtxPopCurrent, NULL);
    expect_pointer(device, CU_MEMORYTYPE_DEVICE, false, context_of(3));
    expect_pointer(pooled, CU_MEMORYTYPE_DEVICE, false, NULL);
    expect_pointer(managed, CU_MEMORYTYPE_DEVICE, true, context_of(3));
    expect_pointer(pinned, CU_MEMORYTYPE_HOST, false, context_of(3));
    expect_pointer("pageable", 0, false, NULL);
}

Test(memory, once_fragmented_refuses_what_fits_no_hole)
{
    char *first = device_memory(20 * GIB);
    sim_fragment_device(node, 0);
    char *second = device_memory(20 * GIB);
    device_memory(20 * GIB);
    MUST(MemFree, address(first));
    CUdeviceptr block;
    GIVES(CUDA_ERROR_OUT_OF_MEMORY, MemAlloc, &block, 30 * GIB);
    MUST(MemFree, address(second));

    CUmemoryPool pool = new_pool(0);
    CUstream stream = new_stream();
    char *pooled = pool_memory(pool, 40 * GIB, stream);
    occupy(stream, 1);
    MUST(MemFreeAsync, address(pooled), stream);
    GIVES(CUDA_ERROR_OUT_OF_MEMORY, MemAllocFromPoolAsync, &block, 30 * GIB, pool, new_stream());
    pool_memory(pool, 30 * GIB, stream);
    expect_silence();
}
