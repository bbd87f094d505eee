/* Writing to the log. */
#ifndef BERTH_SUPPORT_LOG_H
#define BERTH_SUPPORT_LOG_H

#include <berth/log.h>

#include <stdatomic.h>

extern _Atomic berth_log_level log_threshold;

/* LOG(BERTH_LOG_INFO, format, ...). When off it costs one load, and evaluates no other argument.
 * It leaves errno and the thread's message alone. */
#define LOG(level, ...)                                                    \
    ((level) <= atomic_load_explicit(&log_threshold, memory_order_relaxed) \
         ? log_write(level, __VA_ARGS__)                                   \
         : (void)0)

void log_write(berth_log_level level, const char *format, ...)
    __attribute__((cold, format(printf, 2, 3)));

/* Reads BERTH_LOG, unless the program has set a level. For whenever a machine is made. */
berth_status log_read_setting(void);

#endif
