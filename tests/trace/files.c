/* Where traces go, what they cost in memory, and what happens when something runs out. */
#include "tests/fixtures/heap_spy.h"
#include "tests/trace/audit.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define CREATE(rig, ...) \
    berth_context_create(&(berth_context_desc){(rig)->machine, __VA_ARGS__}, &(berth_context *){0})

static void submit_idle(berth_context *context)
{
    EXPECT_OK(BERTH_SUBMIT(context, .kind = &idle_kind));
}

TEST(the_files_are_whole_after_each_wait, ON_ALL)
{
    START_TRACED(rig, 0);
    for (uint64_t done = 0; done < 3; done++) {
        read_timeline();
        EXPECT_EQ(count_slices("cat", "task"), done);
        EXPECT_TEXT(strrchr(scratch_text(DOT_FILE), ';'), ";\n}\n");
        submit_idle(rig->context);
        EXPECT_OK(berth_context_wait(rig->context));
    }
}

TEST(a_file_that_cannot_be_made_is_an_error_that_spares_the_other, ON_NONE)
{
    START_TRACED(rig, 0);
    submit_idle(rig->context);
    audit(rig);
    const char *earlier = scratch_path(TIMELINE_FILE);
    EXPECT_ERROR(CREATE(rig, .trace = "/nowhere/run.json", .dot = earlier), BERTH_ERROR_IO,
                 "BERTH_TRACE", "/nowhere/run.json", "No such file");
    EXPECT_ERROR(CREATE(rig, .trace = earlier, .dot = "/"), BERTH_ERROR_IO, "BERTH_DOT",
                 "directory");
    EXPECT_ERROR(CREATE(rig, .trace = earlier, .dot = earlier), BERTH_ERROR_INVALID, "BERTH_TRACE",
                 "BERTH_DOT");
    EXPECT_ERROR(CREATE(rig, .trace = earlier, .summary = 7), BERTH_ERROR_INVALID, "BERTH_SUMMARY");
    read_timeline();
    EXPECT_EQ(count_slices("cat", "task"), 1);
}

TEST(a_full_disk_is_reported_at_the_end_and_spoils_no_result, ON_ALL)
{
    RIG_START(rig, .trace = "/dev/full");
    struct array x = wrap_array(rig, MEMORY_PINNED, 1);
    ADD(rig, 2, BERTH_DEPS(berth_update(x.data)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_ERROR(rig_stop(rig), BERTH_ERROR_IO, "BERTH_TRACE", "/dev/full", "No space");
    EXPECT_MEMORY(rig, x.memory, 3);
}

TEST(a_pipe_gets_the_ending_last, ON_NONE)
{
    int ends[2];
    char path[32];
    char text[4096] = "";
    EXPECT_EQ(pipe(ends), 0);
    (void)snprintf(path, sizeof path, "/dev/fd/%d", ends[1]);
    RIG_START(rig, .trace = path);
    submit_idle(rig->context);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_OK(rig_stop(rig));
    EXPECT(close(ends[1]) == 0 && read(ends[0], text, sizeof text - 1) > 0 && close(ends[0]) == 0);
    json_t *document = json_loads(text, 0, NULL);
    EXPECT(document);
    json_decref(document);
}

TEST(a_pipe_that_nobody_reads_is_reported_and_ends_no_process, ON_NONE)
{
    int ends[2];
    char path[32];
    EXPECT_EQ(pipe(ends), 0);
    (void)snprintf(path, sizeof path, "/dev/fd/%d", ends[1]);
    RIG_START(rig, .trace = path);
    EXPECT(close(ends[0]) == 0 && close(ends[1]) == 0);
    submit_idle(rig->context);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_ERROR(rig_stop(rig), BERTH_ERROR_IO, "BERTH_TRACE", "Broken pipe");
}

TEST(a_file_that_can_grow_no_more_keeps_what_it_had, ON_NONE)
{
    RIG_START(rig, .trace = scratch_path(TIMELINE_FILE));
    submit_idle(rig->context);
    EXPECT_OK(berth_context_wait(rig->context));

    struct rlimit usual;
    EXPECT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
    struct rlimit tight = {strlen(scratch_text(TIMELINE_FILE)) + 10, usual.rlim_max};
    submit_idle(rig->context);
    EXPECT_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
    berth_status waited = berth_context_wait(rig->context);
    EXPECT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
    EXPECT_OK(waited);
    EXPECT_ERROR(rig_stop(rig), BERTH_ERROR_IO, "BERTH_TRACE", "too large");
    read_timeline();
    EXPECT_EQ(count_slices("cat", "task"), 1);
}

/* Starts three contexts, of which two take the name from the environment. */
static void start_three(struct rig *rig, const char *path)
{
    setenv("BERTH_TRACE", path, true);
    RIG_START(rig, 0);
    RIG_START(rig, .trace = "");
    RIG_START(rig, 0);
    unsetenv("BERTH_TRACE");
}

TEST(contexts_that_share_the_environment_get_a_file_each, ON_NONE)
{
    char folder[] = "/tmp/berth.trace-XXXXXX";
    char path[64];
    EXPECT(mkdtemp(folder));
    (void)snprintf(path, sizeof path, "%s/run.json", folder);
    start_three(rig, path);
    EXPECT_EQ(unlink(path), 0);
    (void)snprintf(path, sizeof path, "%s/run.2.json", folder);
    EXPECT_EQ(unlink(path), 0);
    EXPECT_EQ(rmdir(folder), 0);
    start_three(rig, scratch_path(TIMELINE_FILE));
}

TEST(files_in_shared_memory_are_numbered_too, ON_NONE)
{
    char folder[] = "/dev/shm/berth.trace-XXXXXX";
    char path[64];
    if (!mkdtemp(folder))
        test_skip("/dev/shm cannot be written");
    (void)snprintf(path, sizeof path, "%s/run", folder);
    start_three(rig, path);

    glob_t found;
    (void)snprintf(path, sizeof path, "%s/run*", folder);
    EXPECT_EQ(glob(path, 0, NULL, &found), 0);
    size_t count = found.gl_pathc;
    for (size_t index = 0; index < count; index++)
        EXPECT_EQ(unlink(found.gl_pathv[index]), 0);
    globfree(&found);
    EXPECT_EQ(rmdir(folder), 0);
    EXPECT_EQ(count, 2);
}

/* Each reads a datum that is never written, and writes a new one. */
static uint64_t bytes_after_tasks(struct rig *rig, berth_data *input, uint64_t count)
{
    for (uint64_t task = 0; task < count; task++) {
        berth_data *output = new_array(rig, "output");
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind,
                               BERTH_DEPS(berth_read(input), berth_write(output))));
        berth_data_destroy(output);
    }
    EXPECT_OK(berth_context_wait(rig->context));
    return heap_use().live_bytes;
}

TEST(a_long_trace_takes_no_more_memory, ON_NONE | ON_H100X1)
{
    enum {
        TASKS = 5 * 1024 /* a multiple of the readers that are forgotten at a time */
    };
    RIG_START(rig, .window = 64, .trace = "/dev/null", .dot = "/dev/null");
    berth_data *input = wrap_array(rig, MEMORY_PINNED, 0).data;
    uint64_t warm_bytes = bytes_after_tasks(rig, input, TASKS);
    EXPECT_AT_MOST(bytes_after_tasks(rig, input, 4 * TASKS), warm_bytes + 256 * KIB);
}

TEST(running_out_of_memory_leaves_a_trace_that_opens, ON_H100X1)
{
    uint64_t with_gaps = 0;
    for (uint64_t nth = 1;; nth++) {
        test_note("allocation %lu", (unsigned long)nth);
        START_TRACED(rig, 0);
        struct array x = wrap_array(rig, MEMORY_PINNED, 0);
        berth_box half = {1, {0}, {WORDS / 2}};
        heap_fail(nth);
        bool went_well =
            SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(x.data))) == BERTH_OK &&
            BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_host(),
                         BERTH_DEPS(berth_within(berth_read(x.data), &half))) == BERTH_OK;
        went_well &= berth_context_wait(rig->context) == BERTH_OK;
        bool failed_none = heap_failure_pending();
        heap_fail(0);
        (void)rig_stop(rig);

        read_timeline();
        bool has_gaps = next_event(NULL, "i") != NULL;
        with_gaps += has_gaps;
        if (went_well) {
            EXPECT_MEMORY(rig, x.memory, 1);
            EXPECT(has_gaps || count_slices("cat", "task") == 2);
        }
        if (failed_none)
            break;
    }
    EXPECT_AT_LEAST(with_gaps, 5);
}

TEST(a_lost_device_leaves_a_trace_that_opens, ON_SIM)
{
    START_TRACED(rig, 0);
    berth_data *x = new_array(rig, "x");
    ADD(rig, 1, BERTH_DEPS(berth_write(x)), .on = berth_exec_device(0));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_OK(berth_sim_fault_device(rig->machine, 0));
    (void)SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(x)), .on = berth_exec_device(0));
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
    read_timeline();
    EXPECT_EQ(count_slices("cat", "task"), 1);
}
