/* What a recording names may be destroyed or changed at any time, and so may the recording. */
#include "tests/runtime/replay/stage.h"

#include <stdlib.h>
#include <unistd.h>

static berth_tiling *halves_of(berth_data *data)
{
    berth_tiling *tiling;
    EXPECT_OK(berth_data_split(data, &(berth_tiling_desc){.axis[0].count = 2}, &tiling));
    return tiling;
}

static void add_twice(struct rig *rig, berth_data *x)
{
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
}

TEST(a_temporary_may_have_tiles, ON_ALL)
{
    for (int destroys_tiling = 0; destroys_tiling < 2; destroys_tiling++) {
        berth_data *x = words_of(rig, 0);
        berth_recording *inner = begin(rig);
        berth_data *temporary = blank_words(rig);
        berth_tiling *tiling = halves_of(temporary);
        for (uint64_t half = 0; half < 2; half++)
            ADD(rig, 3, BERTH_DEPS(berth_write(berth_tiling_tile(tiling, half))));
        if (destroys_tiling)
            berth_tiling_destroy(tiling);
        ADD(rig, 0, BERTH_DEPS(berth_read(temporary), berth_update(x)));
        berth_data_destroy(temporary);
        launch_times(end(inner), 2);

        berth_recording *outer = begin(rig);
        launch_times(inner, 1);
        EXPECT_OK(berth_recording_repeat(inner, 2));
        berth_recording_destroy(inner);
        EXPECT_OK(berth_recording_repeat(end(outer), 2));
        berth_recording_destroy(outer);
        EXPECT_EQ(value_of(x), 24);
    }
}

TEST(a_tiling_may_go_before_or_after_the_recording_that_names_it, ON_ALL)
{
    berth_data *x = words_of(rig, 0);
    berth_recording *recordings[2];
    for (int during = 0; during < 2; during++) {
        berth_tiling *tiling = halves_of(x);
        recordings[during] = begin(rig);
        add_twice(rig, berth_tiling_tile(tiling, 0));
        add_twice(rig, berth_tiling_tile(tiling, 1));
        if (during)
            berth_tiling_destroy(tiling);
        launch_times(end(recordings[during]), 2);
        if (!during)
            berth_tiling_destroy(tiling);
    }
    EXPECT_ERROR(berth_recording_launch(recordings[0]), BERTH_ERROR_INVALID, "[0]", "destroyed");
    launch_times(recordings[1], 1);
    EXPECT_EQ(value_of(x), 10);
    berth_data_destroy(x);
    EXPECT_ERROR(berth_recording_launch(recordings[1]), BERTH_ERROR_INVALID, "destroyed");
}

TEST(a_recording_keeps_its_groups_and_the_files_that_it_closes, ON_ALL)
{
    char path[] = "/tmp/berth-replay-XXXXXX";
    close(mkstemp(path));
    berth_file *file;
    berth_group *group;
    EXPECT_OK(berth_file_open(rig->context, path, BERTH_FILE_CREATE, &file));
    unlink(path);
    EXPECT_OK(berth_group_create(rig->context, &group));
    berth_data *x = words_of(rig, 0);
    berth_data *y = blank_words(rig);
    berth_recording *recording = begin(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x)), .group = group);
    ADD(rig, 1, BERTH_DEPS(berth_update(x)), .group = group);
    EXPECT_OK(berth_file_write(file, 0, x, &(berth_operation_desc){.group = group}));
    EXPECT_OK(berth_file_read(file, 0, WORDS * sizeof(uint32_t), y, NULL));
    berth_group_destroy(group);
    berth_file_close(file);
    launch_times(end(recording), 3);
    berth_recording_destroy(recording);
    EXPECT_EQ(value_of(y), 6);
}

TEST(wrapped_data_are_not_temporaries, ON_NONE | ON_H100X1)
{
    uint32_t words[WORDS] = {0};
    berth_data *x;
    berth_data_desc desc = {"x", BERTH_SHAPE(uint32_t, WORDS), .memory = words};
    EXPECT_OK(berth_data_define(rig->context, &desc, &x));
    berth_recording *recording = begin(rig);
    add_twice(rig, x);
    berth_data_destroy(x);
    EXPECT_ERROR(berth_recording_end(recording), BERTH_ERROR_INVALID, "\"x\"", "destroyed");
    EXPECT_OK(berth_context_wait(rig->context));
}

static void fail_to_unwrap(berth_data *data)
{
    berth_lease *lease;
    EXPECT_OK(berth_data_acquire(data, berth_place_host(), BERTH_WRITE, &lease));
    EXPECT_STATUS(berth_data_unwrap(data), BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_lease_release(lease));
}

static berth_recording *record_write(struct rig *rig, berth_data *data)
{
    berth_recording *recording = begin(rig);
    ADD(rig, 1, BERTH_DEPS(berth_write(data)));
    return end(recording);
}

/* Some of the later data come to lie at the address of the one that is gone. */
TEST(an_unwrap_that_fails_restores_only_its_own_datum, ON_NONE | ON_H100X1)
{
    berth_data *gone = blank_words(rig);
    berth_recording *bereft = record_write(rig, gone);
    berth_data_destroy(gone);
    for (int round = 0; round < 200; round++) {
        EXPECT_OK(berth_context_wait(rig->context));
        berth_data *later = blank_words(rig);
        fail_to_unwrap(later);
        berth_recording *whole = record_write(rig, later);
        fail_to_unwrap(later);
        EXPECT_OK(berth_recording_launch(whole));
        EXPECT_ERROR(berth_recording_launch(bereft), BERTH_ERROR_INVALID, "destroyed");
        berth_recording_destroy(whole);
        berth_data_destroy(later);
    }
}

static void contribute(struct rig *rig, berth_data *total, uint32_t value)
{
    ADD(rig, value, BERTH_DEPS(berth_reduce(total)));
}

TEST(a_launch_reduces_by_the_reducer_of_its_own_time, ON_ALL)
{
    berth_data *total = words_of(rig, 1);
    berth_recording *recording = begin(rig);
    EXPECT_OK(berth_data_reduce_by(total, BERTH_REDUCE_SUM, BERTH_UINT32));
    contribute(rig, total, 10);
    EXPECT_OK(berth_data_reduce_by(total, BERTH_REDUCE_SUM, BERTH_UINT32));
    EXPECT_ERROR(berth_data_reduce_by(total, BERTH_REDUCE_MAX, BERTH_UINT32), BERTH_ERROR_INVALID,
                 "recording");
    launch_times(end(recording), 2);
    EXPECT_OK(berth_data_reduce_by(total, BERTH_REDUCE_MAX, BERTH_UINT32));
    launch_times(recording, 1);
    EXPECT_EQ(value_of(total), 21);
}

static void destroy_recording(void *user)
{
    berth_recording_destroy(*(berth_recording **)user);
}

/* Its release destroys a recording, as that of an object which owns both would. */
static berth_data *owner_of(struct rig *rig, berth_recording **recording)
{
    berth_data *data;
    berth_data_desc desc = {
        .shape = BERTH_SHAPE(uint32_t, WORDS), .release = destroy_recording, .user = recording};
    EXPECT_OK(berth_data_define(rig->context, &desc, &data));
    ADD(rig, 0, BERTH_DEPS(berth_write(data)));
    return data;
}

TEST(a_release_callback_may_destroy_a_recording, ON_ALL)
{
    berth_recording *recordings[2];
    berth_data *owners[2];
    berth_data *total = words_of(rig, 0);
    EXPECT_OK(berth_data_reduce_by(total, BERTH_REDUCE_SUM, BERTH_UINT32));
    for (int index = 0; index < 2; index++) {
        owners[index] = owner_of(rig, &recordings[index]);
        recordings[index] = begin(rig);
        berth_data *temporary = words_of(rig, 1);
        berth_tiling *tiling = halves_of(temporary);
        add_twice(rig, owners[index]);
        contribute(rig, total, 1);
        add_twice(rig, berth_tiling_tile(tiling, 0));
        berth_tiling_destroy(tiling);
        berth_data_destroy(temporary);
        launch_times(end(recordings[index]), 2);
    }
    berth_data_destroy(owners[0]);
    EXPECT_EQ(value_of(total), 4);
    EXPECT_OK(rig_stop(rig));
}

TEST(a_loop_outlives_its_last_condition, ON_ALL)
{
    berth_data *x = words_of(rig, 0);
    berth_recording *recording = begin(rig);
    add_twice(rig, x);
    end(recording);
    for (uint32_t round = 0; round < 4; round++) {
        berth_data *condition = word_of(rig, round % 2);
        EXPECT_OK(berth_recording_repeat_while(recording, condition, 3));
        berth_data_destroy(condition);
        EXPECT_OK(berth_context_wait(rig->context));
    }
    EXPECT_EQ(value_of(x), 12);
}
