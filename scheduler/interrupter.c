#include "scheduler/interrupter.h"

#include "scheduler/body.h"
#include "support/status.h"
#include "support/thread.h"

#include <berth/interrupter.h>
#include <math.h>

static const double SECONDS_BETWEEN_ASKING = 20e-3;

static _Thread_local berth_interrupter *current;
/* It outlasts a wait, so that a long run of brief ones asks too. */
static _Thread_local double due_at;

berth_interrupter *berth_thread_set_interrupter(berth_interrupter *interrupter)
{
    berth_interrupter *replaced = current;
    current = interrupter;
    return replaced;
}

double interrupter_due_in(void)
{
    return current ? due_at - clock_seconds() : INFINITY;
}

berth_status interrupter_ask(void)
{
    if (interrupter_due_in() > 0)
        return BERTH_OK;
    callback_depth++;
    bool gives_up = current();
    callback_depth--;
    due_at = clock_seconds() + SECONDS_BETWEEN_ASKING;
    return gives_up ? FAIL(BERTH_ERROR_INTERRUPTED, "the wait was interrupted") : BERTH_OK;
}
