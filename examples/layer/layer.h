/* One dense layer of a quantised network. It works in integers, so the order of a sum cannot change
 * the result. */
#ifndef EXAMPLES_LAYER_LAYER_H
#define EXAMPLES_LAYER_LAYER_H

#include <berth/berth.h>

#include "examples/common/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    BATCH_SIZE = 8,
    WIDEST_LAYER = 1 << 16 /* so that a sum of products fits 32 bits */
};

/* Reads width x width weights and width x BATCH_SIZE inputs, and writes as many outputs. */
extern const berth_kind infer_kind;

/* Updates the weights, on the host. */
extern const berth_kind revise_kind;

berth_status infer_on_cuda(berth_task *task);

/* What those tasks do, without Berth. */
void layer_infer(uint64_t width, const int8_t *weights, const int8_t *inputs, int32_t *outputs);
void layer_revise(uint64_t width, int8_t *weights);

#ifdef __cplusplus
}
#endif

#endif
