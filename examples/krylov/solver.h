/* Conjugate gradient on Berth, with three ways to drive the loop. */
#ifndef EXAMPLES_KRYLOV_SOLVER_H
#define EXAMPLES_KRYLOV_SOLVER_H

#include "examples/krylov/problem.h"

typedef enum cg_mode {
    CG_PLAIN,       /* submits each iteration, and tests on the host */
    CG_REPLAY,      /* launches a recording of one iteration, and tests on the host */
    CG_DEVICE_LOOP, /* leaves the whole loop to Berth */
    CG_MODES
} cg_mode;

typedef struct cg_solver {
    const cg_problem *problem;
    cg_mode mode;
    berth_context *context;
    berth_exec on;
    berth_data *data[CG_OPERANDS];
    berth_recording *iteration; /* made by the first solve */
} cg_solver;

/* Makes a context, and the data in it. The tasks will run on the first device; or on the host if
 * there is none, or if it is real and the program has no kernels. Close it whatever the status. */
berth_status cg_solver_open(berth_machine *machine, const cg_problem *problem, cg_mode mode,
                            cg_solver *solver);
berth_status cg_solver_close(cg_solver *solver);

/* From the first values in host memory until the solution is there. It may be called again. */
berth_status cg_solve(cg_solver *solver, cg_solution *solution);

#endif
