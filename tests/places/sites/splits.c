/* GPUs that are presented as several devices. */
#include "tests/places/sites/probes.h"

static void split_gpus(struct rig *rig, uint32_t parts)
{
    berth_machine_desc desc = backend_describe(rig->backend);
    desc.device_split = parts;
    rig_remake(rig, &desc);
}

static bool reaches(struct rig *rig, int device, int peer)
{
    bool possible;
    EXPECT_OK(berth_machine_peer_access(rig->machine, device, peer, &possible));
    return possible;
}

TEST(each_part_has_its_share_of_the_gpu, ON_H100X1)
{
    const struct device *whole = rig->machine->devices;
    uint64_t bytes = whole->total_bytes;
    double flops = whole->flops_per_second;
    split_gpus(rig, 4);
    berth_machine_info info;
    EXPECT_OK(berth_machine_query(rig->machine, &info));
    EXPECT_EQ(info.devices, 4);
    EXPECT_EQ(info.device_split, 4);
    for (int ordinal = 0; ordinal < 4; ordinal++) {
        const struct device *part = &rig->machine->devices[ordinal];
        EXPECT_EQ(sm_count(rig, berth_exec_device(ordinal)), 32);
        EXPECT_EQ(part->total_bytes, bytes / 4);
        EXPECT_EQ((uint64_t)(part->flops_per_second / flops * 1000), 1000 * 32 / 132);
    }
}

TEST(parts_share_a_context_but_not_a_pool, ON_SPLIT)
{
    struct device *parts = rig->machine->devices;
    EXPECT_OK(device_start(&parts[3]));
    EXPECT_OK(device_start(&parts[1]));
    EXPECT(parts[1].context == parts[3].context);
    EXPECT(parts[1].pool != parts[3].pool);
    EXPECT(reaches(rig, 1, 3) && reaches(rig, 3, 1) && !reaches(rig, 1, 1));

    EXPECT_OK(berth_device_bind(rig->machine, 2));
    EXPECT(context_now(rig) == parts[1].context);
    EXPECT_OK(berth_device_unbind(rig->machine));
}

TEST(parts_start_one_at_a_time, ON_H100X1_SPLIT)
{
    rig_reset(rig, 1);
    EXPECT_EQ(rig->machine->started, 0);
    EXPECT(!rig->machine->devices[0].context);
    stream_at(rig, berth_exec_device(2));
    EXPECT_EQ(rig->machine->started, 1 << 2);
}

TEST(a_split_that_cannot_be_is_refused, ON_H100X8)
{
    static const struct {
        const char *preset;
        uint64_t parts;
        const char *cause;
    } cases[] = {{"h100x8", 9, "more than 64 devices"},
                 {"h100x1", 16, "132 SMs do not divide"},
                 {"h100x1", 17, "from 1 to 16"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        berth_machine *machine = NULL;
        berth_machine_desc desc = backend_describe(rig->backend);
        desc.sim_machine = cases[i].preset;
        desc.device_split = cases[i].parts;
        EXPECT_ERROR(berth_machine_create(&desc, &machine), BERTH_ERROR_INVALID,
                     "BERTH_DEVICE_SPLIT", cases[i].cause);
        EXPECT(!machine);
    }
    split_gpus(rig, 8);
    EXPECT_EQ(rig->machine->device_count, 64);
    EXPECT(reaches(rig, 0, 63) && reaches(rig, 63, 62));
}

/* There only GPU 0 reaches GPU 1, whose granularity is the largest. */
TEST(parts_have_the_peers_and_granularity_of_their_gpu, ON_MIXEDX3)
{
    split_gpus(rig, 2);
    for (int device = 0; device < 6; device++)
        for (int peer = 0; peer < 6; peer++)
            EXPECT_EQ(reaches(rig, device, peer),
                      device != peer && (device / 2 == peer / 2 || (device < 2 && peer / 2 == 1)));
    uint64_t granularity;
    EXPECT_OK(berth_machine_granularity(rig->machine, &granularity));
    EXPECT_EQ(granularity, 4 * MIB);
}

static berth_resource *memory_of(struct rig *rig, int device)
{
    berth_resource *resource;
    EXPECT_OK(berth_place_resource(rig->machine, berth_place_device(device), &resource));
    return resource;
}

TEST(a_pointer_belongs_to_the_first_part_of_its_gpu, ON_H100X8 | ON_CUDA)
{
    split_gpus(rig, 2);
    berth_resource *resource = memory_of(rig, rig->devices - 1);
    void *address;
    berth_pointer_info info;
    EXPECT_OK(berth_resource_allocate(resource, BYTES, 0, &address));
    EXPECT_OK(berth_pointer_query(rig->machine, address, &info));
    EXPECT_EQ(info.place.device, rig->devices - 2);
    EXPECT_OK(berth_resource_deallocate(resource, address, BYTES, 0));
}

TEST(wrapped_memory_is_at_the_first_part_of_its_gpu, ON_H100X8)
{
    split_gpus(rig, 2);
    struct memory memory = caller_allocate(rig, MEMORY_DEVICE, 5, WORDS);
    fill_memory(rig, memory, 6);
    berth_data *data = WRAP_MEMORY(rig, memory, .name = "wrapped").data;
    ADD(rig, 1, BERTH_DEPS(berth_update(data)), .on = berth_exec_device(4));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_MEMORY(rig, memory, 7);
}

TEST(a_kernel_on_any_part_reaches_the_pool_of_a_peers_part, ON_H100X8)
{
    split_gpus(rig, 2);
    berth_stream owner = stream_at(rig, berth_exec_device(7));
    berth_stream visitor = stream_at(rig, berth_exec_device(3));
    struct memory result = filled_memory(rig, MEMORY_PINNED, WORDS, 0);
    berth_view block = {.bytes = BYTES};
    uint32_t nine = 9;
    EXPECT_OK(berth_resource_allocate_async(memory_of(rig, 7), BYTES, 0, owner, &block.address));
    EXPECT_OK(
        berth_fill_async(rig->machine, block, berth_const_view_of(&nine, sizeof nine), owner));
    EXPECT_OK(berth_stream_wait_stream(rig->machine, visitor, owner));
    struct work work = work_to_copy(block.address, result.words, 0);
    caller_launch(rig, visitor, &work);
    EXPECT_OK(berth_stream_wait(rig->machine, visitor));
    EXPECT_MEMORY(rig, result, 9);
    EXPECT_OK(berth_resource_deallocate_async(memory_of(rig, 7), block.address, BYTES, 0, owner));
}

TEST(managed_memory_takes_hints_for_any_part, ON_SPLIT)
{
    struct memory memory = filled_memory(rig, MEMORY_MANAGED, WORDS, 5);
    berth_const_view view = berth_const_view_of(memory.words, BYTES);
    berth_place last = berth_place_device(3);
    berth_stream stream = stream_at(rig, berth_exec_device(3));
    EXPECT_OK(berth_view_advise(rig->machine, view, BERTH_ADVISE_PREFER, last));
    EXPECT_OK(berth_view_prefetch_async(rig->machine, view, last, stream));
    EXPECT_OK(berth_stream_wait(rig->machine, stream));
    EXPECT_MEMORY(rig, memory, 5);
}

TEST(a_part_divides_only_its_own_sms, ON_SPLIT)
{
    uint32_t own = sm_count(rig, berth_exec_device(2));
    EXPECT_EQ(green_count(rig, 2, own + 1), 0);
    for (uint32_t asked = 8; asked <= own; asked += 8) {
        uint32_t total = 0;
        for (uint32_t i = 0; i < green_count(rig, 2, asked); i++)
            total += sm_count(rig, green_exec(rig, 2, asked, i));
        EXPECT_AT_LEAST(total, own / 2);
        EXPECT_AT_MOST(total, own);
    }
    EXPECT(!berth_exec_equal(green_exec(rig, 1, 8, 0), green_exec(rig, 2, 8, 0)));
}

TEST(uneven_groups_each_tell_their_own_size, ON_H100X1_SPLIT)
{
    EXPECT_EQ(sm_count(rig, green_exec(rig, 1, 16, 0)), 14);
    EXPECT_EQ(sm_count(rig, green_exec(rig, 1, 16, 1)), 16);
    EXPECT(green_exec(rig, 1, 9, 0).detail == green_exec(rig, 1, 16, 0).detail);
}
