/* Enters in the census what Berth has accepted. */
#include "support/bits.h"
#include "tests/runtime/random/program.h"

#include <string.h>

void tally_if(struct program *program, enum trait trait, bool seen)
{
    if (seen)
        census_note(program->census, TRAITS_SEEN, trait);
}

static void tally_composite(struct program *program, const struct spot *spot,
                            const struct datum *datum)
{
    const berth_partition *partition = &spot->partition;
    uint64_t rules = 0;
    for (int axis = 0; axis < WORK_AXES; axis++)
        rules |= BIT(partition->axis[axis].rule);
    tally_if(program, TRAIT_DEFAULT_PARTITION, rules == BIT(BERTH_WHOLE) && !partition->owner);
    tally_if(program, TRAIT_BLOCKED, rules & BIT(BERTH_BLOCKED));
    tally_if(program, TRAIT_CYCLIC, rules & BIT(BERTH_CYCLIC));
    tally_if(program, TRAIT_TILED, rules & BIT(BERTH_TILED));
    tally_if(program, TRAIT_OWNER_FUNCTION, partition->owner != NULL);

    struct layout layout = composite_layout(spot, datum);
    tally_if(program, TRAIT_SEVERAL_BLOCKS, layout.has_several_owners);
    tally_if(program, TRAIT_HOST_BLOCKS,
             layout.has_host_blocks && (layout.most_on_a_device > 0 || program->rig->devices == 0));
}

static void charge(struct program *program, const struct spot *spot, struct datum *datum)
{
    enum whereabouts kind = spot->kind == AT_DEFERRED ? AT_REPLICATED : spot->kind;
    datum->charged[kind] = max_u64(datum->charged[kind], room_needed(spot, datum));
    uint64_t bytes = 0;
    for (unsigned i = 0; i < program->data_count; i++)
        bytes += program->data[i].handle ? program->data[i].charged[kind] : 0;
    program->crowded[kind] |= bytes > program->task_room + program->keep_room;
}

void tally_spot(struct program *program, enum topic topic, const struct spot *spot,
                struct datum *datum)
{
    if (is_token(datum))
        return;
    census_note(program->census, topic, spot->kind);
    charge(program, spot, datum);
    if (spot->kind == AT_COMPOSITE)
        tally_composite(program, spot, datum);
    tally_if(program, TRAIT_SOME_AXES_REPLICATED, spot->some_axes);
    if (spot->kind == AT_REPLICATED && datum_bytes(datum) >= CHUNKED_BYTES)
        tally_if(program, TRAIT_LARGE_BROADCAST,
                 !crew_shares_memory(spot->crew) || program->rig->devices <= 1);
}

static void tally_grid_access(struct program *program, const struct access *access)
{
    bool has_halo = access->approach.halo[0] > 0;
    tally_if(program, TRAIT_JOINT_WRITE, access->joint && !is_token(access->datum));
    tally_if(program, TRAIT_GRID_WRITES_TOKEN, access->joint && is_token(access->datum));
    tally_if(program, TRAIT_CONFINED_WRITE, access->confined && access->mode & BERTH_WRITE);
    tally_if(program, TRAIT_HALO, has_halo && !access->approach.periodic);
    tally_if(program, TRAIT_PERIODIC_HALO, has_halo && access->approach.periodic & 1);
}

static void tally_share(struct program *program, const struct action *action,
                        const struct access *access)
{
    if (access->approach.portion != PORTION_SHARE)
        return;
    bool follows =
        follows_task_partition(action, access) && action->partition.axis[0].rule != BERTH_WHOLE;
    tally_if(program, TRAIT_GIVEN_PARTITION,
             follows && action->partition_source == PARTITION_GIVEN);
    tally_if(program, TRAIT_INHERITED_PARTITION,
             follows && action->partition_source == PARTITION_INHERITED);
    tally_if(program, TRAIT_SHARED_BOX, access->box.rank > 0);
}

static void tally_grid(struct program *program, const struct action *action)
{
    const struct crew *grid = action->grid;
    const struct job *job = &action->job;
    census_note(program->census, TRAITS_SEEN, TRAIT_ONE_AXIS + grid->shape.rank - 1);
    for (uint32_t member = 1; member < grid->count; member++)
        tally_if(program, TRAIT_REPEATED_MEMBER,
                 berth_exec_equal(grid->runners[0].exec, grid->runners[member].exec));
    for (unsigned i = 0; i < action->access_count; i++) {
        tally_grid_access(program, &action->accesses[i]);
        tally_share(program, action, &action->accesses[i]);
    }
    tally_if(program, TRAIT_GRID_SCRATCH, job->scratch_bytes > 0);
    tally_if(program, TRAIT_GRID_KERNEL, job->sharing == SHARING_BY_MEMBER);
    tally_if(program, TRAIT_MEMBER_FAILS, job->outcome != BERTH_OK);
    tally_if(program, TRAIT_MEMBER_SETS_WORD, job->word != 0);
    tally_if(program, TRAIT_COLLECTIVE, action->collective);
}

static bool is_even(const struct tiling *tiling)
{
    for (uint32_t i = 1; i < tiling->count; i++)
        if (memcmp(tiling->tiles[i].extent, tiling->tiles->extent, sizeof tiling->tiles->extent) !=
            0)
            return false;
    return true;
}

static void tally_view(struct program *program, const struct action *action,
                       const struct access *access)
{
    const struct tiling *tiling = access->datum->tiling;
    for (unsigned i = 0; i < program->tiling_count; i++)
        tally_if(program, TRAIT_SPLIT_PARENT,
                 program->tilings[i].handle && program->tilings[i].parent == access->datum);
    if (!tiling || tiling->count == 1)
        return;
    tally_if(program, is_even(tiling) ? TRAIT_EVEN_SPLIT : TRAIT_UNEVEN_SPLIT, true);
    tally_if(program, TRAIT_TILE_ON_GRID, action->grid != NULL);
    tally_if(program, TRAIT_REDUCTION_INTO_TILE, access->mode == BERTH_REDUCE);
    tally_if(program, tiling->corners ? TRAIT_HALO_WITH_CORNERS : TRAIT_HALO_WITHOUT_CORNERS,
             access->has_halo && tiling->halo[0] > 0 && tiling->halo[1] > 0);
}

static void tally_fold(struct program *program, const struct action *action,
                       const struct access *access)
{
    bool commutes = access->mode == BERTH_COMMUTE && !access->joint;
    tally_if(program, access->box.rank > 0 ? TRAIT_COMMUTE_IN_BOX : TRAIT_COMMUTE, commutes);
    tally_if(program, TRAIT_COMMUTE_ON_GRID, commutes && action->grid);
    if (access->mode != BERTH_REDUCE)
        return;
    tally_if(program, TRAIT_SUM + access->datum->reducer - REDUCER_SUM, true);
    tally_if(program, TRAIT_REDUCTION_FROM_IDENTITY, !is_written(access));
    tally_if(program, TRAIT_REDUCTION_ON_GRID, action->grid != NULL);
}

static bool is_part_of_device(const struct program *program, const struct runner *runner)
{
    uint32_t domains = 1;
    if (runner->kind == IN_DOMAIN)
        EXPECT_OK(berth_device_domain_count(program->rig->machine, runner->device, &domains));
    return domains > 1;
}

/* Before the model does it. Of a task that is likely to be skipped, nothing counts but a
 * cancellation. */
void tally_task(struct program *program, const struct crew *crew, const struct action *action)
{
    tally_if(program, TRAIT_GRID_CANCELLED, action->cancelled && action->grid);
    if (action->cancelled || input_taints(program, action) & (SPOILED | DOUBTED))
        return;
    for (const struct runner *each = crew->runners; each < crew->runners + crew->count; each++) {
        census_note(program->census, action->grid ? MEMBER_SETTINGS : TASK_SETTINGS, each->kind);
        tally_if(program, TRAIT_SEVERAL_DOMAINS, is_part_of_device(program, each));
    }
    for (unsigned i = 0; i < action->access_count; i++) {
        const struct access *access = &action->accesses[i];
        tally_spot(program, action->grid ? GRID_TASK_PLACES : TASK_PLACES, &access->spot,
                   access->datum);
        tally_view(program, action, access);
        tally_fold(program, action, access);
    }
    tally_if(program, TRAIT_HYBRID, action->hybrid);
    tally_if(program, TRAIT_HYBRID_TOO_LARGE,
             action->unbounded && action->room > program->task_room);
    if (action->grid)
        tally_grid(program, action);
}

/* At the end of a program. */
void tally_pressure(struct program *program)
{
    if (rig_counters(program->rig).evictions == 0)
        return;
    tally_if(program, TRAIT_COMPOSITES_EXCEED_BUDGET, program->crowded[AT_COMPOSITE]);
    tally_if(program, TRAIT_REPLICAS_EXCEED_BUDGET, program->crowded[AT_REPLICATED]);
}

/* Likewise. */
void tally_graphs(struct program *program)
{
    berth_counters counters = rig_counters(program->rig);
    tally_if(program, TRAIT_GRAPH_LAUNCHED, program->has_recordings && counters.graph_launches > 0);
    tally_if(program, TRAIT_GRAPH_UPDATED, counters.graph_updates > 0);
    tally_if(program, TRAIT_GRAPH_UNDER_PRESSURE,
             counters.graph_launches > 0 && counters.evictions > 0);
}
