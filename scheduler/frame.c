#include "scheduler/frame.h"

#include "scheduler/coherence.h"
#include "scheduler/crossing.h"
#include "scheduler/regions.h"
#include "scheduler/transfer.h"

static struct margin *margin_of(const struct access *access)
{
    return CONTAINER(access->box, struct margin, box);
}

/* Every write has a later version than all before it, so the latest tells of any change. */
static berth_status find_version(const struct access *access, uint64_t *version)
{
    EACH_REGION_IN(region, access->data, access->box) {
        if (!region_has_value(region))
            return coherence_refuse_unwritten(access->data);
        *version = max_u64(*version, region_version(region));
    }
    return BERTH_OK;
}

berth_status margin_fetch(struct scheduler *scheduler, const struct access *access,
                          berth_data **relay)
{
    struct margin *margin = margin_of(access);
    const struct access *tile = margin_tile_access(access);
    const struct instance *instance = datum_instance(tile->data, tile->memory);
    uint64_t version = 0;
    TRY(find_version(access, &version));
    if (version != region_version(&margin->copies))
        region_clear(&margin->copies, NULL, version);
    struct replica *replica;
    TRY(region_ensure_replica(scheduler, &margin->copies, instance, &replica));
    if (replica->valid)
        return BERTH_OK;

    const struct job *job = &access_task(access)->job;
    struct crossing crossing = {
        {job, COPY_HALO}, access->data, access->box, instance, instance->address + margin->offset};
    struct stamp when;
    TRY(crossing_open_routes(scheduler, &crossing, relay));
    needs_begin(scheduler, job);
    needs_add_for(scheduler, replica, true);
    TRY(crossing_plan(scheduler, &crossing, &when));
    replica_overwrite(replica, when);
    return BERTH_OK;
}

struct replica *margin_replica(const struct access *access, const struct region *region)
{
    return region_replica(margin_is_at_home(access) ? region : &margin_of(access)->copies,
                          margin_tile_access(access)->memory);
}

struct footprint margin_footprint(const struct access *access)
{
    const struct access *tile = margin_tile_access(access);
    char *address = margin_is_at_home(access)
                        ? spot_of(&access->data->home, access->box).address
                        : tile->address - tile->data->frame->origin + margin_of(access)->offset;
    return datum_footprint(tile->data, tile->memory, access->box, address);
}

struct stamp frame_drop_replicas(struct scheduler *scheduler, berth_data *tile, memory_id memory)
{
    struct stamp uses = {0};
    for (uint64_t index = 0; index < tile->frame->margin_count; index++) {
        struct region *copies = &frame_margins(tile->frame)[index].copies;
        uses = stamp_join(uses, region_drop_replica(scheduler, tile, copies, memory));
    }
    return uses;
}
