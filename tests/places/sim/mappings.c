/* Reserved addresses, physical memory and mappings. */
#include "tests/places/sim/node.h"

#include <math.h>
#include <string.h>

#define GRAIN ((size_t)2 << 20)
#define REFUSED(name, ...) GIVES(CUDA_ERROR_INVALID_VALUE, name, __VA_ARGS__)

enum {
    HOST = -1
};

static void set_up(void)
{
    open_node("h100x8", 0);
}

TestSuite(mappings, .init = set_up, .fini = close_node);

static CUmemLocation location(int where)
{
    if (where == HOST)
        return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST_NUMA};
    return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = where};
}

static CUresult create(CUmemGenericAllocationHandle *handle, int where, size_t bytes)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = location(where)};
    return CALL(MemCreate, handle, bytes, &properties, 0);
}

static CUmemGenericAllocationHandle physical(int where, size_t bytes)
{
    CUmemGenericAllocationHandle handle = 0;
    cr_assert_eq(create(&handle, where, bytes), CUDA_SUCCESS);
    return handle;
}

static char *reserved(size_t bytes)
{
    CUdeviceptr base = 0;
    MUST(MemAddressReserve, &base, bytes, 0, 0, 0);
    return (char *)base;
}

static void map(char *at, int where, size_t bytes)
{
    CUmemGenericAllocationHandle handle = physical(where, bytes);
    MUST(MemMap, address(at), bytes, 0, handle, 0);
    MUST(MemRelease, handle);
}

static CUresult set_access(char *at, size_t bytes, int who, CUmemAccess_flags flags)
{
    return CALL(MemSetAccess, address(at), bytes, &(CUmemAccessDesc){location(who), flags}, 1);
}

static void grant(char *at, size_t bytes, int who)
{
    cr_assert_eq(set_access(at, bytes, who, CU_MEM_ACCESS_FLAGS_PROT_READWRITE), CUDA_SUCCESS);
}

/* Two neighbouring mappings on a fresh machine, which device 0 may use. */
static char *pair(int first, int second, size_t each)
{
    set_up();
    char *base = reserved(2 * each);
    map(base, first, each);
    map(base + each, second, each);
    grant(base, 2 * each, 0);
    return base;
}

static size_t available(void)
{
    size_t bytes = 0;
    MUST(MemGetInfo, &bytes, NULL);
    return bytes;
}

Test(mappings, memory_keeps_its_bytes_and_its_charge_until_released_and_unmapped)
{
    size_t all = available();
    CUmemGenericAllocationHandle handle = physical(0, GRAIN), more;
    char *base = reserved(2 * GRAIN);
    CUstream stream = new_stream();
    MUST(MemMap, address(base), GRAIN, 0, handle, 0);
    grant(base, GRAIN, 0);
    copy(base + GRAIN - 5, "kept", 5, stream);
    MUST(StreamSynchronize, stream);
    MUST(MemUnmap, address(base), GRAIN);
    MUST(MemMap, address(base + GRAIN), GRAIN, 0, handle, 0);
    MUST(MemRelease, handle);
    grant(base + GRAIN, GRAIN, 0);
    char text[5];
    copy(text, base + 2 * GRAIN - 5, 5, stream);
    cr_assert_str_eq(text, "kept");

    cr_assert_eq(available(), all - GRAIN);
    cr_assert_eq(create(&more, 0, all / GRAIN * GRAIN), CUDA_ERROR_OUT_OF_MEMORY);
    MUST(MemUnmap, address(base + GRAIN), GRAIN);
    physical(HOST, GRAIN);
    cr_assert_eq(available(), all);
    expect_silence();
    REFUSED(MemRelease, handle);
    FOUND("stale handle", "cuMemRelease");
}

Test(mappings, the_device_pointer_of_an_address_in_a_host_mapping_is_its_start)
{
    char *base = pair(HOST, HOST, GRAIN);
    CUdeviceptr alias = 0;
    MUST(MemHostGetDevicePointer, &alias, base + GRAIN + 100, 0);
    cr_assert_eq(alias, address(base + GRAIN));
}

Test(mappings, sizes_and_addresses_keep_to_the_granularity)
{
    CUmemGenericAllocationHandle handle;
    cr_assert_eq(create(&handle, HOST, GRAIN / 2), CUDA_ERROR_INVALID_VALUE);
    FOUND("cuMemCreate", "granularity is 2097152");

    set_up();
    CUdeviceptr base;
    GIVES(CUDA_ERROR_OUT_OF_MEMORY, MemAddressReserve, &base, SIZE_MAX / GRAIN * GRAIN, 0, 0, 0);
    REFUSED(MemAddressReserve, &base, GRAIN + 1, 0, 0, 0);
    FOUND("bad mapping", "cuMemAddressReserve");

    open_node("mixedx3", 0);
    handle = physical(1, 2 * GRAIN);
    MUST(MemAddressReserve, &base, 2 * GRAIN, 2 * GRAIN, 0, 0);
    MUST(MemMap, base, 2 * GRAIN, 0, handle, 0);
    REFUSED(MemMap, address(reserved(2 * GRAIN)), 2 * GRAIN, 0, handle, 0);
    FOUND("cuMemMap", "not aligned");
}

Test(mappings, a_mapping_is_whole_and_lies_alone_in_a_reservation)
{
    char *base = pair(0, 1, 2 * GRAIN);
    REFUSED(MemMap, address(base + GRAIN), GRAIN, 0, physical(0, GRAIN), 0);
    FOUND("cuMemMap", "already mapped");
    base = pair(0, 1, 2 * GRAIN);
    REFUSED(MemUnmap, address(base), 3 * GRAIN);
    FOUND("cuMemUnmap", "not whole mappings");
    base = pair(0, 1, 2 * GRAIN);
    cr_assert_eq(set_access(base + GRAIN, 3 * GRAIN, 0, CU_MEM_ACCESS_FLAGS_PROT_READ),
                 CUDA_ERROR_INVALID_VALUE);
    FOUND("cuMemSetAccess", "not whole mappings");
    set_up();
    REFUSED(MemMap, address(reserved(GRAIN)), 2 * GRAIN, 0, physical(0, 2 * GRAIN), 0);
    FOUND("cuMemMap", "not within a reservation");
    set_up();
    GIVES(CUDA_ERROR_NOT_SUPPORTED, MemMap, address(reserved(GRAIN)), GRAIN, 0,
          physical(0, 2 * GRAIN), 0);
    FOUND("cuMemMap", "not the whole");
}

Test(mappings, a_reservation_is_freed_whole_and_empty)
{
    char *base = pair(0, 1, GRAIN);
    REFUSED(MemAddressFree, address(base), 2 * GRAIN);
    FOUND("bad free", "still mapped");
    set_up();
    REFUSED(MemAddressFree, address(reserved(2 * GRAIN)), GRAIN);
    FOUND("bad free", "only part");
    base = pair(0, 1, GRAIN);
    REFUSED(MemFree, address(base));
    FOUND("bad free", "cuMemFree");
    base = pair(0, 1, GRAIN);
    MUST(MemUnmap, address(base), 2 * GRAIN);
    MUST(MemAddressFree, address(base), 2 * GRAIN);
    reads(new_stream(), base, 8);
    FOUND("use after free");
}

Test(mappings, each_user_needs_its_own_access)
{
    char *base = pair(0, HOST, GRAIN);
    writes(new_stream(), base, 2 * GRAIN);
    expect_silence();
    switch_to(1);
    grant(base, GRAIN, 1);
    reads(new_stream(), base, GRAIN + 1);
    FOUND("mapping without access", "device 1");

    base = pair(0, HOST, GRAIN);
    host_touch("early", base + GRAIN, 8, false);
    FOUND("mapping without access", "early");

    base = pair(0, HOST, GRAIN);
    cr_assert_eq(set_access(base, 2 * GRAIN, HOST, CU_MEM_ACCESS_FLAGS_PROT_READ),
                 CUDA_ERROR_NOT_SUPPORTED);
    cr_assert_eq(set_access(base + GRAIN, GRAIN, HOST, CU_MEM_ACCESS_FLAGS_PROT_READ),
                 CUDA_SUCCESS);
    host_touch("reader", base + GRAIN, 8, false);
    expect_silence();
    host_touch("writer", base + GRAIN + 8, 8, true);
    FOUND("mapping without access", "writer");
}

Test(mappings, access_follows_the_direction_of_peers)
{
    open_node("mixedx3", 0);
    char *base = reserved(3 * GRAIN);
    map(base, 0, GRAIN);
    map(base + GRAIN, 1, 2 * GRAIN);
    grant(base, 3 * GRAIN, 0);
    cr_assert_eq(set_access(base, 3 * GRAIN, 1, CU_MEM_ACCESS_FLAGS_PROT_READWRITE),
                 CUDA_ERROR_INVALID_DEVICE);
    expect_silence();
    switch_to(1);
    reads(new_stream(), base + GRAIN, 8);
    FOUND("mapping without access");
}

Test(mappings, only_the_bytes_really_touched_need_be_mapped)
{
    char *base = reserved(3 * GRAIN);
    for (size_t at = 0; at < 3 * GRAIN; at += GRAIN)
        map(base + at, 0, GRAIN);
    grant(base, 3 * GRAIN, 0);
    struct footprint ends = footprint_linear(base, 8);
    footprint_add_axis(&ends, 2, 2 * GRAIN);
    CUstream stream = new_stream();
    touch(stream, ends, true);
    MUST(MemUnmap, address(base + GRAIN), GRAIN);
    touch(stream, ends, true);
    expect_silence();
    writes(stream, base, 3 * GRAIN);
    FOUND("unmapped addresses");

    base = pair(0, 1, GRAIN);
    MUST(MemUnmap, address(base + GRAIN), GRAIN);
    reads(new_stream(), base, GRAIN + 1);
    FOUND("unmapped addresses");
    base = pair(0, 1, GRAIN);
    reads(new_stream(), base, 2 * GRAIN + 1);
    FOUND("out of bounds");
}

Test(mappings, unmapping_does_not_wait_for_work)
{
    char *base = pair(0, 1, GRAIN);
    CUstream stream = new_stream();
    occupy(stream, 1);
    MUST(MemsetD8Async, address(base + GRAIN - 4), 7, 8, stream);
    MUST(MemUnmap, address(base + GRAIN), GRAIN);
    cr_assert_lt(now(), 1);
    FOUND("freed too early", "cuMemUnmap", "cuMemsetD8Async");
    MUST(StreamSynchronize, stream);
}

Test(mappings, copies_and_fills_span_mappings_of_one_kind)
{
    char *seam = pair(0, 1, GRAIN) + GRAIN, text[8];
    CUstream stream = new_stream();
    copy(seam - 4, "abcdefg", 8, stream);
    MUST(MemsetD8Async, address(seam - 1), '-', 2, stream);
    copy(text, seam - 4, 8, stream);
    cr_assert_str_eq(text, "abc--fg");
    expect_silence();

    seam = pair(0, HOST, GRAIN) + GRAIN;
    REFUSED(MemcpyAsync, address(pinned_memory(8)), address(seam - 4), 8, new_stream());
    FOUND("across device and host", "cuMemcpyAsync");
    seam = pair(HOST, 0, GRAIN) + GRAIN;
    REFUSED(MemsetD2D8Async, address(seam - 64), 64, 0, 8, 2, new_stream());
    FOUND("across device and host", "cuMemsetD2D8Async");
}

/* Of rows of half a grain, a grain apart, from a pair of mappings to device 0. */
static double seconds_to_gather(int first, int second, size_t first_row, size_t rows)
{
    char *base = pair(first, second, 8 * GRAIN);
    CUDA_MEMCPY2D box = {
        .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
        .srcDevice = address(base + first_row * GRAIN),
        .srcPitch = GRAIN,
        .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
        .dstDevice = address(device_memory(rows * GRAIN / 2)),
        .dstPitch = GRAIN / 2,
        .WidthInBytes = GRAIN / 2,
        .Height = rows,
    };
    CUstream stream = new_stream();
    double start = now();
    MUST(Memcpy2DAsync, &box, stream);
    MUST(StreamSynchronize, stream);
    expect_silence();
    return now() - start;
}

Test(mappings, a_copy_takes_the_links_of_the_memory_that_it_touches)
{
    double row = (double)GRAIN / 2, local = seconds_to_gather(0, 0, 6, 8);
    double from_peer = seconds_to_gather(0, 1, 6, 8) - local;
    cr_assert_lt(fabs(from_peer - 6 * row * (1 / 370e9 - 1 / 1500e9)), 1.5e-6, "%g", from_peer);
    double from_host = seconds_to_gather(0, HOST, 8, 8) - local;
    cr_assert_lt(fabs(from_host - 8 * row * (1 / 45e9 - 1 / 1500e9)), 1e-6, "%g", from_host);
}

static void expect_pointer(const char *base, size_t offset, unsigned expected_type, int holder)
{
    unsigned type;
    int ordinal;
    CUdeviceptr start;
    size_t bytes;
    CUcontext context;
    CUmemoryPool pool;
    CUpointer_attribute questions[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        CU_POINTER_ATTRIBUTE_CONTEXT,          CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
    void *answers[] = {&type, &ordinal, &start, &bytes, &context, &pool};
    MUST(PointerGetAttributes, 6, questions, answers, address(base + offset));
    cr_assert(type == expected_type && ordinal == holder && !context && !pool);
    cr_assert(!type || (start == address(base) && bytes == 2 * GRAIN));
}

Test(mappings, a_pointer_has_the_kind_of_its_mapping_and_the_range_of_its_reservation)
{
    char *base = pair(3, HOST, GRAIN);
    expect_pointer(base, GRAIN - 1, CU_MEMORYTYPE_DEVICE, 3);
    expect_pointer(base, GRAIN, CU_MEMORYTYPE_HOST, 0);
    MUST(MemUnmap, address(base), GRAIN);
    expect_pointer(base, 0, 0, CU_DEVICE_INVALID);
}

static berth_status close_leaking(const char *leak)
{
    open_one_gpu();
    char *base = reserved(GRAIN);
    CUmemGenericAllocationHandle handle = physical(0, GRAIN);
    MUST(MemMap, address(base), GRAIN, 0, handle, 0);
    MUST(DevicePrimaryCtxRelease, 0);
    if (!strstr(leak, "physical"))
        MUST(MemRelease, handle);
    if (!strstr(leak, "reserved")) {
        MUST(MemUnmap, address(base), GRAIN);
        MUST(MemAddressFree, address(base), GRAIN);
    }
    return verdict_at_close();
}

Test(mappings, leaks_are_reported)
{
    cr_assert_eq(close_leaking("nothing"), BERTH_OK, "%s", berth_last_error());
    expect_finding(close_leaking("physical"), (const char *[]){"leak", "physical memory", NULL});
    expect_finding(close_leaking("reserved"), (const char *[]){"leak", "reserved memory", NULL});
}
