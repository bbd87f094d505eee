/* Handing jobs to the scheduler. Call these with the submission lock. */
#ifndef BERTH_RUNTIME_POST_H
#define BERTH_RUNTIME_POST_H

#include "runtime/context.h"

/* The context, if any, whose window the calling thread takes to have room. */
extern _Thread_local berth_context *post_overfilling;

berth_status post_wait_for_room(berth_context *context, bool may_block);

/* Returns once the window has room for a task, letting go of the lock while it waits. If it may
 * not block, a full window is BERTH_NOT_READY. */
static inline berth_status post_make_room(berth_context *context, bool may_block)
{
    if (inbox_window_has_room(&context->scheduler.inbox, context->scheduler.window))
        return BERTH_OK;
    return post_wait_for_room(context, may_block);
}

/* A task of Berth's own with one access to a whole datum, or null if memory has run out. */
berth_task *post_new_chore(berth_data *data, enum job_type type, berth_mode mode, memory_id memory);

/* The same with no access yet, but `bytes` of room for some. It runs where `memory` is. */
berth_task *post_new_chore_with(berth_data *data, enum job_type type, memory_id memory,
                                size_t bytes);

/* Queues the job, and wakes nobody. */
void post_job(berth_context *context, struct job *job);

/* Queues a task for which room was made, lets go of the lock, and wakes whoever should look. */
void post_in_window(berth_context *context, berth_task *task);

/* The same for the members of a task on a grid, which may overfill the window. */
void post_members(berth_context *context, berth_task *first);

/* Admits the job, and trades the submission lock for the scheduler's. */
void post_and_hold(berth_context *context, struct job *job);

/* Admits the job, lets go of the lock, and returns the job's outcome. `address` may be null. */
berth_status post_and_wait(berth_context *context, struct job *job, void **address);

#endif
