/* A symmetric matrix with a positive diagonal, with both triangles in compressed rows. */
#ifndef EXAMPLES_KRYLOV_CSR_H
#define EXAMPLES_KRYLOV_CSR_H

#include "examples/common/failure.h"

typedef struct csr_matrix {
    uint32_t n, nonzeros;
    uint32_t *row_starts; /* n + 1 of them */
    uint32_t *columns;
    double *values;
} csr_matrix;

/* From a Matrix Market file, scaled by a power of two so that squares stay in range. That changes
 * neither the solution nor the rounding. Refuses a matrix that a minor of order 2 shows not to be
 * positive definite, which conjugate gradient might never notice. */
bool csr_read(const char *path, csr_matrix *matrix, failure *why);

/* The five-point Laplacian of a square grid with fixed edges. */
bool csr_laplacian(uint64_t side, csr_matrix *matrix, failure *why);

void csr_destroy(csr_matrix *matrix);

#endif
