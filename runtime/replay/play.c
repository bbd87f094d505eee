#include "runtime/replay/play.h"

#include "runtime/data.h"
#include "runtime/post.h"
#include "scheduler/replay/launch.h"
#include "scheduler/replay/likeness.h"

#include <stdlib.h>

/* The static functions have the submission lock, and those that post let go of it on success. */

static berth_status make_ready(const berth_task *task)
{
    bool upkeep = false;
    EACH_ACCESS(access, task) {
        if (access_reads(access) && !access->data->defined)
            return FAIL(BERTH_ERROR_UNINITIALIZED,
                        "it reads datum \"%s\", which was never written, or was discarded",
                        datum_name(access->data));
        upkeep = upkeep || access->data->upkeep;
    }
    return upkeep ? upkeep_before_task(task) : BERTH_OK;
}

static berth_status post_clone(berth_context *context, const berth_task *model)
{
    TRY(post_make_room(context, true));
    berth_task *task = task_clone(model);
    if (!task)
        return NO_HEAP("a task");
    berth_status status = make_ready(task);
    if (status != BERTH_OK) {
        free(task);
        return status;
    }
    task->job.replayable = false;
    draft_note_writes(task);
    post_in_window(context, task);
    return BERTH_OK;
}

static berth_status prime(berth_context *context, const struct piece *piece)
{
    VECTOR_EACH(primer, &piece->primers)
        if (!(*primer)->accesses->data->defined) {
            TRY(post_clone(context, *primer));
            lock_take(&context->submission);
        }
    return BERTH_OK;
}

static void note_writes(const struct segment *segment)
{
    VECTOR_EACH(slot, &segment->slots) {
        const struct cell *cell = &segment->cells.items[slot->cell];
        if (!(slot->mode & BERTH_WRITE) || cell->writer == NO_INDEX)
            continue;
        /* Were the launch unrolled, its tasks might go to other devices. */
        bool stays =
            is_device_memory(slot->memory) && is_one_bit(cell->data->context->scheduler.devices);
        data_note_write(cell->data, cell->box, stays ? slot->memory : NO_MEMORY);
        if (cell->discarded)
            data_note_discard(cell->data);
    }
}

static bool has_condition(const struct segment *segment)
{
    return segment->looped && segment->steps.items->task->job.type == JOB_PREFETCH;
}

/* A loop with a condition may take no turn, so what it writes must keep its value. */
static void keep_old_values(berth_task *launch)
{
    EACH_ACCESS(access, launch)
        if (access->data->defined)
            access->mode = access_writes(access) ? BERTH_UPDATE : BERTH_READ;
}

static berth_status build_launch(struct piece *piece, berth_task **launch)
{
    if (!(*launch = launch_new(piece->segment)))
        return NO_HEAP("a launch");
    if (has_condition(piece->segment))
        keep_old_values(*launch);
    berth_status status = make_ready(*launch);
    if (status != BERTH_OK) {
        launch_take_back(*launch);
        return status;
    }
    note_writes(piece->segment);
    task_launch(*launch)->changes = queue_take(&piece->changes);
    return BERTH_OK;
}

static berth_status post_piece(berth_context *context, struct piece *piece)
{
    TRY(prime(context, piece));
    if (piece->task)
        return post_clone(context, piece->task);
    berth_task *launch;
    TRY(post_make_room(context, true));
    TRY(build_launch(piece, &launch));
    post_in_window(context, launch);
    return BERTH_OK;
}

berth_status play_piece(berth_context *context, struct piece *piece)
{
    lock_take(&context->submission);
    berth_status status = post_piece(context, piece);
    if (status != BERTH_OK)
        lock_drop(&context->submission);
    return status;
}

static bool discards_a_value(const struct segment *segment)
{
    VECTOR_EACH(cell, &segment->cells)
        if (cell->discarded && cell->data->defined)
            return true;
    return false;
}

berth_status play_loop(berth_context *context, struct piece *piece, uint64_t most_turns, bool *ran)
{
    berth_task *launch = NULL;
    void *launched = NULL;
    *ran = false;
    lock_take(&context->submission);
    berth_status status = prime(context, piece);
    if (status == BERTH_OK && !discards_a_value(piece->segment))
        status = build_launch(piece, &launch);
    if (status != BERTH_OK || !launch) {
        lock_drop(&context->submission);
        return status;
    }
    task_launch(launch)->most_turns = most_turns;
    TRY(post_and_wait(context, &launch->job, &launched));
    *ran = launched;
    return BERTH_OK;
}
