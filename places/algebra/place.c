/* What a place says of itself, with no look at the hardware. */
#include "places/algebra/kinds.h"

#include <berth/place_memory.h>

#include <inttypes.h>

/* An index is an ordinal, moved up so that the lowest is zero. */
enum {
    INDEX_OF_DEVICE_0 = -BERTH_ORDINAL_MANAGED
};

berth_place berth_place_user(berth_resource *resource)
{
    return resource ? (berth_place){BERTH_PLACE_USER, 0, resource} : berth_place_invalid();
}

const struct grid *place_grid(berth_place place)
{
    switch (place_kind(place)) {
    case BERTH_PLACE_COMPOSITE:
        return ((const struct composite *)place.detail)->grid;
    case BERTH_PLACE_REPLICATED:
        return ((const struct replicated *)place.detail)->grid;
    default:
        return NULL;
    }
}

berth_place seat_place(const struct seat *seat)
{
    const void *detail = seat->exec.detail;
    switch (seat->exec.kind) {
    case BERTH_EXEC_HOST:
        return (berth_place){BERTH_PLACE_HOST, 0, detail};
    case BERTH_EXEC_GREEN:
        return (berth_place){BERTH_PLACE_GREEN, seat->device, detail};
    case BERTH_EXEC_CUDA_CONTEXT:
        return (berth_place){BERTH_PLACE_CUDA_CONTEXT, seat->device, detail};
    case BERTH_EXEC_DOMAIN:
        return (berth_place){BERTH_PLACE_DOMAIN, seat->device, detail};
    default:
        return berth_place_device(seat->device);
    }
}

static CUcontext foreign_context(const struct seat *seat)
{
    return seat->exec.kind == BERTH_EXEC_CUDA_CONTEXT ? seat->site->foreign : NULL;
}

bool seats_share_memory(const struct seat *a, const struct seat *b)
{
    return a->device == b->device && a->node == b->node && foreign_context(a) == foreign_context(b);
}

bool berth_place_is_resolved(berth_place place)
{
    berth_place_kind kind = place_kind(place);
    return kind != BERTH_PLACE_INVALID && kind != BERTH_PLACE_AFFINE && kind != BERTH_PLACE_AUTO &&
           kind != BERTH_PLACE_DEFERRED;
}

static bool kind_is_ordered(berth_place_kind kind)
{
    return kind == BERTH_PLACE_AUTO || kind == BERTH_PLACE_DEVICE || kind == BERTH_PLACE_GREEN ||
           kind == BERTH_PLACE_DOMAIN;
}

static bool seats_are_ordered(const struct grid *grid)
{
    for (uint32_t i = 0; i < grid->count; i++)
        if (!kind_is_ordered(seat_place(&grid->seats[i]).kind))
            return false;
    return true;
}

bool berth_place_is_stream_ordered(berth_place place)
{
    berth_place_kind kind = place_kind(place);
    if (kind == BERTH_PLACE_USER)
        return resource_is_ordered(place.detail);
    return kind == BERTH_PLACE_REPLICATED ? seats_are_ordered(place_grid(place))
                                          : kind_is_ordered(kind);
}

static bool find_ordinal(berth_place place, int *ordinal)
{
    if (place.kind == BERTH_PLACE_HOST)
        *ordinal = BERTH_ORDINAL_HOST;
    else if (place.kind == BERTH_PLACE_MANAGED)
        *ordinal = BERTH_ORDINAL_MANAGED;
    else if (place_is_on_device(place) && place.device >= 0)
        *ordinal = place.device;
    else
        return false;
    return true;
}

berth_status berth_place_ordinal(berth_place place, int *ordinal)
{
    REQUIRE(ordinal);
    if (!find_ordinal(place_declared(place), ordinal))
        return FAIL(BERTH_ERROR_INVALID, "%s has no device ordinal", place_name(place).text);
    return BERTH_OK;
}

berth_status berth_place_to_index(berth_place place, uint64_t *index)
{
    REQUIRE(index);
    int ordinal;
    if (!find_ordinal(place, &ordinal))
        return FAIL(BERTH_ERROR_INVALID, "%s has no index", place_name(place).text);
    *index = (uint64_t)((int64_t)ordinal + INDEX_OF_DEVICE_0);
    return BERTH_OK;
}

berth_status berth_place_from_index(uint64_t index, berth_place *place)
{
    REQUIRE(place);
    if (index > (uint64_t)INT32_MAX + INDEX_OF_DEVICE_0)
        return FAIL(BERTH_ERROR_INVALID, "no place has the index %" PRIu64, index);
    int ordinal = (int)((int64_t)index - INDEX_OF_DEVICE_0);
    if (ordinal >= 0)
        *place = berth_place_device(ordinal);
    else
        *place = ordinal == BERTH_ORDINAL_HOST ? berth_place_host() : berth_place_managed();
    return BERTH_OK;
}

berth_status berth_place_affine_exec(berth_place place, berth_exec *exec)
{
    REQUIRE(exec);
    place = place_declared(place);
    void *detail = (void *)place.detail;
    switch (place_kind(place)) {
    case BERTH_PLACE_HOST:
    case BERTH_PLACE_MANAGED:
        *exec = (berth_exec){BERTH_EXEC_HOST, 0, detail};
        return BERTH_OK;
    case BERTH_PLACE_DEVICE:
        *exec = berth_exec_device(place.device);
        return BERTH_OK;
    case BERTH_PLACE_GREEN:
        *exec = (berth_exec){BERTH_EXEC_GREEN, place.device, detail};
        return BERTH_OK;
    case BERTH_PLACE_CUDA_CONTEXT:
        *exec = (berth_exec){BERTH_EXEC_CUDA_CONTEXT, place.device, detail};
        return BERTH_OK;
    case BERTH_PLACE_DOMAIN:
        *exec = (berth_exec){BERTH_EXEC_DOMAIN, place.device, detail};
        return BERTH_OK;
    case BERTH_PLACE_COMPOSITE:
    case BERTH_PLACE_REPLICATED:
        *exec = grid_exec(place_grid(place));
        return BERTH_OK;
    default:
        return FAIL(BERTH_ERROR_INVALID, "%s is not resolved, so no execution place is near it",
                    place_name(place).text);
    }
}
