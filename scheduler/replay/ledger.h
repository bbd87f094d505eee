/* Where each cell's value is, while a segment's steps are gone through. It adds the copies that
 * take a value from one memory to another, and in the end lists the slots. */
#ifndef BERTH_SCHEDULER_REPLAY_LEDGER_H
#define BERTH_SCHEDULER_REPLAY_LEDGER_H

#include "scheduler/replay/precedence.h"
#include "scheduler/replay/survey.h"

struct cell_state {
    uint32_t holders; /* the latest, plus one */
    bool travels;
};

struct ledger {
    struct segment *segment;
    const struct survey *survey;
    struct precedence precedence;
    struct cell_state *cells;
    VECTOR(struct holder) holders;
    uint32_t *first_lodging;       /* by subject */
    VECTOR(uint32_t) next_lodging; /* of the same datum */
    struct hazard links[2];        /* copies to the host, and those from it, take turns */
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

/* `ledger` starts zeroed but for its first two fields, and must be closed whatever the status. */
berth_status ledger_open(struct ledger *ledger, const struct segment_request *request);
void ledger_close(struct ledger *ledger);

void ledger_patch(const struct ledger *ledger, const berth_data *data, const struct span *box,
                  struct patch *patch);

/* Finds or adds it. */
berth_status ledger_lodging(struct ledger *ledger, berth_data *data, memory_id memory,
                            uint32_t *lodging);

/* Notes a use by the next move. */
berth_status ledger_use(struct ledger *ledger, const struct patch *patch, memory_id memory,
                        bool writes);

/* Has the launch count as writing the patch, though no move does. */
berth_status ledger_claim(struct ledger *ledger, const struct patch *patch);

/* For a step that has written it. `survivor` is NO_MEMORY after a discard. */
void ledger_supersede(struct ledger *ledger, const struct patch *patch, uint32_t step,
                      memory_id survivor);

/* A memory that holds all of the patch, on a device if possible; or NO_MEMORY. */
memory_id ledger_source(const struct ledger *ledger, const struct patch *patch);

/* Adds a copy to a lodging, whose use has been noted. */
berth_status ledger_copy(struct ledger *ledger, const struct patch *patch, memory_id from,
                         uint32_t to, uint64_t to_offset);

berth_status ledger_make_current(struct ledger *ledger, const struct patch *patch,
                                 memory_id memory);

berth_status ledger_list_slots(const struct ledger *ledger);

#endif
