/* Random programs on one sheet with two tilings. */
#include "support/random.h"
#include "tests/runtime/views/sheet.h"

struct game {
    struct rig *rig;
    uint64_t state;
    struct sheet sheet, other;
    berth_tiling *tilings[2];
    uint32_t halos[2][2];
};

static uint32_t draw(struct game *game, uint64_t below)
{
    return (uint32_t)(random_below(&game->state, below));
}

static void split_anew(struct game *game, uint32_t which)
{
    berth_tiling_desc desc = {0};
    for (int axis = 0; axis < 2; axis++) {
        game->halos[which][axis] = draw(game, 3) ? draw(game, 3) : 9;
        desc.axis[axis].halo = game->halos[which][axis];
        *(draw(game, 2) ? &desc.axis[axis].count : &desc.axis[axis].extent) = 3 + draw(game, 4);
    }
    berth_tiling_destroy(game->tilings[which]);
    game->tilings[which] = sheet_split(&game->sheet, desc);
}

static struct part draw_tile(struct game *game, uint32_t which, berth_mode mode)
{
    const berth_tiling *tiling = game->tilings[which];
    return tile_of(&game->sheet, tiling, draw(game, berth_tiling_count(tiling)), mode);
}

static struct part draw_member(struct game *game, berth_mode mode)
{
    return draw(game, 4) ? draw_tile(game, draw(game, 4) == 0, mode) : whole(&game->sheet, mode);
}

static berth_box draw_box(struct game *game, const berth_box *outer)
{
    berth_box box = {.rank = 2};
    for (int axis = 0; axis < 2; axis++) {
        box.origin[axis] = draw(game, outer->extent[axis]);
        box.extent[axis] = 1 + draw(game, outer->extent[axis] - box.origin[axis]);
    }
    return box;
}

static void play_task(struct game *game, berth_exec on)
{
    uint32_t which = draw(game, 4) == 0;
    const uint32_t *halo = game->halos[which];
    struct part member = draw_member(game, (berth_mode)(1 + draw(game, 3)));
    struct part record = whole(&game->other, BERTH_UPDATE);
    berth_box box = draw_box(game, &member.box);
    switch (draw(game, 6)) {
    case 0:
        MIX(on, with_halo(draw_tile(game, which, BERTH_READ), halo[0], halo[1]), record);
        break;
    case 1:
        MIX(on, with_halo(draw_tile(game, which, BERTH_UPDATE), halo[0], halo[1]));
        break;
    case 2:
        MIX(on, within(member, &box), record);
        break;
    case 3:
        if (draw(game, 2))
            EXPECT_OK(sheet_copy(within(member, &box), within(record, &box)));
        else
            EXPECT_OK(sheet_copy(within(record, &box), within(member, &box)));
        break;
    default:
        MIX(on, member);
    }
}

/* Most tiles in turn, so that one tiling takes over from the other. */
static void play_pass(struct game *game)
{
    const berth_tiling *tiling = game->tilings[draw(game, 2)];
    berth_mode mode = (berth_mode)(1 + draw(game, 3));
    uint32_t skips = draw(game, 2);
    for (uint64_t tile = 0; tile < berth_tiling_count(tiling); tile++)
        if (!skips || draw(game, 8))
            MIX(nth_exec(game->rig, tile), tile_of(&game->sheet, tiling, tile, mode),
                whole(&game->other, BERTH_UPDATE));
}

static void play_step(struct game *game)
{
    struct rig *rig = game->rig;
    const berth_exec places[] = {
        berth_exec_host(), {0}, nth_exec(rig, 0), nth_exec(rig, 1), nth_exec(rig, draw(game, 8))};
    switch (draw(game, 30)) {
    case 0:
        split_anew(game, draw(game, 2));
        break;
    case 1:
        EXPECT_PART(draw_member(game, BERTH_READ));
        break;
    case 2:
        EXPECT_OK(draw(game, 2) ? berth_context_wait(rig->context)
                                : berth_data_wait(game->sheet.data));
        if (game->sheet.home.words)
            EXPECT_HOME(&game->sheet);
        break;
    case 3:
        EXPECT_OK(berth_data_prefetch(draw_member(game, BERTH_READ).dep.data, berth_place_auto()));
        break;
    case 4:
    case 5:
    case 6:
        play_pass(game);
        break;
    default:
        play_task(game, places[draw(game, COUNT_OF(places))]);
    }
}

TEST(random_programs_on_two_tilings_match_one_array, ON_ALL | ON_SPLIT)
{
    for (uint64_t seed = 0; seed < scaled(12); seed++) {
        test_note("seed %llu", (unsigned long long)seed);
        rig_reset(rig, seed);
        RIG_START(rig, .device_budget = seed / 4 % 2 ? 8 * KIB : 0, .window = seed % 5 ? 0 : 16);
        struct game game = {
            rig, seed, sheet_new(rig, seed % 3 ? (enum memory_kind)(seed % 4) : SHAPE_ONLY, 17, 14),
            .other = sheet_new(rig, (enum memory_kind)(seed / 2 % 5), 17, 14)};
        MIX(nth_exec(rig, 0), whole(&game.sheet, BERTH_WRITE), whole(&game.other, BERTH_WRITE));
        split_anew(&game, 0);
        split_anew(&game, 1);
        for (int step = 0; step < 60; step++)
            play_step(&game);
        EXPECT_SHEET(&game.other);
        if (!game.sheet.home.words)
            EXPECT_SHEET(&game.sheet);
        EXPECT_OK(berth_data_unwrap(game.sheet.data));
        if (game.sheet.home.words)
            EXPECT_HOME(&game.sheet);
    }
}
