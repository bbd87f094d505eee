/* Solves a sparse system by conjugate gradient, with or without replay, and checks the solution.
 * The loop is in krylov/solver.c, and its tasks are in krylov/stages.c. */
#include <berth/berth.h>
#include <berth/sim.h>

#include <stdlib.h>
#include <string.h>

#include "examples/common/command.h"
#include "examples/common/memory_limit.h"
#include "examples/common/report.h"
#include "examples/krylov/solver.h"

enum {
    DEFAULT_SIDE = 256
};

static const char *const mode_names[CG_MODES] = {"plain", "replay", "device-loop"};

typedef struct request {
    const char *path;
    cg_mode mode;
    uint64_t side, most_iterations;
    bool json;
} request;

typedef struct outcome {
    char driver[16];
    uint64_t n, nonzeros, iterations;
    double residual, seconds;
    berth_counters counters;
} outcome;

static cg_mode parse_mode(const char *name)
{
    for (cg_mode mode = 0; mode < CG_MODES; mode++)
        if (strcmp(name, mode_names[mode]) == 0)
            return mode;
    command_refuse("--mode takes plain, replay or device-loop, not '%s'", name);
}

static request parse_request(int argc, char **argv)
{
    request asked = {0};
    const char *mode = mode_names[CG_DEVICE_LOOP];
    const command_option options[] = {
        {"mode", "MODE", "plain, replay or device-loop (the default)", .text = &mode},
        {"size", "N", "side of the Laplacian's grid (default 256)", .count = &asked.side},
        {"max-iterations", "N", "when to give up (default 10 for each row, and at least 1000)",
         .count = &asked.most_iterations},
        {0},
    };
    const command program = {
        .name = "cg",
        .summary =
            "Solves A x = A 1 by conjugate gradient with a Jacobi preconditioner, from x = 0\n"
            "to a relative residual of 1e-10. A is read from a Matrix Market file, or is\n"
            "the Laplacian of a square grid.\n"
            "\n"
            "  plain        submits the tasks of each iteration, and tests on the host\n"
            "  replay       launches a recording of them instead\n"
            "  device-loop  repeats that recording while a datum says so",
        .options = options,
        .operand_name = "FILE.mtx",
        .operand = &asked.path,
    };
    asked.json = command_parse(&program, argc, argv);
    asked.mode = parse_mode(mode);
    if (asked.path && asked.side)
        command_refuse("--size is for the generated matrix, so it cannot go with a file");
    asked.side = asked.side ? asked.side : DEFAULT_SIDE;
    return asked;
}

static bool time_solution(berth_machine *machine, const cg_problem *problem, cg_mode mode,
                          cg_solution *solution, outcome *result, failure *why)
{
    cg_solver solver;
    bool solved = succeeded(cg_solver_open(machine, problem, mode, &solver), why);
    double start = berth_machine_now(machine);
    solved = solved && succeeded(cg_solve(&solver, solution), why);
    result->seconds = berth_machine_now(machine) - start;
    solved = solved && succeeded(berth_context_counters(solver.context, &result->counters), why);
    berth_status closed = cg_solver_close(&solver);
    /* What the simulator found would explain any other failure, so it comes first. */
    return succeeded(berth_sim_check(machine), why) && solved && succeeded(closed, why);
}

static bool run(berth_machine *machine, const request *asked, outcome *result, failure *why)
{
    strncat(result->driver, command_require_bodies(machine).driver, sizeof result->driver - 1);
    cg_problem problem;
    if (!cg_problem_create(asked->path, asked->side, &problem, why))
        return false;
    if (asked->most_iterations)
        problem.most_iterations = asked->most_iterations;
    result->n = problem.matrix.n;
    result->nonzeros = problem.matrix.nonzeros;

    cg_solution solution = {.x = allocate_or_exit(result->n, sizeof(double))};
    bool good = time_solution(machine, &problem, asked->mode, &solution, result, why) &&
                cg_check(&problem, &solution, &result->residual, why);
    result->iterations = solution.progress.iterations;
    free(solution.x);
    cg_problem_destroy(&problem);
    return good;
}

static void print_outcome(const request *asked, const outcome *result)
{
    bool simulated = strcmp(result->driver, "sim") == 0;
    report out = report_begin(asked->json);
    report_text(&out, "driver", result->driver);
    report_flag(&out, "simulated", simulated);
    report_count(&out, "devices", result->counters.devices_used);
    report_text(&out, "mode", mode_names[asked->mode]);
    report_count(&out, "n", result->n);
    report_count(&out, "nonzeros", result->nonzeros);
    report_count(&out, "iterations", result->iterations);
    report_number(&out, "residual", result->residual, 2, "(relative)");
    report_number(&out, "seconds", result->seconds, 4, simulated ? "(simulated)" : NULL);
    report_count(&out, "replayed_tasks", result->counters.tasks_replayed);
    report_count(&out, "graph_launches", result->counters.graph_launches);
    report_end(&out);
}

int main(int argc, char **argv)
{
    request asked = parse_request(argc, argv);
    berth_machine *machine = NULL;
    command_check(berth_machine_create(NULL, &machine));

    outcome result = {0};
    failure why;
    bool good = run(machine, &asked, &result, &why);
    berth_status destroyed = berth_machine_destroy(machine);
    if (!good)
        command_fail("%s", why.message);
    command_check(destroyed);
    print_outcome(&asked, &result);
    return 0;
}
