/* Short ways to make grids and their places, and to ask what moved. Each expects success. */
#ifndef BERTH_TESTS_RUNTIME_PLACES_GRIDS_H
#define BERTH_TESTS_RUNTIME_PLACES_GRIDS_H

#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

/* Where there are four devices that reach each other, four of any sort, and where a grid of four
 * can have a composite place. */
#define ON_FOUR_PEERS (ON_PEERS | ON_SPLIT)
#define ON_FOUR_DEVICES (ON_FOUR_PEERS | ON_NO_PEERS)
#define ON_COMPOSABLE (ON_FOUR_PEERS | ON_NONE | ON_H100X1 | ON_CUDA)
#define ON_ANY (ON_ALL | ON_SPLIT)

/* Of a composite, on every machine but mixedx3. */
#define BLOCK (2 * MIB)

#define HOST berth_place_host()
#define DEVICE(device) berth_place_device(device)

/* GRID(rig, berth_exec_device(0), berth_exec_host()) */
#define GRID(rig, ...) \
    grid_of(rig, (berth_exec[]){__VA_ARGS__}, COUNT_OF(((berth_exec[]){__VA_ARGS__})))
berth_exec grid_of(struct rig *rig, const berth_exec *members, size_t count);

/* Members that take the devices in turn, or that are all the host where there is none. */
berth_exec row_of(struct rig *rig, uint32_t count);
berth_exec sheet_of(struct rig *rig, uint32_t columns, uint32_t rows);
int device_in_row(const struct rig *rig, uint32_t member);

berth_exec split_into(struct rig *rig, berth_exec exec, berth_scope scope, uint32_t amount);
berth_exec member_of(berth_exec grid, uint32_t index);

berth_place composite_over(struct rig *rig, berth_exec grid, const berth_partition *partition);
berth_place replicated_over(struct rig *rig, berth_exec grid, uint32_t axes);

/* Replaces the machine: REMAKE(rig, .domains = 2). Only `domains` and `links` count. */
#define REMAKE(rig, ...) remake(rig, (berth_machine_desc){__VA_ARGS__})
void remake(struct rig *rig, berth_machine_desc changes);

/* Replaces a simulated machine with one that has no jitter and no stalls, for telling the time. */
void keep_steady_time(struct rig *rig);

void settle(struct rig *rig);

/* The bytes that have reached a device, from the host and from other devices. */
uint64_t bytes_into(struct rig *rig, int device);
uint64_t bytes_between(struct rig *rig, int from, int to);

/* Waits for a group, and gives the time that this took on the machine's clock. */
uint64_t milliseconds_to_finish(struct rig *rig, berth_group *group);

/* The address is the memory of that device, or with -1 of the host. */
void expect_lying_on(struct rig *rig, const void *address, int device);

#endif
