/* What a task is given, and where it runs. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <string.h>

static const berth_kind cpu_only = {.name = "cpu only", .cpu = job_on_cpu};
static const berth_kind cuda_only = {.name = "cuda only", .cuda = job_on_cuda};

/* The arguments are a size, and then bytes that count up to it. */
static berth_status check_arguments(berth_task *task)
{
    const uint8_t *bytes = berth_task_args(task);
    if ((uintptr_t)bytes % 16 != 0)
        return berth_task_fail(task, "the arguments are misaligned");
    uint32_t size = *(const uint32_t *)berth_task_args(task);
    for (uint32_t i = sizeof size; i < size; i++)
        if (bytes[i] != (uint8_t)(i + size))
            return berth_task_fail(task, "byte %u of %u has changed", i, size);
    return BERTH_OK;
}

TEST(arguments_of_any_size_are_copied_and_aligned, ON_ALL)
{
    static const berth_kind kind = {
        .name = "check", .cuda = check_arguments, .cpu = check_arguments};
    static uint8_t bytes[100000];
    struct gate gate = gate_shut(rig);
    for (uint32_t size = sizeof size; size <= sizeof bytes; size += 1 + size / 3) {
        memcpy(bytes, &size, sizeof size);
        for (uint32_t i = sizeof size; i < size; i++)
            bytes[i] = (uint8_t)(i + size);
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, .args = bytes, .args_size = size,
                               BERTH_DEPS(berth_read(gate.token))));
    }
    gate_open(gate);
    EXPECT_OK(berth_context_wait(rig->context));
}

TEST(a_kind_is_copied_at_submission, ON_ALL)
{
    struct gate gate = gate_shut(rig);
    berth_data *x = new_array(rig, "x");
    berth_kind kind = job_kind;
    ADD(rig, 8, .kind = &kind, BERTH_DEPS(berth_write(x), berth_read(gate.token)));
    kind = idle_kind;
    gate_open(gate);
    EXPECT_VALUE(x, 8);
}

static berth_status sum_into_the_first(berth_task *task)
{
    uint32_t *sum = berth_task_data(task, 0);
    for (size_t dep = 1; berth_task_data(task, dep); dep++)
        *sum += *(const uint32_t *)berth_task_data(task, dep);
    return BERTH_OK;
}

TEST(a_task_may_have_hundreds_of_dependencies, ON_ALL)
{
    enum {
        TERMS = 300
    };
    static const berth_kind sum = {.name = "sum", .cpu = sum_into_the_first};
    struct array total = wrap_array(rig, MEMORY_PAGEABLE, 0);
    berth_dep deps[1 + TERMS] = {berth_update(total.data)};
    for (uint32_t term = 1; term <= TERMS; term++) {
        deps[term] = berth_read(new_array_of(rig, "term", sizeof term));
        ADD(rig, term, BERTH_DEPS(berth_write(deps[term].data)));
    }
    berth_exec on = rig->backend & ON_SIM ? berth_exec_device(0) : berth_exec_host();
    EXPECT_OK(
        BERTH_SUBMIT(rig->context, .kind = &sum, .on = on, .deps = deps, .dep_count = 1 + TERMS));
    EXPECT_OK(berth_data_wait(total.data));
    EXPECT_EQ(total.memory.words[0], TERMS * (TERMS + 1) / 2);
}

TEST(a_task_may_write_a_datum_at_one_place_and_read_it_at_another, ON_ALL)
{
    struct array x = wrap_array(rig, MEMORY_PINNED, 5);
    ADD(rig, 1, BERTH_DEPS(berth_write(x.data), berth_at(berth_read(x.data), berth_place_host())));
    ADD(rig, 1, BERTH_DEPS(berth_write(x.data), berth_read(x.data)));
    EXPECT_VALUE(x.data, 7);
}

TEST(overlapping_writes_at_two_places_are_refused, ON_GPUS)
{
    berth_data *x = new_array(rig, "torn");
    berth_box low = {1, {0}, {WORDS / 2}};
    berth_box high = {1, {WORDS / 2}, {WORDS / 2}};
    berth_dep low_on_host = berth_within(berth_at(berth_write(x), berth_place_host()), &low);
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(low_on_host, berth_write(x))), BERTH_ERROR_INVALID,
                 "torn");
    ADD(rig, 2, BERTH_DEPS(low_on_host, berth_within(berth_write(x), &high)));
    EXPECT_VALUE(x, 2);
}

TEST(open_tasks_have_aligned_scratch_of_their_own, ON_ALL)
{
    berth_task *tasks[2];
    uintptr_t scratch[2];
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(
            BERTH_BEGIN(rig->context, &tasks[i], .on = rig_first_exec(rig), .scratch_bytes = 1000));
        scratch[i] = (uintptr_t)berth_task_scratch(tasks[i]);
        EXPECT(scratch[i] != 0 && scratch[i] % 256 == 0);
    }
    EXPECT(scratch[0] + 1000 <= scratch[1] || scratch[1] + 1000 <= scratch[0]);
    for (int i = 0; i < 2; i++)
        EXPECT_OK(berth_task_end(tasks[i], BERTH_OK));
}

/* The argument is the device that the task should be on. */
static berth_status check_location(berth_task *task)
{
    int device = *(const int *)berth_task_args(task);
    if (berth_task_device(task) != device || (berth_task_stream(task) != NULL) != (device >= 0))
        return berth_task_fail(task, "ran on %d, not %d", berth_task_device(task), device);
    return BERTH_OK;
}

static const berth_kind located = {
    .name = "located", .cuda = check_location, .cpu = check_location};

TEST(a_task_runs_where_it_is_told_to, ON_ALL)
{
    for (int device = -1; device < rig->devices; device++)
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &located, BERTH_ARGS(device),
                               .on = device < 0 ? berth_exec_host() : berth_exec_device(device)));
    EXPECT_OK(berth_context_wait(rig->context));
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(counters.tasks_submitted, 1 + rig->devices);
    EXPECT_EQ(counters.tasks_on_host, 1);
    EXPECT_EQ(counters.tasks_on_device, rig->devices);
    EXPECT_EQ(counters.devices_used, rig->devices);
}

TEST(a_context_keeps_to_its_devices, ON_PEERS | ON_NO_PEERS)
{
    const int only = 2;
    RIG_START(rig, .devices = &only, .device_count = 1);
    for (int i = 0; i < 20; i++)
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &located, BERTH_ARGS(only)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_ERROR(SUBMIT_ADD(rig, 0, .on = berth_exec_device(3)), BERTH_ERROR_NO_DEVICE, "3");
    EXPECT_ERROR(berth_data_prefetch(wrap_array(rig, MEMORY_PINNED, 0).data, berth_place_device(1)),
                 BERTH_ERROR_NO_DEVICE, "1");
}

TEST(a_task_goes_to_a_gpu_if_it_can, ON_ALL)
{
    ADD(rig, 0, .kind = &job_kind);
    ADD(rig, 0, .kind = &cpu_only);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).tasks_on_device, rig->devices > 0 ? 1 : 0);
    EXPECT_EQ(rig_counters(rig).tasks_on_host, rig->devices > 0 ? 1 : 2);
}

TEST(a_task_with_no_body_for_its_place_is_refused, ON_ALL)
{
    EXPECT_ERROR(SUBMIT_ADD(rig, 0, .kind = &cuda_only, .on = berth_exec_host()),
                 BERTH_ERROR_INVALID, "cuda only", "cpu");
    if (rig->backend == ON_CUDA)
        EXPECT_ERROR(SUBMIT_ADD(rig, 0, .kind = &cpu_only, .on = berth_exec_device(0)),
                     BERTH_ERROR_INVALID, "cpu only", "cuda");
    else
        EXPECT_ERROR(SUBMIT_ADD(rig, 0, .kind = &cuda_only),
                     rig->backend == ON_NONE ? BERTH_ERROR_NO_DEVICE : BERTH_ERROR_UNSUPPORTED,
                     "cuda only", "cpu");
    EXPECT_EQ(rig_counters(rig).tasks_submitted, 0);
}

TEST(an_absent_device_is_refused, ON_ALL)
{
    berth_data *x = new_array(rig, "x");
    berth_place absent = berth_place_device(40);
    berth_lease *lease;
    void *address;
    EXPECT_ERROR(SUBMIT_ADD(rig, 0, .on = berth_exec_device(40)), BERTH_ERROR_NO_DEVICE, "40");
    EXPECT_ERROR(SUBMIT_ADD(rig, 0, BERTH_DEPS(berth_at(berth_write(x), absent))),
                 BERTH_ERROR_NO_DEVICE, "40");
    EXPECT_ERROR(berth_data_acquire(x, absent, BERTH_WRITE, &lease), BERTH_ERROR_NO_DEVICE, "40");
    EXPECT_ERROR(berth_data_keep(x, absent, &address), BERTH_ERROR_NO_DEVICE, "40");
}

TEST(a_launch_descriptor_passes_pointers_arguments_scratch_and_status_word, ON_ALL)
{
    static const berth_kind kind = {"described", .cpu = job_on_cpu, .status_word = BERTH_ON};
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 6);
    berth_data *y = new_array(rig, "y");
    berth_data *token = new_token(rig);

    /* The token comes between the two arrays, and has no parameter. */
    struct work work = work_to_copy(NULL, NULL, 0);
    work.views[2] = work.views[1];
    work.views[1] = (struct view){0};
    work.job.modes[2] = BERTH_WRITE;
    work.job.scratch_bytes = 100;
    berth_kernel kernel = describe_kernel(rig, &work, true);
    berth_task_desc desc = {&kind, &kernel, BERTH_ARGS(work), .scratch_bytes = 100,
                            BERTH_DEPS(berth_read(x.data), berth_write(token), berth_write(y))};
    EXPECT_OK(berth_task_submit(rig->context, &desc));
    EXPECT_VALUE(y, 6);

    work.job.word = 17;
    EXPECT_OK(berth_task_submit(rig->context, &desc));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "status word 17");
}

TEST(a_kernel_needs_no_kind, ON_CUDA)
{
    struct array x = wrap_array(rig, MEMORY_PINNED, 1);
    struct work work = work_to_add(NULL, 2, 0);
    berth_kernel kernel = describe_kernel(rig, &work, false);
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kernel = &kernel, BERTH_ARGS(work),
                           BERTH_DEPS(berth_update(x.data))));
    EXPECT_VALUE(x.data, 3);

    kernel.block[0] = 1 << 20;
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kernel = &kernel, BERTH_ARGS(work),
                           BERTH_DEPS(berth_update(x.data))));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_DRIVER, "CUDA_ERROR_INVALID_VALUE");
}

/* With no GPU, cudaGetKernel has no function to give. */
TEST(a_kernel_needs_its_function_only_where_it_is_launched, ON_ALL)
{
    static const berth_kind kind = {.name = "twin", .cpu = job_on_cpu};
    const berth_kernel kernel = {0};
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 1).data;
    const berth_task_desc *desc = BERTH_TASK(&kind, &kernel, BERTH_DEPS(berth_update(x)));
    if (rig_is_real(rig)) {
        EXPECT_ERROR(submit_job(rig, (struct job){0}, desc), BERTH_ERROR_INVALID, "`function`");
        return;
    }

    berth_recording *recording;
    EXPECT_OK(submit_job(rig, (struct job){.operand = 2}, desc));
    EXPECT_OK(berth_recording_begin(rig->context, &recording));
    EXPECT_OK(submit_job(rig, (struct job){.operand = 4}, desc));
    EXPECT_OK(berth_recording_end(recording));
    EXPECT_OK(berth_recording_repeat(recording, 2));
    EXPECT_VALUE(x, 11);
    EXPECT_EQ(rig_counters(rig).tasks_on_host, rig->devices ? 0 : 3);
}

TEST(a_kernel_with_no_function_and_no_twin_is_refused, ON_H100X1)
{
    rig_remake(rig, &(berth_machine_desc){.driver = "sim", .sim_timing_only = BERTH_ON});
    EXPECT_ERROR(BERTH_SUBMIT(rig->context, .kernel = &(berth_kernel){0}), BERTH_ERROR_INVALID,
                 "`function` is null");
}

TEST(an_open_task_is_ordered_like_any_other_and_calls_no_body, ON_ALL)
{
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 0);
    for (int device = -1; device < (rig->devices > 0); device++) {
        berth_task *task;
        ADD(rig, 1, BERTH_DEPS(berth_write(x.data)), .cost.seconds = SLOW);
        EXPECT_OK(BERTH_BEGIN(rig->context, &task, .kind = &job_kind,
                              .on = device < 0 ? berth_exec_host() : berth_exec_device(0),
                              BERTH_DEPS(berth_update(x.data))));
        ADD(rig, 100, BERTH_DEPS(berth_update(x.data)), .on = berth_exec_host());

        EXPECT(berth_task_device(task) == device);
        struct work work = work_to_add(berth_task_data(task, 0), 10, SLOW);
        if (device < 0)
            caller_run(rig, -1, &work);
        else
            caller_launch(rig, berth_task_stream(task), &work);
        EXPECT_OK(berth_task_end(task, BERTH_OK));
        EXPECT_VALUE(x.data, 111);
    }
}

struct spawn {
    struct rig *rig;
    berth_data *data;
};

static berth_status submit_another(berth_task *task)
{
    const struct spawn *spawn = berth_task_args(task);
    return SUBMIT_ADD(spawn->rig, 5, BERTH_DEPS(berth_update(spawn->data)));
}

TEST(a_body_may_submit_while_the_window_has_room, ON_NONE | ON_CUDA)
{
    static const berth_kind parent = {
        .name = "parent", .cuda = submit_another, .cpu = submit_another};
    struct spawn spawn = {rig, wrap_array(rig, MEMORY_PAGEABLE, 1).data};
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &parent, BERTH_ARGS(spawn)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_VALUE(spawn.data, 6);
}

TEST(contexts_coexist_and_fail_apart, ON_ALL)
{
    struct rig other = *rig;
    other.context = NULL;
    RIG_START(&other, 0);
    berth_data *mine = wrap_array(rig, MEMORY_PINNED, 1).data;
    berth_data *theirs = wrap_array(&other, MEMORY_PINNED, 2).data;
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_read(theirs))), BERTH_ERROR_INVALID,
                 "context");
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, .group = new_group(&other)), BERTH_ERROR_INVALID, "context");

    ADD(rig, 10, BERTH_DEPS(berth_update(mine)), .cost.seconds = SLOW);
    SUBMIT_FAILURE(&other, BERTH_DEPS(berth_update(theirs)));
    EXPECT_STATUS(rig_stop(&other), BERTH_ERROR_TASK);
    EXPECT_VALUE(mine, 11);
}
