#include "tests/api/table.h"

#include "support/status.h"
#include "tests/fixtures/heap_spy.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct scene the, alien;
union outputs out;

static struct {
    unsigned char the[sizeof the], alien[sizeof alien], out[sizeof out];
    struct heap_use heap;
    uint64_t tasks;
} before;

static bool rehearsing;
static unsigned wrong_rows;

static void make_places(struct rig *rig, struct scene *scene)
{
    berth_machine *machine = scene->machine = rig->machine;
    scene->stream = caller_stream(rig, 0);
    scene->cuda_context = caller_own_context(rig, 0).context;
    EXPECT_OK(berth_grid_of_devices(machine, (int[]){0, 1, 2, 3}, 4, &scene->grid));
    EXPECT_OK(berth_grid_reshape(scene->grid, (berth_grid_shape){2, {2, 2}}, &scene->grid));
    EXPECT_OK(berth_exec_green(machine, 0, 8, 0, &scene->green));
    EXPECT_OK(berth_place_composite(machine, scene->grid, NULL, &scene->composite));
    EXPECT_OK(berth_place_replicated(machine, scene->grid, BERTH_ALL_AXES, &scene->replicated));
    EXPECT_OK(berth_plan_create_at(scene->composite, SHAPE, &scene->plan));
}

static void make_memory(struct rig *rig, struct scene *scene)
{
    EXPECT_OK(berth_place_resource(rig->machine, DEVICE, &scene->ordered));
    EXPECT_OK(berth_resource_pageable(rig->machine, &scene->pageable));
    scene->user = berth_place_user(scene->pageable);
    EXPECT_OK(berth_buffer_create(scene->ordered, WORDS, 4, &scene->buffer));
    EXPECT_OK(berth_buffer_create(scene->pageable, WORDS, 4, &scene->plain_buffer));
    EXPECT_OK(berth_array_create(&(berth_array_desc){rig->machine, .width = 4, .height = 4},
                                 &scene->array));
    for (uint32_t word = 0; word < WORDS; word++)
        scene->words[word] = word;
    scene->bytes = BERTH_VIEW(scene->words);
    scene->managed = berth_view_of(caller_allocate(rig, MEMORY_MANAGED, 0, WORDS).words, BYTES);
}

static berth_data *with_length(struct rig *rig)
{
    struct memory memory = filled_memory(rig, MEMORY_PAGEABLE, WORDS, 0);
    return WRAP_MEMORY(rig, memory, .has_length = BERTH_ON).data;
}

static void make_work(struct rig *rig, struct scene *scene)
{
    berth_context *context = scene->context = rig->context;
    scene->data = wrap_array(rig, MEMORY_PAGEABLE, 1).data;
    scene->blank = new_array(rig, "blank");
    scene->flag = WRAP_MEMORY(rig, filled_memory(rig, MEMORY_PAGEABLE, 1, 1), 0).data;
    scene->group = new_group(rig);
    EXPECT_OK(berth_data_split(new_array(rig, "parent"), &(berth_tiling_desc){{{.count = 4}}},
                               &scene->tiling));

    char path[32];
    int file = memfd_create("scene", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    EXPECT_OK(berth_file_open(context, path, BERTH_FILE_UPDATE, &scene->file));
    close(file);

    EXPECT_OK(berth_recording_begin(context, &scene->recording));
    EXPECT_OK(BERTH_SUBMIT(context, .kind = &idle_kind, BERTH_ARGS(scene->words[0])));
    EXPECT_OK(berth_recording_end(scene->recording));
    berth_dep dep = berth_update(with_length(rig));
    EXPECT_OK(BERTH_BEGIN(context, &scene->task, .on = berth_exec_host(), BERTH_DEPS(dep)));
    scene->lease = acquire(with_length(rig), BERTH_UPDATE);
}

static void set_scene(struct rig *rig, struct scene *scene)
{
    make_places(rig, scene);
    make_memory(rig, scene);
    make_work(rig, scene);
}

static void strike_scene(struct scene *scene)
{
    EXPECT_EQ(berth_lease_length(scene->lease), WORDS);
    EXPECT_EQ(berth_task_length(scene->task, 0), WORDS);
    EXPECT_OK(berth_lease_release(scene->lease));
    EXPECT_OK(berth_task_end(scene->task, BERTH_OK));
    EXPECT_VALUE(scene->data, 1);
    EXPECT_STATUS(
        BERTH_SUBMIT(scene->context, .kind = &idle_kind, BERTH_DEPS(berth_read(scene->blank))),
        BERTH_ERROR_UNINITIALIZED);
    EXPECT_OK(berth_array_destroy(scene->array));
    EXPECT_OK(berth_buffer_destroy(&scene->buffer));
    EXPECT_OK(berth_buffer_destroy(&scene->plain_buffer));
    berth_plan_destroy(scene->plan);
}

static uint64_t tasks_submitted(void)
{
    berth_counters ours, theirs;
    EXPECT_OK(berth_context_counters(the.context, &ours));
    EXPECT_OK(berth_context_counters(alien.context, &theirs));
    return ours.tasks_submitted + theirs.tasks_submitted;
}

void rows_resume(void)
{
    memset(&out, 0xa5, sizeof out);
    memcpy(before.out, &out, sizeof out);
    memcpy(before.the, &the, sizeof the);
    memcpy(before.alien, &alien, sizeof alien);
    before.tasks = tasks_submitted();
    before.heap = heap_use();
    set_message("%s", "");
}

static bool differs(const void *now, const unsigned char *then, size_t bytes)
{
    return memcmp(now, then, bytes) != 0;
}

/* Null if it has none. */
static const char *side_effect(void)
{
    if (differs(&out, before.out, sizeof out))
        return "it changed its output";
    if (differs(&the, before.the, sizeof the) || differs(&alien, before.alien, sizeof alien))
        return "it changed an argument";
    if (heap_use().asked_bytes - before.heap.asked_bytes > 4 * MIB)
        return "it asked for much memory";
    if (!rehearsing && heap_use().live_bytes > before.heap.live_bytes)
        return "it kept memory";
    return tasks_submitted() == before.tasks ? NULL : "it submitted a task";
}

static void end_row(struct assertion row, const char *fault)
{
    fault = fault ? fault : side_effect();
    if (fault) {
        printf("# %s:%d: %.200s: %s (\"%s\")\n", row.file, row.line, row.text, fault,
               berth_last_error());
        wrong_rows++;
    }
    test_note("in the row after %s:%d", row.file, row.line);
    rows_resume();
}

void row_refused(struct assertion row, berth_status actual, berth_status expected,
                 const char *const *phrases)
{
    const char *fault = actual == expected ? NULL : berth_status_name(actual);
    for (; *phrases && !fault; phrases++)
        if (!strstr(berth_last_error(), *phrases))
            fault = "its message lacks a phrase";
    end_row(row, fault);
}

void row_answers(struct assertion row, bool as_expected)
{
    end_row(row, as_expected ? NULL : "it is false");
}

/* A first refusal may fill a pool or start a thread, so only a second shows a leak. */
void table_run(struct rig *rig, void (*rows)(void))
{
    struct rig other;
    rig_open(&other, rig->backend);
    set_scene(rig, &the);
    set_scene(&other, &alien);
    for (int pass = 0; pass < 2; pass++) {
        rehearsing = pass == 0;
        rows_resume();
        rows();
        EXPECT_EQ(wrong_rows, 0);
    }
    strike_scene(&the);
    strike_scene(&alien);
    rig_close(&other);
}
