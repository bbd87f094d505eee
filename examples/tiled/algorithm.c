/* The textbook right-looking algorithm. Its only hints are the flops of each task. */
#include "examples/tiled/cholesky.h"

#include "examples/tiled/bodies.h"

static const berth_kind potrf = {
    .name = "potrf", .cuda = potrf_cuda, .cpu = potrf_cpu, .status_word = BERTH_ON};
static const berth_kind trsm = {.name = "trsm", .cuda = trsm_cuda, .cpu = trsm_cpu};
static const berth_kind syrk = {.name = "syrk", .cuda = syrk_cuda, .cpu = syrk_cpu};
static const berth_kind gemm = {.name = "gemm", .cuda = gemm_cuda, .cpu = gemm_cpu};

#define A(i, j) tiles[cholesky_tile_index(i, j)]
#define EXTENT(i) (double)tiled_matrix_extent(matrix, i)

berth_status cholesky_submit(berth_context *context, const tiled_matrix *matrix,
                             berth_data *const *tiles, berth_exec on)
{
    use_serial_blas();
    berth_status status = BERTH_OK;
    for (uint64_t k = 0; k < matrix->side && status == BERTH_OK; k++) {
        status = BERTH_SUBMIT(context, .kind = &potrf, .on = on, BERTH_DEPS(berth_update(A(k, k))),
                              .cost.flops = EXTENT(k) * EXTENT(k) * EXTENT(k) / 3);

        for (uint64_t i = k + 1; i < matrix->side && status == BERTH_OK; i++)
            status = BERTH_SUBMIT(context, .kind = &trsm, .on = on,
                                  BERTH_DEPS(berth_read(A(k, k)), berth_update(A(i, k))),
                                  .cost.flops = EXTENT(i) * EXTENT(k) * EXTENT(k));

        for (uint64_t i = k + 1; i < matrix->side && status == BERTH_OK; i++) {
            status = BERTH_SUBMIT(context, .kind = &syrk, .on = on,
                                  BERTH_DEPS(berth_read(A(i, k)), berth_update(A(i, i))),
                                  .cost.flops = EXTENT(i) * EXTENT(i) * EXTENT(k));

            for (uint64_t j = k + 1; j < i && status == BERTH_OK; j++)
                status = BERTH_SUBMIT(
                    context, .kind = &gemm, .on = on,
                    BERTH_DEPS(berth_read(A(i, k)), berth_read(A(j, k)), berth_update(A(i, j))),
                    .cost.flops = 2 * EXTENT(i) * EXTENT(j) * EXTENT(k));
        }
    }
    return status;
}
