/* The limits of docs/limits.md, at each and just beyond it. Those of files, captures and
 * budgets are tested with their subjects. Where the limit itself would take gigabytes, the test
 * denies the memory: a call that fails for lack of that has passed the check. */
#include "tests/api/table.h"
#include "tests/fixtures/heap_spy.h"

#include <stdlib.h>
#include <string.h>

#define EXPECT_INVALID(call, ...) EXPECT_ERROR(call, BERTH_ERROR_INVALID, __VA_ARGS__)
#define EXPECT_DENIED(nth, call) \
    (heap_fail(nth), EXPECT_ERROR(call, BERTH_ERROR_OUT_OF_MEMORY, "host memory"))

static berth_status try_machine(berth_machine_desc desc)
{
    berth_machine *machine;
    berth_status status = berth_machine_create(&desc, &machine);
    return status == BERTH_OK ? berth_machine_destroy(machine) : status;
}

#define TRY_MACHINE(preset, ...) try_machine((berth_machine_desc){"sim", preset, __VA_ARGS__})

TEST(a_machine_has_its_limits, ON_NONE)
{
    (void)rig;
    EXPECT_OK(TRY_MACHINE("h100x8", .device_split = 8));
    EXPECT_INVALID(TRY_MACHINE("h100x8", .device_split = 9), "more than 64 devices");
    EXPECT_OK(TRY_MACHINE("h100x1", .device_split = 15));
    EXPECT_INVALID(TRY_MACHINE("h100x1", .device_split = 16), "132 SMs");
    EXPECT_OK(try_machine((berth_machine_desc){"none", .device_split = 16}));
    EXPECT_INVALID(TRY_MACHINE("h100x1", .device_split = 17), "to 16");
    EXPECT_OK(TRY_MACHINE("h100x1", .domains = 16));
    EXPECT_INVALID(TRY_MACHINE("h100x1", .domains = 17), "to 16");
    EXPECT_OK(TRY_MACHINE("h100x1", .sim_link = 10000, .sim_link_both = 20000));
    EXPECT_INVALID(TRY_MACHINE("h100x1", .sim_link = 10001), "to 10000");
    EXPECT_INVALID(TRY_MACHINE("h100x1", .sim_link = 10000, .sim_link_both = 20001), "to 20000");

    static berth_link_speed links[4226];
    for (size_t index = 0; index < COUNT_OF(links); index++)
        links[index] = (berth_link_speed){-1, 0, 1e9};
    EXPECT_OK(TRY_MACHINE("h100x1", .links = links, .link_count = 4225));
    EXPECT_INVALID(TRY_MACHINE("h100x1", .links = links, .link_count = 4226), "is 4225");
}

#define TRY_CONTEXT(...) \
    berth_context_create(&(berth_context_desc){rig->machine, __VA_ARGS__}, &out.context)

TEST(a_context_has_its_limits, ON_H100X1)
{
    RIG_START(rig, .window = 1 << 30, .streams = 8, .launchers = 8);
    ADD(rig, 1, BERTH_DEPS(berth_write(new_array(rig, "x"))));
    EXPECT_INVALID(TRY_CONTEXT(.window = (1 << 30) + 1), "2^30");
    EXPECT_INVALID(TRY_CONTEXT(.streams = 9), "to 8");
    EXPECT_INVALID(TRY_CONTEXT(.launchers = 9), "BERTH_LAUNCHERS");
}

TEST(a_context_has_4096_workers, ON_NONE)
{
    EXPECT_INVALID(TRY_CONTEXT(.workers = 4097), "4096");
    heap_watch(false);
    berth_status status = TRY_CONTEXT(.workers = 4096);
    heap_watch(true);
    if (status == BERTH_ERROR_OUT_OF_MEMORY)
        test_skip("this system cannot start 4096 threads");
    EXPECT_OK(status);
    EXPECT_OK(BERTH_SUBMIT(out.context, .kind = &idle_kind));
    EXPECT_OK(berth_context_destroy(out.context));
}

TEST(a_context_takes_64_devices_and_a_resource_for_each_memory, ON_H100X8)
{
    heap_watch(false);
    rig_remake(rig, &(berth_machine_desc){"sim", "h100x8", .device_split = 8});
    int devices[64];
    berth_resource *resources[67];
    for (int device = 0; device < 64; device++) {
        devices[device] = device;
        EXPECT_OK(
            berth_place_resource(rig->machine, berth_place_device(device), &resources[device]));
    }
    EXPECT_OK(berth_resource_pageable(rig->machine, &resources[64]));
    EXPECT_OK(berth_place_resource(rig->machine, HOST, &resources[65]));
    EXPECT_OK(berth_place_resource(rig->machine, berth_place_managed(), &resources[66]));
    RIG_START(rig, .devices = devices, .device_count = 64, .resources = resources,
              .resource_count = 67);
    berth_data *x = new_array(rig, "x");
    ADD(rig, 7, BERTH_DEPS(berth_write(x)), .on = berth_exec_device(63));
    EXPECT_VALUE(x, 7);
    EXPECT_INVALID(TRY_CONTEXT(.devices = devices, .device_count = 65), "is 64");
    EXPECT_INVALID(TRY_CONTEXT(.resources = resources, .resource_count = 68), "is 67");
    heap_watch(true);
}

TEST(a_network_has_2_to_the_20_ranks, ON_NONE)
{
    berth_context_desc desc = {rig->machine};
    berth_network network = lone_network(1 << 20);
    network.cores.count = network.devices.count = 1 << 20;
    EXPECT_ERROR(berth_network_context_create(&network, &desc, &out.context), BERTH_ERROR_NETWORK,
                 "stays apart");
    network.devices.count++;
    EXPECT_INVALID(berth_network_context_create(&network, &desc, &out.context), "`devices.count`");
    network.cores.count++;
    EXPECT_INVALID(berth_network_context_create(&network, &desc, &out.context), "`cores.count`");
    network.ranks++;
    EXPECT_INVALID(berth_network_context_create(&network, &desc, &out.context), "`ranks`");
}

static berth_data *bytes_of(struct rig *rig, uint64_t count)
{
    berth_data *data = NULL;
    EXPECT_OK(berth_data_create(rig->context, BERTH_SHAPE(char, count), &data));
    return data;
}

TEST(a_shape_has_8_axes_and_sizes_have_63_bits, ON_NONE)
{
    berth_shape shape = BERTH_SHAPE(char, 2, 2, 2, 2, 2, 2, 2, 2);
    EXPECT_OK(berth_data_create(rig->context, shape, &out.data));
    shape.rank++;
    EXPECT_INVALID(berth_data_create(rig->context, shape, &out.data), "the most is 8");
    bytes_of(rig, HALF - 1);
    EXPECT_INVALID(berth_data_create(rig->context, BERTH_SHAPE(char, HALF), &out.data), "63 bits");

    EXPECT_OK(berth_view_slice(berth_view_of(&out, HALF - 1), 0, 1, &out.view));
    EXPECT_INVALID(berth_view_slice(berth_view_of(&out, HALF), 0, 1, &out.view), "address space");
    EXPECT_ERROR(berth_place_allocate(rig->machine, HOST, HALF - 257, NULL, &out.address),
                 BERTH_ERROR_OUT_OF_MEMORY, "allocating");
    EXPECT_ERROR(berth_place_allocate(rig->machine, HOST, HALF - 256, NULL, &out.address),
                 BERTH_ERROR_OUT_OF_MEMORY, "address space");
}

#define SPLIT(data, ...) \
    berth_data_split(data, &(berth_tiling_desc){.axis = {__VA_ARGS__}}, &out.tiling)

TEST(a_tiling_has_2_to_the_24_tiles_which_overlap_2_to_the_26, ON_H100X1)
{
    berth_data *data = bytes_of(rig, VAST);
    EXPECT_DENIED(1, SPLIT(data, {.count = 1 << 24}));
    EXPECT_INVALID(SPLIT(data, {.count = (1 << 24) + 1}), "16777216");
    EXPECT_DENIED(2, SPLIT(data, {.count = 1 << 13, .halo = VAST}));
    EXPECT_INVALID(SPLIT(data, {.count = (1 << 13) + 1, .halo = VAST}), "67108864");

    /* Each tile overlaps 2001, less those beyond the ends. */
    EXPECT_INVALID(SPLIT(bytes_of(rig, 200000), {.extent = 2, .halo = 2000}), " 199099000 ");
    EXPECT_INVALID(SPLIT(bytes_of(rig, 200000), {.extent = 2, .halo = 1999}), " 199099000 ");
}

#define SUBMIT(...) BERTH_SUBMIT(rig->context, .kind = &idle_kind, __VA_ARGS__)

static berth_dep *repeated(berth_dep dep, size_t count)
{
    berth_dep *deps = calloc(count, sizeof *deps);
    EXPECT(deps);
    for (size_t index = 0; index < count; index++)
        deps[index] = dep;
    return deps;
}

TEST(a_task_has_500_dependencies_with_a_kernel_or_on_a_grid, ON_H100X8)
{
    berth_dep *deps = repeated(berth_read(wrap_array(rig, MEMORY_PAGEABLE, 1).data), 501);
    const berth_kernel kernel = {.function = deps};
    berth_exec grid;
    EXPECT_OK(berth_grid_of_devices(rig->machine, (int[]){0, 1}, 2, &grid));
    EXPECT_OK(SUBMIT(.kernel = &kernel, .deps = deps, .dep_count = 500));
    EXPECT_INVALID(SUBMIT(.kernel = &kernel, .deps = deps, .dep_count = 501), "is 500");
    EXPECT_OK(SUBMIT(.on = grid, .deps = deps, .dep_count = 500));
    EXPECT_INVALID(SUBMIT(.on = grid, .deps = deps, .dep_count = 501), "is 500");
    EXPECT_OK(SUBMIT(.deps = deps, .dep_count = 501));
    free(deps);
}

TEST(a_task_has_2_to_the_24_dependencies_and_a_gibibyte_of_arguments, ON_H100X1)
{
    const berth_dep none = berth_read(NULL);
    EXPECT_INVALID(SUBMIT(.deps = &none, .dep_count = 1 << 24), "dependency 0 is null");
    EXPECT_INVALID(SUBMIT(.deps = &none, .dep_count = (1 << 24) + 1), "is 16777216");
    EXPECT_DENIED(1, SUBMIT(.args = &none, .args_size = 1 << 30));
    EXPECT_INVALID(SUBMIT(.args = &none, .args_size = (1 << 30) + 1), "1 GiB");

    EXPECT_OK(SPLIT(wrap_array(rig, MEMORY_PAGEABLE, 1).data, {.count = 64, .halo = WORDS}));
    size_t count = 1 << 18;
    berth_dep *deps =
        repeated(berth_with_halo(berth_read(berth_tiling_tile(out.tiling, 0))), count + 1);
    deps[count].halo = BERTH_OFF;
    EXPECT_DENIED(1, SUBMIT(.deps = deps, .dep_count = count));
    EXPECT_INVALID(SUBMIT(.deps = deps, .dep_count = count + 1), "halos", "16777216");
    free(deps);
}

TEST(a_reducer_has_64_bytes_of_arguments, ON_NONE)
{
    berth_reducer reducer = {
        .identity_cpu = idle_kind.cpu, .combine_cpu = idle_kind.cpu, .args = &out, .args_size = 64};
    berth_data *data = new_array(rig, "total");
    EXPECT_OK(berth_data_set_reducer(data, &reducer));
    reducer.args_size++;
    EXPECT_INVALID(berth_data_set_reducer(data, &reducer), "the most is 64");
}

TEST(grids_plans_and_lists_have_their_limits, ON_H100X1)
{
    static const int zeros[65537];
    berth_exec grid;
    EXPECT_OK(berth_grid_of_devices(rig->machine, zeros, 4096, &grid));
    EXPECT_INVALID(berth_grid_of_devices(rig->machine, zeros, 4097, &grid), "at most 4096");
    berth_grid_shape shape = {4, {8, 8, 8, 8}};
    EXPECT_OK(berth_grid_reshape(grid, shape, &grid));
    EXPECT_DENIED(1, berth_plan_create(NULL, BERTH_SHAPE(char, 1 << 24), shape, 1, &out.plan));
    EXPECT_INVALID(berth_plan_create(NULL, BERTH_SHAPE(char, (1 << 24) + 1), shape, 1, &out.plan),
                   "is 16777216");
    shape.rank++;
    EXPECT_INVALID(berth_grid_reshape(grid, shape, &grid), "the most is 4");

    berth_device_list list = {zeros, 65536};
    EXPECT_OK(berth_device_list_deal(rig->machine, &list, UINT64_MAX, &out.integer));
    list.count++;
    EXPECT_INVALID(berth_device_list_deal(rig->machine, &list, 0, &out.integer), "is 65536");
}

TEST(the_simulator_has_its_limits, ON_H100X1)
{
    static berth_sim_sample samples[65537];
    for (size_t index = 0; index < COUNT_OF(samples); index++)
        samples[index] = (berth_sim_sample){.cost.seconds = (double)index, .alone = 1e6};
    EXPECT_OK(berth_sim_calibrate(rig->machine, "task", samples, 65536));
    EXPECT_INVALID(berth_sim_calibrate(rig->machine, "task", samples, 65537), "is 65536");
    samples->alone = nextafter(1e6, 2e6);
    EXPECT_INVALID(berth_sim_calibrate(rig->machine, "task", samples, 1), "1e6 seconds");
    EXPECT_OK(berth_sim_stall_device(rig->machine, 0, 1e6));
    EXPECT_INVALID(berth_sim_stall_device(rig->machine, 0, samples->alone), "1e+06 seconds");
}

TEST(a_file_ends_before_2_to_the_63, ON_NONE)
{
    berth_file *file;
    berth_data *data = new_array(rig, "x");
    EXPECT_OK(berth_file_open(rig->context, "/proc/self/exe", BERTH_FILE_READ, &file));
    EXPECT_OK(berth_file_read(file, HALF - 1 - BYTES, BYTES, data, NULL));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_IO, "it ends after 0");
    EXPECT_INVALID(berth_file_read(file, HALF - BYTES, BYTES, data, NULL), "too large");
}

TEST(a_struct_has_8_to_4096_bytes, ON_NONE)
{
    static uint64_t room[4096 / 8];
    berth_counters *counters = (berth_counters *)room;
    EXPECT_OK(berth_context_counters_sized(rig->context, counters, 8));
    EXPECT_OK(berth_context_counters_sized(rig->context, counters, 4096));
    EXPECT_INVALID(berth_context_counters_sized(rig->context, counters, 4104), "to 4096");
    EXPECT_OK(
        berth_data_split_sized(new_array(rig, "x"), (berth_tiling_desc *)room, 4096, &out.tiling));
}

TEST(a_message_has_511_bytes_and_a_longer_one_keeps_its_cause, ON_NONE)
{
    static char name[100000];
    memset(name, 'n', sizeof name - 1);
    berth_network_fail(BERTH_ERROR_NETWORK, "%.510s!", name);
    EXPECT(strlen(berth_last_error()) == 511 && !strstr(berth_last_error(), "..."));
    EXPECT_ERROR(berth_network_fail(BERTH_ERROR_IO, "%.511s!", name), BERTH_ERROR_IO, "n...n",
                 "n!");

    const berth_kind kind = {name, .cpu = idle_kind.cpu};
    EXPECT_ERROR(BERTH_SUBMIT(rig->context, &kind, BERTH_DEPS(berth_read(new_array(rig, name)))),
                 BERTH_ERROR_UNINITIALIZED, "task \"nnn", "never written");
    EXPECT_ERROR(berth_file_open(rig->context, name, BERTH_FILE_READ, &out.file), BERTH_ERROR_IO,
                 "opening nnn", "too long");
}
