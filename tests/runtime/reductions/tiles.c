/* Reductions into tiles and their parents. */
#include "tests/runtime/reductions/totals.h"

enum {
    TILES = 3
};

static berth_tiling *split(berth_data *parent, uint64_t halo)
{
    berth_tiling *tiling;
    berth_tiling_desc desc = {.axis = {{.count = TILES, .halo = halo}}};
    EXPECT_OK(berth_data_split(parent, &desc, &tiling));
    for (uint64_t index = 0; index < TILES; index++)
        summed(berth_tiling_tile(tiling, index));
    return tiling;
}

static uint32_t add_to_each_tile(struct rig *rig, const berth_tiling *tiling)
{
    uint32_t count = 0;
    for (uint64_t index = 0; index < TILES; index++)
        count = add_from_everywhere(rig, berth_tiling_tile(tiling, index));
    return count;
}

TEST(tiles_and_their_parent_take_turns_at_being_reduced_into, ON_EVERY_MACHINE)
{
    for (unsigned variant = 0; variant < 4; variant++) {
        bool wrapped = variant % 2;
        berth_data *parent =
            wrapped ? wrap_array(rig, MEMORY_PINNED, 0).data : new_array(rig, "sum");
        berth_tiling *tiling = split(summed(parent), variant / 2);
        uint32_t sum = add_to_each_tile(rig, tiling);
        sum += add_from_everywhere(rig, parent);
        sum += add_to_each_tile(rig, tiling);
        EXPECT_VALUE(parent, sum);

        add_to_each_tile(rig, tiling);
        ADD(rig, 50, BERTH_DEPS(berth_write(parent)));
        sum = 50 + add_to_each_tile(rig, tiling);
        berth_tiling_destroy(tiling);
        EXPECT_VALUE(parent, sum);
    }
}

static berth_status add_left_neighbour(berth_task *task)
{
    const uint32_t *own = berth_task_data(task, 0);
    uint32_t *total = berth_task_data(task, 1);
    for (uint64_t i = 0; i < berth_task_extent(task, 1, 0); i++)
        total[i] += own[-1];
    return BERTH_OK;
}

TEST(a_contributor_may_read_its_tile_as_a_halo, ON_ALL)
{
    static const berth_kind kind = {.name = "add left", .cpu = add_left_neighbour};
    berth_tiling *tiling = split(wrap_array(rig, MEMORY_PAGEABLE, 1).data, 1);
    berth_data *left = berth_tiling_tile(tiling, 0);
    for (int round = 0; round < 4; round++)
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind,
                               BERTH_DEPS(berth_with_halo(berth_read(berth_tiling_tile(tiling, 1))),
                                          berth_reduce(left))));
    berth_lease *lease = acquire(left, BERTH_READ);
    EXPECT_EQ(*(const uint32_t *)berth_lease_data(lease), 16);
    EXPECT_OK(berth_lease_release(lease));
}
