#include "scheduler/dependencies.h"

#include "scheduler/reduction.h"
#include "scheduler/team.h"
#include "scheduler/turns.h"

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
           !(earlier->commutes && later->commutes) && !are_teamed(earlier, later) &&
           boxes_overlap(later->data, earlier->box, later->box);
}

static bool covers(const struct access *outer, const struct access *inner)
{
    return box_covers(outer->data, outer->box, inner->box);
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

/* Has the access follow whatever its like does, which saves looking back over a long run. */
static void fare_as(struct access *access, struct access *like)
{
    access->blocked = like->blocked;
    if (access->blocked) {
        access->next_follower = like->next_follower;
        like->next_follower = access;
    }
}

/* An access that comes after one of its own task's has ignored that, so no other can fare as it. */
static bool can_stand_for(const struct access *earlier, const struct access *later)
{
    return !access_is_repeat(earlier) && covers(earlier, later) && covers(later, earlier);
}

static bool commute_alike(const struct access *earlier, const struct access *later)
{
    return later->commutes && earlier->commutes && can_stand_for(earlier, later);
}

/* Looks back from `earlier` for an access to follow. */
static void find_leader(struct access *access, struct access *earlier)
{
    access->blocked = false;
    if (!access_writes(access) && access->data->gates == 0)
        return;
    while (earlier && !conflict(earlier, access) && !commute_alike(earlier, access))
        earlier = access_of(earlier->link.previous);
    if (earlier && earlier->commutes && access->commutes)
        fare_as(access, earlier);
    else if (earlier)
        follow(access, earlier);
}

/* The same for a new reader, which fares as an earlier one of its box if no gate lies between. */
static void find_readers_leader(struct access *access, struct access *earlier)
{
    while (earlier && !earlier->gates && (earlier->joint || !can_stand_for(earlier, access)))
        earlier = access_of(earlier->link.previous);
    if (earlier && !earlier->gates)
        fare_as(access, earlier);
    else
        find_leader(access, earlier);
}

/* For a task that follows nothing. */
static bool may_go(berth_task *task)
{
    return !task->takes_turns || turns_take(task);
}

static inline void enter(struct access *access, berth_task *task)
{
    berth_data *data = access->data;
    struct access *previous = access_of(data->accesses.last);
    list_append(&data->accesses, &access->link);
    data->gates += access->gates;
    if (!previous)
        return;
    if (access_task(previous) == task)
        task->repeats = true;
    if (access_writes(access))
        find_leader(access, previous);
    else if (data->gates)
        find_readers_leader(access, previous);
    task->blocked_accesses += access->blocked;
}

bool dependencies_enter(berth_task *task)
{
    EACH_ACCESS(access, task)
        enter(access, task);
    return task->blocked_accesses == 0 && may_go(task);
}

bool dependencies_unblock(berth_task *task)
{
    return --task->blocked_accesses == 0 && may_go(task);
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
    if (task->takes_turns)
        turns_forgo(task);
    task->blocked_accesses = 0;
    task->abandoned = true;
}

/* Whether all that the follower could conflict with further back had to leave before the leader
 * could. Then it need not look, which may be a long way past accesses to other boxes. */
static bool shields(const struct access *leader, const struct access *follower)
{
    return follower->box && access_writes(leader) && !leader->joint && !leader->commutes &&
           !access_task(leader)->abandoned && covers(leader, follower);
}

/* Whether all that conflicts with the leader also does with the access before it. A run of readers,
 * or of accesses that commute, may leave in any order, and its followers then move as one. */
static bool can_take_over(const struct access *previous, const struct access *leader)
{
    return (leader->commutes || !leader->gates) && previous->commutes == leader->commutes &&
           !previous->joint && covers(previous, leader);
}

static void take_over(struct access *previous, struct access *last)
{
    if (previous->followers) {
        struct access *first = last->next_follower;
        last->next_follower = previous->followers->next_follower;
        previous->followers->next_follower = first;
    }
    previous->followers = last;
}

/* Those that fare as the last of a ring come after it, so it may be the oldest. */
static struct access *first_to_go(struct access *last)
{
    struct access *next = last->next_follower;
    bool oldest = last->commutes && access_task(last)->job.serial < access_task(next)->job.serial;
    return oldest ? last : next;
}

static void release_followers(const struct access *leader, struct access *earlier,
                              struct queue *ready)
{
    struct access *first = first_to_go(leader->followers);
    for (struct access *follower = first, *next; follower; follower = next) {
        berth_task *task = access_task(follower);
        next = follower->next_follower == first ? NULL : follower->next_follower;
        if (task->in_convoy)
            continue;
        find_leader(follower, shields(leader, follower) ? NULL : earlier);
        if (!follower->blocked && --task->blocked_accesses == 0 && may_go(task))
            queue_push(ready, &task->job.node);
    }
}

static inline void leave(struct access *access, struct queue *ready)
{
    struct access *earlier = access_of(access->link.previous);
    list_remove(&access->data->accesses, &access->link);
    access->data->gates -= access->gates;
    if (access->followers && earlier && can_take_over(earlier, access))
        take_over(earlier, access->followers);
    else if (access->followers)
        release_followers(access, earlier, ready);
}

void dependencies_leave(berth_task *task, struct queue *ready)
{
    if (task->takes_turns)
        turns_end(task, ready);
    EACH_ACCESS(access, task)
        leave(access, ready);
}

void dependencies_move(struct access *access, berth_data *to, berth_mode mode, struct queue *ready)
{
    leave(access, ready);
    access->data = to;
    access->followers = NULL;
    access->mode = mode & BERTH_UPDATE;
    access->gates = mode != BERTH_READ;
    access->commutes = false;
    enter(access, access_task(access));
}

void dependencies_wait_in(struct queue *queue, berth_task *task)
{
    const struct job *first = CONTAINER(queue->first, struct job, node);
    struct node *node = &task->job.node;
    if (first && task->job.priority > first->priority)
        queue_put_before(queue, (struct queue){node, node});
    else
        queue_push(queue, node);
}

void dependencies_add_stuck(struct task_chain *stuck, berth_task *task)
{
    EACH_IN_LOCKSTEP(member, task) {
        if (!member->stuck)
            task_chain_add(stuck, member);
        member->stuck = true;
    }
}

void dependencies_add_all_stuck(struct task_chain *stuck, const struct queue *jobs)
{
    QUEUE_EACH(job, jobs, struct job, node)
        dependencies_add_stuck(stuck, task_of(job));
}

void dependencies_find_stuck(struct task_chain *stuck)
{
    CHAIN_EACH(task, stuck) {
        if (task->takes_turns)
            turns_find_stuck(stuck, task);
        if (task->reduces)
            reduction_find_stuck(stuck, task);
        EACH_ACCESS(access, task) {
            struct access *last = access->followers;
            for (struct access *follower = last; follower;) {
                dependencies_add_stuck(stuck, access_task(follower));
                follower = follower->next_follower == last ? NULL : follower->next_follower;
            }
        }
    }
}
