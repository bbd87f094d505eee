#include "scheduler/team.h"

#include "scheduler/regions.h"

void team_catch_up(berth_task *task)
{
    const struct team *team = task_team(task);
    if (team && team->begun)
        EACH_ACCESS(access, task)
            if (access->joint)
                access->mode |= BERTH_READ;
}

void team_follow(struct team *team, const struct replica *replica, bool writing)
{
    /* Otherwise it is new to the team, or has been evicted and fetched again. */
    bool as_left = team->begun && stamp_equal(replica->written, team->after);
    if (!as_left)
        team->before = stamp_join(team->before, writing ? replica_uses(replica) : replica->written);
    else if (writing) /* an eviction that is half done may be copying it out */
        team->before = stamp_join(team->before, replica->read[1]);
}
