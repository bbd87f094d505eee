/* Arguments that are huge but sound. They are taken, or fail for lack of memory, and at once. */
#include "tests/api/table.h"

#include <float.h>

#define ON_SOME (ON_NONE | ON_H100X1 | ON_PCIEX4 | ON_H100X8_THREADED)

TEST(the_greatest_settings_costs_and_priorities_are_taken, ON_SOME)
{
    RIG_START(rig, .device_budget = UINT64_MAX, .pin_cap = UINT64_MAX, .copy_budget = UINT64_MAX);
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 0).data;
    berth_group *group = new_group(rig);
    const int32_t priorities[] = {INT32_MIN, INT32_MAX, INT32_MIN, 0, INT32_MAX};
    for (size_t index = 0; index < COUNT_OF(priorities); index++) {
        ADD(rig, 1, BERTH_DEPS(berth_update(x)), .group = group, .priority = priorities[index]);
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, BERTH_DEPS(berth_read(x)),
                               .cost = {DBL_MAX, DBL_MAX, DBL_MAX}, .group = group));
        EXPECT_OK(berth_group_wait_for(group, index % 2 ? DBL_MAX : INFINITY));
    }
    EXPECT_VALUE(x, COUNT_OF(priorities));
}

static void expect_short_of_memory(struct rig *rig, berth_status status)
{
    EXPECT_ERROR(status == BERTH_OK ? berth_context_wait(rig->context) : status,
                 BERTH_ERROR_OUT_OF_MEMORY, "bytes");
    berth_status later = berth_context_wait(rig->context);
    EXPECT(later == BERTH_OK || later == BERTH_ERROR_OUT_OF_MEMORY);
}

TEST(what_no_memory_can_hold_fails, ON_SOME)
{
    const uint64_t sizes[] = {VAST, HALF - 1};
    const berth_place places[] = {HOST, berth_place_managed(), rig->devices ? DEVICE : HOST};
    for (const uint64_t *bytes = sizes; bytes < sizes + COUNT_OF(sizes); bytes++) {
        berth_data *data;
        EXPECT_OK(berth_data_create(rig->context, BERTH_SHAPE(char, *bytes), &data));
        for (const berth_place *place = places; place < places + COUNT_OF(places); place++) {
            test_note("%zu bytes at place %td", (size_t)*bytes, place - places);
            expect_short_of_memory(rig, berth_data_keep(data, *place, &out.address));
            expect_short_of_memory(rig, berth_data_acquire(data, *place, BERTH_WRITE, &out.lease));
            expect_short_of_memory(rig,
                                   BERTH_SUBMIT(rig->context, .kind = &idle_kind,
                                                BERTH_DEPS(berth_at(berth_write(data), *place))));
        }
        expect_short_of_memory(rig, berth_data_fill(data, berth_const_view_of("", 1), NULL));
        expect_short_of_memory(rig, BERTH_SUBMIT(rig->context, .kind = &idle_kind,
                                                 .on = berth_exec_host(), .scratch_bytes = *bytes));
        EXPECT_OK(berth_data_reduce_by(data, BERTH_REDUCE_SUM, BERTH_INT8));
        EXPECT_OK(berth_data_discard(data));
        expect_short_of_memory(rig, BERTH_SUBMIT(rig->context, .kind = &idle_kind,
                                                 .on = berth_exec_host(),
                                                 BERTH_DEPS(berth_reduce(data))));

        berth_data *grown = wrap_array(rig, MEMORY_PAGEABLE, 1).data;
        expect_short_of_memory(rig, berth_data_resize(&grown, BERTH_SHAPE(uint32_t, *bytes / 4)));
    }
}

TEST(the_widest_reach_and_tile_take_everything, ON_H100X8)
{
    berth_exec grid;
    EXPECT_OK(berth_grid_of_devices(rig->machine, NULL, 0, &grid));
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 1).data;
    EXPECT_OK(
        BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = grid,
                     BERTH_DEPS(berth_reaching(berth_read(x), &(berth_reach){{UINT64_MAX}, 1}))));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).bytes_up + rig_counters(rig).bytes_peer, 8 * BYTES);

    const berth_partition one_tile = {.axis = {{BERTH_TILED, .tile = HALF}}};
    for (uint32_t member = 0; member < 8; member++) {
        EXPECT_OK(
            berth_partition_share(&one_tile, SHAPE, berth_grid_shape_of(grid), member, &out.share));
        EXPECT_EQ(berth_range_count(out.share.axis[0]), member ? 0 : WORDS);
    }
}

TEST(a_loop_with_no_bound_ends_by_its_condition, ON_SOME)
{
    berth_data *left = WRAP_MEMORY(rig, filled_memory(rig, MEMORY_PAGEABLE, 1, 3), 0).data;
    berth_data *turns = wrap_array(rig, MEMORY_PAGEABLE, 0).data;
    berth_recording *recording;
    EXPECT_OK(berth_recording_begin(rig->context, &recording));
    ADD(rig, UINT32_MAX, BERTH_DEPS(berth_update(left)));
    ADD(rig, 1, BERTH_DEPS(berth_update(turns)));
    EXPECT_OK(berth_recording_end(recording));
    EXPECT_OK(berth_recording_repeat_while(recording, left, UINT64_MAX));
    EXPECT_VALUE(turns, 3);
}

TEST(an_outcome_that_is_no_status_fails_its_task, ON_SOME)
{
    EXPECT_OK(BERTH_BEGIN(rig->context, &out.task, BERTH_DEPS(berth_write(new_array(rig, "x")))));
    EXPECT_OK(berth_task_end(out.task, (berth_status)-1));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
}
