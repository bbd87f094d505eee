#include "support/log.h"

#include "support/settings.h"
#include "support/status.h"
#include "support/thread.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char *const level_names[] = {
    [BERTH_LOG_OFF] = "off",   [BERTH_LOG_ERROR] = "error", [BERTH_LOG_WARNING] = "warning",
    [BERTH_LOG_INFO] = "info", [BERTH_LOG_DEBUG] = "debug",
};

_Atomic berth_log_level log_threshold = BERTH_LOG_OFF;

static struct lock lock; /* held while the callback runs */
static struct sink {
    berth_log_level level; /* as the program gave it */
    berth_log_callback callback;
    void *user;
} sink;
static _Thread_local bool in_callback;

static berth_status resolve_level(berth_log_level *level)
{
    if (*level != BERTH_LOG_DEFAULT)
        return BERTH_OK;
    const char *name = setting_text(SETTING_LOG, NULL);
    for (berth_log_level each = BERTH_LOG_OFF; each <= BERTH_LOG_DEBUG; each++) {
        if (strcmp(name, level_names[each]) == 0) {
            *level = each;
            return BERTH_OK;
        }
    }
    return setting_refuse(SETTING_LOG, name);
}

/* `next` may be the sink itself, which is read only under the lock. */
static berth_status install(const struct sink *next)
{
    if (in_callback)
        return FAIL(BERTH_ERROR_DEADLOCK, "the log callback must not call Berth");
    lock_take(&lock);
    berth_log_level level = next->level;
    berth_status status = resolve_level(&level);
    if (status == BERTH_OK) {
        sink = *next;
        log_threshold = level;
    }
    lock_drop(&lock);
    return status;
}

berth_status log_read_setting(void)
{
    return install(&sink);
}

berth_status berth_log_set(berth_log_level level, berth_log_callback callback, void *user)
{
    if ((unsigned)level > BERTH_LOG_DEBUG)
        return FAIL(BERTH_ERROR_INVALID, "%d is no log level", (int)level);
    return install(&(struct sink){level, callback, user});
}

static void deliver(berth_log_level level, const char *message)
{
    in_callback = true;
    if (sink.callback)
        sink.callback(sink.user, level, message);
    else
        (void)fprintf(stderr, "berth: %s: %s\n", level_names[level], message);
    in_callback = false;
}

void log_write(berth_log_level level, const char *format, ...)
{
    if (in_callback)
        return;
    int error = errno;
    char message[2 * MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    lock_take(&lock);
    if (level <= log_threshold)
        deliver(level, message);
    lock_drop(&lock);
    errno = error;
}
