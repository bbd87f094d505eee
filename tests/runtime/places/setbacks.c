/* Fails each allocation and driver call in turn, under tasks on grids. Each time the result is
 * right or an error says why, the context goes on unless it is lost, and nothing is left behind. */
#include "tests/fixtures/heap_spy.h"
#include "tests/runtime/places/roll.h"

#include <inttypes.h>
#include <string.h>

enum setback {
    OF_HEAP,
    OF_DRIVER_MEMORY,
    OF_ANY_CALL
};

/* Gives the first status that is not BERTH_OK. Otherwise it adds one to each word of the datum. */
typedef berth_status workload(struct rig *rig, berth_data *data);

static void arm(struct rig *rig, enum setback setback, uint64_t nth)
{
    heap_fail(setback == OF_HEAP ? nth : 0);
    if (setback == OF_DRIVER_MEMORY)
        EXPECT_OK(berth_sim_fail_allocation(rig->machine, nth));
    if (setback == OF_ANY_CALL)
        EXPECT_OK(berth_sim_fail_call(rig->machine, nth));
}

static berth_status run_to_the_end(struct rig *rig, workload *run, berth_data *data)
{
    berth_status submitted = run(rig, data);
    berth_status waited = berth_context_wait(rig->context);
    return submitted == BERTH_OK || waited == BERTH_ERROR_DEVICE_FAULT ? waited : submitted;
}

/* Returns whether the workload got as far as the n-th call. */
static bool suffer(struct rig *rig, workload *run, enum setback setback, uint64_t nth)
{
    RIG_START(rig, .device_budget = 2 * BLOCK);
    struct array first = wrap_array(rig, MEMORY_PINNED, 1),
                 again = wrap_array(rig, MEMORY_PINNED, 1);
    arm(rig, setback, nth);
    berth_status status = run_to_the_end(rig, run, first.data);
    bool reached = !heap_failure_pending() && !berth_sim_failure_pending(rig->machine);
    arm(rig, setback, 0);

    /* NCCL has no code for want of memory. */
    bool in_nccl = status == BERTH_ERROR_DRIVER && strstr(berth_last_error(), "NCCL says");
    if (status == BERTH_OK)
        EXPECT_MEMORY(rig, first.memory, 2);
    else if ((setback != OF_ANY_CALL && !in_nccl) || !reached)
        EXPECT_STATUS(status, reached ? BERTH_ERROR_OUT_OF_MEMORY : BERTH_OK);
    if (status == BERTH_ERROR_DEVICE_FAULT) {
        EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
        return reached;
    }
    EXPECT(status == BERTH_OK || status == BERTH_ERROR_OUT_OF_MEMORY ||
           status == BERTH_ERROR_DRIVER);
    EXPECT_OK(run_to_the_end(rig, run, again.data));
    EXPECT_MEMORY(rig, again.memory, 2);

    berth_data_destroy(first.data);
    berth_data_destroy(again.data);
    settle(rig);
    EXPECT_OK(berth_context_trim(rig->context));
    EXPECT_EQ(rig_counters(rig).device_bytes, 0);
    return reached;
}

static void suffer_every_setback(struct rig *rig, workload *run)
{
    uint64_t seed = backend_describe(rig->backend).sim_seed;
    rig_reset(rig, seed);
    const uint64_t at_rest = heap_use().live_bytes;
    for (enum setback setback = OF_HEAP; setback <= OF_ANY_CALL; setback++) {
        uint64_t nth = 0;
        bool reached;
        do {
            test_note("with setback %d at number %" PRIu64, setback, ++nth);
            reached = suffer(rig, run, setback, nth);
            rig_reset(rig, seed);
            EXPECT_EQ(heap_use().live_bytes, at_rest);
        } while (reached);
        EXPECT_AT_LEAST(nth, 2);
    }
}

static berth_status add_one_to_share(berth_task *task)
{
    uint32_t *words = berth_task_data(task, 0);
    berth_range own = berth_task_share(task, 0).axis[0];
    for (uint64_t i = own.begin; i < own.end; i = berth_range_next(own, i))
        words[i]++;
    return BERTH_OK;
}

static const berth_kind adder = {
    .name = "adder", .cuda = add_one_to_share, .cpu = add_one_to_share};

#define AND_THEN(status, call) ((status) = (status) == BERTH_OK ? (call) : (status))

/* The words go through a box that lies across a device's block and the host's. */
static berth_status through_a_composite(struct rig *rig, berth_data *data)
{
    static const berth_box across = {1, {WORDS_IN(2 * BLOCK) - WORDS / 2}, {WORDS}};
    const berth_exec members[] = {berth_exec_device(0), berth_exec_device(1), berth_exec_host()};
    berth_exec grid;
    berth_place at = {0};
    berth_data *large = NULL;
    berth_status status = berth_grid_create(rig->machine, members, 3, NULL, &grid);
    AND_THEN(status, berth_place_composite(rig->machine, grid, NULL, &at));
    AND_THEN(status,
             berth_data_create(rig->context, BERTH_SHAPE(uint32_t, WORDS_IN(3 * BLOCK)), &large));
    berth_dep write = berth_within(berth_at(berth_write(large), at), &across);
    berth_dep read = berth_within(berth_read(large), &across);
    AND_THEN(status, SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_read(data), write), .on = members[0]));
    AND_THEN(status, SUBMIT_ADD(rig, 0, BERTH_DEPS(read, berth_write(data)), .on = members[2]));
    berth_data_destroy(large);
    return status;
}

static berth_status add_on_a_pair(struct rig *rig, const berth_kind *kind, berth_dep dep,
                                  bool composite)
{
    berth_exec grid;
    berth_status status = berth_grid_of_devices(rig->machine, (int[]){0, 1}, 2, &grid);
    if (composite)
        AND_THEN(status, berth_place_composite(rig->machine, grid, NULL, &dep.place));
    AND_THEN(status, BERTH_SUBMIT(rig->context, .kind = kind, .on = grid, BERTH_DEPS(dep)));
    return AND_THEN(
        status, BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = grid,
                             BERTH_DEPS(berth_at(berth_read(dep.data), berth_place_deferred()))));
}

static berth_status write_together(struct rig *rig, berth_data *data)
{
    return add_on_a_pair(rig, &adder, berth_update(data), true);
}

static berth_status write_shares(struct rig *rig, berth_data *data)
{
    return add_on_a_pair(rig, &adder, berth_reaching(berth_update(data), &own_share), false);
}

static berth_status write_collectively(struct rig *rig, berth_data *data)
{
    berth_kind kind = adder;
    kind.collective = BERTH_ON;
    return add_on_a_pair(rig, &kind, berth_reaching(berth_update(data), &own_share), false);
}

static berth_status write_in_green_contexts(struct rig *rig, berth_data *data)
{
    berth_exec greens;
    berth_status status =
        berth_exec_split(rig->machine, berth_exec_device(0), BERTH_SCOPE_GREEN, 64, &greens);
    return AND_THEN(status, BERTH_SUBMIT(rig->context, .kind = &adder, .on = greens,
                                         BERTH_DEPS(berth_update(data))));
}

TEST(a_composite_that_fails_half_way_is_undone, ON_H100X8)
{
    suffer_every_setback(rig, through_a_composite);
}

TEST(members_that_write_together_survive_any_failed_call, ON_H100X8)
{
    suffer_every_setback(rig, write_together);
}

TEST(shares_and_broadcasts_survive_any_failed_call, ON_H100X8 | ON_PCIEX4)
{
    suffer_every_setback(rig, write_shares);
}

TEST(a_collective_survives_any_failed_call, ON_H100X8)
{
    suffer_every_setback(rig, write_collectively);
}

TEST(green_members_survive_any_failed_call, ON_H100X1)
{
    suffer_every_setback(rig, write_in_green_contexts);
}

TEST(a_fault_before_a_collective_ends_the_wait, ON_PEERS)
{
    CALL_ROLL(rig, new_roll(rig), .kind = &collective_roll_kind, .on = row_of(rig, 4));
    settle(rig);
    EXPECT_OK(berth_sim_fault_device(rig->machine, 2));
    CALL_ROLL(rig, new_roll(rig), .kind = &collective_roll_kind, .on = row_of(rig, 4));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_OK(berth_sim_check(rig->machine));
}
