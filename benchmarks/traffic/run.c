#include "benchmarks/traffic/run.h"

#include <berth/sim.h>

#include <stdlib.h>
#include <string.h>

#include "benchmarks/traffic/mix.h"
#include "examples/common/command.h"
#include "examples/common/memory_limit.h"
#include "examples/common/noise.h"

typedef struct run {
    const graph *program;
    const run_settings *settings;
    uint64_t part_bytes;
    uint64_t *offsets; /* of each tile in bytes. Those with a home come first. */
    uint64_t home_bytes, all_bytes;
    berth_context *context;
    berth_exec on;
    berth_data **data;
} run;

static void mix_whole(const mix *job)
{
    for (uint32_t part = 0; part < job->parts[0]; part++)
        mix_part(job, part, 0, 1);
}

static berth_status mix_on_cpu(berth_task *task)
{
    mix job = mix_of_task(task);
    mix_whole(&job);
    return BERTH_OK;
}

static const berth_kind mix_kind = {
    .name = "mix", .cuda = CUDA_BODY(mix_on_cuda), .cpu = mix_on_cpu};

static void lay_out(run *self, bool temporary)
{
    for (uint32_t i = 0; i < self->program->tile_count; i++) {
        const graph_tile *tile = &self->program->tiles[i];
        if (tile->temporary == temporary) {
            self->offsets[i] = self->all_bytes;
            self->all_bytes += tile->parts * self->part_bytes;
        }
    }
}

static mix describe(const run *self, uint32_t task)
{
    const graph_task *used = &self->program->tasks[task];
    mix job = {.count = used->count,
               .salt = task,
               .overwrites = graph_creates(self->program, task, used->tiles[0]),
               .part_words = self->part_bytes / sizeof(uint32_t),
               .nanoseconds = (uint64_t)(self->settings->task_seconds * 1e9)};
    for (uint32_t i = 0; i < used->count; i++)
        job.parts[i] = self->program->tiles[used->tiles[i]].parts;
    return job;
}

static bool matches_serial_run(const run *self, const void *homes)
{
    char *memory = allocate_or_exit(self->all_bytes, 1);
    fill_with_noise(memory, self->home_bytes, 1);
    for (uint32_t task = 0; task < self->program->task_count; task++) {
        mix job = describe(self, task);
        for (uint32_t i = 0; i < job.count; i++)
            job.tiles[i] = (void *)(memory + self->offsets[self->program->tasks[task].tiles[i]]);
        mix_whole(&job);
    }
    bool same = memcmp(memory, homes, self->home_bytes) == 0;
    free(memory);
    return same;
}

static berth_shape shape_of(const run *self, uint32_t tile)
{
    uint64_t bytes = self->program->tiles[tile].parts * self->part_bytes;
    return BERTH_SHAPE(char, bytes);
}

static void submit(run *self, uint32_t task)
{
    const graph_task *used = &self->program->tasks[task];
    mix job = describe(self, task);
    berth_data **output = &self->data[used->tiles[0]];
    if (job.overwrites)
        command_check(berth_data_create(self->context, shape_of(self, used->tiles[0]), output));

    berth_dep deps[1 + MOST_INPUTS] = {job.overwrites ? berth_write(*output)
                                                      : berth_update(*output)};
    for (uint32_t i = 1; i < used->count; i++)
        deps[i] = berth_read(self->data[used->tiles[i]]);
    double hint = self->settings->hinted ? self->settings->task_seconds : 0;
    command_check(BERTH_SUBMIT(self->context, .kind = &mix_kind, .on = self->on, BERTH_ARGS(job),
                               .deps = deps, .dep_count = used->count, .cost.seconds = hint));
    if (used->awaited)
        command_check(berth_data_wait(*output));

    for (uint32_t i = 0; i < used->count; i++)
        if (graph_destroys(self->program, task, used->tiles[i]))
            berth_data_destroy(self->data[used->tiles[i]]);
}

static void wrap_submit_wait(run *self, char *homes)
{
    for (uint32_t i = 0; i < self->program->tile_count; i++)
        if (!self->program->tiles[i].temporary)
            command_check(berth_data_wrap(self->context, homes + self->offsets[i],
                                          shape_of(self, i), &self->data[i]));
    for (uint32_t task = 0; task < self->program->task_count; task++)
        submit(self, task);
    command_check(berth_context_wait(self->context));
}

/* A device that was still starting would add to the time, and would let submission get ahead. */
static void warm_up(const run *self)
{
    berth_data *datum = NULL;
    mix job = {.parts = {1}, .count = 1, .overwrites = true, .part_words = 1};
    command_check(berth_data_create(self->context, BERTH_SHAPE(uint32_t, 1), &datum));
    command_check(BERTH_SUBMIT(self->context, .kind = &mix_kind, .on = self->on, BERTH_ARGS(job),
                               BERTH_DEPS(berth_write(datum))));
    berth_data_destroy(datum);
    command_check(berth_context_wait(self->context));
    command_check(berth_context_trim(self->context));
}

/* Returns whether the tasks are to run on a device. */
static bool open_context(run *self)
{
    static const int first = 0;
    const run_settings *settings = self->settings;
    berth_machine_info info;
    command_check(berth_machine_query(settings->machine, &info));
    bool on_device = info.devices > 0 && (mix_kind.cuda || strcmp(info.driver, "sim") == 0);
    berth_context_desc desc = {.machine = settings->machine,
                               .devices = on_device ? &first : NULL,
                               .device_count = on_device,
                               .device_budget = ROOM_TILES * settings->tile_bytes,
                               .window = settings->window};
    command_check(berth_context_create(&desc, &self->context));
    self->on = on_device ? berth_exec_device(first) : berth_exec_host();
    return on_device;
}

static run_result measure(run *self, char *homes)
{
    berth_machine *machine = self->settings->machine;
    run_result result = {.on_device = open_context(self)};
    warm_up(self);
    double start = berth_machine_now(machine);
    wrap_submit_wait(self, homes);
    result.seconds = berth_machine_now(machine) - start;
    result.verified = matches_serial_run(self, homes);

    berth_counters counters;
    command_check(berth_context_counters(self->context, &counters));
    double tile_bytes = (double)self->settings->tile_bytes;
    result.tiles_up = (double)counters.bytes_up / tile_bytes;
    result.tiles_down = (double)counters.bytes_down / tile_bytes;
    result.peak_tiles = (double)counters.peak_device_bytes / tile_bytes;
    command_check(berth_context_destroy(self->context));
    command_check(berth_sim_check(machine));
    return result;
}

run_result run_graph(const graph *program, const run_settings *settings)
{
    run self = {.program = program,
                .settings = settings,
                .part_bytes = settings->tile_bytes / TILE_PARTS,
                .offsets = allocate_or_exit(program->tile_count, sizeof *self.offsets),
                .data = allocate_or_exit(program->tile_count, sizeof(berth_data *))};
    lay_out(&self, false);
    self.home_bytes = self.all_bytes;
    lay_out(&self, true);
    require_memory(2 * (double)self.all_bytes, "a workload with tiles of this size");

    berth_resource *host = NULL;
    berth_buffer homes;
    command_check(berth_place_resource(settings->machine, berth_place_host(), &host));
    command_check(berth_buffer_create(host, self.home_bytes, 1, &homes));
    fill_with_noise(homes.address, homes.bytes, 1);
    run_result result = measure(&self, homes.address);
    command_check(berth_buffer_destroy(&homes));
    free(self.data);
    free(self.offsets);
    return result;
}
