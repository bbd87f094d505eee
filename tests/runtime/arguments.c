/* Bad arguments are refused with a message that names the cause, and change nothing. */
#include "tests/fixtures/arrays.h"

#include <criterion/criterion.h>
#include <math.h>

#define EXPECT_INVALID(call, ...) EXPECT_ERROR(call, BERTH_ERROR_INVALID, __VA_ARGS__)

static struct rig rig;
static berth_data *grid; /* 32 by 32, all ones */

static void set_up(void)
{
    rig_open(&rig, ON_H100X1);
    grid = WRAP_MEMORY(&rig, filled_memory(&rig, MEMORY_PAGEABLE, WORDS, 1), .name = "grid",
                       .shape = BERTH_SHAPE(uint32_t, 32, 32))
               .data;
}

/* Part of each test, since Criterion overlooks a failure in a suite's own teardown. */
static void expect_nothing_changed(void)
{
    EXPECT_EQ(rig_counters(&rig).tasks_submitted, 0);
    EXPECT_VALUE(grid, 1);
    rig_close(&rig);
}

TestSuite(arguments, .init = set_up, .timeout = 60);

static berth_status define(berth_data_desc desc)
{
    berth_data *data = grid;
    berth_status status = berth_data_define(rig.context, &desc, &data);
    EXPECT(status == BERTH_OK || data == grid);
    return status;
}

#define DEFINE(...) define((berth_data_desc){__VA_ARGS__})

Test(arguments, malformed_shapes_are_refused)
{
    static char memory[1];
    EXPECT_INVALID(DEFINE(.shape = {.rank = 1, .extent = {4}}), "element");
    EXPECT_INVALID(DEFINE(.shape = {.element_size = 4, .rank = 9}), "9");
    EXPECT_INVALID(DEFINE(.shape = BERTH_SHAPE(char, 1, 1, 1, 1, 1, 1, 1, 1, 1)), "9");
    EXPECT_INVALID(DEFINE(.memory = memory, .shape = berth_shape_matrix(1, 10, 10, 7)), "stride",
                   "7");
    EXPECT_INVALID(DEFINE(.shape = {4, 1, .dtype = {2, 64, 1}, .extent = {4}}), "type");
    EXPECT_INVALID(DEFINE(.memory = memory, .shape = BERTH_SHAPE(char, 1), .read_only = 3),
                   "read_only");
    EXPECT_INVALID(DEFINE(.memory = memory, .shape = BERTH_SHAPE(char, 1), .write_back = 3),
                   "write_back");
    expect_nothing_changed();
}

Test(arguments, shapes_that_overflow_are_refused)
{
    static char memory[1];
    const uint64_t big = UINT64_C(1) << 32;
    EXPECT_INVALID(DEFINE(.shape = BERTH_SHAPE(char, big, big)), "overflow");
    EXPECT_INVALID(DEFINE(.shape = BERTH_SHAPE(double, UINT64_C(1) << 61)), "overflow");
    EXPECT_INVALID(DEFINE(.shape = BERTH_SHAPE(char, UINT64_MAX)), "overflow");
    EXPECT_INVALID(DEFINE(.memory = memory, .shape = berth_shape_matrix(8, 1, 3, UINT64_MAX / 8)),
                   "overflow");
    EXPECT_STATUS(DEFINE(.memory = (char *)UINTPTR_MAX - 10, .shape = BERTH_SHAPE(char, 100)),
                  BERTH_ERROR_INVALID);
    expect_nothing_changed();
}

Test(arguments, a_wrap_may_not_outrun_its_device_allocation)
{
    struct memory memory = caller_allocate(&rig, MEMORY_DEVICE, 0, WORDS);
    EXPECT_STATUS(DEFINE(.memory = memory.words + 1, .shape = BERTH_SHAPE(uint32_t, WORDS)),
                  BERTH_ERROR_INVALID);
    expect_nothing_changed();
}

static berth_status submit_with(berth_dep dep)
{
    return BERTH_SUBMIT(rig.context, .kind = &idle_kind, BERTH_DEPS(berth_update(grid), dep));
}

Test(arguments, malformed_dependencies_are_refused)
{
    EXPECT_INVALID(submit_with(berth_read(NULL)), "idle", "1", "null");
    EXPECT_INVALID(submit_with((berth_dep){grid, .mode = 0}), "idle", "mode");
    EXPECT_INVALID(submit_with((berth_dep){grid, .mode = 4}), "idle", "mode");
    EXPECT_INVALID(submit_with((berth_dep){grid, BERTH_READ, .halo = 9}), "halo");
    EXPECT_INVALID(submit_with(berth_at(berth_read(grid), (berth_place){.kind = 99})), "place");
    EXPECT_INVALID(BERTH_SUBMIT(rig.context, .kind = &idle_kind, .on = berth_exec_host(),
                                BERTH_DEPS(berth_at(berth_read(grid), berth_place_auto()))),
                   "idle", "grid");
    EXPECT_STATUS(submit_with(berth_at(berth_read(grid), berth_place_device(-1))),
                  BERTH_ERROR_NO_DEVICE);
    expect_nothing_changed();
}

Test(arguments, boxes_outside_their_datum_are_refused)
{
    const berth_box boxes[] = {
        {2, {0, 30}, {1, 3}},      {1, {33}, {0}},
        {1, {UINT64_MAX}, {2}},    {1, {2}, {UINT64_MAX}},
        {3, {0, 0, 0}, {1, 1, 1}}, {UINT64_C(1) << 32, {0}, {1}},
    };
    for (size_t i = 0; i < COUNT_OF(boxes); i++)
        EXPECT_INVALID(submit_with(berth_within(berth_read(grid), &boxes[i])), "box", "grid");
    expect_nothing_changed();
}

#define SUBMIT_IDLE(...) BERTH_SUBMIT(rig.context, .kind = &idle_kind, __VA_ARGS__)

Test(arguments, malformed_tasks_are_refused)
{
    static const berth_kind odd_switch = JOB_KIND("odd", .status_word = 3);
    static const berth_kind odd_collective = JOB_KIND("odd", .collective = 9);
    const berth_dep dep = berth_read(grid);
    EXPECT_INVALID(berth_task_submit(rig.context, NULL), "desc");
    EXPECT_INVALID(BERTH_SUBMIT(rig.context, .kind = NULL), "body");
    EXPECT_INVALID(BERTH_SUBMIT(rig.context, .kind = &odd_switch), "status_word");
    EXPECT_INVALID(BERTH_SUBMIT(rig.context, .kind = &odd_collective), "collective");
    EXPECT_INVALID(SUBMIT_IDLE(BERTH_ON_RANK(1)), "no rank 1");
    EXPECT_INVALID(SUBMIT_IDLE(.dep_count = 1), "deps");
    EXPECT_INVALID(SUBMIT_IDLE(.args_size = 8), "args");
    EXPECT_INVALID(SUBMIT_IDLE(.on = {.kind = 99}), "99");
    EXPECT_INVALID(SUBMIT_IDLE(.cost.seconds = -1), "cost");
    EXPECT_INVALID(SUBMIT_IDLE(.cost.flops = NAN), "cost");
    EXPECT_INVALID(SUBMIT_IDLE(.cost.bytes = INFINITY), "cost");
    EXPECT(SUBMIT_IDLE(.args = &dep, .args_size = UINT64_MAX) != BERTH_OK);
    EXPECT(SUBMIT_IDLE(.deps = &dep, .dep_count = UINT64_MAX) != BERTH_OK);
    EXPECT(SUBMIT_IDLE(.scratch_bytes = UINT64_MAX) != BERTH_OK);
    expect_nothing_changed();
}

Test(arguments, calls_that_need_a_definite_place_refuse_others)
{
    void *address;
    uint64_t bytes;
    berth_lease *lease;
    berth_place host = berth_place_host();
    EXPECT_INVALID(berth_data_keep(grid, berth_place_auto(), &address), "place");
    EXPECT_INVALID(berth_data_keep(grid, berth_place_affine(), &address), "place");
    EXPECT_INVALID(berth_context_link_bytes(rig.context, berth_place_auto(), host, &bytes),
                   "place");
    EXPECT_STATUS(berth_context_link_bytes(rig.context, host, berth_place_device(5), &bytes),
                  BERTH_ERROR_NO_DEVICE);
    EXPECT_INVALID(berth_data_acquire(grid, host, 0, &lease), "mode");
    EXPECT_INVALID(berth_group_wait_for(new_group(&rig), NAN), "seconds");
    expect_nothing_changed();
}

Test(arguments, faults_need_a_simulated_machine_and_a_device_of_it)
{
    EXPECT_STATUS(berth_sim_fault_device(rig.machine, 1), BERTH_ERROR_NO_DEVICE);
    expect_nothing_changed();
    rig_open(&rig, ON_NONE);
    EXPECT_STATUS(berth_sim_fault_device(rig.machine, 0), BERTH_ERROR_UNSUPPORTED);
    EXPECT_STATUS(berth_sim_fail_call(rig.machine, 1), BERTH_ERROR_UNSUPPORTED);
    EXPECT_STATUS(berth_sim_fail_allocation(rig.machine, 1), BERTH_ERROR_UNSUPPORTED);
    EXPECT(!berth_sim_failure_pending(rig.machine));
    EXPECT_OK(berth_sim_check(rig.machine));
    EXPECT_STATUS(berth_context_fence(rig.context, NULL), BERTH_ERROR_NO_DEVICE);
    rig_close(&rig);
}
