#include "scheduler/replay/flow.h"

#include "scheduler/frame.h"
#include "scheduler/replay/precedence.h"

#include <stdlib.h>

/* A slot, while the steps are gone through. */
struct holder {
    struct slot slot;
    struct hazard hazard;
    uint32_t next; /* of the same cell, plus one */
};

struct cell_state {
    uint32_t holders; /* the latest, plus one */
    bool travels;
};

/* Bytes that are no cell's: a margin in a lodging, or a part of a device's scratch. */
struct annexe {
    uint64_t where;
    struct hazard hazard;
    uint32_t filled_at; /* the step that a margin was last filled for, plus one */
};

struct flow {
    struct segment *segment;
    const struct survey *survey;
    struct precedence precedence;
    VECTOR(struct holder) holders;
    VECTOR(struct cell_state) cells;
    VECTOR(struct annexe) margins, scratch;
    VECTOR(uint32_t) first_lodging; /* by subject */
    VECTOR(uint32_t) next_lodging;  /* of the same datum */
    struct hazard links[2];         /* copies to the host, and those from it, take turns */
    uint32_t step;
};

/* The part of a datum that an access touches. */
struct patch {
    const struct subject *subject;
    const struct span *box;
    uint32_t count;
    uint32_t cells[MOST_CELLS_IN_DATUM];
};

#define EACH_CELL(item, patch) \
    for (const uint32_t *item = (patch)->cells; (item) < (patch)->cells + (patch)->count; (item)++)

#define EACH_HOLDER(item, flow, cell)                                                    \
    for (struct holder *item = holder_at(flow, (flow)->cells.items[cell].holders); item; \
         (item) = holder_at(flow, (item)->next))

static struct holder *holder_at(const struct flow *flow, uint32_t number)
{
    return number ? &flow->holders.items[number - 1] : NULL;
}

static void patch_of(const struct flow *flow, const berth_data *data, const struct span *box,
                     struct patch *patch)
{
    patch->subject = survey_subject(flow->survey, data);
    patch->box = box;
    patch->count = subject_cells(patch->subject, box, patch->cells);
}

static struct holder *find_holder(const struct flow *flow, uint32_t cell, memory_id memory)
{
    EACH_HOLDER(holder, flow, cell)
        if (holder->slot.memory == memory)
            return holder;
    return NULL;
}

static berth_status find_lodging(struct flow *flow, berth_data *data, memory_id memory,
                                 uint32_t *lodging)
{
    struct segment *segment = flow->segment;
    uint32_t *first = &flow->first_lodging.items[roster_find(&flow->survey->roster, data)];
    for (*lodging = *first; *lodging != NO_INDEX; *lodging = flow->next_lodging.items[*lodging])
        if (segment->lodgings.items[*lodging].memory == memory)
            return BERTH_OK;
    TRY(VECTOR_PUSH(&flow->next_lodging, *first));
    *lodging = *first = segment->lodgings.count;
    return VECTOR_PUSH(&segment->lodgings, (struct lodging){data, memory});
}

/* The holder is good until the next call. */
static berth_status ensure_holder(struct flow *flow, uint32_t cell, memory_id memory,
                                  struct holder **holder)
{
    if ((*holder = find_holder(flow, cell, memory)))
        return BERTH_OK;
    struct cell_state *state = &flow->cells.items[cell];
    TRY(VECTOR_PUSH(&flow->holders,
                    (struct holder){{cell, memory, 0, false}, .next = state->holders}));
    state->holders = flow->holders.count;
    *holder = VECTOR_LAST(&flow->holders);
    return BERTH_OK;
}

static berth_status use(struct flow *flow, const struct patch *patch, memory_id memory, bool writes)
{
    EACH_CELL(cell, patch) {
        struct holder *holder;
        TRY(ensure_holder(flow, *cell, memory, &holder));
        TRY(precedence_note(&flow->precedence, flow->segment, &holder->hazard, writes));
        holder->slot.mode |= writes ? BERTH_WRITE : 0;
        holder->slot.valid = true;
    }
    return BERTH_OK;
}

static berth_status count_traffic(struct segment *segment, memory_id to, memory_id from,
                                  uint64_t bytes)
{
    VECTOR_EACH(link, &segment->traffic)
        if (link->to == to && link->from == from) {
            link->copies++;
            link->bytes += bytes;
            return BERTH_OK;
        }
    return VECTOR_PUSH(&segment->traffic, (struct link_traffic){to, from, 1, bytes});
}

/* The destination's use has been noted. */
static berth_status add_copy(struct flow *flow, const struct patch *patch, memory_id from,
                             uint32_t to, uint64_t to_offset)
{
    struct segment *segment = flow->segment;
    berth_data *data = patch->subject->data;
    memory_id target = segment->lodgings.items[to].memory;
    struct move move = {.step = NO_INDEX, .to = to, .box = patch->box, .to_offset = to_offset};
    memory_id near = is_device_memory(target) ? target : from;
    move.device = (int8_t)(is_device_memory(near) ? memory_device(near) : segment->device);
    TRY(find_lodging(flow, data, from, &move.from));
    TRY(use(flow, patch, from, false));
    if (is_host_memory(target) != is_host_memory(from))
        TRY(precedence_note(&flow->precedence, segment, &flow->links[is_host_memory(from)], true));
    TRY(count_traffic(segment, target, from, datum_box_bytes(data, patch->box)));
    return precedence_add_move(&flow->precedence, segment, move);
}

static uint32_t count_valid(const struct flow *flow, const struct patch *patch, memory_id memory)
{
    uint32_t count = 0;
    EACH_CELL(cell, patch) {
        const struct holder *holder = find_holder(flow, *cell, memory);
        count += holder && holder->slot.valid;
    }
    return count;
}

/* A memory that holds all of the patch, on a device if possible; or NO_MEMORY. */
static memory_id common_source(const struct flow *flow, const struct patch *patch)
{
    memory_id source = NO_MEMORY;
    EACH_HOLDER(holder, flow, patch->cells[0])
        if (count_valid(flow, patch, holder->slot.memory) == patch->count &&
            (source == NO_MEMORY || is_device_memory(holder->slot.memory)))
            source = holder->slot.memory;
    return source;
}

static berth_status copy_patch(struct flow *flow, const struct patch *patch, memory_id to,
                               memory_id from)
{
    berth_data *data = patch->subject->data;
    uint32_t lodging;
    TRY(find_lodging(flow, data, to, &lodging));
    TRY(use(flow, patch, to, true));
    return add_copy(flow, patch, from, lodging, datum_offset(data, to, patch->box));
}

/* Has the scheduler fetch, before the launch, the cells that no step has written yet. */
static berth_status load(struct flow *flow, const struct patch *patch, memory_id memory)
{
    EACH_CELL(cell, patch) {
        if (flow->segment->cells.items[*cell].writer != NO_INDEX)
            continue;
        bool travels = flow->cells.items[*cell].travels;
        struct holder *holder;
        TRY(ensure_holder(flow, *cell, travels ? patch->subject->data->home_memory : memory,
                          &holder));
        holder->slot.mode |= BERTH_READ;
        holder->slot.valid = true;
    }
    return BERTH_OK;
}

static berth_status make_current(struct flow *flow, const struct patch *patch, memory_id memory)
{
    TRY(load(flow, patch, memory));
    uint32_t valid = count_valid(flow, patch, memory);
    if (valid == patch->count)
        return BERTH_OK;
    memory_id source = common_source(flow, patch);
    if (!valid && source != NO_MEMORY)
        return copy_patch(flow, patch, memory, source);

    struct patch one = {.subject = patch->subject, .count = 1};
    EACH_CELL(cell, patch) {
        one.cells[0] = *cell;
        one.box = flow->segment->cells.items[*cell].box;
        if (!count_valid(flow, &one, memory))
            TRY(copy_patch(flow, &one, memory, common_source(flow, &one)));
    }
    return BERTH_OK;
}

static berth_status find_margin(struct flow *flow, const struct step *step,
                                const struct access *access, struct annexe **margin)
{
    struct segment *segment = flow->segment;
    struct filled_margin wanted = {.margin = CONTAINER(access->box, struct margin, box)};
    TRY(find_lodging(flow, margin_tile_access(access)->data, step_margin_memory(step, access),
                     &wanted.tile));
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
    memory_id source = common_source(flow, patch);
    if (source == NO_MEMORY) {
        source = patch->subject->memory;
        source = source == NO_MEMORY ? step_margin_memory(step, access) : source;
        TRY(make_current(flow, patch, source));
    }
    margin->filled_at = flow->step + 1;
    TRY(precedence_note(&flow->precedence, flow->segment, &margin->hazard, true));
    return add_copy(flow, patch, source, (uint32_t)margin->where,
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
    patch_of(flow, access->data, access->box, &patch);
    EACH_CELL(cell, &patch)
        TRY(VECTOR_PUSH(&flow->segment->touches, (struct touch){*cell, access->mode}));
    if (!access_reads(access))
        return BERTH_OK;
    memory_id memory = memory_used(step, access);
    return memory == NO_MEMORY ? fill_margin(flow, step, access, &patch)
                               : make_current(flow, &patch, memory);
}

static void supersede(struct flow *flow, const struct patch *patch, memory_id survivor)
{
    EACH_CELL(cell, patch) {
        flow->segment->cells.items[*cell].writer = flow->step;
        flow->segment->cells.items[*cell].discarded = survivor == NO_MEMORY;
        EACH_HOLDER(holder, flow, *cell)
            holder->slot.valid = holder->slot.memory == survivor;
    }
}

static berth_status note_use(struct flow *flow, const struct step *step,
                             const struct access *access, bool writes)
{
    memory_id memory = memory_used(step, access);
    if (memory == NO_MEMORY) {
        struct annexe *margin;
        TRY(find_margin(flow, step, access, &margin));
        return precedence_note(&flow->precedence, flow->segment, &margin->hazard, false);
    }
    struct patch patch;
    patch_of(flow, access->data, access->box, &patch);
    TRY(use(flow, &patch, memory, writes));
    if (writes)
        supersede(flow, &patch, memory);
    return BERTH_OK;
}

static berth_status note_scratch(struct flow *flow, const struct step *step)
{
    uint64_t where = step->scratch_offset + (uint64_t)step->device;
    VECTOR_EACH(part, &flow->scratch)
        if (part->where == where)
            return precedence_note(&flow->precedence, flow->segment, &part->hazard, true);
    TRY(VECTOR_PUSH(&flow->scratch, (struct annexe){.where = where}));
    return precedence_note(&flow->precedence, flow->segment, &VECTOR_LAST(&flow->scratch)->hazard,
                           true);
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
    return precedence_add_move(&flow->precedence, flow->segment, move);
}

/* It is no move, but the launch must count as writing every cell. */
static berth_status discard(struct flow *flow, const berth_data *data)
{
    struct patch patch;
    patch_of(flow, data, NULL, &patch);
    EACH_CELL(cell, &patch) {
        struct holder *holder;
        TRY(ensure_holder(flow, *cell, patch.subject->memory, &holder));
        holder->slot.mode |= BERTH_WRITE;
    }
    supersede(flow, &patch, NO_MEMORY);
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
            TRY(find_lodging(flow, access->data, memory_used(step, access), &lodging));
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
        if (!flow->cells.items[touch->cell].travels ||
            cell->writer != step - segment->steps.items || cell->discarded ||
            !cell->data->writes_back)
            continue;
        struct patch patch;
        patch_of(flow, cell->data, cell->box, &patch);
        TRY(make_current(flow, &patch, cell->data->home_memory));
    }
    return BERTH_OK;
}

static berth_status list_slots(const struct flow *flow, const struct subject *subject)
{
    struct segment *segment = flow->segment;
    uint32_t before = segment->slots.count;
    for (uint32_t nth = 0; nth < subject->cell_count; nth++)
        EACH_HOLDER(holder, flow, subject->first_cell + nth) {
            TRY(VECTOR_PUSH(&segment->slots, holder->slot));
            segment->managed_slots += memory_base(holder->slot.memory) == MEMORY_MANAGED;
        }
    if (segment->slots.count > before)
        return BERTH_OK;
    return VECTOR_PUSH(&segment->slots, (struct slot){subject->first_cell, .memory = NO_MEMORY});
}

static berth_status trace(struct flow *flow, const struct segment_request *request)
{
    struct segment *segment = flow->segment;
    VECTOR_EACH(subject, &flow->survey->subjects) {
        bool travels = request->travels && !subject->uncopyable &&
                       graphs_can_copy(subject->data->home_memory) &&
                       request->travels(subject->data);
        TRY(VECTOR_PUSH(&flow->first_lodging, NO_INDEX));
        for (uint32_t nth = 0; nth < subject->cell_count; nth++)
            TRY(VECTOR_PUSH(&flow->cells, (struct cell_state){.travels = travels}));
    }
    for (; flow->step < segment->steps.count; flow->step++)
        TRY(trace_step(flow, &segment->steps.items[flow->step]));
    VECTOR_EACH(step, &segment->steps)
        TRY(send_home(flow, step));
    VECTOR_EACH(subject, &flow->survey->subjects)
        TRY(list_slots(flow, subject));
    return BERTH_OK;
}

berth_status flow_trace(struct segment *segment, const struct survey *survey,
                        const struct segment_request *request)
{
    struct flow flow = {.segment = segment, .survey = survey};
    berth_status status = trace(&flow, request);
    precedence_destroy(&flow.precedence);
    free(flow.holders.items);
    free(flow.cells.items);
    free(flow.margins.items);
    free(flow.scratch.items);
    free(flow.first_lodging.items);
    free(flow.next_lodging.items);
    return status;
}
