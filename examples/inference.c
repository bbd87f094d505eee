/* Batches go round the GPUs, which all read the same weights at a replicated place. Now and then
 * the host revises the weights, and the next batch broadcasts them. The bodies are in layer/. */
#include <berth/berth.h>
#include <stdlib.h>
#include <string.h>

#include "examples/common/command.h"
#include "examples/common/fleet.h"
#include "examples/common/memory_limit.h"
#include "examples/common/noise.h"
#include "examples/layer/layer.h"

typedef struct workload {
    uint64_t width, batches, update_every;
    int8_t *weights, *inputs;
    int32_t *outputs;
} workload;

static bool is_update_due(const workload *work, uint64_t batch)
{
    return batch > 0 && batch % work->update_every == 0;
}

static void infer(const fleet *node, const workload *work, berth_dep weights, uint64_t batch)
{
    uint64_t width = work->width, first = batch * BATCH_SIZE * width;
    berth_data *inputs, *outputs;
    command_check(berth_data_wrap(node->context, work->inputs + first,
                                  BERTH_SHAPE(int8_t, width, BATCH_SIZE), &inputs));
    command_check(berth_data_wrap(node->context, work->outputs + first,
                                  BERTH_SHAPE(int32_t, width, BATCH_SIZE), &outputs));
    command_check(BERTH_SUBMIT(node->context, .kind = &infer_kind,
                               .on = fleet_member(node, (uint32_t)(batch % node->members)),
                               BERTH_DEPS(weights, berth_read(inputs), berth_write(outputs)),
                               .cost.flops = 2.0 * BATCH_SIZE * (double)(width * width)));
    berth_data_destroy(inputs);
    berth_data_destroy(outputs);
}

static void serve(const fleet *node, const workload *work)
{
    berth_place everywhere;
    berth_data *weights;
    const berth_data_desc desc = {.name = "weights",
                                  .shape = BERTH_SHAPE(int8_t, work->width, work->width),
                                  .memory = work->weights,
                                  .pin = BERTH_ON};
    command_check(berth_place_replicated(node->machine, node->grid, BERTH_ALL_AXES, &everywhere));
    command_check(berth_data_define(node->context, &desc, &weights));

    for (uint64_t batch = 0; batch < work->batches; batch++) {
        if (is_update_due(work, batch))
            command_check(BERTH_SUBMIT(node->context, .kind = &revise_kind, .on = berth_exec_host(),
                                       BERTH_DEPS(berth_update(weights))));
        infer(node, work, berth_at(berth_read(weights), everywhere), batch);
    }
    command_check(berth_context_wait(node->context));
}

static void reset_weights(const workload *work)
{
    fill_with_noise(work->weights, work->width * work->width, 1);
}

static bool matches_serial_run(const workload *work)
{
    uint64_t count = BATCH_SIZE * work->width;
    int32_t *expected = allocate_or_exit(count, sizeof *expected);
    bool same = true;
    reset_weights(work);
    for (uint64_t batch = 0; same && batch < work->batches; batch++) {
        if (is_update_due(work, batch))
            layer_revise(work->width, work->weights);
        layer_infer(work->width, work->weights, work->inputs + batch * count, expected);
        same = memcmp(expected, work->outputs + batch * count, count * sizeof *expected) == 0;
    }
    free(expected);
    return same;
}

static bool parse(workload *work, int argc, char **argv)
{
    const command_option options[] = {
        {"width", "N", "inputs and outputs of the layer (default 2048)", .count = &work->width},
        {"batches", "N", "batches of 8 samples (default 48)", .count = &work->batches},
        {"update-every", "N", "batches between updates of the weights (default 16)",
         .count = &work->update_every},
        {0},
    };
    const command program = {
        .name = "inference",
        .summary = "Runs batches through a layer of a network on all the GPUs, or else on CPUs,\n"
                   "while its weights change, and checks every output against a serial run.",
        .options = options,
    };
    bool json = command_parse(&program, argc, argv);
    if (work->width > WIDEST_LAYER)
        command_refuse("--width takes at most %d", WIDEST_LAYER);
    return json;
}

static void allocate(workload *work, const fleet *node)
{
    uint64_t weight_bytes = work->width * work->width, per_batch = BATCH_SIZE * work->width;
    double copies = node->simulated ? 1 + node->members : 1;
    double batch_bytes = (double)per_batch * (sizeof *work->inputs + sizeof *work->outputs);
    require_memory(copies * (double)weight_bytes + (double)work->batches * batch_bytes,
                   "the workload");
    work->weights = allocate_or_exit(weight_bytes, sizeof *work->weights);
    work->inputs = allocate_or_exit(work->batches * per_batch, sizeof *work->inputs);
    work->outputs = allocate_or_exit(work->batches * per_batch, sizeof *work->outputs);
    reset_weights(work);
    fill_with_noise(work->inputs, work->batches * per_batch, 2);
}

int main(int argc, char **argv)
{
    workload work = {.width = 2048, .batches = 48, .update_every = 16};
    bool json = parse(&work, argc, argv);
    fleet node = fleet_open(infer_kind.cuda != NULL);
    allocate(&work, &node);

    double start = berth_machine_now(node.machine);
    serve(&node, &work);
    double seconds = berth_machine_now(node.machine) - start;
    fleet_close(&node);

    bool verified = matches_serial_run(&work);
    free(work.weights);
    free(work.inputs);
    free(work.outputs);

    report out = report_begin(json);
    report_fleet(&out, &node);
    report_count(&out, "width", work.width);
    report_count(&out, "batches", work.batches);
    report_count(&out, "updates", (work.batches - 1) / work.update_every);
    report_seconds(&out, "seconds", seconds, &node);
    report_verdict(&out, &node, verified);
}
