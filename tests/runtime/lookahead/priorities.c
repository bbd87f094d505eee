/* A caller's priorities, against the order that Berth would choose. */
#include "tests/runtime/lookahead/tiles.h"

enum {
    CHAINS = 24,
    LENGTH = 4,
    ROOM = 8,
    URGENT_CHAIN = CHAINS - 2
};

static int chains_run[CHAINS * LENGTH], tasks_run;

static berth_status note_chain(berth_task *task)
{
    EXPECT(tasks_run < CHAINS * LENGTH);
    chains_run[tasks_run++] = *(const int *)berth_task_args(task);
    return BERTH_OK;
}

static const berth_kind noted = {.name = "noted", .cuda = note_chain, .cpu = note_chain};

typedef int32_t priority_rule(int chain, int step);

/* Runs independent chains of updates, a step of each at a time, with one stream or worker. */
static void run_chains(struct rig *rig, berth_exec on, uint64_t budget, priority_rule *priority)
{
    RIG_START(rig, .device_budget = budget, .workers = 1, .streams = 1);
    tasks_run = 0;
    berth_data *tiles[CHAINS];
    for (int chain = 0; chain < CHAINS; chain++)
        tiles[chain] = wrap_array(rig, MEMORY_PINNED, 0).data;
    struct gate gate = gate_shut(rig);
    for (int step = 0; step < LENGTH; step++)
        for (int chain = 0; chain < CHAINS; chain++)
            EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &noted, .on = on, BERTH_ARGS(chain),
                                   BERTH_DEPS(berth_update(tiles[chain]), berth_read(gate.token)),
                                   .cost.seconds = 1e-3, .priority = priority(chain, step)));
    gate_open(gate);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(tasks_run, CHAINS * LENGTH);
}

/* How many tasks had run when the chain finished. */
static int finish_of(int chain)
{
    int count = tasks_run;
    while (chains_run[count - 1] != chain)
        count--;
    return count;
}

static int32_t later_chains_first(int chain, int step)
{
    (void)step;
    return chain - CHAINS / 2;
}

static int32_t earlier_steps_first(int chain, int step)
{
    (void)chain;
    return -step;
}

static int32_t one_urgent_result(int chain, int step)
{
    return chain == URGENT_CHAIN && step == LENGTH - 1 ? 10 : 0;
}

static int32_t one_result_above_the_rest(int chain, int step)
{
    return chain == URGENT_CHAIN ? (step == LENGTH - 1 ? 10 : -10) : 5;
}

TEST(priorities_beat_the_order_of_final_writes, ON_STEPPED)
{
    for (uint64_t room = 0; room <= ROOM; room += ROOM) {
        run_chains(rig, FIRST_GPU, room * BYTES, later_chains_first);
        for (int chain = 1; chain < CHAINS; chain++)
            EXPECT(finish_of(chain) < finish_of(chain - 1));
    }
}

/* Finishing each chain while its tile is there would move a quarter as much. */
TEST(priorities_beat_locality, ON_STEPPED)
{
    run_chains(rig, FIRST_GPU, ROOM * BYTES, earlier_steps_first);
    for (int chain = 0; chain < CHAINS; chain++)
        EXPECT_AT_LEAST(finish_of(chain), (LENGTH - 1) * CHAINS - ROOM);
}

/* Other tasks may slip in while the chain's data arrive, but only a few. */
static void expect_chain_to_be_hurried(struct rig *rig, berth_exec on, uint64_t budget)
{
    run_chains(rig, on, budget, one_urgent_result);
    EXPECT_AT_MOST(finish_of(URGENT_CHAIN), 2 * LENGTH);
    run_chains(rig, on, budget, one_result_above_the_rest);
    EXPECT_AT_MOST(finish_of(URGENT_CHAIN), 2 * LENGTH);
}

TEST(a_priority_reaches_the_gpu_tasks_that_it_waits_for, ON_STEPPED)
{
    expect_chain_to_be_hurried(rig, FIRST_GPU, 0);
    expect_chain_to_be_hurried(rig, FIRST_GPU, ROOM * BYTES);
}

TEST(a_priority_reaches_the_cpu_tasks_that_it_waits_for, ON_STEPPED)
{
    expect_chain_to_be_hurried(rig, berth_exec_host(), 0);
}

TEST(a_priority_reaches_the_readers_that_a_writer_waits_for, ON_STEPPED)
{
    RIG_START(rig, .streams = 1);
    tasks_run = 0;
    berth_data *shared = new_token(rig);
    struct gate gate = gate_shut(rig);
    for (int chain = 0; chain < CHAINS; chain++) {
        berth_data *read = chain % 8 == 7 ? shared : gate.token;
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &noted, .on = FIRST_GPU, BERTH_ARGS(chain),
                               BERTH_DEPS(berth_read(gate.token), berth_read(read)),
                               .cost.seconds = 1e-3));
    }
    IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_write(shared)), .priority = 1);
    gate_open(gate);
    EXPECT_OK(berth_context_wait(rig->context));
    for (int chain = 7; chain < CHAINS; chain += 8)
        EXPECT_AT_MOST(finish_of(chain), CHAINS / 8);
}

TEST(an_urgent_kernel_overtakes_those_that_are_running, ON_H100X1)
{
    const double brief = 1e-3;
    rig_reset(rig, 0);
    RIG_START(rig, 0);
    for (int i = 0; i < 8; i++)
        IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_write(new_token(rig))), .cost.seconds = SLOW);
    pass_time(rig, brief);

    double start = berth_machine_now(rig->machine);
    berth_data *urgent = new_token(rig);
    IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_write(urgent)), .cost.seconds = brief,
         .priority = 1);
    EXPECT_OK(berth_data_wait(urgent));
    double seconds = berth_machine_now(rig->machine) - start;
    if (seconds > 2 * brief)
        FAIL_TEST("an urgent kernel of %g s took %g s", brief, seconds);
}
