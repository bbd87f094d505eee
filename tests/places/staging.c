/* Pageable data larger than the staging chunks, in each way that it can be cut into pieces. */
#include "tests/fixtures/runner.h"

#include <stdlib.h>

static uint32_t value_at(uint64_t index)
{
    return (uint32_t)index * 2654435761U + 1;
}

static void move(berth_data *data, berth_place place)
{
    berth_lease *lease;
    EXPECT_OK(berth_data_acquire(data, place, BERTH_UPDATE, &lease));
    EXPECT_OK(berth_lease_release(lease));
}

/* The value goes up, is wiped at home, and must come back with the padding still wiped. */
static void round_trip(struct rig *rig, uint64_t width, uint64_t leading, uint64_t height)
{
    uint32_t *home = malloc(leading * height * sizeof *home);
    EXPECT(home);
    for (uint64_t i = 0; i < leading * height; i++)
        home[i] = value_at(i);
    berth_data *data;
    EXPECT_OK(berth_data_wrap(rig->context, home,
                              berth_shape_matrix(sizeof *home, width, height, leading), &data));
    move(data, berth_place_device(0));
    for (uint64_t i = 0; i < leading * height; i++)
        home[i] = 0;
    EXPECT_OK(berth_data_unwrap(data));

    uint64_t wrong = 0;
    for (uint64_t i = 0; i < leading * height; i++)
        wrong += home[i] != (i % leading < width ? value_at(i) : 0);
    free(home);
    EXPECT_EQ(wrong, 0);
    EXPECT_EQ(rig_counters(rig).bytes_down, width * height * sizeof *home);
}

TEST(one_long_row_is_staged_in_pieces, ON_H100X1 | ON_H100X1_THREADED | ON_CUDA)
{
    round_trip(rig, 1900001, 1900001, 1);
}

TEST(many_short_rows_share_chunks, ON_H100X1 | ON_CUDA)
{
    round_trip(rig, 1001, 1024, 1500);
}

TEST(rows_longer_than_a_chunk_are_cut, ON_H100X1 | ON_CUDA)
{
    round_trip(rig, 600001, 600100, 3);
}
