/* The class and the speed of each way between two memories. */
#include "places/machine.h"
#include "places/topology/wiring.h"
#include "tests/places/topology/asking.h"

#include <string.h>

TEST(switches_join_every_pair, ON_H100X8 | ON_H100X8_THREADED | ON_DGX2)
{
    bool is_dgx = rig->backend == ON_DGX2;
    for (int from = 0; from < rig->devices; from++) {
        EXPECT_EQ(device_info(rig, from).peers, (is_dgx ? 0xffff : 0xff) & ~BIT(from));
        expect_route(rig, HOST, from, BERTH_LINK_PCIE, is_dgx ? 15.754 : 45);
        expect_route(rig, from, HOST, BERTH_LINK_PCIE, is_dgx ? 15.754 : 45);
        for (int to = 0; to < rig->devices; to++)
            if (to != from)
                expect_route(rig, from, to, BERTH_LINK_NVLINK, is_dgx ? 150 : 370);
    }
}

TEST(power8_joins_two_pairs_and_each_gpu_to_its_socket, ON_POWER8)
{
    for (int from = 0; from < 4; from++) {
        EXPECT_EQ(device_info(rig, from).peers, BIT(from ^ 1));
        expect_route(rig, HOST, from, BERTH_LINK_NVLINK, 40);
        expect_route(rig, from, HOST, BERTH_LINK_NVLINK, 40);
        expect_route(rig, from, from ^ 1, BERTH_LINK_NVLINK, 40);
        expect_route(rig, from, from ^ 2, BERTH_LINK_VIA_HOST, 20);
        expect_route(rig, from, from ^ 3, BERTH_LINK_VIA_HOST, 20);
    }
}

TEST(with_no_peer_access_copies_are_staged, ON_PCIEX4)
{
    for (int from = 0; from < 4; from++)
        for (int step = 1; step < 4; step++)
            expect_route(rig, from, (from + step) % 4, BERTH_LINK_VIA_HOST, 22.5);
}

TEST(access_in_one_direction_is_a_route_in_both, ON_MIXEDX3)
{
    expect_route(rig, 0, 1, BERTH_LINK_PCIE, 45);
    expect_route(rig, 1, 0, BERTH_LINK_PCIE, 45);
    expect_route(rig, 0, 2, BERTH_LINK_VIA_HOST, 22.5);
    expect_route(rig, 2, 1, BERTH_LINK_VIA_HOST, 22.5);
}

TEST(a_pair_that_loses_its_access_is_staged_from_then_on, ON_H100X8)
{
    rig->machine->devices[2].reaches &= ~BIT(5);
    expect_route(rig, 2, 5, BERTH_LINK_NVLINK, 370);
    rig->machine->devices[5].reaches &= ~BIT(2);
    expect_route(rig, 2, 5, BERTH_LINK_VIA_HOST, 22.5);
}

TEST(no_route_is_free_and_only_one_memory_is_local, ON_EVERY_MACHINE)
{
    for (int from = HOST; from < rig->devices; from++)
        for (int to = HOST; to < rig->devices; to++) {
            berth_route route = route_between(rig, from, to);
            bool on_gpus = from != HOST && to != HOST;
            bool local = on_gpus ? rig_gpu_of(rig, from) == rig_gpu_of(rig, to) : from == to;
            EXPECT_EQ(route.link == BERTH_LINK_LOCAL, local);
            EXPECT(route.bytes_per_second > 1e9 && route.bytes_per_second < 1e14);
            if (local && on_gpus)
                EXPECT(route.bytes_per_second > route_between(rig, HOST, to).bytes_per_second);
        }
}

TEST(parts_of_gpus_have_the_links_of_their_gpus, ON_H100X8)
{
    rig_remake(rig, &(berth_machine_desc){"sim", "h100x8", .device_split = 2});
    EXPECT_EQ(route_between(rig, 2, 3).link, BERTH_LINK_LOCAL);
    expect_route(rig, 3, 4, BERTH_LINK_NVLINK, 370);
    expect_route(rig, HOST, 15, BERTH_LINK_PCIE, 45);
    EXPECT_EQ(device_info(rig, 7).numa_node, 0);
    EXPECT_EQ(device_info(rig, 8).numa_node, 1);
}

/* As in a container that hides the PCI devices. */
TEST(where_hwloc_lists_no_gpu_the_driver_is_asked, ON_H100X8 | ON_MIXEDX3)
{
    static struct wiring blind;
    blind = *rig->driver->hooks.wiring;
    blind.card_count = 0;
    EXPECT_OK(rig_stop(rig));
    fabric_close(rig->machine);
    rig->driver->hooks.wiring = &blind;
    EXPECT_OK(fabric_open(rig->machine, &(berth_machine_desc){0}));

    bool switched = rig->backend == ON_H100X8;
    expect_route(rig, HOST, 0, BERTH_LINK_PCIE, 63);
    expect_route(rig, 1, 0, switched ? BERTH_LINK_NVLINK : BERTH_LINK_PCIE, switched ? 450 : 63);
    EXPECT_EQ(device_info(rig, rig->devices - 1).numa_node, switched);
}

static double seconds_to_copy(struct rig *rig, void *to, const void *from, uint64_t bytes)
{
    double start = berth_machine_now(rig->machine);
    EXPECT_OK(berth_copy(rig->machine, berth_view_of(to, bytes), berth_const_view_of(from, bytes)));
    return berth_machine_now(rig->machine) - start;
}

/* Two sizes are timed, so that what any copy costs drops out. */
static double simulated_speed(struct rig *rig, int from, int to)
{
    berth_resource *resources[2];
    void *blocks[2];
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(berth_place_resource(rig->machine, place_at(i ? to : from), &resources[i]));
        EXPECT_OK(berth_resource_allocate(resources[i], 2 * MIB, 0, &blocks[i]));
    }
    seconds_to_copy(rig, blocks[1], blocks[0], MIB);
    double shorter = seconds_to_copy(rig, blocks[1], blocks[0], MIB);
    double longer = seconds_to_copy(rig, blocks[1], blocks[0], 2 * MIB);
    for (int i = 0; i < 2; i++)
        EXPECT_OK(berth_resource_deallocate(resources[i], blocks[i], 2 * MIB, 0));
    return MIB / (longer - shorter);
}

TEST(simulated_copies_run_at_the_speed_of_their_route, ON_H100X8 | ON_RECORDED)
{
    rig_reset(rig, 0);
    const int pairs[][2] = {{HOST, 3}, {3, HOST}, {0, 1}, {rig->devices - 1, 2}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        int from = pairs[i][0];
        int to = pairs[i][1];
        expect_route(rig, from, to, route_between(rig, from, to).link,
                     simulated_speed(rig, from, to) / 1e9);
    }
}

TEST(a_given_speed_replaces_one_direction, ON_MIXEDX3)
{
    const berth_link_speed links[] = {{0, 1, 7e9}, {HOST, 2, 5e9}, {2, 0, 1e9}};
    rig_remake(rig, &(berth_machine_desc){"sim", "mixedx3", .links = links, .link_count = 3});
    expect_route(rig, 0, 1, BERTH_LINK_PCIE, 7);
    expect_route(rig, 1, 0, BERTH_LINK_PCIE, 45);
    expect_route(rig, HOST, 2, BERTH_LINK_PCIE, 5);
    expect_route(rig, 2, HOST, BERTH_LINK_PCIE, 45);
    expect_route(rig, 2, 0, BERTH_LINK_VIA_HOST, 1);
    expect_route(rig, 0, 2, BERTH_LINK_VIA_HOST, 4.5);
}

static berth_status create_with(const berth_link_speed *links)
{
    berth_machine *machine = NULL;
    berth_machine_desc desc = {"sim", "pciex4", .links = links, .link_count = 2};
    berth_status status = berth_machine_create(&desc, &machine);
    EXPECT(!machine);
    return status;
}

TEST(a_free_or_senseless_link_is_refused, ON_NONE)
{
    (void)rig;
    const struct {
        berth_link_speed link;
        const char *words;
    } cases[] = {
        {{0, 1, 0}, "`bytes_per_second` from 0 to 1 is 0,"},
        {{HOST, 1, -1e9}, "from -1 to 1 is -1e+09"},
        {{0, 1, NAN}, "is nan"},
        {{0, 1, INFINITY}, "is inf"},
        {{-2, 1, 1e9}, "`from` is -2"},
        {{0, 4, 1e9}, "`to` is 4"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const berth_link_speed links[] = {{0, 1, 1e9}, cases[i].link};
        EXPECT_ERROR(create_with(links), BERTH_ERROR_INVALID, "links[1]", cases[i].words);
    }
    EXPECT_ERROR(create_with(NULL), BERTH_ERROR_INVALID, "`links` is null");
}

TEST(a_route_needs_two_memories_of_the_machine, ON_H100X1)
{
    berth_route route;
    berth_place device = berth_place_device(0);
    EXPECT_OK(berth_machine_route(rig->machine, berth_place_managed(), device, &route));
    EXPECT_EQ(route.link, BERTH_LINK_PCIE);
    EXPECT_ERROR(berth_machine_route(rig->machine, device, berth_place_device(1), &route),
                 BERTH_ERROR_NO_DEVICE, "device 1");
    EXPECT_ERROR(berth_machine_route(rig->machine, (berth_place){0}, device, &route),
                 BERTH_ERROR_INVALID, "no device ordinal");
    EXPECT_STATUS(berth_machine_route(rig->machine, device, berth_place_device(-1), &route),
                  BERTH_ERROR_INVALID);
    EXPECT(strcmp(berth_link_class_name(BERTH_LINK_VIA_HOST), "via host") == 0);
    EXPECT(strcmp(berth_link_class_name((berth_link_class)4), "unknown") == 0);
}
