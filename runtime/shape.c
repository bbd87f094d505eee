#include "runtime/shape.h"

#include <inttypes.h>

berth_status box_check(const berth_data *data, const berth_box *box)
{
    if (box->rank > data->rank)
        return FAIL(BERTH_ERROR_INVALID, "the box has rank %" PRIu64 ", but the datum has rank %d",
                    box->rank, data->rank);
    for (uint64_t axis = box->rank; axis < BERTH_MAX_RANK; axis++)
        if (box->origin[axis] || box->extent[axis])
            return FAIL(BERTH_ERROR_INVALID,
                        "the box sets axis %" PRIu64 ", but its `rank` is %" PRIu64, axis,
                        box->rank);
    for (unsigned axis = 0; axis < box->rank; axis++) {
        uint64_t extent = data->axes[axis].extent;
        if (box->origin[axis] > extent || box->extent[axis] > extent - box->origin[axis])
            return FAIL(BERTH_ERROR_INVALID,
                        "the box takes %" PRIu64 " elements from %" PRIu64
                        " along axis %u, but the datum has %" PRIu64,
                        box->extent[axis], box->origin[axis], axis, extent);
    }
    return BERTH_OK;
}

enum box_size box_to_spans(const berth_data *data, const berth_box *box, struct span *spans)
{
    bool empty = false;
    bool whole = true;
    for (unsigned axis = 0; axis < data->rank; axis++) {
        spans[axis] = box_span(data, NULL, axis);
        if (axis >= box->rank)
            continue;
        spans[axis] = (struct span){box->origin[axis], box->origin[axis] + box->extent[axis]};
        empty |= box->extent[axis] == 0;
        whole &= box->extent[axis] == data->axes[axis].extent;
    }
    if (whole)
        return BOX_WHOLE;
    return empty || data->bytes == 0 ? BOX_EMPTY : BOX_PART;
}
