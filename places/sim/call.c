#include "places/sim/call.h"

#include "places/sim/timeline.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static _Thread_local struct turn {
    const struct driver *driver;
    double until;
} turn;

void sim_begin_turn(void)
{
    turn = (struct turn){.driver = driver_called};
}

double sim_end_turn(void)
{
    double until = turn.until;
    turn = (struct turn){0};
    return until;
}

double sim_caller_time(const struct sim *sim)
{
    return turn.driver == &sim->driver ? fmax(turn.until, sim->now) : sim->now;
}

void sim_spend_enqueueing(struct sim *sim, double seconds)
{
    if (turn.driver == &sim->driver)
        turn.until = sim_caller_time(sim) + seconds;
    else
        sim_spend(sim, seconds);
}

struct sim *sim_lock(struct driver *driver)
{
    struct sim *sim = (struct sim *)driver;
    pthread_mutex_lock(&sim->lock);
    return sim;
}

void sim_unlock(struct sim **sim)
{
    struct queue expired = queue_take(&(*sim)->expired);
    pthread_mutex_unlock(&(*sim)->lock);
    if (expired.first)
        sim_run_destructors(expired);
}

static bool expires(uint64_t *countdown)
{
    return *countdown > 0 && --*countdown == 0;
}

CUresult sim_begin_call(struct sim *sim, enum call_kind kind, double seconds)
{
    if (sim_in_destructor())
        sim_report(sim, "bad call: the destructor of a user object calls the driver");
    if (kind == CALL_ENQUEUE)
        sim_spend_enqueueing(sim, seconds);
    else
        sim_spend(sim, seconds);
    if (kind == CALL_RELEASE)
        return CUDA_SUCCESS;
    bool fails = expires(&sim->calls_to_failure);
    if (kind != CALL_ALLOCATION)
        return fails ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
    return expires(&sim->allocations_to_failure) || fails ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

void sim_report(struct sim *sim, const char *format, ...)
{
    if (sim->findings++ > 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(sim->first_finding, sizeof sim->first_finding, format, arguments);
    va_end(arguments);
}

void sim_copy_name(char copy[NAME_BYTES], const char *name)
{
    *stpncpy(copy, name ? name : "unnamed", NAME_BYTES - 1) = '\0';
}

uint64_t sim_thread(void)
{
    static _Atomic uint64_t threads;
    static _Thread_local uint64_t thread;
    if (thread == 0)
        thread = ++threads;
    return thread;
}
