/* What a machine tells of its devices, and choosing among them. */
#include "places/machine.h"
#include "tests/fixtures/heap_spy.h"
#include "tests/places/topology/asking.h"

#include <string.h>

TEST(each_machine_is_as_stated, ON_EVERY_STEPPED & ~ON_SPLIT)
{
    static const struct {
        enum backend backend;
        int devices, nodes, cores;
        uint64_t memory_bytes;
        const char *name, *last_bus;
    } machines[] = {
        {ON_H100X1, 1, 1, 16, 80 * KIB * MIB, "Simulated H100", "FFFE:00:00.0"},
        {ON_H100X8, 8, 2, 64, 80 * KIB * MIB, "Simulated H100", "FFFE:07:00.0"},
        {ON_PCIEX4, 4, 1, 32, 80 * KIB * MIB, "Simulated H100", "FFFE:03:00.0"},
        {ON_MIXEDX3, 3, 1, 16, 80 * KIB * MIB, "Simulated H100", "FFFE:02:00.0"},
        {ON_DGX2, 16, 2, 4, 32 * KIB * MIB, "Tesla V100-SXM3-32GB-H", "0000:E7:00.0"},
        {ON_POWER8, 4, 2, 8, 16671616 * KIB, "Tesla P100-SXM2-16GB", "000B:01:00.0"},
    };
    size_t row = 0;
    while (machines[row].backend != rig->backend)
        EXPECT(++row < COUNT_OF(machines));
    berth_machine_info machine = machine_info(rig);
    EXPECT_EQ(machine.devices, machines[row].devices);
    EXPECT_EQ(machine.numa_nodes, machines[row].nodes);
    EXPECT_EQ(machine.cores, machines[row].cores);
    for (int device = 0; device < machine.devices; device++) {
        berth_device_info info = device_info(rig, device);
        EXPECT_EQ(info.numa_node, device * machine.numa_nodes / machine.devices);
        EXPECT_EQ(info.memory_bytes, machines[row].memory_bytes);
        EXPECT(strcmp(info.name, machines[row].name) == 0);
    }
    EXPECT(strcmp(device_info(rig, machine.devices - 1).bus_id, machines[row].last_bus) == 0);
}

TEST(devices_are_described_without_starting_one, ON_EVERY_GPU)
{
    rig_reset(rig, 1);
    uint64_t started = rig->machine->started;
    for (int device = 0; device < rig->devices; device++) {
        berth_device_info info = device_info(rig, device);
        EXPECT(*info.name && strchr(info.bus_id, ':'));
        EXPECT(info.memory_bytes > KIB * MIB && info.sms > 0);
        EXPECT_EQ(info.cuda_device, rig_gpu_of(rig, device));
        if (machine_info(rig).numa_nodes == 1)
            EXPECT(info.numa_node >= 0);
        for (int peer = 0; peer < rig->devices; peer++) {
            bool possible;
            EXPECT_OK(berth_machine_peer_access(rig->machine, device, peer, &possible));
            EXPECT_EQ(info.peers >> peer & 1, possible);
        }
    }
    EXPECT_EQ(rig->machine->started, started);
    EXPECT_STATUS(berth_device_query(rig->machine, rig->devices, &(berth_device_info){0}),
                  BERTH_ERROR_NO_DEVICE);
}

/* The devices that pass, a bit for each. */
#define FOUND(rig, ...) found(rig, &(berth_device_filter){__VA_ARGS__})
static uint64_t found(struct rig *rig, const berth_device_filter *filter)
{
    int devices[RIG_MAX_DEVICES];
    size_t count;
    EXPECT_OK(berth_machine_find_devices(rig->machine, filter, devices, RIG_MAX_DEVICES, &count));
    uint64_t set = 0;
    for (size_t i = 0; i < count; i++)
        set |= BIT(devices[i]);
    return set;
}

static bool is_multiple(void *divisor, int device, const berth_device_info *info)
{
    EXPECT_EQ(info->cuda_device, device);
    return device % *(int *)divisor == 0;
}

TEST(a_device_must_meet_every_condition, ON_H100X8)
{
    EXPECT_EQ(found(rig, NULL), 0xff);
    EXPECT_EQ(FOUND(rig, .least_memory_bytes = 80 * KIB * MIB), 0xff);
    EXPECT_EQ(FOUND(rig, .least_memory_bytes = 80 * KIB * MIB + 1), 0);
    EXPECT_EQ(FOUND(rig, .numa_nodes = BIT(1)), 0xf0);
    EXPECT_EQ(FOUND(rig, .numa_nodes = BIT(63)), 0);
    EXPECT_EQ(FOUND(rig, .peers_with = BIT(0) | BIT(7)), 0xff);
    EXPECT_EQ(FOUND(rig, .accept = is_multiple, .user = &(int){3}), 0x49);
    EXPECT_EQ(FOUND(rig, .numa_nodes = BIT(0), .accept = is_multiple, .user = &(int){3}), 0x09);
}

TEST(peers_must_reach_each_other_both_ways, ON_MIXEDX3 | ON_POWER8)
{
    bool paired = rig->backend == ON_POWER8;
    EXPECT_EQ(FOUND(rig, .peers_with = BIT(0)), paired ? 0x3 : 0x1);
    EXPECT_EQ(FOUND(rig, .peers_with = BIT(1)), paired ? 0x3 : 0x2);
    EXPECT_EQ(FOUND(rig, .peers_with = BIT(0) | BIT(2)), 0);
}

TEST(all_devices_are_counted_however_few_are_listed, ON_PCIEX4)
{
    int devices[3] = {-7, -7, -7};
    size_t count;
    EXPECT_OK(berth_machine_find_devices(rig->machine, NULL, devices, 2, &count));
    EXPECT(count == 4 && devices[0] == 0 && devices[1] == 1 && devices[2] == -7);
    EXPECT_OK(berth_machine_find_devices(rig->machine, NULL, NULL, 0, &count));
    EXPECT_ERROR(berth_machine_find_devices(rig->machine, NULL, NULL, 1, &count),
                 BERTH_ERROR_INVALID, "`devices` is null");
    berth_device_filter filter = {.peers_with = BIT(4)};
    EXPECT_ERROR(berth_machine_find_devices(rig->machine, &filter, devices, 3, &count),
                 BERTH_ERROR_NO_DEVICE, "`peers_with`", "device 4");
}

TEST(the_list_of_settings_ends, ON_NONE)
{
    (void)rig;
    berth_setting_info info;
    EXPECT_OK(berth_setting_query(berth_setting_count() - 1, &info));
    EXPECT_ERROR(berth_setting_query(berth_setting_count(), &info), BERTH_ERROR_INVALID,
                 "no setting");
}

TEST(a_machine_that_runs_out_of_heap_leaks_nothing, ON_NONE | ON_H100X8 | ON_POWER8)
{
    berth_machine_desc desc = backend_describe(rig->backend);
    EXPECT_OK(rig_stop(rig));
    uint64_t before = heap_use().live_bytes;
    berth_machine *machine = NULL;
    for (uint64_t nth = 1; !machine; nth++) {
        heap_fail(nth);
        berth_status status = berth_machine_create(&desc, &machine);
        EXPECT_STATUS(status, heap_failure_pending() ? BERTH_OK : BERTH_ERROR_OUT_OF_MEMORY);
        heap_fail(0);
        EXPECT_OK(berth_machine_destroy(machine));
        EXPECT_EQ(heap_use().live_bytes, before);
    }
}
