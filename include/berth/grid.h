/* Grids of execution places. A task on a grid runs its body once for each member; see
 * berth/member.h.
 *
 * A grid of one member is that member, and every function here takes any other execution place as
 * such a grid. Members are listed with axis 0 fastest. */
#ifndef BERTH_GRID_H
#define BERTH_GRID_H

#include <berth/machine.h>
#include <berth/place.h>

#define BERTH_GRID_AXES 4
#define BERTH_MAX_MEMBERS 4096

/* Extents from `rank` on are zero, and count as one. This struct never grows. */
typedef struct berth_grid_shape {
    uint32_t rank;
    uint32_t extent[BERTH_GRID_AXES];
} berth_grid_shape;

/* Members may repeat, and may be host places, but not grids, the auto place or a default stream. A
 * null shape means one axis; otherwise its extents must multiply to `count`, which is not zero. */
BERTH_API berth_status berth_grid_create(berth_machine *machine, const berth_exec *members,
                                         uint64_t count, const berth_grid_shape *shape,
                                         berth_exec *grid);

/* A grid of one axis, of the devices listed, or with null and zero of all the machine's. */
BERTH_API berth_status berth_grid_of_devices(berth_machine *machine, const int *devices,
                                             uint64_t count, berth_exec *grid);

BERTH_API uint32_t berth_grid_size(berth_exec grid);
BERTH_API berth_grid_shape berth_grid_shape_of(berth_exec grid);
BERTH_API berth_status berth_grid_member(berth_exec grid, uint32_t index, berth_exec *member);

/* The same members in the same order. Collapsing makes one axis of those from `first` to `last`. */
BERTH_API berth_status berth_grid_reshape(berth_exec grid, berth_grid_shape shape,
                                          berth_exec *reshaped);
BERTH_API berth_status berth_grid_collapse(berth_exec grid, uint32_t first, uint32_t last,
                                           berth_exec *collapsed);

/* The members at `offset`, `offset + stride` and so on along each axis. Each array has an entry for
 * each of the grid's axes, and an offset is less than its stride and than the extent. */
BERTH_API berth_status berth_grid_stride(berth_exec grid, const uint32_t *stride,
                                         const uint32_t *offset, berth_exec *part);

/* The tile at `position` among tiles of `extent`. One at the far edge may be smaller. */
BERTH_API berth_status berth_grid_tile(berth_exec grid, const uint32_t *extent,
                                       const uint32_t *position, berth_exec *part);

typedef enum berth_scope BERTH_ENUM {
    BERTH_SCOPE_DEVICE = 0,
    BERTH_SCOPE_DOMAIN = 1,
    BERTH_SCOPE_GREEN = 2, /* `amount` is the SMs in each */
    BERTH_SCOPE_STREAM = 3 /* `amount` is the streams for each member; the machine owns them */
} berth_scope;

/* A grid of one axis, of the place's devices (each once, in order of appearance), or of each
 * member's domains, green contexts or streams. A member that is already of that scope stays as it
 * is, and the auto place stands for all devices. A host member is an error. So is a part of a
 * device that is to be split into domains or green contexts, and a CUDA context into streams.
 * Tasks take these streams as they take a caller's, so submitting to them blocks. */
BERTH_API berth_status berth_exec_split(berth_machine *machine, berth_exec exec, berth_scope scope,
                                        uint32_t amount, berth_exec *parts);

#endif
