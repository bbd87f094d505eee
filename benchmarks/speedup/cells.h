/* The stencil's arithmetic on one tile, for CPUs and GPUs alike. It is that of examples/plate. */
#ifndef BENCHMARKS_SPEEDUP_CELLS_H
#define BENCHMARKS_SPEEDUP_CELLS_H

#include <berth/body.h>

#include "examples/common/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A task's arguments: where its tile lies on a square plate. */
typedef struct patch {
    uint64_t size, x, y;
} patch;

typedef struct cells {
    double *first;
    int64_t width, height, pitch;
} cells;

static inline cells cells_of(const berth_task *task, size_t dep)
{
    cells tile = {(double *)berth_task_data(task, dep), (int64_t)berth_task_extent(task, dep, 0),
                  (int64_t)berth_task_extent(task, dep, 1),
                  (int64_t)berth_task_stride(task, dep, 1)};
    return tile;
}

/* Rough everywhere, so that a stale halo shows. */
static inline ANYWHERE double cell_at_first(uint64_t x, uint64_t y)
{
    return (double)(1 + (7 * x * x + y * y + 5 * x * y) % 97);
}

static inline ANYWHERE void cell_start(patch at, cells tile, int64_t x, int64_t y)
{
    tile.first[y * tile.pitch + x] = cell_at_first(at.x + (uint64_t)x, at.y + (uint64_t)y);
}

/* The plate's edges are insulated. */
static inline ANYWHERE void cell_step(patch at, cells now, cells next, int64_t x, int64_t y)
{
    const double *cell = now.first + y * now.pitch + x;
    uint64_t column = at.x + (uint64_t)x, row = at.y + (uint64_t)y;
    double around = cell[column > 0 ? -1 : 0] + cell[column + 1 < at.size ? 1 : 0] +
                    cell[row > 0 ? -now.pitch : 0] + cell[row + 1 < at.size ? now.pitch : 0];
    next.first[y * next.pitch + x] = 0.5 * *cell + 0.125 * around;
}

berth_status start_on_cuda(berth_task *task);
berth_status step_on_cuda(berth_task *task);

#ifdef __cplusplus
}
#endif

#endif
