/* Copies between pageable memory and a device, through pinned chunks. One CPU cannot keep a bus
 * busy, so a large copy is dealt out in pieces to several hands. Each has two chunks, and fills or
 * drains one while the copy engine moves the other. One thread calls a staging area at a time. */
#ifndef BERTH_PLACES_STAGING_H
#define BERTH_PLACES_STAGING_H

#include "places/copy.h"

enum {
    STAGING_CHUNKS = 2,
    STAGING_HANDS = 8
};

/* The first hand is the calling thread. Threads and chunks are made when first needed. */
struct hand {
    struct staging *staging;
    char *memory;
    struct chunk {
        CUevent moved;
        bool busy;
        struct plane drain; /* what is left to do on the host once it has moved, if it has rows */
    } chunks[STAGING_CHUNKS];
    CUresult result;

    bool has_thread;
    pthread_t thread;
    atomic_bool called;
    struct bell bell;
};

/* Set `device` and `stream`, and zero the rest. */
struct staging {
    struct device *device;
    CUstream stream;
    struct hand hands[STAGING_HANDS];

    /* The copy under way; null tells the hands to end. */
    const struct box_copy *copy;
    bool upload;
    uint64_t piece_bytes;
    _Atomic uint64_t next_piece;
    struct bell hand_done;
};

/* Blocks until the bytes have arrived. The device must be current. */
CUresult staging_copy(struct staging *staging, const struct box_copy *copy, bool upload);

void staging_close(struct staging *staging);

#endif
