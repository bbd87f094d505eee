/* What a task has said that it will do with its memory, for a driver that holds it to that. */
#ifndef BERTH_PLACES_PLEDGE_H
#define BERTH_PLACES_PLEDGE_H

#include <berth/shape.h>

enum pledge_kind {
    PLEDGE_READS,
    PLEDGE_READS_HALO,
    PLEDGE_UPDATES,
    PLEDGE_OVERWRITES
};

struct pledged_axis {
    int64_t origin; /* in the datum */
    uint64_t extent;
    uint64_t stride; /* in bytes */
    /* Whether the memory on each side holds more elements, which it is safe to look at. */
    bool more_before, more_after;
};

/* A box of elements in one instance. */
struct pledge {
    const char *datum; /* null for scratch */
    enum pledge_kind kind;
    bool joint; /* the task's team shares the box out */
    char *first;
    uint64_t element_size;
    unsigned rank;
    struct pledged_axis axes[BERTH_MAX_RANK];
    /* The whole instance, if Berth allocated it. */
    char *instance;
    uint64_t instance_bytes;
};

/* Those of one task. Its names and memory must last until the watch on them has ended. */
struct pledges {
    const char *name;
    const void *task;
    uint32_t count;
    /* Returns false for an index that has no bytes. It is called only as the watch begins. */
    bool (*describe)(const void *task, uint32_t index, struct pledge *pledge);
    /* For joint pledges: false until some member's watch begins. Only the driver touches it. */
    bool *team_is_watched;
};

#endif
