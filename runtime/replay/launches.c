/* What a caller does with a recording that is complete. */
#include "runtime/family.h"
#include "runtime/replay/play.h"
#include "runtime/replay/record.h"
#include "scheduler/body.h"
#include "scheduler/deadlock.h"
#include "scheduler/interrupter.h"
#include "scheduler/lifecycle.h"
#include "scheduler/spoil.h"

#include <inttypes.h>
#include <string.h>

static berth_status loop(berth_recording *recording, berth_data *condition, uint64_t most_turns);

static berth_status check_has_inputs(berth_recording *recording, const berth_data *condition)
{
    TRY(context_check_usable(recording->context));
    TRY(recording_check_whole(recording));
    lock_take(&recording->context->submission);
    const berth_data *missing = condition && !condition->defined ? condition : NULL;
    VECTOR_EACH(name, &recording->names)
        if (!missing && name->needs_value && !name->data->defined)
            missing = name->data;
    lock_drop(&recording->context->submission);
    if (!missing)
        return BERTH_OK;
    return FAIL(BERTH_ERROR_UNINITIALIZED,
                "%s datum \"%s\", which was never written, or was discarded",
                missing == condition ? "the loop's condition is" : "the recording reads",
                datum_name(missing));
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as loops are nested
static berth_status play(berth_context *context, struct piece *piece)
{
    const struct line *line = piece->line;
    if (!line)
        return play_piece(context, piece);
    if (line->type != LINE_LOOP)
        return line_submit(context, line);
    return loop(line->body, line->desc.dep_count ? line->desc.deps->data : NULL, line->most_turns);
}

// NOLINTNEXTLINE(misc-no-recursion)
static berth_status launch(berth_recording *recording)
{
    struct program *program;
    TRY(check_has_inputs(recording, NULL));
    TRY(program_for_launch(recording, &program));
    VECTOR_EACH(piece, &program->pieces) {
        berth_status status = play(recording->context, piece);
        if (status != BERTH_OK)
            return FAIL(status, "launching a recording stopped after %td of its %u parts: %s",
                        piece - program->pieces.items, program->pieces.count, berth_last_error());
    }
    recording->context->tasks_replayed += recording->task_count;
    return BERTH_OK;
}

berth_status berth_recording_launch(berth_recording *recording)
{
    REQUIRE(recording);
    berth_recording *outer = recording_here(recording->context);
    return outer ? record_launch(outer, recording) : launch(recording);
}

static berth_status do_nothing(UNUSED berth_task *task)
{
    return BERTH_OK;
}

static const berth_data *array_of(const berth_data *data)
{
    return data->is_tile ? family_of(data)->parent : data;
}

/* Each of these tasks is skipped, for reading the condition. */
// NOLINTNEXTLINE(misc-no-recursion)
static berth_status spoil_writes(const berth_recording *recording, berth_data *condition)
{
    static const berth_kind kind = {.name = "a loop", .cpu = do_nothing};
    VECTOR_EACH(each, &recording->lines) {
        const struct line *line = *each;
        if (line->type == LINE_LOOP && line->most_turns)
            TRY(spoil_writes(line->body, condition));
        if (line->type == LINE_FAREWELL)
            TRY(line_submit(recording->context, line));
        EACH_DEP(dep, line)
            if (dep->mode != BERTH_READ && line->type != LINE_FAREWELL &&
                array_of(dep->data) != array_of(condition))
                TRY(BERTH_SUBMIT(recording->context, .kind = &kind, .group = line->desc.group,
                                 BERTH_DEPS(berth_read(condition),
                                            berth_within(berth_write(dep->data), dep->box))));
    }
    return BERTH_OK;
}

/* A lease that is refused at once has not waited for the writers, which may yet recover it. */
static bool is_spoiled_by_now(struct scheduler *scheduler, berth_data *data)
{
    admit_mail(scheduler);
    LIST_EACH(access, &data->accesses, struct access, link)
        if (access_writes(access) && !access_task(access)->issued)
            return false;
    return spoil_cause(data, NULL);
}

static berth_status read_condition(const berth_recording *recording, berth_data *condition,
                                   bool *holds)
{
    struct scheduler *scheduler = &recording->context->scheduler;
    berth_lease *lease;
    *holds = false;
    berth_status status = berth_data_acquire(condition, berth_place_host(), BERTH_READ, &lease);
    if (status == BERTH_OK) {
        uint32_t value;
        memcpy(&value, berth_lease_data(lease), sizeof value);
        *holds = value;
        return berth_lease_release(lease);
    }
    scheduler_lock(scheduler);
    bool spoiled = status != BERTH_ERROR_DEADLOCK && is_spoiled_by_now(scheduler, condition);
    scheduler_unlock(scheduler);
    return spoiled ? spoil_writes(recording, condition) : status;
}

// NOLINTNEXTLINE(misc-no-recursion)
static berth_status loop_on_host(berth_recording *recording, berth_data *condition,
                                 uint64_t most_turns)
{
    bool holds = true;
    for (uint64_t turn = 0; turn < most_turns; turn++) {
        TRY(interrupter_ask());
        if (condition)
            TRY(read_condition(recording, condition, &holds));
        if (!holds)
            break;
        TRY(launch(recording));
    }
    return BERTH_OK;
}

static bool can_block(struct scheduler *scheduler)
{
    scheduler_lock(scheduler);
    bool holds_nothing = deadlock_check_nothing_held(scheduler) == BERTH_OK;
    scheduler_unlock(scheduler);
    return holds_nothing && !in_callback();
}

// NOLINTNEXTLINE(misc-no-recursion)
static berth_status loop(berth_recording *recording, berth_data *condition, uint64_t most_turns)
{
    if (!most_turns)
        return recording_check_whole(recording);
    TRY(check_has_inputs(recording, condition));
    bool ran = false;
    if ((condition || most_turns > 1) && can_block(&recording->context->scheduler)) {
        struct program *program;
        TRY(program_for_loop(recording, condition, &program));
        if (program->pieces.count)
            TRY(play_loop(recording->context, program->pieces.items, most_turns, &ran));
    }
    return ran ? BERTH_OK : loop_on_host(recording, condition, most_turns);
}

berth_status berth_recording_repeat(berth_recording *recording, uint64_t times)
{
    REQUIRE(recording);
    berth_recording *outer = recording_here(recording->context);
    return outer ? record_loop(outer, recording, NULL, times) : loop(recording, NULL, times);
}

berth_status berth_recording_repeat_while(berth_recording *recording, berth_data *condition,
                                          uint64_t most_times)
{
    REQUIRE(recording);
    REQUIRE(condition);
    if (condition->context != recording->context)
        return FAIL(BERTH_ERROR_INVALID, "the condition \"%s\" belongs to another context",
                    datum_name(condition));
    if (condition->element_size != sizeof(uint32_t) || condition->has_length ||
        datum_box_bytes(condition, NULL) != sizeof(uint32_t))
        return FAIL(BERTH_ERROR_INVALID,
                    "the condition \"%s\" must be one element of 4 bytes, with no length",
                    datum_name(condition));
    berth_recording *outer = recording_here(recording->context);
    if (outer)
        return record_loop(outer, recording, condition, most_times);
    TRY(check_may_block(recording->context, __func__));
    return loop(recording, condition, most_times);
}

uint64_t berth_recording_task_count(const berth_recording *recording)
{
    return recording ? recording->tasks.count : 0;
}

berth_status berth_recording_set_args(berth_recording *recording, uint64_t task, const void *args,
                                      uint64_t args_size)
{
    REQUIRE(recording);
    if (task >= recording->tasks.count)
        return FAIL(BERTH_ERROR_INVALID, "there is no task %" PRIu64 " among the recording's %u",
                    task, recording->tasks.count);
    struct numbered found = recording->tasks.items[task];
    struct line *line = found.recording->lines.items[found.line];
    if (line->type == LINE_IO)
        return FAIL(BERTH_ERROR_INVALID, "task %" PRIu64 " is file I/O, which has no arguments",
                    task);
    if (args_size != line->desc.args_size)
        return FAIL(BERTH_ERROR_INVALID,
                    "task %" PRIu64 " (\"%s\") has %" PRIu64 " bytes of arguments, not %" PRIu64,
                    task, line->kind.name ? line->kind.name : "unnamed", line->desc.args_size,
                    args_size);
    if (args_size)
        REQUIRE(args);
    if (!args_size || memcmp(line->desc.args, args, args_size) == 0)
        return BERTH_OK;
    memcpy((void *)line->desc.args, args, args_size);
    VECTOR_EACH(model, &line->models)
        memcpy((void *)(*model)->args, args, args_size);
    programs_update(found.recording, found.line);
    return BERTH_OK;
}

// NOLINTNEXTLINE(misc-no-recursion)
berth_status berth_recording_check(berth_recording *recording)
{
    REQUIRE(recording);
    programs_review(recording);
    if (recording->refusal[0])
        return FAIL(BERTH_ERROR_UNSUPPORTED, "%s", recording->refusal);
    VECTOR_EACH(line, &recording->lines)
        if ((*line)->body)
            TRY(berth_recording_check((*line)->body));
    return BERTH_OK;
}
