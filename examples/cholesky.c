/* Factors a symmetric positive definite matrix on whatever the machine has, and checks the factor.
 * The algorithm is in tiled/algorithm.c. */
#include <berth/berth.h>
#include <berth/sim.h>

#include <string.h>

#include "examples/common/command.h"
#include "examples/common/report.h"
#include "examples/tiled/check.h"
#include "examples/tiled/cholesky.h"

enum {
    DEFAULT_SIZE = 6144
};

typedef struct request {
    const char *path;
    uint64_t size, tile;
    bool timing_only, json;
} request;

typedef struct outcome {
    char driver[16];
    bool timing_only;
    uint64_t n, tile;
    double seconds;
    berth_counters counters;
    factor_quality quality;
} outcome;

static request parse_request(int argc, char **argv)
{
    request asked = {0};
    const command_option options[] = {
        {"size", "N", "order of the generated matrix (default 6144)", .count = &asked.size},
        {"tile", "NB", "rows of a tile (default 256 to 2048, to suit the matrix)",
         .count = &asked.tile},
        {"timing-only", NULL, "predict the time on BERTH_SIM_MACHINE, and compute nothing",
         .flag = &asked.timing_only},
        {0},
    };
    const command program = {
        .name = "cholesky",
        .summary = "Factors a symmetric positive definite matrix in tiles and checks the factor.\n"
                   "The matrix is read from a Matrix Market file, or else generated.\n"
                   "BERTH_DRIVER (auto, cuda, sim or none) chooses where it runs.",
        .options = options,
        .operand_name = "FILE.mtx",
        .operand = &asked.path,
    };
    asked.json = command_parse(&program, argc, argv);
    if (asked.path && asked.size)
        command_refuse("--size is for the generated matrix, so it cannot go with a file");
    if (asked.path && asked.timing_only)
        command_refuse("--timing-only uses no values, so give it a --size and not a file");
    return asked;
}

static bool make_matrix(berth_machine *machine, const request *asked, tiled_matrix *matrix,
                        failure *why)
{
    if (asked->path)
        return tiled_matrix_read(machine, asked->path, asked->tile, matrix, why);
    uint64_t n = asked->size ? asked->size : DEFAULT_SIZE;
    return tiled_matrix_create(machine, n, asked->tile, matrix, why);
}

static bool time_factorisation(tiled_matrix *matrix, outcome *result, failure *why)
{
    berth_machine *machine = matrix->machine;
    berth_context *context = NULL;
    if (!succeeded(berth_context_create(&(berth_context_desc){.machine = machine}, &context), why))
        return false;
    double start = berth_machine_now(machine);
    bool factored = cholesky_factor(context, matrix, why);
    result->seconds = berth_machine_now(machine) - start;
    factored = factored && succeeded(berth_context_counters(context, &result->counters), why);
    berth_status destroyed = berth_context_destroy(context);
    /* What the simulator found would explain any other failure, so it comes first. */
    return succeeded(berth_sim_check(machine), why) && factored && succeeded(destroyed, why);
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

static bool run(berth_machine *machine, const request *asked, outcome *result, failure *why)
{
    berth_machine_info info;
    tiled_matrix matrix;
    if (!succeeded(berth_machine_query(machine, &info), why) ||
        (strcmp(info.driver, "sim") == 0 && !succeeded(cholesky_calibrate(machine), why)) ||
        !make_matrix(machine, asked, &matrix, why))
        return false;
    *result = (outcome){.timing_only = info.timing_only, .n = matrix.n, .tile = matrix.tile};
    strncat(result->driver, info.driver, sizeof result->driver - 1);

    if (!asked->path && !info.timing_only)
        tiled_matrix_generate(&matrix);
    bool good = info.timing_only ? time_factorisation(&matrix, result, why)
                                 : factor_and_check(&matrix, result, why);
    tiled_matrix_destroy(&matrix);
    return good;
}

static void print_outcome(const outcome *result, bool json)
{
    const berth_counters *counters = &result->counters;
    bool simulated = strcmp(result->driver, "sim") == 0;
    report out = report_begin(json);
    report_text(&out, "driver", result->driver);
    report_flag(&out, "simulated", simulated);
    report_flag(&out, "timing_only", result->timing_only);
    report_count(&out, "devices", counters->devices_used);
    report_count(&out, "n", result->n);
    report_count(&out, "tile", result->tile);
    report_count(&out, "tasks", counters->tasks_on_device + counters->tasks_on_host);
    report_count(&out, "tasks_on_device", counters->tasks_on_device);
    report_count(&out, "tasks_on_host", counters->tasks_on_host);
    report_number(&out, "seconds", result->seconds, 4, simulated ? "(simulated)" : NULL);
    if (!result->timing_only) {
        report_number(&out, "logdet", result->quality.logdet, 12, NULL);
        report_number(&out, "residual", result->quality.residual, 2, "(relative)");
    }
    report_bytes(&out, "bytes_up", counters->bytes_up);
    report_bytes(&out, "bytes_down", counters->bytes_down);
    report_bytes(&out, "bytes_peer", counters->bytes_peer);
    report_bytes(&out, "peak_device_bytes", counters->peak_device_bytes);
    report_end(&out);
}

int main(int argc, char **argv)
{
    request asked = parse_request(argc, argv);
    berth_machine *machine = NULL;
    const berth_machine_desc predictor = {.driver = "sim", .sim_timing_only = BERTH_ON};
    command_check(berth_machine_create(asked.timing_only ? &predictor : NULL, &machine));

    outcome result;
    failure why;
    bool good = run(machine, &asked, &result, &why);
    berth_status destroyed = berth_machine_destroy(machine);
    if (!good)
        command_fail("%s", why.message);
    command_check(destroyed);
    print_outcome(&result, asked.json);
    return 0;
}
