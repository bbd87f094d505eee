/* Recording, and launching what was recorded. */
#include "tests/runtime/replay/stage.h"

#include "tests/fixtures/caller.h"

#include <pthread.h>

/* x += 1; y += x */
static berth_recording *record_sums(struct rig *rig, berth_data *x, berth_data *y)
{
    berth_recording *recording = begin(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    ADD(rig, 0, BERTH_DEPS(berth_read(x), berth_update(y)));
    return end(recording);
}

TEST(recording_runs_nothing_and_each_launch_runs_all, ON_EVERY_MACHINE)
{
    berth_data *x = words_of(rig, 0);
    berth_data *y = words_of(rig, 0);
    berth_recording *recording = record_sums(rig, x, y);
    EXPECT_EQ(value_of(x), 0);
    launch_times(recording, 10);
    berth_recording_destroy(recording);
    EXPECT_EQ(value_of(y), 55);

    berth_counters counters = settled_counters(rig);
    EXPECT_EQ(counters.tasks_submitted, 22);
    EXPECT_EQ(counters.tasks_on_host + counters.tasks_on_device, 22);
    EXPECT_EQ(counters.tasks_replayed, 20);
    EXPECT_EQ(counters.tasks_in_graphs, with_graphs(rig, 20));
    EXPECT_EQ(counters.graph_launches, with_graphs(rig, 10));
    EXPECT_EQ(counters.graphs_built, with_graphs(rig, 1));
    EXPECT_EQ(counters.graph_tasks, 0);
}

TEST(a_launch_sees_what_was_written_elsewhere, ON_EVERY_MACHINE)
{
    berth_data *x = words_of(rig, 0);
    berth_data *y = words_of(rig, 0);
    berth_recording *recording = record_sums(rig, x, y);
    launch_times(recording, 1);
    ADD(rig, 100, .on = berth_exec_host(), BERTH_DEPS(berth_update(x)), .cost.seconds = SLOW);
    launch_times(recording, 1);
    if (rig->devices > 1)
        ADD(rig, 0, .on = berth_exec_device(1), BERTH_DEPS(berth_update(y)));
    launch_times(recording, 1);
    EXPECT_EQ(value_of(y), 1 + 102 + 103);
    EXPECT_EQ(settled_counters(rig).graphs_built, with_graphs(rig, 1));
}

TEST(a_graph_follows_data_that_were_evicted_and_came_back_elsewhere, ON_GPUS)
{
    RIG_START(rig, .devices = (int[]){0}, .device_count = 1,
              .device_budget = 3 * sizeof(uint32_t[WORDS]));
    berth_data *x = words_of(rig, 0);
    berth_data *y = words_of(rig, 0);
    berth_recording *recording = record_sums(rig, x, y);
    for (int round = 0; round < 4; round++) {
        launch_times(recording, 1);
        EXPECT_OK(berth_context_wait(rig->context));
        berth_data *crowd[] = {blank_words(rig), blank_words(rig), blank_words(rig)};
        ADD(rig, 9,
            BERTH_DEPS(berth_write(crowd[0]), berth_write(crowd[1]), berth_write(crowd[2])));
        void *taken;
        EXPECT_OK(berth_data_keep(crowd[round % 3], berth_place_device(0), &taken));
        launch_times(recording, 1);
        EXPECT_OK(berth_context_wait(rig->context));
        for (size_t index = 0; index < 3; index++)
            berth_data_destroy(crowd[index]);
    }
    EXPECT_EQ(value_of(y), 36);
    berth_counters counters = settled_counters(rig);
    EXPECT_AT_LEAST(counters.evictions, 8);
    EXPECT_AT_LEAST(counters.graph_updates, 1);
}

TEST(a_recording_larger_than_the_budget_still_runs, ON_GPUS)
{
    RIG_START(rig, .devices = (int[]){0}, .device_count = 1,
              .device_budget = 2 * sizeof(uint32_t[WORDS]));
    berth_data *all[] = {words_of(rig, 0), words_of(rig, 0), words_of(rig, 0), words_of(rig, 1)};
    berth_recording *recording = begin(rig);
    for (size_t index = 3; index--;)
        ADD(rig, 0, BERTH_DEPS(berth_read(all[index + 1]), berth_update(all[index])));
    launch_times(end(recording), 2);
    EXPECT_EQ(value_of(all[0]), 4);
    EXPECT_EQ(settled_counters(rig).graph_launches, 0);
}

TEST(new_arguments_are_for_later_launches_only, ON_EVERY_MACHINE)
{
    berth_data *x = words_of(rig, 0);
    berth_data *y = words_of(rig, 0);
    ADD(rig, 0, BERTH_DEPS(berth_update(x)), .cost.seconds = SLOW);
    berth_recording *recording = record_sums(rig, x, y);
    EXPECT_EQ(berth_recording_task_count(recording), 2);
    for (uint32_t addend = 1; addend <= 1000; addend *= 10) {
        struct job job = {.operand = addend, .modes = {BERTH_UPDATE}};
        EXPECT_OK(berth_recording_set_args(recording, 0, &job, sizeof job));
        launch_times(recording, 1);
    }
    EXPECT_EQ(value_of(y), 1 + 11 + 111 + 1111);
    berth_counters counters = settled_counters(rig);
    bool must_rebuild = rig->backend & ON_SPLIT; /* and then the last launch goes without */
    EXPECT_EQ(counters.graphs_built, with_graphs(rig, must_rebuild ? 3 : 1));
    EXPECT_EQ(counters.graph_updates, with_graphs(rig, must_rebuild ? 0 : 3));
}

TEST(cpu_tasks_and_bodies_that_opt_out_run_between_graphs, ON_EVERY_MACHINE)
{
    static const berth_kind live = JOB_KIND("live", .replayable = BERTH_OFF);
    berth_data *x = words_of(rig, 0);
    berth_data *y = words_of(rig, 0);
    berth_recording *sums = record_sums(rig, x, y);
    berth_recording *recording = begin(rig);
    launch_times(sums, 1);
    ADD(rig, 0, .on = berth_exec_host(), BERTH_DEPS(berth_read(y), berth_update(x)));
    launch_times(sums, 1);
    ADD(rig, 0, .kind = &live, BERTH_DEPS(berth_read(y), berth_write(x)));
    berth_recording_destroy(sums);
    EXPECT_EQ(berth_recording_task_count(end(recording)), 6);
    launch_times(recording, 2);
    EXPECT_EQ(value_of(x), 24);
    EXPECT_EQ(settled_counters(rig).graph_launches, with_graphs(rig, 4));
    EXPECT_OK(berth_recording_check(recording));
}

TEST(temporaries_and_scratch_belong_to_the_recording, ON_EVERY_MACHINE)
{
    berth_data *x = words_of(rig, 1);
    berth_recording *recording = begin(rig);
    berth_data *temporary = blank_words(rig);
    ADD(rig, 0, BERTH_DEPS(berth_read(x), berth_write(temporary)), .scratch_bytes = 1000);
    ADD(rig, 0, BERTH_DEPS(berth_read(temporary), berth_update(x)), .scratch_bytes = 3000);
    berth_data_destroy(temporary);
    launch_times(end(recording), 1);
    uint64_t allocations = settled_counters(rig).allocations;
    launch_times(recording, 4);
    berth_counters counters = settled_counters(rig);
    EXPECT_EQ(counters.graphs_built + counters.graph_updates, with_graphs(rig, 1));
    if (rig->devices)
        EXPECT_EQ(counters.allocations, allocations);
    EXPECT_EQ(value_of(x), 32);

    berth_recording_destroy(recording);
    berth_data_destroy(x);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_OK(berth_context_trim(rig->context));
    EXPECT_EQ(rig_counters(rig).device_bytes, 0);
}

TEST(copies_fills_and_reductions_are_in_the_graph, ON_EVERY_MACHINE)
{
    static const berth_box low = {.rank = 1, .extent = {WORDS / 2}};
    static const berth_box high = {.rank = 1, .origin = {WORDS / 2}, .extent = {WORDS / 2}};
    const uint32_t seven = 7;
    berth_data *x = words_of(rig, 0);
    berth_data *y = words_of(rig, 0);
    berth_data *total = blank_words(rig);
    EXPECT_OK(berth_data_reduce_by(total, BERTH_REDUCE_SUM, BERTH_UINT32));
    berth_recording *recording = begin(rig);
    EXPECT_OK(berth_data_fill(x, berth_const_view_of(&seven, sizeof seven), NULL));
    EXPECT_OK(berth_data_copy_box(y, &low, x, &high, NULL));
    EXPECT_OK(berth_data_copy_box(y, &high, y, &low, NULL));
    for (int contributor = 0; contributor < 11; contributor++)
        ADD(rig, 1, BERTH_DEPS(berth_read(y), berth_reduce(total)));
    launch_times(end(recording), 3);
    EXPECT_EQ(value_of(total), 3ULL * 11 * 8);
    EXPECT_EQ(settled_counters(rig).graph_launches, with_graphs(rig, 3));
}

/* Without peer access, the second task leaves the merge alone and in no graph. */
TEST(a_recording_reduces_what_fits_a_device_only_once, ON_PEERS | ON_NO_PEERS)
{
    RIG_START(rig, .device_budget = sizeof(uint32_t[WORDS]));
    berth_data *total = words_of(rig, 5);
    EXPECT_OK(berth_data_reduce_by(total, BERTH_REDUCE_SUM, BERTH_UINT32));
    berth_data *other = blank_words(rig);
    berth_recording *recording = begin(rig);
    ADD(rig, 3, .on = berth_exec_device(0), BERTH_DEPS(berth_reduce(total)));
    ADD(rig, 1, .on = berth_exec_device(1), BERTH_DEPS(berth_write(other)));
    launch_times(end(recording), 2);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(value_of(total), 11);
}

TEST(a_launch_fails_on_a_datum_whose_only_writer_was_refused, ON_GPUS)
{
    RIG_START(rig, .device_budget = sizeof(uint32_t[WORDS]));
    berth_data *x = words_of(rig, 1);
    berth_recording *recording = begin(rig);
    ADD(rig, 1, .on = berth_exec_device(0), BERTH_DEPS(berth_update(x)));
    end(recording);
    EXPECT_OK(berth_data_discard(x));
    EXPECT_OK(berth_context_wait(rig->context));

    void *address;
    berth_lease *lease;
    berth_data *hog = blank_words(rig);
    EXPECT_OK(berth_data_keep(hog, berth_place_device(0), &address));
    EXPECT_STATUS(berth_data_acquire(x, berth_place_device(0), BERTH_WRITE, &lease),
                  BERTH_ERROR_OUT_OF_MEMORY);
    EXPECT_OK(berth_data_unwrap(hog));
    launch_times(recording, 1);
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_UNINITIALIZED);
}

TEST(one_graph_spans_devices_that_are_peers, ON_PEERS | ON_NO_PEERS | ON_SPLIT)
{
    berth_data *x = words_of(rig, 0);
    berth_recording *recording = begin(rig);
    for (int device = 0; device < 4; device++)
        ADD(rig, 1, .on = berth_exec_device(device), BERTH_DEPS(berth_update(x)));
    launch_times(end(recording), 5);
    berth_counters counters = settled_counters(rig);
    EXPECT_EQ(value_of(x), 20);
    bool peers = !(rig->backend & ON_NO_PEERS);
    EXPECT_EQ(counters.graph_launches, peers ? 5 : 0);
    if (peers)
        EXPECT_EQ(counters.bytes_peer, 19 * sizeof(uint32_t[WORDS]));
}

TEST(data_that_the_host_rewrites_travel_within_the_graph, ON_EVERY_GPU)
{
    const uint64_t count = MIB / 2;
    RIG_START(rig, .devices = (int[]){0}, .device_count = 1);
    struct memory homes[2];
    berth_data *data[2];
    for (int nth = 0; nth < 2; nth++) {
        homes[nth] = caller_allocate(rig, MEMORY_PINNED, 0, count);
        EXPECT_OK(berth_data_wrap(rig->context, homes[nth].words, BERTH_SHAPE(uint32_t, count),
                                  &data[nth]));
    }
    berth_recording *recording = record_sums(rig, data[0], data[1]);
    for (uint32_t value = 10; value <= 20; value += 10) {
        ADD(rig, value, .on = berth_exec_host(),
            BERTH_DEPS(berth_write(data[0]), berth_write(data[1])));
        launch_times(recording, 1);
        EXPECT_OK(berth_context_wait(rig->context));
        EXPECT_EQ(homes[1].words[count - 1], 2 * value + 1);
    }
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(counters.graphs_built, 1);
    EXPECT_EQ(counters.bytes_up, 8 * MIB);
    EXPECT_EQ(counters.bytes_down, 8 * MIB);

    launch_times(recording, 2);
    EXPECT_EQ(settled_counters(rig).bytes_up, 8 * MIB);
    EXPECT_EQ(homes[1].words[0], 41 + 22 + 23);
}

static void *add_meanwhile(void *argument)
{
    void **pair = argument;
    ADD(pair[0], 5, BERTH_DEPS(berth_update(pair[1])));
    EXPECT_OK(berth_data_wait(pair[1]));
    return NULL;
}

TEST(other_threads_are_not_recorded, ON_REAL_THREADS)
{
    berth_data *x = words_of(rig, 0);
    berth_recording *recording = begin(rig);
    ADD(rig, 100, BERTH_DEPS(berth_update(x)));
    pthread_t thread;
    EXPECT_EQ(pthread_create(&thread, NULL, add_meanwhile, (void *[]){rig, x}), 0);
    pthread_join(thread, NULL);
    launch_times(end(recording), 2);
    EXPECT_EQ(value_of(x), 205);
}

TEST(a_fence_orders_a_callers_stream_after_a_launch, ON_EVERY_GPU)
{
    struct memory memory = caller_allocate(rig, MEMORY_PINNED, 0, WORDS);
    berth_stream stream = caller_stream(rig, 0);
    berth_data *x;
    EXPECT_OK(berth_data_wrap(rig->context, memory.words, BERTH_SHAPE(uint32_t, WORDS), &x));
    berth_recording *recording = begin(rig);
    ADD(rig, 3, BERTH_DEPS(berth_write(x)), .cost.seconds = SLOW);
    ADD(rig, 4, BERTH_DEPS(berth_update(x)));
    launch_times(end(recording), 1);
    EXPECT_OK(berth_context_fence(rig->context, stream));
    caller_synchronize(rig, stream);
    EXPECT_EQ(memory.words[WORDS - 1], 7);
}
