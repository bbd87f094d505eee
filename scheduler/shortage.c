#include "scheduler/shortage.h"

#include <inttypes.h>

enum {
    MOST_NAMED = 3
};

/* Those whose room the task cannot have. */
struct holders {
    int device;
    const struct instance *largest[MOST_NAMED + 1]; /* in that order; the last is a spare */
    uint64_t count, bytes;
};

static uint64_t room_of(const struct holders *holders, const struct instance *instance)
{
    return sort_charge(&instance->shelf->sort, (uint64_t)holders->device);
}

static void add_holder(struct holders *holders, const struct instance *instance)
{
    if (!(instance->shelf->sort.devices & BIT(holders->device)))
        return;
    holders->bytes += room_of(holders, instance);
    uint64_t place = min_u64(holders->count++, MOST_NAMED);
    for (; place && room_of(holders, holders->largest[place - 1]) < room_of(holders, instance);
         place--)
        holders->largest[place] = holders->largest[place - 1];
    holders->largest[place] = instance;
}

static bool is_pinned_by(const struct instance *instance, const struct job *job)
{
    if (instance->pins && job->type != JOB_RELEASE)
        EACH_ACCESS(access, task_of(job))
            if (access->pinned && access->data == instance->data &&
                access->memory == instance->memory)
                return true;
    return false;
}

static void add_own(struct holders *holders, const struct list *instances, const struct job *job)
{
    LIST_EACH(instance, instances, struct instance, link)
        if (is_pinned_by(instance, job))
            add_holder(holders, instance);
}

static void add_holders(struct holders *holders, const struct victims *victims,
                        const struct job *job)
{
    LIST_EACH(instance, &victims->kept, struct instance, link)
        add_holder(holders, instance);
    add_own(holders, &victims->pinned, job);
    add_own(holders, &victims->recent, job);
}

static void name_holders(const struct holders *holders)
{
    for (uint64_t nth = 0; nth < min_u64(holders->count, MOST_NAMED); nth++) {
        const struct instance *instance = holders->largest[nth];
        set_message("%s%s \"%s\" (%" PRIu64 " bytes, %s)", berth_last_error(), nth ? "," : ":",
                    datum_name(instance->data), room_of(holders, instance),
                    instance->kept ? "kept" : "for this task");
    }
    if (holders->count > MOST_NAMED)
        set_message("%s and %" PRIu64 " more", berth_last_error(), holders->count - MOST_NAMED);
}

berth_status shortage_report(struct scheduler *scheduler, const struct job *job,
                             const struct sort *sort, const struct memory *memory, bool refused)
{
    if (is_composite_memory(memory->id))
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY,
                    "the members of the composite place have no room for %" PRIu64
                    " more bytes, and hold nothing that this context can free",
                    sort->bytes);
    if (!is_device_memory(memory->id))
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY,
                    "%s has no room for %" PRIu64 " more bytes; this context holds %" PRIu64
                    " there that it cannot free",
                    memory_name(memory->id), sort->bytes, memory->held);

    uint64_t hole = refused ? memory_largest_hole(scheduler, sort) : 0;
    struct holders holders = {.device = memory_device(memory->id)};
    add_holders(&holders, &memory->victims, job);
    add_holders(&holders, &scheduler->composites.victims, job);
    uint64_t needed = sort_charge(sort, (uint64_t)holders.device);
    if (refused)
        set_message("%s has no room for %" PRIu64 " more bytes: its largest hole has about %" PRIu64
                    ". Other allocators hold the rest, but for %" PRIu64
                    " that this context cannot free",
                    memory_name(memory->id), needed, hole, memory->held);
    else
        set_message("%" PRIu64 " more bytes are needed on %s, where %" PRIu64
                    " are available, as kept data and this task hold %" PRIu64
                    " of its budget of %" PRIu64,
                    needed, memory_name(memory->id), memory->budget - holders.bytes, holders.bytes,
                    memory->budget);
    name_holders(&holders);
    return BERTH_ERROR_OUT_OF_MEMORY;
}
