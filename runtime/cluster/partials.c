#include "runtime/cluster/partials.h"

#include "runtime/cluster/copies.h"
#include "runtime/cluster/deeds.h"
#include "runtime/data.h"

berth_status partials_join(struct cluster *cluster, berth_data *data, int rank)
{
    struct sharing *sharing = data->sharing;
    if (!sharing->is_reducing) {
        TRY(copies_drop(cluster, data, NO_RANK));
        sharing->is_reducing = true;
        list_append(&cluster->reductions, &sharing->reducing);
    }
    if (rank == sharing->owner || sharing_find(sharing, rank))
        return BERTH_OK;
    return VECTOR_PUSH(&sharing->holders, (struct holder){rank, NULL});
}

static berth_status take_in(struct cluster *cluster, berth_data *data, struct trip trip)
{
    berth_data *partial;
    TRY(data_define_own(cluster->context, datum_name(data), datum_shape(data), &partial));
    berth_status status = deed_carry(cluster, partial, trip);
    if (status == BERTH_OK)
        status = deed_combine(data, partial);
    data_destroy_here(partial);
    return status;
}

/* A holder's children come after it, so from the last on each has taken in all of its own. */
berth_status partials_merge(struct cluster *cluster, berth_data *data)
{
    struct sharing *sharing = data->sharing;
    sharing->is_reducing = false;
    list_remove(&cluster->reductions, &sharing->reducing);
    for (uint32_t nth = sharing->holders.count; nth; nth--) {
        struct trip trip = {.from = sharing->holders.items[nth - 1].rank,
                            .to = sharing_parent(sharing, nth)};
        TRY((trip.to == cluster->rank ? take_in : deed_carry)(cluster, data, trip));
    }
    return copies_drop(cluster, data, NO_RANK);
}

berth_status partials_close_all(struct cluster *cluster)
{
    for (const struct link *open; (open = cluster->reductions.first);)
        TRY(partials_merge(cluster, CONTAINER(open, struct sharing, reducing)->data));
    return BERTH_OK;
}
