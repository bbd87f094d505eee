/* Copying a box, and resizing. */
#include "tests/runtime/views/sheet.h"

static const berth_box SOURCE = {2, {3, 1}, {5, 4}};
static const berth_box TARGET = {2, {0, 6}, {5, 4}};
static const uint64_t BOX_BYTES = sizeof(uint32_t[5][4]);

TEST(a_box_is_copied_between_any_two_kinds_of_data, ON_ALL | ON_SPLIT)
{
    for (enum memory_kind from_kind = 0; from_kind <= SHAPE_ONLY; from_kind++)
        for (enum memory_kind to_kind = 0; to_kind <= SHAPE_ONLY; to_kind++) {
            struct sheet from = sheet_new(rig, from_kind, 9, 7);
            struct sheet to = sheet_new(rig, to_kind, 6, 11);
            if (from_kind == SHAPE_ONLY)
                MIX(nth_exec(rig, 1), whole(&from, BERTH_WRITE));
            if (to_kind == SHAPE_ONLY)
                MIX(nth_exec(rig, 2), whole(&to, BERTH_WRITE));
            EXPECT_OK(sheet_copy(within(whole(&to, BERTH_WRITE), &TARGET),
                                 within(whole(&from, BERTH_READ), &SOURCE)));
            MIX(nth_exec(rig, 0), whole(&from, BERTH_UPDATE));
            EXPECT_SHEET(&to);
            EXPECT_SHEET(&from);
        }
}

TEST(a_box_goes_straight_from_device_to_device, ON_PEERS | ON_SPLIT)
{
    struct sheet from = sheet_new(rig, SHAPE_ONLY, 64, 64);
    struct sheet to = sheet_new(rig, SHAPE_ONLY, 64, 64);
    MIX(nth_exec(rig, 1), whole(&from, BERTH_WRITE));
    MIX(nth_exec(rig, 2), whole(&to, BERTH_WRITE));
    EXPECT_OK(sheet_copy(within(whole(&to, BERTH_WRITE), &TARGET),
                         within(whole(&from, BERTH_READ), &SOURCE)));
    MIX(nth_exec(rig, 2), whole(&to, BERTH_UPDATE));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_link_bytes(rig, berth_place_device(1), berth_place_device(2)), BOX_BYTES);
    EXPECT_EQ(bytes_moved(rig), BOX_BYTES);
    EXPECT_EQ(rig_counters(rig).peak_device_bytes, 16 * KIB);
    EXPECT_SHEET(&to);
}

TEST(a_box_is_copied_within_one_datum_and_to_a_named_device, ON_GPUS)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PINNED, 12, 12);
    EXPECT_OK(sheet_copy(within(whole(&sheet, BERTH_WRITE), &TARGET),
                         within(whole(&sheet, BERTH_READ), &SOURCE)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_HOME(&sheet);
    EXPECT_EQ(rig_counters(rig).bytes_host, BOX_BYTES);

    berth_group *group = new_group(rig);
    berth_operation_desc desc = {.on = berth_exec_device(0), .group = group};
    EXPECT_OK(berth_data_copy_box(sheet.data, &TARGET, sheet.data, &SOURCE, &desc));
    EXPECT_OK(berth_group_wait(group));
    EXPECT_EQ(rig_counters(rig).bytes_up, BOX_BYTES);
    EXPECT_SHEET(&sheet);
}

TEST(a_fence_covers_a_copy_from_pageable_memory, ON_GPUS)
{
    berth_stream stream = caller_stream(rig, 0);
    struct sheet from = sheet_new(rig, MEMORY_PAGEABLE, 12, 12);
    struct sheet to = sheet_new(rig, MEMORY_DEVICE, 12, 12);
    EXPECT_OK(sheet_copy(within(whole(&to, BERTH_WRITE), &TARGET),
                         within(whole(&from, BERTH_READ), &SOURCE)));
    EXPECT_OK(berth_context_fence(rig->context, stream));
    caller_synchronize(rig, stream);
    EXPECT_HOME(&to);
}

TEST(a_datum_grows_on_the_device_is_evicted_and_read_on_the_host, ON_ALL)
{
    RIG_START(rig, .device_budget = 6 * MIB);
    const berth_box added = {1, {WORDS_IN(MIB)}, {WORDS_IN(3 * MIB)}};
    berth_data *tile = new_array_of(rig, "tile", MIB);
    berth_data *earlier = new_array_of(rig, "earlier", MIB);
    struct gate gate = gate_shut(rig);
    ADD(rig, 1, .on = rig_first_exec(rig), BERTH_DEPS(berth_write(tile)));
    ADD(rig, 0, .on = rig_first_exec(rig),
        BERTH_DEPS(berth_read(tile), berth_write(earlier), berth_read(gate.token)));

    EXPECT_OK(berth_data_resize(&tile, BERTH_SHAPE(uint32_t, WORDS_IN(4 * MIB))));
    ADD(rig, 5, .on = rig_first_exec(rig), BERTH_DEPS(berth_within(berth_write(tile), &added)));
    ADD(rig, 10, .on = rig_first_exec(rig), BERTH_DEPS(berth_update(tile)));
    EXPECT_OK(berth_data_wait(tile));
    EXPECT_EQ(rig_counters(rig).bytes_up + rig_counters(rig).bytes_down, 0);
    gate_open(gate);
    EXPECT_VALUE(earlier, 1);
    ADD(rig, 0, .on = rig_first_exec(rig),
        BERTH_DEPS(berth_write(new_array_of(rig, "intruder", 6 * MIB))));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_AT_LEAST(rig_counters(rig).evictions, rig->devices > 0);

    berth_lease *lease = acquire(tile, BERTH_READ);
    const uint32_t *words = berth_lease_data(lease);
    EXPECT_EQ(berth_lease_length(lease), WORDS_IN(4 * MIB));
    for (uint64_t index = 0; index < WORDS_IN(4 * MIB); index++)
        EXPECT_EQ(words[index], index < WORDS_IN(MIB) ? 11 : 15);
    EXPECT_OK(berth_lease_release(lease));
}

TEST(resizing_keeps_what_both_shapes_have_and_hands_memory_back, ON_ALL)
{
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        struct sheet sheet = sheet_new(rig, kind, 12, 5);
        MIX(nth_exec(rig, 1), whole(&sheet, BERTH_UPDATE));
        EXPECT_OK(berth_data_resize(&sheet.data, BERTH_SHAPE(uint32_t, 7, 9)));
        EXPECT_PART(within(whole(&sheet, BERTH_READ), &(berth_box){2, {0}, {7, 5}}));
        EXPECT_OK(berth_context_wait(rig->context));
        EXPECT_HOME(&sheet);
    }
}

TEST(resizing_gives_no_value_to_a_datum_that_had_none, ON_NONE)
{
    berth_data *x = new_array(rig, "x");
    EXPECT_OK(berth_data_resize(&x, BERTH_SHAPE(uint32_t, 2 * WORDS)));
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(x))), BERTH_ERROR_UNINITIALIZED,
                 "\"x\"");
    ADD(rig, 4, BERTH_DEPS(berth_write(x)));
    EXPECT_OK(berth_data_resize(&x, BERTH_SHAPE(uint32_t, WORDS)));
    EXPECT_VALUE(x, 4);
    EXPECT_OK(berth_data_resize(&x, BERTH_SHAPE(uint32_t, 0)));
    EXPECT_OK(berth_data_wait(x));
}
