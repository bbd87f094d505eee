#include "scheduler/replay/segment.h"

#include "scheduler/instances.h"
#include "scheduler/regions.h"
#include "scheduler/replay/flow.h"
#include "scheduler/replay/likeness.h"
#include "scheduler/replay/workshop.h"
#include "scheduler/scheduler.h"

#include <stdlib.h>
#include <string.h>

/* Steps take turns with a few parts of scratch, and with fewer if those would be large. */
static const uint64_t SPARE_SCRATCH_BYTES = BIT(28);

enum {
    SPARE_SCRATCH_SHARE = 16 /* of the budget */
};

static uint64_t scratch_bytes(const struct step *step)
{
    return step->task->extras ? block_bytes(step->task->extras->scratch_bytes) : 0;
}

static berth_status take_block(struct segment *segment, size_t bytes, void **block)
{
    TRY(VECTOR_RESERVE(&segment->blocks, 1));
    if (!(*block = heap_allocate(bytes)))
        return NO_HEAP("replay");
    return VECTOR_PUSH(&segment->blocks, *block);
}

static berth_status add_step(struct segment *segment, const struct step *given)
{
    TRY(VECTOR_RESERVE(&segment->steps, 1));
    struct step step = {task_clone(given->task), given->device, .changes = given->changes};
    if (!step.task)
        return NO_HEAP("replay");
    if (task_wants_status_word(step.task))
        step.word = segment->word_count++;
    if (!segment->steps.count || step.task->job.priority > segment->priority)
        segment->priority = step.task->job.priority;
    segment->seconds += step.task->seconds;
    segment->callers_tasks += task_is_counted(step.task);
    return VECTOR_PUSH(&segment->steps, step);
}

static berth_status add_cells(struct segment *segment, struct subject *subject)
{
    size_t rank = subject->data->rank;
    void *boxes = NULL;
    if (subject->cell_count > 1)
        TRY(take_block(segment, subject->cell_count * rank * sizeof(struct span), &boxes));
    subject->first_cell = segment->cells.count;
    for (uint32_t nth = 0; nth < subject->cell_count; nth++) {
        struct cell cell = {subject->data, .writer = NO_INDEX};
        if (boxes)
            subject_cell_box(subject, nth, cell.box = (struct span *)boxes + nth * rank);
        TRY(VECTOR_PUSH(&segment->cells, cell));
    }
    return BERTH_OK;
}

/* Returns the size of the device's arena. */
static uint64_t share_out_scratch(struct segment *segment, int device, uint64_t budget)
{
    uint64_t start = device == segment->device ? block_bytes(segment_report_bytes(segment)) : 0;
    uint64_t largest = 0;
    VECTOR_EACH(step, &segment->steps)
        if (step->device == device)
            largest = max_u64(largest, scratch_bytes(step));
    if (!largest)
        return start;
    uint64_t spare = min_u64(SPARE_SCRATCH_BYTES, budget / SPARE_SCRATCH_SHARE);
    uint64_t parts = min_u64(1 + spare / largest, ORDINARY_LANES);
    uint64_t users = 0;
    VECTOR_EACH(step, &segment->steps)
        if (step->device == device && scratch_bytes(step))
            step->scratch_offset = start + users++ % parts * largest;
    return start + min_u64(users, parts) * largest;
}

static berth_status add_arena(struct segment *segment, int device, uint64_t bytes)
{
    static const char name[] = "a recording's scratch";
    void *block;
    TRY(take_block(segment, sizeof(berth_data) + sizeof(struct axis) + sizeof name, &block));
    berth_data *arena = block;
    *arena = (berth_data){.bytes = bytes, .element_size = 1, .rank = 1, .home_memory = NO_MEMORY};
    arena->axes[0] = (struct axis){bytes, 1};
    memcpy(datum_name(arena), name, sizeof name);
    if (!bytes)
        datum_set_home(arena, NULL, MEMORY_PAGEABLE);

    memory_id memory = bytes ? device_memory(device) : arena->home_memory;
    VECTOR_EACH(step, &segment->steps)
        if (step->device == device)
            step->arena = segment->lodgings.count;
    TRY(VECTOR_PUSH(&segment->slots,
                    (struct slot){segment->cells.count, memory, BERTH_WRITE, false}));
    TRY(VECTOR_PUSH(&segment->cells, (struct cell){arena, .writer = NO_INDEX}));
    return VECTOR_PUSH(&segment->lodgings, (struct lodging){arena, memory});
}

static berth_status plan(struct scheduler *scheduler, struct segment *segment,
                         struct survey *survey, const struct segment_request *request)
{
    for (uint32_t index = 0; index < survey->step_count; index++)
        TRY(add_step(segment, &request->steps[index]));
    VECTOR_EACH(subject, &survey->subjects)
        TRY(add_cells(segment, subject));
    uint64_t arena_bytes[MAX_DEVICES] = {0};
    EACH_BIT(device, segment->devices)
        arena_bytes[device] = share_out_scratch(segment, (int)device, scheduler->smallest_budget);
    TRY(flow_trace(segment, survey, request));

    segment->first_arena = segment->lodgings.count;
    TRY(add_arena(segment, segment->device, arena_bytes[segment->device]));
    EACH_BIT(device, segment->devices & ~BIT(segment->device))
        if (arena_bytes[device])
            TRY(add_arena(segment, (int)device, arena_bytes[device]));
    void *addresses;
    TRY(take_block(segment, segment->lodgings.count * sizeof(char *), &addresses));
    segment->addresses = addresses;
    return BERTH_OK;
}

berth_status segment_plan(struct scheduler *scheduler, const struct segment_request *request,
                          struct segment **segment)
{
    struct survey survey = {0};
    struct segment *made = NULL;
    berth_status status = survey_steps(&survey, scheduler, request);
    if (status == BERTH_OK && survey.step_count && !(made = heap_allocate(sizeof *made)))
        status = NO_HEAP("replay");
    if (made) {
        *made = (struct segment){.references = 1,
                                 .devices = survey.devices,
                                 .device = request->steps->device,
                                 .looped = request->looped,
                                 .group = survey.group,
                                 .culprit = NO_INDEX};
        status = plan(scheduler, made, &survey, request);
    }
    survey_destroy(&survey);
    if (status == BERTH_OK)
        *segment = made;
    else
        segment_drop(scheduler, made);
    return status;
}

uint64_t segment_room(struct scheduler *scheduler, const struct segment *segment)
{
    uint64_t most = 0;
    EACH_BIT(device, scheduler->devices) {
        uint64_t room = 0;
        VECTOR_EACH(lodging, &segment->lodgings) {
            memory_id memory = lodging->memory;
            if (is_composite_memory(memory))
                room += annex_of(&scheduler->annexes, memory)->charges[device];
            else if (memory_base(memory) == device_memory((int)device) &&
                     memory != lodging->data->home_memory)
                room = add_saturating(room, block_bytes(lodging->data->bytes));
        }
        most = max_u64(most, room);
    }
    return most;
}

/* The data that it named may be gone. */
static void release_resources(struct scheduler *scheduler, struct segment *segment)
{
    for (uint32_t index = segment->first_arena; index < segment->lodgings.count; index++) {
        berth_data *arena = segment->lodgings.items[index].data;
        region_clear(&arena->first_region, NULL, 0);
        instances_drop(scheduler, arena, true);
    }
    failure_drop(segment->refusal);
    workshop_drop_graph(scheduler, segment->graph);
    workshop_drop_studio(scheduler, segment->studio);
}

void segment_drop(struct scheduler *scheduler, struct segment *segment)
{
    if (!segment || --segment->references)
        return;
    if (segment->studio)
        release_resources(scheduler, segment);
    VECTOR_EACH(step, &segment->steps)
        free(step->task);
    VECTOR_EACH(block, &segment->blocks)
        free(*block);
    void *tables[] = {segment->steps.items,    segment->cells.items,   segment->slots.items,
                      segment->lodgings.items, segment->moves.items,   segment->touches.items,
                      segment->uses.items,     segment->leaders.items, segment->margins.items,
                      segment->traffic.items,  segment->blocks.items,  segment};
    for (size_t index = 0; index < sizeof tables / sizeof *tables; index++)
        free(tables[index]);
}
