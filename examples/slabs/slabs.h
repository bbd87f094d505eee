/* The program that Berth is added to. It keeps a plate of cells as slabs of rows, and owns each
 * slab's memory and stream. Each function exits on any failure. */
#ifndef EXAMPLES_SLABS_SLABS_H
#define EXAMPLES_SLABS_SLABS_H

#include <berth/berth.h>

#include "examples/common/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct slab_shape {
    uint64_t width, first_row, rows;
} slab_shape;

typedef struct slab {
    slab_shape shape;
    int device;   /* or -1 on the host */
    bool on_cuda; /* and else its device is simulated */
    berth_stream stream;
    double *cells[2]; /* of even and odd steps, each with a ghost row above and below */
} slab;

static inline uint64_t slab_bytes(slab_shape shape)
{
    return (shape.rows + 2) * shape.width * sizeof(double);
}

/* Set the first three fields first. The slab starts with its rows of the plate. */
void slab_open(slab *part, berth_machine *machine, const double *plate_cells);

/* Puts its rows of a step back in the plate. */
void slab_close(slab *part, berth_machine *machine, uint64_t step, double *plate_cells);

/* Takes a slab_shape as its arguments, reads a slab, and writes the next step's own rows. */
extern const berth_kind relax_kind;

void slab_create_on_cuda(slab *part, int ordinal);
void slab_destroy_on_cuda(slab *part);
berth_status relax_on_cuda(berth_task *task);

/* The next temperature in one of the slab's own rows. The plate's edges are insulated. */
static inline ANYWHERE double slab_next(slab_shape shape, const double *cells, uint64_t x,
                                        uint64_t row)
{
    uint64_t n = shape.width, y = shape.first_row + row;
    const double *cell = &cells[(row + 1) * n + x];
    double left = x > 0 ? *(cell - 1) : *cell, right = x < n - 1 ? *(cell + 1) : *cell;
    double above = y > 0 ? *(cell - n) : *cell, below = y < n - 1 ? *(cell + n) : *cell;
    return 0.5 * *cell + 0.125 * (left + right + above + below);
}

#ifdef __cplusplus
}
#endif

#endif
