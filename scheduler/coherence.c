#include "scheduler/coherence.h"

#include "scheduler/frame.h"
#include "scheduler/regions.h"
#include "scheduler/route.h"
#include "scheduler/scheduler.h"
#include "scheduler/spoil.h"
#include "scheduler/team.h"
#include "scheduler/transfer.h"

berth_status coherence_refuse_unwritten(const berth_data *data)
{
    return FAIL(BERTH_ERROR_UNINITIALIZED,
                "it reads a part of datum \"%s\" that was never written, or was discarded",
                datum_name(data));
}

berth_status coherence_refresh(struct scheduler *scheduler, struct errand errand, berth_data *data,
                               struct region *region, struct replica *replica, berth_data **relay)
{
    struct replica *source = route_source(scheduler, data, region, replica->memory);
    if (!source)
        return coherence_refuse_unwritten(data);

    if (!route_is_direct(scheduler, replica->memory, source->memory)) {
        struct instance *pinned = datum_instance(data, MEMORY_PINNED);
        if (!pinned) {
            *relay = data;
            return BERTH_NOT_READY;
        }
        struct replica *on_the_way;
        TRY(region_ensure_replica(scheduler, region, pinned, &on_the_way));
        if (!on_the_way->valid)
            TRY(transfer_plan(scheduler, errand, data, region->box, on_the_way, source));
        source = on_the_way;
    }
    return transfer_plan(scheduler, errand, data, region->box, replica, source);
}

static struct errand errand_of(const berth_task *task)
{
    return (struct errand){&task->job, task->job.type == JOB_PREFETCH ? COPY_PREFETCH : COPY_FETCH};
}

static berth_status fetch_access(struct scheduler *scheduler, struct access *access,
                                 berth_data **relay)
{
    berth_data *data = access->data;
    memory_id memory = access->memory;
    if (!access_needs_instance(access)) {
        if (!margin_is_at_home(access))
            return margin_fetch(scheduler, access, relay);
        memory = data->home_memory;
    }
    TRY(regions_carve(scheduler, data, access->box));
    EACH_REGION_IN(region, data, access->box) {
        struct replica *replica = region_replica(region, memory);
        if (!replica)
            TRY(region_ensure_replica(scheduler, region, datum_instance(data, memory), &replica));
        if (!replica->valid && access_reads(access) && data->bytes)
            TRY(coherence_refresh(scheduler, errand_of(access_task(access)), data, region, replica,
                                  relay));
    }
    return BERTH_OK;
}

berth_status coherence_fetch(struct scheduler *scheduler, berth_task *task, berth_data **relay)
{
    EACH_ACCESS(access, task)
        TRY(fetch_access(scheduler, access, relay));
    return BERTH_OK;
}

berth_status coherence_bring_home(struct scheduler *scheduler, const struct job *job,
                                  berth_data *data, const struct span *box, berth_data **relay)
{
    EACH_REGION_IN(region, data, box) {
        struct replica *home = region_replica(region, data->home_memory);
        if (!home->valid && region_has_value(region))
            TRY(coherence_refresh(scheduler, (struct errand){job, COPY_WRITE_BACK}, data, region,
                                  home, relay));
    }
    return BERTH_OK;
}

/* The region's replica in the memory, if it is the only valid one. */
static struct replica *only_copy(const struct region *region, memory_id memory)
{
    struct replica *found = NULL;
    for (struct replica *replica = region->replicas; replica; replica = replica->next) {
        if (replica->valid && replica->memory != memory)
            return NULL;
        if (replica->valid)
            found = replica;
    }
    return found;
}

bool coherence_holds_only_copy(const struct instance *instance)
{
    for (struct region *region = &instance->data->first_region; region; region = region->next)
        if (only_copy(region, instance->memory))
            return true;
    return false;
}

berth_status coherence_rescue(struct scheduler *scheduler, const struct job *job,
                              const struct instance *instance, memory_id refuge)
{
    berth_data *data = instance->data;
    for (struct region *region = &data->first_region; region; region = region->next) {
        struct replica *source = only_copy(region, instance->memory);
        struct replica *rescued;
        if (!source)
            continue;
        TRY(region_ensure_replica(scheduler, region, datum_instance(data, refuge), &rescued));
        /* The copy follows every use, and then stands for them all. Joined with it, their stamps
         * would make the block's next owner wait for each task that was planned in between. */
        source->written = stamp_join(source->written, source->read[0]);
        uint64_t before = scheduler->tick;
        TRY(transfer_plan(scheduler, (struct errand){job, COPY_EVICTION}, data, region->box,
                          rescued, source));
        if (scheduler->tick != before)
            replica_overwrite(source, source->read[1]);
    }
    return BERTH_OK;
}

static struct replica *replica_used(const struct access *access, const struct region *region)
{
    return access_needs_instance(access) ? region_replica(region, access->memory)
                                         : margin_replica(access, region);
}

berth_status coherence_gather_needs(struct scheduler *scheduler, berth_task *task)
{
    needs_begin(scheduler, &task->job);
    if (task->extras && task->extras->scratch_block)
        needs_add(scheduler, task->extras->scratch_block->inherited);
    if (task->doubts.devices)
        doubts_forget(scheduler, task);

    EACH_ACCESS(access, task) {
        access->doubted_writer = 0;
        if (access->data->has_length)
            task_lengths(task)[access->index] =
                access_reads(access) ? *datum_length(access->data) : access->data->axes[0].extent;
        EACH_REGION_IN(region, access->data, access->box) {
            const struct replica *replica = replica_used(access, region);
            if (access->joint)
                team_follow(task_team(task), replica, access_writes(access));
            else
                needs_add_for(scheduler, replica, access_writes(access));
            if (access_reads(access) && region->doubt.devices)
                TRY(doubts_note(scheduler, access, region->doubt));
        }
    }
    if (task_team(task))
        needs_add(scheduler, task_team(task)->before);
    return BERTH_OK;
}

static bool is_doubtful(const struct scheduler *scheduler, const berth_task *task)
{
    return task->doubts.devices || task_wants_status_word(task) || scheduler->runs_twins;
}

static void commit_write(struct scheduler *scheduler, const struct access *access,
                         struct stamp when, bool doubtful)
{
    const struct team *team = access->joint ? task_team(access_task(access)) : NULL;
    if (!access->box)
        regions_merge(scheduler, access->data);
    EACH_REGION_IN(region, access->data, access->box) {
        struct stamp earlier_doubt = region->doubt;
        region_clear(region, NULL, access_task(access)->tick);
        if (doubtful && when.devices)
            region->doubt = when;
        /* A member on the host did not wait for its team, which may yet turn out to have failed. */
        else if (team && team->begun && !when.devices)
            region->doubt = earlier_doubt;
        replica_overwrite(region_replica(region, access->memory), team ? team->after : when);
    }
}

void coherence_publish_lengths(const berth_task *task)
{
    const uint64_t *lengths = task_lengths(task);
    if (lengths)
        EACH_ACCESS(access, task)
            if (access->data->has_length && access_writes(access))
                *datum_length(access->data) = lengths[access->index];
}

void coherence_commit(struct scheduler *scheduler, berth_task *task, struct stamp when)
{
    task->tick = when.devices ? stamp_tick(when) : ++scheduler->tick;
    bool doubtful = is_doubtful(scheduler, task);

    struct team *team = task_team(task);
    if (team)
        team->after = stamp_join(team->after, when);
    coherence_publish_lengths(task);
    /* Reads first: a write may merge the regions that they were carved for. */
    if (when.devices)
        EACH_ACCESS(access, task)
            if (!access_writes(access))
                EACH_REGION_IN(region, access->data, access->box)
                    stamp_extend(scheduler, &replica_used(access, region)->read[0], when);
    EACH_ACCESS(access, task)
        if (access_writes(access))
            commit_write(scheduler, access, when, doubtful);
    if (team && !team->begun) {
        team->begun = true;
        team->doubts = stamp_join(team->doubts, task->doubts);
    }
}

/* Another reader may have cut the datum since the task joined its convoy. */
static void note_whole_read(const struct scheduler *scheduler, const struct access *access,
                            struct stamp when)
{
    struct region *piece = &access->data->first_region;
    do
        stamp_extend(scheduler, &region_replica(piece, access->memory)->read[0], when);
    while ((piece = piece->next));
}

void coherence_commit_whole(struct scheduler *scheduler, berth_task *task, struct stamp when)
{
    task->tick = stamp_tick(when);
    EACH_ACCESS(access, task) {
        struct region *region = &access->data->first_region;
        access->doubted_writer = 0;
        /* Any pieces share this doubt, and only a second would take memory. */
        if (access_reads(access) && region->doubt.devices)
            doubts_note(scheduler, access, region->doubt);
        if (!access_writes(access))
            note_whole_read(scheduler, access, when);
    }
    EACH_ACCESS(access, task) {
        if (!access_writes(access))
            continue;
        struct region *region = &access->data->first_region;
        region_clear(region, NULL, task->tick);
        if (is_doubtful(scheduler, task))
            region->doubt = when;
        replica_overwrite(region_replica(region, access->memory), when);
    }
}
