/* What every resource must do, however it was made. */
#include "tests/fixtures/heap_spy.h"
#include "tests/places/buffers/journal.h"

#include <pthread.h>

enum {
    MAX_RESOURCES = 20,
    HOST = BERTH_RESOURCE_HOST_ACCESSIBLE,
    DEVICE = BERTH_RESOURCE_DEVICE_ACCESSIBLE,
    PINNED = BERTH_RESOURCE_PINNED,
    ORDERED = BERTH_RESOURCE_ORDERED
};

static berth_status accept(void *state, void *address, uint64_t bytes)
{
    (void)state;
    return address && bytes ? BERTH_OK : BERTH_ERROR_INVALID;
}

static void let_go(void *state, void *address, uint64_t bytes)
{
    EXPECT_OK(accept(state, address, bytes));
}

static size_t make_all(struct rig *rig, berth_resource **all)
{
    size_t count = 0;
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++)
        all[count++] = resource_for(rig, kind);
    for (enum tier tier = TIER_SYNCHRONOUS; tier <= TIER_BOTH; tier++)
        all[count++] = new_recorder(rig, tier);
    berth_pinned_desc pinned[] = {
        {.machine = rig->machine, .portable = BERTH_OFF, .mapped = BERTH_OFF},
        {.machine = rig->machine, .write_combined = BERTH_ON},
    };
    for (size_t i = 0; i < COUNT_OF(pinned); i++)
        EXPECT_OK(berth_resource_create_pinned(&pinned[i], &all[count++]));
    all[count] = new_node_resource(rig);
    count += all[count] != NULL;
    EXPECT_OK(berth_resource_create_ordered(resource_for(rig, MEMORY_PINNED), &all[count++]));
    berth_hooks_desc hooks = {resource_for(rig, MEMORY_DEVICE), .on_allocate = accept,
                              .on_free = let_go};
    EXPECT_OK(berth_resource_create_hooked(&hooks, &all[count++]));
    if (rig->driver)
        EXPECT_OK(berth_resource_create_device(rig->machine, rig->devices - 1, &all[count++]));
    return count;
}

static CUcontext current_context(struct rig *rig)
{
    CUcontext context = NULL;
    if (rig->driver)
        EXPECT_CU(rig, CtxGetCurrent, &context);
    return context;
}

static void check_each(struct rig *rig, void (*check)(struct rig *, berth_resource *))
{
    journal_open(rig);
    berth_resource *all[MAX_RESOURCES];
    size_t count = make_all(rig, all);
    for (size_t i = 0; i < count; i++) {
        test_note("resource %zu", i);
        CUcontext before = current_context(rig);
        journal_clear();
        check(rig, all[i]);
        EXPECT(current_context(rig) == before);
        berth_resource_release(all[i]);
    }
}

static void check_nothing(struct rig *rig, berth_resource *resource)
{
    void *address = rig;
    EXPECT_OK(berth_resource_allocate(resource, 0, 4 * KIB, &address));
    EXPECT(!address);
    EXPECT_OK(berth_resource_deallocate(resource, NULL, 0, 0));
    berth_status expected =
        berth_resource_has(resource, ORDERED) ? BERTH_OK : BERTH_ERROR_UNSUPPORTED;
    address = rig;
    EXPECT_STATUS(berth_resource_allocate_async(resource, 0, 0, stream_a, &address), expected);
    EXPECT(address == (expected == BERTH_OK ? NULL : rig));
    EXPECT_STATUS(berth_resource_deallocate_async(resource, NULL, 0, 0, stream_a), expected);
    EXPECT_SILENCE();
}

TEST(zero_bytes_and_null_reach_no_allocator_and_wait_for_nothing, ON_ALL)
{
    check_each(rig, check_nothing);
}

static void check_alignment(struct rig *rig, berth_resource *resource, uint64_t alignment)
{
    void *blocks[3];
    for (uint32_t i = 0; i < COUNT_OF(blocks); i++) {
        EXPECT_OK(berth_resource_allocate(resource, BYTES, alignment, &blocks[i]));
        EXPECT_EQ((uintptr_t)blocks[i] % alignment, 0);
        EXPECT_EQ((uintptr_t)blocks[i] % 256, 0);
        write_ramp(rig, berth_view_of(blocks[i], BYTES), i);
    }
    for (uint32_t i = 0; i < COUNT_OF(blocks); i++) {
        expect_ramp(rig, blocks[i], WORDS, i);
        EXPECT_OK(berth_resource_deallocate(resource, blocks[i], BYTES, alignment));
    }
    if (!berth_resource_has(resource, ORDERED))
        return;
    EXPECT_OK(berth_resource_allocate_async(resource, 1, alignment, stream_a, blocks));
    EXPECT_EQ((uintptr_t)*blocks % alignment, 0);
    EXPECT_OK(berth_resource_deallocate_async(resource, *blocks, 1, alignment, stream_a));
}

static void check_alignments(struct rig *rig, berth_resource *resource)
{
    for (uint64_t alignment = 1; alignment <= 2 * MIB; alignment *= 8)
        check_alignment(rig, resource, alignment);
}

TEST(every_resource_honours_every_alignment, ON_ALL)
{
    if (rig->driver)
        caller_enter(rig, 0);
    check_each(rig, check_alignments);
    if (rig->driver)
        caller_leave(rig);
}

static void check_refusals(struct rig *rig, berth_resource *resource)
{
    void *address = rig;
    EXPECT_ERROR(berth_resource_allocate(resource, 8, 24, &address), BERTH_ERROR_INVALID, "24");
    EXPECT_STATUS(berth_resource_allocate(resource, UINT64_MAX, 0, &address),
                  BERTH_ERROR_OUT_OF_MEMORY);
    EXPECT_STATUS(berth_resource_allocate(resource, 8, UINT64_C(1) << 63, &address),
                  BERTH_ERROR_OUT_OF_MEMORY);
    EXPECT_ERROR(berth_resource_deallocate(resource, rig, 0, 0), BERTH_ERROR_INVALID, "size");
    EXPECT(address == rig);
    EXPECT_SILENCE();
}

TEST(impossible_requests_reach_no_allocator, ON_ALL)
{
    check_each(rig, check_refusals);
}

static void check_failures(struct rig *rig, berth_resource *resource)
{
    bool reached = true;
    for (uint64_t nth = 1; reached; nth++) {
        void *address = NULL;
        EXPECT_OK(berth_sim_fail_call(rig->machine, nth));
        berth_status status = berth_resource_allocate(resource, BYTES, MIB, &address);
        reached = !berth_sim_failure_pending(rig->machine);
        EXPECT_OK(berth_sim_fail_call(rig->machine, 0));
        EXPECT(reached || status == BERTH_OK);
        EXPECT_EQ(address != NULL, status == BERTH_OK);
        EXPECT_OK(berth_resource_deallocate(resource, address, BYTES, MIB));
    }
}

TEST(an_allocation_leaks_nothing_whichever_driver_call_fails, ON_STEPPED)
{
    check_each(rig, check_failures);
}

TEST(padding_fails_cleanly_and_knows_its_own_blocks, ON_ALL)
{
    journal_open(rig);
    berth_resource *recorder = new_recorder(rig, TIER_SYNCHRONOUS);
    void *address = NULL;
    heap_fail(1);
    EXPECT_STATUS(berth_resource_allocate(recorder, 8, KIB, &address), BERTH_ERROR_OUT_OF_MEMORY);
    EXPECT_SILENCE();
    EXPECT_OK(berth_resource_allocate(recorder, 8, KIB, &address));
    EXPECT_ERROR(berth_resource_deallocate(recorder, (char *)address + 1, 8, KIB),
                 BERTH_ERROR_INVALID, "not a block");
    refuse_next_free();
    EXPECT_STATUS(berth_resource_deallocate(recorder, address, 8, KIB), BERTH_ERROR_DRIVER);
    EXPECT_OK(berth_resource_deallocate(recorder, address, 8, KIB));
    EXPECT_JOURNAL("allocate 776", "free 776");
    berth_resource_release(recorder);
}

TEST(the_machines_resources_tell_what_they_can_do, ON_ALL)
{
    const uint64_t with_gpu[MEMORY_KINDS] = {HOST, HOST | DEVICE | PINNED, HOST | DEVICE,
                                             DEVICE | ORDERED};
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        berth_resource *resource = resource_for(rig, kind);
        berth_resource_release(berth_resource_retain(resource));
        berth_resource_release(resource);
        EXPECT(resource == resource_for(rig, kind));
        berth_resource_info info;
        EXPECT_OK(berth_resource_query(resource, &info));
        EXPECT_EQ(info.capabilities, rig->driver ? with_gpu[kind] : HOST);
        EXPECT_EQ(info.alignment, 256);
        EXPECT(info.machine == rig->machine);
    }
}

TEST(the_ordered_device_pair_never_waits, ON_GPUS)
{
    journal_open(rig);
    berth_resource *resource = resource_for(rig, MEMORY_DEVICE);
    void *address;
    EXPECT_OK(berth_resource_allocate_async(resource, BYTES, MIB, stream_a, &address));
    EXPECT_OK(berth_resource_deallocate_async(resource, address, BYTES, MIB, stream_a));
    EXPECT_SILENCE();
}

static void *churn(void *resource)
{
    for (int round = 0; round < 50; round++) {
        void *address;
        berth_resource_retain(resource);
        EXPECT_OK(berth_resource_allocate(resource, 100, 8 * KIB, &address));
        EXPECT_EQ((uintptr_t)address % (8 * KIB), 0);
        EXPECT_OK(berth_resource_deallocate(resource, address, 100, 8 * KIB));
        berth_resource_release(resource);
    }
    berth_resource_release(resource);
    return NULL;
}

TEST(threads_share_a_resource_and_the_last_one_ends_it, ON_REAL_THREADS)
{
    berth_resource *resource;
    berth_pinned_desc desc = {.machine = rig->machine};
    EXPECT_OK(berth_resource_create_pinned(&desc, &resource));
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        EXPECT_EQ(pthread_create(&threads[i], NULL, churn, berth_resource_retain(resource)), 0);
    berth_resource_release(resource);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}
