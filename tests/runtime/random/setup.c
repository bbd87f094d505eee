/* What a program has before its first step. */
#include "tests/runtime/random/program.h"

#include <inttypes.h>

enum {
    LEAST_WINDOW_FOR_REPEATS = 24
};

/* The program is all zero. */
void program_begin(struct program *program, struct rig *rig, struct census *census, uint64_t seed)
{
    program->rig = rig;
    program->census = census;
    program->random = seed;
    program->gate = (struct datum){.name = "gate", .contents = &program->contents[MAX_DATA]};
    program->seen_digests = caller_allocate(rig, MEMORY_PINNED, 0, MAX_DIGESTS);
    caller_store(rig, program->seen_digests, (const uint32_t[MAX_DIGESTS]){0});
}

/* Some of the machine's devices, in any order. */
static void draw_devices(struct program *program)
{
    struct rig *rig = program->rig;
    for (int device = 0; device < rig->devices; device++) {
        unsigned slot = draw(program, (uint32_t)device + 1);
        program->devices[device] = program->devices[slot];
        program->devices[slot] = device;
    }
    if (rig->devices > 0)
        program->device_count = 1 + draw(program, (uint32_t)rig->devices);
    for (unsigned i = 0; i < program->device_count; i++)
        narrate(program, "use device %d", program->devices[i]);

    /* A CUDA context belongs to the first part of a split GPU. */
    program->context_device = HOST;
    for (unsigned i = 0; i < program->device_count; i++)
        if (program->devices[i] % rig->split == 0)
            program->context_device = program->devices[i];
}

/* Room for a small datum or two, besides a large one or some blocks of composites. */
static void draw_tight_budget(struct program *program)
{
    uint64_t block;
    EXPECT_OK(berth_machine_granularity(program->rig->machine, &block));
    uint64_t bulk = program->has_composites ? block : 0;
    program->keep_room = one_in(program, 2) ? MAX_SMALL_BYTES + bulk : 0;
    program->task_room = MAX_SMALL_BYTES + 256 * draw(program, program->runs_ahead ? 32 : 12);
    if (program->has_large_data)
        program->task_room += one_in(program, 3) ? MAX_LARGE_BYTES / 2 : MAX_LARGE_BYTES;
    program->task_room += one_in(program, 4) ? 2 * bulk : bulk;
}

berth_context_desc draw_context(struct program *program)
{
    draw_devices(program);
    berth_context_desc desc = {.devices = program->device_count > 0 ? program->devices : NULL,
                               .device_count = program->device_count};
    desc.workers = 1 + draw(program, 3);
    bool replays = program->has_recordings || program->repeats;
    if (one_in(program, replays ? 4 : 2))
        desc.window = 1 + draw(program, program->runs_ahead || replays ? 64 : 12);
    if (program->repeats == UNBROKEN_REPEATS)
        desc.window = 0;
    else if (program->repeats && desc.window > 0)
        desc.window += LEAST_WINDOW_FOR_REPEATS;
    program->small_window = (unsigned)desc.window;
    if (one_in(program, 2))
        desc.streams = 1 + draw(program, 3);
    desc.launchers = desc.workers > 1 ? desc.workers : 0;
    program->task_room = program->keep_room = ROOMY;
    if (one_in(program, program->repeats ? 4 : 2)) {
        draw_tight_budget(program);
        /* Work goes into a graph only if its data fit all at once. */
        if (replays)
            program->task_room += MAX_SMALL_BYTES * draw(program, 4);
        desc.device_budget = program->task_room + program->keep_room;
    }
    narrate(program,
            "window %" PRIu64 ", streams %" PRIu64 ", workers %" PRIu64 ", budget %" PRIu64,
            desc.window, desc.streams, desc.workers, desc.device_budget);
    return desc;
}

void start_context(struct program *program, berth_context_desc desc)
{
    struct rig *rig = program->rig;
    rig_start(rig, desc);
    for (int group = 0; group < GROUPS; group++)
        EXPECT_OK(berth_group_create(rig->context, &program->groups[group]));
    EXPECT_OK(berth_data_create_token(rig->context, &program->gate.handle));
    for (int grid = 0; grid < GRIDS; grid++)
        draw_grid(program, &program->grids[grid]);
}
