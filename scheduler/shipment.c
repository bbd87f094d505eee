#include "scheduler/shipment.h"

#include "scheduler/body.h"
#include "scheduler/coherence.h"
#include "scheduler/crossing.h"
#include "scheduler/home_pinning.h"
#include "scheduler/instances.h"
#include "scheduler/lifecycle.h"
#include "scheduler/regions.h"
#include "scheduler/residency.h"
#include "scheduler/spoil.h"
#include "scheduler/transfer.h"

struct voyage {
    struct scheduler *scheduler;
    berth_task *task;
    struct shipment *shipment;
    berth_data *from, *to;
    struct access *landing;     /* the access to the destination */
    const struct span *written; /* the box of the destination that it writes */
};

/* Where the source's box and one of its regions meet, as a box of the destination. */
static const struct span *image_of(const struct voyage *voyage, const struct region *region,
                                   struct span *image)
{
    const struct shipment *shipment = voyage->shipment;
    box_intersect(voyage->from, region->box, shipment->from_box, image);
    for (unsigned axis = 0; axis < voyage->to->rank; axis++) {
        uint64_t old_origin = box_span(voyage->from, shipment->from_box, axis).begin;
        uint64_t origin = box_span(voyage->to, shipment->to_box, axis).begin;
        image[axis] = (struct span){image[axis].begin - old_origin + origin,
                                    image[axis].end - old_origin + origin};
    }
    return image;
}

/* What a shipment writes cannot be spoiled in hindsight, so it takes no doubtful value. */
static berth_status check_source(const struct voyage *voyage)
{
    struct scheduler *scheduler = voyage->scheduler;
    const struct shipment *shipment = voyage->shipment;
    berth_task *task = voyage->task;
    TRY(await_doubts(scheduler, voyage->from, shipment->from_box));
    if (shipment->cargo == CARGO_OUTCOME)
        return stamp_check_on_host(scheduler, regions_last_writes(voyage->from, NO_MEMORY));
    if (!shipment->callers)
        return BERTH_OK;
    if (task->group && task->job.serial < task->group->cancelled_before)
        return FAIL(BERTH_ERROR_CANCELLED, "it was cancelled with its group");
    if ((task->failure = failure_share(spoil_cause(voyage->from, shipment->from_box))))
        return task->failure->status;
    EACH_REGION_IN(region, voyage->from, shipment->from_box)
        if (!region_has_value(region))
            return coherence_refuse_unwritten(voyage->from);
    return BERTH_OK;
}

/* A device with no room is no reason to lose the value. */
static berth_status find_room(const struct voyage *voyage)
{
    struct scheduler *scheduler = voyage->scheduler;
    struct shipment *shipment = voyage->shipment;
    struct access *landing = voyage->landing;
    if (!shipment->chosen)
        landing->memory = shipment_choose_memory(scheduler, voyage->task);
    shipment->chosen = true;
    berth_status status = residency_acquire(scheduler, voyage->task);
    bool may_retreat = !shipment->callers || shipment->wanted == MEMORY_OF_TASK;
    if (status != BERTH_ERROR_OUT_OF_MEMORY || !may_retreat || is_host_memory(landing->memory))
        return status;
    landing->memory = shipment->same_home ? MEMORY_ANYWHERE : MEMORY_OF_HOST;
    return residency_acquire(scheduler, voyage->task);
}

static void pin_source(const struct voyage *voyage)
{
    memory_id memory =
        voyage->shipment->callers ? voyage->landing->memory : voyage->shipment->wanted;
    if (memory == MEMORY_OF_TASK && voyage->scheduler->devices)
        memory = device_memory(scheduler_first_gpu(voyage->scheduler)->ordinal);
    if (voyage->from->pin == PIN_WANTED && is_device_memory(memory))
        home_pin(voyage->scheduler, voyage->from, memory_device(memory));
}

static bool goes_home(const struct voyage *voyage)
{
    const struct shipment *shipment = voyage->shipment;
    return shipment->same_home && shipment->cargo == CARGO_VALUE &&
           !(shipment->empties && access_needs_instance(voyage->landing));
}

static bool brings_value(const struct voyage *voyage, const struct region *region)
{
    if (voyage->shipment->completes && access_needs_instance(voyage->landing))
        return !region->spoiled;
    return voyage->shipment->cargo == CARGO_VALUE && region_has_value(region);
}

/* Cuts the destination into the parts that will get a value, a failure, or neither. */
static berth_status carve(const struct voyage *voyage)
{
    struct span image[BERTH_MAX_RANK];
    TRY(regions_carve(voyage->scheduler, voyage->to, voyage->written));
    EACH_REGION_IN(region, voyage->from, voyage->shipment->from_box)
        if (!region_has_value(region))
            TRY(regions_carve(voyage->scheduler, voyage->to, image_of(voyage, region, image)));
    return BERTH_OK;
}

static berth_status copy(const struct voyage *voyage, berth_data **relay)
{
    struct scheduler *scheduler = voyage->scheduler;
    const struct job *job = &voyage->task->job;
    const struct instance *instance = datum_instance(voyage->to, voyage->landing->memory);
    struct crossing crossing = {{job, COPY_BOX},
                                voyage->from,
                                voyage->shipment->from_box,
                                instance,
                                spot_of(instance, voyage->shipment->to_box).address};
    TRY(crossing_open_routes(scheduler, &crossing, relay));
    needs_begin(scheduler, job);
    EACH_REGION_IN(region, voyage->to, voyage->written) {
        struct replica *replica;
        TRY(region_ensure_replica(scheduler, region, instance, &replica));
        needs_add_for(scheduler, replica, true);
    }
    return crossing_plan(scheduler, &crossing, &voyage->task->doubts);
}

static void commit(const struct voyage *voyage)
{
    uint64_t version = ++voyage->scheduler->tick;
    EACH_REGION_IN(region, voyage->to, voyage->written) {
        region_clear(region, NULL, version);
        if (access_needs_instance(voyage->landing))
            replica_overwrite(region_replica(region, voyage->landing->memory),
                              voyage->task->doubts);
        if (goes_home(voyage))
            region_replica(region, voyage->to->home_memory)->valid = true;
    }
    struct span image[BERTH_MAX_RANK];
    EACH_REGION_IN(source, voyage->from, voyage->shipment->from_box) {
        if (brings_value(voyage, source))
            continue;
        image_of(voyage, source, image);
        EACH_REGION_IN(region, voyage->to, image)
            region_clear(region, source->spoiled, version);
    }
}

static berth_status try_to_deliver(const struct voyage *voyage, berth_data **relay)
{
    TRY(check_source(voyage));
    TRY(find_room(voyage));
    pin_source(voyage);
    if (goes_home(voyage))
        TRY(coherence_bring_home(voyage->scheduler, &voyage->task->job, voyage->from,
                                 voyage->shipment->from_box, relay));
    TRY(carve(voyage));
    if (access_needs_instance(voyage->landing))
        TRY(copy(voyage, relay));
    commit(voyage);
    return BERTH_OK;
}

static berth_status deliver(const struct voyage *voyage)
{
    if ((voyage->task->failure = failure_share(voyage->scheduler->fault)))
        return BERTH_ERROR_DEVICE_FAULT;
    for (;;) {
        berth_data *relay = NULL;
        berth_status status = try_to_deliver(voyage, &relay);
        if (!relay)
            return status;
        TRY(instance_ensure(voyage->scheduler, &voyage->task->job, relay, MEMORY_PINNED));
    }
}

static void founder(const struct voyage *voyage, berth_status status)
{
    struct scheduler *scheduler = voyage->scheduler;
    berth_task *task = voyage->task;
    if (!task->failure) {
        set_message("copying from datum \"%s\" to \"%s\": %s", datum_name(voyage->from),
                    datum_name(voyage->to), berth_last_error());
        task->failure = failure_new(status, task->job.serial);
    }
    scheduler->has_spoiled = true;
    uint64_t version = ++scheduler->tick;
    /* With no memory to carve them, the regions that the box touches are spoiled whole. */
    regions_carve(scheduler, voyage->to, voyage->written);
    EACH_REGION_IN(region, voyage->to, voyage->written)
        region_clear(region, task->failure, version);
    /* What could not go home now must not do so later. */
    if (goes_home(voyage))
        EACH_REGION_IN(region, voyage->from, voyage->shipment->from_box)
            if (region_has_value(region) && !region_is_valid_in(region, voyage->from->home_memory))
                region_clear(region, task->failure, version);
}

/* Whatever uses the home through the destination then follows the source's uses of it. */
static void pass_on_home(const struct voyage *voyage)
{
    memory_id home = voyage->to->home_memory;
    struct replica uses = {0};
    EACH_REGION_IN(region, voyage->from, voyage->shipment->from_box)
        replica_inherit(voyage->scheduler, &uses, region_replica(region, home));
    EACH_REGION_IN(region, voyage->to, voyage->written)
        replica_inherit(voyage->scheduler, region_replica(region, home), &uses);
    voyage->task->doubts = stamp_join(voyage->task->doubts, uses.written);
    /* A tile borrows its parent's registration for as long as it has a value. */
    if (voyage->to->is_tile && voyage->from->pin == PIN_HELD)
        voyage->to->pin = PIN_HELD;
}

static void empty(struct scheduler *scheduler, berth_data *tile)
{
    regions_merge(scheduler, tile);
    region_clear(&tile->first_region, NULL, ++scheduler->tick);
    instances_drop(scheduler, tile, false);
    tile->pin = PIN_NONE;
}

static berth_status ship(struct scheduler *scheduler, berth_task *task)
{
    struct shipment *shipment = task_shipment(task);
    struct voyage voyage = {.scheduler = scheduler,
                            .task = task,
                            .shipment = shipment,
                            .from = task->accesses[0].data,
                            .to = task->accesses[1].data,
                            .landing = &task->accesses[1],
                            .written = shipment->completes ? NULL : shipment->to_box};
    berth_status status = shipment->cargo == CARGO_NONE ? BERTH_OK : deliver(&voyage);
    if (status == BERTH_NOT_READY)
        return status;
    if (status != BERTH_OK)
        founder(&voyage, status);
    if (shipment->same_home)
        pass_on_home(&voyage);
    if (shipment->joins && shipment->cargo != CARGO_NONE)
        regions_join_downwards(scheduler, voyage.to, voyage.written);
    residency_release(scheduler, task, (struct stamp){0});
    if (shipment->empties)
        empty(scheduler, voyage.from);
    return BERTH_OK;
}

/* Successors need only that the copies are planned. The job lasts until they are done, and keeps
 * their stamp in `doubts`. */
berth_status shipment_advance(struct scheduler *scheduler, berth_task *task)
{
    if (task->access_count > 1 && !task->released)
        TRY(ship(scheduler, task));
    /* A fence's stream cannot wait for a copy by a CPU, so that must be over first. */
    if (!task->issued && task->fenced)
        TRY(stamp_check_on_host(scheduler, stamp_only_lanes(task->doubts, BIT(LANE_MOVER))));
    if (!task->issued)
        task_issued(scheduler, task);
    TRY(stamp_check_on_host(scheduler, task->doubts));
    task_retire(scheduler, task);
    return BERTH_OK;
}
