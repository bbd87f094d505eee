/* Plans, with no machine. */
#include "support/random.h"
#include "tests/fixtures/heap_spy.h"
#include "tests/places/composite/cases.h"

static berth_plan *plan_of(const berth_partition *partition, berth_shape shape,
                           berth_grid_shape grid, uint64_t block_bytes, berth_plan_info *info)
{
    berth_plan *plan;
    EXPECT_OK(berth_plan_create(partition, shape, grid, block_bytes, &plan));
    EXPECT_OK(berth_plan_query(plan, info));
    EXPECT_EQ(info->block_bytes, block_bytes);
    return plan;
}

static uint32_t owner_of(const berth_plan *plan, uint64_t block)
{
    uint32_t member;
    EXPECT_OK(berth_plan_owner(plan, block, &member));
    return member;
}

TEST(thirteen_bytes_misplace_one, ON_NONE)
{
    (void)rig;
    berth_plan_info info;
    berth_plan *plan = plan_of(NULL, BERTH_SHAPE(char, 13), GRID(2), 4, &info);
    EXPECT_EQ(info.blocks, 4);
    EXPECT_EQ(info.allocations, 2);
    EXPECT_EQ(info.misplaced_bytes, 1);
    for (uint64_t block = 0; block < 4; block++)
        EXPECT_EQ(owner_of(plan, block), block / 2);
    EXPECT_ERROR(berth_plan_owner(plan, 4, &(uint32_t){0}), BERTH_ERROR_INVALID, "no block 4");
    berth_plan_destroy(plan);
}

/* Counts a block byte by byte. Gives its owner, and adds to the misplaced bytes. */
static uint32_t elect_by_force(const struct test_case *c, const uint32_t *owners, uint64_t begin,
                               uint64_t block_bytes, uint64_t *misplaced)
{
    uint64_t tally[CASE_MEMBERS] = {0};
    uint64_t size = c->shape.element_size;
    uint64_t bytes = 0;
    for (; bytes < block_bytes && begin + bytes < c->elements * size; bytes++)
        tally[owners[(begin + bytes) / size]]++;
    uint32_t best = 0;
    for (uint32_t member = 1; member < c->members; member++)
        if (tally[member] > tally[best])
            best = member;
    *misplaced += bytes - tally[best];
    return best;
}

static void expect_as_by_force(struct test_case *c, const berth_partition *partition,
                               uint64_t block_bytes)
{
    uint32_t owners[CASE_ELEMENTS] = {0};
    for (uint64_t element = 0; element < c->elements; element++)
        owners[element] = case_owner_of_element(c, element);
    berth_plan_info info;
    berth_plan_info counted = {0};
    berth_plan *plan = plan_of(partition, c->shape, c->grid, block_bytes, &info);
    uint32_t previous = UINT32_MAX;
    for (uint64_t at = 0; at < c->elements * c->shape.element_size; at += block_bytes) {
        uint32_t owner = elect_by_force(c, owners, at, block_bytes, &counted.misplaced_bytes);
        EXPECT_EQ(owner_of(plan, counted.blocks++), owner);
        counted.allocations += owner != previous;
        previous = owner;
    }
    EXPECT_EQ(info.blocks, counted.blocks);
    EXPECT_EQ(info.allocations, counted.allocations);
    EXPECT_EQ(info.misplaced_bytes, counted.misplaced_bytes);
    berth_plan_destroy(plan);
}

TEST(plans_agree_with_brute_force, ON_NONE)
{
    (void)rig;
    for (uint64_t seed = 0; seed < scaled(4000); seed++) {
        test_note("seed %d", (int)seed);
        uint64_t random = seed;
        struct test_case c = case_draw(&random);
        uint64_t block_bytes = 1 + random_below(&random, 4ULL << random_below(&random, 12));
        expect_as_by_force(&c, &c.partition, block_bytes);
        if (block_bytes <= 255 * c.shape.element_size)
            expect_as_by_force(&c, &(berth_partition){.owner = case_owner, .user = &c},
                               block_bytes);
    }
}

/* Visiting some 2^42 elements would take hours. In each block two members tie for the lead. */
TEST(a_vast_plan_is_exact, ON_NONE)
{
    (void)rig;
    berth_partition cyclic = {.axis = {{.rule = BERTH_CYCLIC}}};
    uint64_t lead = 1 << 28;
    uint64_t block_bytes = 4 * (lead - 1) + 2;
    berth_plan_info info;
    berth_plan *plan =
        plan_of(&cyclic, BERTH_SHAPE(char, 4096 * block_bytes), GRID(4), block_bytes, &info);
    for (uint64_t block = 0; block < 4096; block++)
        EXPECT_EQ(owner_of(plan, block), block % 2 * 2);
    EXPECT_EQ(info.misplaced_bytes, 4096 * (block_bytes - lead));
    berth_plan_destroy(plan);
}

/* Member 1 has three elements in four, but none of those that an even stride would meet. */
static uint32_t mostly_second(void *user, const uint64_t *coordinates, const berth_shape *shape,
                              const berth_grid_shape *grid)
{
    (void)grid;
    EXPECT(coordinates[0] < shape->extent[0]);
    ++*(uint64_t *)user;
    return coordinates[0] % 4 != 0;
}

TEST(sampling_is_bounded_repeatable_and_not_fooled_by_a_period, ON_NONE)
{
    (void)rig;
    uint64_t calls = 0;
    berth_partition own = {.owner = mostly_second, .user = &calls};
    berth_plan_info info[2];
    for (int i = 0; i < 2; i++) {
        berth_plan *plan = plan_of(&own, BERTH_SHAPE(float, 32 * MIB), GRID(2), 2 * MIB, &info[i]);
        EXPECT_EQ(owner_of(plan, 0), 1);
        EXPECT_EQ(info[i].allocations, 1);
        berth_plan_destroy(plan);
    }
    EXPECT_AT_MOST(calls, 2 * 64 * 256);
    EXPECT_EQ(info[0].misplaced_bytes, info[1].misplaced_bytes);
    EXPECT_AT_LEAST(info[0].misplaced_bytes, 30 * MIB);
    EXPECT_AT_MOST(info[0].misplaced_bytes, 34 * MIB);
}

TEST(empty_arrays_strides_and_huge_blocks_are_planned, ON_NONE)
{
    (void)rig;
    berth_plan_info info;
    berth_plan_destroy(plan_of(NULL, BERTH_SHAPE(int, 0, 5), GRID(2), 8, &info));
    EXPECT(info.blocks == 0 && info.allocations == 0);
    berth_plan_destroy(plan_of(NULL, berth_shape_matrix(1, 4, 4, 100), GRID(2), 8, &info));
    EXPECT(info.blocks == 2 && info.misplaced_bytes == 0);
    berth_plan_destroy(plan_of(NULL, BERTH_SHAPE(char, 9), GRID(2), UINT64_MAX, &info));
    EXPECT(info.blocks == 1 && info.misplaced_bytes == 4);
}

TEST(a_plan_that_fails_leaves_nothing, ON_NONE)
{
    (void)rig;
    uint64_t live = heap_use().live_bytes;
    berth_plan *plan = NULL;
    berth_shape shape = BERTH_SHAPE(char, 13);
    berth_partition own = {.owner = mostly_second, .user = &(uint64_t){0}};
    EXPECT_ERROR(berth_plan_create(&own, shape, GRID(1), 4, &plan), BERTH_ERROR_INVALID,
                 "gave member 1");
    EXPECT_ERROR(berth_plan_create(NULL, shape, GRID(2), 0, &plan), BERTH_ERROR_INVALID,
                 "`block_bytes`");
    EXPECT_ERROR(berth_plan_create(NULL, BERTH_SHAPE(char, INT64_MAX), GRID(2), 1, &plan),
                 BERTH_ERROR_INVALID, "blocks");
    for (uint64_t nth = 1; nth <= 2; nth++) {
        heap_fail(nth);
        EXPECT_STATUS(berth_plan_create(NULL, shape, GRID(2), 4, &plan), BERTH_ERROR_OUT_OF_MEMORY);
    }
    EXPECT(!plan);
    EXPECT_EQ(heap_use().live_bytes, live);
    berth_plan_destroy(NULL);
}
