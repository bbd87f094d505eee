/* A segment is a run of tasks on devices, worked out once so that it can be launched as one task.
 *
 *   step       one of those tasks, as it was submitted, with the device that it is given
 *   cell       a box of a datum that each step touches wholly or not at all
 *   slot       a cell in one memory. The launch has an access for each
 *   lodging    a datum in one memory. The graph is built for the addresses of these
 *   move       what becomes a node of the graph: a step, or a copy between two lodgings
 *
 * It has a hidden datum on each device, its arena, which holds the steps' scratch. The first also
 * holds the report, and since every launch writes it, they keep their order. */
#ifndef BERTH_SCHEDULER_REPLAY_SEGMENT_H
#define BERTH_SCHEDULER_REPLAY_SEGMENT_H

#include "scheduler/task.h"
#include "support/vector.h"

#include <stdatomic.h>

struct scheduler;

enum {
    MOST_SEGMENT_STEPS = 16384,
    MOST_CELLS_IN_DATUM = 256,
    MOST_SWITCHES = 56 /* kernels that the gates of a loop can switch off */
};

/* What a launch sends to the host when it is over. */
struct report {
    uint64_t turns_left; /* of a loop */
    uint64_t padding;
    struct {
        int value, padding[3]; /* libraries may assume that `info` is aligned */
    } words[];
};

/* A loop has no status words. In their place, its launch brings the switches for its gates. */
static inline CUgraphDeviceNode *report_switches(struct report *report)
{
    return (CUgraphDeviceNode *)(report + 1);
}

/* Its task is a JOB_COMPUTE or a JOB_DISCARD. A loop's first may be the JOB_PREFETCH that reads its
 * condition. */
struct step {
    berth_task *task;
    int8_t device;
    bool changed;         /* its arguments, since the graph saw them */
    bool changes;         /* they have done so before */
    uint32_t first_use;   /* among the segment's uses; it has one for each access */
    uint32_t first_touch; /* and touches, which go on to the next step's */
    uint32_t word;        /* in the report */
    uint32_t arena;       /* the lodging of its scratch */
    uint64_t scratch_offset;
};

struct touch {
    uint32_t cell;
    berth_mode mode;
};

struct cell {
    berth_data *data;
    struct span *box;
    uint32_t writer;       /* the last step to write it, or NO_INDEX */
    bool discarded;        /* by that one */
    struct failure *cause; /* for whoever traces failures */
};

struct slot {
    uint32_t cell;
    memory_id memory;
    berth_mode mode; /* READ if it must be current at the start; zero only keeps its datum alive */
    bool valid;      /* at the end, if it is written */
};

struct lodging {
    berth_data *data;
    memory_id memory;
};

/* A margin that the graph fills, in one of its tile's instances. */
struct filled_margin {
    struct margin *margin;
    uint32_t tile; /* the lodging */
};

struct move {
    uint32_t step;         /* NO_INDEX for a copy */
    uint32_t first_leader; /* among the segment's leaders; they go on to the next move's */
    int8_t device;
    bool followed;
    float seconds;

    /* For a copy. */
    uint32_t to, from;
    const struct span *box; /* of the source */
    uint64_t to_offset;
};

struct link_traffic {
    memory_id to, from;
    uint64_t copies, bytes;
};

struct segment {
    _Atomic uint64_t references;

    /* Fixed, but for the steps' arguments and flags, which go with the graph. */
    VECTOR(struct step) steps;
    VECTOR(struct cell) cells;
    VECTOR(struct slot) slots; /* those of one datum are together */
    VECTOR(struct lodging) lodgings;
    VECTOR(struct move) moves;
    VECTOR(struct touch) touches;
    VECTOR(uint32_t) uses;    /* the lodging of an access, or NO_INDEX */
    VECTOR(uint32_t) leaders; /* the moves that one follows */
    VECTOR(struct filled_margin) margins;
    VECTOR(struct link_traffic) traffic;
    VECTOR(void *) blocks; /* of the heap: boxes and arenas */
    uint32_t first_arena;  /* of the lodgings, which end with the arenas */
    uint32_t word_count;
    uint32_t callers_tasks;
    uint32_t managed_slots;
    uint64_t devices;
    int8_t device; /* whose stream launches it */
    bool looped, automatic;
    int32_t priority;
    float seconds;
    berth_group *group;
    struct studio *studio;

    /* These belong to the workshop while it is `busy`, and else to the launch whose turn it is. */
    struct graph *graph;
    char **addresses;    /* of the lodgings, as they are now */
    bool changed;        /* some step is */
    bool has_short_laps; /* of one turn, since a loop with longer ones could not be built */

    /* Guarded by the scheduler's lock. */
    bool busy;
    unsigned setbacks;       /* graphs that were wasted lately */
    unsigned rest;           /* launches to unroll before the next is built */
    unsigned clean_launches; /* since the last setback */
    struct failure *refusal; /* why a graph could not be built */
    atomic_bool refused;     /* it has one; for those without the lock */
    uint32_t culprit;        /* the step that cannot be captured, or NO_INDEX */
};

struct segment_request {
    const struct step *steps; /* with a task and a device each */
    uint32_t count;
    bool looped;
    /* Whether the graph itself should fetch the datum from its home, and send what it writes back.
     * May be null. */
    bool (*travels)(const berth_data *data);
};

/* Plans as many of the steps as can go together, with copies of their tasks. `*segment` is null if
 * not even the first can. Needs no lock. */
berth_status segment_plan(struct scheduler *scheduler, const struct segment_request *request,
                          struct segment **segment);

/* The most room that it takes on any one device. */
uint64_t segment_room(struct scheduler *scheduler, const struct segment *segment);

/* Call this with the lock, unless the segment has no studio yet. Null is ignored. */
void segment_drop(struct scheduler *scheduler, struct segment *segment);

static inline memory_id step_memory(const struct step *step, const struct access *access)
{
    return access->memory == MEMORY_OF_TASK ? device_memory(step->device) : access->memory;
}

static inline bool step_computes(const struct step *step)
{
    return step->task->job.type == JOB_COMPUTE;
}

static inline uint64_t segment_report_bytes(const struct segment *segment)
{
    if (segment->looped)
        return sizeof(struct report) + MOST_SWITCHES * sizeof(CUgraphDeviceNode);
    if (!segment->word_count)
        return 0;
    return sizeof(struct report) + segment->word_count * sizeof((struct report *)0)->words[0];
}

#define EACH_TOUCH(item, segment, step)                                                        \
    for (const struct touch *                                                                  \
             item = (segment)->touches.items + (step)->first_touch,                            \
            *item##_end = (segment)->touches.items + ((step) == VECTOR_LAST(&(segment)->steps) \
                                                          ? (segment)->touches.count           \
                                                          : (step)[1].first_touch);            \
         (item) < item##_end; (item)++)

static inline uint32_t move_leader_count(const struct segment *segment, const struct move *move)
{
    bool last = move == VECTOR_LAST(&segment->moves);
    return (last ? segment->leaders.count : move[1].first_leader) - move->first_leader;
}

#endif
