/* The memory of a composite place: physical allocations on several members, mapped side by side. */
#ifndef BERTH_PLACES_COMPOSITE_MOSAIC_H
#define BERTH_PLACES_COMPOSITE_MOSAIC_H

#include "places/algebra/compound.h"

#include <berth/place_algebra.h>

/* Neighbouring blocks in one memory. */
struct tessera {
    uint64_t offset, bytes;
    int device; /* BERTH_ORDINAL_HOST on the host */
    int node;   /* NO_NODE on a device */
};

/* The layout of one shape at one composite place. It never changes. */
struct mosaic {
    const struct composite *composite;
    uint64_t block_bytes;
    uint64_t bytes; /* in whole blocks */
    size_t count;
    struct tessera tesserae[]; /* in order of offset, with no gaps */
};

/* For a shape that is not empty, which it checks. Calls the partition's `owner`. Give the result
 * back with free(). */
berth_status mosaic_plan(const struct composite *composite, const berth_shape *shape,
                         struct mosaic **mosaic);

/* Every device of the grid can then address all of it, and the CPU the host's parts. Starts those
 * devices, needs nothing current, and undoes everything if it fails. */
berth_status mosaic_map(const struct mosaic *mosaic, void **address);

/* Lets a device that is no member address the host's parts. It costs nothing for a member. */
berth_status mosaic_admit(const struct mosaic *mosaic, void *address, const struct device *device);

/* All work on the memory must have finished. */
berth_status mosaic_unmap(const struct mosaic *mosaic, void *address);

#endif
