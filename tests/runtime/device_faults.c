/* A sticky fault. On a real GPU it ruins CUDA for the process, so it has a program to itself, with
 * one test on `cuda`. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/kernels.h"
#include "tests/fixtures/runner.h"

#include <stdatomic.h>

static berth_status touch_nowhere(berth_task *task)
{
    EXPECT_EQ(gpu_kernels->launch_illegal_access(berth_task_stream(task)), 0);
    return BERTH_OK;
}

static void submit_a_fault(struct rig *rig, berth_dep dep)
{
    static const berth_kind kind = {.name = "culprit", .cuda = touch_nowhere, .cpu = job_on_cpu};
    if (rig->backend & ON_SIM)
        EXPECT_OK(berth_sim_fault_device(rig->machine, 0));
    ADD(rig, 1, .kind = &kind, .on = berth_exec_device(0), BERTH_DEPS(dep));
}

static void count_release(void *count)
{
    ++*(atomic_int *)count;
}

static void expect_everything_refused(struct rig *rig, berth_data *data)
{
    berth_lease *lease;
    berth_task *task;
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_DEVICE_FAULT, "ILLEGAL_ADDRESS");
    EXPECT_STATUS(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_write(data))), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(BERTH_BEGIN(rig->context, &task, BERTH_DEPS(berth_write(data))),
                  BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(berth_data_acquire(data, berth_place_host(), BERTH_READ, &lease),
                  BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(berth_data_wait(data), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_DEVICE_FAULT);
}

TEST(a_device_fault_is_sticky_and_teardown_still_works, ON_GPUS)
{
    atomic_int releases = 0;
    struct memory memory = filled_memory(rig, MEMORY_PAGEABLE, WORDS, 5);
    berth_data *x = WRAP_MEMORY(rig, memory, .release = count_release, .user = &releases).data;
    berth_data *y = wrap_array(rig, MEMORY_PAGEABLE, 0).data;
    berth_group *group = new_group(rig);

    struct gate gate = gate_shut(rig);
    ADD(rig, 0, BERTH_DEPS(berth_read(gate.token), berth_update(x)), .on = berth_exec_host());
    submit_a_fault(rig, berth_update(x));
    for (int i = 0; i < 30; i++)
        ADD(rig, 1, BERTH_DEPS(berth_read(x), berth_update(y)), .group = group,
            .on = i % 3 == 2 ? berth_exec_host() : berth_exec_auto());
    gate_open(gate);

    EXPECT_STATUS(berth_group_wait(group), BERTH_ERROR_DEVICE_FAULT);
    expect_everything_refused(rig, x);
    EXPECT_STATUS(berth_data_unwrap(y), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_EQ(releases, 1);
    EXPECT_MEMORY(rig, memory, 5);
}

TEST(a_device_fault_frees_a_submitter_from_a_full_window, ON_SIM)
{
    RIG_START(rig, .window = 2);
    berth_data *x = new_array(rig, "x");
    submit_a_fault(rig, berth_write(x));
    berth_status status = BERTH_OK;
    for (int i = 0; i < 100 && status == BERTH_OK; i++)
        status = SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    EXPECT_STATUS(status, BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
}

TEST(a_device_fault_is_found_by_destruction_alone, ON_SIM)
{
    submit_a_fault(rig, berth_update(wrap_array(rig, MEMORY_PAGEABLE, 0).data));
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
}

TEST(a_lease_and_an_open_task_can_be_closed_after_a_device_fault, ON_SIM)
{
    berth_lease *lease;
    berth_task *task;
    berth_data *x = new_array(rig, "x");
    EXPECT_OK(
        berth_data_acquire(new_array(rig, "lent"), berth_place_device(0), BERTH_WRITE, &lease));
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = berth_exec_device(0)));
    submit_a_fault(rig, berth_write(x));
    EXPECT_STATUS(berth_data_wait(x), BERTH_ERROR_DEVICE_FAULT);
    berth_lease_release(lease);
    berth_task_end(task, BERTH_OK);
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
}
