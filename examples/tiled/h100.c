/* What single calls take on an H100 80GB with CUDA 13.0, measured as benchmarks/kernels does. The
 * turns of the largest trsm are a lower bound. Only the simulator is told: a real run has the
 * flops, and nothing more. */
#include "examples/tiled/cholesky.h"

#include <berth/sim.h>

enum {
    SIZES = 6
};

static const double tiles[SIZES] = {128, 256, 512, 1024, 2048, 4096};

/* Times are in microseconds. */
static const struct routine {
    const char *name;
    double flops; /* over the cube of the tile's order */
    double host[SIZES], alone[SIZES], crowded[SIZES], turns[SIZES];
} routines[] = {
    {
        .name = "potrf",
        .flops = 1.0 / 3,
        .host = {14.3, 14.2, 12.9, 12.9, 13.9, 13.3},
        .alone = {44.5, 96.6, 209, 419, 869, 2260},
        .crowded = {7.7, 14.1, 30.6, 115, 476, 1470},
        .turns = {11.6, 22.9, 27.1, 6.25, 2.31, 2.18},
    },
    {
        .name = "trsm",
        .flops = 1,
        .host = {23, 58.9, 130, 257, 547, 887},
        .alone = {34.8, 74.3, 162, 349, 877, 3220},
        .crowded = {6.11, 12.6, 32.4, 95, 351, 1900},
        .turns = {8.61, 16.9, 19.7, 24.4, 57.9, 19},
    },
    {
        .name = "syrk",
        .flops = 1,
        .host = {5.32, 5.24, 14.4, 13.4, 15, 11.7},
        .alone = {6.55, 13.1, 13.4, 50.7, 165, 1490},
        .crowded = {1.69, 4.4, 5.26, 20.1, 149, 1330},
        .turns = {2.01, 2.72, 1, 1, 1, 1},
    },
    {
        .name = "gemm",
        .flops = 2,
        .host = {13.6, 13.6, 13.9, 14.2, 15.7, 13.4},
        .alone = {4.61, 5.73, 10.7, 46, 318, 2960},
        .crowded = {1.41, 1.86, 5.68, 39.5, 318, 2710},
        .turns = {1.39, 1.28, 1, 1, 1, 1},
    },
};

static berth_status calibrate(berth_machine *machine, const struct routine *routine)
{
    berth_sim_sample samples[SIZES];
    for (int i = 0; i < SIZES; i++)
        samples[i] = (berth_sim_sample){
            .cost.flops = routine->flops * tiles[i] * tiles[i] * tiles[i],
            .host = 1e-6 * routine->host[i],
            .alone = 1e-6 * routine->alone[i],
            .crowded = 1e-6 * routine->crowded[i],
            .turns = routine->turns[i],
        };
    return berth_sim_calibrate(machine, routine->name, samples, SIZES);
}

berth_status cholesky_calibrate(berth_machine *machine)
{
    berth_status status = BERTH_OK;
    for (size_t i = 0; i < sizeof routines / sizeof *routines && status == BERTH_OK; i++)
        status = calibrate(machine, &routines[i]);
    return status;
}
