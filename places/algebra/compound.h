/* What the `detail` of grids, composite and replicated places points to. The machine interns these,
 * so places built alike have one. They never change, and last as long as the machine. */
#ifndef BERTH_PLACES_ALGEBRA_COMPOUND_H
#define BERTH_PLACES_ALGEBRA_COMPOUND_H

#include "places/sites/site.h"
#include "places/topology/fabric.h"

#include <berth/partition.h>

/* An execution place that is neither a grid nor the auto place, looked up and checked. */
struct seat {
    berth_exec exec;
    int device; /* BERTH_ORDINAL_HOST on the host */
    int node;   /* of the host, or NO_NODE */
    const struct site *site;
    CUstream stream; /* the caller's, or null */
};

berth_status seat_find(berth_machine *machine, berth_exec exec, struct seat *seat);

/* The seat's own memory, as a place. */
berth_place seat_place(const struct seat *seat);

/* A device is one memory with its green contexts, domains and streams. Each CUDA context of the
 * caller's is another, and so is each node of the host, and the host with no node. */
bool seats_share_memory(const struct seat *a, const struct seat *b);

/* Every compound place begins with this. */
struct compound {
    berth_machine *machine;
    uint64_t serial; /* in order of interning */
};

struct grid {
    struct compound base;
    berth_grid_shape shape;
    uint32_t count;
    uint64_t devices; /* a bit for each that has a seat */
    bool has_host;
    struct seat seats[];
};

struct composite {
    struct compound base;
    const struct grid *grid; /* it may have just one seat */
    berth_partition partition;
};

struct replicated {
    struct compound base;
    const struct grid *grid;
    uint32_t axes; /* those longer than one along which there are copies */
    uint32_t count;
};

/* Takes any other execution place as a grid of one. Refuses a grid of another machine. */
berth_status grid_find(berth_machine *machine, berth_exec exec, const struct grid **grid);

/* The machine's one grid of these seats. The shape is taken as checked. */
berth_status grid_intern(berth_machine *machine, const struct seat *seats, berth_grid_shape shape,
                         const struct grid **grid);

/* A grid of one is its member. */
static inline berth_exec grid_exec(const struct grid *grid)
{
    return grid->count == 1 ? grid->seats[0].exec : (berth_exec){BERTH_EXEC_GRID, 0, (void *)grid};
}

/* The copy that a member of the grid uses, and the first seat to use a copy. */
uint32_t replicated_instance_of(const struct replicated *replicated, uint32_t member);
const struct seat *replicated_seat(const struct replicated *replicated, uint32_t instance);

/* The machine's one composite with these contents, which are taken as checked. */
berth_status composite_intern(const struct grid *grid, const berth_partition *partition,
                              const struct composite **composite);

/* The same for a replicated place. */
berth_status replicated_intern(const struct grid *grid, uint32_t axes, uint32_t count,
                               const struct replicated **replicated);

/* Refuses a kind that is none, and a place that belongs to another machine. */
berth_status place_check_machine(const berth_machine *machine, berth_place place);

/* The node of a host place's `detail`, or NO_NODE. */
static inline int64_t detail_node(const void *detail)
{
    return (int64_t)(uintptr_t)detail - 1;
}

/* For the machine's opening and closing. */
berth_status interned_open(berth_machine *machine);
void interned_close(berth_machine *machine);

#endif
