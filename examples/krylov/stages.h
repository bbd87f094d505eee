/* One iteration of Jacobi-preconditioned conjugate gradient, in three stages:
 *
 *   multiply   q = A p
 *   advance    alpha = r.z / p.q;   x += alpha p;   r -= alpha q      where z = r / diagonal
 *   steer      beta = r.z / the previous r.z;   p = z + beta p;   decide whether to go on
 *
 * A stage leaves a dot product as one partial sum for each block of threads, and the next stage
 * adds those up in a fixed order. So runs repeat to the bit, and no scalar visits the host. */
#ifndef EXAMPLES_KRYLOV_STAGES_H
#define EXAMPLES_KRYLOV_STAGES_H

#include <berth/berth.h>

#include "examples/common/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CG_THREADS = 256,
    CG_MOST_BLOCKS = 1024
};

typedef enum cg_operand {
    CG_ROW_STARTS, /* these four never change */
    CG_COLUMNS,
    CG_VALUES,
    CG_INVERSE_DIAGONAL,
    CG_X, /* these five have a first value */
    CG_R,
    CG_P,
    CG_PROGRESS,
    CG_GOING, /* a uint32_t: whether to take another iteration */
    CG_Q,
    CG_PQ_SUMS,
    CG_R_SUMS, /* those of r.z, then those of r.r */
    CG_OPERANDS
} cg_operand;

/* No stage both reads a field in every block and writes it. */
typedef struct cg_progress {
    double rz, previous_rz, pq, rr;
    double goal; /* for r.r */
    uint64_t iterations;
} cg_progress;

/* The arguments of every stage. */
typedef struct cg_sizes {
    uint32_t n;
    uint32_t row_threads; /* that share a row of A: a power of two, at most a warp */
    uint32_t multiply_blocks, vector_blocks;
} cg_sizes;

typedef enum cg_stage {
    CG_MULTIPLY,
    CG_ADVANCE,
    CG_STEER,
    CG_STAGES
} cg_stage;

/* `data` holds the operands. */
berth_status cg_submit_iteration(berth_context *context, berth_exec on, berth_data *const *data,
                                 cg_sizes sizes, uint64_t nonzeros);

extern const bool cg_has_kernels;

/* Launches a stage's kernel on the operands' addresses. Returns null, or why it could not. */
const char *cg_launch(cg_stage stage, void *const *operands, cg_sizes sizes, berth_stream stream);

/* Zero if A has turned out not to be positive definite. */
static inline ANYWHERE double cg_alpha(double rz, double pq)
{
    return pq > 0 ? rz / pq : 0;
}

/* Ends an iteration, and returns whether to take another. A NaN stops it too. */
static inline ANYWHERE uint32_t cg_conclude(cg_progress *progress, double rz, double rr)
{
    progress->rz = rz;
    progress->rr = rr;
    progress->iterations++;
    return progress->pq > 0 && rr > progress->goal;
}

#ifdef __cplusplus
}
#endif

#endif
