#include "places/composite/plan.h"

#include "places/composite/election.h"
#include "support/bits.h"
#include "support/descriptor.h"
#include "support/heap.h"

#include <inttypes.h>
#include <stdlib.h>

_Static_assert(BERTH_MAX_MEMBERS <= UINT16_MAX, "an owner fits in a plan");

/* Each takes its turn, so far more would take minutes. At 2 MiB a block, these hold 32 TiB. */
static const uint64_t MAX_BLOCKS = BIT(24);

static berth_status award_blocks(const struct deal *deal, uint64_t *tally, berth_plan *plan)
{
    berth_plan_info *info = &plan->info;
    for (uint64_t index = 0; index < info->blocks; index++) {
        uint64_t begin = index * info->block_bytes;
        uint64_t bytes = min_u64(info->block_bytes, deal->bytes - begin);
        struct block block = {begin, begin + bytes};
        struct winner winner;
        if (deal->partition.owner)
            TRY(elect_by_sampling(deal, block, tally, &winner));
        else
            winner = elect_by_counting(deal, block);
        plan->owners[index] = (uint16_t)winner.member;
        info->misplaced_bytes += bytes - winner.bytes;
        info->allocations += index == 0 || plan->owners[index - 1] != winner.member;
    }
    return BERTH_OK;
}

berth_status plan_make(const struct deal *deal, uint64_t block_bytes, berth_plan **plan)
{
    uint64_t blocks = divide_up(deal->bytes, block_bytes);
    if (blocks > MAX_BLOCKS)
        return FAIL(BERTH_ERROR_INVALID,
                    "the plan would have %" PRIu64 " blocks, but the most is %" PRIu64, blocks,
                    MAX_BLOCKS);
    berth_plan *made = heap_allocate(sizeof *made + blocks * sizeof *made->owners);
    uint64_t *tally = heap_allocate(deal->members * sizeof *tally);
    berth_status status;
    if (made && tally) {
        made->info = (berth_plan_info){.block_bytes = block_bytes, .blocks = blocks};
        status = award_blocks(deal, tally, made);
    } else {
        status = NO_HEAP("a plan");
    }
    free(tally);
    if (status == BERTH_OK)
        *plan = made;
    else
        free(made);
    return status;
}

berth_status berth_plan_create(const berth_partition *partition, berth_shape shape,
                               berth_grid_shape grid, uint64_t block_bytes, berth_plan **plan)
{
    REQUIRE(plan);
    if (!block_bytes)
        return FAIL(BERTH_ERROR_INVALID, "a plan's `block_bytes` is zero");
    struct deal deal;
    TRY(deal_prepare(partition, &shape, &grid, &deal));
    return plan_make(&deal, block_bytes, plan);
}

void berth_plan_destroy(berth_plan *plan)
{
    free(plan);
}

berth_status berth_plan_query_sized(const berth_plan *plan, berth_plan_info *info, size_t info_size)
{
    REQUIRE(plan);
    REQUIRE(info);
    return descriptor_write(info, info_size, &plan->info, sizeof plan->info, "berth_plan_info");
}

berth_status berth_plan_owner(const berth_plan *plan, uint64_t block, uint32_t *member)
{
    REQUIRE(plan);
    REQUIRE(member);
    if (block >= plan->info.blocks)
        return FAIL(BERTH_ERROR_INVALID, "there is no block %" PRIu64 " in a plan of %" PRIu64,
                    block, plan->info.blocks);
    *member = plan->owners[block];
    return BERTH_OK;
}
