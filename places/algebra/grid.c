/* Making grids, and looking into them. */
#include "places/algebra/grid.h"

#include "support/bits.h"
#include "support/heap.h"

#include <berth/grid.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 8
};

berth_status lineup_seat(struct lineup *lineup, const struct seat *seat)
{
    if (lineup->count == BERTH_MAX_MEMBERS)
        return FAIL(BERTH_ERROR_INVALID, "a grid has at most %d members", BERTH_MAX_MEMBERS);
    if (lineup->count == lineup->capacity) {
        uint32_t capacity = lineup->capacity ? 2 * lineup->capacity : FIRST_CAPACITY;
        struct seat *seats = heap_allocate(capacity * sizeof *seats);
        if (!seats)
            return NO_HEAP("a grid's members");
        if (lineup->seats)
            memcpy(seats, lineup->seats, lineup->count * sizeof *seats);
        free(lineup->seats);
        *lineup = (struct lineup){seats, lineup->count, capacity};
    }
    lineup->seats[lineup->count++] = *seat;
    return BERTH_OK;
}

berth_status lineup_add(struct lineup *lineup, berth_machine *machine, berth_exec member)
{
    struct seat seat;
    berth_status status;
    if (member.kind == BERTH_EXEC_STREAM && stream_is_default(member.detail))
        status = FAIL(BERTH_ERROR_INVALID, "a default stream belongs to no one device");
    else
        status = seat_find(machine, member, &seat);
    if (status != BERTH_OK)
        return FAIL(status, "member %u of the grid: %s", lineup->count, berth_last_error());
    return lineup_seat(lineup, &seat);
}

berth_status lineup_finish(struct lineup *lineup, berth_status status, berth_machine *machine,
                           const berth_grid_shape *shape, berth_exec *grid)
{
    const struct grid *made = NULL;
    if (status == BERTH_OK)
        status = grid_intern(machine, lineup->seats,
                             shape ? *shape : (berth_grid_shape){1, {lineup->count}}, &made);
    if (status == BERTH_OK)
        *grid = grid_exec(made);
    free(lineup->seats);
    return status;
}

static struct name extents_name(const berth_grid_shape *shape)
{
    struct name name = {"none"};
    size_t length = 0;
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        length += (size_t)snprintf(name.text + length, sizeof name.text - length, "%s%u",
                                   axis ? " x " : "", shape->extent[axis]);
    return name;
}

static berth_status check_shape(const berth_grid_shape *shape, size_t count)
{
    if (shape->rank > BERTH_GRID_AXES)
        return FAIL(BERTH_ERROR_INVALID, "the grid's rank is %u, but the most is %d", shape->rank,
                    BERTH_GRID_AXES);
    uint64_t product = 1;
    for (uint32_t axis = 0; axis < BERTH_GRID_AXES; axis++) {
        if (axis >= shape->rank && shape->extent[axis])
            return FAIL(BERTH_ERROR_INVALID, "the grid's shape sets axis %u, but its `rank` is %u",
                        axis, shape->rank);
        if (axis < shape->rank && !shape->extent[axis])
            return FAIL(BERTH_ERROR_INVALID, "axis %u of the grid has the extent zero", axis);
        if (axis < shape->rank)
            product = min_u64(product * shape->extent[axis], UINT32_MAX);
    }
    if (product != count)
        return FAIL(BERTH_ERROR_INVALID,
                    "the grid's extents (%s) do not multiply to its %zu member(s)",
                    extents_name(shape).text, count);
    return BERTH_OK;
}

berth_status grid_check_count(size_t count)
{
    if (!count)
        return FAIL(BERTH_ERROR_INVALID, "a grid cannot be empty");
    if (count > BERTH_MAX_MEMBERS)
        return FAIL(BERTH_ERROR_INVALID, "a grid has at most %d members, not %zu",
                    BERTH_MAX_MEMBERS, count);
    return BERTH_OK;
}

berth_status grid_check_kind(berth_exec grid)
{
    bool needs_detail = grid.kind == BERTH_EXEC_GREEN || grid.kind == BERTH_EXEC_CUDA_CONTEXT ||
                        grid.kind == BERTH_EXEC_GRID;
    if ((unsigned)grid.kind > BERTH_EXEC_GRID || (needs_detail && !grid.detail))
        return FAIL(BERTH_ERROR_INVALID, "`grid` is %s", exec_name(grid).text);
    return BERTH_OK;
}

berth_status berth_grid_create(berth_machine *machine, const berth_exec *members, uint64_t count,
                               const berth_grid_shape *shape, berth_exec *grid)
{
    TRY(grid_check_count(count));
    REQUIRE(members);
    REQUIRE(grid);
    if (shape)
        TRY(check_shape(shape, count));
    TRY(machine_or_default(&machine));
    struct lineup lineup = {0};
    berth_status status = BERTH_OK;
    for (size_t i = 0; i < count && status == BERTH_OK; i++)
        status = lineup_add(&lineup, machine, members[i]);
    return lineup_finish(&lineup, status, machine, shape, grid);
}

berth_status berth_grid_of_devices(berth_machine *machine, const int *devices, uint64_t count,
                                   berth_exec *grid)
{
    REQUIRE(grid);
    TRY(machine_or_default(&machine));
    if (count) {
        REQUIRE(devices);
    } else if (!devices) {
        TRY(machine_check_device(machine, 0));
        count = (size_t)machine->device_count;
    }
    TRY(grid_check_count(count));
    struct lineup lineup = {0};
    berth_status status = BERTH_OK;
    for (size_t i = 0; i < count && status == BERTH_OK; i++)
        status = lineup_add(&lineup, machine, berth_exec_device(devices ? devices[i] : (int)i));
    return lineup_finish(&lineup, status, machine, NULL, grid);
}

uint32_t berth_grid_size(berth_exec grid)
{
    return exec_grid(grid) ? exec_grid(grid)->count : 1;
}

berth_grid_shape berth_grid_shape_of(berth_exec grid)
{
    return exec_grid(grid) ? exec_grid(grid)->shape : (berth_grid_shape){1, {1}};
}

berth_status berth_grid_member(berth_exec grid, uint32_t index, berth_exec *member)
{
    REQUIRE(member);
    TRY(grid_check_kind(grid));
    if (index >= berth_grid_size(grid))
        return FAIL(BERTH_ERROR_INVALID, "there is no member %u: the grid has %u", index,
                    berth_grid_size(grid));
    *member = exec_grid(grid) ? exec_grid(grid)->seats[index].exec : grid;
    return BERTH_OK;
}

berth_status berth_grid_reshape(berth_exec grid, berth_grid_shape shape, berth_exec *reshaped)
{
    REQUIRE(reshaped);
    TRY(grid_check_kind(grid));
    TRY(check_shape(&shape, berth_grid_size(grid)));
    const struct grid *found = exec_grid(grid);
    if (found)
        TRY(grid_intern(found->base.machine, found->seats, shape, &found));
    *reshaped = found ? grid_exec(found) : grid;
    return BERTH_OK;
}

berth_status berth_grid_collapse(berth_exec grid, uint32_t first, uint32_t last,
                                 berth_exec *collapsed)
{
    REQUIRE(collapsed);
    berth_grid_shape old = berth_grid_shape_of(grid);
    /* A grid of one has lost the axes that it was made with. */
    if (berth_grid_size(grid) == 1 && first <= last && last < BERTH_GRID_AXES)
        return berth_grid_reshape(grid, old, collapsed);
    if (first > last || last >= old.rank)
        return FAIL(BERTH_ERROR_INVALID, "a grid of rank %u has no axes %u to %u", old.rank, first,
                    last);
    berth_grid_shape shape = {0};
    for (uint32_t axis = 0; axis < old.rank; axis++) {
        if (axis > first && axis <= last)
            shape.extent[first] *= old.extent[axis];
        else
            shape.extent[shape.rank++] = old.extent[axis];
    }
    return berth_grid_reshape(grid, shape, collapsed);
}
