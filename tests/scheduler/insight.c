#include "tests/scheduler/insight.h"

#include "runtime/context.h"

bool is_in_convoy(const berth_task *task)
{
    return task->in_convoy;
}

unsigned launchers_started(const berth_context *context)
{
    return context->scheduler.gpus[0].crew.started;
}
