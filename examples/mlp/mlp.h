/* A multilayer perceptron whose layers all have one width: its kinds of task, and their arithmetic.
 *
 * Weights are width x width, with a row for each output. A layer's inputs, outputs and deltas are
 * width x samples. A delta is the slope of the loss against a neuron's sum, before its tanh. */
#ifndef EXAMPLES_MLP_MLP_H
#define EXAMPLES_MLP_MLP_H

#include <berth/berth.h>
#include <math.h>

#include "examples/common/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each lists its dependencies. */
extern const berth_kind forward_kind;    /* inputs, weights -> outputs */
extern const berth_kind compare_kind;    /* outputs, targets -> deltas, and adds to the loss */
extern const berth_kind backward_kind;   /* inputs, weights, deltas -> the previous layer's */
extern const berth_kind accumulate_kind; /* inputs, deltas -> adds to the gradient */
extern const berth_kind descend_kind;    /* gradient -> updates the weights; takes the rate */

berth_status forward_on_cuda(berth_task *task);
berth_status compare_on_cuda(berth_task *task);
berth_status backward_on_cuda(berth_task *task);
berth_status accumulate_on_cuda(berth_task *task);
berth_status descend_on_cuda(berth_task *task);

#ifdef __cplusplus
}
#endif

/* What any of those tasks is given. The extents are those of its first dependency. */
typedef struct operands {
    uint64_t width, samples;
    double *dep[4];
} operands;

static inline operands operands_of(const berth_task *task)
{
    operands of = {berth_task_extent(task, 0, 0), berth_task_extent(task, 0, 1), {NULL}};
    for (size_t dep = 0; dep < 4; dep++)
        of.dep[dep] = (double *)berth_task_data(task, dep);
    return of;
}

/* The rest each compute element `i` of what the task writes. */

static inline ANYWHERE double dot(uint64_t count, const double *a, uint64_t a_stride,
                                  const double *b, uint64_t b_stride)
{
    double sum = 0;
    for (uint64_t k = 0; k < count; k++)
        sum += a[k * a_stride] * b[k * b_stride];
    return sum;
}

static inline ANYWHERE void forward_at(operands of, uint64_t i)
{
    const double *inputs = of.dep[0] + i / of.width * of.width;
    const double *row = of.dep[1] + i % of.width * of.width;
    of.dep[2][i] = tanh(dot(of.width, row, 1, inputs, 1));
}

/* Returns the element's part of the loss. */
static inline ANYWHERE double compare_at(operands of, uint64_t i)
{
    double output = of.dep[0][i], error = output - of.dep[1][i];
    of.dep[2][i] = error * (1 - output * output);
    return error * error / 2;
}

static inline ANYWHERE void backward_at(operands of, uint64_t i)
{
    const double input = of.dep[0][i], *column = of.dep[1] + i % of.width;
    const double *deltas = of.dep[2] + i / of.width * of.width;
    of.dep[3][i] = dot(of.width, column, of.width, deltas, 1) * (1 - input * input);
}

static inline ANYWHERE void accumulate_at(operands of, uint64_t i)
{
    const double *inputs = of.dep[0] + i % of.width, *deltas = of.dep[1] + i / of.width;
    of.dep[2][i] += dot(of.samples, inputs, of.width, deltas, of.width);
}

static inline ANYWHERE void descend_at(operands of, uint64_t i, double rate)
{
    of.dep[1][i] -= rate * of.dep[0][i];
}

#endif
