#include "scheduler/replay/landing.h"

#include "scheduler/body.h"
#include "scheduler/lifecycle.h"
#include "scheduler/regions.h"
#include "scheduler/replay/launch.h"
#include "scheduler/spoil.h"
#include "scheduler/transfer.h"

void launch_note_failed_writer(berth_task *task, uint64_t tick, struct failure *failure)
{
    struct failure **causes = task_launch(task)->causes;
    EACH_ACCESS(access, task)
        if (access->doubted_writer == tick)
            failure_keep_first(&causes[access->index], failure);
    for (const struct doubted_writer *more = task->more_doubted; more; more = more->next)
        if (more->tick == tick)
            failure_keep_first(&causes[more->access], failure);
}

static void count_work(struct scheduler *scheduler, const struct segment *segment, uint64_t turns)
{
    berth_counters *counters = &scheduler->counters;
    uint64_t tasks = turns * segment->callers_tasks;
    counters->tasks_on_device += tasks;
    counters->tasks_in_graphs += tasks;
    if (segment->looped)
        counters->tasks_submitted += tasks;
    if (segment->looped || segment->automatic)
        counters->tasks_replayed += tasks;
    VECTOR_EACH(link, &segment->traffic)
        transfer_count(scheduler, link->to, link->from, turns * link->copies, turns * link->bytes);
}

static bool has_trouble(const berth_task *task, const struct report *report)
{
    const struct launch *launch = task_launch(task);
    for (uint32_t word = 0; report && word < launch->segment->word_count; word++)
        if (report->words[word].value)
            return true;
    for (uint32_t move = 0; launch->twins && move < launch->segment->moves.count; move++)
        if (launch->twins[move].failure)
            return true;
    for (uint32_t slot = 0; task->doubts.devices && slot < task->access_count; slot++)
        if (launch->causes[slot])
            return true;
    return false;
}

struct trace {
    struct scheduler *scheduler;
    berth_task *task;
    struct segment *segment;
    const struct report *report;
    uint32_t move; /* the next that may be a step's */
};

static struct failure *take_own_failure(struct trace *trace, uint32_t index)
{
    const struct step *step = &trace->segment->steps.items[index];
    struct twin_outcome *twins = task_launch(trace->task)->twins;
    while (trace->segment->moves.items[trace->move].step != index)
        trace->move++;
    struct failure *failure = twins ? twins[trace->move].failure : NULL;
    if (failure) {
        twins[trace->move].failure = NULL;
    } else if (trace->report && task_wants_status_word(step->task)) {
        failure =
            status_word_failure(step->task, step->device, trace->report->words[step->word].value);
    }
    failure_place(failure, trace->task->job.serial, (uint16_t)index);
    return failure;
}

static struct failure *find_outcome(struct trace *trace, uint32_t index)
{
    struct scheduler *scheduler = trace->scheduler;
    const struct step *step = &trace->segment->steps.items[index];
    struct failure *own = take_own_failure(trace, index);
    struct failure *outcome = NULL;
    EACH_TOUCH(touch, trace->segment, step)
        if (touch->mode & BERTH_READ)
            failure_keep_first(&outcome, trace->segment->cells.items[touch->cell].cause);
    if (outcome) {
        scheduler->counters.tasks_skipped += task_is_counted(step->task);
        failure_drop(own);
    } else if ((outcome = own)) {
        failure_count(scheduler, step->task, own);
    }
    if (outcome)
        failure_announce(scheduler, step->task, outcome);
    return outcome;
}

static void trace_step(struct trace *trace, uint32_t index)
{
    const struct step *step = &trace->segment->steps.items[index];
    struct failure *outcome = step_computes(step) ? find_outcome(trace, index) : NULL;
    uint64_t version = trace->task->tick + index;
    bool leaves_result = false;
    EACH_TOUCH(touch, trace->segment, step) {
        struct cell *cell = &trace->segment->cells.items[touch->cell];
        if (!(touch->mode & BERTH_WRITE))
            continue;
        failure_drop(cell->cause);
        cell->cause = failure_share(outcome);
        if (!outcome || cell->writer != index)
            continue;
        leaves_result = true;
        spoil_version(cell->data, cell->box, version, outcome);
    }
    if (leaves_result)
        spoil_readers(trace->scheduler, version, outcome);
    failure_drop(outcome);
}

static void trace_failures(struct trace *trace)
{
    struct segment *segment = trace->segment;
    for (uint32_t slot = 0; slot < segment->slots.count; slot++)
        failure_keep_first(&segment->cells.items[segment->slots.items[slot].cell].cause,
                           task_launch(trace->task)->causes[slot]);
    for (uint32_t index = 0; index < segment->steps.count; index++)
        trace_step(trace, index);
    VECTOR_EACH(cell, &segment->cells) {
        failure_drop(cell->cause);
        cell->cause = NULL;
    }
}

static struct failure *first_twin_failure(const berth_task *task)
{
    const struct launch *launch = task_launch(task);
    for (uint32_t move = 0; launch->twins && move < launch->segment->moves.count; move++)
        if (launch->twins[move].failure) {
            failure_place(launch->twins[move].failure, task->job.serial, 0);
            return failure_share(launch->twins[move].failure);
        }
    return NULL;
}

struct failure *launch_land(struct scheduler *scheduler, berth_task *task)
{
    struct launch *launch = task_launch(task);
    struct segment *segment = launch->segment;
    if (scheduler->fault || task->failure)
        return NULL;
    bool reported = launch->report && !scheduler->machine->timing_only;
    const struct report *report = reported ? (struct report *)launch->report->address : NULL;
    launch->turns = segment->looped ? launch->most_turns - (report ? report->turns_left : 0) : 1;
    count_work(scheduler, segment, launch->turns);
    if (segment->looped)
        return first_twin_failure(task);
    if (has_trouble(task, report))
        trace_failures(&(struct trace){scheduler, task, segment, report, 0});
    return NULL;
}
