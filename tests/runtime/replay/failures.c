/* What fails in a launch, or cannot be captured. */
#include "tests/runtime/replay/stage.h"

#include "places/sim/sim.h"
#include "tests/fixtures/caller.h"

#include <stdatomic.h>

TEST(a_status_word_spoils_only_what_is_computed_from_it, ON_EVERY_MACHINE)
{
    berth_data *bad = words_of(rig, 0);
    berth_data *derived = words_of(rig, 0);
    berth_data *apart = words_of(rig, 0);
    berth_data *later[] = {blank_words(rig), blank_words(rig)};
    berth_recording *recording = begin(rig);
    SUBMIT_LATE_FAILURE(rig, BERTH_DEPS(berth_write(bad)), .cost.seconds = SLOW);
    ADD(rig, 0, BERTH_DEPS(berth_read(bad), berth_write(derived)));
    ADD(rig, 1, BERTH_DEPS(berth_update(apart)));
    ADD(rig, 5, BERTH_DEPS(berth_write(bad)));
    launch_times(end(recording), 2);
    ADD(rig, 0, BERTH_DEPS(berth_read(derived), berth_write(later[0])));
    ADD(rig, 0, BERTH_DEPS(berth_read(apart), berth_read(bad), berth_write(later[1])));

    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "status word 42");
    EXPECT_STATUS(berth_data_wait(later[0]), BERTH_ERROR_TASK);
    EXPECT_EQ(value_of(later[1]), 7);
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(counters.tasks_failed, 2);
    EXPECT_EQ(counters.tasks_skipped, 3);
    EXPECT_EQ(counters.graph_launches, with_graphs(rig, 2));
}

static void launch_on_spoiled_input(struct rig *rig, bool known_in_time)
{
    berth_data *x = words_of(rig, 0);
    berth_data *apart = words_of(rig, 0);
    berth_recording *recording = begin(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    ADD(rig, 1, BERTH_DEPS(berth_update(apart)));
    launch_times(end(recording), 1);
    EXPECT_OK(berth_context_wait(rig->context));
    SUBMIT_LATE_FAILURE(rig, BERTH_DEPS(berth_update(x)), .cost.seconds = SLOW);
    if (known_in_time)
        EXPECT_STATUS(berth_data_wait(x), BERTH_ERROR_TASK);
    launch_times(recording, 2);
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "status word 42");
    EXPECT_STATUS(berth_data_wait(x), BERTH_ERROR_TASK);
    EXPECT_EQ(value_of(apart), 3);

    ADD(rig, 10, BERTH_DEPS(berth_write(x)));
    launch_times(recording, 1);
    EXPECT_EQ(value_of(x), 11);
}

TEST(a_spoiled_input_leaves_the_rest_of_a_launch_alone, ON_EVERY_MACHINE)
{
    launch_on_spoiled_input(rig, true);
    launch_on_spoiled_input(rig, false);
    EXPECT_EQ(rig_counters(rig).tasks_skipped, 4);
}

TEST(a_launch_is_cancelled_with_the_group_of_its_tasks, ON_EVERY_MACHINE)
{
    berth_group *group;
    berth_lease *lease;
    EXPECT_OK(berth_group_create(rig->context, &group));
    berth_data *x = words_of(rig, 0);
    berth_recording *recording = begin(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x)), .group = group);
    ADD(rig, 1, BERTH_DEPS(berth_update(x)), .group = group);
    launch_times(end(recording), 1);
    EXPECT_OK(berth_group_wait(group));
    EXPECT_OK(berth_data_acquire(x, berth_place_host(), BERTH_UPDATE, &lease));
    launch_times(recording, 1);
    EXPECT_OK(berth_group_cancel(group));
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_STATUS(berth_group_wait(group), BERTH_ERROR_CANCELLED);

    berth_group_destroy(group);
    ADD(rig, 10, BERTH_DEPS(berth_write(x)));
    launch_times(recording, 1);
    EXPECT_EQ(value_of(x), 12);
}

static struct driver *impatient_driver;
static _Atomic(CUstream) captured_in;

static berth_status add_and_synchronize(berth_task *task)
{
    CUstreamCaptureStatus capture;
    CU(impatient_driver, StreamIsCapturing)(berth_task_stream(task), &capture);
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE)
        captured_in = berth_task_stream(task);
    berth_status status = job_on_cuda(task);
    CU(impatient_driver, StreamSynchronize)(berth_task_stream(task));
    return status;
}

static berth_recording *record_impatience(struct rig *rig, berth_data *x)
{
    static const berth_kind impatient = {"impatient", add_and_synchronize, .cpu = job_on_cpu};
    impatient_driver = rig->driver;
    captured_in = NULL;
    if (rig_is_simulated(rig))
        sim_break_captures_of(rig->driver, impatient.name);
    berth_recording *recording = begin(rig);
    for (int step = 0; step < 5; step++)
        ADD(rig, 1, .kind = step == 2 ? &impatient : &job_kind, BERTH_DEPS(berth_update(x)));
    return end(recording);
}

/* The simulator reports a capture that is left open. */
TEST(a_body_that_cannot_be_captured_is_named_and_runs_in_a_stream, ON_EVERY_GPU)
{
    berth_data *x = words_of(rig, 0);
    berth_recording *recording = record_impatience(rig, x);
    launch_times(recording, 1);
    EXPECT_EQ(value_of(x), 5);
    EXPECT_ERROR(berth_recording_check(recording), BERTH_ERROR_UNSUPPORTED, "\"impatient\"",
                 "cannot be captured");
    if (rig_is_real(rig)) {
        CUstreamCaptureStatus capture;
        EXPECT(captured_in);
        EXPECT_CU(rig, StreamIsCapturing, captured_in, &capture);
        EXPECT_EQ(capture, CU_STREAM_CAPTURE_STATUS_NONE);
    }
    launch_times(recording, 2);
    EXPECT_EQ(value_of(x), 15);
    EXPECT_EQ(settled_counters(rig).tasks_in_graphs, 8);
}

TEST(a_loop_whose_body_cannot_be_captured_is_run_by_the_caller, ON_EVERY_GPU)
{
    berth_data *x = words_of(rig, 0);
    berth_recording *recording = record_impatience(rig, x);
    EXPECT_OK(berth_recording_repeat(recording, 4));
    EXPECT_EQ(value_of(x), 20);
    EXPECT_ERROR(berth_recording_check(recording), BERTH_ERROR_UNSUPPORTED, "\"impatient\"");
}
