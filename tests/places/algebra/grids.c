/* Making grids, reshaping them and taking parts. */
#include "support/random.h"
#include "tests/places/algebra/specimens.h"

enum {
    LABELS = 8 * 8 /* devices by green contexts */
};

/* A member that tells its position. */
static berth_exec labelled(struct rig *rig, uint32_t label)
{
    return green_of(rig, (int)(label % 8), label / 8);
}

static berth_exec labelled_grid(struct rig *rig, berth_grid_shape shape)
{
    berth_exec members[LABELS];
    for (uint32_t label = 0; label < LABELS; label++)
        members[label] = labelled(rig, label);
    return grid_of(rig, members, shape);
}

static void expect_shape(berth_exec grid, berth_grid_shape expected)
{
    berth_grid_shape shape = berth_grid_shape_of(grid);
    EXPECT_EQ(shape.rank, expected.rank);
    for (unsigned axis = 0; axis < BERTH_GRID_AXES; axis++)
        EXPECT_EQ(shape.extent[axis], expected.extent[axis]);
}

#define EXPECT_LABELS(rig, grid, ...)                   \
    expect_labels(rig, grid, (uint32_t[]){__VA_ARGS__}, \
                  sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

static void expect_labels(struct rig *rig, berth_exec grid, const uint32_t *labels, uint32_t count)
{
    EXPECT_EQ(berth_grid_size(grid), count);
    for (uint32_t i = 0; i < count; i++)
        EXPECT_EXEC(member_of(grid, i), labelled(rig, labels[i]));
}

TEST(members_may_repeat_and_be_of_any_single_kind, ON_SAMPLE)
{
    struct specimens specimens = specimens_open(rig);
    berth_exec members[] = {{0},
                            berth_exec_device(0),
                            berth_exec_host(),
                            berth_exec_device(0),
                            berth_exec_host_node(some_node(rig)),
                            green_of(rig, 0, 0),
                            berth_exec_domain(0, 0),
                            berth_exec_stream(caller_stream(rig, 0))};
    EXPECT_OK(berth_exec_cuda_context(rig->machine, specimens.context, &members[0]));
    berth_exec grid = grid_of(rig, members, GRID_SHAPE(2, 1, 2, 2));
    EXPECT(berth_exec_is(grid, BERTH_EXEC_GRID));
    expect_shape(grid, GRID_SHAPE(2, 1, 2, 2));
    EXPECT_EQ(berth_grid_size(grid), 8);
    for (uint32_t i = 0; i < COUNT_OF(members); i++) {
        EXPECT_EXEC(member_of(grid, i), members[i]);
        EXPECT_EXEC(grid_of(rig, &members[i], GRID_SHAPE(1, 1)), members[i]);
    }
    EXPECT_INVALID(berth_grid_member(grid, 8, members), "no member 8", "has 8");
    EXPECT_OK(berth_grid_create(rig->machine, members, 8, NULL, &grid));
    expect_shape(grid, GRID_SHAPE(8));
    specimens_close(rig, &specimens);
}

TEST(any_other_place_is_a_grid_of_one, ON_NONE)
{
    (void)rig;
    const berth_exec lone = berth_exec_host();
    const uint32_t zero = 0;
    const uint32_t two = 2;
    berth_exec results[5] = {0};
    EXPECT_EQ(berth_grid_size(lone), 1);
    expect_shape(lone, GRID_SHAPE(1));
    EXPECT_EXEC(member_of(lone, 0), lone);
    EXPECT_OK(berth_grid_reshape(lone, GRID_SHAPE(1, 1, 1), &results[0]));
    EXPECT_OK(berth_grid_collapse(lone, 0, 0, &results[1]));
    EXPECT_OK(berth_grid_stride(lone, &two, &zero, &results[2]));
    EXPECT_OK(berth_grid_tile(lone, &two, &zero, &results[3]));
    EXPECT_OK(berth_grid_collapse(results[0], 1, 2, &results[4]));
    for (size_t i = 0; i < COUNT_OF(results); i++)
        EXPECT_EXEC(results[i], lone);
    EXPECT_INVALID(berth_grid_member(lone, 1, results), "no member 1");
    EXPECT_INVALID(berth_grid_collapse(lone, 1, 0, results), "no axes 1 to 0");
    EXPECT_INVALID(berth_grid_collapse(lone, 0, BERTH_GRID_AXES, results), "no axes 0 to 4");
    EXPECT_INVALID(berth_grid_reshape(lone, GRID_SHAPE(2), results), "multiply");
}

TEST(a_shape_must_fit_its_members, ON_NONE)
{
    static berth_exec members[BERTH_MAX_MEMBERS + 1];
    for (size_t i = 0; i < COUNT_OF(members); i++)
        members[i] = berth_exec_host();
    const struct {
        size_t count;
        berth_grid_shape shape;
        const char *complaint;
    } cases[] = {
        {0, {0}, "empty"},
        {2, {2, {2, 0}}, "extent zero"},
        {6, {2, {2, 2}}, "(2 x 2) do not multiply to its 6"},
        {2, {0}, "(none) do not multiply to its 2"},
        {2, {2, {2, 0x80000001}}, "multiply"}, /* 2 in 32 bits */
        {4, {4, {4, 0xffffffff, 0xffffffff, 0x80000001}}, "multiply"},
        {1, {5, {1, 1, 1, 1}}, "rank is 5"},
        {2, {1, {2, 1}}, "sets axis 1"},
        {BERTH_MAX_MEMBERS + 1, {1, {BERTH_MAX_MEMBERS + 1}}, "at most 4096"},
    };
    berth_exec grid = berth_exec_auto();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_INVALID(
            berth_grid_create(rig->machine, members, cases[i].count, &cases[i].shape, &grid),
            cases[i].complaint);
    EXPECT_INVALID(berth_grid_create(rig->machine, NULL, 2, NULL, &grid), "`members`");
    EXPECT_STATUS(berth_grid_of_devices(rig->machine, NULL, 0, &grid), BERTH_ERROR_NO_DEVICE);
    EXPECT_EXEC(grid, berth_exec_auto());
    EXPECT_EQ(berth_grid_size(grid_of(rig, members, GRID_SHAPE(8, 8, 8, 8))), BERTH_MAX_MEMBERS);
}

TEST(a_bad_member_is_named, ON_H100X1)
{
    const struct {
        berth_exec member;
        berth_status status;
        const char *complaint;
    } cases[] = {
        {berth_exec_auto(), BERTH_ERROR_INVALID, "auto"},
        {GRID(rig, berth_exec_host(), berth_exec_host()), BERTH_ERROR_INVALID, "not a grid"},
        {berth_exec_stream(NULL), BERTH_ERROR_INVALID, "default stream"},
        {berth_exec_stream(CU_STREAM_PER_THREAD), BERTH_ERROR_INVALID, "default stream"},
        {berth_exec_device(1), BERTH_ERROR_NO_DEVICE, "no device 1"},
        {berth_exec_device(-1), BERTH_ERROR_NO_DEVICE, "no device -1"},
        {berth_exec_domain(0, 1), BERTH_ERROR_INVALID, "domain 1"},
        {berth_exec_host_node(UINT32_MAX), BERTH_ERROR_INVALID, "4294967295"},
        {{BERTH_EXEC_GREEN, 0, NULL}, BERTH_ERROR_INVALID, "invalid"},
        {{(berth_exec_kind)99, 0, NULL}, BERTH_ERROR_INVALID, "invalid"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        berth_exec members[] = {berth_exec_device(0), cases[i].member};
        EXPECT_ERROR(berth_grid_create(rig->machine, members, 2, NULL, members), cases[i].status,
                     "member 1", cases[i].complaint);
    }
}

TEST(a_grid_of_devices_lists_some_or_all, ON_PCIEX4 | ON_SPLIT)
{
    berth_exec grid;
    EXPECT_OK(berth_grid_of_devices(rig->machine, NULL, 0, &grid));
    EXPECT_AT_LEAST(berth_grid_size(grid), rig->devices);
    for (int device = 0; device < rig->devices; device++)
        EXPECT_EXEC(member_of(grid, device), berth_exec_device(device));
    EXPECT_OK(berth_grid_of_devices(rig->machine, (int[]){3, 1}, 2, &grid));
    EXPECT_EXEC(grid, GRID(rig, berth_exec_device(3), berth_exec_device(1)));
    EXPECT_OK(berth_grid_of_devices(rig->machine, (int[]){2}, 1, &grid));
    EXPECT_EXEC(grid, berth_exec_device(2));
    EXPECT_INVALID(berth_grid_of_devices(rig->machine, (int[]){2}, 0, &grid), "empty");
    EXPECT_INVALID(berth_grid_of_devices(rig->machine, NULL, 2, &grid), "`devices`");
}

TEST(reshaping_keeps_the_linear_order, ON_H100X8)
{
    berth_exec grid = labelled_grid(rig, GRID_SHAPE(2, 3, 4));
    berth_exec result;
    EXPECT_OK(berth_grid_collapse(grid, 0, 1, &result));
    expect_shape(result, GRID_SHAPE(6, 4));
    for (uint32_t i = 0; i < 24; i++)
        EXPECT_EXEC(member_of(result, i), labelled(rig, i));
    EXPECT_OK(berth_grid_reshape(result, GRID_SHAPE(2, 3, 4), &result));
    EXPECT_EXEC(result, grid);
    EXPECT_OK(berth_grid_collapse(grid, 1, 2, &result));
    EXPECT_EXEC(result, labelled_grid(rig, GRID_SHAPE(2, 12)));
    EXPECT_OK(berth_grid_collapse(grid, 0, 2, &result));
    EXPECT_EXEC(result, labelled_grid(rig, GRID_SHAPE(24)));
    EXPECT_OK(berth_grid_collapse(grid, 1, 1, &result));
    EXPECT_EXEC(result, grid);

    EXPECT_INVALID(berth_grid_collapse(grid, 1, 0, &result), "axes 1 to 0");
    EXPECT_INVALID(berth_grid_collapse(grid, 2, 3, &result), "rank 3");
    EXPECT_INVALID(berth_grid_reshape(grid, GRID_SHAPE(5, 5), &result), "multiply to its 24");
}

TEST(parts_are_taken_by_stride_or_by_tile, ON_H100X8)
{
    berth_exec grid = labelled_grid(rig, GRID_SHAPE(5, 3));
    berth_exec part;
    EXPECT_OK(berth_grid_stride(grid, (uint32_t[]){2, 2}, (uint32_t[]){1, 0}, &part));
    expect_shape(part, GRID_SHAPE(2, 2));
    EXPECT_LABELS(rig, part, 1, 3, 11, 13);
    EXPECT_OK(berth_grid_stride(grid, (uint32_t[]){UINT32_MAX, 3}, (uint32_t[]){4, 2}, &part));
    EXPECT_EXEC(part, labelled(rig, 14));
    EXPECT_OK(berth_grid_tile(grid, (uint32_t[]){3, 2}, (uint32_t[]){1, 0}, &part));
    expect_shape(part, GRID_SHAPE(2, 2));
    EXPECT_LABELS(rig, part, 3, 4, 8, 9);
    EXPECT_OK(berth_grid_tile(grid, (uint32_t[]){UINT32_MAX, 3}, (uint32_t[]){0, 0}, &part));
    EXPECT_EXEC(part, grid);

    const uint32_t zeros[] = {0, 0};
    const uint32_t twos[] = {2, 2};
    const uint32_t huge[] = {65536, 65536};
    EXPECT_INVALID(berth_grid_stride(grid, zeros, zeros, &part), "axis 0", "stride 0");
    EXPECT_INVALID(berth_grid_stride(grid, twos, (uint32_t[]){0, 2}, &part), "axis 1", "offset 2");
    EXPECT_INVALID(berth_grid_stride(grid, huge, (uint32_t[]){0, 3}, &part), "axis 1", "extent 3");
    EXPECT_INVALID(berth_grid_tile(grid, zeros, zeros, &part), "axis 0", "tiles of 0");
    EXPECT_INVALID(berth_grid_tile(grid, twos, twos, &part), "axis 1", "no tile 2");
    EXPECT_INVALID(berth_grid_tile(grid, huge, huge, &part), "axis 0", "no tile 65536");
}

/* Whether a position is at `which` within its group of `size`, or else in group `which`. */
static bool is_chosen(berth_grid_shape shape, uint32_t position, const uint32_t *size,
                      const uint32_t *which, bool within)
{
    for (uint32_t axis = 0; axis < shape.rank; position /= shape.extent[axis++]) {
        uint32_t coordinate = position % shape.extent[axis];
        if ((within ? coordinate % size[axis] : coordinate / size[axis]) != which[axis])
            return false;
    }
    return true;
}

TEST(random_parts_agree_with_sifting_the_members, ON_H100X8)
{
    static const berth_grid_shape shapes[] = {
        {1, {61}}, {2, {7, 9}}, {3, {5, 1, 11}}, {3, {4, 5, 3}}, {4, {3, 2, 5, 2}}};
    uint64_t seed = 4;
    for (uint64_t round = 0; round < 200; round++) {
        berth_grid_shape shape = shapes[random_below(&seed, COUNT_OF(shapes))];
        bool by_stride = round % 2;
        uint32_t size[BERTH_GRID_AXES] = {0};
        uint32_t which[BERTH_GRID_AXES] = {0};
        for (uint32_t axis = 0; axis < shape.rank; axis++) {
            uint32_t coordinate = random_below(&seed, shape.extent[axis]);
            size[axis] = 1 + random_below(&seed, 4);
            which[axis] = by_stride ? coordinate % size[axis] : coordinate / size[axis];
        }
        berth_exec grid = labelled_grid(rig, shape);
        uint32_t labels[LABELS];
        uint32_t count = 0;
        for (uint32_t position = 0; position < berth_grid_size(grid); position++)
            if (is_chosen(shape, position, size, which, by_stride))
                labels[count++] = position;
        EXPECT_OK((by_stride ? berth_grid_stride : berth_grid_tile)(grid, size, which, &grid));
        expect_labels(rig, grid, labels, count);
    }
}
