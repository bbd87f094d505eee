/* The beginning and the end of a recording, and of the data that it names. */
#include "runtime/replay/recording.h"

#include "runtime/data.h"
#include "runtime/family.h"
#include "runtime/replay/program.h"
#include "scheduler/body.h"
#include "scheduler/chores.h"

#include <stdio.h>
#include <stdlib.h>

#define EACH_RECORDING(item, context) LIST_EACH(item, &(context)->recordings, berth_recording, link)

/* A body may run on the thread that is recording, and what it submits is not that thread's. */
static bool is_open_here(const berth_recording *recording)
{
    return recording->open && pthread_equal(recording->owner, pthread_self()) &&
           recording->owner_depth == callback_depth;
}

berth_recording *recording_find_open(berth_context *context)
{
    lock_take(&context->submission);
    struct link *link = context->recordings.last;
    while (link && !is_open_here(CONTAINER(link, berth_recording, link)))
        link = link->previous;
    lock_drop(&context->submission);
    return CONTAINER(link, berth_recording, link);
}

berth_status check_not_recording(berth_context *context, const char *function)
{
    const berth_recording *recording = recording_here(context);
    if (!recording)
        return BERTH_OK;
    return FAIL(BERTH_ERROR_INVALID, "%s cannot be recorded, and this thread is %s", function,
                recording->binding ? "submitting to a stream capture, until its fence"
                                   : "making a recording");
}

berth_status check_may_wait(berth_context *context, const char *function)
{
    TRY(check_may_block(context, function));
    return check_not_recording(context, function);
}

berth_recording *recording_new(berth_context *context)
{
    berth_recording *recording = heap_allocate(sizeof *recording);
    if (!recording)
        return NULL;
    recording->context = context;
    recording->references = 1;
    lock_take(&context->submission);
    list_append(&context->recordings, &recording->link);
    lock_drop(&context->submission);
    return recording;
}

berth_status berth_recording_begin(berth_context *context, berth_recording **recording)
{
    REQUIRE(context);
    REQUIRE(recording);
    TRY(context_check_usable(context));
    TRY(context_check_alone(context, __func__));
    TRY(check_not_recording(context, __func__));
    berth_recording *made = recording_new(context);
    if (!made)
        return NO_HEAP("a recording");
    lock_take(&context->submission);
    made->open = made->owned = true;
    made->owner = pthread_self();
    made->owner_depth = callback_depth;
    context->open_recordings++;
    lock_drop(&context->submission);
    *recording = made;
    return BERTH_OK;
}

berth_status recording_check_whole(berth_recording *recording)
{
    berth_status status = BERTH_OK;
    lock_take(&recording->context->submission);
    if (recording->open)
        status = FAIL(BERTH_ERROR_INVALID, "the recording has not been ended");
    else if (recording->broken)
        status = NO_HEAP("a part of the recording, so it cannot be launched");
    else if (recording->lost)
        status =
            FAIL(BERTH_ERROR_INVALID, "the recording names datum \"%s\", which has been destroyed",
                 recording->lost_name);
    lock_drop(&recording->context->submission);
    return status;
}

berth_status recording_close(berth_recording *recording)
{
    berth_context *context = recording->context;
    lock_take(&context->submission);
    context->open_recordings -= recording->open;
    recording->open = false;
    lock_drop(&context->submission);
    return recording_check_whole(recording);
}

berth_status berth_recording_end(berth_recording *recording)
{
    REQUIRE(recording);
    if (recording_here(recording->context) == recording)
        return recording_close(recording);
    return FAIL(BERTH_ERROR_INVALID, "the recording %s",
                recording->open ? "was begun on another thread" : "has already been ended");
}

static void release_data(berth_recording *recording)
{
    berth_context *context = recording->context;
    lock_take(&context->submission);
    list_remove(&context->recordings, &recording->link);
    VECTOR_EACH(tiling, &recording->tilings)
        if (*tiling && !context->closing)
            tiling_release(*tiling);
    VECTOR_EACH(name, &recording->names)
        if (name->temporary && !context->closing)
            data_release(name->data);
    lock_drop(&context->submission);
    chores_delegate(&context->scheduler);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as recordings are nested
void recording_drop(berth_recording *recording)
{
    if (--recording->references)
        return;
    struct scheduler *scheduler = &recording->context->scheduler;
    programs_forget(recording);
    release_data(recording);
    scheduler_lock(scheduler);
    workshop_drop_studio(scheduler, recording->studio);
    /* Its launches take their own references as they are admitted. */
    if (recording->groups.count)
        admit_mail(scheduler);
    VECTOR_EACH(group, &recording->groups)
        group_drop(scheduler, *group);
    scheduler_unlock(scheduler);

    VECTOR_EACH(line, &recording->lines)
        line_free(*line);
    VECTOR_EACH(held, &recording->held)
        recording_drop(*held);
    roster_destroy(&recording->roster);
    free(recording->lines.items);
    free(recording->tasks.items);
    free(recording->held.items);
    free(recording->groups.items);
    free(recording->names.items);
    free(recording->tilings.items);
    free(recording);
}

static void disown(berth_recording *recording)
{
    berth_context *context = recording->context;
    lock_take(&context->submission);
    context->open_recordings -= recording->open;
    recording->open = recording->owned = false;
    lock_drop(&context->submission);
    programs_forget(recording);
    recording_drop(recording);
}

void berth_recording_destroy(berth_recording *recording)
{
    if (recording)
        disown(recording);
}

void recordings_destroy_all(berth_context *context)
{
    for (;;) {
        struct link *link = context->recordings.first;
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): one that is freed has left the list
        while (link && !CONTAINER(link, berth_recording, link)->owned)
            link = link->next;
        if (!link)
            return;
        disown(CONTAINER(link, berth_recording, link));
    }
}

static bool names(const berth_recording *recording, const berth_data *data)
{
    return roster_find(&recording->roster, data) != NO_INDEX;
}

void recordings_lose(berth_data *data)
{
    EACH_RECORDING(recording, data->context) {
        recording->outdated |= recording->condition == data;
        if (!names(recording, data))
            continue;
        VECTOR_EACH(tiling, &recording->tilings)
            if (data->is_tile && *tiling == data->tile->tiling)
                *tiling = NULL;
        if (recording->lost++ == 0)
            (void)snprintf(recording->lost_name, LOST_NAME_BYTES, "%s", datum_name(data));
    }
}

void recordings_regain(berth_data *data)
{
    EACH_RECORDING(recording, data->context)
        recording->lost -= names(recording, data);
}

void recordings_outdate(berth_data *data)
{
    EACH_RECORDING(recording, data->context)
        recording->outdated |= names(recording, data);
}
