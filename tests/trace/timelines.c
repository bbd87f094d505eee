/* What a timeline shows. Each test's audit also holds it against the counters. */
#include "tests/trace/audit.h"

#include <math.h>
#include <string.h>

#define NAMED(rig, name, ...) ADD(rig, 1, .kind = kind_named(name), __VA_ARGS__)

TEST(arrows_join_each_task_to_those_that_it_follows, ON_EVERY_MACHINE)
{
    START_TRACED(rig, 0);
    berth_data *x = new_array(rig, "x");
    berth_data *y = new_array(rig, "y");
    berth_data *z = new_array(rig, "z");
    NAMED(rig, "source", BERTH_DEPS(berth_write(x)));
    EXPECT_OK(berth_context_wait(rig->context));
    NAMED(rig, "left", BERTH_DEPS(berth_read(x), berth_write(y)), .cost.seconds = SLOW);
    NAMED(rig, "right", BERTH_DEPS(berth_read(x), berth_write(z)), .on = berth_exec_host());
    NAMED(rig, "join", BERTH_DEPS(berth_read(y), berth_read(z), berth_write(x)));
    audit(rig);
    EXPECT(has_arrow("source", "left") && has_arrow("source", "right"));
    EXPECT(has_arrow("left", "join") && has_arrow("right", "join"));
    EXPECT(!has_arrow("left", "right") && !has_arrow("right", "left"));
    EXPECT(strstr(track_of(slice_named("right")), "worker"));
    EXPECT(strstr(track_of(slice_named("left")), rig->devices ? "stream" : "worker"));
    EXPECT(says(slice_named("left"), "datum", "y"));
}

TEST(no_arrow_joins_tasks_that_use_different_copies_at_once, ON_STEPPED)
{
    START_TRACED(rig, 0);
    berth_data *x = new_array(rig, "x");
    NAMED(rig, "source", BERTH_DEPS(berth_write(x)));
    NAMED(rig, "reader", BERTH_DEPS(berth_read(x)), .cost.seconds = SLOW);
    NAMED(rig, "beside", BERTH_DEPS(berth_write(x)), .on = berth_exec_host());
    NAMED(rig, "second reader", BERTH_DEPS(berth_read(x)), .on = berth_exec_host());
    NAMED(rig, "behind", BERTH_DEPS(berth_write(x)), .on = berth_exec_host());
    audit(rig);
    EXPECT(end_of(slice_named("beside")) < end_of(slice_named("reader")));
    EXPECT(!has_arrow("reader", "beside") && has_arrow("second reader", "behind"));
}

/* The host enqueues these at once, so only the device's own clock can tell them apart. */
TEST(a_slice_has_the_time_that_the_device_took, ON_EVERY_STEPPED | ON_EVERY_REAL)
{
    START_TRACED(rig, 0);
    berth_data *x = new_array(rig, "x");
    NAMED(rig, "warm-up", BERTH_DEPS(berth_write(x)));
    NAMED(rig, "short", BERTH_DEPS(berth_update(x)), .cost.seconds = SLOW);
    NAMED(rig, "long", BERTH_DEPS(berth_update(x)), .cost.seconds = 2 * VERY_SLOW);
    NAMED(rig, "after", BERTH_DEPS(berth_update(x)));
    NAMED(rig, "last", BERTH_DEPS(berth_update(x)), .on = berth_exec_host());
    audit(rig);
    EXPECT_AT_LEAST(number_of(slice_named("short"), "dur"), 0.99e6 * SLOW);
    EXPECT_AT_LEAST(number_of(slice_named("long"), "dur"), 0.99e6 * 2 * VERY_SLOW);
    EXPECT(number_of(slice_named("after"), "dur") < number_of(slice_named("long"), "dur"));
}

/* A float that counts a day's milliseconds has steps of 8 ms. */
TEST(times_stay_exact_in_a_long_run, ON_H100X1)
{
    START_TRACED(rig, 0);
    berth_data *x = new_array(rig, "x");
    berth_data *y = new_array(rig, "y");
    const double seconds[] = {86400, 100e-6, 100e-6};
    for (size_t step = 0; step < COUNT_OF(seconds); step++) {
        NAMED(rig, "alone", BERTH_DEPS(berth_write(new_array(rig, "z"))),
              .cost.seconds = seconds[step]);
        EXPECT_OK(berth_context_wait(rig->context));
    }
    NAMED(rig, "fork", BERTH_DEPS(berth_write(x)), .cost.seconds = 300e-6);
    NAMED(rig, "left", BERTH_DEPS(berth_read(x), berth_write(y)), .cost.seconds = 300e-6);
    NAMED(rig, "right", BERTH_DEPS(berth_read(x)), .cost.seconds = 300e-6);
    audit(rig);
    EXPECT(strcmp(track_of(slice_named("left")), track_of(slice_named("right"))) != 0);
    EXPECT_AT_MOST(
        fabs(number_of(slice_named("left"), "ts") - number_of(slice_named("right"), "ts")), 50);
}

static const json_t *copy_of(const char *datum, const char *why)
{
    EACH_EVENT(slice, "X")
        if (says(slice, "datum", datum) && says(slice, "why", why))
            return slice;
    FAIL_TEST("to find a %s of \"%s\"", why, datum);
}

static berth_data *named_array(struct rig *rig, enum memory_kind kind, const char *name)
{
    return WRAP_MEMORY(rig, filled_memory(rig, kind, WORDS, 0), .name = name).data;
}

TEST(each_copy_says_why_it_was_made, ON_GPUS)
{
    START_TRACED(rig, .device_budget = 2 * BYTES, .devices = (int[]){0}, .device_count = 1);
    berth_data *early = named_array(rig, MEMORY_PINNED, "early");
    berth_data *late = named_array(rig, MEMORY_PAGEABLE, "late");
    EXPECT_OK(berth_data_prefetch(early, berth_place_device(0)));
    /* Nothing orders two readers, so the task could otherwise make that copy itself. */
    EXPECT_OK(berth_context_wait(rig->context));
    NAMED(rig, "reader", BERTH_DEPS(berth_read(early), berth_update(late)));
    EXPECT_OK(berth_context_wait(rig->context));
    NAMED(rig, "filler", BERTH_DEPS(berth_write(new_array(rig, "dirty"))));
    EXPECT_OK(berth_context_wait(rig->context));
    NAMED(rig, "intruder", BERTH_DEPS(berth_write(new_array_of(rig, "large", 2 * BYTES))));
    EXPECT_EQ(audit(rig).evictions, 3);

    EXPECT_EQ(count_slices("cat", "copy"), 4);
    EXPECT_TEXT(track_of(copy_of("early", "prefetch")), "pinned to device 0");
    EXPECT_TEXT(track_of(copy_of("late", "fetch")), "pageable to device 0, staged");
    EXPECT_TEXT(track_of(copy_of("late", "write-back")), "device 0 to pageable, staged");
    EXPECT_TEXT(track_of(copy_of("dirty", "eviction")), "device 0 to pinned");
    EXPECT(says(copy_of("late", "fetch"), "for", "reader"));
    EXPECT(says(copy_of("dirty", "eviction"), "for", "intruder"));
}

TEST(uploads_ahead_of_need_overlap_kernels, ON_H100X1)
{
    START_TRACED(rig, 0);
    for (int step = 0; step < 16; step++) {
        struct memory memory = filled_memory(rig, MEMORY_PINNED, WORDS_IN(4 * MIB), 0);
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .cost.seconds = 200e-6,
                               BERTH_DEPS(berth_update(WRAP_MEMORY(rig, memory, 0).data))));
    }
    audit(rig);
    uint64_t overlaps = 0;
    EACH_EVENT(copy, "X")
        EACH_EVENT(task, "X")
            overlaps += says(copy, "why", "prefetch") && says(task, "cat", "task") &&
                        number_of(copy, "ts") < end_of(task) &&
                        number_of(task, "ts") < end_of(copy);
    EXPECT_AT_LEAST(overlaps, 4);
}

TEST(a_replicated_read_is_a_broadcast, ON_PEERS | ON_NO_PEERS | ON_SPLIT)
{
    START_TRACED(rig, 0);
    berth_exec grid;
    berth_place everywhere;
    EXPECT_OK(berth_grid_of_devices(rig->machine, (int[]){0, 1, 2}, 3, &grid));
    EXPECT_OK(berth_place_replicated(rig->machine, grid, BERTH_ALL_AXES, &everywhere));
    berth_data *weights = named_array(rig, MEMORY_PINNED, "weights");
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = grid,
                           BERTH_DEPS(berth_at(berth_read(weights), everywhere))));
    audit(rig);
    EXPECT_EQ(count_slices("why", "broadcast"), 3);
    EXPECT_EQ(count_slices("cat", "copy"), 3);
}

TEST(arrows_pass_between_a_parent_and_its_tiles, ON_GPUS)
{
    START_TRACED(rig, 0);
    berth_data *whole = new_array(rig, "whole");
    berth_tiling *halves;
    EXPECT_OK(
        berth_data_split(whole, &(berth_tiling_desc){.axis = {{.count = 2, .halo = 1}}}, &halves));
    const berth_kind scatter = {"scatter", .cuda = idle_kind.cuda, .cpu = idle_kind.cpu};
    const berth_kind smooth = {"smooth", .cuda = idle_kind.cuda, .cpu = idle_kind.cpu};
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &scatter, BERTH_DEPS(berth_write(whole))));
    EXPECT_OK(
        BERTH_SUBMIT(rig->context, .kind = &smooth,
                     BERTH_DEPS(berth_with_halo(berth_update(berth_tiling_tile(halves, 0))))));
    NAMED(rig, "gather", BERTH_DEPS(berth_read(whole), berth_write(new_array(rig, "sum"))));
    audit(rig);
    EXPECT(has_arrow("scatter", "smooth") && has_arrow("smooth", "gather"));
    EXPECT_EQ(number_of(copy_of("whole[1]", "halo"), "bytes"), sizeof(uint32_t));
    copy_of("whole", "box copy");
}

TEST(no_arrow_joins_tasks_on_different_parts_of_a_parent, ON_ALL)
{
    START_TRACED(rig, 0);
    berth_data *whole = new_array(rig, "whole");
    berth_tiling *halves;
    berth_box low = {1, {0}, {WORDS / 2}};
    berth_box high = {1, {WORDS / 2}, {WORDS / 2}};
    berth_kind kind = {"low", .cuda = idle_kind.cuda, .cpu = idle_kind.cpu};
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind,
                           BERTH_DEPS(berth_within(berth_write(whole), &low))));
    kind.name = "high";
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind,
                           BERTH_DEPS(berth_within(berth_write(whole), &high))));
    EXPECT_OK(berth_data_split(whole, &(berth_tiling_desc){.axis = {{.count = 2}}}, &halves));
    kind.name = "tile";
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind,
                           BERTH_DEPS(berth_update(berth_tiling_tile(halves, 1)))));
    audit(rig);
    EXPECT(has_arrow("high", "tile") && !has_arrow("low", "tile"));
}

TEST(the_callers_own_code_has_a_row_for_each_piece_at_once, ON_ALL)
{
    START_TRACED(rig, 0);
    berth_data *x = named_array(rig, MEMORY_PAGEABLE, "x");
    berth_task *outer;
    berth_task *inner;
    EXPECT_OK(BERTH_BEGIN(rig->context, &outer, .kind = kind_named("outer"),
                          BERTH_DEPS(berth_update(x))));
    EXPECT_OK(BERTH_BEGIN(rig->context, &inner, .kind = kind_named("inner")));
    EXPECT_OK(berth_task_end(inner, BERTH_OK));
    EXPECT_OK(berth_task_end(outer, BERTH_OK));
    EXPECT_VALUE(x, 0);
    audit(rig);
    EXPECT(strstr(track_of(slice_named("outer")), "caller"));
    EXPECT(has_arrow("outer", "a lease"));
    if (!rig->devices)
        EXPECT(strcmp(track_of(slice_named("outer")), track_of(slice_named("inner"))) != 0);
}

/* Its events are of the device's primary context, and must serve in the streams of any other. */
TEST(a_task_is_timed_in_whatever_stream_it_runs, ON_EVERY_GPU)
{
    START_TRACED(rig, 0);
    static const char *const names[] = {"caller's", "default", "green", "other green", "foreign"};
    berth_exec on[COUNT_OF(names)] = {berth_exec_stream(caller_stream(rig, 0)),
                                      berth_exec_stream(NULL)};
    EXPECT_OK(berth_exec_green(rig->machine, 0, 8, 0, &on[2]));
    EXPECT_OK(berth_exec_green(rig->machine, 0, 8, 1, &on[3]));
    EXPECT_OK(berth_exec_cuda_context(rig->machine, caller_own_context(rig, 0).context, &on[4]));
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 0).data;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        NAMED(rig, names[i], BERTH_DEPS(berth_update(x)), .on = on[i], .cost.seconds = SLOW);
        /* There a late reading of the clock can shift a slice, which then shortens the next. */
        if (rig->backend & ON_THREADED)
            EXPECT_OK(berth_context_wait(rig->context));
    }
    audit(rig);
    /* A simulated task is quicker in a stream that has all of a split GPU. */
    double least = 0.99e6 * SLOW / fmax(rig->split, 1);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        EXPECT_AT_LEAST(number_of(slice_named(names[i]), "dur"), least);
        EXPECT(!i || has_arrow(names[i - 1], names[i]));
    }
}

TEST(each_member_of_a_collective_has_a_slice, ON_PEERS | ON_NO_PEERS)
{
    START_TRACED(rig, 0);
    berth_exec pair;
    EXPECT_OK(berth_grid_of_devices(rig->machine, (int[]){0, 1}, 2, &pair));
    const berth_kind kind = {"meet", .cuda = idle_kind.cuda, .cpu = idle_kind.cpu,
                             .collective = BERTH_ON};
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, .on = pair, .cost.seconds = SLOW));
    audit(rig);
    EXPECT_EQ(count_slices("name", "meet"), 2);
    EACH_EVENT(slice, "X")
        EXPECT_AT_LEAST(number_of(slice, "dur"), 0.99e6 * SLOW);
}

TEST(an_open_grid_has_a_slice_for_each_member_that_was_opened, ON_EVERY_MACHINE)
{
    START_TRACED(rig, 0);
    berth_exec members[] = {rig_first_exec(rig), berth_exec_host(), rig_first_exec(rig)};
    berth_exec grid;
    berth_task *member;
    EXPECT_OK(berth_grid_create(rig->machine, members, COUNT_OF(members), NULL, &grid));
    EXPECT_OK(BERTH_BEGIN(rig->context, &member, .kind = kind_named("open"), .on = grid));
    EXPECT_OK(berth_task_next(&member));
    EXPECT_OK(berth_task_end(member, BERTH_OK));
    audit(rig);
    EXPECT_EQ(count_slices("name", "open"), 2);
    EXPECT(strstr(scratch_text(DOT_FILE), "ended before this member had been opened"));
}

TEST(a_graph_is_one_slice_that_counts_its_tasks, ON_GPUS)
{
    START_TRACED(rig, 0);
    berth_data *x = new_array(rig, "x");
    berth_recording *recording;
    NAMED(rig, "before", BERTH_DEPS(berth_write(x)));
    EXPECT_OK(berth_recording_begin(rig->context, &recording));
    for (int step = 0; step < 3; step++)
        NAMED(rig, "step", BERTH_DEPS(berth_update(x)));
    EXPECT_OK(berth_recording_end(recording));
    EXPECT_OK(berth_recording_launch(recording));
    EXPECT_OK(berth_recording_repeat(recording, 5));
    NAMED(rig, "after", BERTH_DEPS(berth_update(x)));
    EXPECT_EQ(audit(rig).tasks_in_graphs, 18);
    EXPECT_EQ(count_slices("name", "step"), 0);
    EXPECT(has_arrow("before", "replay") && has_arrow("replay", "after"));
}

TEST(a_failed_task_shows_its_error, ON_ALL)
{
    START_TRACED(rig, 0);
    SUBMIT_LATE_FAILURE(rig, BERTH_DEPS(berth_write(new_array(rig, "x"))));
    audit(rig);
    EXPECT(strstr(text_of(next_event(NULL, "X"), "error"), "status word 42"));
}

TEST(any_name_stays_text_in_a_timeline, ON_ALL)
{
    static const char shown[] = "say \"hi\"\\\n\t&amp; \xc3\xa9\\xff\\xc3 \x1b[0m\\";
    START_TRACED(rig, 0);
    berth_data *x = named_array(rig, MEMORY_PINNED, AWKWARD_NAME);
    SUBMIT_FAILURE(rig, .kind = kind_named(AWKWARD_NAME), BERTH_DEPS(berth_update(x)));
    audit(rig);
    EXPECT_TEXT(text_of(slice_named(shown), "datum"), shown);
    EXPECT(strstr(text_of(slice_named(shown), "error"), shown));
    if (rig->devices)
        EXPECT_TEXT(text_of(copy_of(shown, "fetch"), "for"), shown);
}

TEST(a_crowded_run_agrees_with_the_counters, ON_EVERY_MACHINE)
{
    START_TRACED(rig, .device_budget = 4 * BYTES, .window = 32);
    enum {
        ARRAYS = 12
    };
    berth_data *data[ARRAYS];
    for (size_t i = 0; i < ARRAYS; i++)
        data[i] = wrap_array(rig, i % 2 ? MEMORY_PINNED : MEMORY_PAGEABLE, 0).data;
    berth_data *total = new_array(rig, "total");
    EXPECT_OK(berth_data_reduce_by(total, BERTH_REDUCE_SUM, BERTH_UINT32));
    for (size_t step = 0; step < 60; step++) {
        berth_dep output = step % 5 ? berth_update(data[step * 7 % ARRAYS]) : berth_reduce(total);
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .cost.seconds = 50e-6,
                               .on = step % 7 ? berth_exec_auto() : berth_exec_host(),
                               BERTH_DEPS(berth_read(data[(step * 7 + 5) % ARRAYS]), output)));
    }
    EXPECT_OK(berth_data_wait(total));
    berth_counters counters = audit(rig);
    EXPECT_AT_LEAST(count_slices("cat", "own"), 2);
    EXPECT_AT_LEAST(counters.evictions, rig->devices == 1);
}
