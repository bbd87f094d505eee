#include "examples/tiled/program.h"

#include <berth/sim.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "examples/common/command.h"
#include "examples/tiled/cholesky.h"

enum {
    DEFAULT_SIZE = 6144
};

request parse_request(const char *name, bool spans_ranks, int argc, char **argv)
{
    request asked = {0};
    const command_option options[] = {
        {"size", "N", "order of the generated matrix (default 6144)", .count = &asked.size},
        {"tile", "NB", "rows of a tile (default 256 to 2048, to suit the matrix)",
         .count = &asked.tile},
        {"timing-only", NULL,
         spans_ranks ? "refused here: only cholesky predicts"
                     : "predict the time on BERTH_SIM_MACHINE, and compute nothing",
         .flag = &asked.timing_only},
        {0},
    };
    const command program = {
        .name = name,
        .summary = "Factors a symmetric positive definite matrix in tiles and checks the factor.\n"
                   "The matrix is read from a Matrix Market file, or else generated.\n"
                   "BERTH_DRIVER (auto, cuda, sim or none) chooses where it runs.",
        .options = options,
        .operand_name = "FILE.mtx",
        .operand = &asked.path,
    };
    asked.json = command_parse(&program, argc, argv);
    if (spans_ranks && asked.timing_only)
        command_refuse("--timing-only cannot span ranks, since the simulator has no network; "
                       "cholesky predicts one node");
    if (asked.path && asked.size)
        command_refuse("--size is for the generated matrix, so it cannot go with a file");
    if (asked.path && asked.timing_only)
        command_refuse("--timing-only uses no values, so give it a --size and not a file");
    return asked;
}

static bool make_matrix(const rank_team *team, berth_machine *machine, const request *asked,
                        tiled_matrix *matrix, failure *why)
{
    if (asked->path)
        return tiled_matrix_read(team, machine, asked->path, asked->tile, matrix, why);
    uint64_t n = asked->size ? asked->size : DEFAULT_SIZE;
    return tiled_matrix_create_part(team, machine, n, asked->tile, matrix, why);
}

/* One path may name different files on different nodes. */
static bool orders_agree(const tiled_matrix *matrix, failure *why)
{
    const rank_team *team = matrix->team;
    double first = team->rank == 0 ? (double)matrix->n : 0;
    team->sum(&first, 1);
    bool same =
        (uint64_t)first == matrix->n ||
        FAIL(why, "the matrix's order is %" PRIu64 ", but on rank 0 it is %.0f", matrix->n, first);
    return team->all_good(same, why);
}

/* Each step reads only its own column of tiles, so room for two never drops one that is needed. */
static uint64_t choose_copy_budget(const tiled_matrix *matrix)
{
    const char *setting = getenv("BERTH_COPY_BUDGET");
    return setting && *setting ? 0 : 2 * matrix->n * matrix->tile * sizeof(double);
}

static bool time_factorisation(tiled_matrix *matrix, outcome *result, failure *why)
{
    berth_machine *machine = matrix->machine;
    const berth_context_desc desc = {.machine = machine, .copy_budget = choose_copy_budget(matrix)};
    berth_context *context = NULL;
    if (!succeeded(matrix->team->create_context(&desc, &context), why))
        return false;
    double start = berth_machine_now(machine);
    bool factored = cholesky_factor(context, matrix, why);
    result->seconds = berth_machine_now(machine) - start;
    factored = factored && succeeded(berth_context_counters(context, &result->counters), why);
    berth_status destroyed = berth_context_destroy(context);
    /* What the simulator found would explain any other failure, so it comes first. */
    return matrix->team->all_good(succeeded(berth_sim_check(machine), why), why) &&
           matrix->team->all_good(factored && succeeded(destroyed, why), why);
}

static bool factor_and_check(tiled_matrix *matrix, outcome *result, failure *why)
{
    factor_check *check = NULL;
    bool good = factor_check_create(matrix, &check, why) &&
                time_factorisation(matrix, result, why) &&
                factor_check_run(check, matrix, &result->quality, why);
    factor_check_destroy(check);
    return good;
}

static bool prepare_machine(const rank_team *team, berth_machine *machine, outcome *result,
                            failure *why)
{
    berth_machine_info info;
    if (!succeeded(berth_machine_query(machine, &info), why))
        return false;
    if (info.timing_only && team_size(team) > 1)
        return FAIL(why, "ranks need their tasks to run, but BERTH_SIM_TIMING_ONLY is set");
    *result = (outcome){.timing_only = info.timing_only};
    strncat(result->driver, info.driver, sizeof result->driver - 1);
    return strcmp(info.driver, "sim") != 0 || succeeded(cholesky_calibrate(machine), why);
}

static bool run_on_matrix(const request *asked, tiled_matrix *matrix, outcome *result, failure *why)
{
    result->n = matrix->n;
    result->tile = matrix->tile;
    if (result->timing_only)
        return time_factorisation(matrix, result, why);
    if (!asked->path)
        tiled_matrix_generate(matrix);
    return factor_and_check(matrix, result, why);
}

bool run_request(const rank_team *team, const request *asked, outcome *result, failure *why)
{
    const berth_machine_desc predictor = {.driver = "sim", .sim_timing_only = BERTH_ON};
    berth_machine *machine = NULL;
    tiled_matrix matrix = {.team = team};
    bool ready =
        succeeded(berth_machine_create(asked->timing_only ? &predictor : NULL, &machine), why) &&
        prepare_machine(team, machine, result, why) &&
        make_matrix(team, machine, asked, &matrix, why);
    bool good = team->all_good(ready, why) && orders_agree(&matrix, why) &&
                run_on_matrix(asked, &matrix, result, why);
    tiled_matrix_destroy(&matrix);
    berth_status destroyed = berth_machine_destroy(machine);
    return team->all_good(good && succeeded(destroyed, why), why);
}

void report_outcome(report *out, const outcome *result)
{
    const berth_counters *counters = &result->counters;
    bool simulated = strcmp(result->driver, "sim") == 0;
    report_text(out, "driver", result->driver);
    report_flag(out, "simulated", simulated);
    report_flag(out, "timing_only", result->timing_only);
    report_count(out, "devices", counters->devices_used);
    report_count(out, "n", result->n);
    report_count(out, "tile", result->tile);
    report_count(out, "tasks", counters->tasks_on_device + counters->tasks_on_host);
    report_count(out, "tasks_on_device", counters->tasks_on_device);
    report_count(out, "tasks_on_host", counters->tasks_on_host);
    report_number(out, "seconds", result->seconds, 4, simulated ? "(simulated)" : NULL);
    if (!result->timing_only) {
        report_number(out, "logdet", result->quality.logdet, 12, NULL);
        report_number(out, "residual", result->quality.residual, 2, "(relative)");
    }
    report_bytes(out, "bytes_up", counters->bytes_up);
    report_bytes(out, "bytes_down", counters->bytes_down);
    report_bytes(out, "bytes_peer", counters->bytes_peer);
    report_bytes(out, "peak_device_bytes", counters->peak_device_bytes);
}
