/* Running the program's code: bodies, and the state that they keep. Call these without the lock. */
#ifndef BERTH_SCHEDULER_BODY_H
#define BERTH_SCHEDULER_BODY_H

#include "scheduler/failure.h"
#include "scheduler/task.h"

/* How deep the calling thread is in bodies and callbacks, where it must not block. */
extern _Thread_local unsigned callback_depth;

static inline bool in_callback(void)
{
    return callback_depth > 0;
}

/* Null unless the task is collective. */
void *task_communicator(const berth_task *task);

/* The task's failure, for the reason in the calling thread's message. */
struct failure *task_failure_new(const berth_task *task, berth_status status);

/* The failure that a body's result amounts to, or null. `edition` is the calling thread's
 * message_edition from before the body. */
struct failure *body_outcome(const berth_task *task, berth_status result, unsigned edition);

/* The failure that the status word tells of, or null. Nothing may still write the word. */
struct failure *status_word_outcome(const berth_task *task);
struct failure *status_word_failure(const berth_task *task, int device, int word);

/* Tells the simulator's checker what a task on the host touches, until machine_host_done, which
 * body_run_on_host calls. */
void body_declare_on_host(const berth_machine *machine, const berth_task *task);

/* These return the task's failure, or null. To launch, the task's device must be current. */
struct failure *body_run_on_host(const berth_machine *machine, berth_task *task);
struct failure *body_launch(const struct device *device, berth_task *task);

/* The launch of a task's kernel. It points into itself and into the task. */
struct kernel_call {
    CUDA_KERNEL_NODE_PARAMS launch;
    berth_member member;
    void *parameters[MOST_KERNEL_DEPS + 5];
};

void body_describe_kernel(berth_task *task, struct kernel_call *call);

berth_status venue_state(berth_task *task, const berth_state_kind *kind, void **state);

/* If not `usable`, the device is gone, and the states with it. */
void venue_destroy_states(struct venue *venue, bool usable);

#endif
