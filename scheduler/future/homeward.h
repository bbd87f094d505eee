/* Sends results home when the link has nothing better to do: early, if no task in view will write
 * them again, and not before the uploads that tasks are waiting for. */
#ifndef BERTH_SCHEDULER_FUTURE_HOMEWARD_H
#define BERTH_SCHEDULER_FUTURE_HOMEWARD_H

#include "scheduler/scheduler.h"

/* For a weighty task that has finished on a device. */
void homeward_note_results(struct scheduler *scheduler, const berth_task *task);

/* For a datum whose home somebody asks for, or that is leaving. */
void homeward_forget(struct scheduler *scheduler, berth_data *data);

/* Whether a write-back had better wait for the link. If so it now waits in some `gpu->put_off`. */
bool homeward_puts_off(struct scheduler *scheduler, berth_task *write_back);

/* Returns whether it did anything. */
bool homeward_step(struct gpu *gpu);

static inline bool homeward_has_work(const struct gpu *gpu)
{
    return gpu->homeward.first || gpu->put_off.count;
}

#endif
