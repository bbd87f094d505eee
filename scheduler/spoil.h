/* How failures spread through data. */
#ifndef BERTH_SCHEDULER_SPOIL_H
#define BERTH_SCHEDULER_SPOIL_H

#include "scheduler/task.h"

struct scheduler;

/* A task on a device is in doubt from its launch until it retires, if it has a status word or reads
 * the result of one that is in doubt. Others fail at their launch or not at all. */

/* BERTH_NOT_READY, with the obstacle set, while a writer of the box is in doubt. */
berth_status await_doubts(struct scheduler *scheduler, berth_data *data, const struct span *box);

/* Notes that the access reads what `writer` wrote, if that is still in doubt. */
berth_status doubts_note(struct scheduler *scheduler, struct access *access, struct stamp writer);
void doubts_forget(struct scheduler *scheduler, berth_task *task);

/* Each member of a collective computes from the inputs of all, so its team takes their doubts. It
 * uses a doubted writer that was reserved for each region. */
void doubts_pool(struct scheduler *scheduler, const berth_task *member);
void doubts_free(struct scheduler *scheduler, struct doubted_writer **list);

/* The first cause that spoils some of the box, or null. */
struct failure *spoil_cause(berth_data *data, const struct span *box);
struct failure *spoil_cause_of_inputs(const berth_task *task);

/* Spoils what a task with a failure writes. Its successors must not have started. */
void spoil_outputs(struct scheduler *scheduler, const berth_task *task);

/* The same for a failure found once the task has run. Tasks in flight that read its results get
 * the failure too; their doubts have kept them from retiring. */
void spoil_in_hindsight(struct scheduler *scheduler, berth_task *task);

/* The two halves of that, for the write with some tick. */
void spoil_version(berth_data *data, const struct span *box, uint64_t version,
                   struct failure *failure);
void spoil_readers(struct scheduler *scheduler, uint64_t tick, struct failure *failure);

/* Puts an end to the context's work, for the calling thread's message. The first fault stands. */
void spoil_everything_for(struct scheduler *scheduler, berth_status status);

static inline void spoil_everything(struct scheduler *scheduler)
{
    spoil_everything_for(scheduler, BERTH_ERROR_DEVICE_FAULT);
}

#endif
