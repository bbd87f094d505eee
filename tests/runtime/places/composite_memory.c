/* How long a composite instance lasts, and whose budget it takes. */
#include "tests/runtime/places/roll.h"

static struct field blank(struct rig *rig, uint64_t blocks)
{
    return new_field(rig, ROW_WORDS, ROWS_IN(blocks * BLOCK));
}

/* Takes a block of the device's memory for a moment. */
static void crowd(struct rig *rig, int device)
{
    berth_data *data = new_array_of(rig, "crowd", BLOCK);
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_device(device),
                           BERTH_DEPS(berth_write(data))));
    berth_data_destroy(data);
    settle(rig);
}

TEST(a_composite_may_be_larger_than_any_one_budget, ON_FOUR_PEERS)
{
    RIG_START(rig, .device_budget = BLOCK);
    berth_exec grid = row_of(rig, 3);
    struct field field = blank(rig, 3);
    PASS(rig, .on = grid, .to = &field, .to_at = composite_over(rig, grid, NULL),
         .overwrites = true);
    EXPECT_FIELD(field);
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(counters.device_bytes, 3 * BLOCK);
    EXPECT_EQ(counters.peak_device_bytes, BLOCK);
    EXPECT_EQ(counters.evictions, 0);
}

TEST(want_of_room_on_one_owner_evicts_the_instance_and_it_comes_back, ON_FOUR_PEERS)
{
    RIG_START(rig, .device_budget = BLOCK);
    berth_exec grid = row_of(rig, 2);
    berth_place composite = composite_over(rig, grid, NULL);
    struct field field = blank(rig, 2);
    PASS(rig, .on = grid, .to = &field, .to_at = composite, .overwrites = true);
    add_to_rows(rig, &field, berth_exec_device(0), composite, (berth_range){500, 520, 1, 1}, 0);
    settle(rig);
    crowd(rig, 2);
    EXPECT_EQ(rig_counters(rig).evictions, 0);
    crowd(rig, 1);
    EXPECT_EQ(rig_counters(rig).evictions, 1);

    read_everywhere(rig, &field, grid, composite);
    for (int device = 0; device < 2; device++) {
        EXPECT_EQ(bytes_between(rig, device, -1), BLOCK);
        EXPECT_EQ(bytes_between(rig, -1, device), BLOCK);
    }
    EXPECT_EQ(rig_counters(rig).peak_device_bytes, BLOCK);
}

/* The first device has room for either the value or its own share, but not for both. */
TEST(what_makes_way_for_a_composite_does_not_move_to_another_owner, ON_FOUR_PEERS)
{
    RIG_START(rig, .device_budget = 3 * BLOCK);
    berth_exec grid = row_of(rig, 2);
    struct field in_the_way = blank(rig, 2);
    struct field field = blank(rig, 4);
    crowd(rig, 0);
    PASS(rig, .on = berth_exec_device(1), .to = &in_the_way, .overwrites = true);
    settle(rig);
    PASS(rig, .on = grid, .to = &field, .to_at = composite_over(rig, grid, NULL),
         .overwrites = true);
    settle(rig);
    EXPECT_EQ(bytes_between(rig, 1, -1), 2 * BLOCK);
    EXPECT_FIELD(in_the_way);
    EXPECT_FIELD(field);
}

TEST(composites_on_overlapping_grids_take_turns_in_a_budget, ON_FOUR_PEERS)
{
    RIG_START(rig, .device_budget = BLOCK);
    berth_exec grids[3];
    struct field fields[3];
    for (int i = 0; i < 3; i++) {
        grids[i] = GRID(rig, berth_exec_device(i), berth_exec_device((i + 1) % 3));
        fields[i] = wrap_rows(rig, MEMORY_PINNED, 2 * BLOCK);
    }
    for (int turn = 0; turn < 6; turn++)
        PASS(rig, .on = grids[turn % 3], .to = &fields[turn % 3],
             .to_at = composite_over(rig, grids[turn % 3], NULL),
             .to_reach = turn % 2 ? &own_share : NULL);
    for (int i = 0; i < 3; i++)
        EXPECT_FIELD(fields[i]);
    EXPECT_AT_LEAST(rig_counters(rig).evictions, 2);
    EXPECT_EQ(rig_counters(rig).peak_device_bytes, BLOCK);
}

TEST(a_composite_that_can_never_fit_an_owners_budget_is_refused, ON_FOUR_PEERS)
{
    RIG_START(rig, .device_budget = BLOCK);
    berth_exec grid = GRID(rig, berth_exec_device(0), berth_exec_device(1), berth_exec_device(1));
    berth_place lopsided = composite_over(rig, grid, NULL);
    berth_data *large = new_array_of(rig, "large", 3 * BLOCK);
    berth_lease *lease;
    void *address;
    const berth_exec places[] = {grid, berth_exec_device(0)};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        EXPECT_ERROR(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = places[i],
                                  BERTH_DEPS(berth_at(berth_write(large), lopsided))),
                     BERTH_ERROR_OUT_OF_MEMORY, "device 1");
    EXPECT_STATUS(berth_data_acquire(large, lopsided, BERTH_WRITE, &lease),
                  BERTH_ERROR_OUT_OF_MEMORY);
    EXPECT_STATUS(berth_data_keep(large, lopsided, &address), BERTH_ERROR_OUT_OF_MEMORY);

    /* It fits by itself, but not beside a member's scratch. */
    berth_exec even = row_of(rig, 3);
    berth_dep dep = berth_at(berth_write(large), composite_over(rig, even, NULL));
    EXPECT_STATUS(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = even, BERTH_DEPS(dep),
                               .scratch_bytes = KIB),
                  BERTH_ERROR_OUT_OF_MEMORY);
    EXPECT_EQ(rig_counters(rig).tasks_submitted, 0);
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = even, BERTH_DEPS(dep)));
}

TEST(a_kept_composite_stays_at_its_address_until_let_go, ON_FOUR_PEERS)
{
    RIG_START(rig, .device_budget = 2 * BLOCK);
    berth_exec grid = row_of(rig, 2);
    berth_place composite = composite_over(rig, grid, NULL);
    struct field field = wrap_rows(rig, MEMORY_PINNED, 2 * BLOCK);
    void *kept, *translated;
    EXPECT_OK(berth_data_keep(field.data, composite, &kept));
    EXPECT_OK(berth_data_translate(field.data, field.home.words + 5, composite, &translated));
    EXPECT(translated == (uint32_t *)kept + 5);
    struct field others[] = {blank(rig, 2), blank(rig, 2)};
    for (int i = 0; i < 2; i++) {
        PASS(rig, .on = grid, .to = &others[i], .to_at = composite, .overwrites = true);
        settle(rig);
    }
    EXPECT_OK(berth_context_trim(rig->context));
    EXPECT_EQ(rig_counters(rig).evictions, 1);
    EXPECT(read_everywhere(rig, &field, grid, composite)->answers[1].data == kept);

    EXPECT_OK(berth_data_let_go(field.data, composite));
    PASS(rig, .on = grid, .from = &others[0], .from_at = composite, .to = &others[1],
         .to_at = composite);
    EXPECT_FIELD(others[1]);
    EXPECT_EQ(rig_counters(rig).peak_device_bytes, 2 * BLOCK);
}

TEST(a_composite_can_be_lent_to_the_caller, ON_FOUR_PEERS)
{
    static const uint64_t straddling = WORDS_IN(BLOCK) - WORDS / 2;
    berth_place composite = composite_over(rig, row_of(rig, 2), NULL);
    struct field field = wrap_rows(rig, MEMORY_PAGEABLE, 2 * BLOCK);
    berth_stream stream = caller_stream(rig, 1);
    berth_lease *lease;
    EXPECT_OK(berth_data_acquire(field.data, composite, BERTH_UPDATE, &lease));
    EXPECT_EQ(berth_lease_stride(lease, 1), ROW_WORDS);
    struct work work = work_to_add((uint32_t *)berth_lease_data(lease) + straddling, 3, 0);
    caller_run(rig, 0, &work);
    EXPECT_OK(berth_lease_release(lease));

    EXPECT_OK(berth_data_acquire_on(field.data, composite, BERTH_UPDATE, stream, &lease));
    work = work_to_add((uint32_t *)berth_lease_data(lease) + straddling, 4, SLOW);
    caller_launch(rig, stream, &work);
    EXPECT_OK(berth_lease_release(lease));
    for (uint64_t i = 0; i < WORDS; i++)
        field.model[straddling + i] += 7;
    EXPECT_FIELD(field);
}

TEST(a_prefetch_fills_a_composite_ahead_of_its_task, ON_FOUR_PEERS)
{
    berth_exec grid = row_of(rig, 2);
    berth_place composite = composite_over(rig, grid, NULL);
    struct field field = wrap_rows(rig, MEMORY_PINNED, 2 * BLOCK);
    EXPECT_OK(berth_data_prefetch(field.data, composite));
    settle(rig);
    EXPECT_EQ(bytes_into(rig, 0), BLOCK);
    EXPECT_EQ(bytes_into(rig, 1), BLOCK);
    uint64_t copies = rig_counters(rig).copies;
    read_everywhere(rig, &field, grid, composite);
    EXPECT_EQ(rig_counters(rig).copies, copies);
}

TEST(trimming_gives_back_the_blocks_of_composites_that_are_gone, ON_FOUR_PEERS)
{
    berth_exec grid = row_of(rig, 2);
    berth_place composite = composite_over(rig, grid, NULL);
    struct field fields[] = {blank(rig, 2), blank(rig, 2), blank(rig, 2)};
    for (int i = 0; i < 3; i++)
        PASS(rig, .on = grid, .to = &fields[i], .to_at = composite, .overwrites = true);
    berth_data_destroy(fields[0].data);
    EXPECT_OK(berth_data_discard(fields[1].data));
    settle(rig);
    EXPECT_OK(berth_context_trim(rig->context));
    EXPECT_EQ(rig_counters(rig).device_bytes, 2 * BLOCK);
    EXPECT_FIELD(fields[2]);
}

/* The last member is held back, and the instance is evicted before its turn. */
TEST(what_some_members_have_written_survives_an_eviction_before_the_rest, ON_FOUR_PEERS)
{
    RIG_START(rig, .device_budget = BLOCK + 64 * KIB);
    berth_exec grid = row_of(rig, 2);
    struct field from = wrap_rows(rig, MEMORY_PINNED, 16 * ROW_BYTES);
    struct field to = new_field(rig, from.width, from.height);
    berth_task *holder = hold_row(rig, &from, 15);
    PASS(rig, .on = grid, .from = &from, .from_reach = &own_share, .to = &to,
         .to_at = composite_over(rig, grid, NULL));
    EXPECT_OK(berth_task_end(hold_row(rig, &from, 0), BERTH_OK));
    berth_data *hog = new_array_of(rig, "hog", BLOCK);
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_device(0),
                           BERTH_DEPS(berth_write(hog))));
    EXPECT_OK(berth_data_wait(hog));
    EXPECT_AT_LEAST(rig_counters(rig).evictions, 1);
    EXPECT_OK(berth_task_end(holder, BERTH_OK));
    EXPECT_FIELD(to);
}

TEST(a_composite_is_not_lent_to_a_stream_that_cannot_reach_it, ON_PEERS)
{
    berth_place composite = composite_over(rig, row_of(rig, 2), NULL);
    struct field field = small_field(rig);
    berth_lease *lease;
    EXPECT_ERROR(
        berth_data_acquire_on(field.data, composite, BERTH_READ, caller_stream(rig, 2), &lease),
        BERTH_ERROR_UNSUPPORTED, "device 2");
}

TEST(an_open_task_and_a_fence_see_a_composite_in_order, ON_FOUR_PEERS)
{
    berth_exec grid = row_of(rig, 2);
    berth_place composite = composite_over(rig, grid, NULL);
    struct array array = wrap_array(rig, MEMORY_PINNED, 1);
    struct memory seen = filled_memory(rig, MEMORY_PINNED, WORDS, 0);
    berth_dep dep = berth_at(berth_update(array.data), composite);
    ADD(rig, 1, BERTH_DEPS(dep), .on = berth_exec_device(0), .cost.seconds = SLOW);
    berth_task *task;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = berth_exec_device(1), BERTH_DEPS(dep)));
    struct work work = work_to_add(berth_task_data(task, 0), 5, SLOW);
    caller_launch(rig, berth_task_stream(task), &work);
    EXPECT_OK(berth_task_end(task, BERTH_OK));

    berth_stream stream = caller_stream(rig, 3);
    EXPECT_OK(berth_context_fence(rig->context, stream));
    work = work_to_copy(array.memory.words, seen.words, 0);
    caller_launch(rig, stream, &work);
    caller_synchronize(rig, stream);
    EXPECT_MEMORY(rig, seen, 7);
}

TEST(members_that_arrive_together_make_one_instance, ON_FOUR_PEERS)
{
    berth_exec grid = row_of(rig, 4);
    for (int round = 0; round < 50; round++) {
        berth_data *data = new_array_of(rig, "shared", 4 * BLOCK);
        struct gate gate = gate_shut(rig);
        EXPECT_OK(
            BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = grid,
                         BERTH_DEPS(berth_at(berth_write(data), composite_over(rig, grid, NULL)),
                                    berth_read(gate.token))));
        gate_open(gate);
        settle(rig);
        EXPECT_EQ(rig_counters(rig).peak_device_bytes, BLOCK);
        EXPECT_OK(berth_data_unwrap(data));
        EXPECT_OK(berth_context_trim(rig->context));
    }
}
