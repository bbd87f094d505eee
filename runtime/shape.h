/* Checking shapes and boxes. */
#ifndef BERTH_RUNTIME_SHAPE_H
#define BERTH_RUNTIME_SHAPE_H

#include "places/shape.h"
#include "scheduler/datum.h"

berth_status box_check(const berth_data *data, const berth_box *box);

enum box_size {
    BOX_EMPTY,
    BOX_PART,
    BOX_WHOLE
};

/* Converts a box that has been checked. */
enum box_size box_to_spans(const berth_data *data, const berth_box *box, struct span *spans);

#endif
