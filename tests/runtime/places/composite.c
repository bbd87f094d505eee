/* Data at composite places: where the blocks lie, and which links they cross. */
#include "tests/runtime/places/roll.h"

/* Member i owns block i, and no other. */
static void expect_one_block_each(struct rig *rig, enum memory_kind kind, uint64_t pitch)
{
    berth_exec grid = row_of(rig, 4);
    struct field field = wrap_field(rig, kind, ROW_WORDS, ROWS_IN(4 * BLOCK), pitch);
    PASS(rig, .on = grid, .to = &field, .to_at = composite_over(rig, grid, NULL));
    EXPECT_FIELD(field);
    for (int device = 0; device < rig->devices; device++) {
        EXPECT_EQ(bytes_between(rig, -1, device), device < 4 ? BLOCK : 0);
        EXPECT_EQ(bytes_between(rig, device, -1), device < 4 ? BLOCK : 0);
    }
    EXPECT_EQ(rig_counters(rig).bytes_peer + rig_counters(rig).bytes_local, 0);
    for (uint64_t gap = ROW_WORDS; pitch > ROW_WORDS && gap < field.home.count; gap += pitch)
        EXPECT_EQ(field.home.words[gap], (uint32_t)(gap * 0x9e3779b1U));
}

TEST(every_member_has_the_same_pointer_and_reads_every_block, ON_FOUR_PEERS)
{
    berth_exec grid = row_of(rig, 4);
    struct field field = wrap_rows(rig, MEMORY_PINNED, 4 * BLOCK);
    const struct answer *answers =
        read_everywhere(rig, &field, grid, composite_over(rig, grid, NULL))->answers;
    for (int i = 0; i < 4; i++) {
        EXPECT(answers[i].data == answers[0].data);
        expect_lying_on(rig, (char *)answers[0].data + i * BLOCK, i);
    }
    EXPECT_EQ(rig_counters(rig).bytes_up, field.bytes);
    EXPECT_EQ(rig_counters(rig).device_bytes, field.bytes);
}

TEST(blocks_cross_their_owners_links_from_pinned_memory, ON_FOUR_PEERS)
{
    expect_one_block_each(rig, MEMORY_PINNED, ROW_WORDS);
}

TEST(blocks_cross_their_owners_links_from_pageable_memory, ON_FOUR_PEERS)
{
    expect_one_block_each(rig, MEMORY_PAGEABLE, ROW_WORDS);
}

TEST(blocks_cross_their_owners_links_from_a_strided_home, ON_H100X8 | ON_CUDA_SPLIT)
{
    expect_one_block_each(rig, MEMORY_PINNED, ROW_WORDS + 3);
    RIG_START(rig, 0);
    expect_one_block_each(rig, MEMORY_PAGEABLE, ROW_WORDS + 3);
}

TEST(blocks_come_from_and_go_to_a_home_on_a_device, ON_FOUR_PEERS)
{
    berth_exec grid = row_of(rig, 2);
    struct field field = wrap_rows(rig, MEMORY_DEVICE, 2 * BLOCK);
    PASS(rig, .on = grid, .to = &field, .to_at = composite_over(rig, grid, NULL));
    settle(rig);
    EXPECT_EQ(bytes_between(rig, 0, 1), BLOCK);
    EXPECT_EQ(bytes_between(rig, 1, 0), BLOCK);
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(counters.bytes_local, 2 * BLOCK);
    EXPECT_EQ(counters.bytes_peer, 2 * BLOCK);
    EXPECT_EQ(counters.bytes_up + counters.bytes_down, 0);
    EXPECT_FIELD(field);
}

/* Rows of 4,000 bytes, so the first block ends 288 words into row 524. */
TEST(a_box_is_cut_where_blocks_meet_even_within_a_row, ON_FOUR_PEERS)
{
    static const berth_box box = {2, {200, 520}, {100, 10}};
    static const uint64_t first = 4 * 400 + 88 * sizeof(uint32_t), all = 10 * 400;
    berth_place composite = composite_over(rig, row_of(rig, 2), NULL);
    for (enum memory_kind kind = MEMORY_PAGEABLE; kind <= MEMORY_PINNED; kind++) {
        RIG_START(rig, 0);
        struct field field = wrap_field(rig, kind, 1000, 1048, 1007);
        ADD(rig, 5, BERTH_DEPS(berth_within(berth_at(berth_update(field.data), composite), &box)),
            .on = berth_exec_device(1));
        for (uint64_t i = 0; i < WORDS_IN(all); i++)
            field.model[(520 + i / 100) * field.width + 200 + i % 100] += 5;
        EXPECT_FIELD(field);
        for (int device = 0; device < 2; device++) {
            EXPECT_EQ(bytes_between(rig, -1, device), device ? all - first : first);
            EXPECT_EQ(bytes_between(rig, device, -1), device ? all - first : first);
        }
    }
}

static uint32_t last_block_first(void *user, const uint64_t *coordinates, const berth_shape *shape,
                                 const berth_grid_shape *grid)
{
    (void)shape, (void)grid;
    return coordinates[1] < *(const uint64_t *)user ? 1 : 0;
}

TEST(blocks_follow_the_partition, ON_H100X8 | ON_CUDA_SPLIT)
{
    static uint64_t last_block = ROWS_IN(2 * BLOCK);
    static const struct {
        berth_partition partition;
        int owners[3];
    } cases[] = {
        {{.axis[1] = {BERTH_TILED, 0, ROWS_IN(BLOCK)}}, {0, 1, 0}},
        {{.axis[0] = {BERTH_CYCLIC}}, {0, 0, 0}},
        {{.owner = last_block_first, .user = &last_block}, {1, 1, 0}},
    };
    berth_exec grid = row_of(rig, 2);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RIG_START(rig, 0);
        struct field field = wrap_rows(rig, MEMORY_PINNED, 3 * BLOCK);
        berth_place composite = composite_over(rig, grid, &cases[i].partition);
        char *base = read_everywhere(rig, &field, grid, composite)->answers->data;
        uint64_t owned[2] = {0};
        for (int block = 0; block < 3; block++) {
            expect_lying_on(rig, base + block * BLOCK, cases[i].owners[block]);
            owned[cases[i].owners[block]] += BLOCK;
        }
        EXPECT_EQ(bytes_into(rig, 0), owned[0]);
        EXPECT_EQ(bytes_into(rig, 1), owned[1]);
    }
}

TEST(a_value_moves_between_composites_by_their_owners_links, ON_FOUR_PEERS)
{
    berth_exec forward = row_of(rig, 2);
    berth_exec backward = GRID(rig, berth_exec_device(1), berth_exec_device(0));
    berth_exec apart = GRID(rig, berth_exec_device(2), berth_exec_device(3));
    struct field field = new_field(rig, ROW_WORDS, ROWS_IN(2 * BLOCK));
    PASS(rig, .on = forward, .to = &field, .to_at = composite_over(rig, forward, NULL),
         .overwrites = true);
    add_to_rows(rig, &field, berth_exec_device(0), composite_over(rig, forward, NULL),
                (berth_range){500, 520, 1, 1}, 0);
    PASS(rig, .on = backward, .to = &field, .to_at = composite_over(rig, backward, NULL));
    EXPECT_OK(berth_data_wait(field.data));
    EXPECT_EQ(bytes_between(rig, 0, 1), BLOCK);
    EXPECT_EQ(bytes_between(rig, 1, 0), BLOCK);
    EXPECT_EQ(rig_counters(rig).bytes_up + rig_counters(rig).bytes_down, 0);

    /* These are no members, so they are given no access to the blocks. */
    PASS(rig, .on = apart, .to = &field, .to_at = composite_over(rig, apart, NULL));
    PASS(rig, .on = berth_exec_device(0), .to = &field);
    EXPECT_FIELD(field);
}

TEST(a_host_member_owns_blocks_in_host_memory, ON_H100X1 | ON_H100X1_THREADED | ON_EVERY_REAL)
{
    berth_exec grid = GRID(rig, berth_exec_device(0), berth_exec_host());
    berth_place composite = composite_over(rig, grid, NULL);
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        test_note("with a home of kind %d", kind);
        RIG_START(rig, 0);
        struct field field = wrap_rows(rig, kind, 2 * BLOCK);
        char *base = read_everywhere(rig, &field, berth_exec_device(0), composite)->answers->data;
        expect_lying_on(rig, base, 0);
        expect_lying_on(rig, base + BLOCK, -1);
        berth_counters counters = rig_counters(rig);
        EXPECT_EQ(counters.device_bytes, BLOCK);
        EXPECT_EQ(kind == MEMORY_DEVICE ? counters.bytes_local : counters.bytes_up, BLOCK);
        EXPECT_EQ(kind == MEMORY_DEVICE ? counters.bytes_down : counters.bytes_host, BLOCK);

        PASS(rig, .on = berth_exec_device(0), .to = &field, .to_at = composite);
        settle(rig);
        EXPECT_FIELD(field);
    }
}

TEST(a_host_member_works_on_its_share_of_a_composite, ON_PEERS | ON_EVERY_REAL)
{
    berth_exec last = berth_exec_device(rig->devices - 1);
    berth_exec grid = GRID(rig, berth_exec_device(0), berth_exec_host(), last);
    berth_place at = composite_over(rig, grid, NULL);
    struct field one = wrap_rows(rig, MEMORY_PINNED, 3 * BLOCK - 30 * ROW_BYTES);
    struct field other = new_field(rig, one.width, one.height);
    PASS(rig, .on = grid, .to = &one, .to_at = at, .to_reach = &own_share);
    PASS(rig, .on = grid, .from = &one, .from_at = at, .from_reach = &one_row, .to = &other,
         .to_at = at, .to_reach = &own_share);
    read_everywhere(rig, &other, last, at);
    EXPECT_FIELD(other);
}

TEST(a_composite_in_one_memory_is_that_memory, ON_ANY)
{
    berth_exec grid = GRID(rig, rig_first_exec(rig), rig_first_exec(rig), rig_first_exec(rig));
    berth_place composite = composite_over(rig, grid, NULL);
    struct field field = small_field(rig);
    void *plain =
        read_everywhere(rig, &field, rig_first_exec(rig), berth_place_affine())->answers->data;
    berth_counters before = rig_counters(rig);
    PASS(rig, .on = grid, .to = &field, .to_at = composite);
    EXPECT(read_everywhere(rig, &field, grid, composite)->answers[2].data == plain);
    EXPECT_EQ(rig_counters(rig).copies, before.copies);
    EXPECT_EQ(rig_counters(rig).device_bytes, before.device_bytes);
}

TEST(data_with_no_bytes_or_one_element_can_be_composite, ON_COMPOSABLE)
{
    berth_exec grid = row_of(rig, 4);
    berth_place composite = composite_over(rig, grid, NULL);
    struct field empty = new_field(rig, 5, 0), single = wrap_field(rig, MEMORY_PINNED, 1, 1, 1);
    PASS(rig, .on = grid, .to = &empty, .to_at = composite, .overwrites = true);
    EXPECT(!read_everywhere(rig, &empty, grid, composite)->answers->data);
    PASS(rig, .on = grid, .to = &single, .to_at = composite);
    PASS(rig, .on = grid, .to = &single, .to_at = composite, .to_reach = &own_share);
    EXPECT_FIELD(single);
}
