/* Which places Berth accepts where, and how much of a budget they take. */
#include "support/bits.h"
#include "tests/runtime/random/program.h"

enum {
    INSTANCE_GRAIN = 256
};

bool device_reaches(const struct program *program, int device, int holder)
{
    bool possible = device == holder;
    if (!possible && device != HOST)
        EXPECT_OK(berth_machine_peer_access(program->rig->machine, device, holder, &possible));
    return possible;
}

bool boxes_overlap(const berth_box *a, const berth_box *b)
{
    for (unsigned axis = 0; axis < a->rank && axis < b->rank; axis++)
        if (a->origin[axis] >= b->origin[axis] + b->extent[axis] ||
            b->origin[axis] >= a->origin[axis] + a->extent[axis])
            return false;
    return true;
}

/* A task that writes an array may name only the tiles of one tiling, or only the parent. */
bool mixes_views(const struct access *a, const struct access *b)
{
    return a->datum->contents == b->datum->contents && a->datum->tiling != b->datum->tiling &&
           (a->mode | b->mode) & BERTH_WRITE;
}

bool gives_boxes(const berth_partition *partition)
{
    for (int axis = 0; axis < WORK_AXES; axis++)
        if (partition->axis[axis].rule == BERTH_CYCLIC || partition->axis[axis].rule == BERTH_TILED)
            return false;
    return !partition->owner;
}

bool partition_fits(const berth_partition *partition, const struct datum *datum)
{
    for (unsigned axis = datum->rank; axis < WORK_AXES; axis++)
        if (partition->axis[axis].rule != BERTH_WHOLE)
            return false;
    return true;
}

bool follows_task_partition(const struct action *action, const struct access *access)
{
    return access->spot.kind != AT_COMPOSITE && partition_fits(&action->partition, access->datum);
}

/* A spot that is not composite has the default partition. */
const berth_partition *access_partition(const struct action *action, const struct access *access)
{
    return follows_task_partition(action, access) ? &action->partition : &access->spot.partition;
}

struct layout composite_layout(const struct spot *composite, const struct datum *datum)
{
    struct layout layout = {0};
    if (is_token(datum))
        return layout;
    berth_plan *plan;
    berth_plan_info info;
    EXPECT_OK(berth_plan_create_at(composite->place, datum_packed_shape(datum), &plan));
    EXPECT_OK(berth_plan_query(plan, &info));
    uint64_t held[RIG_MAX_DEVICES] = {0};
    uint64_t owners = 0;
    for (uint64_t block = 0; block < info.blocks; block++) {
        uint32_t member;
        EXPECT_OK(berth_plan_owner(plan, block, &member));
        owners |= BIT(member);
        int device = composite->crew->runners[member].device;
        layout.has_host_blocks |= device == HOST;
        if (device != HOST) {
            held[device] += info.block_bytes;
            layout.most_on_a_device = max_u64(layout.most_on_a_device, held[device]);
        }
    }
    berth_plan_destroy(plan);
    layout.has_several_owners = (owners & (owners - 1)) != 0;
    return layout;
}

uint64_t instance_bytes(uint64_t bytes)
{
    return round_up(bytes, INSTANCE_GRAIN);
}

/* The most that the datum may take on one device. */
uint64_t room_needed(const struct spot *spot, const struct datum *datum)
{
    switch (spot->kind) {
    case AT_COMPOSITE:
        return composite_layout(spot, datum).most_on_a_device;
    case AT_HOST:
    case AT_HOST_NODE:
    case AT_MANAGED:
    case AT_USER_PINNED:
    case AT_USER_PAGEABLE:
    case AT_USER_MANAGED:
        return 0;
    default:
        return instance_bytes(datum_bytes(datum));
    }
}

static bool has_replica_for(const struct crew *grid, const struct runner *runner)
{
    for (uint32_t member = 0; member < grid->count; member++)
        if (runners_share_memory(&grid->runners[member], runner))
            return true;
    return false;
}

static bool has_a_device(const struct crew *grid)
{
    for (uint32_t member = 0; member < grid->count; member++)
        if (grid->runners[member].device != HOST)
            return true;
    return false;
}

static bool may_name(const struct program *program, const struct runner *runner,
                     const struct access *access, bool in_grid)
{
    const struct spot *spot = &access->spot;
    bool foreign = runner->kind == IN_CUDA_CONTEXT;
    switch (spot->kind) {
    case AT_AFFINE:
    case AT_HOST:
    case AT_HOST_NODE:
    case AT_MANAGED:
        return true;
    case AT_CUDA_CONTEXT:
        return foreign;
    case AT_USER_PINNED:
    case AT_USER_MANAGED:
        return !foreign;
    case AT_USER_PAGEABLE:
        return runner->device == HOST;
    case AT_AUTO:
        return !foreign && runner->device != HOST;
    case AT_DEFERRED:
        return access->mode == BERTH_READ;
    case AT_REPLICATED:
        return access->mode == BERTH_READ && has_replica_for(spot->crew, runner);
    case AT_COMPOSITE:
        if (runner->device != HOST)
            return !foreign && crew_has_device(spot->crew, runner->device);
        return (in_grid && !access->joint) || !has_a_device(spot->crew);
    default:
        return !foreign && device_reaches(program, runner->device, spot->device);
    }
}

bool crew_may_name(const struct program *program, const struct crew *crew,
                   const struct access *access)
{
    for (uint32_t member = 0; member < crew->count; member++)
        if (!may_name(program, &crew->runners[member], access, crew->count > 1))
            return false;
    return true;
}

/* Whether a place that all the members may name is also one memory to them. */
bool crew_may_write_jointly(const struct crew *crew, const struct access *access)
{
    bool is_each_ones_own = access->spot.kind == AT_AFFINE || access->spot.kind == AT_AUTO;
    return !is_each_ones_own || is_token(access->datum) || crew_shares_memory(crew);
}
