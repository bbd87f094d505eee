/* Copies between pageable memory and a device, through pinned chunks: the CPU fills or drains one
 * while the copy engine moves another. One thread uses a staging area at a time. */
#ifndef BERTH_PLACES_STAGING_H
#define BERTH_PLACES_STAGING_H

#include "places/copy.h"

enum {
    STAGING_CHUNKS = 2
};

/* Set `device` and `stream`, and zero the rest. The chunks are made at first use. */
struct staging {
    struct device *device;
    CUstream stream;
    char *memory;
    struct chunk {
        CUevent moved;
        bool busy;
        struct plane
            drain; /* what is left to do on the host once it has moved; no rows if nothing */
    } chunks[STAGING_CHUNKS];
};

/* Blocks until the bytes have arrived. The device must be current. */
CUresult staging_copy(struct staging *staging, const struct box_copy *copy, bool upload);

void staging_close(struct staging *staging);

#endif
