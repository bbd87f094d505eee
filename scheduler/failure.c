#include "scheduler/failure.h"

#include "support/heap.h"

#include <stdlib.h>
#include <string.h>

static struct failure wordless = {
    .status = BERTH_ERROR_OUT_OF_MEMORY,
    .message = "a task failed, and there was no host memory left to say why",
};

struct failure *failure_new(berth_status status, uint64_t serial)
{
    size_t length = strlen(berth_last_error()) + 1;
    struct failure *failure = heap_allocate(sizeof *failure + length);
    if (!failure)
        return &wordless;
    *failure =
        (struct failure){1, serial, 0, status, memcpy(failure + 1, berth_last_error(), length)};
    return failure;
}

struct failure *failure_share(struct failure *failure)
{
    if (failure && failure != &wordless)
        failure->references++;
    return failure;
}

void failure_drop(struct failure *failure)
{
    if (failure && failure != &wordless && --failure->references == 0)
        free(failure);
}

struct failure *failure_place(struct failure *failure, uint64_t serial, uint16_t step)
{
    if (failure && failure != &wordless) {
        failure->serial = serial;
        failure->step = step;
    }
    return failure;
}

struct failure *failure_earlier(struct failure *a, struct failure *b)
{
    if (!a || !b)
        return a ? a : b;
    return b->serial < a->serial || (b->serial == a->serial && b->step < a->step) ? b : a;
}

void failure_keep_first(struct failure **slot, struct failure *failure)
{
    if (failure_earlier(*slot, failure) == *slot)
        return;
    failure_drop(*slot);
    *slot = failure_share(failure);
}

berth_status failure_report(struct failure **slot)
{
    struct failure *failure = *slot;
    if (!failure)
        return BERTH_OK;
    berth_status status = FAIL(failure->status, "%s", failure->message);
    failure_drop(failure);
    *slot = NULL;
    return status;
}
