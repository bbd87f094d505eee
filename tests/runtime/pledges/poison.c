/* On the simulator, what a task is to overwrite starts poisoned, and nothing else does. */
#include "tests/runtime/pledges/suspects.h"

#include <string.h>

enum {
    NEW_VALUE = 9
};

/* Adds up the poisoned elements of dependency 0, and overwrites each. Members take turns by column.
 */
static berth_status count_poison(berth_task *task)
{
    uint32_t *total = *(uint32_t *const *)berth_task_args(task);
    berth_member member = berth_task_member(task);
    struct aim aim = {0};
    for (aim.column = member.index; aim.column < (int64_t)berth_task_extent(task, 0, 1);
         aim.column += member.count)
        for (aim.row = 0; aim.row < (int64_t)berth_task_extent(task, 0, 0); aim.row++) {
            add_atomically(total, *element_at(task, aim) == POISON);
            *element_at(task, aim) = NEW_VALUE;
        }
    return BERTH_OK;
}

static const berth_kind counter = {"count", count_poison, .cpu = count_poison};

static uint32_t poison_seen_by(struct rig *rig, const berth_task_desc *desc)
{
    uint32_t total = 0;
    uint32_t *address = &total;
    berth_task_desc task = *desc;
    task.kind = desc->kind ? desc->kind : &counter;
    task.args = &address;
    task.args_size = sizeof address;
    EXPECT_OK(berth_task_submit(rig->context, &task));
    EXPECT_OK(berth_context_wait(rig->context));
    return total;
}

#define POISON_SEEN(rig, ...) poison_seen_by(rig, BERTH_TASK(__VA_ARGS__))

static uint32_t count_of(struct memory memory, uint32_t value)
{
    uint32_t count = 0;
    for (uint64_t index = 0; index < memory.count; index++)
        count += memory.words[index] == value;
    return count;
}

TEST(an_instance_that_is_valid_is_poisoned_for_a_write_but_not_for_an_update, ON_EVERY_SIM)
{
    struct array matrix = new_matrix(rig);
    for (int where = 0; where < EXECS; where++) {
        EXPECT_EQ(
            POISON_SEEN(rig, .on = exec_at(rig, where), BERTH_DEPS(berth_update(matrix.data))), 0);
        EXPECT_EQ(
            POISON_SEEN(rig, .on = exec_at(rig, where), BERTH_DEPS(berth_commute(matrix.data))), 0);
        EXPECT_EQ(POISON_SEEN(rig, .on = exec_at(rig, where), BERTH_DEPS(berth_write(matrix.data))),
                  CELLS);
        EXPECT_MEMORY(rig, matrix.memory, NEW_VALUE);
    }
}

TEST(what_a_write_leaves_out_comes_home_as_nan, ON_SIM)
{
    for (int where = 0; where < EXECS; where++) {
        double value = 1;
        berth_data *data;
        EXPECT_OK(berth_data_wrap(rig->context, &value, BERTH_SHAPE(double, 1), &data));
        EXPECT_OK(BERTH_SUBMIT(rig->context, &idle_kind, .on = exec_at(rig, where),
                               BERTH_DEPS(berth_read(data))));
        EXPECT_OK(BERTH_SUBMIT(rig->context, &idle_kind, .on = exec_at(rig, where),
                               BERTH_DEPS(berth_write(data))));
        EXPECT_OK(berth_data_unwrap(data));
        EXPECT(__builtin_isnan(value));
    }
}

TEST(a_box_or_a_tile_is_poisoned_and_its_surroundings_are_not, ON_SIM)
{
    const uint32_t cells = (uint32_t)(middle.extent[0] * middle.extent[1]);
    for (int way = 0; way < 3; way++)
        for (int where = 0; where < EXECS; where++) {
            struct array matrix = new_matrix(rig);
            berth_dep dep = berth_within(berth_write(matrix.data), &middle);
            if (way > 0)
                dep = berth_write(berth_tiling_tile_at(split_matrix(matrix.data, 1), 1, 1));
            EXPECT_OK(BERTH_SUBMIT(rig->context, &idle_kind, .on = exec_at(rig, where),
                                   BERTH_DEPS(berth_update(matrix.data))));
            EXPECT_EQ(POISON_SEEN(rig, .on = exec_at(rig, where),
                                  BERTH_DEPS(way == 2 ? berth_with_halo(dep) : dep)),
                      cells);
            EXPECT_OK(BERTH_SUBMIT(rig->context, &idle_kind, .on = exec_at(rig, where),
                                   BERTH_DEPS(berth_update(matrix.data))));
            EXPECT_OK(berth_context_wait(rig->context));
            EXPECT_EQ(count_of(matrix.memory, NEW_VALUE), cells);
            EXPECT_EQ(count_of(matrix.memory, FIRST_VALUE), CELLS - cells);
        }
}

TEST(what_a_task_also_reads_is_not_poisoned, ON_SIM)
{
    for (int where = 0; where < EXECS; where++) {
        berth_data *matrix = new_matrix(rig).data;
        berth_dep box = berth_within(berth_write(matrix), &middle);
        EXPECT_EQ(POISON_SEEN(rig, .on = exec_at(rig, where), BERTH_DEPS(box, berth_read(matrix))),
                  0);
        EXPECT_EQ(
            POISON_SEEN(rig, .on = exec_at(rig, where), BERTH_DEPS(box, berth_update(matrix))), 0);
    }
}

TEST(a_composite_that_members_write_together_is_poisoned_once_whichever_runs_first, ON_PEERS)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        rig_reset(rig, seed);
        RIG_START(rig, .workers = 1);
        berth_exec grid;
        berth_place place;
        EXPECT_OK(berth_grid_of_devices(rig->machine, NULL, 0, &grid));
        EXPECT_OK(berth_place_composite(rig->machine, grid, NULL, &place));
        struct array matrix = new_matrix(rig);
        EXPECT_EQ(
            POISON_SEEN(rig, .on = grid, BERTH_DEPS(berth_at(berth_update(matrix.data), place))),
            0);
        EXPECT_EQ(
            POISON_SEEN(rig, .on = grid, BERTH_DEPS(berth_at(berth_write(matrix.data), place))),
            CELLS);
        EXPECT_MEMORY(rig, matrix.memory, NEW_VALUE);
    }
}

TEST(an_open_task_on_a_grid_is_poisoned_once, ON_PEERS)
{
    berth_exec grid;
    berth_place place;
    berth_task *task;
    struct array matrix = new_matrix(rig);
    EXPECT_OK(berth_grid_of_devices(rig->machine, NULL, 0, &grid));
    EXPECT_OK(berth_place_composite(rig->machine, grid, NULL, &place));
    EXPECT_OK(BERTH_SUBMIT(rig->context, &idle_kind, .on = grid,
                           BERTH_DEPS(berth_at(berth_read(matrix.data), place))));
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = grid,
                          BERTH_DEPS(berth_at(berth_write(matrix.data), place))));
    while (task) {
        uint32_t *word = element_at(task, (struct aim){.row = berth_task_member(task).index});
        EXPECT_OK(berth_zero_async(rig->machine, berth_view_of(word, sizeof *word),
                                   berth_task_stream(task)));
        EXPECT_OK(berth_task_next(&task));
    }
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(count_of(matrix.memory, 0), berth_grid_size(grid));
    EXPECT_EQ(count_of(matrix.memory, POISON), CELLS - berth_grid_size(grid));
}

static berth_status count_poison_in_scratch(berth_task *task)
{
    uint32_t *total = *(uint32_t *const *)berth_task_args(task);
    struct memory scratch = {.words = berth_task_scratch(task), .count = WORDS};
    *total += count_of(scratch, POISON);
    memset(scratch.words, 0, BYTES);
    return BERTH_OK;
}

TEST(scratch_is_poisoned_each_time_that_it_is_used, ON_SIM)
{
    static const berth_kind kind = {"count", count_poison_in_scratch,
                                    .cpu = count_poison_in_scratch};
    for (int where = 0; where < EXECS; where++)
        for (int turn = 0; turn < 3; turn++)
            EXPECT_EQ(
                POISON_SEEN(rig, .kind = &kind, .on = exec_at(rig, where), .scratch_bytes = BYTES),
                WORDS);
}

TEST(a_replayed_write_starts_poisoned_at_every_turn, ON_SIM)
{
    uint32_t total = 0;
    uint32_t *address = &total;
    berth_data *matrix = new_matrix(rig).data;
    berth_recording *recording;
    EXPECT_OK(berth_recording_begin(rig->context, &recording));
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &counter, .on = berth_exec_device(0),
                           BERTH_ARGS(address), BERTH_DEPS(berth_write(matrix))));
    EXPECT_OK(berth_recording_end(recording));
    EXPECT_OK(berth_recording_launch(recording));
    EXPECT_OK(berth_recording_repeat(recording, 4));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_AT_LEAST(rig_counters(rig).tasks_in_graphs, 2);
    EXPECT_EQ(total, 5 * (uint64_t)CELLS);
}

TEST(an_open_write_is_poisoned_only_once_earlier_readers_have_finished, ON_SIM)
{
    for (int where = 0; where < EXECS; where++) {
        struct array x = wrap_array(rig, MEMORY_PINNED, FIRST_VALUE);
        berth_data *copy = new_array(rig, "copy");
        berth_task *task;
        ADD(rig, 0, .on = exec_at(rig, where), BERTH_DEPS(berth_read(x.data), berth_write(copy)),
            .cost.seconds = SLOW);
        EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = exec_at(rig, where),
                              BERTH_DEPS(berth_write(x.data))));
        berth_view half = berth_view_of(berth_task_data(task, 0), BYTES / 2);
        if (berth_task_stream(task))
            EXPECT_OK(berth_zero_async(rig->machine, half, berth_task_stream(task)));
        else
            memset(berth_task_data(task, 0), 0, BYTES / 2);
        EXPECT_OK(berth_task_end(task, BERTH_OK));
        EXPECT_OK(berth_context_wait(rig->context));
        EXPECT_VALUE(copy, FIRST_VALUE);
        EXPECT_EQ(count_of(x.memory, 0), WORDS / 2);
        EXPECT_EQ(count_of(x.memory, POISON), WORDS / 2);
    }
}

TEST(a_lease_for_writing_is_poisoned_unless_it_is_of_the_callers_own_memory, ON_SIM)
{
    berth_data *wrapped = wrap_array(rig, MEMORY_PAGEABLE, FIRST_VALUE).data;
    berth_data *shaped = new_array(rig, "shaped");
    ADD(rig, FIRST_VALUE, .on = berth_exec_host(), BERTH_DEPS(berth_write(shaped)));
    EXPECT_OK(berth_lease_release(acquire(wrapped, BERTH_WRITE)));
    EXPECT_OK(berth_lease_release(acquire(shaped, BERTH_WRITE)));
    EXPECT_VALUE(wrapped, FIRST_VALUE);
    EXPECT_VALUE(shaped, POISON);
}

TEST(a_timing_only_run_poisons_nothing, ON_H100X1)
{
    berth_machine_desc desc = backend_describe(rig->backend);
    desc.sim_timing_only = BERTH_ON;
    rig_remake(rig, &desc);
    uint32_t word = FIRST_VALUE;
    berth_data *data;
    berth_task *task;
    EXPECT_OK(berth_data_wrap(rig->context, &word, BERTH_SHAPE(uint32_t, 1), &data));
    EXPECT_OK(BERTH_SUBMIT(rig->context, &idle_kind, .on = berth_exec_host(),
                           BERTH_DEPS(berth_write(data))));
    EXPECT_OK(
        BERTH_BEGIN(rig->context, &task, .on = berth_exec_host(), BERTH_DEPS(berth_write(data))));
    EXPECT_OK(berth_task_end(task, BERTH_OK));
    EXPECT_OK(berth_data_unwrap(data));
    EXPECT_EQ(word, FIRST_VALUE);
}
