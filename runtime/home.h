/* Which of a context's memories a caller's array is in. */
#ifndef BERTH_RUNTIME_HOME_H
#define BERTH_RUNTIME_HOME_H

#include "runtime/context.h"

struct home {
    memory_id memory;
    bool is_closed; /* the context's other GPUs may be unable to address it, peers or not */
};

/* Opens the device that holds it, if one does. */
berth_status home_locate(berth_context *context, void *address, uint64_t span, struct home *home);

#endif
