/* Checking shapes and boxes. */
#ifndef BERTH_RUNTIME_SHAPE_H
#define BERTH_RUNTIME_SHAPE_H

#include "scheduler/datum.h"

/* Fills in the strides that are zero, and gives the packed size and the span of the strided one. */
berth_status shape_resolve(berth_shape *shape, uint64_t *bytes, uint64_t *span_bytes);

berth_status box_check(const berth_data *data, const berth_box *box);

enum box_size {
    BOX_EMPTY,
    BOX_PART,
    BOX_WHOLE
};

/* Converts a box that has been checked. */
enum box_size box_to_spans(const berth_data *data, const berth_box *box, struct span *spans);

#endif
