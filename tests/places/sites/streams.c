/* Streams at sites, and the caller's own contexts. */
#include "tests/places/sites/probes.h"

TEST(kept_streams_are_made_once, ON_H100X1 | ON_CUDA | ON_SPLIT)
{
    struct device *device = &rig->machine->devices[rig->devices - 1];
    const struct site *sites[] = {NULL, green_exec(rig, device->ordinal, 8, 0).detail};
    CUstream streams[4], again;
    for (uint32_t i = 0; i < 4; i++) {
        EXPECT_OK(site_kept_stream(device, sites[i / 2], i % 2, &streams[i]));
        for (uint32_t earlier = 0; earlier < i; earlier++)
            EXPECT(streams[earlier] != streams[i]);
    }
    for (uint32_t i = 0; i < 4; i++) {
        EXPECT_OK(site_kept_stream(device, sites[i / 2], i % 2, &again));
        EXPECT(again == streams[i]);
    }
}

TEST(urgent_streams_keep_to_their_site, ON_H100X1 | ON_CUDA | ON_SPLIT)
{
    struct device *device = &rig->machine->devices[rig->devices - 1];
    const struct site *green = green_exec(rig, device->ordinal, 8, 0).detail, *found;
    CUstream whole, narrow;
    EXPECT_OK(site_borrow_urgent_stream(device, NULL, &whole));
    EXPECT_OK(site_borrow_urgent_stream(device, green, &narrow));
    EXPECT_OK(site_of_stream(rig->machine, whole, &found));
    EXPECT(rig->split > 1 ? found && found != green : !found);
    EXPECT_OK(site_of_stream(rig->machine, narrow, &found));
    EXPECT(found == green);
    site_return_stream(device, whole);
    site_return_stream(device, narrow);
}

TEST(a_green_stream_serves_for_allocation_fills_and_copies, ON_PCIEX4 | ON_CUDA | ON_SPLIT)
{
    berth_machine *machine = rig->machine;
    int device = rig->devices - 1;
    berth_stream first = stream_at(rig, green_exec(rig, device, 8, 0));
    berth_stream second = stream_at(rig, green_exec(rig, device, 8, 1));
    struct memory result = filled_memory(rig, MEMORY_PINNED, WORDS, 0);
    CUcontext before = context_now(rig);
    berth_resource *pool = &machine->devices[device].resource;
    berth_view block = {.bytes = BYTES};
    uint32_t forty = 40;

    EXPECT_OK(berth_resource_allocate_async(pool, BYTES, 0, first, &block.address));
    EXPECT_OK(berth_fill_async(machine, block, berth_const_view_of(&forty, sizeof forty), first));
    struct work work = work_to_add(block.address, 2, SLOW);
    caller_launch(rig, first, &work);
    EXPECT_OK(berth_stream_wait_stream(machine, second, first));
    EXPECT_OK(berth_copy_async(machine, berth_view_of(result.words, BYTES), berth_view_const(block),
                               second));
    EXPECT_OK(berth_resource_deallocate_async(pool, block.address, BYTES, 0, second));
    EXPECT_OK(berth_stream_wait(machine, second));
    EXPECT_MEMORY(rig, result, 42);
    EXPECT(context_now(rig) == before);
}

/* A detour through another stream would have to make one. */
TEST(a_green_stream_copies_its_devices_memory_with_no_detour, ON_H100X1 | ON_H100X1_SPLIT)
{
    berth_stream stream = stream_at(rig, green_exec(rig, rig->devices - 1, 8, 0));
    struct memory from = filled_memory(rig, MEMORY_DEVICE, WORDS, 3);
    struct memory to = filled_memory(rig, MEMORY_DEVICE, WORDS, 0);
    EXPECT_OK(berth_sim_fail_allocation(rig->machine, 1));
    EXPECT_OK(berth_copy_async(rig->machine, berth_view_of(to.words, BYTES),
                               berth_const_view_of(from.words, BYTES), stream));
    EXPECT_OK(berth_sim_fail_allocation(rig->machine, 0));
    EXPECT_OK(berth_stream_wait(rig->machine, stream));
    EXPECT_MEMORY(rig, to, 3);
}

static berth_status note_device(berth_task *task)
{
    int *const *device = berth_task_args(task);
    **device = berth_task_device(task);
    return BERTH_OK;
}

static int device_of_task_in(struct rig *rig, berth_stream stream)
{
    static const berth_kind kind = {.name = "note", .cuda = note_device, .cpu = note_device};
    int device = -1;
    int *where = &device;
    EXPECT_OK(berth_task_submit(rig->context, BERTH_TASK(.kind = &kind, .args = (void *)&where,
                                                         .args_size = sizeof where,
                                                         .on = berth_exec_stream(stream))));
    EXPECT_OK(berth_context_wait(rig->context));
    return device;
}

TEST(a_stream_leads_to_its_part_of_a_gpu, ON_SPLIT)
{
    EXPECT_EQ(device_of_task_in(rig, stream_at(rig, berth_exec_device(3))), 3);
    EXPECT_EQ(device_of_task_in(rig, stream_at(rig, green_exec(rig, 2, 8, 1))), 2);
    berth_stream plain = caller_stream(rig, 3);
    EXPECT_EQ(device_of_task_in(rig, plain), 0);
    RIG_START(rig, .devices = (const int32_t[]){2, 3}, .device_count = 2);
    EXPECT_EQ(device_of_task_in(rig, plain), 2);
}

TEST(a_primary_context_is_no_site, ON_H100X8 | ON_CUDA | ON_SPLIT)
{
    struct device *device;
    const struct site *site;
    caller_enter(rig, rig->devices - 1);
    EXPECT_OK(site_of_context(rig->machine, context_now(rig), &device, &site));
    caller_leave(rig);
    EXPECT_EQ(device->ordinal, rig->devices - rig->split);
    EXPECT(!site);
}

static void use_foreign_context(berth_machine *machine, CUcontext context, int ordinal)
{
    struct device *device;
    const struct site *site, *again;
    EXPECT_OK(site_of_context(machine, context, &device, &site));
    EXPECT_OK(site_of_context(machine, context, &device, &again));
    EXPECT(site && site == again && site->foreign == context);
    EXPECT_EQ(device->ordinal, ordinal);

    void *address;
    berth_pointer_info info;
    EXPECT_OK(berth_resource_allocate(site_resource(site), BYTES, 0, &address));
    EXPECT_OK(berth_pointer_query(machine, address, &info));
    EXPECT(info.cuda_context == context);

    CUstream stream;
    CUcontext streams_context;
    EXPECT_OK(site_borrow_stream(device, site, &stream));
    EXPECT_EQ(CU(machine->driver, StreamGetCtx)(stream, &streams_context), CUDA_SUCCESS);
    EXPECT(streams_context == context);
    site_return_stream(device, stream);

    /* Nothing that the machine keeps may be in the context, which ends first. */
    EXPECT_OK(site_kept_stream(device, site, 0, &stream));
    EXPECT_OK(berth_zero_async(machine, berth_view_of(address, BYTES), stream));
    EXPECT_OK(berth_stream_wait(machine, stream));
    EXPECT_OK(berth_resource_deallocate(site_resource(site), address, BYTES, 0));
}

TEST(a_context_of_the_callers_has_its_own_memory_and_streams, ON_H100X8 | ON_CUDA | ON_SPLIT)
{
    CUcontext context;
    EXPECT_CU(rig, CtxCreate, &context, 0, rig_gpu_of(rig, rig->devices - 1));
    caller_leave(rig);
    use_foreign_context(rig->machine, context, rig->devices - rig->split);
    EXPECT_CU(rig, CtxDestroy, context);
}
