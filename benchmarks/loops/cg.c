/* examples/cg in each of its modes, beside the same kernels launched by hand. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/loops/peers/cg.h"
#include "benchmarks/loops/sections.h"
#include "benchmarks/loops/series.h"
#include "examples/common/command.h"
#include "examples/common/memory_limit.h"
#include "examples/krylov/solver.h"

enum {
    BY_HAND = CG_MODES,
    ENTRANTS
};

static const char *const names[ENTRANTS] = {"plain", "replay", "device_loop", "by_hand"};

typedef struct contest {
    const cg_problem *problem;
    cg_solver solvers[CG_MODES];
    hand_solver by_hand;
    uint64_t iterations; /* of the first solve; the sums are in a fixed order, so all must agree */
    double residual;
    series first[ENTRANTS], later[ENTRANTS];
} contest;

/* The first solve makes the context or stream, and uploads the matrix. */
static void solve(contest *self, int who, bool first, cg_solution *solution)
{
#ifdef HAVE_KERNELS
    if (who == BY_HAND) {
        if (first)
            self->by_hand = hand_solver_open(self->problem);
        solve_by_hand(&self->by_hand, solution);
        return;
    }
#endif
    if (first)
        command_check(cg_solver_open(NULL, self->problem, (cg_mode)who, &self->solvers[who]));
    command_check(cg_solve(&self->solvers[who], solution));
}

static void take_turn(contest *self, int who, bool first)
{
    cg_solution solution = {.x = allocate_or_exit(self->problem->matrix.n, sizeof(double))};
    double start = now();
    solve(self, who, first, &solution);
    double milliseconds = (now() - start) * 1e3;

    failure why;
    self->iterations = self->iterations ? self->iterations : solution.progress.iterations;
    bool right = cg_check(self->problem, &solution, &self->residual, &why) &&
                 (solution.progress.iterations == self->iterations ||
                  FAIL(&why, "the count of iterations differs from the first solve's"));
    if (!right)
        fprintf(stderr, "replay: cg: %s: %s\n", names[who], why.message);
    series_add(first ? &self->first[who] : &self->later[who], milliseconds, right);
    free(solution.x);
}

static bool report_times(report *out, const char *key, series *times, target goal)
{
    bool sound = true;
    report_open(out, key);
    for (int who = 0; who < ENTRANTS; who++)
        sound &= report_series(out, names[who], &times[who], "ms");
    report_series_ratio(out, names[BY_HAND], &times[BY_HAND], names[CG_DEVICE_LOOP],
                        &times[CG_DEVICE_LOOP], goal);
    report_close(out);
    return sound;
}

static bool has_target(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return path && strcmp(slash ? slash + 1 : path, "bcsstk13.mtx") == 0;
}

bool measure_cg(const agenda *wanted, report *out)
{
    contest self = {.problem = &wanted->problem};
    int entrants = wanted->where.cuda && cg_has_kernels ? ENTRANTS : CG_MODES;
    for (uint64_t round = 0; round <= wanted->repeats; round++)
        for (int who = 0; who < entrants; who++)
            take_turn(&self, who, round == 0);

    berth_counters counters;
    command_check(berth_context_counters(self.solvers[CG_DEVICE_LOOP].context, &counters));
    for (cg_mode mode = 0; mode < CG_MODES; mode++)
        command_check(cg_solver_close(&self.solvers[mode]));
#ifdef HAVE_KERNELS
    if (entrants > BY_HAND)
        hand_solver_close(&self.by_hand);
#endif

    report_text(out, "matrix", wanted->matrix_path ? wanted->matrix_path : "Laplacian");
    report_count(out, "n", self.problem->matrix.n);
    report_count(out, "iterations", self.iterations);
    report_number(out, "residual", self.residual, 2, "(relative)");
    report_count(out, "graphs_built", counters.graphs_built);
    report_count(out, "graph_launches", counters.graph_launches);
    bool sound = report_times(out, "first_run", self.first, (target){0});
    sound &= report_times(out, "later_runs", self.later,
                          (target){has_target(wanted->matrix_path) ? AT_LEAST : NO_TARGET, 2});
    return sound;
}
