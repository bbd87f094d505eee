/* A segment's CUDA graph, for one set of addresses. Call these without the scheduler's lock, and
 * those that draw with the studio's. */
#ifndef BERTH_SCHEDULER_REPLAY_GRAPH_H
#define BERTH_SCHEDULER_REPLAY_GRAPH_H

#include "scheduler/replay/segment.h"
#include "scheduler/replay/sketch.h"

/* What a move became. */
struct part {
    CUgraphNode end;
    float ends_at; /* by estimate */
    uint8_t lane;
    bool is_lone_node; /* known to be, so that it can be replaced */
    bool uses_state;
    /* The step's task, with its addresses. The simulator runs its body with this. */
    berth_task *stand_in;
};

struct graph {
    struct node node;    /* among those to destroy */
    uint64_t references; /* guarded by the scheduler's lock */
    uint32_t task_count;
    CUgraph source;
    CUgraphExec executable;
    bool uses_state;
    bool ruined;                /* by a change that failed part of the way */
    struct queue old_stand_ins; /* which only launches so far may use */
    char **addresses;

    /* Of a loop. */
    struct queue gates;
    bool tried_switches;
    uint32_t switch_count;
    CUgraphDeviceNode switches[MOST_SWITCHES];

    uint32_t part_count;
    struct part parts[];
};

/* Nothing is drawn yet. It takes the segment's addresses. Null if memory has run out. */
struct graph *graph_new(const struct segment *segment);
void graph_destroy(struct driver *driver, struct graph *graph);

/* The step's task as it runs at the graph's addresses. Null if memory has run out. */
berth_task *graph_cast(const struct segment *segment, const struct step *step, struct venue *venue);

/* Draws every move after `start`, which may be null, and gives the node that follows them all if
 * `end` is not null. `callers` is the venue, if it is not the studio's. If a step is at fault,
 * `*culprit` is set to it. */
berth_status graph_draw(struct graph *graph, struct segment *segment, struct sketch *sketch,
                        struct venue *callers, CUgraphNode start, CUgraphNode *end,
                        uint32_t *culprit);

/* Draws and instantiates the graph. The segment's device is current. */
berth_status graph_build(struct graph *graph, struct scheduler *scheduler, struct segment *segment,
                         uint32_t *culprit);

#endif
