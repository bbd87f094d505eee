#include "scheduler/spoil.h"

#include "scheduler/opening.h"
#include "scheduler/regions.h"
#include "scheduler/replay/landing.h"
#include "scheduler/replay/launch.h"
#include "scheduler/scheduler.h"
#include "scheduler/team.h"
#include "support/heap.h"

#include <string.h>

berth_status await_doubts(struct scheduler *scheduler, berth_data *data, const struct span *box)
{
    EACH_REGION_IN(region, data, box)
        if (region->doubt.devices)
            TRY(stamp_check_on_host(scheduler, region->doubt));
    return BERTH_OK;
}

berth_status doubts_note(struct scheduler *scheduler, struct access *access, struct stamp writer)
{
    berth_task *task = access_task(access);
    uint64_t tick = stamp_tick(writer);
    if (tick == access->doubted_writer || stamp_settled(scheduler, writer))
        return BERTH_OK;
    if (access->doubted_writer) {
        struct doubted_writer *more = pool_take(&scheduler->doubted_writers);
        if (!more)
            return NO_HEAP("tracking a task's inputs");
        *more = (struct doubted_writer){task->more_doubted, access->doubted_writer, access->index};
        task->more_doubted = more;
    }
    access->doubted_writer = tick;
    task->doubts = stamp_join(task->doubts, writer);
    return BERTH_OK;
}

void doubts_free(struct scheduler *scheduler, struct doubted_writer **list)
{
    while (*list) {
        struct doubted_writer *writer = *list;
        *list = writer->next;
        pool_give(&scheduler->doubted_writers, writer);
    }
}

void doubts_forget(struct scheduler *scheduler, berth_task *task)
{
    task->doubts = (struct stamp){0};
    doubts_free(scheduler, &task->more_doubted);
}

void doubts_pool(struct scheduler *scheduler, const berth_task *member)
{
    struct team *team = task_team(member);
    EACH_ACCESS(access, member)
        EACH_REGION_IN(region, access->data, access->box) {
            if (!access_reads(access) || stamp_settled(scheduler, region->doubt))
                continue;
            struct doubted_writer *writer = pool_take_reserved(&scheduler->doubted_writers);
            *writer = (struct doubted_writer){team->doubted, region_version(region), access->index};
            team->doubted = writer;
            team->doubts = stamp_join(team->doubts, region->doubt);
        }
}

struct failure *spoil_cause(berth_data *data, const struct span *box)
{
    struct failure *cause = NULL;
    EACH_REGION_IN(region, data, box)
        cause = failure_earlier(cause, region->spoiled);
    return cause;
}

struct failure *spoil_cause_of_inputs(const berth_task *task)
{
    struct failure *cause = NULL;
    EACH_ACCESS(access, task)
        if (access_reads(access))
            cause = failure_earlier(cause, spoil_cause(access->data, access->box));
    return cause;
}

void spoil_outputs(struct scheduler *scheduler, const berth_task *task)
{
    scheduler->has_spoiled = true;
    uint64_t version = ++scheduler->tick;
    if (task_team(task))
        task_team(task)->begun = true;
    EACH_ACCESS(access, task) {
        if (!access_writes(access) || access->data->only_orders)
            continue;
        /* With no memory to carve them, the regions that the box touches are spoiled whole. */
        regions_carve(scheduler, access->data, access->box);
        EACH_REGION_IN(region, access->data, access->box)
            region_clear(region, task->failure, version);
    }
}

static bool is_listed(const struct doubted_writer *list, uint64_t tick)
{
    while (list && list->tick != tick)
        list = list->next;
    return list != NULL;
}

static bool read_from(const berth_task *reader, uint64_t tick)
{
    EACH_ACCESS(access, reader)
        if (access->doubted_writer == tick)
            return true;
    return is_listed(reader->more_doubted, tick) ||
           (task_team(reader) && is_listed(task_team(reader)->doubted, tick));
}

static bool pass_on(struct scheduler *scheduler, berth_task *reader, uint64_t tick,
                    struct failure *failure)
{
    if (reader->failure || !read_from(reader, tick))
        return false;
    if (task_launch(reader) && !task_launch(reader)->segment->looped) {
        launch_note_failed_writer(reader, tick, failure);
        return false;
    }
    reader->failure = failure_share(failure);
    scheduler->counters.tasks_skipped += !reader->auxiliary && !reader->job.uncounted;
    return true;
}

static void pass_on_to_readers(struct scheduler *scheduler, uint64_t tick, struct failure *failure,
                               struct task_chain *failed)
{
    EACH_BIT(device, scheduler->devices)
        for (unsigned lane = 0; lane < LANES; lane++)
            QUEUE_EACH(job, &scheduler->gpus[device].streams[lane].in_flight, struct job, node)
                if (pass_on(scheduler, task_of(job), tick, failure))
                    task_chain_add(failed, task_of(job));
    /* These spoil their own outputs as they end. */
    LIST_EACH(opening, &scheduler->openings, struct opening, link)
        pass_on(scheduler, opening->task, tick, failure);
}

void spoil_version(berth_data *data, const struct span *box, uint64_t version,
                   struct failure *failure)
{
    EACH_REGION_IN(region, data, box)
        if (region_version(region) == version)
            region_clear(region, failure, version);
}

static void spoil_results(const berth_task *writer)
{
    EACH_ACCESS(access, writer)
        if (access_writes(access))
            spoil_version(access->data, access->box, writer->tick, writer->failure);
}

void spoil_readers(struct scheduler *scheduler, uint64_t tick, struct failure *failure)
{
    scheduler->has_spoiled = true;
    struct task_chain failed = {0};
    pass_on_to_readers(scheduler, tick, failure, &failed);
    CHAIN_EACH(writer, &failed) {
        spoil_results(writer);
        pass_on_to_readers(scheduler, writer->tick, writer->failure, &failed);
    }
}

void spoil_in_hindsight(struct scheduler *scheduler, berth_task *task)
{
    spoil_results(task);
    spoil_readers(scheduler, task->tick, task->failure);
}

void spoil_everything_for(struct scheduler *scheduler, berth_status status)
{
    static const char advice[] = "; the context can only be destroyed";
    if (scheduler->fault)
        return;
    /* Another rank's has it already. */
    if (!strstr(berth_last_error(), advice))
        set_message("%s%s", berth_last_error(), advice);
    scheduler->fault = failure_new(status, 0);
}
