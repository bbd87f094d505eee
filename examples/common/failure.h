/* Why a function of the examples returned false, in words for the user. */
#ifndef EXAMPLES_COMMON_FAILURE_H
#define EXAMPLES_COMMON_FAILURE_H

#include <berth/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct failure {
    char message[1024];
} failure;

/* The arguments may include the old message. */
void failure_set(failure *why, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For `return FAIL(why, ...)`. */
#define FAIL(why, ...) (failure_set(why, __VA_ARGS__), false)

/* Whether a call to Berth succeeded. If not, keeps its message. */
static inline bool succeeded(berth_status status, failure *why)
{
    return status == BERTH_OK || FAIL(why, "%s", berth_last_error());
}

#ifdef __cplusplus
}
#endif

#endif
