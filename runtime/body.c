/* What a body can ask of its task. */
#include "scheduler/body.h"

#include "scheduler/share.h"
#include "scheduler/team.h"

#include <inttypes.h>

static const struct access *access_at(const berth_task *task, size_t dep)
{
    return task && dep < task_dep_count(task) ? &task->accesses[dep] : NULL;
}

void *berth_task_data(const berth_task *task, size_t dep)
{
    const struct access *access = access_at(task, dep);
    return access ? access->address : NULL;
}

uint64_t berth_task_extent(const berth_task *task, size_t dep, unsigned axis)
{
    const struct access *access = access_at(task, dep);
    return access && axis < access->data->rank ? access_extent(access, axis) : 0;
}

uint64_t berth_task_stride(const berth_task *task, size_t dep, unsigned axis)
{
    const struct access *access = access_at(task, dep);
    if (!access || axis >= access->data->rank)
        return 0;
    return datum_stride(access->data, access->memory, axis);
}

uint64_t berth_task_length(const berth_task *task, size_t dep)
{
    const struct access *access = access_at(task, dep);
    return access && access->data->has_length ? task_lengths(task)[dep]
                                              : berth_task_extent(task, dep, 0);
}

berth_status berth_task_set_length(berth_task *task, size_t dep, uint64_t length)
{
    REQUIRE(task);
    const struct access *access = access_at(task, dep);
    if (!access || !access->data->has_length || !access_writes(access))
        return FAIL(BERTH_ERROR_INVALID, "dependency %zu does not write a datum that has a length",
                    dep);
    if (task->device != ON_HOST && task->body)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "a body on a device cannot set a length");
    if (length > access->data->axes[0].extent)
        return FAIL(BERTH_ERROR_INVALID,
                    "the length %" PRIu64 " exceeds the %" PRIu64 " elements of datum \"%s\"",
                    length, access->data->axes[0].extent, datum_name(access->data));
    EACH_ACCESS(other, task)
        if (other->data == access->data && access_writes(other))
            task_lengths(task)[other->index] = length;
    return BERTH_OK;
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

berth_member berth_task_member(const berth_task *task)
{
    berth_member member = {0};
    share_clear(&member.share);
    if (task)
        task_describe_member(task, &member);
    return member;
}

berth_share berth_task_share(const berth_task *task, size_t dep)
{
    berth_share share;
    share_clear(&share);
    if (access_at(task, dep))
        task_share(task, (uint32_t)dep, &share);
    return share;
}

void *berth_task_communicator(const berth_task *task)
{
    return task ? task_communicator(task) : NULL;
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
