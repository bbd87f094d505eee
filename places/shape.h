/* Checking shapes. */
#ifndef BERTH_PLACES_SHAPE_H
#define BERTH_PLACES_SHAPE_H

#include <berth/shape.h>

/* Fills in the strides that are zero, and gives the packed size and the span of the strided one. */
berth_status shape_resolve(berth_shape *shape, uint64_t *bytes, uint64_t *span_bytes);

#endif
