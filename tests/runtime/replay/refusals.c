/* Misuse of recordings. */
#include "tests/runtime/replay/stage.h"

#define EXPECT_INVALID(call, ...) EXPECT_ERROR(call, BERTH_ERROR_INVALID, __VA_ARGS__)

TEST(nothing_waits_while_it_is_recorded, ON_ALL)
{
    berth_data *x = words_of(rig, 0);
    berth_group *group;
    berth_lease *lease;
    berth_task *task;
    berth_recording *second;
    void *address;
    EXPECT_OK(berth_group_create(rig->context, &group));
    berth_recording *recording = begin(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    EXPECT_INVALID(berth_context_wait(rig->context), "berth_context_wait", "recording");
    EXPECT_INVALID(berth_context_fence(rig->context, NULL), "recording");
    EXPECT_INVALID(berth_context_after(rig->context, NULL), "recording");
    EXPECT_INVALID(berth_data_wait(x), "recording");
    EXPECT_INVALID(berth_data_unwrap(x), "recording");
    EXPECT_INVALID(berth_data_keep(x, berth_place_host(), &address), "recording");
    EXPECT_INVALID(berth_data_resize(&x, BERTH_SHAPE(uint32_t, 1)), "recording");
    EXPECT_INVALID(berth_data_acquire(x, berth_place_host(), BERTH_READ, &lease), "recording");
    EXPECT_INVALID(BERTH_BEGIN(rig->context, &task, BERTH_DEPS(berth_read(x))), "recording");
    EXPECT_INVALID(SUBMIT_ADD(rig, 1, .on = berth_exec_stream(NULL)), "recording");
    EXPECT_INVALID(berth_group_wait(group), "recording");
    EXPECT_INVALID(berth_group_test(group), "recording");
    EXPECT_INVALID(berth_recording_begin(rig->context, &second), "recording");
    EXPECT_INVALID(berth_recording_launch(recording), "not been ended");
    EXPECT_INVALID(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_reduce(x))), "no reducer");
    launch_times(end(recording), 2);
    EXPECT_INVALID(berth_recording_end(recording), "already");
    EXPECT_EQ(value_of(x), 2);
}

TEST(a_launch_that_lacks_an_input_submits_nothing, ON_ALL)
{
    berth_data *x = words_of(rig, 0);
    berth_data *input;
    berth_data_desc desc = {"input", .shape = BERTH_SHAPE(uint32_t, WORDS)};
    EXPECT_OK(berth_data_define(rig->context, &desc, &input));
    berth_recording *recording = begin(rig);
    ADD(rig, 1, .on = berth_exec_host(), BERTH_DEPS(berth_update(x)));
    ADD(rig, 0, BERTH_DEPS(berth_read(input), berth_update(x)));
    EXPECT_OK(berth_data_discard(input));
    EXPECT_ERROR(SUBMIT_ADD(rig, 0, BERTH_DEPS(berth_read(input))), BERTH_ERROR_UNINITIALIZED,
                 "\"input\"", "discarded");
    EXPECT_ERROR(berth_recording_launch(end(recording)), BERTH_ERROR_UNINITIALIZED, "\"input\"");

    ADD(rig, 10, BERTH_DEPS(berth_write(input)));
    launch_times(recording, 1);
    EXPECT_STATUS(berth_recording_launch(recording), BERTH_ERROR_UNINITIALIZED);
    berth_data_destroy(input);
    EXPECT_INVALID(berth_recording_launch(recording), "\"input\"", "destroyed");
    EXPECT_INVALID(berth_recording_repeat(recording, 2), "\"input\"", "destroyed");
    EXPECT_EQ(value_of(x), 11);
}

TEST(bad_arguments_to_a_recording_are_refused, ON_NONE | ON_H100X1)
{
    berth_data *x = words_of(rig, 0);
    berth_recording *recording;
    struct job job = {0};
    EXPECT_INVALID(berth_recording_begin(NULL, &recording), "context");
    EXPECT_INVALID(berth_recording_begin(rig->context, NULL), "recording");
    EXPECT_INVALID(berth_recording_end(NULL), "null");
    EXPECT_INVALID(berth_recording_launch(NULL), "null");
    EXPECT_INVALID(berth_recording_repeat(NULL, 1), "null");
    EXPECT_INVALID(berth_recording_check(NULL), "null");
    EXPECT_EQ(berth_recording_task_count(NULL), 0);
    berth_recording_destroy(NULL);

    recording = begin(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    EXPECT_INVALID(SUBMIT_ADD(rig, 1, .kind = &(berth_kind)JOB_KIND("odd", .replayable = 9)),
                   "replayable");
    end(recording);
    EXPECT_INVALID(berth_recording_set_args(recording, 1, &job, sizeof job), "no task 1");
    EXPECT_INVALID(berth_recording_set_args(recording, 0, &job, 3), "not 3");
    EXPECT_INVALID(berth_recording_set_args(recording, 0, NULL, sizeof job), "args");
    EXPECT_INVALID(berth_recording_repeat_while(recording, NULL, 1), "condition");
    EXPECT_INVALID(berth_recording_repeat_while(recording, x, 1), "one element of 4 bytes");
}

TEST(an_empty_or_abandoned_recording_is_harmless, ON_ALL)
{
    berth_recording *empty = end(begin(rig));
    launch_times(empty, 1);
    EXPECT_OK(berth_recording_repeat(empty, 3));
    berth_data *x = words_of(rig, 1);
    berth_recording *abandoned = begin(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    berth_recording_destroy(abandoned);
    EXPECT_EQ(value_of(x), 1);
    begin(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
}
