#include "scheduler/replay/flow.h"

#include "scheduler/frame.h"
#include "scheduler/replay/ledger.h"

#include <stdlib.h>

/* Bytes that are no cell's: a margin in a lodging, or a part of a device's scratch. */
struct annexe {
    uint64_t where;
    struct hazard hazard;
    uint32_t filled_at; /* the step that a margin was last filled for, plus one */
};

struct flow {
    struct ledger ledger;
    struct segment *segment;
    VECTOR(struct annexe) margins, scratch;
    uint32_t step;
};

static berth_status find_margin(struct flow *flow, const struct step *step,
                                const struct access *access, struct annexe **margin)
{
    struct segment *segment = flow->segment;
    struct filled_margin wanted = {.margin = CONTAINER(access->box, struct margin, box)};
    TRY(ledger_lodging(&flow->ledger, margin_tile_access(access)->data,
                       step_margin_memory(step, access), &wanted.tile));
    uint32_t index = segment->margins.count;
    while (index && (segment->margins.items[index - 1].margin != wanted.margin ||
                     segment->margins.items[index - 1].tile != wanted.tile))
        index--;
    if (!index) {
        TRY(VECTOR_PUSH(&segment->margins, wanted));
        TRY(VECTOR_PUSH(&flow->margins, (struct annexe){.where = wanted.tile}));
        index = segment->margins.count;
    }
    *margin = &flow->margins.items[index - 1];
    return BERTH_OK;
}

static bool is_written_since(const struct flow *flow, const struct patch *patch, uint32_t step)
{
    EACH_CELL(cell, patch) {
        uint32_t writer = flow->segment->cells.items[*cell].writer;
        if (writer != NO_INDEX && writer >= step)
            return true;
    }
    return false;
}

static berth_status fill_margin(struct flow *flow, const struct step *step,
                                const struct access *access, const struct patch *patch)
{
    struct annexe *margin;
    TRY(find_margin(flow, step, access, &margin));
    if (margin->filled_at && !is_written_since(flow, patch, margin->filled_at - 1))
        return BERTH_OK;
    memory_id source = ledger_source(&flow->ledger, patch);
    if (source == NO_MEMORY) {
        source = patch->subject->memory;
        source = source == NO_MEMORY ? step_margin_memory(step, access) : source;
        TRY(ledger_make_current(&flow->ledger, patch, source));
    }
    margin->filled_at = flow->step + 1;
    TRY(precedence_note(&flow->ledger.precedence, flow->segment, &margin->hazard, true));
    return ledger_copy(&flow->ledger, patch, source, (uint32_t)margin->where,
                       CONTAINER(access->box, struct margin, box)->offset);
}

/* NO_MEMORY for a margin that is a copy. */
static memory_id memory_used(const struct step *step, const struct access *access)
{
    if (step->task->job.type == JOB_DISCARD)
        return NO_MEMORY;
    if (access_needs_instance(access))
        return step_memory(step, access);
    memory_id home = access->data->home_memory;
    return step_margin_memory(step, access) == home ? home : (memory_id)NO_MEMORY;
}

static berth_status fetch(struct flow *flow, const struct step *step, const struct access *access)
{
    struct patch patch;
    ledger_patch(&flow->ledger, access->data, access->box, &patch);
    EACH_CELL(cell, &patch)
        TRY(VECTOR_PUSH(&flow->segment->touches, (struct touch){*cell, access->mode}));
    if (!access_reads(access))
        return BERTH_OK;
    memory_id memory = memory_used(step, access);
    return memory == NO_MEMORY ? fill_margin(flow, step, access, &patch)
                               : ledger_make_current(&flow->ledger, &patch, memory);
}

static berth_status note_use(struct flow *flow, const struct step *step,
                             const struct access *access, bool writes)
{
    memory_id memory = memory_used(step, access);
    if (memory == NO_MEMORY) {
        struct annexe *margin;
        TRY(find_margin(flow, step, access, &margin));
        return precedence_note(&flow->ledger.precedence, flow->segment, &margin->hazard, false);
    }
    struct patch patch;
    ledger_patch(&flow->ledger, access->data, access->box, &patch);
    TRY(ledger_use(&flow->ledger, &patch, memory, writes));
    if (writes)
        ledger_supersede(&flow->ledger, &patch, flow->step, memory);
    return BERTH_OK;
}

static berth_status note_scratch(struct flow *flow, const struct step *step)
{
    uint64_t where = step->scratch_offset + (uint64_t)step->device;
    VECTOR_EACH(part, &flow->scratch)
        if (part->where == where)
            return precedence_note(&flow->ledger.precedence, flow->segment, &part->hazard, true);
    TRY(VECTOR_PUSH(&flow->scratch, (struct annexe){.where = where}));
    return precedence_note(&flow->ledger.precedence, flow->segment,
                           &VECTOR_LAST(&flow->scratch)->hazard, true);
}

static berth_status add_task(struct flow *flow, const struct step *step)
{
    const berth_task *task = step->task;
    for (int writes = 0; writes < 2; writes++)
        EACH_ACCESS(access, task)
            if (access_writes(access) == writes)
                TRY(note_use(flow, step, access, writes));
    if (task->extras && task->extras->scratch_bytes)
        TRY(note_scratch(flow, step));
    struct move move = {.step = flow->step, .device = step->device, .seconds = task->seconds};
    return precedence_add_move(&flow->ledger.precedence, flow->segment, move);
}

/* It is no move, but the launch must count as writing every cell. */
static berth_status discard(struct flow *flow, const berth_data *data)
{
    struct patch patch;
    ledger_patch(&flow->ledger, data, NULL, &patch);
    TRY(ledger_claim(&flow->ledger, &patch));
    ledger_supersede(&flow->ledger, &patch, flow->step, NO_MEMORY);
    return BERTH_OK;
}

static berth_status trace_step(struct flow *flow, struct step *step)
{
    struct segment *segment = flow->segment;
    const berth_task *task = step->task;
    step->first_use = segment->uses.count;
    step->first_touch = segment->touches.count;
    for (const struct access *access = task->accesses; access < task->accesses + task->access_count;
         access++) {
        uint32_t lodging = NO_INDEX;
        if (access->mode && memory_used(step, access) != NO_MEMORY)
            TRY(ledger_lodging(&flow->ledger, access->data, memory_used(step, access), &lodging));
        TRY(VECTOR_PUSH(&segment->uses, lodging));
        if (access->mode)
            TRY(fetch(flow, step, access));
    }
    if (task->job.type == JOB_DISCARD)
        return discard(flow, task->accesses->data);
    return step_computes(step) ? add_task(flow, step) : BERTH_OK;
}

/* Sends home the results that the step was the last to write. */
static berth_status send_home(struct flow *flow, const struct step *step)
{
    const struct segment *segment = flow->segment;
    EACH_TOUCH(touch, segment, step) {
        const struct cell *cell = &segment->cells.items[touch->cell];
        if (!flow->ledger.cells[touch->cell].travels ||
            cell->writer != step - segment->steps.items || cell->discarded ||
            !cell->data->writes_back)
            continue;
        struct patch patch;
        ledger_patch(&flow->ledger, cell->data, cell->box, &patch);
        TRY(ledger_make_current(&flow->ledger, &patch, cell->data->home_memory));
    }
    return BERTH_OK;
}

static berth_status trace(struct flow *flow, const struct segment_request *request)
{
    struct segment *segment = flow->segment;
    TRY(ledger_open(&flow->ledger, request));
    for (; flow->step < segment->steps.count; flow->step++)
        TRY(trace_step(flow, &segment->steps.items[flow->step]));
    VECTOR_EACH(step, &segment->steps)
        TRY(send_home(flow, step));
    return ledger_list_slots(&flow->ledger);
}

berth_status flow_trace(struct segment *segment, const struct survey *survey,
                        const struct segment_request *request)
{
    struct flow flow = {.ledger = {segment, .survey = survey}, .segment = segment};
    berth_status status = trace(&flow, request);
    ledger_close(&flow.ledger);
    free(flow.margins.items);
    free(flow.scratch.items);
    return status;
}
