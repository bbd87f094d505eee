/* Recording a stretch of submissions once, and launching it many times.
 *
 * A launch has the result of making those submissions again at that point, failures included. Runs
 * of tasks on devices become CUDA graphs, which cost the host nothing for each task. Everything
 * else is submitted anew, in order. A `cuda` body is called when its graph is built, and perhaps
 * never again, so what it enqueues must depend only on what berth/body.h gives it. Set a kind's
 * `replayable` to off where that is not so. What a submission does not copy, such as a kind's name
 * or a partition's `user`, must last as long as the recording and its launches.
 *
 * One thread at a time may use a recording. */
#ifndef BERTH_REPLAY_H
#define BERTH_REPLAY_H

#include <berth/task.h>

typedef struct berth_recording berth_recording;

/* From now until berth_recording_end, what the calling thread submits to the context is checked
 * and recorded, and does not run. Other threads carry on. It records tasks, the operations of
 * berth/operations.h, prefetches, discards, and launches and loops of other recordings, which it
 * copies as they are now. Shape-only data, tilings and files that it names, and that the thread
 * destroys or closes meanwhile, are its temporaries: they last as long as it does, and each launch
 * discards such data at that point. It keeps its groups too.
 *
 * What would wait for a task is refused meanwhile with BERTH_ERROR_INVALID: a wait, a test, a
 * fence, berth_context_after, a lease, an open task, a task on a caller's stream, keeping,
 * unwrapping, resizing, and adopting an ordered buffer. So is changing a reducer that it has used.
 * A refused call leaves the recording as it was. Other calls take effect at once. A thread makes
 * one recording of a context at a time. Never blocks. */
BERTH_API berth_status berth_recording_begin(berth_context *context, berth_recording **recording);

/* Call it on the thread that began the recording. If that can never be launched, as when wrapped
 * data that it names have been destroyed, it is ended and the error says why. Never blocks. */
BERTH_API berth_status berth_recording_end(berth_recording *recording);

/* Launches that were made still run. An open recording is ended first, and destroying the context
 * destroys its recordings. Never blocks. Null is ignored. */
BERTH_API void berth_recording_destroy(berth_recording *recording);

/* Submits what was recorded. It blocks while the window is full, and as a loop does if it has one.
 *
 * It is refused, with nothing submitted, if it would read a datum that has no value, or if a datum
 * that it names has been destroyed, unwrapped or resized. But a tile that has no value may be found
 * only part of the way, as may a lack of host memory. Then what came before still runs, and the
 * message says where it stopped. */
BERTH_API berth_status berth_recording_launch(berth_recording *recording);

/* Launches it `times` over, which may be zero.
 *
 * A recording that is one graph on one whole GPU, with no status word, loops there. The call then
 * blocks as berth_context_fence does, for the loop's predecessors alone. Any other is launched
 * again and again by the calling thread. A failure within a loop, or a spoiled input, may spoil all
 * that the loop writes. */
BERTH_API berth_status berth_recording_repeat(berth_recording *recording, uint64_t times);

/* The same, but before each turn it stops if `condition` is zero. That is a datum of one 4-byte
 * element, which the recording usually writes, and which must have a value before the first turn.
 * If it is spoiled, the loop ends and all that it writes is spoiled too. Where the calling thread
 * has to run the loop, it blocks until the last turn; so a body may not call this.
 *
 * A loop on a device may take no turn, so what it overwrites counts as an input. If that had no
 * value, it may then hold anything, and reading it is not refused. */
BERTH_API berth_status berth_recording_repeat_while(berth_recording *recording,
                                                    berth_data *condition, uint64_t most_times);

/* Tasks are numbered from zero as they are recorded, so this is also the number of the next. One on
 * a grid counts once, and those of a nested recording count too. So do berth_data_copy and
 * berth_data_fill, whose arguments are the element, and file I/O; but box copies, prefetches and
 * discards do not. Zero for null. */
BERTH_API uint64_t berth_recording_task_count(const berth_recording *recording);

/* Replaces a task's arguments, with as many bytes, for the launches that are made from now on. */
BERTH_API berth_status berth_recording_set_args(berth_recording *recording, uint64_t task,
                                                const void *args, uint64_t args_size);

/* BERTH_OK unless a graph could not be built for some launch so far; wait for that launch first.
 * Then it is BERTH_ERROR_UNSUPPORTED, and the message names the first task that could not be
 * captured, and why. Such a task runs in a stream instead, so results are not affected. Tasks that
 * were never meant for a graph are no error: the counter `tasks_in_graphs` shows what went in. */
BERTH_API berth_status berth_recording_check(berth_recording *recording);

#endif
