/* Reading the kind of a place, which a caller may have filled in by hand. */
#ifndef BERTH_PLACES_ALGEBRA_KINDS_H
#define BERTH_PLACES_ALGEBRA_KINDS_H

#include "places/algebra/compound.h"

#include <berth/place_algebra.h>

/* Invalid for a kind that is none, and for one that lacks its detail. */
static inline berth_place_kind place_kind(berth_place place)
{
    switch (place.kind) {
    case BERTH_PLACE_GREEN:
    case BERTH_PLACE_CUDA_CONTEXT:
    case BERTH_PLACE_COMPOSITE:
    case BERTH_PLACE_REPLICATED:
    case BERTH_PLACE_USER:
        return place.detail ? place.kind : BERTH_PLACE_INVALID;
    default:
        return (unsigned)place.kind < BERTH_PLACE_INVALID ? place.kind : BERTH_PLACE_INVALID;
    }
}

/* Whether it is the memory of `place.device`, by any of Berth's names for that. */
static inline bool place_is_on_device(berth_place place)
{
    berth_place_kind kind = place_kind(place);
    return kind == BERTH_PLACE_DEVICE || kind == BERTH_PLACE_GREEN ||
           kind == BERTH_PLACE_CUDA_CONTEXT || kind == BERTH_PLACE_DOMAIN;
}

/* Where a user-defined place says that its memory lies. Any other place is itself. */
static inline berth_place place_declared(berth_place place)
{
    return place_kind(place) == BERTH_PLACE_USER ? ((const berth_resource *)place.detail)->place
                                                 : place;
}

/* The grid of a composite or replicated place, or null. */
const struct grid *place_grid(berth_place place);

/* Null for any other execution place. */
static inline const struct grid *exec_grid(berth_exec exec)
{
    return exec.kind == BERTH_EXEC_GRID ? exec.detail : NULL;
}

static inline const struct site *exec_site(berth_exec exec)
{
    return exec.kind == BERTH_EXEC_GREEN || exec.kind == BERTH_EXEC_CUDA_CONTEXT ? exec.detail
                                                                                 : NULL;
}

/* For messages: FAIL(status, "%s is full", place_name(place).text) */
struct name {
    char text[96];
};

struct name place_name(berth_place place);
struct name exec_name(berth_exec exec);

#endif
