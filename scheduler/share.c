#include "scheduler/share.h"

#include "places/composite/partition.h"
#include "scheduler/team.h"

void task_share(const berth_task *task, uint32_t dep, berth_share *share)
{
    static const berth_grid_shape alone = {1, {1}};
    const struct member *member = task_member(task);
    const struct access *access = &task->accesses[dep];
    uint64_t extents[BERTH_MAX_RANK] = {0};
    for (unsigned axis = 0; axis < access->data->rank; axis++)
        extents[axis] = access_extent(access, axis);
    partition_share(member ? member->partitions[dep] : NULL, access->data->rank, extents,
                    member ? &member->grid->shape : &alone, member ? member->index : 0, share);
}

/* The dependency whose share a member is told of. Tokens have none to speak of. */
static uint32_t leading_dep(const berth_task *task)
{
    const struct member *member = task_member(task);
    uint32_t leader = 0;
    unsigned best = 0;
    for (uint32_t dep = 0; dep < task_dep_count(task); dep++) {
        const struct access *access = &task->accesses[dep];
        unsigned rank = member && member->first_composite == dep ? 3U : 1U + access->gates;
        if (!access->data->token && rank > best) {
            leader = dep;
            best = rank;
        }
    }
    return leader;
}

void task_describe_member(const berth_task *task, berth_member *member)
{
    const struct member *own = task_member(task);
    *member = (berth_member){.index = own ? own->index : 0, .count = own ? own->grid->count : 1};
    uint32_t rest = member->index;
    for (unsigned axis = 0; axis < BERTH_GRID_AXES; axis++) {
        member->extent[axis] =
            own && axis < own->grid->shape.rank ? own->grid->shape.extent[axis] : 1;
        member->position[axis] = rest % member->extent[axis];
        rest /= member->extent[axis];
    }
    if (task_dep_count(task))
        task_share(task, leading_dep(task), &member->share);
    else
        share_clear(&member->share);
}
