#include "scheduler/crossing.h"

#include "scheduler/coherence.h"
#include "scheduler/regions.h"
#include "scheduler/transfer.h"

static int distance(memory_id to, memory_id from)
{
    if (memory_base(to) == memory_base(from))
        return 0;
    if (is_host_memory(to) == is_host_memory(from))
        return 1;
    return memory_base(from) == MEMORY_PINNED ? 2 : 3;
}

/* Null if none has a direct route. Unlike route_source it ignores the links' load, which planning
 * changes: the survey and the copies must come to the same choice. */
static struct replica *nearest_source(struct scheduler *scheduler, const struct region *region,
                                      memory_id to)
{
    struct replica *best = NULL;
    for (struct replica *replica = region->replicas; replica; replica = replica->next)
        if (replica->valid && route_is_direct(scheduler, to, replica->memory) &&
            (!best || distance(to, replica->memory) < distance(to, best->memory)))
            best = replica;
    return best;
}

static bool lacks_route(struct scheduler *scheduler, const struct crossing *crossing)
{
    EACH_REGION_IN(region, crossing->from, crossing->box)
        if (region_has_value(region) && !nearest_source(scheduler, region, crossing->to->memory))
            return true;
    return false;
}

berth_status crossing_open_routes(struct scheduler *scheduler, const struct crossing *crossing,
                                  berth_data **relay)
{
    berth_data *from = crossing->from;
    if (!lacks_route(scheduler, crossing))
        return BERTH_OK;
    const struct instance *pinned = datum_instance(from, MEMORY_PINNED);
    if (!pinned) {
        *relay = from;
        return BERTH_NOT_READY;
    }
    TRY(regions_carve(scheduler, from, crossing->box));
    EACH_REGION_IN(region, from, crossing->box) {
        struct replica *on_the_way;
        if (!region_has_value(region) || nearest_source(scheduler, region, crossing->to->memory))
            continue;
        /* The relay may be the home, where a value in doubt must not go. */
        if (pinned == &from->home)
            TRY(stamp_check_on_host(scheduler, region->doubt));
        TRY(region_ensure_replica(scheduler, region, pinned, &on_the_way));
        TRY(coherence_refresh(scheduler, crossing->errand, from, region, on_the_way, relay));
    }
    return BERTH_OK;
}

/* Visits the legs of the part that lies in one region, and returns its source, if it has one. */
static struct replica *visit_part(struct journey *journey, const struct crossing *crossing,
                                  const struct region *region, leg_visitor *visit)
{
    const berth_data *from = crossing->from;
    const struct instance *to = crossing->to;
    struct replica *source = nearest_source(journey->scheduler, region, to->memory);
    if (!source)
        return NULL;
    struct span part[BERTH_MAX_RANK];
    box_intersect(from, region->box, crossing->box, part);
    char *address = crossing->address;
    for (unsigned axis = 0; axis < from->rank; axis++)
        address += (part[axis].begin - box_span(from, crossing->box, axis).begin) *
                   datum_stride(to->data, to->memory, axis) * from->element_size;
    legs_visit(journey->scheduler, (struct spot){to, address},
               spot_of(datum_instance(from, source->memory), part), part, visit, journey);
    return source;
}

berth_status crossing_plan(struct scheduler *scheduler, const struct crossing *crossing,
                           struct stamp *when)
{
    struct journey journey = {
        .scheduler = scheduler, .errand = crossing->errand, .data = crossing->from};
    EACH_REGION_IN(region, crossing->from, crossing->box) {
        const struct replica *source = visit_part(&journey, crossing, region, journey_survey);
        if (source)
            needs_add_for(scheduler, source, false);
    }
    TRY(journey_check_needs(&journey));
    EACH_REGION_IN(region, crossing->from, crossing->box) {
        struct replica *source = visit_part(&journey, crossing, region, journey_travel);
        if (source)
            stamp_extend(scheduler, &source->read[1], journey.when);
    }
    *when = journey.when;
    return BERTH_OK;
}
