/* Splitting a place by scope. */
#include "tests/places/algebra/specimens.h"

static berth_exec split(struct rig *rig, berth_exec exec, berth_scope scope, uint32_t amount)
{
    berth_exec parts;
    EXPECT_OK(berth_exec_split(rig->machine, exec, scope, amount, &parts));
    return parts;
}

TEST(a_place_splits_into_its_devices_each_once, ON_H100X8)
{
    berth_exec all;
    EXPECT_OK(berth_grid_of_devices(rig->machine, NULL, 0, &all));
    EXPECT_EXEC(split(rig, berth_exec_auto(), BERTH_SCOPE_DEVICE, 0), all);
    berth_exec mixed = GRID(rig, green_of(rig, 5, 1), berth_exec_device(2), berth_exec_domain(5, 0),
                            berth_exec_stream(caller_stream(rig, 3)));
    EXPECT_EXEC(split(rig, mixed, BERTH_SCOPE_DEVICE, 0),
                GRID(rig, berth_exec_device(5), berth_exec_device(2), berth_exec_device(3)));
    EXPECT_EXEC(split(rig, green_of(rig, 5, 1), BERTH_SCOPE_DEVICE, 0), berth_exec_device(5));
}

TEST(a_device_splits_into_its_domains, ON_H100X1 | ON_CUDA)
{
    const berth_exec device = berth_exec_device(0);
    const berth_exec domains[] = {berth_exec_domain(0, 0), berth_exec_domain(0, 1)};
    EXPECT_EXEC(split(rig, device, BERTH_SCOPE_DOMAIN, 0), domains[0]);
    struct rig halved = second_rig(rig, 2);
    EXPECT_EXEC(split(&halved, GRID(&halved, domains[1], device), BERTH_SCOPE_DOMAIN, 0),
                GRID(&halved, domains[1], domains[0], domains[1]));
    berth_exec parts;
    EXPECT_INVALID(berth_exec_split(halved.machine, domains[1], BERTH_SCOPE_GREEN, 8, &parts),
                   "whole device", "domain 1");
    EXPECT_OK(berth_machine_destroy(halved.machine));
}

TEST(a_device_splits_into_green_contexts, ON_H100X1 | ON_SPLIT | ON_CUDA)
{
    uint32_t count;
    EXPECT_OK(berth_device_green_count(rig->machine, 0, GREEN_SMS, &count));
    berth_exec greens = split(rig, berth_exec_device(0), BERTH_SCOPE_GREEN, GREEN_SMS);
    EXPECT_EQ(berth_grid_size(greens), count);
    for (uint32_t i = 0; i < count; i++)
        EXPECT_EXEC(member_of(greens, i), green_of(rig, 0, i));
    EXPECT_EXEC(split(rig, greens, BERTH_SCOPE_GREEN, 8), greens);
    EXPECT_EXEC(split(rig, berth_exec_domain(0, 0), BERTH_SCOPE_GREEN, GREEN_SMS), greens);
}

TEST(each_member_splits_into_streams_of_its_own, ON_SAMPLE)
{
    const int devices[] = {rig->devices - 1, 0};
    berth_exec whole = GRID(rig, berth_exec_device(devices[0]), green_of(rig, devices[1], 0));
    berth_exec streams = split(rig, whole, BERTH_SCOPE_STREAM, 3);
    berth_stream transfers;
    EXPECT_OK(berth_place_stream(rig->machine, berth_place_device(devices[0]), &transfers));
    EXPECT_EQ(berth_grid_size(streams), 6);
    for (uint32_t i = 0; i < 6; i++) {
        berth_exec member = member_of(streams, i);
        berth_place place;
        EXPECT(berth_exec_is(member, BERTH_EXEC_STREAM));
        EXPECT_OK(berth_exec_affine_place(rig->machine, member, &place));
        EXPECT_PLACE(place, berth_place_device(devices[i / 3]));
        EXPECT(!berth_exec_equal(member, berth_exec_stream(transfers)));
        for (uint32_t other = 0; other < i; other++)
            EXPECT(!berth_exec_equal(member, member_of(streams, other)));
    }
    EXPECT_EXEC(split(rig, whole, BERTH_SCOPE_STREAM, 3), streams);
    EXPECT_EXEC(split(rig, streams, BERTH_SCOPE_STREAM, UINT32_MAX), streams);
}

TEST(a_split_that_makes_no_sense_is_refused, ON_H100X1)
{
    struct specimens specimens = specimens_open(rig);
    const berth_exec device = berth_exec_device(0);
    const struct {
        berth_exec exec;
        berth_scope scope;
        uint32_t amount;
        const char *complaint;
    } cases[] = {
        {berth_exec_host(), BERTH_SCOPE_DEVICE, 0, "host"},
        {GRID(rig, device, berth_exec_host()), BERTH_SCOPE_STREAM, 1, "host"},
        {device, (berth_scope)4, 1, "no berth_scope"},
        {device, BERTH_SCOPE_GREEN, 0, "`amount` is zero"},
        {device, BERTH_SCOPE_STREAM, 0, "`amount` is zero"},
        {device, BERTH_SCOPE_STREAM, UINT32_MAX, "at most 4096"},
        {device, BERTH_SCOPE_GREEN, 1000, "1000 SMs"},
        {green_of(rig, 0, 0), BERTH_SCOPE_DOMAIN, 0, "whole device"},
    };
    berth_exec parts;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_INVALID(
            berth_exec_split(rig->machine, cases[i].exec, cases[i].scope, cases[i].amount, &parts),
            cases[i].complaint);
    EXPECT_OK(berth_exec_cuda_context(rig->machine, specimens.context, &parts));
    EXPECT_ERROR(berth_exec_split(rig->machine, parts, BERTH_SCOPE_STREAM, 2, &parts),
                 BERTH_ERROR_UNSUPPORTED, "CUDA context");
    specimens_close(rig, &specimens);
}
