/* Repeating a recording, on the device or by the calling thread. */
#include "tests/runtime/replay/stage.h"

/* x += 1, and the count goes down. The second task runs `on` that. */
static berth_recording *record_countdown(struct rig *rig, berth_data *x, berth_data *count,
                                         berth_exec on)
{
    berth_recording *recording = begin(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    ADD(rig, UINT32_MAX, .on = on, BERTH_DEPS(berth_update(count)));
    return end(recording);
}

TEST(a_loop_of_n_turns_is_one_launch, ON_ALL)
{
    berth_data *x = words_of(rig, 0);
    berth_recording *recording = record_countdown(rig, x, word_of(rig, 0), rig_first_exec(rig));
    EXPECT_OK(berth_recording_repeat(recording, 0));
    EXPECT_EQ(value_of(x), 0);
    EXPECT_OK(berth_recording_repeat(recording, 300));
    EXPECT_OK(berth_recording_repeat(recording, 7));
    EXPECT_EQ(value_of(x), 307);
    berth_counters counters = settled_counters(rig);
    EXPECT_EQ(counters.tasks_replayed, 614);
    EXPECT_EQ(counters.graph_launches, with_graphs(rig, 2));
    EXPECT_EQ(counters.graphs_built, with_graphs(rig, 1));
}

TEST(a_loop_stops_at_every_point_of_a_lap_and_goes_on_from_there, ON_ALL)
{
    for (uint32_t tasks = 1; tasks <= 60; tasks += tasks < 10 ? 4 : 17) {
        berth_data *x = words_of(rig, 0);
        berth_recording *recording = begin(rig);
        for (uint32_t task = 0; task < tasks; task++)
            ADD(rig, 1, .on = rig_first_exec(rig), BERTH_DEPS(berth_update(x)));
        end(recording);
        uint32_t expected = 0;
        for (uint32_t turns = 0; turns <= 17; turns++) {
            EXPECT_OK(berth_recording_repeat(recording, turns));
            expected += turns * tasks;
            EXPECT_EQ(value_of(x), expected);
        }
    }
}

static void count_down(struct rig *rig, berth_exec on)
{
    berth_data *x = words_of(rig, 0);
    berth_data *count = word_of(rig, 25);
    berth_recording *recording = record_countdown(rig, x, count, on);
    EXPECT_OK(berth_recording_repeat_while(recording, count, 10));
    EXPECT_EQ(value_of(x), 10);
    EXPECT_OK(berth_recording_repeat_while(recording, count, UINT64_MAX));
    EXPECT_EQ(value_of(x), 25);
    ADD(rig, 50, .on = berth_exec_host(), BERTH_DEPS(berth_write(x)));
    EXPECT_OK(berth_recording_repeat_while(recording, count, UINT64_MAX));
    EXPECT_EQ(value_of(x), 50);
}

TEST(a_loop_goes_on_while_its_condition_holds, ON_ALL)
{
    count_down(rig, rig_first_exec(rig));
    EXPECT_EQ(settled_counters(rig).graph_launches, with_graphs(rig, 3));
}

TEST(a_loop_with_a_cpu_task_is_run_by_the_caller, ON_EVERY_MACHINE)
{
    count_down(rig, berth_exec_host());
    EXPECT_EQ(settled_counters(rig).tasks_replayed, 50);
}

TEST(a_loop_of_no_turns_keeps_what_it_would_overwrite, ON_EVERY_MACHINE)
{
    berth_data *x = blank_words(rig);
    berth_data *never = word_of(rig, 0);
    ADD(rig, 8, .on = berth_exec_host(), BERTH_DEPS(berth_write(x)));
    berth_recording *recording = begin(rig);
    ADD(rig, 1, BERTH_DEPS(berth_write(x)));
    EXPECT_OK(berth_recording_repeat_while(end(recording), never, 5));
    EXPECT_EQ(value_of(x), 8);
}

TEST(a_sum_that_is_taken_afresh_each_turn_stays_in_the_loop, ON_ALL)
{
    berth_data *x = words_of(rig, 1);
    berth_data *sum = words_of(rig, 1000);
    EXPECT_OK(berth_data_reduce_by(sum, BERTH_REDUCE_SUM, BERTH_UINT32));
    berth_recording *recording = begin(rig);
    berth_data *temporary = blank_words(rig);
    EXPECT_OK(berth_data_reduce_by(temporary, BERTH_REDUCE_SUM, BERTH_UINT32));
    EXPECT_OK(berth_data_discard(sum));
    for (int contributor = 0; contributor < 2; contributor++)
        ADD(rig, 0, BERTH_DEPS(berth_read(x), berth_reduce(sum), berth_reduce(temporary)));
    ADD(rig, 0, BERTH_DEPS(berth_read(sum), berth_read(temporary), berth_update(x)));
    berth_data_destroy(temporary);
    EXPECT_OK(berth_recording_repeat(end(recording), 4));
    EXPECT_EQ(value_of(x), 625);
    EXPECT_EQ(value_of(sum), 250);
    EXPECT_EQ(settled_counters(rig).graph_launches, with_graphs(rig, 1));
}

TEST(loops_nest, ON_EVERY_MACHINE)
{
    berth_data *x = words_of(rig, 0);
    berth_data *count = word_of(rig, 0);
    berth_recording *inner = record_countdown(rig, x, count, rig_first_exec(rig));
    berth_recording *outer = begin(rig);
    ADD(rig, 4, BERTH_DEPS(berth_write(count)));
    EXPECT_OK(berth_recording_repeat_while(inner, count, 100));
    berth_recording_destroy(inner);
    EXPECT_OK(berth_recording_repeat(end(outer), 3));
    EXPECT_EQ(value_of(x), 12);

    struct job job = {.operand = 100, .modes = {BERTH_UPDATE}};
    EXPECT_OK(berth_recording_set_args(outer, 1, &job, sizeof job));
    launch_times(outer, 1);
    EXPECT_EQ(value_of(x), 412);
}

TEST(a_spoiled_condition_ends_the_loop_and_spoils_its_results, ON_EVERY_MACHINE)
{
    berth_data *x = words_of(rig, 0);
    berth_data *count = word_of(rig, 3);
    berth_recording *recording = record_countdown(rig, x, count, rig_first_exec(rig));
    SUBMIT_FAILURE(rig, BERTH_DEPS(berth_update(count)));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "told to fail");
    EXPECT_OK(berth_recording_repeat_while(recording, count, UINT64_MAX));
    EXPECT_ERROR(berth_data_wait(x), BERTH_ERROR_TASK, "told to fail");
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
}
