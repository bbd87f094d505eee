/* What tasks have been seen to take, by kind and size, on the host and on the devices.
 *
 * An estimate is the lower median of the last few samples, and there is none before the second. A
 * stall only ever lengthens a sample, so no single one can move it. Nothing outlives the context.
 */
#ifndef BERTH_SCHEDULER_COSTS_H
#define BERTH_SCHEDULER_COSTS_H

#include "scheduler/task.h"

enum {
    COST_SLOTS = 256,
    COST_SAMPLES = 5
};

/* Tasks with one key are taken to last in proportion to their sizes, which are within a factor of
 * two. The size is the hint if there is one, and otherwise the bytes touched. */
struct cost_class {
    uint64_t key;
    float size;
};

struct cost_record {
    uint64_t key;              /* zero in an empty slot */
    uint64_t warm;             /* the devices that have run such tasks */
    float rates[COST_SAMPLES]; /* seconds a unit of size, newest first */
    float rate;                /* the estimate, or zero */
    float quickest;            /* the least rate lately, with no time taken off for sharing */
    uint8_t samples;
    uint8_t trials;
};

/* Empty when zeroed. */
struct costs {
    unsigned used;
    unsigned overflows; /* times that it filled up and began again */
    struct cost_record records[COST_SLOTS];
};

/* For a task as it stands, and for a hybrid task if it went to the host. */
struct cost_class cost_class_of(const berth_task *task);
struct cost_class cost_class_on_host(const berth_task *task);

/* Zero if there is no estimate yet. */
double costs_estimate(const struct costs *costs, struct cost_class category);

/* Whether more samples are needed before the estimate is any good. */
bool costs_want_samples(const struct costs *costs, struct cost_class category);

/* A device's first sample of a class is dropped, as it pays for loading code and making handles.
 * `device` may be ON_HOST. */
void costs_note(struct costs *costs, struct cost_class category, int device, double seconds);

/* The least that a task has lately taken from start to end, or INFINITY. */
float costs_quickest(const struct costs *costs, struct cost_class category);
void costs_note_quickest(struct costs *costs, struct cost_class category, float seconds);

/* Whether one more task of a class may be run just to see how long it takes. Counts it if so. */
bool costs_grant_trial(struct costs *costs, struct cost_class category);

#endif
