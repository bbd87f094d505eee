#include "scheduler/dependencies.h"

#include "scheduler/team.h"

static struct access *access_of(const struct link *link)
{
    return CONTAINER(link, struct access, link);
}

static bool are_teamed(const struct access *a, const struct access *b)
{
    return a->joint && b->joint && task_team(access_task(a)) == task_team(access_task(b));
}

static bool conflict(const struct access *earlier, const struct access *later)
{
    return (earlier->gates || access_writes(later)) && access_task(earlier) != access_task(later) &&
           !are_teamed(earlier, later) && boxes_overlap(later->data, earlier->box, later->box);
}

static void follow(struct access *access, struct access *leader)
{
    struct access *last = leader->followers;
    access->next_follower = last ? last->next_follower : access;
    if (last)
        last->next_follower = access;
    leader->followers = access;
    access->blocked = true;
}

/* Looks back from `earlier` for an access to follow. */
static void find_leader(struct access *access, struct access *earlier)
{
    access->blocked = false;
    if (!access_writes(access) && access->data->gates == 0)
        return;
    while (earlier && !conflict(earlier, access))
        earlier = access_of(earlier->link.previous);
    if (earlier)
        follow(access, earlier);
}

/* A reader of the whole datum fares as one just before it does, which saves looking back over a
 * long run of them. */
static bool join_reader(struct access *access, struct access *previous)
{
    if (access_writes(access) || previous->gates || previous->box || access->box ||
        previous->joint || access_task(previous)->repeats)
        return false;
    access->blocked = previous->blocked;
    if (access->blocked) {
        access->next_follower = previous->next_follower;
        previous->next_follower = access;
    }
    return true;
}

bool dependencies_enter(berth_task *task)
{
    EACH_ACCESS(access, task) {
        berth_data *data = access->data;
        struct access *previous = access_of(data->accesses.last);
        list_append(&data->accesses, &access->link);
        data->gates += access->gates;
        if (!previous)
            continue;
        if (access_task(previous) == task)
            task->repeats = true;
        if (!join_reader(access, previous))
            find_leader(access, previous);
        task->blocked_accesses += access->blocked;
    }
    return task->blocked_accesses == 0;
}

static void unfollow(struct access *access)
{
    struct access *before = access;
    while (before->next_follower != access)
        before = before->next_follower;
    before->next_follower = access->next_follower;
    for (struct access *earlier = access; earlier; earlier = access_of(earlier->link.previous))
        if (earlier->followers == access)
            earlier->followers = before == access ? NULL : before;
    access->blocked = false;
}

void dependencies_unfollow(berth_task *task)
{
    EACH_ACCESS(access, task)
        if (access->blocked)
            unfollow(access);
    task->blocked_accesses = 0;
    task->abandoned = true;
}

/* Whether all that the follower could conflict with further back had to leave before the leader
 * could. Then it need not look, which may be a long way past accesses to other boxes. */
static bool shields(const struct access *leader, const struct access *follower)
{
    return follower->box && access_writes(leader) && !leader->joint &&
           !access_task(leader)->abandoned && box_covers(leader->data, leader->box, follower->box);
}

void dependencies_leave(berth_task *task, struct queue *ready)
{
    EACH_ACCESS(access, task) {
        struct access *earlier = access_of(access->link.previous);
        list_remove(&access->data->accesses, &access->link);
        access->data->gates -= access->gates;

        struct access *last = access->followers;
        struct access *next = last ? last->next_follower : NULL;
        while (next) {
            struct access *follower = next;
            next = follower == last ? NULL : follower->next_follower;
            find_leader(follower, shields(access, follower) ? NULL : earlier);
            if (!follower->blocked && --access_task(follower)->blocked_accesses == 0)
                queue_push(ready, &access_task(follower)->job.node);
        }
    }
}

void dependencies_add_stuck(struct task_chain *stuck, berth_task *task)
{
    EACH_IN_LOCKSTEP(member, task) {
        if (!member->stuck)
            task_chain_add(stuck, member);
        member->stuck = true;
    }
}

void dependencies_find_stuck(struct task_chain *stuck)
{
    CHAIN_EACH(task, stuck)
        EACH_ACCESS(access, task) {
            struct access *last = access->followers;
            for (struct access *follower = last; follower;) {
                dependencies_add_stuck(stuck, access_task(follower));
                follower = follower->next_follower == last ? NULL : follower->next_follower;
            }
        }
}
