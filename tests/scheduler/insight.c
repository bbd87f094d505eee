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

uint32_t tasks_planned(berth_context *context)
{
    scheduler_lock(&context->scheduler);
    uint32_t planned = context->scheduler.agenda.planned;
    scheduler_unlock(&context->scheduler);
    return planned;
}
