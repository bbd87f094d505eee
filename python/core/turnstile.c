#include "python/core/turnstile.h"

#include <stdatomic.h>
#include <time.h>

static const int64_t BRIEF_NANOSECONDS = 20000;

/* When the latest thread came through, or zero once it has left. */
static _Atomic int64_t entered_at;

static int64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

int64_t turnstile_enter(void)
{
    for (;;) {
        int64_t ahead = entered_at;
        int64_t now = nanoseconds();
        if ((!ahead || now - ahead > BRIEF_NANOSECONDS) &&
            atomic_compare_exchange_strong(&entered_at, &ahead, now))
            return now;
    }
}

void turnstile_leave(int64_t ticket)
{
    atomic_compare_exchange_strong(&entered_at, &ticket, 0);
}
