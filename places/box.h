/* A caller's box copy, checked, with its defaults settled and its widths in bytes. */
#ifndef BERTH_PLACES_BOX_H
#define BERTH_PLACES_BOX_H

#include "places/copy.h"

#include <berth/copy.h>

struct box_end {
    const berth_array *array;
    uint64_t x, y, z; /* of the box in the array */

    char *corner; /* of the box in linear memory, if there is no array */
    uint64_t pitch, slice_pitch;
};

struct box {
    struct box_end to, from;
    uint64_t width, height, depth;
};

/* On success the box lies within both ends. */
berth_status box_read(const berth_copy_desc *desc, struct box *box);

/* The bytes from a linear end's corner to just past the box. */
uint64_t box_span(const struct box *box, const struct box_end *end);

/* For a box with no array. */
struct box_copy box_as_copy(const struct box *box);

#endif
