/* Parts of a grid, by stride and by tile. */
#include "places/algebra/grid.h"
#include "support/bits.h"

#include <berth/grid.h>

/* Along each axis, `shape.extent` positions that are `step` apart. */
struct selection {
    berth_grid_shape shape;
    uint32_t first[BERTH_GRID_AXES], step[BERTH_GRID_AXES];
};

static uint32_t member_selected(const struct grid *grid, const struct selection *selection,
                                uint32_t nth)
{
    uint32_t member = 0;
    uint32_t weight = 1;
    for (uint32_t axis = 0; axis < grid->shape.rank; axis++) {
        uint32_t extent = selection->shape.extent[axis];
        member += weight * (selection->first[axis] + nth % extent * selection->step[axis]);
        weight *= grid->shape.extent[axis];
        nth /= extent;
    }
    return member;
}

static berth_status select_part(berth_exec whole, const struct selection *selection,
                                berth_exec *part)
{
    TRY(grid_check_kind(whole));
    const struct grid *grid = exec_grid(whole);
    if (!grid) {
        *part = whole;
        return BERTH_OK;
    }
    uint32_t count = 1;
    for (uint32_t axis = 0; axis < selection->shape.rank; axis++)
        count *= selection->shape.extent[axis];
    struct lineup lineup = {0};
    berth_status status = BERTH_OK;
    for (uint32_t nth = 0; nth < count && status == BERTH_OK; nth++)
        status = lineup_seat(&lineup, &grid->seats[member_selected(grid, selection, nth)]);
    return lineup_finish(&lineup, status, grid->base.machine, &selection->shape, part);
}

berth_status berth_grid_stride(berth_exec grid, const uint32_t *stride, const uint32_t *offset,
                               berth_exec *part)
{
    REQUIRE(stride);
    REQUIRE(offset);
    REQUIRE(part);
    struct selection selection = {.shape = berth_grid_shape_of(grid)};
    for (uint32_t axis = 0; axis < selection.shape.rank; axis++) {
        uint32_t whole = selection.shape.extent[axis];
        if (offset[axis] >= stride[axis] || offset[axis] >= whole)
            return FAIL(
                BERTH_ERROR_INVALID,
                "on axis %u the offset %u must be less than the stride %u and the extent %u", axis,
                offset[axis], stride[axis], whole);
        selection.first[axis] = offset[axis];
        selection.step[axis] = stride[axis];
        selection.shape.extent[axis] = (whole - offset[axis] - 1) / stride[axis] + 1;
    }
    return select_part(grid, &selection, part);
}

berth_status berth_grid_tile(berth_exec grid, const uint32_t *extent, const uint32_t *position,
                             berth_exec *part)
{
    REQUIRE(extent);
    REQUIRE(position);
    REQUIRE(part);
    struct selection selection = {.shape = berth_grid_shape_of(grid)};
    for (uint32_t axis = 0; axis < selection.shape.rank; axis++) {
        uint32_t whole = selection.shape.extent[axis];
        uint64_t first = (uint64_t)position[axis] * extent[axis];
        if (!extent[axis] || first >= whole)
            return FAIL(BERTH_ERROR_INVALID,
                        "axis %u, of extent %u, has no tile %u among tiles of %u", axis, whole,
                        position[axis], extent[axis]);
        selection.first[axis] = (uint32_t)first;
        selection.step[axis] = 1;
        selection.shape.extent[axis] = (uint32_t)min_u64(extent[axis], whole - first);
    }
    return select_part(grid, &selection, part);
}
