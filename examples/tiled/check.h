/* Checks a Cholesky factor in O(n^2) time and O(n) memory: it compares A x with L (L^T x) for a
 * few seeded vectors, so no copy of A is kept. Every rank of the matrix's team makes these calls.
 */
#ifndef EXAMPLES_TILED_CHECK_H
#define EXAMPLES_TILED_CHECK_H

#include "examples/tiled/matrix.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct factor_check factor_check;

typedef struct factor_quality {
    double logdet;   /* of A */
    double residual; /* |A x - L L^T x| / (|A| |x|), in the maximum norm */
} factor_quality;

/* Call it while the matrix still holds A. It then serves for any number of factors of A. */
bool factor_check_create(const tiled_matrix *matrix, factor_check **check, failure *why);
void factor_check_destroy(factor_check *check);

/* Fills in `quality`, and fails if the residual is more than rounding explains. The factor's tile
 * size need not be the matrix's. */
bool factor_check_run(factor_check *check, const tiled_matrix *factor, factor_quality *quality,
                      failure *why);

#ifdef __cplusplus
}
#endif

#endif
