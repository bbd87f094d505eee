/* Composite places, and how an array is laid out at one. */
#include "places/composite/backing.h"
#include "places/composite/partition.h"
#include "places/composite/plan.h"
#include "support/heap.h"

#include <inttypes.h>
#include <stdlib.h>

berth_status berth_place_composite(berth_machine *machine, berth_exec grid,
                                   const berth_partition *partition, berth_place *place)
{
    REQUIRE(place);
    TRY(partition_check(partition, BERTH_MAX_RANK));
    TRY(machine_or_default(&machine));
    const struct grid *members;
    const struct composite *composite;
    TRY(grid_find(machine, grid, &members));
    TRY(partition_check_grid(partition, &members->shape));
    TRY(backing_check_grid(members));
    TRY(composite_intern(members, partition, &composite));
    *place = (berth_place){.kind = BERTH_PLACE_COMPOSITE, .detail = composite};
    return BERTH_OK;
}

static berth_status composite_of(berth_place place, const struct composite **composite)
{
    if (place.kind != BERTH_PLACE_COMPOSITE || !place.detail)
        return FAIL(BERTH_ERROR_INVALID, "the place is not a composite one");
    *composite = place.detail;
    return BERTH_OK;
}

berth_status berth_place_partition(berth_place composite, berth_partition *partition)
{
    REQUIRE(partition);
    const struct composite *found;
    TRY(composite_of(composite, &found));
    *partition = found->partition;
    return BERTH_OK;
}

/* The blocks from `first` on that lie in the same memory as it. */
static struct tessera tessera_from(const struct grid *grid, const berth_plan *plan, uint64_t first)
{
    struct tessera tessera = backing_of(grid, plan->owners[first]);
    uint64_t end = first + 1;
    for (; end < plan->info.blocks; end++) {
        struct tessera next = backing_of(grid, plan->owners[end]);
        if (!backing_is_same(&tessera, &next))
            break;
    }
    tessera.offset = first * plan->info.block_bytes;
    tessera.bytes = (end - first) * plan->info.block_bytes;
    return tessera;
}

/* Counts the tesserae, and lists them unless `tesserae` is null. */
static uint64_t list_tesserae(const struct grid *grid, const berth_plan *plan,
                              struct tessera *tesserae)
{
    uint64_t count = 0;
    for (uint64_t block = 0; block < plan->info.blocks; count++) {
        struct tessera tessera = tessera_from(grid, plan, block);
        if (tesserae)
            tesserae[count] = tessera;
        block += tessera.bytes / plan->info.block_bytes;
    }
    return count;
}

static berth_status plan_on(const struct grid *grid, const struct deal *deal, berth_plan **plan)
{
    uint64_t block_bytes;
    TRY(backing_block_bytes(grid, &block_bytes));
    TRY(plan_make(deal, block_bytes, plan));
    (*plan)->info.allocations = list_tesserae(grid, *plan, NULL);
    return BERTH_OK;
}

berth_status berth_plan_create_at(berth_place composite, berth_shape shape, berth_plan **plan)
{
    REQUIRE(plan);
    const struct composite *found;
    struct deal deal;
    TRY(composite_of(composite, &found));
    TRY(deal_prepare(&found->partition, &shape, &found->grid->shape, &deal));
    return plan_on(found->grid, &deal, plan);
}

static berth_status mosaic_of(const struct composite *composite, const berth_plan *plan,
                              struct mosaic **mosaic)
{
    struct mosaic *made =
        heap_allocate(sizeof *made + plan->info.allocations * sizeof *made->tesserae);
    if (!made)
        return NO_HEAP("the layout of a composite array");
    made->composite = composite;
    made->block_bytes = plan->info.block_bytes;
    made->bytes = plan->info.blocks * plan->info.block_bytes;
    made->count = list_tesserae(composite->grid, plan, made->tesserae);
    *mosaic = made;
    return BERTH_OK;
}

berth_status mosaic_plan(const struct composite *composite, const berth_shape *shape,
                         struct mosaic **mosaic)
{
    const struct grid *grid = composite->grid;
    struct deal deal;
    TRY(deal_prepare(&composite->partition, shape, &grid->shape, &deal));
    /* Planning an absurd size could take minutes, only for the mapping to fail. */
    if (deal.bytes > backing_capacity(grid))
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY,
                    "the array has %" PRIu64 " bytes, but the members of its composite place have "
                    "%" PRIu64 " in all",
                    deal.bytes, backing_capacity(grid));
    berth_plan *plan;
    TRY(plan_on(grid, &deal, &plan));
    berth_status status = mosaic_of(composite, plan, mosaic);
    berth_plan_destroy(plan);
    return status;
}
