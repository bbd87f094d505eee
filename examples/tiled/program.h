/* What cholesky and cholesky-mpi share: the arguments, the run and the report. */
#ifndef EXAMPLES_TILED_PROGRAM_H
#define EXAMPLES_TILED_PROGRAM_H

#include "examples/common/report.h"
#include "examples/tiled/check.h"

typedef struct request {
    const char *path;
    uint64_t size, tile;
    bool timing_only, json;
} request;

/* The time and the counters are this rank's. */
typedef struct outcome {
    char driver[16];
    bool timing_only;
    uint64_t n, tile;
    double seconds;
    berth_counters counters;
    factor_quality quality;
} outcome;

/* Exits on --help and on bad usage. */
request parse_request(const char *name, bool spans_ranks, int argc, char **argv);

/* Makes the matrix, factors it and checks the factor. If one rank fails, all do. */
bool run_request(const rank_team *team, const request *asked, outcome *result, failure *why);

void report_outcome(report *out, const outcome *result);

#endif
