/* Many threads that record, launch, wait and destroy in one context. */
#include "places/machine.h"
#include "support/random.h"
#include "tests/fixtures/heap_spy.h"
#include "tests/runtime/replay/stage.h"

#include <berth/reduction.h>
#include <pthread.h>
#include <unistd.h>

enum {
    THREADS = 4
};

static const berth_kind willing = JOB_KIND("willing", .replayable = BERTH_ON);

struct crew {
    struct rig *rig;
    berth_data *total;
    _Atomic uint32_t expected; /* in that */
    _Atomic int working;
};

struct hand {
    pthread_t thread;
    struct crew *crew;
    void (*work)(struct hand *hand);
    uint64_t random;
};

static void *hand_main(void *argument)
{
    struct hand *hand = argument;
    hand->work(hand);
    hand->crew->working--;
    return NULL;
}

static void meddle(struct rig *rig, uint64_t *random)
{
    uint64_t choice = random_below(random, 8);
    if (choice == 0)
        EXPECT_OK(berth_context_trim(rig->context));
    else if (choice == 1)
        rig_counters(rig);
    else
        EXPECT_OK(berth_context_wait(rig->context));
}

/* This thread waits for everything again and again meanwhile. */
static void run_crew(struct rig *rig, int count, void (*work)(struct hand *hand))
{
    heap_watch(false);
    struct crew crew = {rig, words_of(rig, 0), .working = count};
    struct hand hands[THREADS];
    for (int index = 0; index < count; index++) {
        hands[index] = (struct hand){.crew = &crew, .work = work, .random = (uint64_t)index + 1};
        EXPECT_EQ(pthread_create(&hands[index].thread, NULL, hand_main, &hands[index]), 0);
    }
    for (uint64_t random = 1; crew.working;) {
        meddle(rig, &random);
        usleep((useconds_t)random_below(&random, 40000));
    }
    for (int index = 0; index < count; index++)
        pthread_join(hands[index].thread, NULL);
    EXPECT_EQ(value_of(crew.total), crew.expected);
    heap_watch(true);
}

static berth_exec draw_exec(struct hand *hand)
{
    int choice = (int)random_below(&hand->random, (uint64_t)hand->crew->rig->devices + 1);
    return choice ? berth_exec_device(choice - 1) : berth_exec_auto();
}

/* It adds task 0's operand, at first 1, to its own datum, and 1 to the total. */
static berth_recording *record_additions(struct hand *hand, berth_data *own, berth_group *group)
{
    struct rig *rig = hand->crew->rig;
    berth_exec on = draw_exec(hand);
    berth_exec then_on = random_below(&hand->random, 2) ? on : draw_exec(hand);
    berth_recording *recording = begin(rig);
    ADD(rig, 1, .on = on, .group = group, BERTH_DEPS(berth_update(own)));
    berth_data *one = blank_words(rig);
    ADD(rig, 1, .on = on, .group = group, .scratch_bytes = 64, BERTH_DEPS(berth_write(one)),
        .kind = random_below(&hand->random, 2) ? &job_kind : &job_kind_with_word);
    ADD(rig, 0, .on = then_on, .group = group,
        BERTH_DEPS(berth_read(one), berth_update(hand->crew->total)));
    berth_data_destroy(one);
    return end(recording);
}

static void set_addend(struct rig *rig, berth_recording *recording, berth_data *own,
                       uint32_t addend)
{
    struct job job = {.operand = addend};
    describe_job(rig, &job, BERTH_TASK(BERTH_DEPS(berth_update(own))));
    EXPECT_OK(berth_recording_set_args(recording, 0, &job, sizeof job));
}

static void use_a_recording(struct hand *hand)
{
    struct rig *rig = hand->crew->rig;
    berth_data *own = words_of(rig, 0);
    berth_group *group = NULL;
    if (random_below(&hand->random, 2))
        EXPECT_OK(berth_group_create(rig->context, &group));
    berth_recording *recording = record_additions(hand, own, group);
    uint32_t addend = 1;
    uint32_t expected = 0;
    for (uint64_t left = random_below(&hand->random, 12); left; left--) {
        uint64_t choice = random_below(&hand->random, 8);
        uint32_t turns = choice ? 1 : 3;
        if (choice == 1 || choice == 2)
            set_addend(rig, recording, own, ++addend);
        EXPECT_OK(berth_recording_repeat(recording, turns));
        expected += turns * addend;
        hand->crew->expected += turns;
        if (choice == 3)
            EXPECT_EQ(value_of(own), expected);
        if (choice == 4 && group)
            EXPECT_OK(berth_group_wait(group));
        if (choice == 5)
            EXPECT_OK(berth_recording_check(recording));
    }
    berth_group_destroy(group);
    berth_recording_destroy(recording);
    if (random_below(&hand->random, 2))
        EXPECT_EQ(value_of(own), expected);
    berth_data_destroy(own);
}

static void use_recordings(struct hand *hand)
{
    for (uint64_t round = 0; round < scaled(25); round++)
        use_a_recording(hand);
}

TEST(threads_make_launch_and_destroy_recordings_at_once, ON_REAL_THREADS | ON_H100X1)
{
    run_crew(rig, THREADS, use_recordings);
    EXPECT_AT_LEAST(settled_counters(rig).graph_launches, with_graphs(rig, 1));
    EXPECT_EQ(rig_counters(rig).graph_tasks, 0);
}

TEST(threads_that_have_cores_to_spare_spin_in_their_waits, ON_THREADED)
{
    EXPECT_OK(rig_stop(rig));
    rig->machine->cores = rig->devices + 2 * THREADS;
    RIG_START(rig, .launchers = 1);
    run_crew(rig, THREADS, use_recordings);
    EXPECT_AT_LEAST(settled_counters(rig).graph_launches, 1);
}

TEST(threads_launch_recordings_with_little_memory_and_a_small_window, ON_THREADED | ON_CUDA)
{
    RIG_START(rig, .window = 4, .device_budget = 1536);
    run_crew(rig, THREADS, use_recordings);
    EXPECT_AT_LEAST(settled_counters(rig).tasks_replayed, 1);
}

/* It ends at any point, so that data go while tasks are held or their graph is being built. */
static void repeat_a_stretch(struct hand *hand)
{
    struct rig *rig = hand->crew->rig;
    berth_data *x = words_of(rig, 0);
    berth_data *y = words_of(rig, 0);
    berth_exec on = draw_exec(hand);
    berth_exec then_on = draw_exec(hand);
    uint32_t pairs =
        120 + (uint32_t)random_below(&hand->random, 1ULL << 2 * random_below(&hand->random, 6));
    for (uint32_t pair = 0; pair < pairs; pair++) {
        ADD(rig, 1, .kind = &willing, .on = on, .scratch_bytes = 64, BERTH_DEPS(berth_update(x)));
        ADD(rig, 0, .kind = &willing, .on = then_on, BERTH_DEPS(berth_read(x), berth_write(y)));
    }
    ADD(rig, 0, BERTH_DEPS(berth_read(y), berth_update(hand->crew->total)));
    hand->crew->expected += pairs;
    berth_data_destroy(x);
    berth_data_destroy(y);
}

static void repeat_stretches(struct hand *hand)
{
    for (uint64_t round = 0; round < scaled(20); round++)
        repeat_a_stretch(hand);
}

TEST(one_thread_repeats_itself_while_another_waits, ON_THREADED | ON_CUDA)
{
    RIG_START(rig, .window = 64);
    run_crew(rig, 1, repeat_stretches);
    EXPECT_EQ(settled_counters(rig).graph_tasks, 0);
}

/* Whatever the order, the sequence repeats. */
static void add_alike(struct hand *hand)
{
    for (uint64_t round = 0; round < scaled(1500); round++) {
        ADD(hand->crew->rig, 1, .kind = &willing, BERTH_DEPS(berth_update(hand->crew->total)));
        hand->crew->expected++;
        if (random_below(&hand->random, 1000) == 0)
            meddle(hand->crew->rig, &hand->random);
    }
}

TEST(threads_that_submit_one_task_share_its_refrain, ON_THREADED | ON_CUDA | ON_H100X1)
{
    RIG_START(rig, .window = 64);
    run_crew(rig, THREADS, add_alike);
    berth_counters counters = settled_counters(rig);
    EXPECT_EQ(counters.tasks_submitted, 1 + THREADS * scaled(1500));
    EXPECT_EQ(counters.tasks_on_device, counters.tasks_submitted);
}

static berth_status replay_somehow(struct hand *hand, berth_recording *recording, berth_data *own)
{
    uint64_t choice = random_below(&hand->random, 4);
    if (choice)
        return berth_recording_repeat(recording, choice);
    berth_status status = BERTH_OK;
    for (int step = 0; step < 64 && status == BERTH_OK; step++)
        status = SUBMIT_ADD(hand->crew->rig, 1, .kind = &willing, BERTH_DEPS(berth_update(own)));
    return status;
}

struct victim {
    struct hand hand;
    berth_data *own;
    berth_recording *recording;
};

static void *replay_until_the_fault(void *argument)
{
    struct victim *victim = argument;
    berth_status status = BERTH_OK;
    while (status == BERTH_OK)
        status = replay_somehow(&victim->hand, victim->recording, victim->own);
    EXPECT_STATUS(status, BERTH_ERROR_DEVICE_FAULT);
    berth_recording_destroy(victim->recording);
    berth_data_destroy(victim->own);
    return NULL;
}

TEST(a_fault_frees_every_thread_that_is_replaying, ON_H100X1_THREADED)
{
    for (uint64_t seed = 1; seed <= scaled(10); seed++) {
        RIG_START(rig, .window = 32, .workers = 1);
        struct crew crew = {rig, .total = words_of(rig, 0)};
        struct victim victims[THREADS];
        for (uint64_t index = 0; index < THREADS; index++) {
            struct victim *each = &victims[index];
            *each = (struct victim){{.crew = &crew, .random = seed * THREADS + index},
                                    .own = words_of(rig, 0)};
            each->recording = record_additions(&each->hand, each->own, NULL);
            EXPECT_EQ(pthread_create(&each->hand.thread, NULL, replay_until_the_fault, each), 0);
        }
        usleep((useconds_t)(seed % 10 * 3000));
        EXPECT_OK(berth_sim_fault_device(rig->machine, 0));
        for (int index = 0; index < THREADS; index++)
            pthread_join(victims[index].hand.thread, NULL);
        EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
        rig_reset(rig, seed);
    }
}
