/* Box copies and resizing, across ranks. */
#include "tests/runtime/ranks/owned.h"

#include "support/random.h"

#include <berth/operations.h>
#include <string.h>

enum {
    PLATES = 5,
    SIDE = 96 /* so that some boxes fit a note, and some do not */
};

struct plates {
    berth_data *data[PLATES];
    uint32_t values[PLATES][SIDE][SIDE], model[PLATES][SIDE][SIDE];
};

static berth_box draw_box(uint64_t *random, uint64_t width, uint64_t height)
{
    return (berth_box){
        2,
        {random_below(random, SIDE - width + 1), random_below(random, SIDE - height + 1)},
        {width, height}};
}

/* Returns the bytes that must travel. */
static uint64_t copy_some_box(struct plates *plates, uint64_t *random)
{
    uint64_t from = random_below(random, PLATES);
    uint64_t to = (from + 1 + random_below(random, PLATES - 1)) % PLATES;
    uint64_t width = random_below(random, SIDE + 1);
    uint64_t height = 1 + random_below(random, SIDE);
    berth_box source = draw_box(random, width, height);
    berth_box target = draw_box(random, width, height);
    EXPECT_OK(berth_data_copy_box(plates->data[to], &target, plates->data[from], &source, NULL));
    for (uint64_t row = 0; row < height; row++)
        memcpy(&plates->model[to][target.origin[1] + row][target.origin[0]],
               &plates->model[from][source.origin[1] + row][source.origin[0]],
               width * sizeof(uint32_t));
    bool travels = berth_data_owner(plates->data[to]) != berth_data_owner(plates->data[from]);
    return travels * width * height * sizeof(uint32_t);
}

RANKS_TEST(a_box_copy_sends_only_its_box, ON_TROUPES, 3)
{
    struct plates *plates = &(struct plates){0};
    uint64_t random = 1;
    for (int plate = 0; plate < PLATES; plate++) {
        for (int cell = 0; cell < SIDE * SIDE; cell++)
            plates->model[plate][cell / SIDE][cell % SIDE] = (uint32_t)random_next(&random);
        if (plate % 3 == my_rank(rig))
            memcpy(plates->values[plate], plates->model[plate], sizeof plates->values[plate]);
        berth_data_desc desc = {.shape = BERTH_SHAPE(uint32_t, SIDE, SIDE),
                                .memory = plates->values[plate],
                                .owner = plate % 3};
        EXPECT_OK(berth_data_define(rig->context, &desc, &plates->data[plate]));
    }
    uint64_t bytes = 0;
    for (int copy = 0; copy < 60; copy++)
        bytes += copy_some_box(plates, &random);
    EXPECT_EQ(sum_over_ranks(rig, bytes_received(rig)), bytes);
    for (int plate = 0; plate < PLATES; plate++) {
        EXPECT_OK(berth_data_gather(plates->data[plate], BERTH_EVERY_RANK));
        EXPECT_OK(berth_data_unwrap(plates->data[plate]));
    }
    EXPECT(memcmp(plates->values, plates->model, sizeof plates->model) == 0);
}

RANKS_TEST(a_box_copy_uses_the_copy_that_is_there_and_outdates_the_destinations, ON_TROUPES, 2)
{
    berth_data *x = owned_by(rig, 0, "x", 5);
    berth_data *y = owned_by(rig, 1, "y", 7);
    check_on(rig, 1, x, 5);
    check_on(rig, 0, y, 7);
    EXPECT_OK(berth_data_copy_box(y, NULL, x, NULL, NULL));
    EXPECT_EQ(bytes_received(rig), BYTES);
    check_on(rig, 0, y, 5);
    EXPECT_OK(berth_context_wait(rig->context));
}

RANKS_TEST(a_box_copy_from_what_was_never_written_fails_on_every_rank, ON_TROUPES, 3)
{
    berth_data *blank = blank_on(rig, 1, "blank");
    berth_data *y = owned_by(rig, 2, "y", 7);
    EXPECT_OK(berth_data_copy_box(y, NULL, blank, NULL, NULL));
    EXPECT_ERROR(berth_data_wait(y), BERTH_ERROR_UNINITIALIZED, "rank 1", "blank");
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_UNINITIALIZED, "rank 1", "blank");
}

RANKS_TEST(a_refused_box_copy_spoils_only_its_box, ON_TROUPES, 2)
{
    const berth_box first = {1, {0}, {1}}, second = {1, {1}, {1}};
    berth_data *x = owned_by(rig, 0, "x", 5);
    berth_data *y = owned_by(rig, 1, "y", 7);
    berth_operation_desc nowhere = {.on = berth_exec_device(60)};
    EXPECT_OK(berth_data_copy_box(y, &first, x, &first, &nowhere));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_NO_DEVICE, "rank 1", "60");
    EXPECT_OK(berth_data_copy_box(y, &first, y, &second, NULL));
    EXPECT_VALUE(y, 7);
}

RANKS_TEST(resizing_behind_a_lease_comes_out_the_same_on_every_rank, ON_TROUPES, 2)
{
    RIG_START(rig, .window = 1);
    berth_data *x = owned_by(rig, 1, "x", 5);
    berth_data *y = owned_by(rig, 1, "y", 7);
    berth_lease *lease, *second;
    EXPECT_OK(berth_data_acquire(x, berth_place_host(), BERTH_UPDATE, &lease));
    EXPECT_OK(berth_data_resize(&x, BERTH_SHAPE(uint32_t, WORDS)));
    EXPECT_OK(berth_data_resize(&y, BERTH_SHAPE(uint32_t, WORDS)));
    EXPECT_STATUS(berth_data_acquire(x, berth_place_host(), BERTH_READ, &second),
                  BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_VALUE(x, 5);
    EXPECT_VALUE(y, 7);
}

RANKS_TEST(resizing_keeps_the_owner_and_all_contributions, ON_TROUPES, 3)
{
    berth_data *x = owned_by(rig, 1, "x", 5);
    EXPECT_OK(berth_data_reduce_by(x, BERTH_REDUCE_SUM, BERTH_UINT32));
    for (int rank = 0; rank < 3; rank++)
        ADD(rig, 10, BERTH_DEPS(berth_reduce(x)), BERTH_ON_RANK(rank));
    EXPECT_OK(berth_data_resize(&x, BERTH_SHAPE(uint32_t, 2 * WORDS)));
    EXPECT_OK(berth_data_resize(&x, BERTH_SHAPE(uint32_t, WORDS)));
    EXPECT(berth_data_owner(x) == 1);
    EXPECT_VALUE(x, 35);
}
