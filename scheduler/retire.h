/* Finding out how far streams have got, and retiring the tasks that they have finished. */
#ifndef BERTH_SCHEDULER_RETIRE_H
#define BERTH_SCHEDULER_RETIRE_H

#include "scheduler/scheduler.h"

/* Puts a task that was just given the stream's latest tick in flight. */
void stream_carry(struct stream *stream, berth_task *task);

/* The stream has finished all up to `tick`. */
void stream_reach(struct scheduler *scheduler, struct stream *stream, uint64_t tick);

/* Queries the device's markers, letting go of the lock. Returns whether any had been passed. */
bool poll_streams(struct gpu *gpu);

#endif
