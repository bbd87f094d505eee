/* What a member is told of its part in a task. */
#ifndef BERTH_SCHEDULER_SHARE_H
#define BERTH_SCHEDULER_SHARE_H

#include "scheduler/task.h"

static inline void share_clear(berth_share *share)
{
    for (unsigned axis = 0; axis < BERTH_MAX_RANK; axis++)
        share->axis[axis] = (berth_range){.run = 1, .step = 1};
}

/* The contracts of these are in berth/member.h. */
void task_share(const berth_task *task, uint32_t dep, berth_share *share);
void task_describe_member(const berth_task *task, berth_member *member);

#endif
