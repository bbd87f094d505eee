/* Launching on one device from several threads. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"
#include "tests/scheduler/insight.h"

enum {
    CHAINS = 16,
    STEPS = 20
};

/* Two rows take turns, and each array adds its neighbour's value in the other to its own. */
static void run_stencil(struct rig *rig)
{
    berth_data *rows[2][CHAINS];
    uint32_t values[2][CHAINS];
    berth_exec on = berth_exec_device(0);
    struct gate gate = gate_shut(rig);
    for (uint32_t i = 0; i < 2 * CHAINS; i++) {
        rows[i % 2][i / 2] = new_array(rig, "cell");
        values[i % 2][i / 2] = i;
        ADD(rig, i, .on = on, BERTH_DEPS(berth_write(rows[i % 2][i / 2]), berth_read(gate.token)));
    }
    for (int step = 0; step < STEPS; step++)
        for (int i = 0, to = step % 2; i < CHAINS; i++) {
            values[to][i] += 1 + values[!to][(i + 1) % CHAINS];
            ADD(rig, 1, .on = on,
                BERTH_DEPS(berth_update(rows[to][i]), berth_read(rows[!to][(i + 1) % CHAINS])));
        }
    gate_open(gate);
    EXPECT_OK(berth_context_wait(rig->context));
    for (int i = 0; i < 2 * CHAINS; i++)
        EXPECT_VALUE(rows[i % 2][i / 2], values[i % 2][i / 2]);
}

TEST(several_launchers_keep_the_order_between_streams, ON_THREADED | ON_CUDA)
{
    RIG_START(rig, .launchers = 4);
    run_stencil(rig);
    EXPECT_AT_LEAST(launchers_started(rig->context), 1);
    EXPECT_AT_MOST(launchers_started(rig->context), 3);
}

TEST(one_launcher_starts_no_more_threads, ON_THREADED | ON_CUDA)
{
    RIG_START(rig, .launchers = 1);
    run_stencil(rig);
    EXPECT_EQ(launchers_started(rig->context), 0);
}
