/* Waiting for a whole context. */
#ifndef BERTH_RUNTIME_WAIT_H
#define BERTH_RUNTIME_WAIT_H

#include "runtime/context.h"

/* Until no job is pending, even of those that bodies submit meanwhile. Nothing may be open. */
void wait_until_idle(berth_context *context);

/* What a wait on the context is to report, or null. It then counts as reported. */
struct failure *wait_take_outcome(berth_context *context);

/* This rank's part of berth_context_wait. */
berth_status context_wait_here(berth_context *context);

#endif
