#include "examples/mlp/lesson.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "examples/common/memory_limit.h"
#include "examples/common/noise.h"

static const double RATE_PER_BATCH = 0.05;
static const double TOLERANCE = 1e-10;

/* Spread evenly between -bound and bound. */
static double *new_noise(uint64_t count, double bound, uint64_t seed)
{
    double *values = allocate_or_exit(count, sizeof *values);
    fill_with_noise(values, count * sizeof *values, seed);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        values[i] = bound * ((double)bits * 0x1p-63 - 1);
    }
    return values;
}

static uint64_t weight_count(const lesson *work)
{
    return work->layers * work->width * work->width;
}

/* At this scale a layer's sums vary as much as its inputs. */
static double *new_weights(const lesson *work)
{
    return new_noise(weight_count(work), sqrt(3 / (double)work->width), 1);
}

void lesson_prepare(lesson *work)
{
    /* Four times over, for gradients, deltas, the serial run and a simulator's devices. */
    double width = (double)work->width, layers = (double)work->layers;
    double batch = (double)work->micro_batches * (double)work->samples;
    require_memory(
        4 * sizeof(double) *
            (layers * width * width + (layers + 1) * width * batch + (double)work->steps),
        "the network");

    uint64_t count = work->micro_batches * work->samples * work->width;
    work->rate = RATE_PER_BATCH / batch;
    work->weights = new_weights(work);
    work->inputs = new_noise(count, 1, 2);
    work->targets = new_noise(count, 0.5, 2);
    work->losses = allocate_or_exit(work->steps, sizeof *work->losses);
}

void lesson_free(lesson *work)
{
    free(work->weights);
    free(work->inputs);
    free(work->targets);
    free(work->losses);
}

typedef struct learner {
    double *weights, *gradient;
    double *values, *slopes; /* at each of the layers + 1 boundaries */
} learner;

/* Adds one sample to the gradient, and returns its loss. */
static double learn_from(const lesson *work, const learner *net, uint64_t sample)
{
    uint64_t n = work->width, neurons = work->layers * n;
    memcpy(net->values, work->inputs + sample * n, n * sizeof(double));
    for (uint64_t first = 0; first < neurons; first += n) {
        for (uint64_t neuron = first; neuron < first + n; neuron++) {
            double sum = 0;
            for (uint64_t i = 0; i < n; i++)
                sum += net->weights[neuron * n + i] * net->values[first + i];
            net->values[n + neuron] = tanh(sum);
        }
    }

    double loss = 0;
    memset(net->slopes, 0, neurons * sizeof(double));
    for (uint64_t i = 0; i < n; i++) {
        double error = net->values[neurons + i] - work->targets[sample * n + i];
        net->slopes[neurons + i] = error;
        loss += error * error / 2;
    }

    for (uint64_t end = neurons; end > 0; end -= n) {
        for (uint64_t first = end - n, neuron = first; neuron < end; neuron++) {
            double output = net->values[n + neuron];
            double delta = net->slopes[n + neuron] * (1 - output * output);
            for (uint64_t i = 0; i < n; i++) {
                net->gradient[neuron * n + i] += delta * net->values[first + i];
                net->slopes[first + i] += delta * net->weights[neuron * n + i];
            }
        }
    }
    return loss;
}

static bool is_close(double value, double expected)
{
    return fabs(value - expected) <= TOLERANCE * (1 + fabs(expected));
}

bool lesson_matches_serial_run(const lesson *work)
{
    uint64_t weights = weight_count(work), values = (work->layers + 1) * work->width;
    const learner net = {.weights = new_weights(work),
                         .gradient = allocate_or_exit(weights, sizeof(double)),
                         .values = allocate_or_exit(values, sizeof(double)),
                         .slopes = allocate_or_exit(values, sizeof(double))};
    bool same = true;
    for (uint64_t step = 0; step < work->steps; step++) {
        double loss = 0;
        memset(net.gradient, 0, weights * sizeof(double));
        for (uint64_t sample = 0; sample < work->micro_batches * work->samples; sample++)
            loss += learn_from(work, &net, sample);
        for (uint64_t i = 0; i < weights; i++)
            net.weights[i] -= work->rate * net.gradient[i];
        same = same && is_close(work->losses[step], loss);
    }
    for (uint64_t i = 0; i < weights; i++)
        same = same && is_close(work->weights[i], net.weights[i]);

    free(net.weights);
    free(net.gradient);
    free(net.values);
    free(net.slopes);
    return same;
}
