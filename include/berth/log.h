/* The log: what Berth chose, and why. It belongs to the process, and is off unless asked for.
 * Failures are returned as statuses, whether or not they are logged. */
#ifndef BERTH_LOG_H
#define BERTH_LOG_H

#include <berth/base.h>

/* Each level includes those before it. */
typedef enum berth_log_level BERTH_ENUM {
    BERTH_LOG_DEFAULT = 0, /* BERTH_LOG: "off" (if unset), "error", "warning", "info" or "debug" */
    BERTH_LOG_OFF = 1,
    BERTH_LOG_ERROR = 2,   /* a failure that no call can return */
    BERTH_LOG_WARNING = 3, /* something failed, and Berth went on without it */
    BERTH_LOG_INFO = 4,    /* a choice, such as of the driver or of a file's route */
    BERTH_LOG_DEBUG = 5
} berth_log_level;

/* Runs on any thread, but on one at a time, and must not call Berth. The message has no newline at
 * its end, and lasts until the callback returns. */
typedef void (*berth_log_callback)(void *user, berth_log_level level, const char *message);

/* Sends messages up to `level` to the callback or, if that is null, to standard error. Blocks while
 * the previous callback is running; that is never called again. */
BERTH_API berth_status berth_log_set(berth_log_level level, berth_log_callback callback,
                                     void *user);

#endif
