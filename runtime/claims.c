#include "runtime/claims.h"

static const berth_data *claimant(const struct interval *claim)
{
    return CONTAINER(claim, berth_data, claim);
}

static bool clash(const struct interval *found, const struct interval *probe)
{
    if (claimant(found)->read_only && claimant(probe)->read_only)
        return false;
    struct footprint theirs = datum_home_footprint(claimant(found));
    struct footprint ours = datum_home_footprint(claimant(probe));
    return footprints_overlap(&theirs, &ours);
}

berth_status claims_add(struct claims *claims, berth_data *data)
{
    if (!data->home.address)
        return BERTH_OK;
    struct footprint bytes = datum_home_footprint(data);
    data->claim.begin = (uintptr_t)bytes.base;
    data->claim.end = data->claim.begin + footprint_span(&bytes);

    berth_status status = BERTH_OK;
    lock_take(&claims->lock);
    const struct interval *other = interval_find(claims->root, &data->claim, clash);
    if (other)
        status = FAIL(BERTH_ERROR_INVALID,
                      "datum \"%s\" at %p overlaps datum \"%s\" at %p, which is neither unwrapped "
                      "nor, if destroyed, yet released; only "
                      "read-only wraps may overlap",
                      datum_name(data), (void *)bytes.base, datum_name(claimant(other)),
                      (void *)claimant(other)->home.address);
    else
        interval_insert(&claims->root, &data->claim);
    lock_drop(&claims->lock);
    return status;
}

void claims_remove(struct claims *claims, berth_data *data)
{
    if (!data->home.address)
        return;
    lock_take(&claims->lock);
    interval_remove(&claims->root, &data->claim);
    lock_drop(&claims->lock);
}
