#include "scheduler/shortage.h"

#include <inttypes.h>

enum {
    MOST_NAMED = 3
};

struct holders {
    const struct instance *largest[MOST_NAMED + 1]; /* in that order; the last is a spare */
    uint64_t count;
};

static void tally(struct holders *holders, const struct list *instances, int device)
{
    LIST_EACH(instance, instances, struct instance, link) {
        if (!(instance->shelf->sort.devices & BIT(device)))
            continue;
        uint64_t place = min_u64(holders->count++, MOST_NAMED);
        for (; place && holders->largest[place - 1]->data->bytes < instance->data->bytes; place--)
            holders->largest[place] = holders->largest[place - 1];
        holders->largest[place] = instance;
    }
}

/* With nothing left to evict, whatever is not kept is the task's own. */
static void name_holders(const struct scheduler *scheduler, const struct memory *memory)
{
    int device = memory_device(memory->id);
    struct holders holders = {0};
    const struct victims *both[] = {&memory->victims, &scheduler->composites.victims};
    for (int index = 0; index < 2; index++) {
        tally(&holders, &both[index]->kept, device);
        tally(&holders, &both[index]->recent, device);
    }
    for (uint64_t nth = 0; nth < min_u64(holders.count, MOST_NAMED); nth++) {
        const struct instance *instance = holders.largest[nth];
        set_message("%s%s \"%s\" (%" PRIu64 " bytes, %s)", berth_last_error(), nth ? "," : ":",
                    datum_name(instance->data),
                    sort_charge(&instance->shelf->sort, (uint64_t)device),
                    instance->kept ? "kept" : "for this task");
    }
    if (holders.count > MOST_NAMED)
        set_message("%s and %" PRIu64 " more", berth_last_error(), holders.count - MOST_NAMED);
}

berth_status shortage_report(struct scheduler *scheduler, const struct sort *sort,
                             const struct memory *memory, bool refused)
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

    uint64_t needed = sort_charge(sort, (uint64_t)memory_device(memory->id));
    if (refused) {
        uint64_t hole = memory_largest_hole(scheduler, sort);
        set_message("%s has no room for %" PRIu64 " more bytes: its largest hole has about %" PRIu64
                    ". Other allocators hold the rest, but for %" PRIu64
                    " that this context cannot free",
                    memory_name(memory->id), needed, hole, memory->held);
    } else {
        set_message("%" PRIu64 " more bytes are needed on %s, where %" PRIu64
                    " are available, as kept data and this task hold %" PRIu64
                    " of its budget of %" PRIu64,
                    needed, memory_name(memory->id), memory->budget - memory->held, memory->held,
                    memory->budget);
    }
    name_holders(scheduler, memory);
    return BERTH_ERROR_OUT_OF_MEMORY;
}
