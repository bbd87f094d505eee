/* Halos, tiles and grids in graphs. Each program must leave what plain submission leaves. */
#include "tests/runtime/replay/stage.h"

#include <string.h>

enum {
    SIDE = 12,
    CUTS = 3,
    TURNS = 5
};

/* Two fields, each of which a step computes from the other. */
struct scene {
    uint32_t words[2][SIDE * SIDE];
    berth_data *fields[2];
    berth_tiling *tilings[2];
    berth_exec grid;
    berth_place place;
    int devices; /* that tiles are dealt to; with none they are `on` auto */
};

typedef void sweep(struct rig *rig, const struct scene *scene, int from, int to);

enum manner {
    PLAINLY,
    BY_LAUNCHES,
    BY_LOOP,
    BY_WHILE,
    MANNERS
};

static void sweep_tiles(struct rig *rig, const struct scene *scene, int from, int to)
{
    for (int tile = 0; tile < CUTS * CUTS; tile++) {
        int row = tile % CUTS;
        int column = tile / CUTS;
        struct job job = {OPERATION_MIX,
                          .approaches[0] = {.before = {row > 0, column > 0},
                                            .after = {row < CUTS - 1, column < CUTS - 1},
                                            .corners = true}};
        berth_exec on =
            scene->devices ? berth_exec_device(tile % scene->devices) : berth_exec_auto();
        berth_dep input = berth_read(berth_tiling_tile(scene->tilings[from], (uint64_t)tile));
        berth_dep output = berth_write(berth_tiling_tile(scene->tilings[to], (uint64_t)tile));
        EXPECT_OK(
            submit_job(rig, job, BERTH_TASK(.on = on, BERTH_DEPS(berth_with_halo(input), output))));
    }
}

static void sweep_tiles_then_whole(struct rig *rig, const struct scene *scene, int from, int to)
{
    sweep_tiles(rig, scene, from, to);
    ADD(rig, 3, BERTH_DEPS(berth_update(scene->fields[to])));
}

static void sweep_grid(struct rig *rig, const struct scene *scene, int from, int to)
{
    static const berth_reach own = {.periodic = 0};
    static const berth_reach near = {.halo = {0, 1}, .periodic = 2};
    struct job job = {OPERATION_MIX, .sharing = SHARING_BY_DEP,
                      .approaches = {{.portion = PORTION_SHARE, .halo = {0, 1}, .periodic = 2},
                                     {.portion = PORTION_SHARE}}};
    berth_dep input = berth_at(berth_read(scene->fields[from]), scene->place);
    berth_dep output = berth_at(berth_write(scene->fields[to]), scene->place);
    EXPECT_OK(submit_job(rig, job,
                         BERTH_TASK(.on = scene->grid, BERTH_DEPS(berth_reaching(input, &near),
                                                                  berth_reaching(output, &own)))));
}

static void open_scene(struct rig *rig, struct scene *scene, bool wrapped, bool tiled)
{
    const berth_tiling_desc cuts = {
        .axis = {{.count = CUTS, .halo = 1}, {.count = CUTS, .halo = 1}}};
    for (int field = 0; field < 2; field++) {
        berth_data_desc desc = {.shape = BERTH_SHAPE(uint32_t, SIDE, SIDE),
                                .memory = wrapped ? scene->words[field] : NULL};
        EXPECT_OK(berth_data_define(rig->context, &desc, &scene->fields[field]));
        if (tiled)
            EXPECT_OK(berth_data_split(scene->fields[field], &cuts, &scene->tilings[field]));
    }
    EXPECT_OK(submit_job(rig, (struct job){OPERATION_MIX, .operand = 1},
                         BERTH_TASK(BERTH_DEPS(berth_write(scene->fields[0])))));
}

static void take_turns(struct rig *rig, const struct scene *scene, sweep *step, enum manner manner)
{
    berth_data *always = word_of(rig, 1);
    berth_recording *recording = manner == PLAINLY ? NULL : begin(rig);
    for (int turn = 0; turn < (recording ? 1 : TURNS); turn++) {
        step(rig, scene, 0, 1);
        step(rig, scene, 1, 0);
    }
    if (manner == BY_LAUNCHES)
        launch_times(end(recording), TURNS);
    if (manner == BY_LOOP)
        EXPECT_OK(berth_recording_repeat(end(recording), TURNS));
    if (manner == BY_WHILE)
        EXPECT_OK(berth_recording_repeat_while(end(recording), always, TURNS));
    berth_recording_destroy(recording);
}

/* A plain step follows, which must not trust margins that a graph has left stale. */
static void play(struct rig *rig, struct scene scene, sweep *step, enum manner manner, bool wrapped,
                 uint32_t *result)
{
    test_note("manner %d, wrapped %d, %d devices", manner, wrapped, scene.devices);
    open_scene(rig, &scene, wrapped, step != sweep_grid);
    step(rig, &scene, 0, 1);
    uint64_t before = settled_counters(rig).tasks_in_graphs;
    take_turns(rig, &scene, step, manner);
    step(rig, &scene, 0, 1);
    berth_lease *lease;
    EXPECT_OK(berth_data_acquire(scene.fields[1], berth_place_host(), BERTH_READ, &lease));
    memcpy(result, berth_lease_data(lease), sizeof scene.words[0]);
    EXPECT_OK(berth_lease_release(lease));
    if (manner != PLAINLY)
        EXPECT_AT_LEAST(settled_counters(rig).tasks_in_graphs - before, with_graphs(rig, TURNS));
    EXPECT_OK(berth_data_unwrap(scene.fields[0]));
    EXPECT_OK(berth_data_unwrap(scene.fields[1]));
}

static void expect_same_in_every_manner(struct rig *rig, struct scene scene, sweep *step)
{
    uint32_t expected[SIDE * SIDE];
    uint32_t actual[SIDE * SIDE];
    play(rig, scene, step, PLAINLY, false, expected);
    for (enum manner manner = BY_LAUNCHES; manner < MANNERS; manner++)
        for (int wrapped = 0; wrapped < 2; wrapped++) {
            play(rig, scene, step, manner, wrapped, actual);
            EXPECT(memcmp(actual, expected, sizeof actual) == 0);
        }
}

TEST(halos_are_exchanged_within_a_graph, ON_EVERY_MACHINE)
{
    expect_same_in_every_manner(rig, (struct scene){.devices = 0}, sweep_tiles);
}

TEST(halos_cross_devices_within_a_graph, ON_PEERS | ON_SPLIT)
{
    expect_same_in_every_manner(rig, (struct scene){.devices = 4}, sweep_tiles);
}

TEST(a_recording_goes_between_tiles_and_their_parent, ON_ALL)
{
    expect_same_in_every_manner(rig, (struct scene){.devices = 0}, sweep_tiles_then_whole);
}

static struct scene on_grid(struct rig *rig)
{
    struct scene scene = {.place = berth_place_affine()};
    berth_exec members[4];
    for (int member = 0; member < 4; member++)
        members[member] = berth_exec_device(member % rig->devices);
    EXPECT_OK(berth_grid_create(rig->machine, members, 4, NULL, &scene.grid));
    return scene;
}

TEST(members_of_a_grid_exchange_what_they_reach_within_a_graph,
     ON_PEERS | ON_H100X1 | ON_EVERY_REAL)
{
    expect_same_in_every_manner(rig, on_grid(rig), sweep_grid);
}

TEST(a_graph_works_on_composites, ON_PEERS | ON_H100X1 | ON_EVERY_REAL)
{
    struct scene scene = on_grid(rig);
    EXPECT_OK(berth_place_composite(rig->machine, scene.grid, &(berth_partition){.user = NULL},
                                    &scene.place));
    expect_same_in_every_manner(rig, scene, sweep_grid);
}
