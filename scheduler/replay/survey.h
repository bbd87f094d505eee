/* The first pass over a segment's steps: how many can go together, which data they name, and how
 * their boxes cut those into cells. */
#ifndef BERTH_SCHEDULER_REPLAY_SURVEY_H
#define BERTH_SCHEDULER_REPLAY_SURVEY_H

#include "scheduler/replay/segment.h"
#include "support/roster.h"

/* A datum that some step names. */
struct subject {
    berth_data *data;
    memory_id memory; /* where it is first used, not counting as a neighbour; or NO_MEMORY */
    bool written, discarded;
    bool copied;     /* it is used in several memories, or fills a margin */
    bool uncopyable; /* a graph cannot copy from one of its memories */
    uint32_t first_cell, cell_count;
    VECTOR(uint64_t) cuts[BERTH_MAX_RANK]; /* inside it, ascending */
};

struct survey {
    struct roster roster;
    VECTOR(struct subject) subjects;
    uint32_t step_count;
    uint64_t devices;
    berth_group *group;
    bool has_group; /* though that may be none */
};

/* `survey` starts zeroed, and must be destroyed whatever the status. */
berth_status survey_steps(struct survey *survey, struct scheduler *scheduler,
                          const struct segment_request *request);
void survey_destroy(struct survey *survey);

static inline struct subject *survey_subject(const struct survey *survey, const berth_data *data)
{
    return &survey->subjects.items[roster_find(&survey->roster, data)];
}

static inline bool graphs_can_copy(const berth_data *data, memory_id memory)
{
    return memory == MEMORY_PINNED || memory == MEMORY_MANAGED ||
           (is_device_memory(memory) && !memory_annex(memory) && !datum_is_closed_in(data, memory));
}

/* The memory of the tile that an access to a margin surrounds. */
memory_id step_margin_memory(const struct step *step, const struct access *access);

/* The cells of a box whose edges the survey has seen. Returns how many. */
uint32_t subject_cells(const struct subject *subject, const struct span *box,
                       uint32_t cells[MOST_CELLS_IN_DATUM]);

/* Of its n-th cell. */
void subject_cell_box(const struct subject *subject, uint32_t nth, struct span *box);

#endif
