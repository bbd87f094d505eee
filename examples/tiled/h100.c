/* What single calls take on an H100 80GB with CUDA 13.0, as benchmarks/kernels measured them. Only
 * the simulator is told: a real run has the flops, and nothing more. */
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
        .host = {10.9, 11, 10.9, 11.3, 10.7, 13.3},
        .alone = {60.4, 96.2, 237, 422, 876, 2260},
        .crowded = {8.3, 14, 33.9, 115, 473, 1470},
        .turns = {12.4, 23.2, 24.6, 5.58, 1.96, 2.18},
    },
    {
        .name = "trsm",
        .flops = 1,
        .host = {19, 46.1, 106, 218, 428, 887},
        .alone = {34.8, 73, 164, 345, 1030, 3220},
        .crowded = {6, 12.2, 32, 92, 357, 1900},
        .turns = {9, 18.3, 19.8, 24.3, 26, 19},
    },
    {
        .name = "syrk",
        .flops = 1,
        .host = {4.3, 4.5, 10.4, 10.5, 12.4, 11.7},
        .alone = {6.5, 12.9, 13.6, 50.8, 185, 1490},
        .crowded = {1.6, 4.4, 5.3, 20.1, 160, 1330},
        .turns = {1.81, 2.78, 1, 1, 1, 1},
    },
    {
        .name = "gemm",
        .flops = 2,
        .host = {10.2, 10.4, 10.3, 10.6, 12.5, 13.4},
        .alone = {4.7, 5.5, 10.5, 45.4, 345, 2960},
        .crowded = {1.4, 1.8, 5.7, 39.7, 330, 2710},
        .turns = {1.36, 1.41, 1, 1, 1, 1},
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
