/* What each member of a task on a grid is given, and what kinds of place can be members. */
#include "tests/fixtures/kernels.h"
#include "tests/runtime/places/roll.h"

TEST(the_body_runs_once_for_each_member_at_its_position, ON_EVERY_MACHINE)
{
    struct roll *roll = new_roll(rig);
    CALL_ROLL(rig, roll, .on = sheet_of(rig, 2, 3));
    settle(rig);
    EXPECT_EQ(roll_present(roll), 077);
    for (uint32_t i = 0; i < 6; i++) {
        const struct answer *answer = &roll->answers[i];
        EXPECT_EQ(answer->member.count, 6);
        EXPECT_EQ(answer->member.position[0], i % 2);
        EXPECT_EQ(answer->member.position[1], i / 2);
        EXPECT_EQ(answer->member.position[2] + answer->member.position[3], 0);
        for (int axis = 0; axis < BERTH_GRID_AXES; axis++)
            EXPECT_EQ(answer->member.extent[axis], axis < 2 ? 2 + axis : 1);
        EXPECT(answer->device == device_in_row(rig, i));
        EXPECT_EQ(answer->stream != NULL, rig->devices > 0);
        EXPECT(!answer->communicator);
    }
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(counters.tasks_submitted, 6);
    EXPECT_EQ(rig->devices ? counters.tasks_on_device : counters.tasks_on_host, 6);
}

TEST(a_task_on_no_grid_is_its_own_only_member, ON_ANY)
{
    struct field field = small_field(rig);
    const struct answer *answer =
        read_everywhere(rig, &field, rig_first_exec(rig), berth_place_affine())->answers;
    EXPECT_EQ(answer->member.count, 1);
    for (int axis = 0; axis < BERTH_GRID_AXES; axis++)
        EXPECT_EQ(answer->member.extent[axis], 1);
    expect_range(answer->member.share.axis[0], 0, field.width);
    expect_range(answer->member.share.axis[1], 0, field.height);
}

TEST(each_member_has_its_own_stream_scratch_status_word_and_copy, ON_FOUR_DEVICES)
{
    berth_kind kind = roll_kind;
    kind.status_word = BERTH_ON;
    struct roll *roll = new_roll(rig);
    CALL_ROLL(rig, roll, .kind = &kind, .on = row_of(rig, 4), .scratch_bytes = 100,
              BERTH_DEPS(berth_read(small_field(rig).data)));
    settle(rig);
    for (int i = 0; i < 4; i++) {
        const struct answer *one = &roll->answers[i];
        EXPECT(one->status_word);
        expect_lying_on(rig, one->scratch, i);
        expect_lying_on(rig, one->data, i);
        for (const struct answer *other = roll->answers; other < one; other++) {
            EXPECT(one->stream != other->stream);
            EXPECT(one->scratch != other->scratch);
            EXPECT(one->data != other->data);
        }
    }
}

TEST(shares_are_blocks_of_the_slowest_axis_and_may_be_empty, ON_ANY)
{
    static const uint64_t edges[] = {0, 2, 4, 5, 5};
    struct roll *roll = new_roll(rig);
    struct field field = wrap_field(rig, MEMORY_PAGEABLE, 7, 5, 7);
    CALL_ROLL(rig, roll, .on = row_of(rig, 4), BERTH_DEPS(berth_read(field.data)));
    PASS(rig, .on = row_of(rig, 4), .to = &field, .to_reach = &own_share);
    settle(rig);
    EXPECT_EQ(roll_present(roll), 0xf);
    for (int i = 0; i < 4; i++) {
        expect_range(roll->answers[i].member.share.axis[1], edges[i], edges[i + 1]);
        expect_range(roll->answers[i].shares[0].axis[1], edges[i], edges[i + 1]);
        expect_range(roll->answers[i].shares[1].axis[0], 0, 0);
    }
    expect_range(roll->answers[0].member.share.axis[0], 0, 7);
    EXPECT_FIELD(field);
}

TEST(a_member_is_told_of_its_composite_datum_before_the_one_it_writes, ON_COMPOSABLE)
{
    static const berth_partition dealt = {.axis[0] = {BERTH_CYCLIC}};
    berth_exec grid = row_of(rig, 4);
    berth_dep written = berth_reaching(berth_write(new_array_of(rig, "written", 32)), &own_share);
    berth_dep read = berth_read(wrap_array(rig, MEMORY_PINNED, 0).data);
    struct roll *plain = new_roll(rig), *composite = new_roll(rig);
    CALL_ROLL(rig, plain, .on = grid, BERTH_DEPS(read, written));
    CALL_ROLL(
        rig, composite, .on = grid,
        BERTH_DEPS(berth_at(written, HOST), berth_at(read, composite_over(rig, grid, &dealt))));
    settle(rig);
    for (uint64_t i = 0; i < 4; i++) {
        expect_range(plain->answers[i].member.share.axis[0], 2 * i, 2 * i + 2);
        EXPECT_EQ(composite->answers[i].shares[0].axis[0].begin, i);
        EXPECT_EQ(berth_range_count(composite->answers[i].shares[0].axis[0]), 2);
        berth_range own = composite->answers[i].member.share.axis[0];
        EXPECT_EQ(own.begin, i);
        EXPECT_EQ(own.step, 4);
        EXPECT_EQ(berth_range_count(own), WORDS / 4);
    }
}

/* What the kernel does, for the simulator. */
static berth_status add_own_index(berth_task *task)
{
    struct sweep sweep = *(const struct sweep *)berth_task_args(task);
    berth_member member = berth_task_member(task);
    sweep.to = (struct plane){berth_task_data(task, 0), sweep.width};
    sweep.addend += member.index;
    sweep_do(&sweep, &member.share, (struct lane){0, 1}, (struct lane){0, 1});
    return BERTH_OK;
}

TEST(a_kernel_that_takes_its_member_is_given_it, ON_EVERY_GPU)
{
    static const berth_kind kind = {.name = "indexed", .cpu = add_own_index};
    berth_kernel kernel = {&kind, {SWEEP_BLOCKS}, {KERNEL_THREADS}, .takes_member = BERTH_ON};
    if (rig_is_real(rig)) {
        caller_enter(rig, 0);
        EXPECT_EQ(sweep_kernels->find_sweep(&kernel.function), 0);
        caller_leave(rig);
    }
    struct field field = small_field(rig);
    struct sweep sweep = {field.width, field.height, .addend = 100, .keeps = true};
    const berth_exec places[] = {row_of(rig, 4), berth_exec_device(0)};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, .kernel = &kernel, .on = places[i],
                               BERTH_ARGS(sweep),
                               BERTH_DEPS(berth_reaching(berth_update(field.data), &own_share))));
    for (uint64_t i = 0; i < field.width * field.height; i++)
        field.model[i] += 200 + (uint32_t)(i / field.width / 8);
    EXPECT_FIELD(field);
}

/* Smooths back and forth between two fields, with each member in its own memory. */
static void expect_stencil_to_work(struct rig *rig, berth_exec grid)
{
    struct field fields[] = {small_field(rig), small_field(rig)};
    for (int step = 0; step < 4; step++)
        PASS(rig, .on = grid, .from = &fields[step % 2], .from_reach = &one_row,
             .to = &fields[1 - step % 2], .to_reach = &own_share);
    read_everywhere(rig, &fields[0], grid, berth_place_affine());
    EXPECT_FIELD(fields[0]);
}

TEST(members_write_their_shares_in_their_own_memories, ON_EVERY_MACHINE)
{
    expect_stencil_to_work(rig, row_of(rig, 5));
}

TEST(only_shares_and_halos_move, ON_FOUR_PEERS)
{
    struct field from = wrap_rows(rig, MEMORY_PINNED, 32 * ROW_BYTES);
    struct field to = new_field(rig, from.width, from.height);
    PASS(rig, .on = row_of(rig, 4), .to = &from, .to_reach = &own_share);
    PASS(rig, .on = row_of(rig, 4), .from = &from, .from_reach = &one_row, .to = &to,
         .to_reach = &own_share);
    EXPECT_FIELD(to);
    for (int device = 0; device < 4; device++) {
        EXPECT_EQ(bytes_between(rig, -1, device), 8 * ROW_BYTES);
        for (int from_device = 0; from_device < 4; from_device++) {
            bool adjacent = from_device == device - 1 || from_device == device + 1;
            EXPECT_EQ(bytes_between(rig, from_device, device), adjacent ? ROW_BYTES : 0);
        }
    }
}

TEST(members_may_be_the_host, ON_GPUS | ON_SPLIT)
{
    berth_exec last = berth_exec_device(rig->devices - 1);
    berth_exec grid = GRID(rig, berth_exec_device(0), berth_exec_host(), last, berth_exec_host());
    struct field field = small_field(rig);
    const struct roll *roll = read_everywhere(rig, &field, grid, berth_place_affine());
    for (int i = 1; i < 4; i += 2) {
        EXPECT(roll->answers[i].device == -1 && !roll->answers[i].stream);
        EXPECT(roll->answers[i].data == field.home.words);
    }
    EXPECT_EQ(rig_counters(rig).tasks_on_host, 2);
    EXPECT_EQ(rig_counters(rig).tasks_on_device, 2);
    expect_stencil_to_work(rig, grid);
}

TEST(members_write_together_wherever_they_can_all_reach, ON_ANY)
{
    berth_exec grid = GRID(rig, berth_exec_host(), rig_first_exec(rig), berth_exec_host());
    struct field pinned = small_field(rig);
    struct field pageable = wrap_field(rig, MEMORY_PAGEABLE, 9, 10, 12);
    for (int round = 0; round < 3; round++) {
        PASS(rig, .on = grid, .to = &pinned, .to_at = HOST);
        PASS(rig, .on = row_of(rig, 4), .to = &pageable, .to_at = HOST);
        PASS(rig, .on = row_of(rig, 4), .to = &pinned, .to_at = berth_place_managed());
        PASS(rig, .on = rig_first_exec(rig), .to = &pageable);
    }
    EXPECT_FIELD(pinned);
    EXPECT_FIELD(pageable);
}

TEST(members_may_be_green_contexts, ON_GPUS | ON_SPLIT)
{
    berth_exec greens = split_into(rig, berth_exec_device(0), BERTH_SCOPE_GREEN, 8);
    berth_exec grid = GRID(rig, member_of(greens, 0), member_of(greens, 1), member_of(greens, 2));
    struct field field = small_field(rig);
    const struct answer *answers = read_everywhere(rig, &field, grid, DEVICE(0))->answers;
    CUgreenCtx seen[3];
    for (int i = 0; i < 3; i++) {
        EXPECT_CU(rig, StreamGetGreenCtx, answers[i].stream, &seen[i]);
        EXPECT(seen[i] && answers[i].device == 0);
    }
    EXPECT(seen[0] != seen[1] && seen[1] != seen[2] && seen[0] != seen[2]);
    expect_stencil_to_work(rig, grid);
}

TEST(members_may_be_the_machines_streams, ON_GPUS | ON_SPLIT)
{
    expect_stencil_to_work(rig, split_into(rig, berth_exec_device(0), BERTH_SCOPE_STREAM, 3));
}

TEST(members_may_be_the_callers_streams, ON_GPUS | ON_SPLIT)
{
    berth_stream streams[] = {caller_stream(rig, 0), caller_stream(rig, rig->devices - 1)};
    berth_exec grid = GRID(rig, berth_exec_stream(streams[0]), berth_exec_device(0),
                           berth_exec_stream(streams[1]));
    struct field field = small_field(rig);
    const struct roll *roll = read_everywhere(rig, &field, grid, berth_place_affine());
    EXPECT(roll->answers[0].stream == streams[0] && roll->answers[2].stream == streams[1]);
    expect_stencil_to_work(rig, grid);
}

TEST(a_member_is_in_the_callers_stream_when_submission_returns, ON_GPUS)
{
    berth_stream streams[] = {caller_stream(rig, 0), caller_stream(rig, rig->devices - 1)};
    berth_exec grid = GRID(rig, berth_exec_stream(streams[0]), berth_exec_stream(streams[1]));
    struct field field = small_field(rig);
    add_to_rows(rig, &field, berth_exec_host(), HOST, (berth_range){0, field.height, 1, 1}, SLOW);
    struct roll *roll = new_roll(rig);
    roll->summed = WORDS_IN(field.bytes);
    CALL_ROLL(rig, roll, .on = grid, BERTH_DEPS(berth_read(field.data)));
    for (int i = 0; i < 2; i++) {
        caller_synchronize(rig, streams[i]);
        EXPECT_EQ(roll->answers[i].checksum, field_checksum(&field));
        caller_destroy_stream(rig, streams[i]);
    }
    PASS(rig, .on = berth_exec_device(0), .to = &field);
    EXPECT_FIELD(field);
}
