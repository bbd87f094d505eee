/* Tasks on a grid. The body runs once for each member, with that member's stream, scratch and
 * status word. Each counts as a task, and the cost hint is that of one. Members run at the same
 * time or in any order, and each starts when its own inputs are ready. Those of an open task
 * are opened one after another, by berth_task_next.
 *
 * Reading, a member gets a copy in its own memory at the affine and replicated places. What members
 * write, they share out among themselves: no element may be written by one and touched by another.
 * With no berth_reach a written datum must be at one place that all the members can address, such
 * as a composite, and they are ordered as a whole with the tasks before and after them.
 *
 * berth_task_data gives every member the first element of the datum or box, not of its share; but
 * null to one that has a reach and an empty share. */
#ifndef BERTH_MEMBER_H
#define BERTH_MEMBER_H

#include <berth/body.h>
#include <berth/partition.h>

/* A promise that a member writes only its share of a datum, and reads at most `halo` elements
 * beyond it along each axis. It then waits only for the members whose shares it reaches, and only
 * those bytes move. The datum may then also be written at the affine place, where each member has
 * an instance of its own. So has a host member of a grid whose composite has blocks on devices.
 *
 * It gains nothing, and is as if not given, where a share is not one box (under cyclic or tiled
 * rules, or an `owner` function), or where the task writes the datum that it reads a halo of. A
 * dependency cannot have both a reach and a box. This struct never grows. */
typedef struct berth_reach {
    uint64_t halo[BERTH_MAX_RANK] BERTH_ZERO;
    uint64_t periodic BERTH_ZERO; /* a bit for each axis along which the halo wraps round */
} berth_reach;

/* A task that is not on a grid is the one member of its own. This struct never grows. */
typedef struct berth_member {
    uint32_t index, count;
    uint32_t position[BERTH_GRID_AXES];
    uint32_t extent[BERTH_GRID_AXES]; /* of the grid; one along the axes that it lacks */
    /* Of the task's first composite datum, else of the first that it writes, else of its first. */
    berth_share share;
} berth_member;

BERTH_API berth_member berth_task_member(const berth_task *task);

/* The member's share of a dependency, or of its box if it has one, over the task's grid. A
 * composite is divided by its own partition. Other data follow the task's `partition`, or else that
 * of its first composite; or the default one, if there is neither or it names an axis that they
 * lack. Empty for a dependency out of range. */
BERTH_API berth_share berth_task_share(const berth_task *task, size_t dep);

/* The member's ncclComm_t, whose rank is its index, if the kind is `collective`; else null. NCCL is
 * loaded when the first such task is submitted, and the members must be different GPUs.
 *
 * All the members get their data before any starts, and if one is skipped then all are. Their
 * bodies are called within one NCCL group, so a collective is enqueued only once they have all
 * returned: it should be the last thing that a body does. The collective tasks of a context reach
 * every device in the same order. A body must not fail once it has called NCCL. One that fails
 * after another has succeeded leaves that one waiting, so it puts an end to the context. In the
 * simulator the handle is a token, and the `cpu` bodies run one after another once all the members
 * have arrived. */
BERTH_API void *berth_task_communicator(const berth_task *task);

#endif
