/* What a perceptron is to learn, and the same training without Berth. */
#ifndef EXAMPLES_MLP_LESSON_H
#define EXAMPLES_MLP_LESSON_H

#include <stdbool.h>
#include <stdint.h>

/* Every step goes through all the samples. The network is to halve its inputs. */
typedef struct lesson {
    uint64_t layers, width, micro_batches, steps;
    uint64_t samples; /* in a micro-batch */

    double rate;
    double *weights; /* layer after layer */
    double *inputs, *targets;
    double *losses; /* before each step, summed over all samples */
} lesson;

/* Makes the arrays for the sizes, or exits if they do not fit in memory. */
void lesson_prepare(lesson *work);
void lesson_free(lesson *work);

/* Whether the weights and losses are, but for rounding, those of training one sample at a time. */
bool lesson_matches_serial_run(const lesson *work);

#endif
