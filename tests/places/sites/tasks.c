/* Tasks and data at green contexts, domains and the parts of a GPU. */
#include "tests/places/sites/probes.h"

/* The datum goes up once, and is then handed from each place to the next where it lies. */
static void expect_one_instance(struct rig *rig, const berth_exec *execs, uint32_t count)
{
    berth_data *data = wrap_array(rig, MEMORY_PINNED, 0).data;
    berth_place device = berth_place_device(execs[0].device);
    for (uint32_t i = 0; i < count; i++)
        ADD(rig, 1, BERTH_DEPS(berth_update(data)), .on = execs[i], .cost.seconds = SLOW);
    EXPECT_VALUE(data, count);
    EXPECT_EQ(rig_link_bytes(rig, berth_place_host(), device), BYTES);
    EXPECT_EQ(rig_link_bytes(rig, device, berth_place_host()), BYTES);
    EXPECT_EQ(rig_counters(rig).bytes_peer, 0);
}

TEST(moving_between_green_contexts_copies_nothing, ON_H100X8 | ON_CUDA | ON_SPLIT)
{
    int device = rig->devices - 1;
    berth_exec execs[] = {green_exec(rig, device, 8, 0), green_exec(rig, device, 8, 1),
                          berth_exec_device(device), green_exec(rig, device, 16, 1)};
    expect_one_instance(rig, execs, COUNT_OF(execs));
}

TEST(the_domains_of_a_device_share_an_instance, ON_H100X8 | ON_CUDA | ON_SPLIT)
{
    present_domains(rig, 2);
    int device = rig->devices - 1;
    berth_exec execs[] = {berth_exec_domain(device, 0), berth_exec_domain(device, 1),
                          berth_exec_device(device)};
    expect_one_instance(rig, execs, COUNT_OF(execs));
}

TEST(a_domain_is_checked_when_a_task_names_it, ON_H100X1)
{
    berth_data *data = wrap_array(rig, MEMORY_PINNED, 0).data;
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(data)), .on = berth_exec_domain(0, 1)),
                 BERTH_ERROR_INVALID, "no locality domain 1");
    ADD(rig, 2, BERTH_DEPS(berth_update(data)), .on = berth_exec_domain(0, 0));
    EXPECT_VALUE(data, 2);
}

TEST(each_part_of_a_gpu_has_its_own_instance, ON_SPLIT)
{
    berth_data *data = wrap_array(rig, MEMORY_PINNED, 0).data;
    for (int part = 0; part < 4; part++)
        ADD(rig, 1, BERTH_DEPS(berth_update(data)), .on = berth_exec_device(part));
    EXPECT_VALUE(data, 4);
    for (int part = 1; part < 4; part++)
        EXPECT_EQ(rig_link_bytes(rig, berth_place_device(part - 1), berth_place_device(part)),
                  BYTES);
}
