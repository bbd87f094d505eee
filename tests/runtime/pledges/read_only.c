/* On the simulator, writing what was declared read-only is reported by task and datum. */
#include "tests/runtime/pledges/suspects.h"

#include "places/sim/zones.h"

static const struct aim corner = {.row = ROWS - 1, .column = COLUMNS - 1};
static const struct aim first = {0};

TEST(a_body_that_writes_its_input_is_named_with_the_datum_and_the_element, ON_EVERY_SIM)
{
    const struct aim aim = {.dep = 1, .row = 5, .column = 2};
    for (int where = 0; where < EXECS; where++) {
        berth_data *other = wrap_array(rig, MEMORY_PAGEABLE, 1).data;
        STRAY(rig, aim, .on = exec_at(rig, where),
              BERTH_DEPS(berth_read(other), berth_read(new_matrix(rig).data)));
        EXPECT_CAUGHT(rig, "task \"stray\"", "wrote element [5, 2] of datum \"m\"", "read-only");
    }
}

TEST(a_broken_pledge_spoils_what_the_task_writes_and_no_more, ON_SIM)
{
    berth_data *result = new_array(rig, "result");
    berth_data *apart = new_array(rig, "apart");
    STRAY(rig, corner, BERTH_DEPS(berth_read(new_matrix(rig).data), berth_write(result)));
    ADD(rig, 3, BERTH_DEPS(berth_write(apart)));
    EXPECT_ERROR(berth_data_wait(result), BERTH_ERROR_CHECK, "\"stray\"", "\"m\"");
    EXPECT_VALUE(apart, 3);
    EXPECT_CAUGHT(rig, "[11, 8]");
}

static berth_status stray_and_fail(berth_task *task)
{
    stray_kind.cpu(task);
    return berth_task_fail(task, "its own reason");
}

TEST(a_body_that_also_fails_keeps_its_own_reason, ON_SIM)
{
    static const berth_kind kind = {"both", stray_and_fail, .cpu = stray_and_fail};
    for (int where = 0; where < EXECS; where++) {
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, .on = exec_at(rig, where),
                               BERTH_ARGS(first), BERTH_DEPS(berth_read(new_matrix(rig).data))));
        EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "its own reason");
        EXPECT_FINDING(rig, "task \"both\"", "[0, 0]");
    }
}

TEST(an_element_of_a_box_is_named_by_its_place_in_the_datum, ON_SIM)
{
    const struct aim aim = {.row = 3, .column = 1};
    for (int where = 0; where < EXECS; where++) {
        berth_dep box = berth_within(berth_read(new_matrix(rig).data), &middle);
        STRAY(rig, aim, .on = exec_at(rig, where), BERTH_DEPS(box));
        EXPECT_CAUGHT(rig, "element [7, 4] of datum \"m\"", "read-only");
    }
}

TEST(a_task_may_write_what_it_also_reads_only_where_it_said_so, ON_SIM)
{
    const struct aim inside = {.row = 7, .column = 5};
    const struct aim between_its_columns = {.row = 8, .column = 4};
    for (int where = 0; where < EXECS; where++) {
        berth_data *matrix = new_matrix(rig).data;
        berth_dep box = berth_within(berth_update(matrix), &middle);
        STRAY(rig, inside, .on = exec_at(rig, where), BERTH_DEPS(berth_read(matrix), box));
        EXPECT_OK(berth_context_wait(rig->context));
        STRAY(rig, between_its_columns, .on = exec_at(rig, where),
              BERTH_DEPS(berth_read(matrix), box));
        EXPECT_CAUGHT(rig, "element [8, 4]", "read-only");
    }
}

TEST(a_tile_is_named_as_a_tile, ON_SIM)
{
    const struct aim aim = {.row = 1, .column = 2};
    for (uint64_t halo = 0; halo < 2; halo++)
        for (int where = 0; where < EXECS; where++) {
            berth_data *tile = berth_tiling_tile_at(split_matrix(new_matrix(rig).data, halo), 2, 1);
            STRAY(rig, aim, .on = exec_at(rig, where), BERTH_DEPS(berth_read(tile)));
            EXPECT_CAUGHT(rig, "element [1, 2] of datum \"m[2,1]\"", "read-only");
        }
}

TEST(a_halo_is_read_only_and_is_named_after_the_neighbour, ON_SIM)
{
    const struct {
        struct aim aim;
        const char *words;
    } cases[] = {{{.row = -1, .column = 1}, "element [3, 1] of datum \"m[0,1]\""},
                 {{.row = 5, .column = 4}, "element [1, 1] of datum \"m[2,2]\""}};
    for (size_t nth = 0; nth < COUNT_OF(cases); nth++)
        for (int where = 0; where < EXECS; where++) {
            berth_data *tile = berth_tiling_tile_at(split_matrix(new_matrix(rig).data, 2), 1, 1);
            STRAY(rig, cases[nth].aim, .on = exec_at(rig, where),
                  BERTH_DEPS(berth_with_halo(berth_update(tile))));
            EXPECT_CAUGHT(rig, cases[nth].words, "halo");
        }
}

TEST(a_member_that_writes_a_replica_or_a_composite_is_caught, ON_H100X8)
{
    const struct aim aim = {.row = 2, .column = 8, .member = 5};
    for (int composite = 0; composite < 2; composite++) {
        berth_exec grid;
        berth_place place;
        EXPECT_OK(berth_grid_of_devices(rig->machine, NULL, 0, &grid));
        EXPECT_OK(composite ? berth_place_composite(rig->machine, grid, NULL, &place)
                            : berth_place_replicated(rig->machine, grid, BERTH_ALL_AXES, &place));
        STRAY(rig, aim, .on = grid, BERTH_DEPS(berth_at(berth_read(new_matrix(rig).data), place)));
        EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_CHECK, "device 5", "member 5");
        EXPECT_FINDING(rig, "task \"stray\"", "datum \"m\"", "read-only");
    }
}

TEST(a_recorded_task_is_watched_at_every_launch, ON_SIM)
{
    const struct aim harmless = {.member = 1};
    berth_data *matrix = new_matrix(rig).data;
    berth_recording *recording;
    EXPECT_OK(berth_recording_begin(rig->context, &recording));
    STRAY(rig, harmless, .on = berth_exec_device(0), BERTH_DEPS(berth_read(matrix)));
    STRAY(rig, first, .on = berth_exec_device(0), BERTH_DEPS(berth_update(matrix)));
    EXPECT_OK(berth_recording_end(recording));
    EXPECT_OK(berth_recording_launch(recording));
    EXPECT_OK(berth_context_wait(rig->context));

    EXPECT_OK(berth_recording_set_args(recording, 0, &corner, sizeof corner));
    EXPECT_OK(berth_recording_launch(recording));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_CHECK, "\"stray\"", "[11, 8]");
    EXPECT_AT_LEAST(rig_counters(rig).tasks_in_graphs, 3);
    EXPECT_FINDING(rig, "task \"stray\"", "element [11, 8] of datum \"m\"");
}

TEST(a_task_on_a_callers_stream_is_watched, ON_SIM)
{
    STRAY(rig, corner, .on = berth_exec_stream(caller_stream(rig, 0)),
          BERTH_DEPS(berth_read(new_matrix(rig).data)));
    EXPECT_CAUGHT(rig, "task \"stray\"", "element [11, 8] of datum \"m\"");
}

TEST(an_open_task_on_the_host_is_watched, ON_SIM)
{
    berth_task *task;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .kind = &stray_kind, .on = berth_exec_host(),
                          BERTH_DEPS(berth_read(new_matrix(rig).data))));
    *element_at(task, corner) = 0;
    EXPECT_OK(berth_task_end(task, BERTH_OK));
    EXPECT_CAUGHT(rig, "task \"stray\"", "element [11, 8] of datum \"m\"");
}

/* The slow writer before it and the writer after it are no concern of the open task's. */
TEST(an_open_task_on_a_device_is_watched_in_stream_order, ON_SIM)
{
    const berth_exec device = berth_exec_device(0);
    const berth_exec execs[] = {device, berth_exec_stream(caller_stream(rig, 0)),
                                berth_exec_stream(NULL), device};
    berth_data *x = new_array(rig, "x");
    caller_enter(rig, 0);
    for (size_t nth = 0; nth < COUNT_OF(execs); nth++) {
        berth_task *task;
        EXPECT_OK(berth_sim_check(rig->machine));
        ADD(rig, 1, .on = device, BERTH_DEPS(berth_write(x)), .cost.seconds = SLOW);
        EXPECT_OK(BERTH_BEGIN(rig->context, &task, .kind = &stray_kind, .on = execs[nth],
                              BERTH_DEPS(berth_read(x))));
        berth_view word = berth_view_of((uint32_t *)berth_task_data(task, 0) + 9, sizeof(uint32_t));
        if (nth == COUNT_OF(execs) - 1)
            EXPECT_OK(berth_zero_async(rig->machine, word, berth_task_stream(task)));
        EXPECT_OK(berth_task_end(task, BERTH_OK));
        ADD(rig, 1, .on = device, BERTH_DEPS(berth_update(x)));
        berth_status status = berth_context_wait(rig->context);
        /* With threads, the clock may have run on past the stray write before the task ended. */
        EXPECT(status == BERTH_OK || (status == BERTH_ERROR_CHECK && !rig_is_stepped(rig)));
    }
    caller_leave(rig);
    EXPECT_FINDING(rig, "task \"stray\"", "element [9] of datum \"x\"");
}

TEST(an_open_task_on_a_device_fails_if_its_stream_is_idle_as_it_ends, ON_SIM)
{
    berth_task *task;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .kind = &stray_kind, .on = berth_exec_device(0),
                          BERTH_DEPS(berth_read(new_matrix(rig).data))));
    berth_view word = berth_view_of(element_at(task, corner), sizeof(uint32_t));
    EXPECT_OK(berth_zero_async(rig->machine, word, berth_task_stream(task)));
    EXPECT_OK(berth_stream_wait(rig->machine, berth_task_stream(task)));
    EXPECT_OK(berth_task_end(task, BERTH_OK));
    EXPECT_CAUGHT(rig, "task \"stray\"", "element [11, 8] of datum \"m\"");
}

TEST(a_lease_for_reading_is_watched, ON_SIM)
{
    berth_lease *lease = acquire(new_matrix(rig).data, BERTH_READ);
    ((uint32_t *)berth_lease_data(lease))[ROWS + 2] = 0;
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_CAUGHT(rig, "element [2, 1] of datum \"m\"", "read-only");
}

TEST(both_ends_of_a_large_datum_are_watched, ON_H100X1)
{
    const int64_t words = WORDS_IN(ZONE_MOST_BYTES);
    const int64_t rows[] = {0, words / 2 - 1, words * 3 / 2, 2 * words - 1};
    for (size_t nth = 0; nth < COUNT_OF(rows); nth++) {
        const struct aim aim = {.row = rows[nth]};
        berth_data *large = new_array_of(rig, "large", 2 * (uint64_t)ZONE_MOST_BYTES);
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, BERTH_DEPS(berth_write(large))));
        STRAY(rig, aim, BERTH_DEPS(berth_read(large)));
        EXPECT_CAUGHT(rig, "datum \"large\"");
    }
}
