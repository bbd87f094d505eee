/* What a body can ask of its task. */
#include "scheduler/body.h"

static const struct access *access_at(const berth_task *task, size_t dep)
{
    return task && dep < task->access_count ? &task->accesses[dep] : NULL;
}

void *berth_task_data(const berth_task *task, size_t dep)
{
    const struct access *access = access_at(task, dep);
    return access ? access->address : NULL;
}

uint64_t berth_task_extent(const berth_task *task, size_t dep, unsigned axis)
{
    const struct access *access = access_at(task, dep);
    if (!access || axis >= access->data->rank)
        return 0;
    struct span span = box_span(access->data, access->box, axis);
    return span.end - span.begin;
}

uint64_t berth_task_stride(const berth_task *task, size_t dep, unsigned axis)
{
    const struct access *access = access_at(task, dep);
    if (!access || axis >= access->data->rank)
        return 0;
    return datum_stride(access->data, access->memory, axis);
}

const void *berth_task_args(const berth_task *task)
{
    return task ? task->args : NULL;
}

void *berth_task_scratch(const berth_task *task)
{
    return task && task->extras ? task->extras->scratch : NULL;
}

int berth_task_device(const berth_task *task)
{
    return task ? task->device : ON_HOST;
}

berth_stream berth_task_stream(const berth_task *task)
{
    return task ? task->venue->stream : NULL;
}

int *berth_task_status_word(const berth_task *task)
{
    return task && task->extras ? task->extras->status_word : NULL;
}

berth_status berth_task_fail(berth_task *task, const char *format, ...)
{
    REQUIRE(task);
    REQUIRE(format);
    va_list arguments;
    va_start(arguments, format);
    set_message_va(format, arguments);
    va_end(arguments);
    return BERTH_ERROR_TASK;
}

berth_status berth_task_state(berth_task *task, const berth_state_kind *kind, void **state)
{
    REQUIRE(task);
    REQUIRE(kind);
    REQUIRE(kind->create);
    REQUIRE(state);
    if (task->venue->borrowed)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "Berth keeps no state for a caller's own stream or thread");
    return venue_state(task, kind, state);
}
