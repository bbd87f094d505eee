#include "scheduler/broadcast.h"

#include "scheduler/coherence.h"
#include "scheduler/regions.h"
#include "scheduler/route.h"
#include "scheduler/transfer.h"

#include <limits.h>

/* Below this, a chunk's calls would cost more than spreading it gains. */
static const uint64_t LEAST_CHUNK_BYTES = 2 << 20;

enum {
    MOST_ROUNDS = 4 /* of one chunk for each member; only the last one's exchange is not hidden */
};

/* Devices that lack some of the value, and can all copy to each other. */
struct island {
    struct scheduler *scheduler;
    struct errand errand;
    berth_data *data;
    const struct span *box;
    berth_data **relay;
    uint64_t peers; /* the members of the broadcast that all of them can copy from */
    unsigned count;
    memory_id members[MAX_DEVICES];
};

static bool lacks_some(const struct access *access)
{
    EACH_REGION_IN(region, access->data, access->box)
        if (!region_is_valid_in(region, access->memory))
            return true;
    return false;
}

/* Takes the island of the first of the devices out of the set. */
static void gather(struct island *island, uint64_t *devices, uint64_t all)
{
    island->count = 0;
    island->peers = all;
    EACH_BIT(device, *devices) {
        memory_id memory = device_memory((int)device);
        if (!(island->peers & BIT(device)))
            continue;
        island->members[island->count++] = memory;
        *devices &= ~BIT(device);
        EACH_BIT(other, island->peers)
            if (!route_is_direct(island->scheduler, memory, device_memory((int)other)))
                island->peers &= ~BIT(other);
    }
}

/* The slowest axis that is long enough, which keeps chunks contiguous; or else the longest. */
static unsigned axis_to_cut(const struct span *box, unsigned rank, uint64_t chunks)
{
    unsigned best = rank - 1;
    for (unsigned axis = best; axis-- && box[best].end - box[best].begin < chunks;)
        if (box[axis].end - box[axis].begin > box[best].end - box[best].begin)
            best = axis;
    return best;
}

static berth_status cut_into_chunks(const struct island *island)
{
    berth_data *data = island->data;
    uint64_t chunks = min_u64(datum_box_bytes(data, island->box) / LEAST_CHUNK_BYTES,
                              (uint64_t)island->count * MOST_ROUNDS);
    if (island->count < 2 || chunks < 2 || !data->rank || data->has_length)
        return BERTH_OK;
    struct span chunk[BERTH_MAX_RANK] = {0};
    for (unsigned axis = 0; axis < data->rank; axis++)
        chunk[axis] = box_span(data, island->box, axis);
    struct span *along = &chunk[axis_to_cut(chunk, data->rank, chunks)];
    uint64_t end = along->end;
    for (chunks = min_u64(chunks, end - along->begin); chunks > 1; chunks--) {
        along->end = along->begin + (end - along->begin) / chunks;
        TRY(regions_carve(island->scheduler, data, chunk));
        along->begin = along->end;
    }
    return BERTH_OK;
}

/* The replica in `preferred` if it is valid; else a valid one of some peer, or null. */
static struct replica *held_by_peer(const struct island *island, const struct region *region,
                                    memory_id preferred)
{
    if (region_is_valid_in(region, preferred))
        return region_replica(region, preferred);
    EACH_BIT(device, island->peers)
        if (region_is_valid_in(region, device_memory((int)device)))
            return region_replica(region, device_memory((int)device));
    return NULL;
}

/* The region's n-th member gets it from its first, and that one from wherever it is. */
static berth_status deliver(const struct island *island, struct region *region, unsigned turn,
                            unsigned nth)
{
    struct scheduler *scheduler = island->scheduler;
    memory_id memory = island->members[(turn + nth) % island->count];
    struct replica *replica;
    TRY(region_ensure_replica(scheduler, region, datum_instance(island->data, memory), &replica));
    if (replica->valid)
        return BERTH_OK;
    struct replica *source = held_by_peer(island, region, island->members[turn % island->count]);
    if (source)
        return transfer_plan(scheduler, island->errand, island->data, region->box, replica, source);
    return coherence_refresh(scheduler, island->errand, island->data, region, replica,
                             island->relay);
}

/* Step n for up to `most` regions from `*next` on, which is moved past them. */
static berth_status step(const struct island *island, struct region **next, unsigned most,
                         unsigned nth)
{
    for (unsigned turn = 0; *next && turn < most; *next = (*next)->next)
        if (boxes_overlap(island->data, (*next)->box, island->box))
            TRY(deliver(island, *next, turn++, nth));
    return BERTH_OK;
}

static berth_status scatter(const struct island *island)
{
    TRY(cut_into_chunks(island));
    struct region *first = &island->data->first_region;
    return step(island, &first, UINT_MAX, 0);
}

/* At each step of a round, every member sends to one other and receives from another. */
static berth_status exchange(const struct island *island)
{
    for (struct region *round = &island->data->first_region, *next; round; round = next) {
        next = NULL;
        for (unsigned nth = 1; nth < island->count; nth++) {
            next = round;
            TRY(step(island, &next, island->count, nth));
        }
    }
    return BERTH_OK;
}

static berth_status for_each_island(struct island *island, uint64_t stale, uint64_t all,
                                    berth_status (*act)(const struct island *island))
{
    while (stale) {
        gather(island, &stale, all);
        TRY(act(island));
    }
    return BERTH_OK;
}

static berth_status spread(struct island *island, uint64_t stale, uint64_t all)
{
    TRY(for_each_island(island, stale, all, scatter));
    return for_each_island(island, stale, all, exchange);
}

/* Whether its block is still in the use of an earlier owner, which others should not wait behind.
 */
static bool is_encumbered(const struct scheduler *scheduler, const struct access *access)
{
    struct stamp inherited = datum_instance(access->data, access->memory)->inherited;
    return !stamp_settled(scheduler, stamp_only_lanes(inherited, ~BIT(LANE_ALLOCATION)));
}

berth_status broadcast_fetch(struct scheduler *scheduler, berth_task *task, berth_data **relay)
{
    berth_data *data = task->accesses->data;
    struct island island = {
        scheduler, {&task->job, COPY_BROADCAST}, data, task->accesses->box, .relay = relay};
    uint64_t all = 0;
    uint64_t prompt = 0;
    uint64_t late = 0;
    TRY(regions_carve(scheduler, data, island.box));
    EACH_ACCESS(access, task) {
        uint64_t device = access->address ? BIT(memory_device(access->memory)) : 0;
        all |= device;
        if (device && lacks_some(access))
            *(is_encumbered(scheduler, access) ? &late : &prompt) |= device;
    }
    TRY(spread(&island, prompt, all));
    TRY(spread(&island, late, all));
    if (!island.box)
        regions_rejoin(scheduler, data);
    return BERTH_OK;
}
