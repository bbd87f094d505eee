/* Tasks on grids that are refused. No member of one runs, and its data keep their values. */
#include "tests/runtime/places/roll.h"

#define TRY_IDLE(rig, ...) BERTH_SUBMIT((rig)->context, .kind = &idle_kind, __VA_ARGS__)

static void expect_untouched(struct rig *rig, const struct field *field)
{
    EXPECT_EQ(rig_counters(rig).tasks_submitted, 0);
    EXPECT_FIELD(*field);
}

TEST(members_that_write_together_need_one_memory, ON_FOUR_DEVICES)
{
    struct field field = small_field(rig);
    berth_exec mixed = GRID(rig, berth_exec_device(0), berth_exec_host());
    berth_box corner = {2, {0, 0}, {2, 2}};
    EXPECT_ERROR(SUBMIT_PASS(rig, .on = row_of(rig, 4), .to = &field), BERTH_ERROR_INVALID,
                 "field");
    EXPECT_ERROR(SUBMIT_PASS(rig, .on = mixed, .to = &field, .overwrites = true),
                 BERTH_ERROR_INVALID, "field");
    EXPECT_ERROR(TRY_IDLE(rig, .on = row_of(rig, 2),
                          BERTH_DEPS(berth_within(berth_write(field.data), &corner))),
                 BERTH_ERROR_INVALID, "field");
    expect_untouched(rig, &field);
}

TEST(a_datum_that_is_written_and_named_twice_needs_one_memory, ON_FOUR_PEERS)
{
    struct field field = small_field(rig);
    berth_exec grid = row_of(rig, 4);
    berth_place composite = composite_over(rig, grid, NULL);
    berth_dep written = berth_reaching(berth_write(field.data), &own_share);
    berth_dep halo = berth_reaching(berth_read(field.data), &one_row);
    EXPECT_ERROR(TRY_IDLE(rig, .on = grid, BERTH_DEPS(written, halo)), BERTH_ERROR_INVALID,
                 "field");
    written.place = composite;
    EXPECT_ERROR(TRY_IDLE(rig, .on = grid, BERTH_DEPS(halo, written)), BERTH_ERROR_INVALID,
                 "field");
    EXPECT_ERROR(TRY_IDLE(rig, .on = grid, BERTH_DEPS(berth_at(halo, HOST), written)),
                 BERTH_ERROR_INVALID, "field");
    expect_untouched(rig, &field);
    EXPECT_OK(TRY_IDLE(rig, .on = grid, BERTH_DEPS(berth_at(halo, composite), written)));
    EXPECT_FIELD(field);
}

TEST(a_host_member_cannot_write_together_with_devices_in_their_blocks, ON_GPUS)
{
    struct field field = small_field(rig);
    berth_exec grid = GRID(rig, berth_exec_device(0), berth_exec_host());
    EXPECT_ERROR(SUBMIT_PASS(rig, .on = grid, .to = &field, .to_at = DEVICE(0)),
                 BERTH_ERROR_INVALID, "host");
    EXPECT_ERROR(
        SUBMIT_PASS(rig, .on = grid, .to = &field, .to_at = composite_over(rig, grid, NULL)),
        BERTH_ERROR_INVALID, "field");
    expect_untouched(rig, &field);
}

TEST(every_member_must_reach_the_memory_that_is_named, ON_NO_PEERS | ON_MIXEDX3)
{
    struct field field = small_field(rig);
    EXPECT_ERROR(SUBMIT_PASS(rig, .on = row_of(rig, 2), .to = &field, .to_at = DEVICE(0)),
                 BERTH_ERROR_UNSUPPORTED, "device 1", "device 0");
    expect_untouched(rig, &field);
}

TEST(only_a_members_device_may_name_a_composite, ON_FOUR_PEERS)
{
    struct field field = wrap_rows(rig, MEMORY_PINNED, 2 * BLOCK);
    berth_place pair =
        composite_over(rig, GRID(rig, berth_exec_device(2), berth_exec_device(3)), NULL);
    berth_dep dep = berth_at(berth_read(field.data), pair);
    EXPECT_ERROR(TRY_IDLE(rig, .on = berth_exec_device(1), BERTH_DEPS(dep)),
                 BERTH_ERROR_UNSUPPORTED, "device 1");
    EXPECT_ERROR(TRY_IDLE(rig, .on = row_of(rig, 4), BERTH_DEPS(dep)), BERTH_ERROR_UNSUPPORTED,
                 "device 0");
    EXPECT_ERROR(TRY_IDLE(rig, .on = berth_exec_host(), BERTH_DEPS(dep)), BERTH_ERROR_INVALID,
                 "host");
    expect_untouched(rig, &field);
    EXPECT_AT_LEAST(read_everywhere(rig, &field, berth_exec_auto(), pair)->answers->device, 2);
}

TEST(members_cannot_write_data_that_has_a_length, ON_ANY)
{
    struct memory memory = filled_memory(rig, MEMORY_PINNED, WORDS, 3);
    berth_data *list = WRAP_MEMORY(rig, memory, .name = "list", .has_length = BERTH_ON).data;
    berth_exec grid = row_of(rig, 2);
    EXPECT_ERROR(TRY_IDLE(rig, .on = grid, BERTH_DEPS(berth_at(berth_update(list), HOST))),
                 BERTH_ERROR_INVALID, "list", "length");
    EXPECT_ERROR(
        TRY_IDLE(rig, .on = grid, BERTH_DEPS(berth_reaching(berth_write(list), &own_share))),
        BERTH_ERROR_INVALID, "list", "length");
    EXPECT_OK(TRY_IDLE(rig, .on = grid, BERTH_DEPS(berth_read(list))));
    EXPECT_VALUE(list, 3);
}

TEST(a_reach_must_suit_its_dependency, ON_ANY)
{
    struct field field = small_field(rig);
    berth_dep dep = berth_read(field.data);
    const berth_dep bad[] = {
        berth_within(berth_reaching(dep, &one_row), &(berth_box){1, {0}, {1}}),
        berth_reaching(dep, &(berth_reach){.halo[2] = 1}),
        berth_reaching(dep, &(berth_reach){.periodic = 1 << 2}),
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        test_note("in case %zu", i);
        EXPECT_ERROR(TRY_IDLE(rig, .on = row_of(rig, 2), BERTH_DEPS(bad[i])), BERTH_ERROR_INVALID,
                     "field", "reach");
    }
    expect_untouched(rig, &field);
}

TEST(a_partition_must_suit_the_datum_and_the_tasks_grid, ON_FOUR_PEERS)
{
    static const berth_partition third_axis = {.axis[2] = {BERTH_BLOCKED}};
    struct field field = small_field(rig);
    berth_exec grid = row_of(rig, 4);
    EXPECT_ERROR(
        SUBMIT_PASS(rig, .on = grid, .to = &field, .to_at = composite_over(rig, grid, &third_axis)),
        BERTH_ERROR_INVALID, "field");
    expect_untouched(rig, &field);
}

TEST(what_is_refused_of_any_task_is_refused_of_a_grid, ON_GPUS)
{
    static const berth_kind devices_only = {.name = "devices only", .cuda = job_on_cuda};
    RIG_START(rig, .device_budget = 64 * KIB);
    struct field field = small_field(rig);
    berth_exec grid = GRID(rig, berth_exec_host(), berth_exec_device(0));
    berth_dep shares = berth_reaching(berth_update(field.data), &own_share);
    EXPECT_ERROR(TRY_IDLE(rig, .on = grid, BERTH_DEPS(shares, berth_read(new_array(rig, "blank")))),
                 BERTH_ERROR_UNINITIALIZED, "blank");
    EXPECT_ERROR(TRY_IDLE(rig, .on = grid, BERTH_DEPS(shares), .scratch_bytes = 64 * KIB),
                 BERTH_ERROR_OUT_OF_MEMORY, "member 1", "never fit");
    EXPECT_ERROR(BERTH_SUBMIT(rig->context, .kind = &devices_only, .on = grid, BERTH_DEPS(shares)),
                 BERTH_ERROR_INVALID, "`cpu` body");
    EXPECT_STATUS(TRY_IDLE(rig, .on = grid, BERTH_DEPS(berth_at(shares, berth_place_invalid()))),
                  BERTH_ERROR_INVALID);
    berth_kernel kernel = {.function = &kernel, .takes_member = 7};
    EXPECT_ERROR(TRY_IDLE(rig, .kernel = &kernel, .on = row_of(rig, 2)), BERTH_ERROR_INVALID,
                 "takes_member");
    expect_untouched(rig, &field);
}

TEST(grids_and_places_must_keep_to_the_contexts_devices, ON_FOUR_PEERS)
{
    RIG_START(rig, .devices = (int[]){0, 1}, .device_count = 2);
    struct field field = small_field(rig);
    berth_exec wide = row_of(rig, 3);
    EXPECT_ERROR(TRY_IDLE(rig, .on = wide), BERTH_ERROR_NO_DEVICE, "device 2");
    const berth_place places[] = {composite_over(rig, wide, NULL), replicated_over(rig, wide, 0)};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        EXPECT_ERROR(TRY_IDLE(rig, .on = berth_exec_device(0),
                              BERTH_DEPS(berth_at(berth_read(field.data), places[i]))),
                     BERTH_ERROR_NO_DEVICE, "device 2");
        EXPECT_ERROR(berth_data_prefetch(field.data, places[i]), BERTH_ERROR_NO_DEVICE, "device 2");
    }
    expect_untouched(rig, &field);
}

TEST(grids_and_places_of_another_machine_are_refused, ON_H100X8)
{
    struct rig other;
    rig_open(&other, rig->backend);
    berth_exec grid = row_of(&other, 2), green;
    berth_resource *resource;
    EXPECT_OK(berth_exec_green(other.machine, 0, 8, 0, &green));
    EXPECT_OK(berth_place_resource(other.machine, DEVICE(0), &resource));
    struct field field = small_field(rig);
    EXPECT_ERROR(TRY_IDLE(rig, .on = grid), BERTH_ERROR_INVALID, "another machine");
    EXPECT_ERROR(TRY_IDLE(rig, .on = green), BERTH_ERROR_INVALID, "another machine");
    const berth_place places[] = {composite_over(&other, grid, NULL),
                                  replicated_over(&other, grid, 0), berth_place_user(resource)};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        EXPECT_ERROR(TRY_IDLE(rig, .on = berth_exec_device(0),
                              BERTH_DEPS(berth_at(berth_read(field.data), places[i]))),
                     BERTH_ERROR_INVALID, "another machine");
    expect_untouched(rig, &field);
    rig_close(&other);
}

TEST(a_collective_cannot_be_opened, ON_ANY)
{
    static const berth_kind kind = {.collective = BERTH_ON};
    berth_task *task = NULL;
    EXPECT_ERROR(BERTH_BEGIN(rig->context, &task, .kind = &kind, .on = row_of(rig, 2)),
                 BERTH_ERROR_UNSUPPORTED, "collective");
    EXPECT(!task);
}

TEST(a_grid_with_a_callers_stream_is_refused_where_it_could_not_block, ON_GPUS)
{
    berth_exec grid = GRID(rig, berth_exec_device(0), berth_exec_stream(caller_stream(rig, 0)));
    EXPECT_ERROR(BERTH_TRY_SUBMIT(rig->context, .kind = &idle_kind, .on = grid),
                 BERTH_ERROR_INVALID, "stream");
    struct gate gate = gate_shut(rig);
    EXPECT_ERROR(TRY_IDLE(rig, .on = grid), BERTH_ERROR_DEADLOCK, "lease");
    gate_open(gate);
    berth_task *task;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = berth_exec_host()));
    EXPECT_STATUS(TRY_IDLE(rig, .on = grid), BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_task_end(task, BERTH_OK));
    EXPECT_OK(TRY_IDLE(rig, .on = grid));
    settle(rig);
    EXPECT_EQ(rig_counters(rig).tasks_on_device, 2);
}

TEST(a_fill_or_a_copy_cannot_be_on_a_grid, ON_H100X1 | ON_NONE)
{
    uint32_t seven = 7;
    berth_data *x = new_array(rig, "x");
    berth_operation_desc desc = {.on = row_of(rig, 4)};
    EXPECT_ERROR(berth_data_fill(x, BERTH_CONST_VIEW(seven), &desc), BERTH_ERROR_INVALID, "grid");
    EXPECT_ERROR(berth_data_copy(new_array(rig, "y"), x, &desc), BERTH_ERROR_INVALID, "grid");
    EXPECT_EQ(rig_counters(rig).tasks_submitted, 0);
}
