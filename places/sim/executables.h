/* An instantiated graph: its nodes and those of the bodies within it, as one list of steps.
 *
 * Edges lead only forwards. A loop or a child node is two steps, its entry and its exit, with its
 * body between them. Launches serialise, so the state of the one that is running is kept here too.
 */
#ifndef BERTH_PLACES_SIM_EXECUTABLES_H
#define BERTH_PLACES_SIM_EXECUTABLES_H

#include "places/sim/graphs.h"
#include "places/sim/runners.h"

struct sim_loop {
    struct condition condition;
    uint32_t entry, exit;
    unsigned value;
    bool is_set; /* in this launch */
};

struct sim_step {
    CUgraphNode node;
    struct sim_loop *loop; /* whose entry or exit it is, or null */
    uint32_t *successors;
    uint32_t successor_count, predecessor_count;
    uint32_t awaited;              /* predecessors that have yet to finish */
    const struct sim_loop *steers; /* the last whose condition it was allowed to set */
    bool has_switch, switched_off;
};

/* The job of each step. A launch keeps the cast that it was made with. */
struct cast {
    uint64_t references;
    struct sim_job *jobs[];
};

/* One access of one step. */
struct touch {
    uint32_t step, index;
};

struct sim_executable {
    uint64_t references; /* its handle's, and one for each launch */
    CUgraph source;
    bool frees_on_launch;
    bool has_priorities; /* of its nodes, in place of that of the launch's stream */
    bool exclusive;      /* its graph may have no other */
    struct queue holdings;

    struct sim_step *steps;
    struct sim_loop *loops;
    uint32_t *edges; /* holds the successors of all steps */
    uint32_t count, loop_count;
    struct cast *cast;

    bool checked;          /* since its accesses last changed */
    struct touch *touches; /* all that differ from each other */
    size_t touch_count;
    struct point last;  /* the end of its latest launch */
    struct clock clock; /* what comes before that */

    struct crew *crews;     /* one for each device, and one for steps that need none */
    struct stream *running; /* whose head is the launch */
    uint32_t under_way;     /* steps that are ready or running */
};

/* Fills in the steps, loops, cast and holdings. On failure the executable is fit to release. */
CUresult sim_flatten(struct sim_executable *executable, struct sim_graph *graph);

CUresult sim_find_executable(struct sim *sim, const char *call, CUgraphExec handle,
                             struct sim_executable **executable);
void sim_executable_release(struct sim *sim, struct sim_executable *executable);
void sim_cast_release(struct sim *sim, struct cast *cast, uint32_t count);

/* Reports races among the steps, and lists the touches. False if memory has run out. */
bool sim_check_steps(struct sim *sim, struct sim_executable *executable);

bool sim_same_access(const struct access *a, const struct access *b);

/* Whether edges lead from one step to a later one. True if memory has run out. */
bool sim_step_leads_to(const struct sim_executable *executable, uint32_t from, uint32_t to);

/* False if memory has run out. */
bool sim_crews_create(const struct sim *sim, struct sim_executable *executable);
void sim_crews_destroy(const struct sim *sim, struct sim_executable *executable);

/* Whether a loop whose entry or exit has just been reached runs its body. */
bool sim_loop_turns(struct sim *sim, const struct sim_loop *loop, bool entering);

/* The step whose twin this thread is running, or null. */
struct sim_step *sim_running_step(struct sim_executable **executable);

#endif
