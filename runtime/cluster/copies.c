#include "runtime/cluster/copies.h"

#include "runtime/cluster/deeds.h"

static void take_off_budget(struct cluster *cluster, struct holder *holder)
{
    if (!holder->copy)
        return;
    struct rank_table *table = &cluster->tables[holder->rank];
    table->bytes -= holder->copy->data->bytes;
    list_remove(&table->copies, &holder->copy->link);
    pool_give(&cluster->copies, holder->copy);
    holder->copy = NULL;
}

static berth_status evict_copy(struct cluster *cluster, berth_data *data, int rank)
{
    struct sharing *sharing = data->sharing;
    struct holder *holder = sharing_find(sharing, rank);
    take_off_budget(cluster, holder);
    *holder = sharing->holders.items[--sharing->holders.count];
    return rank == cluster->rank ? deed_discard(cluster, data, true) : BERTH_OK;
}

/* Each round of evictions holds up the receives after it, so a round frees a quarter at once. What
 * the present step uses stays, even beyond the budget. */
static berth_status make_room(struct cluster *cluster, int rank, uint64_t bytes)
{
    const struct rank_table *table = &cluster->tables[rank];
    if (table->bytes + bytes <= cluster->copy_budget)
        return BERTH_OK;
    for (;;) {
        const struct copy *oldest = CONTAINER(table->copies.first, struct copy, link);
        if (!oldest || oldest->used_in == cluster->steps ||
            table->bytes + bytes <= cluster->copy_budget - cluster->copy_budget / 4)
            return BERTH_OK;
        TRY(evict_copy(cluster, oldest->data, rank));
    }
}

static berth_status add_holder(struct cluster *cluster, berth_data *data, int rank, bool budgeted)
{
    struct sharing *sharing = data->sharing;
    if (!budgeted || !data->bytes)
        return VECTOR_PUSH(&sharing->holders, (struct holder){rank, NULL});
    TRY(make_room(cluster, rank, data->bytes));
    TRY(VECTOR_RESERVE(&sharing->holders, 1));
    struct copy *copy = pool_take(&cluster->copies);
    if (!copy)
        return NO_HEAP("a copy on another rank");
    *copy = (struct copy){.data = data, .used_in = cluster->steps};
    list_append(&cluster->tables[rank].copies, &copy->link);
    cluster->tables[rank].bytes += data->bytes;
    return VECTOR_PUSH(&sharing->holders, (struct holder){rank, copy});
}

static berth_status bring(struct cluster *cluster, berth_data *data, struct trip trip)
{
    TRY(add_holder(cluster, data, trip.to, trip.takes_room));
    trip.from = sharing_parent(data->sharing, data->sharing->holders.count);
    return deed_carry(cluster, data, trip);
}

bool copies_note_use(struct cluster *cluster, const berth_data *data, int rank)
{
    const struct holder *holder = sharing_find(data->sharing, rank);
    if (holder && holder->copy) {
        holder->copy->used_in = cluster->steps;
        list_remove(&cluster->tables[rank].copies, &holder->copy->link);
        list_append(&cluster->tables[rank].copies, &holder->copy->link);
    }
    return holder;
}

berth_status copies_fetch(struct cluster *cluster, berth_data *data, int rank, int32_t priority)
{
    if (rank == data->sharing->owner || copies_note_use(cluster, data, rank))
        return BERTH_OK;
    return bring(cluster, data, (struct trip){.to = rank, priority, .takes_room = true});
}

berth_status copies_gather(struct cluster *cluster, berth_data *data, int rank)
{
    int first = rank == BERTH_EVERY_RANK ? 0 : rank;
    int end = rank == BERTH_EVERY_RANK ? cluster->ranks : rank + 1;
    cluster->tables[data->sharing->owner].marked_in = cluster->steps;
    VECTOR_EACH(holder, &data->sharing->holders) {
        cluster->tables[holder->rank].marked_in = cluster->steps;
        if (holder->rank >= first && holder->rank < end)
            take_off_budget(cluster, holder);
    }
    for (int to = first; to < end; to++)
        if (cluster->tables[to].marked_in != cluster->steps)
            TRY(bring(cluster, data, (struct trip){.to = to}));
    return BERTH_OK;
}

berth_status copies_drop(struct cluster *cluster, berth_data *data, int spared)
{
    bool held_here = false;
    VECTOR_EACH(holder, &data->sharing->holders) {
        take_off_budget(cluster, holder);
        held_here |= holder->rank == cluster->rank;
    }
    data->sharing->holders.count = 0;
    return held_here && spared != cluster->rank ? deed_discard(cluster, data, false) : BERTH_OK;
}

berth_status copies_note_write(struct cluster *cluster, berth_data *data, int rank,
                               int32_t priority)
{
    struct sharing *sharing = data->sharing;
    /* A task may name it twice. */
    if (sharing->written_in == cluster->steps)
        return BERTH_OK;
    sharing->written_in = cluster->steps;
    if (rank == sharing->owner && !sharing->holders.count)
        return BERTH_OK;
    TRY(copies_drop(cluster, data, rank));
    if (rank == sharing->owner)
        return BERTH_OK;
    TRY(add_holder(cluster, data, rank, true));
    return deed_carry(cluster, data, (struct trip){rank, sharing->owner, priority, false});
}
