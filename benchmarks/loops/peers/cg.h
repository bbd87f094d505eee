/* The kernels of examples/cg, launched by hand on one stream. The last kernel of a turn writes its
 * flag straight to pinned memory, so the test takes one wait and no copy. Each function exits on
 * any failure. */
#ifndef BENCHMARKS_LOOPS_PEERS_CG_H
#define BENCHMARKS_LOOPS_PEERS_CG_H

#include "examples/krylov/problem.h"

typedef struct hand_solver {
    const cg_problem *problem;
    berth_stream stream;
    void *operands[CG_OPERANDS];
} hand_solver;

hand_solver hand_solver_open(const cg_problem *problem);
void hand_solver_close(hand_solver *solver);

/* As cg_solve. */
void solve_by_hand(const hand_solver *solver, cg_solution *solution);

#endif
