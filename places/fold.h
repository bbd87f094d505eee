/* Berth's own kernels, which fold one array of numbers into another, and their twins in C. */
#ifndef BERTH_PLACES_FOLD_H
#define BERTH_PLACES_FOLD_H

#include "places/copy.h"

#include <berth/reduction.h>

enum {
    FOLD_PTX_BYTES = 2048
};

struct fold {
    berth_reduce_op op;
    berth_scalar scalar;
    bool fresh; /* the destination holds nothing yet, and counts as the identity */
};

uint64_t scalar_bytes(berth_scalar scalar);

/* BERTH_SCALAR_OF_SHAPE if the type is none of them. */
berth_scalar scalar_of(berth_dtype dtype);

/* These fold `from` into `to`, unless the two are one: then a fresh one is only set. The second
 * compiles its kernel on first use. */
void fold_on_host(struct fold fold, const struct box_copy *box);
berth_status fold_async(berth_machine *machine, struct fold fold, const struct box_copy *box,
                        CUstream stream);

void fold_write_ptx(struct fold fold, char text[FOLD_PTX_BYTES]);

/* For the machine's destruction. */
void folds_unload(berth_machine *machine);

#endif
