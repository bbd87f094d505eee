/* One factorisation from host memory to host memory. */
#include "examples/tiled/cholesky.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "examples/tiled/bodies.h"

berth_status cholesky_choose_exec(berth_machine *machine, berth_exec *on)
{
    berth_machine_info info;
    berth_status status = berth_machine_query(machine, &info);
    if (status != BERTH_OK)
        return status;
    bool gpu_is_unusable = !have_cuda_bodies && strcmp(info.driver, "cuda") == 0;
    *on = gpu_is_unusable ? berth_exec_host() : berth_exec_auto();
    return BERTH_OK;
}

static berth_status wrap_tile(berth_context *context, const tiled_matrix *matrix, uint64_t i,
                              uint64_t j, berth_data **data)
{
    char name[64];
    (void)snprintf(name, sizeof name, "tile (%" PRIu64 ", %" PRIu64 ")", i, j);
    const berth_data_desc desc = {
        .name = name,
        .shape =
            BERTH_SHAPE(double, tiled_matrix_extent(matrix, i), tiled_matrix_extent(matrix, j)),
        .memory = tiled_matrix_holds(matrix, i, j) ? tiled_matrix_tile(matrix, i, j) : NULL,
        .owner = tiled_matrix_owner(matrix, i, j),
    };
    return berth_data_define(context, &desc, data);
}

berth_status cholesky_wrap(berth_context *context, const tiled_matrix *matrix, berth_data **tiles)
{
    berth_status status = BERTH_OK;
    for (uint64_t i = 0; i < matrix->side; i++)
        for (uint64_t j = 0; j <= i && status == BERTH_OK; j++)
            status = wrap_tile(context, matrix, i, j, &tiles[cholesky_tile_index(i, j)]);
    return status;
}

static berth_status run(berth_context *context, const tiled_matrix *matrix, berth_data **tiles)
{
    berth_exec on = {0};
    berth_status status = cholesky_choose_exec(matrix->machine, &on);
    if (status == BERTH_OK)
        status = cholesky_wrap(context, matrix, tiles);
    if (status == BERTH_OK)
        status = cholesky_submit(context, matrix, tiles, on);
    return status == BERTH_OK ? berth_context_wait(context) : status;
}

/* If potrf's `info` caused the failure, it counts from the first diagonal tile that is spoiled. */
static void name_bad_minor(const tiled_matrix *matrix, berth_data *const *tiles, failure *why)
{
    static const char label[] = "status word ";
    const char *word = strstr(why->message, label);
    long info = word ? strtol(word + strlen(label), NULL, 10) : 0;
    for (uint64_t k = 0; info > 0 && k < matrix->side; k++) {
        if (berth_data_wait(tiles[cholesky_tile_index(k, k)]) == BERTH_OK)
            continue;
        failure_set(why,
                    "the matrix is not positive definite: its leading minor of order %" PRIu64
                    " is not positive",
                    k * matrix->tile + (uint64_t)info);
        return;
    }
}

bool cholesky_factor(berth_context *context, tiled_matrix *matrix, failure *why)
{
    uint64_t count = cholesky_tile_index(matrix->side, 0);
    berth_data **tiles = calloc(count, sizeof(berth_data *));
    if (!tiles)
        return FAIL(why, "no memory for the handles of %" PRIu64 " tiles", count);

    berth_status status = run(context, matrix, tiles);
    if (!succeeded(status, why) && status == BERTH_ERROR_TASK)
        name_bad_minor(matrix, tiles, why);

    for (uint64_t index = 0; index < count; index++)
        berth_data_destroy(tiles[index]);
    free(tiles);
    berth_status handed_back = berth_context_wait(context);
    return status == BERTH_OK && succeeded(handed_back, why);
}
