/* On the simulator, a write just outside what a task declared is reported. */
#include "tests/runtime/pledges/suspects.h"

#include <string.h>

static const struct {
    struct aim aim;
    const char *in_matrix, *in_tile;
} around[] = {
    {{.row = -1, .column = 2}, "element [3, 5] of datum \"m\"", "[-1, 2] of datum \"m[1,1]\""},
    {{.row = 4, .column = 0}, "element [8, 3] of datum \"m\"", "[4, 0] of datum \"m[1,1]\""},
    {{.row = 3, .column = -1}, "element [7, 2] of datum \"m\"", "[3, -1] of datum \"m[1,1]\""},
    {{.row = 1, .column = 3}, "element [5, 6] of datum \"m\"", "[1, 3] of datum \"m[1,1]\""},
};

TEST(a_write_beyond_any_face_of_a_box_is_caught, ON_STEPPED)
{
    for (size_t nth = 0; nth < COUNT_OF(around); nth++)
        for (int where = 0; where < EXECS; where++) {
            berth_dep box = berth_within(berth_update(new_matrix(rig).data), &middle);
            STRAY(rig, around[nth].aim, .on = exec_at(rig, where), BERTH_DEPS(box));
            EXPECT_CAUGHT(rig, "task \"stray\"", around[nth].in_matrix, "outside");
        }
}

TEST(a_write_into_a_neighbour_at_home_or_into_an_unused_margin_is_caught, ON_STEPPED)
{
    for (size_t nth = 0; nth < COUNT_OF(around); nth++)
        for (uint64_t halo = 0; halo < 2; halo++) {
            berth_data *tile = berth_tiling_tile_at(split_matrix(new_matrix(rig).data, halo), 1, 1);
            STRAY(rig, around[nth].aim, .on = halo ? berth_exec_device(0) : berth_exec_host(),
                  BERTH_DEPS(berth_update(tile)));
            EXPECT_CAUGHT(rig, around[nth].in_tile, "outside");
        }
}

TEST(a_task_may_write_the_border_of_one_box_through_another, ON_STEPPED)
{
    const berth_box below = {.rank = 2, .origin = {8, 3}, .extent = {1, 1}};
    struct array matrix = new_matrix(rig);
    STRAY(rig, around[1].aim,
          BERTH_DEPS(berth_within(berth_update(matrix.data), &middle),
                     berth_within(berth_update(matrix.data), &below)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT(matrix.memory.words[8 + 3 * ROWS] != FIRST_VALUE);
}

TEST(a_task_is_not_blamed_for_what_others_write_next_to_it, ON_SIM)
{
    const berth_box below = {.rank = 2, .origin = {8, 3}, .extent = {1, 1}};
    const struct aim first = {0};
    struct array matrix = new_matrix(rig);
    berth_task *open;
    EXPECT_OK(BERTH_BEGIN(rig->context, &open, .on = berth_exec_host(),
                          BERTH_DEPS(berth_within(berth_update(matrix.data), &middle))));
    berth_group *group = new_group(rig);
    STRAY(rig, first, .on = berth_exec_host(), .group = group,
          BERTH_DEPS(berth_within(berth_update(matrix.data), &below)));
    EXPECT_OK(berth_group_wait(group));
    EXPECT(matrix.memory.words[8 + 3 * ROWS] != FIRST_VALUE);
    EXPECT_OK(berth_task_end(open, BERTH_OK));
}

static berth_status count_in_padding(berth_task *task)
{
    ++((uint32_t *)berth_task_data(task, 0))[ROWS - 1];
    return BERTH_OK;
}

TEST(the_gaps_in_wrapped_memory_are_the_callers_to_write, ON_STEPPED)
{
    static const berth_kind kind = {.cpu = count_in_padding};
    struct array pitched =
        WRAP_MEMORY(rig, filled_memory(rig, MEMORY_PINNED, CELLS, 0),
                    .shape = berth_shape_matrix(sizeof(uint32_t), ROWS - 1, COLUMNS, ROWS));
    berth_data *tile = berth_tiling_tile_at(split_matrix(pitched.data, 0), 0, 0);
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, BERTH_DEPS(berth_update(pitched.data))));
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, BERTH_DEPS(berth_update(tile))));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(pitched.memory.words[ROWS - 1], 2);
}

TEST(a_member_that_writes_beyond_its_share_is_caught, ON_H100X8 | ON_PCIEX4)
{
    static const berth_reach own = {0};
    const struct aim aim = {.row = WORDS / 2, .member = 0};
    berth_exec grid;
    EXPECT_OK(berth_grid_of_devices(rig->machine, (int[]){0, 1}, 2, &grid));
    STRAY(rig, aim, .on = grid, BERTH_DEPS(berth_reaching(berth_write(new_array(rig, "x")), &own)));
    EXPECT_CAUGHT(rig, "task \"stray\"", "element [512] of datum \"x\"", "outside");
}

TEST(a_write_past_the_end_of_an_instance_is_caught, ON_STEPPED)
{
    const uint64_t sizes[] = {3, WORDS, WORDS_IN(2 * MIB)};
    for (size_t nth = 0; nth < COUNT_OF(sizes); nth++) {
        const struct aim aim = {.row = (int64_t)sizes[nth]};
        berth_data *x = new_array_of(rig, "x", sizes[nth] * sizeof(uint32_t));
        STRAY(rig, aim, BERTH_DEPS(berth_write(x)));
        EXPECT_CAUGHT(rig, "task \"stray\"", "past the end of datum \"x\"");
    }
}

static berth_status clear_scratch(berth_task *task)
{
    memset(berth_task_scratch(task), 0, *(const size_t *)berth_task_args(task));
    return BERTH_OK;
}

TEST(a_write_past_the_end_of_scratch_is_caught, ON_STEPPED)
{
    static const berth_kind kind = {"clear", clear_scratch, .cpu = clear_scratch};
    for (size_t bytes = 100; bytes <= 101; bytes++) {
        EXPECT_OK(berth_context_wait(rig->context));
        EXPECT_OK(
            BERTH_SUBMIT(rig->context, .kind = &kind, BERTH_ARGS(bytes), .scratch_bytes = 100));
    }
    EXPECT_CAUGHT(rig, "task \"clear\"", "past the end of its scratch");
}
