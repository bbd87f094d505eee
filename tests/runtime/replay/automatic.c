/* Replay that the program does not ask for. */
#include "tests/runtime/replay/stage.h"

static const berth_kind willing = JOB_KIND("willing", .replayable = BERTH_ON);

enum {
    STRETCH = 8,
    ROUNDS = 60
};

static void add_stretch(struct rig *rig, const berth_kind *kind, berth_data *x, berth_data *y,
                        uint32_t addend)
{
    for (int step = 0; step < STRETCH / 2; step++) {
        ADD(rig, addend, .kind = kind, BERTH_DEPS(berth_update(x)));
        ADD(rig, 0, .kind = kind, BERTH_DEPS(berth_read(x), berth_write(y)));
    }
}

/* Returns how many tasks were replayed. */
static uint64_t run_rounds(struct rig *rig, const berth_kind *kind, bool varied)
{
    berth_data *x = words_of(rig, 0);
    berth_data *y = words_of(rig, 0);
    uint32_t expected = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        add_stretch(rig, kind, x, y, varied ? round : 1);
        expected += (varied ? round : 1) * STRETCH / 2;
        EXPECT_EQ(value_of(y), expected);
    }
    berth_counters counters = settled_counters(rig);
    EXPECT_EQ(counters.tasks_submitted, 2 + ROUNDS * STRETCH);
    EXPECT_EQ(counters.tasks_on_device, counters.tasks_submitted);
    return counters.tasks_replayed;
}

/* With real threads, a pause of the submitter's lets held tasks go. */
TEST(a_stretch_between_waits_is_replayed_once_that_would_have_paid, ON_EVERY_STEPPED)
{
    uint64_t replayed = run_rounds(rig, &willing, false);
    EXPECT_AT_LEAST(replayed, (ROUNDS - 20ULL) * STRETCH);
    EXPECT_AT_MOST(replayed, (ROUNDS - 14ULL) * STRETCH);
    EXPECT_EQ(rig_counters(rig).graphs_built, 1);
}

TEST(bodies_are_not_replayed_unless_their_kind_says_so, ON_GPUS)
{
    EXPECT_EQ(run_rounds(rig, &job_kind, false), 0);
}

TEST(tasks_whose_arguments_differ_are_not_replayed, ON_GPUS)
{
    EXPECT_EQ(run_rounds(rig, &willing, true), 0);
}

TEST(automatic_replay_can_be_turned_off, ON_GPUS)
{
    RIG_START(rig, .auto_replay = BERTH_OFF);
    EXPECT_EQ(run_rounds(rig, &willing, false), 0);
}

TEST(an_unbroken_loop_is_replayed_and_may_change_anywhere, ON_EVERY_GPU)
{
    RIG_START(rig, .window = 256);
    berth_data *x = words_of(rig, 0);
    berth_data *y = words_of(rig, 0);
    uint32_t expected = 0;
    for (int attempt = 0; attempt < 3 || (attempt < 100 && !rig_counters(rig).tasks_replayed);
         attempt++) {
        for (int round = 0; round < 301; round++)
            add_stretch(rig, &willing, x, y, 1);
        add_stretch(rig, &willing, x, y, 1000);
        expected += 1301 * STRETCH / 2;
    }
    EXPECT_EQ(value_of(y), expected);
    EXPECT_AT_LEAST(settled_counters(rig).tasks_replayed, 64);

    berth_data_destroy(x);
    EXPECT_EQ(settled_counters(rig).graph_tasks, 0);
}

TEST(a_task_is_not_held_up_by_a_lease_that_it_does_not_need, ON_EVERY_STEPPED)
{
    berth_data *x = words_of(rig, 0);
    berth_data *y = words_of(rig, 0);
    berth_lease *lease = NULL;
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        if (round == ROUNDS)
            EXPECT_OK(berth_data_acquire(x, berth_place_host(), BERTH_UPDATE, &lease));
        for (int step = 0; step < STRETCH; step++)
            ADD(rig, 1, .kind = &willing, .on = berth_exec_device(0),
                BERTH_DEPS(berth_update(step % 2 ? x : y)));
        EXPECT_EQ(value_of(y), round * STRETCH / 2);
    }
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_AT_LEAST(settled_counters(rig).tasks_replayed, STRETCH);
}

TEST(the_graphs_that_are_kept_are_bounded, ON_H100X1)
{
    berth_data *x = words_of(rig, 0);
    berth_data *y = words_of(rig, 0);
    for (uint32_t addend = 0; addend < 40; addend++)
        for (int round = 0; round < 25; round++) {
            add_stretch(rig, &willing, x, y, addend);
            EXPECT_OK(berth_data_wait(y));
        }
    berth_counters counters = settled_counters(rig);
    EXPECT_EQ(counters.graphs_built, 40);
    EXPECT_EQ(counters.graph_tasks, 32ULL * STRETCH);
}
