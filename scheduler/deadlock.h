/* Finding out whether a thread waits for something that only its own next step would allow. */
#ifndef BERTH_SCHEDULER_DEADLOCK_H
#define BERTH_SCHEDULER_DEADLOCK_H

#include "scheduler/waiter.h"

/* BERTH_ERROR_DEADLOCK if the calling thread's wait is stuck behind its own lease or open task. A
 * deadlock may show only as other work drains, so a waiter that holds one asks now and again. */
berth_status deadlock_check(struct scheduler *scheduler, const struct waiter *waiter);

/* BERTH_ERROR_DEADLOCK if the calling thread has a lease or an open task. */
berth_status deadlock_check_nothing_held(struct scheduler *scheduler);

#endif
