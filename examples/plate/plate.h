/* Heat on a square plate of cells, in row-major order: the arithmetic, and its kinds of task. */
#ifndef EXAMPLES_PLATE_PLATE_H
#define EXAMPLES_PLATE_PLATE_H

#include <berth/berth.h>

#include "examples/common/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WARMING_MICROSECONDS = 500
};

typedef struct plate {
    uint64_t size;
    bool periodic; /* opposite edges touch; otherwise they are insulated */
} plate;

/* Takes a plate as its arguments, reads its cells, and writes a member's share of the next step. */
extern const berth_kind diffuse_kind;

/* Adds a degree to a box of whole rows, and takes WARMING_MICROSECONDS about it. */
extern const berth_kind warm_kind;

berth_status diffuse_on_cuda(berth_task *task);
berth_status warm_on_cuda(berth_task *task);

void plate_start(plate sheet, double *cells);

/* Without Berth. Warms the box, unless it is null, before each step. The caller frees the cells. */
double *plate_run_serially(plate sheet, uint64_t steps, const berth_box *warmed);

/* A cell's next temperature. The factors are powers of two, so that a compiler which fuses
 * multiplying and adding gets the same bits as one which does not. */
static inline ANYWHERE double plate_next(plate sheet, const double *cells, uint64_t x, uint64_t y)
{
    uint64_t n = sheet.size, last = n - 1;
    uint64_t before_first = sheet.periodic ? last : 0, after_last = sheet.periodic ? 0 : last;
    double left = cells[y * n + (x > 0 ? x - 1 : before_first)];
    double right = cells[y * n + (x < last ? x + 1 : after_last)];
    double above = cells[(y > 0 ? y - 1 : before_first) * n + x];
    double below = cells[(y < last ? y + 1 : after_last) * n + x];
    return 0.5 * cells[y * n + x] + 0.125 * (left + right + above + below);
}

#ifdef __cplusplus
}
#endif

#endif
