/* Draws what a task does, keeping to what Berth accepts. */
#include "tests/runtime/random/program.h"

enum {
    TRIES_FOR_A_PLACE = 4,
    WIDEST_HALO = 3
};

static void draw_halo(struct program *program, struct access *access, uint32_t least)
{
    for (unsigned axis = 0; axis < access->datum->rank; axis++)
        access->reach.halo[axis] = least + draw(program, WIDEST_HALO + 1 - least);
    if (one_in(program, 2))
        access->reach.periodic = draw(program, 1U << access->datum->rank);
}

/* Decides what each member of a grid touches, and what Berth is told of that. */
static void share_out(struct program *program, const berth_partition *partition,
                      struct access *access)
{
    bool whole_array = access->box.rank == 0 && !is_token(access->datum);
    bool writes = access->mode & BERTH_WRITE;
    access->has_reach = whole_array && !one_in(program, 3);
    access->confined = access->has_reach && gives_boxes(partition);
    if (access->has_reach && !writes && !one_in(program, 4))
        draw_halo(program, access, 0);
    if (access->has_reach && access->mode == BERTH_UPDATE && one_in(program, 8)) {
        draw_halo(program, access, 1);
        access->confined = false;
    }
    access->joint = writes && !access->confined;

    bool by_share =
        !is_token(access->datum) && !partition->owner && (access->has_reach || one_in(program, 2));
    access->approach.portion = by_share ? PORTION_SHARE : writes ? PORTION_DEALT : PORTION_ALL;
    if (access->confined) {
        for (int axis = 0; axis < WORK_AXES; axis++)
            access->approach.halo[axis] = (uint8_t)access->reach.halo[axis];
        access->approach.periodic = (uint8_t)access->reach.periodic;
    }
}

static bool is_accepted(const struct program *program, const struct crew *crew,
                        const struct access *access)
{
    return crew_may_name(program, crew, access) &&
           (!access->joint || crew_may_write_jointly(crew, access));
}

static bool draw_access(struct program *program, const struct crew *crew,
                        const struct action *action, struct access *access)
{
    if (one_in(program, 12) && draw_contribution(program, access->datum, access))
        return true;
    struct access plain = {access->datum, .spot.device = HOST,
                           .box = draw_box(program, access->datum)};
    plain.mode = draw_mode(program, &plain);
    if (!action->grid && !action->collective && one_in(program, 2))
        try_adding_halo(&plain);
    bool is_seldom_placed = program->runs_ahead || keeps_to_graphs(program);
    bool placed = !action->unbounded && draw(program, 12) < (is_seldom_placed ? 1 : 8);
    placed &= program->leaning.degree != TO_GRAPHS || one_in(program, 3);
    for (int tries = placed ? TRIES_FOR_A_PLACE : 0; tries >= 0; tries--) {
        *access = plain;
        if (tries > 0 && !draw_spot(program, access->datum, crew, &access->spot))
            continue;
        if (crew->count > 1)
            share_out(program, access_partition(action, access), access);
        if (is_accepted(program, crew, access))
            return true;
    }
    return false;
}

/* Whether one task may not have both. Alone, it may not write one element at two places. On a
 * grid, what one member writes no other may touch. */
static bool clash(const struct action *action, const struct access *a, const struct access *b)
{
    if (a->datum != b->datum)
        return mixes_views(a, b);
    if (a->mode == BERTH_REDUCE || b->mode == BERTH_REDUCE)
        return true;
    if (action->grid)
        return (a->mode | b->mode) & BERTH_WRITE && !(a->joint && b->joint);
    return a->mode & b->mode & BERTH_WRITE && !berth_place_equal(a->spot.place, b->spot.place) &&
           boxes_overlap(&a->box, &b->box);
}

/* Whether any device would hold one instance for both. */
static bool share_instance(const struct access *a, const struct access *b)
{
    bool plain = a->spot.kind != AT_COMPOSITE && b->spot.kind != AT_COMPOSITE &&
                 a->spot.kind < AT_USER_DEVICE && b->spot.kind < AT_USER_DEVICE &&
                 room_needed(&a->spot, a->datum) > 0;
    return a->datum == b->datum && (plain || berth_place_equal(a->spot.place, b->spot.place));
}

/* Fails if that would undo what was drawn for an access under the default partition. */
static bool adopt_partition(struct action *action, const berth_partition *partition)
{
    for (unsigned i = 0; i < action->access_count; i++) {
        const struct access *access = &action->accesses[i];
        bool undone = (access->confined && !gives_boxes(partition)) ||
                      (access->approach.portion == PORTION_SHARE && partition->owner);
        if (undone && partition_fits(partition, access->datum))
            return false;
    }
    action->partition = *partition;
    return true;
}

static void offer_partition(struct program *program, struct action *action)
{
    berth_partition partition = draw_partition(program, &action->grid->shape);
    if (action->partition_source == PARTITION_DEFAULT && adopt_partition(action, &partition))
        action->partition_source = PARTITION_GIVEN;
}

/* Adds the access, unless the task would then be refused. */
static void offer_access(const struct program *program, struct action *action, struct access access)
{
    uint64_t bytes = room_needed(&access.spot, access.datum);
    for (unsigned i = 0; i < action->access_count; i++) {
        if (clash(action, &action->accesses[i], &access))
            return;
        if (share_instance(&action->accesses[i], &access))
            bytes = 0;
    }
    bool fits = action->unbounded || action->room + bytes <= program->task_room;
    if (!fits || (action->collective && access.mode == BERTH_REDUCE))
        return;
    if (action->grid && action->partition_source == PARTITION_DEFAULT &&
        access.spot.kind == AT_COMPOSITE && !is_token(access.datum)) {
        if (!adopt_partition(action, &access.spot.partition))
            return;
        action->partition_source = PARTITION_INHERITED;
    }
    action->room += bytes;
    access.approach.last_word = access.datum->last_word;
    action->job.approaches[action->access_count] = access.approach;
    action->accesses[action->access_count++] = access;
}

/* A datum that a grid writes jointly can be named again, for the same elements. */
static bool repeat_joint_access(struct program *program, const struct action *action,
                                struct access *access)
{
    for (unsigned i = 0; i < action->access_count; i++) {
        if (action->accesses[i].datum == access->datum && action->accesses[i].joint) {
            *access = action->accesses[i];
            access->mode = draw_mode(program, access);
            return true;
        }
    }
    return false;
}

static void draw_failure(struct program *program, struct action *action, uint32_t members)
{
    uint32_t odds = program->leaning.to_brevity ? 200 : members > 1 ? 10 : 20;
    action->job.culprit = draw(program, members);
    /* A collective whose body fails would end the context. */
    if (one_in(program, odds) && !action->collective)
        action->job.outcome = BERTH_ERROR_TASK;
    else if (one_in(program, odds) && !program->leaning.to_one_device)
        action->job.word = 1 + (int)draw(program, 100);
}

/* A real GPU's additions to host memory are atomic only among its own. */
static bool adds_atomically(const struct program *program, const struct crew *crew,
                            const struct action *action)
{
    const struct rig *rig = program->rig;
    bool roams = crew->runners->kind == IN_AUTO && rig->devices > rig->split;
    return !rig_is_real(rig) || !(action->hybrid || roams);
}

/* Starts with the access `first`, unless that is null, and offers at most `more` others. */
struct action draw_action(struct program *program, const struct crew *crew,
                          const struct access *first, unsigned more)
{
    struct action action = {draw_job(program, crew->count), .group = NO_GROUP};
    if (crew->count > 1) {
        action.grid = crew;
        action.job.sharing = SHARING_BY_DEP;
    }
    if (!keeps_to_graphs(program)) {
        action.collective =
            crew_suits_collectives(program, crew) && one_in(program, crew->count > 1 ? 3 : 20);
        action.hybrid = crew->runners->kind == IN_AUTO && one_in(program, 3);
    }
    if (action.job.recurs && !adds_atomically(program, crew, &action))
        action.job.digest = NULL;
    action.group = draw_group(program);
    if (one_in(program, 5))
        action.job.scratch_bytes = 1 + draw(program, 700);
    if (program->has_failures)
        draw_failure(program, &action, crew->count);

    /* Kept data would leave it open whether the task fits. */
    action.unbounded = action.hybrid && !first && program->keep_room == 0 && one_in(program, 2);
    if (action.unbounded)
        action.job.scratch_bytes = MAX_SMALL_BYTES;
    action.room = instance_bytes(action.job.scratch_bytes);
    if (first)
        offer_access(program, &action, *first);
    if (action.grid && one_in(program, 3))
        offer_partition(program, &action);
    unsigned offers = more == 0 || one_in(program, 30) ? 0 : 1 + draw(program, more);
    for (; offers > 0; offers--) {
        struct access access = {.datum = draw_datum(program)};
        if (access.datum && (repeat_joint_access(program, &action, &access) ||
                             draw_access(program, crew, &action, &access)))
            offer_access(program, &action, access);
    }
    return action;
}
