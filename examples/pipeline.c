/* Trains a network whose layers are spread over the GPUs. The program takes one micro-batch at a
 * time, forward and then back. The pipeline comes of the dependencies: a GPU starts on the next
 * micro-batch while the others have the last. The bodies are in mlp/. */
#include <berth/berth.h>
#include <stdio.h>
#include <stdlib.h>

#include "examples/common/command.h"
#include "examples/common/fleet.h"
#include "examples/common/memory_limit.h"
#include "examples/mlp/lesson.h"
#include "examples/mlp/mlp.h"

typedef struct layer {
    berth_exec on;
    berth_data *weights, *gradient;
    berth_data *inputs; /* of the micro-batch at hand */
} layer;

typedef struct network {
    berth_context *context;
    const lesson *work;
    layer *layers;
    berth_tiling *inputs, *targets; /* a tile for each micro-batch */
    berth_cost product;             /* of weights and a micro-batch */
} network;

/* With null for `memory`, it has only a shape. */
static berth_data *define(const network *net, const char *what, uint64_t number, berth_shape shape,
                          void *memory)
{
    char name[64];
    berth_data *data;
    (void)snprintf(name, sizeof name, "%s %llu", what, (unsigned long long)number);
    const berth_data_desc desc = {.name = name, .shape = shape, .memory = memory};
    command_check(berth_data_define(net->context, &desc, &data));
    return data;
}

static berth_data *new_temporary(const network *net, const char *what, uint64_t number)
{
    return define(net, what, number, BERTH_SHAPE(double, net->work->width, net->work->samples),
                  NULL);
}

static berth_tiling *wrap_micro_batches(const network *net, const char *name, void *memory)
{
    const lesson *work = net->work;
    const berth_data_desc desc = {
        .name = name,
        .shape = BERTH_SHAPE(double, work->width, work->micro_batches * work->samples),
        .memory = memory,
        .read_only = BERTH_ON};
    const berth_tiling_desc cuts = {.axis[1].extent = work->samples};
    berth_data *batch;
    berth_tiling *tiles;
    command_check(berth_data_define(net->context, &desc, &batch));
    command_check(berth_data_split(batch, &cuts, &tiles));
    return tiles;
}

/* Each member of the fleet gets a run of layers. */
static network lay_out(const fleet *node, const lesson *work)
{
    uint64_t width = work->width;
    const berth_shape square = BERTH_SHAPE(double, width, width);
    network net = {.context = node->context,
                   .work = work,
                   .layers = allocate_or_exit(work->layers, sizeof(layer)),
                   .product.flops = 2 * (double)(width * width) * (double)work->samples};
    for (uint64_t i = 0; i < work->layers; i++)
        net.layers[i] = (layer){
            .on = fleet_member(node, (uint32_t)(i * node->members / work->layers)),
            .weights = define(&net, "weights", i, square, work->weights + i * width * width),
            .gradient = define(&net, "gradient", i, square, NULL)};
    net.inputs = wrap_micro_batches(&net, "inputs", work->inputs);
    net.targets = wrap_micro_batches(&net, "targets", work->targets);
    return net;
}

/* Returns the last layer's deltas. */
static berth_data *go_forward(const network *net, uint64_t micro_batch, berth_data *loss)
{
    uint64_t last = net->work->layers - 1;
    berth_data *values = berth_tiling_tile(net->inputs, micro_batch);
    for (uint64_t i = 0; i <= last; i++) {
        layer *each = &net->layers[i];
        each->inputs = values;
        values = new_temporary(net, "outputs", i);
        command_check(BERTH_SUBMIT(
            net->context, .kind = &forward_kind, .on = each->on, .cost = net->product,
            BERTH_DEPS(berth_read(each->inputs), berth_read(each->weights), berth_write(values))));
    }

    berth_data *targets = berth_tiling_tile(net->targets, micro_batch);
    berth_data *deltas = new_temporary(net, "deltas", last);
    command_check(BERTH_SUBMIT(net->context, .kind = &compare_kind, .on = net->layers[last].on,
                               BERTH_DEPS(berth_read(values), berth_read(targets),
                                          berth_write(deltas), berth_reduce(loss))));
    berth_data_destroy(values);
    return deltas;
}

/* Temporaries are destroyed as their last task is submitted, so that their memory is reused. */
static void go_back(const network *net, berth_data *deltas)
{
    for (uint64_t i = net->work->layers; i-- > 0;) {
        const layer *each = &net->layers[i];
        berth_data *previous = i > 0 ? new_temporary(net, "deltas", i - 1) : NULL;
        if (previous)
            command_check(BERTH_SUBMIT(
                net->context, .kind = &backward_kind, .on = each->on, .cost = net->product,
                BERTH_DEPS(berth_read(each->inputs), berth_read(each->weights), berth_read(deltas),
                           berth_write(previous))));
        command_check(BERTH_SUBMIT(net->context, .kind = &accumulate_kind, .on = each->on,
                                   .cost = net->product,
                                   BERTH_DEPS(berth_read(each->inputs), berth_read(deltas),
                                              berth_update(each->gradient))));
        berth_data_destroy(each->inputs); /* which ignores the first layer's, a tile */
        berth_data_destroy(deltas);
        deltas = previous;
    }
}

static void train(const network *net, uint64_t step)
{
    const lesson *work = net->work;
    const layer *first = net->layers, *end = first + work->layers;
    const double zero = 0;
    for (const layer *each = first; each < end; each++)
        command_check(berth_data_fill(each->gradient, BERTH_CONST_VIEW(zero),
                                      &(berth_operation_desc){.on = each->on}));

    berth_data *loss = define(net, "loss", step, BERTH_SHAPE(double, 1), &work->losses[step]);
    command_check(berth_data_reduce_by(loss, BERTH_REDUCE_SUM, BERTH_FLOAT64));
    for (uint64_t micro_batch = 0; micro_batch < work->micro_batches; micro_batch++)
        go_back(net, go_forward(net, micro_batch, loss));
    berth_data_destroy(loss); /* it still goes home */

    for (const layer *each = first; each < end; each++)
        command_check(BERTH_SUBMIT(
            net->context, .kind = &descend_kind, .on = each->on, BERTH_ARGS(work->rate),
            BERTH_DEPS(berth_read(each->gradient), berth_update(each->weights))));
}

static bool parse(lesson *work, int argc, char **argv)
{
    const command_option options[] = {
        {"layers", "N", "layers of the network (default 8)", .count = &work->layers},
        {"width", "N", "inputs and outputs of each (default 128)", .count = &work->width},
        {"micro-batches", "N", "micro-batches in a step (default 16)",
         .count = &work->micro_batches},
        {"samples", "N", "samples in a micro-batch (default 8)", .count = &work->samples},
        {"steps", "N", "updates of the weights (default 10)", .count = &work->steps},
        {0},
    };
    const command program = {
        .name = "pipeline",
        .summary = "Trains a network whose layers are spread over all the GPUs, or else on CPUs,\n"
                   "and checks its weights and losses against a serial run.",
        .options = options,
    };
    return command_parse(&program, argc, argv);
}

int main(int argc, char **argv)
{
    lesson work = {.layers = 8, .width = 128, .micro_batches = 16, .samples = 8, .steps = 10};
    bool json = parse(&work, argc, argv);
    fleet node = fleet_open(forward_kind.cuda != NULL);
    lesson_prepare(&work);

    double start = berth_machine_now(node.machine);
    network net = lay_out(&node, &work);
    for (uint64_t step = 0; step < work.steps; step++)
        train(&net, step);
    command_check(berth_context_wait(node.context));
    double seconds = berth_machine_now(node.machine) - start;
    fleet_close(&node);
    free(net.layers);

    bool verified = lesson_matches_serial_run(&work);
    report out = report_begin(json);
    report_fleet(&out, &node);
    report_count(&out, "layers", work.layers);
    report_count(&out, "width", work.width);
    report_count(&out, "micro_batches", work.micro_batches);
    report_count(&out, "samples", work.samples);
    report_count(&out, "steps", work.steps);
    report_number(&out, "first_loss", work.losses[0], 6, NULL);
    report_number(&out, "last_loss", work.losses[work.steps - 1], 6, NULL);
    report_seconds(&out, "seconds", seconds, &node);
    lesson_free(&work);
    report_verdict(&out, &node, verified);
}
