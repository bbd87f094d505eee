#include "runtime/working_set.h"

#include "runtime/shape.h"
#include "support/heap.h"

#include <inttypes.h>
#include <stdlib.h>

struct use {
    const berth_data *data;
    const berth_box *box;
    memory_id memory;
    bool writes;
    bool reduces; /* into a copy, which takes room even where the home is */
};

static int compare_uses(const void *left, const void *right)
{
    const struct use *a = left;
    const struct use *b = right;
    if (a->data != b->data)
        return (uintptr_t)a->data < (uintptr_t)b->data ? -1 : 1;
    return (a->memory > b->memory) - (a->memory < b->memory);
}

enum {
    FEW_USES = 32
};

/* The dependencies, sorted by datum and memory. */
struct uses {
    struct use *all, *end;
    struct use few[FEW_USES];
};

static berth_status uses_list(const struct draft *draft, struct uses *uses)
{
    size_t count = draft->desc->dep_count;
    uses->all = count <= FEW_USES ? uses->few : heap_allocate(count * sizeof(struct use));
    if (!uses->all)
        return NO_HEAP("checking its dependencies");
    uses->end = uses->all + count;
    for (size_t index = 0; index < count; index++) {
        berth_dep spare;
        const berth_dep *dep = draft_dep(draft, index, &spare);
        uses->all[index] = (struct use){dep->data, dep->box, NO_MEMORY, dep->mode != BERTH_READ,
                                        dep->mode == BERTH_REDUCE};
        draft_resolve(draft, dep, &uses->all[index].memory);
    }
    qsort(uses->all, count, sizeof(struct use), compare_uses);
    return BERTH_OK;
}

static void uses_free(struct uses *uses)
{
    if (uses->all != uses->few)
        free(uses->all);
}

static bool writes_clash(const struct use *a, const struct use *b)
{
    static const berth_box all = {0};
    struct span a_spans[BERTH_MAX_RANK];
    struct span b_spans[BERTH_MAX_RANK];
    return a->writes && b->writes && a->memory != b->memory &&
           box_to_spans(a->data, a->box ? a->box : &all, a_spans) != BOX_EMPTY &&
           box_to_spans(b->data, b->box ? b->box : &all, b_spans) != BOX_EMPTY &&
           boxes_overlap(a->data, a_spans, b_spans);
}

berth_status working_set_check_writes(const struct draft *draft)
{
    struct uses uses;
    TRY(uses_list(draft, &uses));
    const berth_data *clashing = NULL;
    for (const struct use *a = uses.all; a < uses.end && !clashing; a++)
        for (const struct use *b = a + 1; b < uses.end && b->data == a->data; b++)
            if (writes_clash(a, b))
                clashing = a->data;
    uses_free(&uses);
    if (clashing)
        return FAIL(BERTH_ERROR_INVALID, "it writes the same part of datum \"%s\" at two places",
                    datum_name(clashing));
    return BERTH_OK;
}

static uint64_t room_on(int holder, const berth_data *data, memory_id memory)
{
    if (is_composite_memory(memory))
        return annex_of(&data->context->scheduler.annexes, memory)->charges[holder];
    return memory_base(memory) == device_memory(holder) ? most_device_room(data, memory) : 0;
}

/* What the task needs on one device, if it runs on `device`. */
static uint64_t bytes_needed(const struct draft *draft, const struct uses *uses, int device,
                             int holder, const berth_data **largest)
{
    uint64_t bytes = device == holder ? block_bytes(draft->desc->scratch_bytes) : 0;
    const berth_data *counted_plainly = NULL;
    for (const struct use *use = uses->all; use < uses->end; use++) {
        memory_id memory = use->memory == MEMORY_OF_TASK ? device_memory(device) : use->memory;
        bool plain = memory == device_memory(holder);
        uint64_t room = plain && use->reduces ? block_bytes(use->data->bytes)
                                              : room_on(holder, use->data, memory);
        if (!room || (plain && use->data == counted_plainly) ||
            (use > uses->all && compare_uses(use - 1, use) == 0))
            continue;
        bytes = add_saturating(bytes, room);
        counted_plainly = plain ? use->data : counted_plainly;
        if (!*largest || use->data->bytes > (*largest)->bytes)
            *largest = use->data;
    }
    return bytes;
}

static berth_status check_fit_on(const struct draft *draft, const struct uses *uses, int device)
{
    const struct scheduler *scheduler = &draft->context->scheduler;
    EACH_BIT(holder, scheduler->devices) {
        const struct memory *memory = scheduler_device_memory(scheduler, holder);
        const berth_data *largest = NULL;
        uint64_t needed = bytes_needed(draft, uses, device, (int)holder, &largest);
        if (needed <= memory->budget)
            continue;
        set_message("it can never fit: it needs %" PRIu64 " bytes on device %d, where %" PRIu64
                    " are available",
                    needed, (int)holder, memory->budget);
        if (largest)
            set_message("%s; its largest datum is \"%s\", of %" PRIu64 " bytes", berth_last_error(),
                        datum_name(largest), largest->bytes);
        return BERTH_ERROR_OUT_OF_MEMORY;
    }
    return BERTH_OK;
}

static berth_status check_fit_anywhere(struct draft *draft, const struct uses *uses)
{
    EACH_BIT(device, draft->reaching)
        if (check_fit_on(draft, uses, (int)device) != BERTH_OK)
            draft->reaching &= ~BIT(device);
    return draft->reaching ? BERTH_OK : BERTH_ERROR_OUT_OF_MEMORY;
}

berth_status working_set_check_fit(struct draft *draft)
{
    struct uses uses;
    TRY(uses_list(draft, &uses));
    berth_status status = draft->device == ON_ANY_DEVICE
                              ? check_fit_anywhere(draft, &uses)
                              : check_fit_on(draft, &uses, draft->device);
    uses_free(&uses);
    return status;
}
