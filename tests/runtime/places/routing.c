/* Which instance a copy comes from, and which way it goes. */
#include "tests/runtime/places/roll.h"

#define TILE (256 * KIB)

/* Shape-only data that is valid on just that device. */
static berth_data *made_on(struct rig *rig, int device, uint64_t bytes)
{
    berth_data *data = new_array_of(rig, "tile", bytes);
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_device(device),
                           BERTH_DEPS(berth_write(data))));
    return data;
}

static void send(berth_data *data, berth_place to)
{
    EXPECT_OK(berth_data_prefetch(data, to));
}

TEST(a_tile_passes_between_peers_without_the_host, ON_FOUR_PEERS)
{
    struct field tile = new_field(rig, ROW_WORDS, ROWS_IN(TILE));
    for (int turn = 0; turn <= 4; turn++)
        PASS(rig, .on = berth_exec_device(turn % 4), .to = &tile, .overwrites = turn == 0);
    read_everywhere(rig, &tile, berth_exec_device(0), berth_place_affine());
    for (int from = -1; from < 4; from++)
        for (int to = -1; to < 4; to++)
            EXPECT_EQ(bytes_between(rig, from, to), from >= 0 && to == (from + 1) % 4 ? TILE : 0);
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(counters.bytes_peer, 4 * TILE);
    EXPECT_EQ(counters.bytes_up + counters.bytes_down + counters.bytes_host, 0);
}

TEST(a_link_that_costs_nothing_is_refused, ON_H100X8)
{
    berth_machine_desc desc = backend_describe(rig->backend);
    berth_machine *machine;
    const berth_link_speed links[] = {{0, 1, 0}, {0, 1, __builtin_inf()}};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        desc.links = &links[i];
        desc.link_count = 1;
        EXPECT_ERROR(berth_machine_create(&desc, &machine), BERTH_ERROR_INVALID, "link");
    }
}

/* Where device 2 gets a tile that the host and devices 0 and 1 all have. */
static int source_chosen(struct rig *rig)
{
    berth_data *tile = wrap_rows(rig, MEMORY_PINNED, TILE).data;
    for (int device = 0; device < 3; device++) {
        send(tile, DEVICE(device));
        settle(rig);
    }
    EXPECT_EQ(bytes_into(rig, 2), TILE);
    int source = -1;
    while (source < 2 && bytes_between(rig, source, 2) != TILE)
        source++;
    return source;
}

TEST(a_copy_comes_from_a_peer_if_there_is_one_and_else_from_the_host, ON_PEERS | ON_NO_PEERS)
{
    EXPECT_EQ(source_chosen(rig) >= 0, (rig->backend & ON_PEERS) != 0);
    EXPECT_EQ(rig_counters(rig).bytes_down, 0);
}

TEST(speeds_that_are_given_change_the_source, ON_FOUR_PEERS)
{
    for (int fastest = -1; fastest < 2; fastest++) {
        berth_link_speed links[] = {{-1, 2, 1e9}, {0, 2, 1e9}, {1, 2, 1e9}};
        links[fastest + 1].bytes_per_second = 2e9;
        REMAKE(rig, .links = links, .link_count = COUNT_OF(links));
        EXPECT(source_chosen(rig) == fastest);
    }
}

TEST(a_copy_avoids_a_source_whose_links_are_busy, ON_H100X8)
{
    for (int busy = 0; busy < 2; busy++) {
        keep_steady_time(rig);
        berth_data *tile = made_on(rig, 0, TILE), *bulk = made_on(rig, busy, 16 * MIB);
        send(tile, DEVICE(1));
        /* With the instances made beforehand, no time passes between the copies. */
        void *address;
        EXPECT_OK(berth_data_keep(tile, DEVICE(2), &address));
        EXPECT_OK(berth_data_keep(bulk, DEVICE(3), &address));
        settle(rig);
        send(bulk, DEVICE(3));
        send(tile, DEVICE(2));
        settle(rig);
        EXPECT_EQ(bytes_between(rig, 1 - busy, 2), TILE);
    }
}

TEST(a_copy_avoids_a_link_that_is_busy_for_a_slower_one, ON_H100X8)
{
    keep_steady_time(rig);
    berth_data *tile = wrap_rows(rig, MEMORY_PINNED, TILE).data, *bulk = made_on(rig, 0, 32 * MIB);
    void *address;
    send(tile, DEVICE(0));
    EXPECT_OK(berth_data_keep(tile, DEVICE(1), &address));
    EXPECT_OK(berth_data_keep(bulk, DEVICE(1), &address));
    settle(rig);
    send(bulk, DEVICE(1));
    send(tile, DEVICE(1));
    settle(rig);
    EXPECT_EQ(bytes_between(rig, -1, 1), TILE);
}

static berth_link_class link_between(struct rig *rig, int from, int to)
{
    berth_route route;
    EXPECT_OK(berth_machine_route(rig->machine, DEVICE(from), DEVICE(to), &route));
    return route.link;
}

TEST(a_copy_takes_the_route_that_is_reported, ON_FOUR_DEVICES | ON_MIXEDX3 | ON_RECORDED)
{
    const int devices[] = {0, 1, rig->devices - 1};
    for (int pair = 0; pair < 9; pair++) {
        int from = devices[pair / 3], to = devices[pair % 3];
        if (from == to)
            continue;
        test_note("from device %d to device %d", from, to);
        RIG_START(rig, 0);
        struct field seed = small_field(rig), field = new_field(rig, seed.width, seed.height);
        PASS(rig, .on = berth_exec_device(from), .from = &seed, .from_at = HOST, .to = &field);
        read_everywhere(rig, &field, berth_exec_device(to), berth_place_affine());
        bool staged = link_between(rig, from, to) == BERTH_LINK_VIA_HOST;
        if (rig->backend & (ON_FOUR_DEVICES | ON_MIXEDX3))
            EXPECT_EQ(staged, rig->backend == ON_MIXEDX3 ? from + to > 1
                                                         : (rig->backend & ON_NO_PEERS) != 0);
        EXPECT_EQ(bytes_between(rig, from, to), staged ? 0 : field.bytes);
        EXPECT_EQ(bytes_between(rig, from, -1), staged ? field.bytes : 0);
        EXPECT_EQ(bytes_between(rig, -1, to), staged ? field.bytes : 0);
    }
}

TEST(replicas_have_the_same_values_under_any_peer_access, ON_MIXEDX3 | ON_RECORDED)
{
    berth_exec grid = row_of(rig, rig->devices < 4 ? 3 : 4);
    struct field field = wrap_rows(rig, MEMORY_PINNED, 4 * MIB);
    for (uint32_t writer = 0; writer < 3; writer++) {
        read_everywhere(rig, &field, grid, berth_place_deferred());
        PASS(rig, .on = member_of(grid, writer), .to = &field);
    }
    read_everywhere(rig, &field, grid, replicated_over(rig, grid, BERTH_ALL_AXES));
    for (int device = 0; device < 3; device++)
        EXPECT_EQ(bytes_into(rig, device), 3 * field.bytes);
}

TEST(a_composite_that_needs_a_missing_peer_path_names_the_pair, ON_NO_PEERS | ON_MIXEDX3)
{
    berth_place place;
    EXPECT_ERROR(berth_place_composite(rig->machine, row_of(rig, 2), NULL, &place),
                 BERTH_ERROR_UNSUPPORTED, "device 0", "device 1");
}

TEST(a_composite_is_staged_to_and_from_a_device_that_is_no_peer, ON_NO_PEERS | ON_MIXEDX3)
{
    berth_place at = composite_over(rig, GRID(rig, berth_exec_device(0), berth_exec_host()), NULL);
    struct field field = wrap_rows(rig, MEMORY_PAGEABLE, 2 * BLOCK);
    for (int other = 1; other < 3; other++) {
        PASS(rig, .on = berth_exec_device(other), .to = &field);
        PASS(rig, .on = berth_exec_device(0), .to = &field, .to_at = at);
    }
    read_everywhere(rig, &field, berth_exec_device(1), berth_place_affine());
    EXPECT_EQ(bytes_between(rig, 2, 0), 0);
    EXPECT_FIELD(field);
}
