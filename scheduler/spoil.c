#include "scheduler/spoil.h"

#include "scheduler/opening.h"
#include "scheduler/regions.h"
#include "scheduler/scheduler.h"
#include "scheduler/team.h"
#include "support/heap.h"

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
        *more = (struct doubted_writer){task->more_doubted, access->doubted_writer};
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
            *writer = (struct doubted_writer){team->doubted, region_version(region)};
            team->doubted = writer;
            team->doubts = stamp_join(team->doubts, region->doubt);
        }
}

static struct failure *earlier(struct failure *a, struct failure *b)
{
    return !a || (b && b->serial < a->serial) ? b : a;
}

struct failure *spoil_cause(berth_data *data, const struct span *box)
{
    struct failure *cause = NULL;
    EACH_REGION_IN(region, data, box)
        cause = earlier(cause, region->spoiled);
    return cause;
}

struct failure *spoil_cause_of_inputs(const berth_task *task)
{
    struct failure *cause = NULL;
    EACH_ACCESS(access, task)
        if (access_reads(access))
            cause = earlier(cause, spoil_cause(access->data, access->box));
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

static bool is_listed(const struct doubted_writer *list, const berth_task *writer)
{
    while (list && list->tick != writer->tick)
        list = list->next;
    return list != NULL;
}

static bool read_from(const berth_task *reader, const berth_task *writer)
{
    EACH_ACCESS(access, reader)
        if (access->doubted_writer == writer->tick)
            return true;
    return is_listed(reader->more_doubted, writer) ||
           (task_team(reader) && is_listed(task_team(reader)->doubted, writer));
}

static bool pass_on(struct scheduler *scheduler, berth_task *reader, const berth_task *writer)
{
    if (reader->failure || !read_from(reader, writer))
        return false;
    reader->failure = failure_share(writer->failure);
    scheduler->counters.tasks_skipped += !reader->auxiliary;
    return true;
}

static void pass_on_to_readers(struct scheduler *scheduler, const berth_task *writer,
                               struct task_chain *failed)
{
    EACH_BIT(device, scheduler->devices)
        for (unsigned lane = 0; lane < LANES; lane++)
            QUEUE_EACH(job, &scheduler->gpus[device].streams[lane].in_flight, struct job, node)
                if (pass_on(scheduler, task_of(job), writer))
                    task_chain_add(failed, task_of(job));
    /* These spoil their own outputs as they end. */
    LIST_EACH(opening, &scheduler->openings, struct opening, link)
        pass_on(scheduler, opening->task, writer);
}

void spoil_in_hindsight(struct scheduler *scheduler, berth_task *task)
{
    scheduler->has_spoiled = true;
    struct task_chain failed = {0};
    task_chain_add(&failed, task);
    CHAIN_EACH(writer, &failed) {
        EACH_ACCESS(access, writer)
            EACH_REGION_IN(region, access->data, access->box)
                if (access_writes(access) && region_version(region) == writer->tick)
                    region_clear(region, writer->failure, writer->tick);
        pass_on_to_readers(scheduler, writer, &failed);
    }
}

void spoil_everything(struct scheduler *scheduler)
{
    if (scheduler->fault)
        return;
    set_message("%s; the context can only be destroyed", berth_last_error());
    scheduler->fault = failure_new(BERTH_ERROR_DEVICE_FAULT, 0);
}
