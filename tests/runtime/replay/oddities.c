/* Recordings of tasks, and loops on conditions, that are out of the ordinary. */
#include "tests/runtime/replay/stage.h"

#include <stddef.h>
#include <string.h>

TEST(a_graph_takes_tokens_empty_data_and_empty_boxes, ON_ALL)
{
    static const berth_box nothing = {.rank = 1, .origin = {3}};
    berth_data *x = words_of(rig, 0);
    berth_data *unwritten = blank_words(rig);
    berth_data *token;
    berth_data *empty;
    EXPECT_OK(berth_data_create_token(rig->context, &token));
    EXPECT_OK(berth_data_create(rig->context, BERTH_SHAPE(uint32_t, 0), &empty));
    berth_recording *recording = begin(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x), berth_update(token), berth_update(empty)));
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind));
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind,
                           BERTH_DEPS(berth_within(berth_update(unwritten), &nothing))));
    EXPECT_OK(berth_data_copy_box(x, &nothing, unwritten, &nothing, NULL));
    EXPECT_OK(berth_data_fill(empty, berth_const_view_of(&(uint32_t){1}, 4), NULL));
    EXPECT_OK(berth_data_discard(empty));
    ADD(rig, 1, BERTH_DEPS(berth_update(x), berth_read(token), berth_read(empty)));
    berth_data_destroy(token);
    berth_data_destroy(empty);
    launch_times(end(recording), 2);
    EXPECT_OK(berth_recording_repeat(recording, 3));
    EXPECT_OK(berth_recording_repeat_while(recording, word_of(rig, 1), 2));
    EXPECT_EQ(value_of(x), 14);
    EXPECT_OK(berth_recording_check(recording));
    EXPECT_STATUS(SUBMIT_ADD(rig, 0, BERTH_DEPS(berth_read(unwritten))), BERTH_ERROR_UNINITIALIZED);
}

struct bulky {
    struct job job;
    uint64_t last;
    char padding[1 << 17];
};

static berth_status check_args(berth_task *task)
{
    const char *args = berth_task_args(task);
    const struct bulky *bulky = (const struct bulky *)args;
    if ((uintptr_t)args % 16 || args[bulky->last] != (char)bulky->job.operand)
        return berth_task_fail(task, "its arguments are misaligned or cut short");
    return BERTH_OK;
}

static berth_status bulky_on_cuda(berth_task *task)
{
    return check_args(task) == BERTH_OK ? job_on_cuda(task) : BERTH_ERROR_TASK;
}

static berth_status bulky_on_cpu(berth_task *task)
{
    return check_args(task) == BERTH_OK ? job_on_cpu(task) : BERTH_ERROR_TASK;
}

static void set_operand(struct bulky *args, uint64_t size, char operand)
{
    args->job = (struct job){.operand = (uint32_t)operand, .modes = {BERTH_UPDATE}};
    args->last = size - 1;
    ((char *)args)[args->last] = operand;
}

TEST(arguments_of_any_size_are_whole_and_aligned, ON_ALL)
{
    static const berth_kind kind = {"bulky", .cuda = bulky_on_cuda, .cpu = bulky_on_cpu};
    static const uint64_t sizes[] = {1001, 65534, 65535, 65536, 70001};
    static struct bulky args;
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        berth_data *x = words_of(rig, 0);
        berth_data *y = words_of(rig, 0);
        const berth_dep deps[] = {berth_update(x), berth_read(y)};
        berth_recording *recording = begin(rig);
        set_operand(&args, sizes[index], 1);
        for (uint64_t count = 1; count <= 2; count++)
            EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, .args = &args,
                                   .args_size = sizes[index], .deps = deps, .dep_count = count));
        launch_times(end(recording), 1);
        set_operand(&args, sizes[index], 10);
        EXPECT_OK(berth_recording_set_args(recording, 1, &args, sizes[index]));
        launch_times(recording, 1);
        EXPECT_EQ(value_of(x), 13);
        EXPECT_OK(berth_recording_check(recording));
    }
}

TEST(older_descriptors_are_recorded_at_their_own_sizes, ON_NONE | ON_H100X1)
{
    struct old_dep {
        char bytes[offsetof(berth_dep, reach)];
    } deps[2];
    berth_data *x = words_of(rig, 0);
    const berth_dep given[] = {berth_update(x), berth_read(words_of(rig, 5))};
    for (int index = 0; index < 2; index++)
        memcpy(&deps[index], &given[index], sizeof deps[index]);
    struct job job = {.modes = {BERTH_UPDATE, BERTH_READ}};
    berth_kind kind = JOB_KIND("old", .replayable = BERTH_OFF);
    berth_task_desc desc = {&kind, BERTH_ARGS(job), .deps = (const berth_dep *)deps, .dep_count = 2,
                            .partition = (const berth_partition *)&desc};
    berth_task_sizes sizes = {offsetof(berth_task_desc, partition), offsetof(berth_kind, hybrid),
                              sizeof(berth_kernel), sizeof *deps};
    berth_recording *recording = begin(rig);
    for (int count = 0; count < 2; count++)
        EXPECT_OK(berth_task_submit_sized(rig->context, &desc, sizes));
    launch_times(end(recording), 2);
    EXPECT_EQ(value_of(x), 20);
    EXPECT_EQ(settled_counters(rig).graph_launches, with_graphs(rig, 2));
}

TEST(a_condition_may_be_a_tile, ON_ALL)
{
    for (uint64_t form = 0; form < 4; form++) {
        berth_data *x = words_of(rig, 0);
        berth_data *counts = words_of(rig, 6);
        berth_tiling *tiling;
        berth_tiling_desc desc = {.axis[0] = {.extent = 1, .halo = form & 1}};
        EXPECT_OK(berth_data_split(counts, &desc, &tiling));
        berth_data *count = berth_tiling_tile(tiling, 9);
        berth_recording *recording = begin(rig);
        ADD(rig, 1, BERTH_DEPS(berth_update(x)));
        ADD(rig, UINT32_MAX, BERTH_DEPS(berth_update(form & 2 ? counts : count)));
        EXPECT_OK(berth_recording_repeat_while(end(recording), count, 100));
        EXPECT_EQ(value_of(x), 6);
    }
}

TEST(a_condition_may_be_a_reduction_and_a_temporary, ON_ALL)
{
    berth_data *x = words_of(rig, 0);
    berth_data *count = word_of(rig, 1);
    EXPECT_OK(berth_data_discard(count));
    EXPECT_OK(berth_data_reduce_by(count, BERTH_REDUCE_SUM, BERTH_UINT32));
    berth_recording *body = begin(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    ADD(rig, UINT32_MAX, BERTH_DEPS(berth_reduce(count)));
    EXPECT_STATUS(berth_recording_repeat_while(end(body), count, 9), BERTH_ERROR_UNINITIALIZED);

    berth_recording *outer = begin(rig);
    ADD(rig, 4, BERTH_DEPS(berth_write(count)));
    EXPECT_OK(berth_recording_repeat_while(body, count, UINT64_MAX));
    berth_data_destroy(count);
    launch_times(end(outer), 3);
    EXPECT_EQ(value_of(x), 12);
}

TEST(a_tile_of_a_discarded_datum_cannot_be_read, ON_NONE | ON_H100X1)
{
    berth_data *x = words_of(rig, 0);
    berth_tiling *tiling;
    EXPECT_OK(berth_data_split(x, &(berth_tiling_desc){.axis[0].count = 2}, &tiling));
    begin(rig);
    EXPECT_OK(berth_data_discard(x));
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(berth_tiling_tile(tiling, 0)))),
                 BERTH_ERROR_UNINITIALIZED, "[0]", "discarded");
}

TEST(a_timing_only_machine_takes_every_counted_turn, ON_H100X1)
{
    berth_machine_desc desc = backend_describe(rig->backend);
    desc.sim_timing_only = BERTH_ON;
    rig_remake(rig, &desc);
    berth_data *x = words_of(rig, 0);
    berth_recording *recording = begin(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    EXPECT_OK(berth_recording_repeat(end(recording), 7));
    EXPECT_EQ(settled_counters(rig).tasks_in_graphs, 14);

    uint32_t holds = 1;
    berth_data *condition;
    EXPECT_OK(berth_data_wrap(rig->context, &holds, BERTH_SHAPE(uint32_t, 1), &condition));
    EXPECT_OK(berth_recording_repeat_while(recording, condition, 3));
    EXPECT_EQ(settled_counters(rig).tasks_in_graphs, 20);
}
