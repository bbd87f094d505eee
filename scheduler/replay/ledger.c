#include "scheduler/replay/ledger.h"

#include <stdlib.h>

/* A slot, while the steps are gone through. */
struct holder {
    struct slot slot;
    struct hazard hazard;
    uint32_t next; /* of the same cell, plus one */
};

#define EACH_HOLDER(item, ledger, cell)                                                \
    for (struct holder *item = holder_at(ledger, (ledger)->cells[cell].holders); item; \
         (item) = holder_at(ledger, (item)->next))

static struct holder *holder_at(const struct ledger *ledger, uint32_t number)
{
    return number ? &ledger->holders.items[number - 1] : NULL;
}

void ledger_patch(const struct ledger *ledger, const berth_data *data, const struct span *box,
                  struct patch *patch)
{
    patch->subject = survey_subject(ledger->survey, data);
    patch->box = box;
    patch->count = subject_cells(patch->subject, box, patch->cells);
}

static struct holder *find_holder(const struct ledger *ledger, uint32_t cell, memory_id memory)
{
    EACH_HOLDER(holder, ledger, cell)
        if (holder->slot.memory == memory)
            return holder;
    return NULL;
}

berth_status ledger_lodging(struct ledger *ledger, berth_data *data, memory_id memory,
                            uint32_t *lodging)
{
    struct segment *segment = ledger->segment;
    uint32_t *first = &ledger->first_lodging[roster_find(&ledger->survey->roster, data)];
    for (*lodging = *first; *lodging != NO_INDEX; *lodging = ledger->next_lodging.items[*lodging])
        if (segment->lodgings.items[*lodging].memory == memory)
            return BERTH_OK;
    TRY(VECTOR_PUSH(&ledger->next_lodging, *first));
    *lodging = *first = segment->lodgings.count;
    return VECTOR_PUSH(&segment->lodgings, (struct lodging){data, memory});
}

/* The holder is good until the next call. */
static berth_status ensure_holder(struct ledger *ledger, uint32_t cell, memory_id memory,
                                  struct holder **holder)
{
    if ((*holder = find_holder(ledger, cell, memory)))
        return BERTH_OK;
    struct cell_state *state = &ledger->cells[cell];
    TRY(VECTOR_PUSH(&ledger->holders,
                    (struct holder){{cell, memory, 0, false}, .next = state->holders}));
    state->holders = ledger->holders.count;
    *holder = VECTOR_LAST(&ledger->holders);
    return BERTH_OK;
}

berth_status ledger_use(struct ledger *ledger, const struct patch *patch, memory_id memory,
                        bool writes)
{
    EACH_CELL(cell, patch) {
        struct holder *holder;
        TRY(ensure_holder(ledger, *cell, memory, &holder));
        TRY(precedence_note(&ledger->precedence, ledger->segment, &holder->hazard, writes));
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

berth_status ledger_copy(struct ledger *ledger, const struct patch *patch, memory_id from,
                         uint32_t to, uint64_t to_offset)
{
    struct segment *segment = ledger->segment;
    berth_data *data = patch->subject->data;
    memory_id target = segment->lodgings.items[to].memory;
    struct move move = {.step = NO_INDEX, .to = to, .box = patch->box, .to_offset = to_offset};
    memory_id near = is_device_memory(target) ? target : from;
    move.device = (int8_t)(is_device_memory(near) ? memory_device(near) : segment->device);
    TRY(ledger_lodging(ledger, data, from, &move.from));
    TRY(ledger_use(ledger, patch, from, false));
    if (is_host_memory(target) != is_host_memory(from))
        TRY(precedence_note(&ledger->precedence, segment, &ledger->links[is_host_memory(from)],
                            true));
    TRY(count_traffic(segment, target, from, datum_box_bytes(data, patch->box)));
    return precedence_add_move(&ledger->precedence, segment, move);
}

static uint32_t count_valid(const struct ledger *ledger, const struct patch *patch,
                            memory_id memory)
{
    uint32_t count = 0;
    EACH_CELL(cell, patch) {
        const struct holder *holder = find_holder(ledger, *cell, memory);
        count += holder && holder->slot.valid;
    }
    return count;
}

memory_id ledger_source(const struct ledger *ledger, const struct patch *patch)
{
    memory_id source = NO_MEMORY;
    EACH_HOLDER(holder, ledger, patch->cells[0])
        if (count_valid(ledger, patch, holder->slot.memory) == patch->count &&
            (source == NO_MEMORY || is_device_memory(holder->slot.memory)))
            source = holder->slot.memory;
    return source;
}

static berth_status copy_patch(struct ledger *ledger, const struct patch *patch, memory_id to,
                               memory_id from)
{
    berth_data *data = patch->subject->data;
    uint32_t lodging;
    TRY(ledger_lodging(ledger, data, to, &lodging));
    TRY(ledger_use(ledger, patch, to, true));
    return ledger_copy(ledger, patch, from, lodging, datum_offset(data, to, patch->box));
}

/* Has the scheduler fetch, before the launch, the cells that no step has written yet. */
static berth_status load(struct ledger *ledger, const struct patch *patch, memory_id memory)
{
    EACH_CELL(cell, patch) {
        if (ledger->segment->cells.items[*cell].writer != NO_INDEX)
            continue;
        bool travels = ledger->cells[*cell].travels;
        struct holder *holder;
        TRY(ensure_holder(ledger, *cell, travels ? patch->subject->data->home_memory : memory,
                          &holder));
        holder->slot.mode |= BERTH_READ;
        holder->slot.valid = true;
    }
    return BERTH_OK;
}

berth_status ledger_make_current(struct ledger *ledger, const struct patch *patch, memory_id memory)
{
    TRY(load(ledger, patch, memory));
    uint32_t valid = count_valid(ledger, patch, memory);
    if (valid == patch->count)
        return BERTH_OK;
    memory_id source = ledger_source(ledger, patch);
    if (!valid && source != NO_MEMORY)
        return copy_patch(ledger, patch, memory, source);

    struct patch one = {.subject = patch->subject, .count = 1};
    EACH_CELL(cell, patch) {
        one.cells[0] = *cell;
        one.box = ledger->segment->cells.items[*cell].box;
        if (!count_valid(ledger, &one, memory))
            TRY(copy_patch(ledger, &one, memory, ledger_source(ledger, &one)));
    }
    return BERTH_OK;
}

void ledger_supersede(struct ledger *ledger, const struct patch *patch, uint32_t step,
                      memory_id survivor)
{
    EACH_CELL(cell, patch) {
        ledger->segment->cells.items[*cell].writer = step;
        ledger->segment->cells.items[*cell].discarded = survivor == NO_MEMORY;
        EACH_HOLDER(holder, ledger, *cell)
            holder->slot.valid = holder->slot.memory == survivor;
    }
}

berth_status ledger_claim(struct ledger *ledger, const struct patch *patch)
{
    EACH_CELL(cell, patch) {
        struct holder *holder;
        TRY(ensure_holder(ledger, *cell, patch->subject->memory, &holder));
        holder->slot.mode |= BERTH_WRITE;
    }
    return BERTH_OK;
}

static berth_status list_slots(const struct ledger *ledger, const struct subject *subject)
{
    struct segment *segment = ledger->segment;
    uint32_t before = segment->slots.count;
    for (uint32_t nth = 0; nth < subject->cell_count; nth++)
        EACH_HOLDER(holder, ledger, subject->first_cell + nth) {
            TRY(VECTOR_PUSH(&segment->slots, holder->slot));
            segment->managed_slots += memory_base(holder->slot.memory) == MEMORY_MANAGED;
        }
    if (segment->slots.count > before)
        return BERTH_OK;
    return VECTOR_PUSH(&segment->slots, (struct slot){subject->first_cell, .memory = NO_MEMORY});
}

berth_status ledger_list_slots(const struct ledger *ledger)
{
    VECTOR_EACH(subject, &ledger->survey->subjects)
        TRY(list_slots(ledger, subject));
    return BERTH_OK;
}

berth_status ledger_open(struct ledger *ledger, const struct segment_request *request)
{
    const struct survey *survey = ledger->survey;
    ledger->cells = heap_allocate((ledger->segment->cells.count + 1) * sizeof *ledger->cells);
    ledger->first_lodging = heap_allocate((survey->subjects.count + 1) * sizeof(uint32_t));
    if (!ledger->cells || !ledger->first_lodging)
        return NO_HEAP("replay");
    VECTOR_EACH(subject, &survey->subjects) {
        bool travels = request->travels && !subject->uncopyable &&
                       graphs_can_copy(subject->data, subject->data->home_memory) &&
                       request->travels(subject->data);
        ledger->first_lodging[subject - survey->subjects.items] = NO_INDEX;
        for (uint32_t nth = 0; nth < subject->cell_count; nth++)
            ledger->cells[subject->first_cell + nth].travels = travels;
    }
    return BERTH_OK;
}

void ledger_close(struct ledger *ledger)
{
    precedence_destroy(&ledger->precedence);
    free(ledger->cells);
    free(ledger->holders.items);
    free(ledger->first_lodging);
    free(ledger->next_lodging.items);
}
