/* A dispatcher that has gone to sleep must wake for whatever is still left to it. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"
#include "tests/scheduler/insight.h"

#include <unistd.h>

enum {
    READERS = 40, /* more than are let into flight at once */
    LONG_ENOUGH_TO_FALL_ASLEEP_US = 100000
};

static berth_status dawdle(void *user, void *address, uint64_t bytes)
{
    (void)user, (void)address, (void)bytes;
    usleep(LONG_ENOUGH_TO_FALL_ASLEEP_US);
    return BERTH_OK;
}

static void ignore(void *user, void *address, uint64_t bytes)
{
    (void)user, (void)address, (void)bytes;
}

static void start_with_slow_allocations_on_first_device(struct rig *rig)
{
    berth_hooks_desc hooks = {.on_allocate = dawdle, .on_free = ignore};
    berth_resource *resource;
    EXPECT_OK(berth_place_resource(rig->machine, berth_place_device(0), &hooks.upstream));
    EXPECT_OK(berth_resource_create_hooked(&hooks, &resource));
    RIG_START(rig, .resources = &resource, .resource_count = 1);
    berth_resource_release(resource);
}

/* The readers finish, but cannot retire until the first dispatcher has read the status word. */
TEST(a_device_goes_on_once_another_has_retired_its_tasks, ON_H100X8_THREADED | ON_PCIEX4_THREADED)
{
    start_with_slow_allocations_on_first_device(rig);
    berth_data *token = new_token(rig);
    struct gate gate = gate_shut(rig);
    ADD(rig, 0, .kind = &job_kind_with_word, .on = berth_exec_device(0), .cost.seconds = SLOW,
        BERTH_DEPS(berth_read(gate.token), berth_write(token)));
    ADD(rig, 0, .on = berth_exec_device(0),
        BERTH_DEPS(berth_read(token), berth_write(new_array(rig, "slow to come"))));
    for (int i = 0; i < READERS; i++)
        ADD(rig, 0, .on = berth_exec_device(1), .cost.seconds = 1e-3,
            BERTH_DEPS(berth_read(token)));
    gate_open(gate);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).tasks_on_device, 2 + READERS);
}

/* One more task calls for no new plan, until nothing follows it. */
TEST(a_pause_in_submissions_brings_a_plan, ON_THREADED)
{
    struct gate gate = gate_shut(rig);
    for (uint32_t tasks = 1; tasks <= 3; tasks++) {
        ADD(rig, 0, .on = berth_exec_device(0), .cost.seconds = 1e-3,
            BERTH_DEPS(berth_read(gate.token)));
        do
            usleep(LONG_ENOUGH_TO_FALL_ASLEEP_US);
        while (tasks_planned(rig->context) < tasks);
        EXPECT_EQ(tasks_planned(rig->context), tasks);
    }
    gate_open(gate);
}
