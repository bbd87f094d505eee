/* Tasks and data at green contexts, locality domains and a CUDA context of the caller's. */
#include "tests/runtime/places/roll.h"

#define ON_ONE_DEVICE (ON_H100X1 | ON_H100X1_THREADED | ON_H100X1_SPLIT | ON_EVERY_REAL)

static berth_place memory_of(struct rig *rig, berth_exec exec)
{
    berth_place place;
    EXPECT_OK(berth_exec_affine_place(rig->machine, exec, &place));
    return place;
}

/* Hands a field round the places, each slow enough to be overtaken, naming each other's memory. */
static void expect_one_instance(struct rig *rig, berth_exec one, berth_exec other)
{
    const berth_exec places[] = {one, other, berth_exec_device(one.device)};
    struct field field = wrap_rows(rig, MEMORY_PINNED, 64 * KIB);
    void *address = read_everywhere(rig, &field, one, berth_place_affine())->answers->data;
    for (size_t turn = 0; turn < 9; turn++)
        add_to_rows(rig, &field, places[turn % 3], memory_of(rig, places[turn / 3]),
                    (berth_range){0, field.height, 1, 1}, SLOW / 20);
    EXPECT(read_everywhere(rig, &field, other, memory_of(rig, one))->answers->data == address);
    EXPECT_EQ(rig_counters(rig).bytes_up, field.bytes);
    EXPECT_EQ(rig_counters(rig).bytes_local, 0);
    EXPECT_EQ(rig_counters(rig).device_bytes, field.bytes);
    EXPECT_FIELD(field);
}

TEST(green_contexts_share_their_devices_instance, ON_GPUS | ON_SPLIT)
{
    berth_exec greens = split_into(rig, berth_exec_device(rig->devices - 1), BERTH_SCOPE_GREEN, 8);
    expect_one_instance(rig, member_of(greens, 0), member_of(greens, 1));
}

TEST(domains_share_their_devices_instance, ON_GPUS | ON_SPLIT)
{
    REMAKE(rig, .domains = 2);
    int device = rig->devices - 1;
    expect_one_instance(rig, berth_exec_domain(device, 0), berth_exec_domain(device, 1));
}

TEST(a_devices_only_domain_is_the_device, ON_ONE_DEVICE)
{
    expect_one_instance(rig, berth_exec_domain(0, 0), berth_exec_domain(0, 0));
}

TEST(more_green_contexts_than_streams_keep_their_order, ON_H100X1 | ON_H100X1_THREADED | ON_CUDA)
{
    RIG_START(rig, .streams = 2);
    berth_exec greens = split_into(rig, berth_exec_device(0), BERTH_SCOPE_GREEN, 8);
    struct field field = small_field(rig);
    for (uint32_t i = 0; i < berth_grid_size(greens); i++) {
        add_to_rows(rig, &field, member_of(greens, i), DEVICE(0), (berth_range){i, i + 9, 1, 1},
                    SLOW / 20);
        PASS(rig, .on = greens, .to = &field);
    }
    EXPECT_FIELD(field);
}

TEST(a_domain_that_does_not_exist_fails_when_first_used, ON_ONE_DEVICE)
{
    struct field field = small_field(rig);
    berth_place bad = berth_place_domain(0, 1);
    berth_lease *lease;
    void *address;
    EXPECT_ERROR(SUBMIT_PASS(rig, .on = berth_exec_domain(0, 1), .to = &field), BERTH_ERROR_INVALID,
                 "domain 1");
    EXPECT_ERROR(SUBMIT_PASS(rig, .to = &field, .to_at = bad), BERTH_ERROR_INVALID, "domain 1");
    EXPECT_ERROR(berth_data_prefetch(field.data, bad), BERTH_ERROR_INVALID, "domain 1");
    EXPECT_ERROR(berth_data_keep(field.data, bad, &address), BERTH_ERROR_INVALID, "domain 1");
    EXPECT_ERROR(berth_data_acquire(field.data, bad, BERTH_READ, &lease), BERTH_ERROR_INVALID,
                 "domain 1");
    EXPECT_ERROR(SUBMIT_PASS(rig, .on = berth_exec_domain(40, 0), .to = &field),
                 BERTH_ERROR_NO_DEVICE, "40");
    EXPECT_FIELD(field);
}

/* A second CUDA context on device 0. */
struct foreign {
    CUcontext context;
    berth_exec exec;
    berth_place place;
};

static struct foreign foreign_open(struct rig *rig)
{
    struct foreign foreign;
    EXPECT_CU(rig, CtxCreate, &foreign.context, 0, 0);
    caller_leave(rig);
    EXPECT_OK(berth_exec_cuda_context(rig->machine, foreign.context, &foreign.exec));
    EXPECT_OK(berth_place_cuda_context(rig->machine, foreign.context, &foreign.place));
    return foreign;
}

/* It need outlast only the Berth context, not the machine. */
static void foreign_close(struct rig *rig, struct foreign foreign)
{
    EXPECT_OK(rig_stop(rig));
    EXPECT_CU(rig, CtxDestroy, foreign.context);
}

TEST(a_task_in_a_callers_context_has_its_stream_data_and_scratch_there, ON_ONE_DEVICE)
{
    struct foreign foreign = foreign_open(rig);
    struct roll *roll = new_roll(rig);
    CALL_ROLL(rig, roll, .on = foreign.exec, BERTH_DEPS(berth_read(small_field(rig).data)),
              .scratch_bytes = KIB);
    settle(rig);
    CUcontext of_stream;
    EXPECT_CU(rig, StreamGetCtx, roll->answers->stream, &of_stream);
    EXPECT(of_stream == foreign.context && roll->answers->device == 0);
    const void *addresses[] = {roll->answers->data, roll->answers->scratch};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        berth_pointer_info info;
        EXPECT_OK(berth_pointer_query(rig->machine, addresses[i], &info));
        EXPECT(info.kind == BERTH_POINTER_DEVICE && info.cuda_context == foreign.context);
    }
    foreign_close(rig, foreign);
}

TEST(data_is_copied_between_a_callers_context_and_the_primary_one, ON_ONE_DEVICE)
{
    struct foreign foreign = foreign_open(rig);
    struct field field = small_field(rig);
    for (int turn = 0; turn < 5; turn++)
        add_to_rows(rig, &field, turn % 2 ? berth_exec_device(0) : foreign.exec,
                    turn == 2 ? foreign.place : berth_place_affine(),
                    (berth_range){0, field.height, 1, 1}, SLOW / 10);
    EXPECT_FIELD(field);
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(counters.bytes_up, field.bytes);
    EXPECT_EQ(counters.bytes_local, 4 * field.bytes);
    /* If this thread pauses, a write looks final, and its result makes one needless trip home. */
    EXPECT(counters.bytes_down == field.bytes ||
           (!rig_is_stepped(rig) && counters.bytes_down == 2 * field.bytes));
    EXPECT_EQ(counters.bytes_peer, 0);
    foreign_close(rig, foreign);
}

TEST(a_callers_context_exchanges_data_with_any_memory, ON_GPUS | ON_SPLIT)
{
    struct foreign foreign = foreign_open(rig);
    berth_exec last = berth_exec_device(rig->devices - 1);
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        test_note("with a home of kind %d", kind);
        struct field field = wrap_field(rig, kind, 9, 10, 12);
        PASS(rig, .on = foreign.exec, .to = &field);
        PASS(rig, .on = last, .to = &field);
        PASS(rig, .on = foreign.exec, .to = &field);
        PASS(rig, .on = foreign.exec, .to = &field, .to_at = HOST);
        PASS(rig, .on = foreign.exec, .to = &field, .to_at = berth_place_managed());
        PASS(rig, .on = GRID(rig, last, foreign.exec), .to = &field, .to_reach = &own_share);
        settle(rig);
        EXPECT_FIELD(field);
    }
    foreign_close(rig, foreign);
}

TEST(memory_in_a_callers_context_counts_against_the_budget, ON_ONE_DEVICE)
{
    RIG_START(rig, .device_budget = 64 * KIB);
    struct foreign foreign = foreign_open(rig);
    struct field fields[] = {wrap_rows(rig, MEMORY_PINNED, 64 * KIB),
                             wrap_rows(rig, MEMORY_PAGEABLE, 64 * KIB)};
    for (int turn = 0; turn < 6; turn++)
        PASS(rig, .on = turn % 3 ? foreign.exec : berth_exec_device(0), .to = &fields[turn % 2]);
    EXPECT_FIELD(fields[0]);
    EXPECT_FIELD(fields[1]);
    EXPECT_EQ(rig_counters(rig).peak_device_bytes, 64 * KIB);
    foreign_close(rig, foreign);
}

TEST(only_leases_and_prefetches_cross_into_a_callers_context, ON_ONE_DEVICE)
{
    struct foreign foreign = foreign_open(rig), other = foreign_open(rig);
    struct field field = small_field(rig);
    const struct pass refused[] = {
        {foreign.exec, &field, .to_at = DEVICE(0)},
        {foreign.exec, &field, .to_at = other.place},
        {berth_exec_device(0), &field, .to_at = foreign.place},
        {berth_exec_auto(), &field, .to_at = foreign.place},
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        test_note("in case %zu", i);
        EXPECT_ERROR(submit_pass(rig, refused[i]), BERTH_ERROR_UNSUPPORTED, "CUDA context");
    }
    EXPECT_ERROR(SUBMIT_PASS(rig, .on = berth_exec_host(), .to = &field, .to_at = foreign.place),
                 BERTH_ERROR_INVALID, "host");
    berth_task *task;
    EXPECT_ERROR(BERTH_BEGIN(rig->context, &task, .on = foreign.exec), BERTH_ERROR_UNSUPPORTED,
                 "CUDA context");

    berth_lease *lease;
    EXPECT_OK(berth_data_prefetch(field.data, foreign.place));
    settle(rig);
    EXPECT_EQ(rig_counters(rig).bytes_up, field.bytes);
    EXPECT_OK(berth_data_acquire(field.data, foreign.place, BERTH_READ, &lease));
    EXPECT(read_everywhere(rig, &field, foreign.exec, foreign.place)->answers->data ==
           berth_lease_data(lease));
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_EQ(rig_counters(rig).copies, 1);
    foreign_close(rig, foreign);
    foreign_close(rig, other);
}
