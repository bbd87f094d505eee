/* What a program might notice of replay, but must not. */
#include "tests/fixtures/heap_spy.h"
#include "tests/runtime/replay/stage.h"

static const berth_kind willing = JOB_KIND("willing", .replayable = BERTH_ON);

static void add_stretch(struct rig *rig, berth_data *x, uint64_t scratch_bytes)
{
    for (int step = 0; step < 4; step++)
        ADD(rig, 1, .kind = &willing, .scratch_bytes = scratch_bytes, BERTH_DEPS(berth_update(x)));
}

/* Returns the sum. */
static uint32_t add_until_replayed(struct rig *rig, berth_data *x, uint64_t scratch_bytes)
{
    uint64_t before = rig_counters(rig).tasks_replayed;
    uint32_t rounds = 0;
    for (; settled_counters(rig).tasks_replayed == before; rounds++) {
        EXPECT_AT_MOST(rounds, 100);
        add_stretch(rig, x, scratch_bytes);
    }
    return 4 * rounds;
}

TEST(trimming_gives_back_the_scratch_of_automatic_replay, ON_STEPPED)
{
    berth_data *x = words_of(rig, 0);
    EXPECT_OK(berth_context_wait(rig->context));
    uint64_t device_bytes = rig_counters(rig).device_bytes;
    uint32_t sum = add_until_replayed(rig, x, 64 * KIB);
    EXPECT_OK(berth_context_trim(rig->context));
    EXPECT_EQ(rig_counters(rig).device_bytes, device_bytes);

    sum += add_until_replayed(rig, x, 64 * KIB);
    EXPECT_EQ(value_of(x), sum);
}

TEST(the_scratch_of_automatic_replay_makes_way, ON_H100X1)
{
    RIG_START(rig, .device_budget = 64 * KIB);
    berth_data *x = words_of(rig, 0);
    uint32_t sum = add_until_replayed(rig, x, 16 * KIB);
    ADD(rig, 1, .scratch_bytes = 63 * KIB, BERTH_DEPS(berth_update(x)));
    sum += 1 + add_until_replayed(rig, x, 16 * KIB);
    EXPECT_EQ(value_of(x), sum);
}

TEST(data_may_go_while_their_graphs_are_still_to_be_built, ON_PEERS)
{
    uint64_t built = 0;
    for (uint32_t pairs = 36; pairs < 50; pairs++) {
        RIG_START(rig, .window = 16, .workers = 1);
        berth_data *x = words_of(rig, 0);
        berth_data *y = words_of(rig, 0);
        for (uint32_t pair = 0; pair < pairs; pair++) {
            ADD(rig, 1, .kind = &willing, .on = berth_exec_device(0), BERTH_DEPS(berth_update(x)));
            ADD(rig, 0, .kind = &willing, .on = berth_exec_device(1),
                BERTH_DEPS(berth_read(x), berth_write(y)));
        }
        berth_data_destroy(x);
        berth_data_destroy(y);
        EXPECT_OK(berth_context_trim(rig->context));
        berth_counters counters = settled_counters(rig);
        EXPECT_EQ(counters.graph_tasks, 0);
        built += counters.graphs_built;
    }
    EXPECT_AT_LEAST(built, rig_is_stepped(rig));
}

static void replay_and_destroy(struct rig *rig, uint64_t scratch_bytes)
{
    berth_data *x = words_of(rig, 0);
    berth_recording *recording = begin(rig);
    add_stretch(rig, x, scratch_bytes);
    launch_times(end(recording), 2);
    EXPECT_OK(berth_recording_repeat(recording, 2));
    berth_recording_destroy(recording);
    add_until_replayed(rig, x, scratch_bytes);
    berth_data_destroy(x);
    EXPECT_OK(berth_context_wait(rig->context));
}

TEST(recordings_and_refrains_that_come_and_go_leave_nothing, ON_H100X1)
{
    uint64_t live_bytes[2];
    for (int half = 0; half < 2; half++) {
        for (uint64_t round = 0; round < 200; round++)
            replay_and_destroy(rig, round % 2 * 64);
        live_bytes[half] = heap_use().live_bytes;
    }
    EXPECT_AT_MOST(live_bytes[1], live_bytes[0]);
}
