#include "scheduler/courier/stand_in.h"

#include "scheduler/courier/courier.h"

#include <sched.h>

static const double SEARCH_SECONDS = 500e-6;
static const double SECONDS_BEFORE_YIELDING = 50e-6;

/* Moving large data may take long, so meanwhile the worker does not count as looking for tasks. */
bool stand_in_step(struct scheduler *scheduler)
{
    struct workers *workers = &scheduler->workers;
    struct courier *courier = scheduler->courier;
    bool may_take_long = courier->transfers || (courier->ready.count && workers->ready.count);
    workers->looking -= may_take_long;
    if (may_take_long && workers->ready.count)
        workers_call(workers);
    bool progressed = courier_step(courier);
    workers->looking += may_take_long;
    return progressed;
}

/* A rank may have one core for all its threads, so it soon begins to yield. */
bool stand_in_search(struct scheduler *scheduler)
{
    const struct workers *workers = &scheduler->workers;
    double started = clock_seconds();
    double spent = 0;
    while (spent < SEARCH_SECONDS) {
        if (stand_in_step(scheduler) || workers->ready.count || scheduler->chores.count ||
            inbox_mail(&scheduler->inbox))
            return true;
        if (spent > SECONDS_BEFORE_YIELDING || scheduler->courier->role.taken) {
            scheduler_unlock(scheduler);
            sched_yield();
            scheduler_lock(scheduler);
        }
        spent = clock_seconds() - started;
    }
    return false;
}
