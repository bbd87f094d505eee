/* Listening to the log. */
#ifndef BERTH_TESTS_PLACES_SERVICES_HEARD_H
#define BERTH_TESTS_PLACES_SERVICES_HEARD_H

#include "tests/fixtures/expect.h"

#include <berth/log.h>

#include <stdio.h>
#include <string.h>

struct heard {
    unsigned count;
    berth_log_level level; /* of the last message */
    char last[1024];
};

static inline void hear(void *user, berth_log_level level, const char *message)
{
    struct heard *heard = user;
    heard->count++;
    heard->level = level;
    (void)snprintf(heard->last, sizeof heard->last, "%s", message);
}

#define EXPECT_HEARD(heard, phrase)         \
    (strstr((heard).last, phrase) ? (void)0 \
                                  : FAIL_TEST("\"%s\" lacks \"%s\"", (heard).last, phrase))

static inline void stop_hearing(void)
{
    EXPECT_OK(berth_log_set(BERTH_LOG_DEFAULT, NULL, NULL));
}

#endif
