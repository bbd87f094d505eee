/* Owners and shares. */
#include "places/composite/partition.h"
#include "tests/places/composite/cases.h"

#define RULES(...) (&(berth_partition){.axis = {__VA_ARGS__}})

static const berth_axis_rule BLOCKED = {.rule = BERTH_BLOCKED};
static const berth_axis_rule CYCLIC = {.rule = BERTH_CYCLIC};

static uint32_t owner_on_line(const berth_partition *partition, uint64_t n, uint32_t p, uint64_t c)
{
    uint32_t member;
    EXPECT_OK(berth_partition_owner(partition, BERTH_SHAPE(char, n), GRID(p), &c, &member));
    return member;
}

static uint64_t share_size(const berth_partition *partition, berth_shape shape,
                           berth_grid_shape grid, uint32_t member)
{
    berth_share share;
    EXPECT_OK(berth_partition_share(partition, shape, grid, member, &share));
    uint64_t size = 1;
    for (unsigned axis = 0; axis < BERTH_MAX_RANK; axis++)
        size *= berth_range_count(share.axis[axis]);
    return size;
}

TEST(blocks_are_rounded_up, ON_NONE)
{
    (void)rig;
    const uint32_t owners[] = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2};
    for (uint64_t c = 0; c < COUNT_OF(owners); c++) {
        EXPECT_EQ(owner_on_line(NULL, 10, 3, c), owners[c]);
        EXPECT_EQ(owner_on_line(RULES(BLOCKED), 10, 3, c), owners[c]);
    }
    const uint64_t sizes[] = {2, 2, 1, 0};
    for (uint32_t member = 0; member < 4; member++)
        EXPECT_EQ(share_size(NULL, BERTH_SHAPE(char, 5), GRID(4), member), sizes[member]);
}

TEST(the_default_blocks_the_slowest_long_axis, ON_NONE)
{
    (void)rig;
    berth_share share;
    EXPECT_OK(berth_partition_share(NULL, BERTH_SHAPE(int, 7, 12, 1), GRID(2, 3), 4, &share));
    EXPECT_EQ(berth_range_count(share.axis[0]), 7);
    EXPECT(share.axis[1].begin == 8 && share.axis[1].end == 10);
    EXPECT_EQ(share.axis[1].run, share.axis[1].step);
    EXPECT_EQ(share_size(NULL, BERTH_SHAPE(int, 9, 0), GRID(2), 0), 0);
}

TEST(tiles_are_dealt_in_turn, ON_NONE)
{
    (void)rig;
    const uint64_t sizes[] = {8, 6, 4};
    for (uint32_t member = 0; member < 3; member++)
        EXPECT_EQ(share_size(RULES({BERTH_TILED, 0, 4}), BERTH_SHAPE(char, 18), GRID(3), member),
                  sizes[member]);
    EXPECT_EQ(owner_on_line(RULES({BERTH_TILED, 0, 1000}), 1ULL << 35, 32, 1ULL << 34), 29);
}

TEST(the_longest_axis_does_not_overflow, ON_NONE)
{
    (void)rig;
    const berth_axis_rule rules[] = {BLOCKED, CYCLIC, {BERTH_TILED, 0, 1ULL << 61}};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        uint64_t total = 0;
        for (uint32_t member = 0; member < 4096; member++)
            total += share_size(RULES(rules[i]), BERTH_SHAPE(char, INT64_MAX), GRID(4096), member);
        EXPECT_EQ(total, INT64_MAX);
    }
}

/* Steps through a share as an odometer does. False after the last element. */
static bool advance(const berth_share *share, uint64_t *at)
{
    for (unsigned axis = 0; axis < BERTH_MAX_RANK; axis++) {
        at[axis] = berth_range_next(share->axis[axis], at[axis]);
        if (at[axis] < share->axis[axis].end)
            return true;
        at[axis] = share->axis[axis].begin;
    }
    return false;
}

static uint64_t visit_share(struct test_case *c, uint32_t member, bool *visited)
{
    berth_share share;
    EXPECT_OK(berth_partition_share(&c->partition, c->shape, c->grid, member, &share));
    uint64_t at[BERTH_MAX_RANK];
    bool more = true;
    for (unsigned axis = 0; axis < BERTH_MAX_RANK; axis++) {
        berth_range range = share.axis[axis];
        EXPECT(range.run && range.run <= range.step && range.begin <= range.end);
        EXPECT(range.run == range.step || !partition_gives_boxes(&c->partition));
        at[axis] = range.begin;
        more &= range.begin < range.end;
    }
    uint64_t visits = 0;
    for (; more; more = advance(&share, at), visits++) {
        uint32_t owner;
        EXPECT_OK(berth_partition_owner(&c->partition, c->shape, c->grid, at, &owner));
        EXPECT_EQ(owner, member);
        EXPECT_EQ(case_owner(c, at, &c->shape, &c->grid), member);
        uint64_t element = 0;
        for (unsigned axis = c->shape.rank; axis-- > 0;)
            element = element * c->shape.extent[axis] + at[axis];
        EXPECT(!visited[element]);
        visited[element] = true;
    }
    EXPECT_EQ(share_size(&c->partition, c->shape, c->grid, member), visits);
    return visits;
}

static void expect_each_visited_once_by_its_owner(struct test_case *c)
{
    bool visited[CASE_ELEMENTS] = {false};
    uint64_t visits = 0;
    for (uint32_t member = 0; member < c->members; member++)
        visits += visit_share(c, member, visited);
    EXPECT_EQ(visits, c->elements);
}

TEST(cyclic_shares_cover_an_array_once, ON_NONE)
{
    (void)rig;
    struct test_case c = {*RULES(CYCLIC, {BERTH_CYCLIC, 1, 0}), BERTH_SHAPE(int, 7, 5, 20),
                          GRID(2, 3), 700, 6};
    expect_each_visited_once_by_its_owner(&c);
    EXPECT_EQ(share_size(&c.partition, c.shape, c.grid, 5), 60);
}

TEST(random_shares_agree_with_owners, ON_NONE)
{
    (void)rig;
    for (uint64_t seed = 0; seed < scaled(1500); seed++) {
        test_note("seed %d", (int)seed);
        uint64_t random = seed;
        struct test_case c = case_draw(&random);
        expect_each_visited_once_by_its_owner(&c);
    }
}

static uint32_t shifted(void *user, const uint64_t *coordinates, const berth_shape *shape,
                        const berth_grid_shape *grid)
{
    EXPECT(shape->extent[0] == 10 && grid->extent[0] == 4);
    return (uint32_t)coordinates[0] + *(uint32_t *)user;
}

TEST(an_owner_function_decides, ON_NONE)
{
    (void)rig;
    uint32_t shift = 2;
    uint32_t member = 77;
    berth_partition own = {.owner = shifted, .user = &shift};
    EXPECT_EQ(owner_on_line(&own, 10, 4, 1), 3);
    EXPECT_EQ(share_size(&own, BERTH_SHAPE(char, 10), GRID(4), 3), 10);
    EXPECT(!partition_gives_boxes(&own));
    EXPECT_ERROR(
        berth_partition_owner(&own, BERTH_SHAPE(char, 10), GRID(4), &(uint64_t){2}, &member),
        BERTH_ERROR_INVALID, "member 4", "has 4");
    EXPECT_EQ(member, 77);
}

TEST(bad_partitions_are_refused, ON_NONE)
{
    const struct {
        berth_partition partition;
        const char *phrase;
    } cases[] = {
        {*RULES({(berth_rule)9, 0, 0}), "unknown rule 9"},
        {*RULES({BERTH_TILED, 0, 0}), "`tile` is zero"},
        {*RULES({BERTH_CYCLIC, 0, 3}), "is not tiled"},
        {*RULES({BERTH_WHOLE, 1, 0}), "no rule"},
        {*RULES({BERTH_BLOCKED, 4, 0}), "grid axis 4"},
        {*RULES(BLOCKED, CYCLIC), "grid axis 0 twice"},
        {*RULES([2] = BLOCKED), "divides axis 2"},
        {{.axis = {BLOCKED}, .owner = shifted}, "both rules and"},
        {{.user = rig}, "no `owner`"},
    };
    berth_share share;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_ERROR(
            berth_partition_share(&cases[i].partition, BERTH_SHAPE(int, 4, 4), GRID(2), 0, &share),
            BERTH_ERROR_INVALID, cases[i].phrase);
}

TEST(bad_grids_shapes_and_indices_are_refused, ON_NONE)
{
    (void)rig;
    berth_shape shape = BERTH_SHAPE(int, 4);
    const struct {
        berth_shape shape;
        berth_grid_shape grid;
        const char *phrase;
    } cases[] = {
        {shape, {5, {1, 1, 1, 1}}, "rank is 5"},
        {shape, GRID(2, 0), "axis 1 has extent 0"},
        {shape, {1, {2, 2}}, "axis 1 has extent 2"},
        {shape, GRID(65536, 65536), "over 4096"},
        {shape, GRID(2), "no member 2"},
        {{0}, GRID(3), "element size"},
        {BERTH_SHAPE(char, 1ULL << 62, 2), GRID(3), "too large"},
    };
    berth_share share;
    uint32_t member;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_ERROR(berth_partition_share(NULL, cases[i].shape, cases[i].grid, 2, &share),
                     BERTH_ERROR_INVALID, cases[i].phrase);
    EXPECT_ERROR(berth_partition_owner(NULL, shape, GRID(2), &(uint64_t){4}, &member),
                 BERTH_ERROR_INVALID, "axis 0 is 4");
    EXPECT_ERROR(berth_partition_owner(NULL, shape, GRID(2), NULL, &member), BERTH_ERROR_INVALID,
                 "`coordinates`");
    EXPECT_ERROR(berth_partition_share(NULL, shape, GRID(2), 0, NULL), BERTH_ERROR_INVALID,
                 "`share`");
}
