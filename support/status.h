/* Describing failures. Whoever first classifies a failure words it, once. */
#ifndef BERTH_SUPPORT_STATUS_H
#define BERTH_SUPPORT_STATUS_H

#include <berth/base.h>

#include <stdarg.h>

/* For a parameter that only a table of functions calls for. */
#define UNUSED __attribute__((unused))

enum {
    MESSAGE_BYTES = 512
};

/* Sets the calling thread's message. The arguments may include berth_last_error(). */
void set_message(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));
void set_message_va(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* Changes whenever the calling thread's message is set. */
unsigned message_edition(void);

/* For `return FAIL(status, ...)`. A macro, so that analysers see which status comes back. */
#define FAIL(status, ...) (set_message(__VA_ARGS__), (status))

/* Returns a failed status to the caller. Only for where nothing needs undoing. */
#define TRY(call)                                        \
    do {                                                 \
        berth_status try_status = (call);                \
        if (__builtin_expect(try_status != BERTH_OK, 0)) \
            return try_status;                           \
    } while (0)

/* Refuses a null argument, by name. */
#define REQUIRE(argument)                                                              \
    do {                                                                               \
        if (!(argument))                                                               \
            return FAIL(BERTH_ERROR_INVALID, "%s: `%s` is null", __func__, #argument); \
    } while (0)

#endif
