/* Blocking a caller until the scheduler has got somewhere. A caller that waits helps: it runs
 * chores, stands in for a dispatcher that is asleep, and in virtual time drives everything.
 *
 * The waits let go of the lock meanwhile. Those that return a status give BERTH_ERROR_DEADLOCK if
 * what they wait for is stuck behind the calling thread's own lease or open task, and
 * BERTH_ERROR_INTERRUPTED if its interrupter gives up. */
#ifndef BERTH_SCHEDULER_WAITER_H
#define BERTH_SCHEDULER_WAITER_H

#include "scheduler/scheduler.h"

enum wait_kind {
    WAIT_FINISHED, /* every job so far, or those of one group */
    WAIT_ISSUED,   /* every fenced task so far */
    WAIT_JOB,
    WAIT_ANSWER, /* the courier's */
    WAIT_ROOM,
    WAIT_MARKER,
    WAIT_OBSTACLE
};

struct waiter {
    struct link link;
    enum wait_kind kind;
    double deadline;    /* on the machine's clock */
    uint64_t before;    /* the serial of the first job that does not count */
    uint64_t remaining; /* jobs; for WAIT_ROOM, the exits from the window that make room */
    const berth_group *group;
    const struct job *job;
    const struct marker *marker;
    struct obstacle obstacle;

    struct failure *outcome;
    void *address;
    struct bell bell;
};

/* `group` may be null. BERTH_NOT_READY after `seconds`, which may be zero or infinite. */
berth_status wait_until_finished(struct scheduler *scheduler, berth_group *group, double seconds);
berth_status wait_until_issued(struct scheduler *scheduler);

/* Until `exits` tasks in all have left the window. */
berth_status wait_for_room(struct scheduler *scheduler, uint64_t exits);

/* Until the job, admitted under this same hold of the lock, tells its outcome. After a deadlock
 * a task is gone, and a release is called off. After an interruption only an open task is gone.
 * `address` may be null. */
berth_status wait_for_job(struct scheduler *scheduler, struct job *job, void **address);

/* Until the waiter is finished, whatever the thread holds. */
void wait_for_answer(struct scheduler *scheduler, struct waiter *waiter);

void wait_for_marker(struct scheduler *scheduler, const struct marker *marker);
void wait_for_obstacle(struct scheduler *scheduler);

/* The rest is for those who end waits. */

/* Null if nobody waits for the job. */
struct waiter *waiter_for(struct scheduler *scheduler, const struct job *job);

/* Both may be null. */
void waiter_finish(struct waiter *waiter, struct failure *outcome);

void waiters_count_down(struct scheduler *scheduler, enum wait_kind kind, uint64_t serial,
                        const berth_group *group);

/* Wakes those whose marker or obstacle has been passed. */
void waiters_poke(struct scheduler *scheduler);

/* For a pending job that is put in the midst of the program, where waits did not count it. */
void waiters_count_up(struct scheduler *scheduler, const struct job *job);

/* For jobs of the inbox, from `serial` on, that a pending one just before them has replaced. */
void waiters_count_out(struct scheduler *scheduler, uint64_t serial, uint64_t count);

#endif
