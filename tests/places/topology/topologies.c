/* Machines whose devices differ, or that have none. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

TEST(peer_access_is_told_for_each_direction, ON_MIXEDX3)
{
    for (int device = 0; device < 3; device++)
        for (int peer = 0; peer < 3; peer++) {
            bool possible;
            EXPECT_OK(berth_machine_peer_access(rig->machine, device, peer, &possible));
            EXPECT_EQ(possible, device == 0 && peer == 1);
        }
    EXPECT_STATUS(berth_machine_peer_access(rig->machine, 0, 3, &(bool){0}), BERTH_ERROR_NO_DEVICE);
}

TEST(the_granularity_suits_every_device, ON_NONE | ON_H100X1 | ON_MIXEDX3 | ON_CUDA)
{
    uint64_t bytes;
    EXPECT_OK(berth_machine_granularity(rig->machine, &bytes));
    EXPECT_EQ(bytes, rig->backend == ON_NONE ? 0 : rig->backend == ON_MIXEDX3 ? 4 * MIB : 2 * MIB);
}

TEST(a_one_way_link_carries_copies_both_ways, ON_MIXEDX3)
{
    berth_data *x = new_array(rig, "x");
    ADD(rig, 1, BERTH_DEPS(berth_write(x)), .on = berth_exec_device(0));
    ADD(rig, 1, BERTH_DEPS(berth_update(x)), .on = berth_exec_device(1));
    ADD(rig, 1, BERTH_DEPS(berth_update(x)), .on = berth_exec_device(0));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).bytes_peer, 2 * BYTES);
    EXPECT_EQ(rig_counters(rig).bytes_down, 0);
    EXPECT_VALUE(x, 3);
}

TEST(a_device_with_no_pools_allocates_synchronously, ON_MIXEDX3)
{
    berth_resource *resource;
    EXPECT_OK(berth_place_resource(rig->machine, berth_place_device(2), &resource));
    EXPECT(!berth_resource_has(resource, BERTH_RESOURCE_ORDERED));

    RIG_START(rig, .device_budget = 2 * BYTES);
    berth_data *x = new_array(rig, "x");
    ADD(rig, 5, BERTH_DEPS(berth_write(x)), .on = berth_exec_device(2), .cost.seconds = SLOW);
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_device(2),
                           BERTH_DEPS(berth_write(new_array_of(rig, "larger", 2 * BYTES)))));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).evictions, 1);
    EXPECT_VALUE(x, 5);
}
