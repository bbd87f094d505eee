/* From the dependencies of a task on a grid to those of each member. */
#ifndef BERTH_RUNTIME_CASTING_H
#define BERTH_RUNTIME_CASTING_H

#include "runtime/draft.h"

enum {
    FEW_DEPS = 16
};

/* How the members go about one of the caller's dependencies. */
struct sharing {
    berth_dep dep;
    const struct composite *composite; /* its place, if that is one */
    const berth_partition *partition;  /* which the machine keeps; null for the default */
    uint32_t first_alike;              /* the first dependency on the same datum */
    bool confined;                     /* each keeps to its share and halo */
    bool joint;                        /* they write one instance as a team */
};

struct casting {
    const struct grid *grid;
    uint32_t count;
    struct sharing *sharings;
    uint32_t first_composite; /* that is no token; or `count` */
    bool has_joint;

    /* One member's dependencies: the caller's, and then halos that wrap round. */
    size_t dep_count;
    berth_dep *deps;
    berth_box *boxes;

    void *spilled;
    struct sharing few_sharings[FEW_DEPS];
    berth_dep few_deps[FEW_DEPS];
    berth_box few_boxes[FEW_DEPS];
};

/* For a draft that has a grid. The casting must be closed whatever the status. */
berth_status casting_open(struct casting *casting, const struct draft *draft);
void casting_close(struct casting *casting);

/* Fills in the dependencies of a member. */
void casting_cast(struct casting *casting, uint32_t member);

#endif
