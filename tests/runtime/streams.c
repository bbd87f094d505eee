/* Handing work to and from the caller's own streams. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

/* Copies an array in the stream, waits for the stream alone, and expects the value. */
static void expect_seen_in_stream(struct rig *rig, berth_stream stream, void *array,
                                  struct memory seen, uint32_t value)
{
    struct work work = work_to_copy(array, seen.words, 0);
    caller_launch(rig, stream, &work);
    caller_synchronize(rig, stream);
    EXPECT_MEMORY(rig, seen, value);
}

static struct memory new_pinned(struct rig *rig)
{
    return filled_memory(rig, MEMORY_PINNED, WORDS, 0);
}

static void launch_add(struct rig *rig, berth_stream stream, void *array, uint32_t addend)
{
    struct work work = work_to_add(array, addend, SLOW);
    caller_launch(rig, stream, &work);
}

TEST(a_fence_covers_a_slow_cpu_task, ON_GPUS)
{
    berth_stream stream = caller_stream(rig, 0);
    struct memory seen = new_pinned(rig);
    for (enum memory_kind kind = MEMORY_PINNED; kind < MEMORY_KINDS; kind++) {
        struct array x = wrap_array(rig, kind, 1);
        ADD(rig, 10, BERTH_DEPS(berth_update(x.data)), .on = berth_exec_host(),
            .cost.seconds = SLOW);
        EXPECT_OK(berth_context_fence(rig->context, stream));
        expect_seen_in_stream(rig, stream, x.memory.words, seen, 11);

        ADD(rig, 100, BERTH_DEPS(berth_update(x.data)), .on = berth_exec_host(),
            .cost.seconds = SLOW);
        ADD(rig, 1000, BERTH_DEPS(berth_update(x.data)));
        EXPECT_OK(berth_context_fence(rig->context, stream));
        expect_seen_in_stream(rig, stream, x.memory.words, seen, 1111);
    }
}

/* An array with a very slow kernel about to add 10 to its 1, and a stream to hand it to. */
struct handover {
    struct array array;
    berth_group *slow;
    berth_stream stream;
    struct memory seen;
};

static struct handover start_slow_kernel(struct rig *rig, enum memory_kind kind)
{
    require_asynchronous_launches(rig);
    struct handover handover = {wrap_array(rig, kind, 1), new_group(rig), caller_stream(rig, 0),
                                new_pinned(rig)};
    ADD(rig, 10, BERTH_DEPS(berth_update(handover.array.data)), .group = handover.slow,
        .on = berth_exec_device(0), .cost.seconds = VERY_SLOW);
    return handover;
}

TEST(a_fence_does_not_wait_for_a_slow_kernel, ON_STEADY_CLOCK)
{
    for (enum memory_kind kind = MEMORY_PINNED; kind < MEMORY_KINDS; kind++) {
        struct handover x = start_slow_kernel(rig, kind);
        EXPECT_OK(berth_context_fence(rig->context, x.stream));
        EXPECT_STATUS(berth_group_test(x.slow), BERTH_NOT_READY);
        expect_seen_in_stream(rig, x.stream, x.array.memory.words, x.seen, 11);
    }
}

TEST(a_fence_does_not_wait_for_a_long_queue_of_kernels, ON_STEADY_CLOCK)
{
    require_launch_queue(rig, 300);
    struct handover x = start_slow_kernel(rig, MEMORY_DEVICE);
    for (int i = 0; i < 300; i++)
        ADD(rig, 1, BERTH_DEPS(berth_update(x.array.data)), .on = berth_exec_device(0));
    EXPECT_OK(berth_context_fence(rig->context, x.stream));
    EXPECT_STATUS(berth_group_test(x.slow), BERTH_NOT_READY);
    expect_seen_in_stream(rig, x.stream, x.array.memory.words, x.seen, 311);
}

TEST(an_acquire_on_a_stream_does_not_wait_for_a_slow_kernel, ON_STEADY_CLOCK)
{
    struct handover x = start_slow_kernel(rig, MEMORY_PAGEABLE);
    berth_lease *lease;
    EXPECT_OK(
        berth_data_acquire_on(x.array.data, berth_place_affine(), BERTH_UPDATE, x.stream, &lease));
    launch_add(rig, x.stream, berth_lease_data(lease), 100);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_STATUS(berth_group_test(x.slow), BERTH_NOT_READY);
    EXPECT_VALUE(x.array.data, 111);
}

TEST(an_open_task_does_not_wait_for_a_slow_kernel, ON_STEADY_CLOCK)
{
    struct handover x = start_slow_kernel(rig, MEMORY_PINNED);
    const berth_exec places[] = {berth_exec_device(0), berth_exec_stream(x.stream)};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        berth_task *task;
        EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = places[i],
                              BERTH_DEPS(berth_update(x.array.data))));
        launch_add(rig, berth_task_stream(task), berth_task_data(task, 0), 100);
        EXPECT_OK(berth_task_end(task, BERTH_OK));
    }
    EXPECT_STATUS(berth_group_test(x.slow), BERTH_NOT_READY);
    EXPECT_VALUE(x.array.data, 211);
}

TEST(destroying_data_in_use_does_not_wait_for_a_slow_kernel, ON_STEADY_CLOCK)
{
    struct handover x = start_slow_kernel(rig, MEMORY_PINNED);
    EXPECT_OK(berth_context_fence(rig->context, x.stream));
    berth_data_destroy(x.array.data);
    EXPECT_STATUS(berth_group_test(x.slow), BERTH_NOT_READY);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_MEMORY(rig, x.array.memory, 11);
}

TEST(a_fence_leaves_failures_for_a_wait, ON_GPUS)
{
    SUBMIT_FAILURE(rig, BERTH_DEPS(berth_write(wrap_array(rig, MEMORY_DEVICE, 0).data)));
    EXPECT_OK(berth_context_fence(rig->context, caller_stream(rig, 0)));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
}

TEST(ordering_after_a_stream_covers_copies_and_cpu_tasks, ON_GPUS)
{
    const berth_exec places[] = {berth_exec_host(), berth_exec_device(rig->devices - 1)};
    for (enum memory_kind kind = MEMORY_PINNED; kind < MEMORY_KINDS; kind++) {
        for (size_t i = 0; i < COUNT_OF(places); i++) {
            berth_stream stream = caller_stream(rig, 0);
            struct memory memory = filled_memory(rig, kind, WORDS, 1);
            launch_add(rig, stream, memory.words, 10);
            EXPECT_OK(berth_context_after(rig->context, stream));
            caller_destroy_stream(rig, stream);

            berth_data *x = WRAP_MEMORY(rig, memory, 0).data;
            ADD(rig, 100, BERTH_DEPS(berth_update(x)), .on = places[i]);
            EXPECT_VALUE(x, 111);
        }
    }
}

TEST(ordering_after_a_stream_does_not_wait_for_it, ON_STEADY_CLOCK)
{
    require_asynchronous_launches(rig);
    berth_stream slow = caller_stream(rig, 0);
    berth_stream next = caller_stream(rig, 0);
    struct memory seen = new_pinned(rig);
    struct memory memory = filled_memory(rig, MEMORY_DEVICE, WORDS, 1);
    struct work work = work_to_add(memory.words, 10, VERY_SLOW);
    caller_launch(rig, slow, &work);
    EXPECT_OK(berth_context_after(rig->context, slow));
    ADD(rig, 100, BERTH_DEPS(berth_update(WRAP_MEMORY(rig, memory, 0).data)),
        .on = berth_exec_device(0));
    EXPECT_OK(berth_context_fence(rig->context, next));
    EXPECT(caller_stream_is_busy(rig, slow));
    expect_seen_in_stream(rig, next, memory.words, seen, 111);
}

TEST(the_default_stream_is_a_stream_like_any_other, ON_GPUS)
{
    struct memory seen = new_pinned(rig);
    struct memory memory = filled_memory(rig, MEMORY_DEVICE, WORDS, 1);
    caller_enter(rig, 0);
    launch_add(rig, NULL, memory.words, 10);
    EXPECT_OK(berth_context_after(rig->context, NULL));
    berth_data *x = WRAP_MEMORY(rig, memory, 0).data;
    ADD(rig, 100, BERTH_DEPS(berth_update(x)), .cost.seconds = SLOW);
    ADD(rig, 1000, BERTH_DEPS(berth_update(x)), .on = berth_exec_stream(NULL));
    EXPECT_OK(berth_context_fence(rig->context, NULL));
    expect_seen_in_stream(rig, NULL, memory.words, seen, 1111);
    caller_leave(rig);
}

TEST(a_task_on_a_stream_is_in_it_when_submission_returns, ON_GPUS)
{
    berth_stream stream = caller_stream(rig, 0);
    struct memory seen = new_pinned(rig);
    struct array x = wrap_array(rig, MEMORY_DEVICE, 1);
    berth_data *term = new_array(rig, "term");
    ADD(rig, 10, BERTH_DEPS(berth_write(term)), .on = berth_exec_host(), .cost.seconds = SLOW);
    ADD(rig, 100, BERTH_DEPS(berth_read(term), berth_update(x.data)),
        .on = berth_exec_stream(stream));
    expect_seen_in_stream(rig, stream, x.memory.words, seen, 111);

    EXPECT_STATUS(
        BERTH_TRY_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_stream(stream)),
        BERTH_ERROR_INVALID);
}

TEST(unwrapping_waits_for_a_stream_that_was_lent_the_memory_to_read, ON_GPUS)
{
    berth_stream stream = caller_stream(rig, 0);
    struct memory seen = new_pinned(rig);
    struct array x = wrap_array(rig, MEMORY_PINNED, 5);
    berth_lease *lease;
    EXPECT_OK(berth_data_acquire_on(x.data, berth_place_host(), BERTH_READ, stream, &lease));
    struct work work = work_to_copy(berth_lease_data(lease), seen.words, SLOW);
    caller_launch(rig, stream, &work);
    EXPECT_OK(berth_lease_release(lease));

    EXPECT_OK(berth_data_unwrap(x.data));
    fill_memory(rig, x.memory, 99);
    caller_synchronize(rig, stream);
    EXPECT_MEMORY(rig, seen, 5);
}

TEST(a_new_stream_with_an_old_handle_does_not_inherit_its_order, ON_GPUS)
{
    RIG_START(rig, .device_budget = BYTES);
    struct array output = wrap_array(rig, MEMORY_DEVICE, 0);
    berth_data *input = new_array(rig, "input");
    berth_stream first = caller_stream(rig, 0);
    ADD(rig, 7, BERTH_DEPS(berth_write(input)), .on = berth_exec_stream(first));
    ADD(rig, 0, BERTH_DEPS(berth_read(input), berth_write(output.data)),
        .on = berth_exec_stream(first), .cost.seconds = SLOW);
    berth_data_destroy(input);
    caller_destroy_stream(rig, first);

    ADD(rig, 99, BERTH_DEPS(berth_write(new_array(rig, "successor"))),
        .on = berth_exec_stream(caller_stream(rig, 0)));
    EXPECT_VALUE(output.data, 7);
}

TEST(memory_is_reused_only_after_its_slowest_reader, ON_GPUS)
{
    RIG_START(rig, .device_budget = BYTES);
    berth_data *input = new_array(rig, "input");
    ADD(rig, 7, BERTH_DEPS(berth_write(input)), .on = berth_exec_device(0));
    const double delays[] = {SLOW, 0};
    struct array outputs[COUNT_OF(delays)];
    for (size_t i = 0; i < COUNT_OF(delays); i++)
        outputs[i] = wrap_array(rig, MEMORY_DEVICE, 0);
    for (size_t i = 0; i < COUNT_OF(delays); i++)
        ADD(rig, 0, BERTH_DEPS(berth_read(input), berth_write(outputs[i].data)),
            .on = berth_exec_stream(caller_stream(rig, 0)), .cost.seconds = delays[i]);
    berth_data_destroy(input);

    ADD(rig, 99, BERTH_DEPS(berth_write(new_array(rig, "successor"))), .on = berth_exec_device(0));
    for (size_t i = 0; i < COUNT_OF(delays); i++)
        EXPECT_VALUE(outputs[i].data, 7);
}
