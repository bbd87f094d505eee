/* Data places. */
#include "support/random.h"
#include "tests/runtime/random/program.h"

static uint32_t scatter(void *user, const uint64_t *coordinates, const berth_shape *shape,
                        const berth_grid_shape *grid)
{
    uint64_t members = 1;
    for (uint32_t axis = 0; axis < grid->rank; axis++)
        members *= grid->extent[axis];
    uint64_t slowest = shape->rank > 0 ? coordinates[shape->rank - 1] : 0;
    return (uint32_t)(scramble((uintptr_t)user + slowest) % members);
}

static berth_axis_rule draw_rule(struct program *program, uint32_t grid_axis)
{
    static const berth_rule rules[] = {BERTH_BLOCKED, BERTH_BLOCKED, BERTH_CYCLIC, BERTH_TILED};
    berth_axis_rule rule = {rules[draw(program, COUNT_OF(rules))], grid_axis, 0};
    if (rule.rule == BERTH_TILED)
        rule.tile = 1 + draw(program, 9);
    return rule;
}

berth_partition draw_partition(struct program *program, const berth_grid_shape *grid)
{
    berth_partition partition = {0};
    if (one_in(program, 4))
        return partition;
    if (one_in(program, 5))
        return (berth_partition){.owner = scatter, .user = (void *)(uintptr_t)draw(program, 4)};
    uint32_t first = draw(program, grid->rank);
    for (uint32_t axis = 0, used = 0; axis < WORK_AXES && used < grid->rank; axis++)
        if (draw(program, axis + 2) < 2 - (used > 0) && !one_in(program, 5))
            partition.axis[axis] = draw_rule(program, (first + used++) % grid->rank);
    return partition;
}

void draw_composites(struct program *program, struct crew *grid)
{
    bool possible = crew_has_only_peers(program, grid);
    for (int index = 0; index < COMPOSITES_PER_GRID; index++) {
        struct spot spot = {AT_COMPOSITE, .device = HOST, .crew = grid,
                            .partition = draw_partition(program, &grid->shape)};
        EXPECT_STATUS(
            berth_place_composite(program->rig->machine, grid->exec, &spot.partition, &spot.place),
            possible ? BERTH_OK : BERTH_ERROR_UNSUPPORTED);
        if (possible)
            grid->composites[grid->composite_count++] = spot;
    }
}

static bool pick_composite(struct program *program, const struct crew *grid,
                           const struct datum *datum, struct spot *spot)
{
    if (grid->composite_count == 0 || has_margins(datum))
        return false;
    *spot = grid->composites[draw(program, grid->composite_count)];
    return partition_fits(&spot->partition, datum);
}

static bool draw_replicated(struct program *program, const struct crew *grid, struct spot *spot)
{
    uint32_t axes = one_in(program, 3) ? BERTH_ALL_AXES : grid->axes;
    EXPECT_OK(berth_place_replicated(program->rig->machine, grid->exec, axes, &spot->place));
    if (spot->place.kind != BERTH_PLACE_REPLICATED)
        return false;
    uint32_t instances;
    EXPECT_OK(berth_place_instance_count(spot->place, &instances));
    spot->crew = grid;
    spot->some_axes = instances < grid->count;
    return true;
}

static berth_status count_block(void *supplier, void *address, uint64_t bytes)
{
    (void)address, (void)bytes;
    ((struct supplier *)supplier)->blocks++;
    return BERTH_OK;
}

static void discount_block(void *supplier, void *address, uint64_t bytes)
{
    (void)address, (void)bytes;
    ((struct supplier *)supplier)->blocks--;
}

static berth_resource *draw_upstream(struct program *program, const struct spot *spot)
{
    berth_machine *machine = program->rig->machine;
    berth_resource *resource;
    if (spot->kind == AT_USER_PAGEABLE)
        EXPECT_OK(berth_resource_pageable(machine, &resource));
    else if (spot->kind == AT_USER_PINNED)
        EXPECT_OK(
            berth_resource_create_pinned(&(berth_pinned_desc){.machine = machine}, &resource));
    else if (spot->kind == AT_USER_MANAGED)
        EXPECT_OK(berth_place_resource(machine, berth_place_managed(), &resource));
    else if (one_in(program, 2))
        EXPECT_OK(berth_place_resource(machine, berth_place_device(spot->device), &resource));
    else
        EXPECT_OK(berth_resource_create_device(machine, spot->device, &resource));
    return resource;
}

static berth_place user_place(struct program *program, const struct spot *spot)
{
    struct supplier *supplier =
        &program->suppliers[spot->device == HOST ? (int)spot->kind : WHEREABOUTS + spot->device];
    if (!supplier->resource) {
        berth_resource *upstream = supplier->resource = draw_upstream(program, spot);
        berth_hooks_desc hooks = {upstream, supplier, count_block, discount_block, NULL};
        if (!one_in(program, 3)) {
            EXPECT_OK(berth_resource_create_hooked(&hooks, &supplier->resource));
            berth_resource_release(upstream);
        }
    }
    return berth_place_user(supplier->resource);
}

/* The context must be gone. */
void suppliers_release(struct program *program)
{
    for (size_t index = 0; index < COUNT_OF(program->suppliers); index++) {
        EXPECT_EQ(program->suppliers[index].blocks, 0);
        berth_resource_release(program->suppliers[index].resource);
    }
}

static berth_place place_beside(struct program *program, enum setting_kind kind, int device)
{
    berth_place place;
    EXPECT_OK(berth_exec_affine_place(program->rig->machine,
                                      draw_runner(program, kind, device).exec, &place));
    return place;
}

static berth_place draw_simple_place(struct program *program, const struct spot *spot)
{
    switch (spot->kind) {
    case AT_AFFINE:
        return berth_place_affine();
    case AT_AUTO:
        return berth_place_auto();
    case AT_DEFERRED:
        return berth_place_deferred();
    case AT_HOST:
        return berth_place_host();
    case AT_HOST_NODE:
        return berth_place_host_node(draw_node(program));
    case AT_MANAGED:
        return berth_place_managed();
    case AT_DEVICE:
        return berth_place_device(spot->device);
    case AT_GREEN:
        return place_beside(program, IN_GREEN, spot->device);
    case AT_DOMAIN:
        return place_beside(program, IN_DOMAIN, spot->device);
    case AT_CUDA_CONTEXT:
        return place_beside(program, IN_CUDA_CONTEXT, spot->device);
    default:
        return user_place(program, spot);
    }
}

static enum whereabouts draw_whereabouts(struct program *program)
{
    if (program->has_composites && one_in(program, program->has_large_data ? 2 : 3))
        return AT_COMPOSITE;
    if (one_in(program, program->has_large_data ? 3 : 6))
        return AT_REPLICATED;
    return draw(program, program->device_count > 0 ? WHEREABOUTS : AT_AUTO);
}

/* Any place that the datum can be at, and often one that is near `favourite`, unless that is null.
 * Returns false if the draw was unlucky. */
bool draw_spot(struct program *program, const struct datum *datum, const struct crew *favourite,
               struct spot *spot)
{
    const struct crew *grid = &program->grids[draw(program, GRIDS)];
    const struct crew *near = favourite && !one_in(program, 3) ? favourite : grid;
    *spot = (struct spot){draw_whereabouts(program), .device = HOST};
    if (spot->kind == AT_COMPOSITE)
        return pick_composite(program, near->count > 1 ? near : grid, datum, spot);
    if (spot->kind == AT_REPLICATED)
        return draw_replicated(program, near->count > 1 ? near : grid, spot);
    if (spot->kind >= AT_DEVICE) {
        spot->device = spot->kind == AT_CUDA_CONTEXT
                           ? program->context_device
                           : near->runners[draw(program, near->count)].device;
        if (spot->device == HOST)
            return false;
    }
    spot->place = draw_simple_place(program, spot);
    return true;
}
