/* The tasks to come, as flat tables that policies can pass over quickly and often. A step is a
 * task, in program order; an item is a datum; a use is an access. Boxes are left out, which can
 * only add dependencies. */
#ifndef BERTH_SCHEDULER_FUTURE_OUTLINE_H
#define BERTH_SCHEDULER_FUTURE_OUTLINE_H

#include "scheduler/task.h"
#include "support/ranking.h"

struct scheduler;

enum {
    MOST_STEPS = 1 << 15,
    MOST_USES = 8 * MOST_STEPS
};

struct outline_step {
    berth_task *task;
    uint32_t first_use; /* its uses end where those of the next step begin */
    float seconds;
    int32_t priority;
    bool on_device;
    bool urgent;
    bool awaited;  /* by a wait on its group */
    bool exported; /* what it writes goes on to a job that is no step */
};

struct outline_use {
    uint32_t item;
    bool reads, writes;
    bool needs_room; /* on a device */
    uint32_t next;   /* the traffic model's: when the item is used again */
};

struct outline_item {
    const berth_data *data;
    uint64_t bytes;
    bool needs_room;
    bool resident;  /* on some device, to begin with */
    bool uploaded;  /* it is not, and its first use reads it */
    bool temporary; /* nobody will see its last value */

    /* The state of one pass. */
    union {
        struct {
            double writer, readers;
        };
        struct {
            uint32_t next, place;
            bool held, dirty;
        };
    };
};

/* A step's place in an order that is being made. */
struct outline_slot {
    double start;
    int32_t priority;
    uint32_t step;
};

/* Empty when zeroed. It keeps its memory from one drawing to the next. */
struct outline {
    struct outline_step *steps; /* and one more, which ends the uses of the last */
    struct outline_use *uses;
    struct outline_item *items;
    uint32_t step_count, item_count;
    uint64_t devices; /* that some step may run on */
    /* The bytes of the uses that need room: on each device, and on one yet to be chosen. */
    double demand[MAX_DEVICES], unplaced_demand;

    /* One for each step, for the policies to work in. */
    double *values, *more_values;
    struct outline_slot *slots;
    uint32_t *order, *tally;
    struct ranking ranking; /* with room for every item */

    uint32_t step_capacity, use_capacity;
};

#define EACH_USE(item, outline, step)                                                   \
    for (struct outline_use *item = &(outline)->uses[(outline)->steps[step].first_use]; \
         (item) < &(outline)->uses[(outline)->steps[(step) + 1].first_use]; (item)++)

/* Draws as many of the agenda's tasks as there is room for. That is none if memory has run out. */
void outline_draw(struct outline *outline, const struct scheduler *scheduler);
void outline_destroy(struct outline *outline);

#endif
