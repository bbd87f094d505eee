/* Drives the scheduler in virtual time, on the thread of a caller, in an order that the machine's
 * seed fixes. These let go of the lock. */
#ifndef BERTH_SCHEDULER_STEPPER_H
#define BERTH_SCHEDULER_STEPPER_H

#include "scheduler/scheduler.h"

/* Gives every dispatcher, mover and worker a turn. Returns whether any got something done. */
bool stepper_round(struct scheduler *scheduler);

/* Now and then runs a round, as real threads would while the program submits. */
void stepper_interleave(struct scheduler *scheduler);

/* Lets time pass until something may have changed, but not beyond `deadline`. Returns false if
 * only another thread can change anything. */
bool stepper_pass_time(struct scheduler *scheduler, double deadline);

#endif
