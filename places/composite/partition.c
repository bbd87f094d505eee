#include "places/composite/partition.h"

#include "places/composite/deal.h"
#include "places/shape.h"
#include "support/bits.h"
#include "support/status.h"

#include <inttypes.h>
#include <string.h>

/* With unused fields refused as well, partitions that are built alike have the same bytes. */
_Static_assert(sizeof(berth_partition) == BERTH_MAX_RANK * 16 + 2 * sizeof(void *), "no padding");

static const berth_partition DEFAULT_PARTITION;

static berth_status check_rule(const berth_axis_rule *rule, unsigned axis)
{
    if ((unsigned)rule->rule > BERTH_TILED)
        return FAIL(BERTH_ERROR_INVALID, "the partition's axis %u has the unknown rule %d", axis,
                    (int)rule->rule);
    if (rule->rule == BERTH_TILED && !rule->tile)
        return FAIL(BERTH_ERROR_INVALID, "the partition's axis %u is tiled, but its `tile` is zero",
                    axis);
    if (rule->rule != BERTH_TILED && rule->tile)
        return FAIL(BERTH_ERROR_INVALID, "the partition's axis %u has a `tile`, but is not tiled",
                    axis);
    if (rule->rule == BERTH_WHOLE && rule->grid_axis)
        return FAIL(BERTH_ERROR_INVALID, "the partition's axis %u has a `grid_axis`, but no rule",
                    axis);
    if (rule->grid_axis >= BERTH_GRID_AXES)
        return FAIL(BERTH_ERROR_INVALID,
                    "the partition's axis %u names grid axis %" PRIu32
                    ", but a grid has at most %d",
                    axis, rule->grid_axis, BERTH_GRID_AXES);
    return BERTH_OK;
}

berth_status partition_check(const berth_partition *partition, unsigned rank)
{
    if (!partition)
        return BERTH_OK;
    if (partition->user && !partition->owner)
        return FAIL(BERTH_ERROR_INVALID, "the partition has a `user`, but no `owner` function");
    uint64_t named = 0;
    for (unsigned axis = 0; axis < BERTH_MAX_RANK; axis++) {
        const berth_axis_rule *rule = &partition->axis[axis];
        TRY(check_rule(rule, axis));
        if (rule->rule == BERTH_WHOLE)
            continue;
        if (partition->owner)
            return FAIL(BERTH_ERROR_INVALID,
                        "the partition has both rules and an `owner` function");
        if (axis >= rank)
            return FAIL(BERTH_ERROR_INVALID,
                        "the partition divides axis %u, but the shape has rank %u", axis, rank);
        if (named & BIT(rule->grid_axis))
            return FAIL(BERTH_ERROR_INVALID, "the partition names grid axis %" PRIu32 " twice",
                        rule->grid_axis);
        named |= BIT(rule->grid_axis);
    }
    return BERTH_OK;
}

bool partition_gives_boxes(const berth_partition *partition)
{
    if (!partition)
        return true;
    for (unsigned axis = 0; axis < BERTH_MAX_RANK; axis++)
        if (partition->axis[axis].rule > BERTH_BLOCKED)
            return false;
    return !partition->owner;
}

/* The product of the grid's first extents. */
static uint32_t members_before(const berth_grid_shape *grid, uint32_t axis)
{
    uint32_t members = 1;
    for (uint32_t faster = 0; faster < axis && faster < grid->rank; faster++)
        members *= grid->extent[faster];
    return members;
}

static void divide_axis(struct axis_deal *axis, berth_axis_rule rule, uint32_t positions,
                        uint32_t member_stride)
{
    axis->positions = positions;
    axis->member_stride = member_stride;
    if (rule.rule == BERTH_TILED)
        axis->run = rule.tile;
    else if (rule.rule == BERTH_BLOCKED && axis->extent)
        axis->run = divide_up(axis->extent, positions);
}

static void deal_axes(const berth_partition *partition, unsigned rank, const uint64_t *extents,
                      const berth_grid_shape *grid, struct axis_deal *axes)
{
    bool is_default = !partition->owner;
    struct axis_deal *slowest_long = NULL;
    for (unsigned axis = 0; axis < rank; axis++) {
        berth_axis_rule rule = partition->axis[axis];
        axes[axis] = axis_kept_whole(extents[axis]);
        if (extents[axis] > 1)
            slowest_long = &axes[axis];
        if (rule.rule == BERTH_WHOLE)
            continue;
        is_default = false;
        if (rule.grid_axis < grid->rank)
            divide_axis(&axes[axis], rule, grid->extent[rule.grid_axis],
                        members_before(grid, rule.grid_axis));
    }
    if (is_default && slowest_long)
        divide_axis(slowest_long, (berth_axis_rule){.rule = BERTH_BLOCKED},
                    members_before(grid, grid->rank), 1);
}

static berth_range unbroken_range(uint64_t begin, uint64_t end)
{
    return (berth_range){.begin = begin, .end = end, .run = 1, .step = 1};
}

/* It reckons in runs, since a whole lap of long ones may not fit in 64 bits. */
static berth_range range_at(const struct axis_deal *axis, uint32_t position)
{
    uint64_t extent = axis->extent;
    if (axis->positions == 1)
        return unbroken_range(0, extent);
    uint64_t runs = divide_up(extent, axis->run);
    if (position >= runs)
        return unbroken_range(extent, extent);
    uint64_t begin = position * axis->run;
    if (runs - position <= axis->positions)
        return unbroken_range(begin, begin + min_u64(axis->run, extent - begin));
    return (berth_range){begin, extent, axis->run, axis->run * axis->positions};
}

void partition_share(const berth_partition *partition, unsigned rank, const uint64_t *extents,
                     const berth_grid_shape *grid, uint32_t member, berth_share *share)
{
    if (!partition)
        partition = &DEFAULT_PARTITION;
    struct axis_deal axes[BERTH_MAX_RANK];
    deal_axes(partition, rank, extents, grid, axes);
    uint32_t owner = 0;
    for (unsigned axis = 0; axis < rank; axis++) {
        uint32_t position = axis_position_of(&axes[axis], member);
        share->axis[axis] = range_at(&axes[axis], position);
        owner += position * axes[axis].member_stride;
    }
    for (unsigned axis = rank; axis < BERTH_MAX_RANK; axis++)
        share->axis[axis] = unbroken_range(0, 1);
    /* The member is beyond position 0 of a grid axis that no rule names. */
    if (owner != member && !partition->owner)
        share->axis[0] = unbroken_range(0, 0);
}

static berth_status count_members(const berth_grid_shape *grid, uint32_t *members)
{
    if (grid->rank > BERTH_GRID_AXES)
        return FAIL(BERTH_ERROR_INVALID, "the grid's rank is %" PRIu32 ", but the most is %d",
                    grid->rank, BERTH_GRID_AXES);
    uint64_t count = 1;
    for (unsigned axis = 0; axis < BERTH_GRID_AXES; axis++) {
        if ((axis < grid->rank) != (grid->extent[axis] != 0))
            return FAIL(BERTH_ERROR_INVALID,
                        "the grid's axis %u has extent %" PRIu32 ", but its `rank` is %" PRIu32,
                        axis, grid->extent[axis], grid->rank);
        count *= max_u64(grid->extent[axis], 1);
        if (count > BERTH_MAX_MEMBERS)
            return FAIL(BERTH_ERROR_INVALID, "the grid has over %d members", BERTH_MAX_MEMBERS);
    }
    *members = (uint32_t)count;
    return BERTH_OK;
}

berth_status deal_prepare(const berth_partition *partition, const berth_shape *shape,
                          const berth_grid_shape *grid, struct deal *deal)
{
    *deal = (struct deal){
        .partition = partition ? *partition : DEFAULT_PARTITION, .shape = *shape, .grid = *grid};
    memset(deal->shape.stride, 0, sizeof deal->shape.stride);
    uint64_t span;
    TRY(shape_resolve(&deal->shape, &deal->bytes, &span));
    TRY(count_members(grid, &deal->members));
    TRY(partition_check(partition, shape->rank));
    deal_axes(&deal->partition, shape->rank, shape->extent, grid, deal->axes);
    return BERTH_OK;
}

berth_status deal_owner(const struct deal *deal, const uint64_t *coordinates, uint32_t *member)
{
    const berth_partition *partition = &deal->partition;
    uint32_t owner = 0;
    if (partition->owner) {
        owner = partition->owner(partition->user, coordinates, &deal->shape, &deal->grid);
    } else {
        for (unsigned index = 0; index < deal->shape.rank; index++) {
            const struct axis_deal *axis = &deal->axes[index];
            owner +=
                (uint32_t)(coordinates[index] / axis->run % axis->positions) * axis->member_stride;
        }
    }
    if (owner >= deal->members)
        return FAIL(BERTH_ERROR_INVALID,
                    "the partition's `owner` gave member %" PRIu32 ", but the grid has %" PRIu32,
                    owner, deal->members);
    *member = owner;
    return BERTH_OK;
}

uint64_t berth_range_count(berth_range range)
{
    if (range.end <= range.begin || !range.step)
        return 0;
    uint64_t length = range.end - range.begin;
    return length / range.step * range.run + min_u64(length % range.step, range.run);
}

berth_status berth_partition_owner(const berth_partition *partition, berth_shape shape,
                                   berth_grid_shape grid, const uint64_t *coordinates,
                                   uint32_t *member)
{
    REQUIRE(member);
    if (shape.rank)
        REQUIRE(coordinates);
    struct deal deal;
    TRY(deal_prepare(partition, &shape, &grid, &deal));
    uint64_t checked[BERTH_MAX_RANK] = {0};
    for (unsigned axis = 0; axis < shape.rank; axis++) {
        if (coordinates[axis] >= shape.extent[axis])
            return FAIL(BERTH_ERROR_INVALID,
                        "the coordinate on axis %u is %" PRIu64 ", but the extent is %" PRIu64,
                        axis, coordinates[axis], shape.extent[axis]);
        checked[axis] = coordinates[axis];
    }
    return deal_owner(&deal, checked, member);
}

berth_status berth_partition_share(const berth_partition *partition, berth_shape shape,
                                   berth_grid_shape grid, uint32_t member, berth_share *share)
{
    REQUIRE(share);
    struct deal deal;
    TRY(deal_prepare(partition, &shape, &grid, &deal));
    if (member >= deal.members)
        return FAIL(BERTH_ERROR_INVALID, "there is no member %" PRIu32 " in a grid of %" PRIu32,
                    member, deal.members);
    partition_share(partition, shape.rank, shape.extent, &grid, member, share);
    return BERTH_OK;
}

bool partition_suits(const berth_partition *partition, unsigned rank)
{
    for (unsigned axis = rank; partition && axis < BERTH_MAX_RANK; axis++)
        if (partition->axis[axis].rule != BERTH_WHOLE)
            return false;
    return true;
}

berth_status partition_check_grid(const berth_partition *partition, const berth_grid_shape *grid)
{
    bool several = false;
    for (unsigned axis = 0; axis < grid->rank; axis++)
        several |= grid->extent[axis] > 1;
    for (unsigned axis = 0; partition && several && axis < BERTH_MAX_RANK; axis++)
        if (partition->axis[axis].grid_axis >= grid->rank)
            return FAIL(BERTH_ERROR_INVALID,
                        "the rule for axis %u names grid axis %u, but the grid has %u", axis,
                        partition->axis[axis].grid_axis, grid->rank);
    return BERTH_OK;
}
