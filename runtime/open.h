/* Tasks that run on the caller's thread: begin and end, leases, and tasks on a caller's stream. */
#ifndef BERTH_RUNTIME_OPEN_H
#define BERTH_RUNTIME_OPEN_H

#include "runtime/draft.h"

/* Opens the task, launches its body on the caller's stream, and ends it. */
berth_status open_run_on_stream(struct draft *draft);

#endif
