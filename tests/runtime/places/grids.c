#include "tests/runtime/places/grids.h"

berth_exec grid_of(struct rig *rig, const berth_exec *members, size_t count)
{
    berth_exec grid;
    EXPECT_OK(berth_grid_create(rig->machine, members, count, NULL, &grid));
    return grid;
}

int device_in_row(const struct rig *rig, uint32_t member)
{
    return rig->devices > 0 ? (int)member % rig->devices : -1;
}

berth_exec row_of(struct rig *rig, uint32_t count)
{
    berth_exec members[RIG_MAX_DEVICES];
    EXPECT_AT_MOST(count, RIG_MAX_DEVICES);
    for (uint32_t i = 0; i < count; i++)
        members[i] = rig->devices ? berth_exec_device(device_in_row(rig, i)) : berth_exec_host();
    return grid_of(rig, members, count);
}

berth_exec sheet_of(struct rig *rig, uint32_t columns, uint32_t rows)
{
    berth_exec sheet;
    berth_grid_shape shape = {2, {columns, rows}};
    EXPECT_OK(berth_grid_reshape(row_of(rig, columns * rows), shape, &sheet));
    return sheet;
}

berth_exec split_into(struct rig *rig, berth_exec exec, berth_scope scope, uint32_t amount)
{
    EXPECT_OK(berth_exec_split(rig->machine, exec, scope, amount, &exec));
    return exec;
}

berth_exec member_of(berth_exec grid, uint32_t index)
{
    berth_exec member;
    EXPECT_OK(berth_grid_member(grid, index, &member));
    return member;
}

berth_place composite_over(struct rig *rig, berth_exec grid, const berth_partition *partition)
{
    berth_place place;
    EXPECT_OK(berth_place_composite(rig->machine, grid, partition, &place));
    return place;
}

berth_place replicated_over(struct rig *rig, berth_exec grid, uint32_t axes)
{
    berth_place place;
    EXPECT_OK(berth_place_replicated(rig->machine, grid, axes, &place));
    return place;
}

void remake(struct rig *rig, berth_machine_desc changes)
{
    berth_machine_desc desc = backend_describe(rig->backend);
    desc.domains = changes.domains;
    desc.links = changes.links;
    desc.link_count = changes.link_count;
    rig_remake(rig, &desc);
}

void keep_steady_time(struct rig *rig)
{
    rig_reset(rig, 0);
    RIG_START(rig, 0);
}

void settle(struct rig *rig)
{
    EXPECT_OK(berth_context_wait(rig->context));
}

uint64_t bytes_between(struct rig *rig, int from, int to)
{
    return rig_link_bytes(rig, from < 0 ? HOST : DEVICE(from), to < 0 ? HOST : DEVICE(to));
}

uint64_t bytes_into(struct rig *rig, int device)
{
    uint64_t bytes = 0;
    for (int from = -1; from < rig->devices; from++)
        bytes += from == device ? 0 : bytes_between(rig, from, device);
    return bytes;
}

uint64_t milliseconds_to_finish(struct rig *rig, berth_group *group)
{
    double start = berth_machine_now(rig->machine);
    EXPECT_OK(berth_group_wait(group));
    return (uint64_t)(1e3 * (berth_machine_now(rig->machine) - start));
}

void expect_lying_on(struct rig *rig, const void *address, int device)
{
    berth_pointer_info info;
    EXPECT_OK(berth_pointer_query(rig->machine, address, &info));
    EXPECT_EQ(info.kind == BERTH_POINTER_DEVICE, device >= 0);
    if (device >= 0)
        EXPECT_EQ(rig_gpu_of(rig, info.place.device), rig_gpu_of(rig, device));
}
