/* Giving up a wait, as a language binding must on Ctrl-C. */
#ifndef BERTH_INTERRUPTER_H
#define BERTH_INTERRUPTER_H

#include <berth/base.h>

/* Returns whether to give up. It runs on the thread that waits, under the rules of a callback,
 * so whatever it needs can be thread-local. */
typedef bool berth_interrupter(void);

/* From now on, the calling thread asks `interrupter` about every 20 ms while it waits on a context.
 * Null asks nobody, which is the default. Returns the one that it replaces.
 *
 * A call that gives up returns BERTH_ERROR_INTERRUPTED, unless it has just succeeded after all.
 * Tasks already submitted go on, and their failures are left for the next wait. A submission, a
 * lease or an open task has then had no effect; an unwrapped datum is destroyed instead; a
 * recording's launch may have submitted only its first tasks; and a loop may take any number of its
 * turns, the last perhaps in part. Destroying or trimming a context, keeping a datum, and a grid
 * that has a caller's stream do not give up, and neither does a wait within CUDA. */
BERTH_API berth_interrupter *berth_thread_set_interrupter(berth_interrupter *interrupter);

#endif
