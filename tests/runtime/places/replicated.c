/* Data at replicated places, and the broadcasts that take it there. */
#include "tests/runtime/places/roll.h"

/* Enough for every one of four members to upload a part. */
#define LARGE (8 * MIB)

static berth_place everywhere(struct rig *rig)
{
    return replicated_over(rig, row_of(rig, 4), BERTH_ALL_AXES);
}

static void expect_received(struct rig *rig, const struct field *field, const uint64_t times[4])
{
    for (int device = 0; device < 4; device++)
        EXPECT_EQ(bytes_into(rig, device), times[device] * field->bytes);
}

#define EXPECT_RECEIVED(rig, field, ...) expect_received(rig, &(field), (uint64_t[]){__VA_ARGS__})

TEST(each_member_reads_a_replica_in_its_own_memory, ON_FOUR_DEVICES)
{
    struct field field = small_field(rig);
    const struct roll *roll = read_everywhere(rig, &field, row_of(rig, 4), everywhere(rig));
    for (int i = 0; i < 4; i++) {
        expect_lying_on(rig, roll->answers[i].data, i);
        EXPECT(roll->answers[i].data != roll->answers[(i + 1) % 4].data);
    }
    EXPECT_RECEIVED(rig, field, 1, 1, 1, 1);
}

TEST(replicas_can_only_be_read, ON_FOUR_DEVICES)
{
    berth_exec grid = row_of(rig, 4);
    struct field field = small_field(rig);
    berth_lease *lease;
    for (berth_mode mode = BERTH_WRITE; mode <= BERTH_UPDATE; mode++) {
        struct {
            berth_exec on;
            berth_dep dep;
        } cases[] = {
            {grid, {field.data, mode, .place = everywhere(rig)}},
            {grid, {field.data, mode, .place = everywhere(rig), .reach = &own_share}},
            {grid, {field.data, mode, .place = berth_place_deferred(), .reach = &own_share}},
            {berth_exec_device(0), {field.data, mode, .place = everywhere(rig)}},
            {berth_exec_device(0), {field.data, mode, .place = berth_place_deferred()}},
        };
        for (size_t i = 0; i < COUNT_OF(cases); i++)
            EXPECT_ERROR(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = cases[i].on,
                                      BERTH_DEPS(cases[i].dep)),
                         BERTH_ERROR_INVALID, "field", "read");
        EXPECT_STATUS(berth_data_acquire(field.data, everywhere(rig), mode, &lease),
                      BERTH_ERROR_INVALID);
    }
    EXPECT_EQ(rig_counters(rig).tasks_submitted, 0);
    EXPECT_FIELD(field);
}

TEST(a_write_makes_the_other_replicas_stale, ON_FOUR_DEVICES)
{
    struct field field = small_field(rig);
    read_everywhere(rig, &field, row_of(rig, 4), everywhere(rig));
    PASS(rig, .on = berth_exec_host(), .to = &field);
    read_everywhere(rig, &field, row_of(rig, 4), everywhere(rig));
    EXPECT_RECEIVED(rig, field, 2, 2, 2, 2);
    PASS(rig, .on = berth_exec_device(2), .to = &field);
    read_everywhere(rig, &field, row_of(rig, 4), everywhere(rig));
    EXPECT_RECEIVED(rig, field, 3, 3, 2, 3);
}

TEST(a_write_waits_for_the_readers_of_every_replica, ON_ANY)
{
    berth_exec grid = row_of(rig, 4);
    struct field weights = small_field(rig);
    struct field results[3];
    for (int round = 0; round < 3; round++) {
        results[round] = small_field(rig);
        add_to_rows(rig, &results[round], member_of(grid, 3), berth_place_affine(),
                    (berth_range){30, 31, 1, 1}, SLOW / 4);
        PASS(rig, .on = grid, .from = &weights, .from_at = everywhere(rig), .to = &results[round],
             .to_reach = &own_share);
        PASS(rig, .on = member_of(grid, (uint32_t)round), .to = &weights);
    }
    for (int round = 0; round < 3; round++)
        EXPECT_FIELD(results[round]);
}

TEST(members_that_are_valid_receive_nothing, ON_FOUR_DEVICES)
{
    struct field field = wrap_rows(rig, MEMORY_PINNED, LARGE / 2);
    EXPECT_OK(berth_data_prefetch(field.data, DEVICE(1)));
    EXPECT_OK(berth_data_prefetch(field.data, DEVICE(3)));
    settle(rig);
    read_everywhere(rig, &field, row_of(rig, 4), everywhere(rig));
    EXPECT_RECEIVED(rig, field, 1, 1, 1, 1);
}

TEST(only_the_part_that_was_written_is_sent_again, ON_FOUR_DEVICES)
{
    struct field field = wrap_rows(rig, MEMORY_PINNED, 16 * ROW_BYTES);
    read_everywhere(rig, &field, row_of(rig, 4), everywhere(rig));
    add_to_rows(rig, &field, berth_exec_device(0), DEVICE(0), (berth_range){3, 5, 1, 1}, 0);
    read_everywhere(rig, &field, row_of(rig, 4), everywhere(rig));
    for (int device = 0; device < 4; device++)
        EXPECT_EQ(bytes_into(rig, device), field.bytes + (device ? 2 * ROW_BYTES : 0));
}

TEST(a_task_on_one_device_gets_the_replica_there, ON_FOUR_DEVICES)
{
    struct field field = small_field(rig);
    void *own = read_everywhere(rig, &field, berth_exec_device(2), everywhere(rig))->answers->data;
    settle(rig);
    EXPECT_RECEIVED(rig, field, 1, 1, 1, 1);
    EXPECT(read_everywhere(rig, &field, berth_exec_device(2), DEVICE(2))->answers->data == own);
}

TEST(a_task_where_there_is_no_replica_is_refused, ON_FOUR_DEVICES)
{
    berth_dep dep = berth_at(berth_read(small_field(rig).data),
                             replicated_over(rig, row_of(rig, 2), BERTH_ALL_AXES));
    const berth_exec places[] = {berth_exec_device(2), row_of(rig, 3), berth_exec_host()};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        EXPECT_ERROR(
            BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = places[i], BERTH_DEPS(dep)),
            BERTH_ERROR_INVALID, "field", "no replica", i < 2 ? "device 2" : "pinned");
    EXPECT_EQ(rig_counters(rig).tasks_submitted, 0);
}

TEST(a_task_that_may_run_anywhere_goes_to_a_replica, ON_FOUR_DEVICES)
{
    berth_exec pair = GRID(rig, berth_exec_device(2), berth_exec_device(3));
    berth_dep dep = berth_at(berth_read(small_field(rig).data), replicated_over(rig, pair, 0));
    enum {
        TASKS = 8
    };
    struct roll *rolls[TASKS];
    for (size_t i = 0; i < TASKS; i++) {
        rolls[i] = new_roll(rig);
        CALL_ROLL(rig, rolls[i], BERTH_DEPS(dep), .cost.seconds = SLOW);
    }
    settle(rig);
    for (size_t i = 0; i < TASKS; i++)
        EXPECT(rolls[i]->answers->device == 2 || rolls[i]->answers->device == 3);
}

TEST(a_device_that_is_a_member_twice_holds_one_copy, ON_FOUR_DEVICES)
{
    berth_exec grid = GRID(rig, berth_exec_device(0), berth_exec_device(1), berth_exec_device(0));
    struct field field = wrap_rows(rig, MEMORY_PINNED, 64 * KIB);
    const struct roll *roll = read_everywhere(rig, &field, grid, replicated_over(rig, grid, 0));
    EXPECT(roll->answers[0].data == roll->answers[2].data);
    EXPECT_RECEIVED(rig, field, 1, 1, 0, 0);
    EXPECT_EQ(rig_counters(rig).device_bytes, 2 * field.bytes);
}

TEST(a_host_member_reads_its_replica_on_the_host, ON_GPUS | ON_SPLIT)
{
    berth_exec grid = GRID(rig, berth_exec_host(), berth_exec_device(rig->devices - 1));
    struct field field = wrap_rows(rig, MEMORY_DEVICE, 64 * KIB);
    const struct roll *roll = read_everywhere(rig, &field, grid, replicated_over(rig, grid, 0));
    expect_lying_on(rig, roll->answers[0].data, -1);
    expect_lying_on(rig, roll->answers[1].data, rig->devices - 1);
}

TEST(the_deferred_place_binds_to_the_grid_of_each_task, ON_FOUR_DEVICES)
{
    struct field field = small_field(rig);
    read_everywhere(rig, &field, row_of(rig, 2), berth_place_deferred());
    EXPECT_RECEIVED(rig, field, 1, 1, 0, 0);
    read_everywhere(rig, &field, sheet_of(rig, 2, 2), berth_place_deferred());
    EXPECT_RECEIVED(rig, field, 1, 1, 1, 1);
}

TEST(the_deferred_place_is_affine_for_a_task_on_no_grid, ON_ANY)
{
    struct field field = small_field(rig);
    berth_exec on = member_of(row_of(rig, 2), 1);
    void *affine = read_everywhere(rig, &field, on, berth_place_affine())->answers->data;
    PASS(rig, .on = on, .to = &field);
    EXPECT(read_everywhere(rig, &field, on, berth_place_deferred())->answers->data == affine);
    EXPECT_EQ(rig_counters(rig).bytes_up, rig->devices ? field.bytes : 0);
}

TEST(devices_by_domains_replicated_over_the_devices_hold_one_copy_each, ON_FOUR_DEVICES)
{
    REMAKE(rig, .domains = 2);
    berth_exec members[8], grid;
    for (uint32_t i = 0; i < 8; i++)
        members[i] = berth_exec_domain((int)i % 4, i / 4);
    EXPECT_OK(berth_grid_create(rig->machine, members, 8, &(berth_grid_shape){2, {4, 2}}, &grid));
    struct field field = wrap_rows(rig, MEMORY_PINNED, 64 * KIB);
    const struct roll *roll = read_everywhere(rig, &field, grid, replicated_over(rig, grid, 1));
    for (int i = 0; i < 4; i++) {
        EXPECT(roll->answers[i].data == roll->answers[i + 4].data);
        EXPECT(roll->answers[i].stream != roll->answers[i + 4].stream);
    }
    EXPECT_RECEIVED(rig, field, 1, 1, 1, 1);
    EXPECT_EQ(rig_counters(rig).device_bytes, 4 * field.bytes);
}

/* In a new context. A second read must move nothing. */
static void broadcast(struct rig *rig, enum memory_kind home, berth_place at, uint64_t pitch)
{
    test_note("from a home of kind %d, to a place of kind %d", home, at.kind);
    RIG_START(rig, 0);
    struct field field = wrap_field(rig, home, ROW_WORDS, ROWS_IN(LARGE), pitch);
    read_everywhere(rig, &field, row_of(rig, 4), at);
    EXPECT_RECEIVED(rig, field, home != MEMORY_DEVICE, 1, 1, 1);

    uint64_t copies = rig_counters(rig).copies;
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = row_of(rig, 4),
                           BERTH_DEPS(berth_at(berth_read(field.data), at))));
    settle(rig);
    EXPECT_EQ(rig_counters(rig).copies, copies);
}

static void expect_uploads(struct rig *rig, uint64_t bytes_each)
{
    for (int device = 0; device < 4; device++)
        EXPECT_EQ(bytes_between(rig, -1, device), bytes_each);
}

TEST(among_peers_each_byte_leaves_the_host_once, ON_PEERS | ON_CUDA_SPLIT)
{
    broadcast(rig, MEMORY_PINNED, everywhere(rig), ROW_WORDS);
    expect_uploads(rig, LARGE / 4);
    broadcast(rig, MEMORY_PAGEABLE, berth_place_deferred(), ROW_WORDS + 1);
    expect_uploads(rig, LARGE / 4);
}

TEST(without_peers_each_member_uploads, ON_NO_PEERS)
{
    broadcast(rig, MEMORY_PINNED, berth_place_deferred(), ROW_WORDS + 1);
    expect_uploads(rig, LARGE);
    broadcast(rig, MEMORY_PAGEABLE, everywhere(rig), ROW_WORDS);
    expect_uploads(rig, LARGE);
}

TEST(a_broadcast_from_a_device_uses_the_host_only_without_peers, ON_FOUR_DEVICES)
{
    broadcast(rig, MEMORY_DEVICE, everywhere(rig), ROW_WORDS);
    bool staged = rig->backend & ON_NO_PEERS;
    EXPECT_EQ(rig_counters(rig).bytes_down, staged ? LARGE : 0);
    EXPECT_EQ(rig_counters(rig).bytes_up, staged ? 3 * LARGE : 0);
}

TEST(a_prefetch_to_a_replicated_place_is_a_broadcast, ON_FOUR_PEERS)
{
    struct field field = small_field(rig);
    EXPECT_OK(berth_data_prefetch(field.data, everywhere(rig)));
    settle(rig);
    EXPECT_RECEIVED(rig, field, 1, 1, 1, 1);
    EXPECT_EQ(rig_counters(rig).bytes_up, field.bytes);
}

TEST(replicas_are_evicted_and_sent_again, ON_FOUR_DEVICES)
{
    RIG_START(rig, .device_budget = 64 * KIB);
    struct field fields[] = {wrap_rows(rig, MEMORY_PINNED, 64 * KIB),
                             wrap_rows(rig, MEMORY_PAGEABLE, 64 * KIB)};
    PASS(rig, .on = berth_exec_device(1), .to = &fields[0]);
    for (int turn = 0; turn < 4; turn++)
        read_everywhere(rig, &fields[turn % 2], row_of(rig, 4), everywhere(rig));
    EXPECT_RECEIVED(rig, fields[0], 4, 4, 4, 4);
    EXPECT_EQ(rig_counters(rig).peak_device_bytes, 64 * KIB);
}

TEST(a_box_of_a_replicated_datum_is_all_that_is_sent, ON_FOUR_DEVICES)
{
    struct field field = wrap_rows(rig, MEMORY_PINNED, 16 * ROW_BYTES);
    berth_box rows = {2, {0, 5}, {ROW_WORDS, 3}};
    struct roll *roll = new_roll(rig);
    roll->summed = 3 * ROW_WORDS;
    CALL_ROLL(rig, roll, .on = row_of(rig, 4),
              BERTH_DEPS(berth_within(berth_at(berth_read(field.data), everywhere(rig)), &rows)));
    settle(rig);
    uint32_t checksum = checksum_of(field.model + 5 * ROW_WORDS, roll->summed, (struct lane){0, 1});
    for (int device = 0; device < 4; device++) {
        EXPECT_EQ(roll->answers[device].checksum, checksum);
        EXPECT_EQ(bytes_into(rig, device), 3 * ROW_BYTES);
    }
}

TEST(only_the_length_of_a_replicated_list_is_sent, ON_FOUR_DEVICES)
{
    struct memory memory = filled_memory(rig, MEMORY_PINNED, WORDS, 3);
    berth_data *list = WRAP_MEMORY(rig, memory, .has_length = BERTH_ON).data;
    berth_lease *lease = acquire(list, BERTH_UPDATE);
    EXPECT_OK(berth_lease_set_length(lease, 10));
    EXPECT_OK(berth_lease_release(lease));
    struct roll *roll = new_roll(rig);
    roll->summed = 10;
    CALL_ROLL(rig, roll, .on = row_of(rig, 4),
              BERTH_DEPS(berth_at(berth_read(list), everywhere(rig))));
    settle(rig);
    for (int device = 0; device < 4; device++) {
        EXPECT_EQ(roll->answers[device].checksum, 300);
        EXPECT_EQ(bytes_into(rig, device), 10 * sizeof(uint32_t));
    }
}

/* Were the parts exchanged only once all had been uploaded, the two times would add up. */
TEST(a_broadcast_exchanges_chunks_while_later_ones_are_uploaded, ON_H100X8)
{
    keep_steady_time(rig);
    struct memory home = caller_allocate(rig, MEMORY_PINNED, 0, WORDS_IN(32 * MIB));
    berth_data *data = WRAP_MEMORY(rig, home, 0).data;
    double seconds = 0;
    for (int round = 0; round < 2; round++) {
        EXPECT_OK(berth_lease_release(acquire(data, BERTH_WRITE)));
        double start = berth_machine_now(rig->machine);
        EXPECT_OK(berth_data_prefetch(data, replicated_over(rig, row_of(rig, 2), BERTH_ALL_AXES)));
        settle(rig);
        seconds = berth_machine_now(rig->machine) - start;
    }
    double half = 16.0 * MIB;
    EXPECT(seconds >= half / 45e9);
    EXPECT(seconds < half / 45e9 + half / 370e9);
}
