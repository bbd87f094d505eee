/* Enters in the census what Berth has accepted. */
#include "support/bits.h"
#include "tests/runtime/random/program.h"

static void note_if(struct program *program, enum trait trait, bool seen)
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
    note_if(program, TRAIT_DEFAULT_PARTITION, rules == BIT(BERTH_WHOLE) && !partition->owner);
    note_if(program, TRAIT_BLOCKED, rules & BIT(BERTH_BLOCKED));
    note_if(program, TRAIT_CYCLIC, rules & BIT(BERTH_CYCLIC));
    note_if(program, TRAIT_TILED, rules & BIT(BERTH_TILED));
    note_if(program, TRAIT_OWNER_FUNCTION, partition->owner != NULL);

    struct layout layout = composite_layout(spot, datum);
    note_if(program, TRAIT_SEVERAL_BLOCKS, layout.has_several_owners);
    note_if(program, TRAIT_HOST_BLOCKS,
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
    note_if(program, TRAIT_SOME_AXES_REPLICATED, spot->some_axes);
    if (spot->kind == AT_REPLICATED && datum_bytes(datum) >= CHUNKED_BYTES)
        note_if(program, TRAIT_LARGE_BROADCAST,
                !crew_shares_memory(spot->crew) || program->rig->devices <= 1);
}

static void tally_grid_access(struct program *program, const struct access *access)
{
    bool has_halo = access->approach.halo[0] > 0;
    note_if(program, TRAIT_JOINT_WRITE, access->joint && !is_token(access->datum));
    note_if(program, TRAIT_GRID_WRITES_TOKEN, access->joint && is_token(access->datum));
    note_if(program, TRAIT_CONFINED_WRITE, access->confined && access->mode & BERTH_WRITE);
    note_if(program, TRAIT_HALO, has_halo && !access->approach.periodic);
    note_if(program, TRAIT_PERIODIC_HALO, has_halo && access->approach.periodic & 1);
}

static void tally_share(struct program *program, const struct action *action,
                        const struct access *access)
{
    if (access->approach.portion != PORTION_SHARE)
        return;
    bool follows =
        follows_task_partition(action, access) && action->partition.axis[0].rule != BERTH_WHOLE;
    note_if(program, TRAIT_GIVEN_PARTITION, follows && action->partition_source == PARTITION_GIVEN);
    note_if(program, TRAIT_INHERITED_PARTITION,
            follows && action->partition_source == PARTITION_INHERITED);
    note_if(program, TRAIT_SHARED_BOX, access->box.rank > 0);
}

static void tally_grid(struct program *program, const struct action *action)
{
    const struct crew *grid = action->grid;
    const struct job *job = &action->job;
    census_note(program->census, TRAITS_SEEN, TRAIT_ONE_AXIS + grid->shape.rank - 1);
    for (uint32_t member = 1; member < grid->count; member++)
        note_if(program, TRAIT_REPEATED_MEMBER,
                berth_exec_equal(grid->runners[0].exec, grid->runners[member].exec));
    for (unsigned i = 0; i < action->access_count; i++) {
        tally_grid_access(program, &action->accesses[i]);
        tally_share(program, action, &action->accesses[i]);
    }
    note_if(program, TRAIT_GRID_SCRATCH, job->scratch_bytes > 0);
    note_if(program, TRAIT_GRID_KERNEL, job->sharing == SHARING_BY_MEMBER);
    note_if(program, TRAIT_MEMBER_FAILS, job->outcome != BERTH_OK);
    note_if(program, TRAIT_MEMBER_SETS_WORD, job->word != 0);
    note_if(program, TRAIT_COLLECTIVE, action->collective);
}

static bool is_part_of_device(const struct program *program, const struct runner *runner)
{
    uint32_t domains = 1;
    if (runner->kind == IN_DOMAIN)
        EXPECT_OK(berth_device_domain_count(program->rig->machine, runner->device, &domains));
    return domains > 1;
}

/* Before the model does it. Of a task that is skipped, nothing counts but a cancellation. */
void tally_task(struct program *program, const struct crew *crew, const struct action *action)
{
    program->tasks += crew->count;
    note_if(program, TRAIT_GRID_CANCELLED, action->cancelled && action->grid);
    if (action->cancelled || reads_spoiled_data(action))
        return;
    for (const struct runner *each = crew->runners; each < crew->runners + crew->count; each++) {
        census_note(program->census, action->grid ? MEMBER_SETTINGS : TASK_SETTINGS, each->kind);
        note_if(program, TRAIT_SEVERAL_DOMAINS, is_part_of_device(program, each));
    }
    for (unsigned i = 0; i < action->access_count; i++)
        tally_spot(program, action->grid ? GRID_TASK_PLACES : TASK_PLACES,
                   &action->accesses[i].spot, action->accesses[i].datum);
    if (action->grid)
        tally_grid(program, action);
}

/* At the end of a program. */
void tally_pressure(struct program *program)
{
    if (rig_counters(program->rig).evictions == 0)
        return;
    note_if(program, TRAIT_COMPOSITES_EXCEED_BUDGET, program->crowded[AT_COMPOSITE]);
    note_if(program, TRAIT_REPLICAS_EXCEED_BUDGET, program->crowded[AT_REPLICATED]);
}
