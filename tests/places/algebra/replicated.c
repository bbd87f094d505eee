/* Building replicated places, and counting their instances. */
#include "tests/places/algebra/specimens.h"

static berth_exec two_by_three(struct rig *rig, const int devices[6])
{
    berth_exec grid;
    EXPECT_OK(berth_grid_of_devices(rig->machine, devices, 6, &grid));
    EXPECT_OK(berth_grid_reshape(grid, GRID_SHAPE(2, 3), &grid));
    return grid;
}

static berth_place replicate(struct rig *rig, berth_exec grid, uint32_t axes)
{
    berth_place place;
    EXPECT_OK(berth_place_replicated(rig->machine, grid, axes, &place));
    return place;
}

static uint32_t count_of(berth_place place)
{
    uint32_t count;
    EXPECT_OK(berth_place_instance_count(place, &count));
    return count;
}

static berth_place copy_of(berth_place place, uint32_t instance)
{
    berth_place member;
    EXPECT_OK(berth_place_instance(place, instance, &member));
    return member;
}

static uint32_t instance_of(berth_place place, uint32_t member)
{
    uint32_t instance;
    EXPECT_OK(berth_place_instance_of(place, member, &instance));
    return instance;
}

static const struct row {
    uint32_t axes, count;
    int instance_of[6];
} TABLE[] = {
    {BERTH_ALL_AXES, 6, {0, 1, 2, 3, 4, 5}},
    {1 | 2, 6, {0, 1, 2, 3, 4, 5}},
    {1, 2, {0, 1, 0, 1, 0, 1}},
    {2, 3, {0, 0, 1, 1, 2, 2}},
    {4, 1, {0, 0, 0, 0, 0, 0}},
};

/* Each member is on the device that has the number of its instance. */
TEST(the_replicated_axes_decide_the_instances, ON_H100X8)
{
    for (const struct row *row = TABLE; row < TABLE + COUNT_OF(TABLE); row++) {
        test_note("axes 0x%x", row->axes);
        berth_place place = replicate(rig, two_by_three(rig, row->instance_of), row->axes);
        EXPECT_EQ(count_of(place), row->count);
        EXPECT_EQ(place.kind, row->count > 1 ? BERTH_PLACE_REPLICATED : BERTH_PLACE_DEVICE);
        for (uint32_t member = 0; member < 6; member++)
            EXPECT_EQ(instance_of(place, member), row->instance_of[member]);
        for (uint32_t instance = 0; instance < row->count; instance++)
            EXPECT_PLACE(copy_of(place, instance), berth_place_device((int)instance));
        uint32_t instance;
        if (row->count > 1)
            EXPECT_INVALID(berth_place_instance_of(place, 6, &instance), "no member 6");
        EXPECT_INVALID(berth_place_instance(place, row->count, &place), "no instance");
    }
}

TEST(members_that_share_an_instance_must_share_a_memory, ON_H100X8)
{
    for (const struct row *row = TABLE; row < TABLE + COUNT_OF(TABLE); row++) {
        for (int stray = 0; stray < 6; stray++) {
            test_note("axes 0x%x, with member %d elsewhere", row->axes, stray);
            int devices[6];
            for (int member = 0; member < 6; member++)
                devices[member] = member == stray ? 7 : row->instance_of[member];
            berth_place place;
            berth_status status =
                berth_place_replicated(rig->machine, two_by_three(rig, devices), row->axes, &place);
            if (row->count == 6)
                EXPECT_OK(status);
            else
                EXPECT_INVALID(status, "device 7", "share no memory");
        }
    }
}

TEST(axes_that_make_no_difference_give_equal_places, ON_H100X8)
{
    berth_exec grid = two_by_three(rig, TABLE[0].instance_of);
    berth_place all = replicate(rig, grid, BERTH_ALL_AXES);
    EXPECT_PLACE(replicate(rig, grid, 1 | 2), all);
    EXPECT_PLACE(replicate(rig, grid, 1 | 2 | 8), all);
    EXPECT_OK(berth_grid_reshape(grid, GRID_SHAPE(2, 1, 3), &grid));
    EXPECT_PLACE(replicate(rig, grid, 1 | 4), replicate(rig, grid, BERTH_ALL_AXES));
    EXPECT_INVALID(berth_place_replicated(rig->machine, grid, 16, &all), "0x10");
    EXPECT_INVALID(berth_place_replicated(rig->machine, berth_exec_auto(), 0, &all), "auto");
}

TEST(replication_may_skip_an_axis_in_the_middle, ON_H100X8)
{
    const int devices[] = {0, 1, 0, 1, 2, 3, 2, 3, 4, 5, 4, 5};
    berth_exec grid;
    EXPECT_OK(berth_grid_of_devices(rig->machine, devices, COUNT_OF(devices), &grid));
    EXPECT_OK(berth_grid_reshape(grid, GRID_SHAPE(2, 2, 3), &grid));
    berth_place place = replicate(rig, grid, 1 | 4);
    EXPECT_EQ(count_of(place), 6);
    for (uint32_t member = 0; member < COUNT_OF(devices); member++) {
        EXPECT_EQ(instance_of(place, member), devices[member]);
        EXPECT_PLACE(copy_of(place, devices[member]), berth_place_device(devices[member]));
    }
}

TEST(devices_by_domains_have_a_copy_for_each_device, ON_PCIEX4)
{
    struct rig halved = second_rig(rig, 2);
    berth_exec members[8];
    for (int i = 0; i < 8; i++)
        members[i] = berth_exec_domain(i % 4, i / 4);
    berth_exec grid = grid_of(&halved, members, GRID_SHAPE(4, 2));
    berth_place place = replicate(&halved, grid, 1);
    EXPECT_EQ(count_of(place), 4);
    for (int device = 0; device < 4; device++) {
        EXPECT_PLACE(copy_of(place, device), berth_place_domain(device, 0));
        EXPECT_EQ(instance_of(place, device + 4), device);
    }
    EXPECT_INVALID(berth_place_replicated(halved.machine, grid, 2, &place), "members 0", "and 1");
    EXPECT_OK(berth_machine_destroy(halved.machine));
}

TEST(a_device_is_one_memory_with_its_parts_but_not_with_another_context, ON_H100X1 | ON_CUDA)
{
    struct specimens specimens = specimens_open(rig);
    int device = specimens.device;
    struct {
        berth_exec exec;
        char memory;
    } members[] = {
        {{0}, 'c'},
        {berth_exec_device(device), 'd'},
        {green_of(rig, device, 0), 'd'},
        {green_of(rig, device, 1), 'd'},
        {berth_exec_domain(device, 0), 'd'},
        {berth_exec_stream(caller_stream(rig, device)), 'd'},
        {berth_exec_host(), 'h'},
        {berth_exec_host_node(some_node(rig)), 'n'},
    };
    EXPECT_OK(berth_exec_cuda_context(rig->machine, specimens.context, &members[0].exec));
    for (size_t a = 0; a < COUNT_OF(members); a++) {
        berth_place plain;
        EXPECT_OK(berth_exec_affine_place(rig->machine, members[a].exec, &plain));
        EXPECT_PLACE(replicate(rig, members[a].exec, BERTH_ALL_AXES), plain);
        for (size_t b = 0; b < COUNT_OF(members); b++) {
            test_note("members %zu and %zu", a, b);
            berth_exec pair = GRID(rig, members[a].exec, members[b].exec);
            EXPECT_EQ(count_of(replicate(rig, pair, BERTH_ALL_AXES)), 2);
            berth_place place;
            if (members[a].memory == members[b].memory)
                EXPECT_PLACE(replicate(rig, pair, 2), plain);
            else
                EXPECT_INVALID(berth_place_replicated(rig->machine, pair, 2, &place), "no memory");
        }
    }
    specimens_close(rig, &specimens);
}

TEST(a_plain_place_is_its_own_one_instance, ON_H100X1)
{
    struct specimens specimens = specimens_open(rig);
    for (berth_place_kind kind = 0; kind < COUNT_OF(specimens.of); kind++) {
        berth_place place = specimens.of[kind];
        uint32_t number;
        if (kind == BERTH_PLACE_INVALID || kind == BERTH_PLACE_DEFERRED) {
            EXPECT_INVALID(berth_place_instance_count(place, &number), "no instances");
            EXPECT_INVALID(berth_place_instance_of(place, 0, &number), "no instances");
            EXPECT_INVALID(berth_place_instance(place, 0, &place), "no instances");
        } else if (kind != BERTH_PLACE_REPLICATED) {
            EXPECT_EQ(count_of(place), 1);
            EXPECT_PLACE(copy_of(place, 0), place);
            EXPECT_EQ(instance_of(place, 0), 0);
            EXPECT_INVALID(berth_place_instance_of(place, BERTH_MAX_MEMBERS, &number), "no member");
            EXPECT_INVALID(berth_place_instance(place, 1, &place), "no instance 1");
        }
    }
    specimens_close(rig, &specimens);
}
